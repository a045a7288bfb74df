"""Get to the end of a path, pausing for any trouble that passes."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from config.robot import JOINTS as JOINT_NAMES
from controller.drive import Drive, OffPath
from controller.estimate import Estimator
from controller.links.messages import TICK_S, Command
from controller.loop import Task
from controller.setpoints import cautious, changed, ramp, tick_count
from controller.trouble import Response, Trouble
from planning.motion import Array

ATTEMPTS = 4
WIGGLE_RAD, WIGGLE_S, TURNED_RAD = math.radians(4), 0.5, math.radians(0.7)
WEAKENED = 0.55  # of their rated torque: what plans may ask of the servos once one has lagged
SAGGED_RAD = math.radians(2)
LAGS = 4  # before it gives up
RECOVERED_TICKS = 10


def _never(*_: object) -> bool:
    return False


class Travel:
    """`trouble` gives whatever is wrong now, and `tell` records an event."""

    def __init__(
        self,
        drive: Drive,
        estimator: Estimator,
        trouble: Callable[[], Trouble | None],
        tell: Callable[[str], None],
    ) -> None:
        self._drive, self._estimator, self._trouble, self._tell = drive, estimator, trouble, tell
        self._lags = 0

    def rest(self, seconds: float) -> Task[None]:
        for _ in range(tick_count(seconds) if seconds > 0.01 else 0):
            yield Command()
            if (trouble := self._trouble()) and trouble.response == Response.HOLD:
                raise trouble

    def follow(
        self,
        path: Array,
        *,
        tracked: bool = True,
        yields_to: Callable[[Trouble], bool] = _never,
        until: Callable[[], bool] = _never,
        timed: bool = False,
        trail: list[Array] | None = None,
    ) -> Task[bool]:
        """Follow `path`, adding what was played to `trail`. Returns whether it ran unbroken.

        Besides a hold, only a trouble that it `yields_to` cuts it short. A `timed` path is no
        longer safe after a pause.
        """

        def watch() -> Trouble | None:
            trouble = self._trouble()
            urgent = trouble and trouble.response in (Response.PAUSE, Response.HOLD)
            return trouble if trouble and (urgent or yields_to(trouble)) else None

        for attempt in range(1, ATTEMPTS + 1):
            try:
                paused = yield from self._attempt(path, watch, tracked, until)
            finally:
                if trail is not None:
                    trail.append(path[: self._drive.played])
            if paused is None:
                return attempt == 1
            left = path[self._drive.played :]
            if isinstance(paused, OffPath):
                yield from self._examine(paused.joint)
            if timed:
                raise Trouble(Response.RETHINK, "the obstacles have moved on during the pause")
            path = cautious(np.vstack([self._drive.setpoint, left]))
        assert paused
        raise Trouble(Response.BACK_OUT, f"{paused.reason}, time after time")

    def _attempt(
        self,
        path: Array,
        watch: Callable[[], Trouble | None],
        tracked: bool,
        until: Callable[[], bool],
    ) -> Task[Trouble | None]:
        """Returns what it paused for, once that has passed."""
        try:
            yield from self._drive.follow(path, watch, tracked, until)
        except Trouble as trouble:
            if trouble.response != Response.PAUSE:
                raise
            self._tell(f"paused: {trouble.reason}")
            yield from self._wait_out(watch)
            self._drive.rest_on(path)  # the spine may have played on, unheard
            return trouble
        return None

    def _wait_out(self, watch: Callable[[], Trouble | None]) -> Task[None]:
        calm = 0
        while calm < RECOVERED_TICKS:
            yield Command()
            trouble = watch()
            if trouble and trouble.response > Response.PAUSE:
                raise trouble
            calm = 0 if trouble or self._drive.status.moving else calm + 1

    def _examine(self, joint: int) -> Task[None]:
        """Tell a jammed joint from a weak one, by asking it alone to turn until it just does."""
        drive, estimator, name = self._drive, self._estimator, JOINT_NAMES[joint]
        here, turned = drive.setpoint, 0.0
        found = estimator.angles[joint]  # a weak joint may be far from its setpoint

        def turns() -> bool:
            nonlocal turned
            turned += (estimator.rates[joint + 1] - estimator.rates[joint]) * TICK_S
            return abs(turned) > TURNED_RAD

        onward = math.copysign(WIGGLE_RAD, here[joint] - found)
        ends = (
            here,
            changed(here, joint, here[joint] + onward),
            changed(here, joint, found - onward),
            here,
        )
        path = np.vstack([ramp(start, end, WIGGLE_S) for start, end in pairwise(ends)])
        yield from self.follow(path, tracked=False, until=turns)
        if abs(turned) <= TURNED_RAD:
            raise Trouble(Response.HOLD, f"{name} is jammed: it does not turn either way")
        yield from drive.switch_to(ramp(here, here, 0.2))
        self._lags += 1
        if self._lags > 1 or abs(here[joint] - found) > SAGGED_RAD:  # once may be only stiction
            estimator.strength = WEAKENED
            response = Response.BACK_OUT if self._lags > LAGS else Response.RETHINK
            raise Trouble(response, f"{name} is too weak, or is pressing on something")
