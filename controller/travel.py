"""Get to the end of a path, pausing for any trouble that passes."""

import math
from collections.abc import Callable

import numpy as np

from config.robot import JOINTS as JOINT_NAMES
from controller.drive import Drive, OffPath
from controller.estimate import Estimator
from controller.links.messages import Command
from controller.loop import Task
from controller.setpoints import cautious, changed, ramp, tick_count
from controller.trouble import Response, Trouble
from planning.motion import Array

ATTEMPTS = 4
WIGGLE_RAD = math.radians(2.5)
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
        self.lags = 0  # how often a joint has fallen behind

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
                yield from self._drive.follow(path, watch, tracked, until)
            except Trouble as trouble:
                if trouble.response != Response.PAUSE:
                    raise
                paused, left = trouble, path[self._drive.played :]
            else:
                return attempt == 1
            finally:
                if trail is not None:
                    trail.append(path[: self._drive.played])
            self._tell(f"paused: {paused.reason}")
            yield from self._wait_out(watch)
            if isinstance(paused, OffPath):
                yield from self._examine(paused.joint, attempt)
            if timed:
                raise Trouble(Response.RETHINK, "the obstacles have moved on during the pause")
            path = cautious(np.vstack([self._drive.setpoint, left]))
        raise Trouble(Response.BACK_OUT, f"{paused.reason}, time after time")

    def _wait_out(self, watch: Callable[[], Trouble | None]) -> Task[None]:
        calm = 0
        while calm < RECOVERED_TICKS:
            yield Command()
            trouble = watch()
            if trouble and trouble.response > Response.PAUSE:
                raise trouble
            calm = 0 if trouble else calm + 1

    def _examine(self, joint: int, attempt: int) -> Task[None]:
        """Tell a jammed joint from a weak one, by asking it alone to move a little each way."""
        drive, name, seen = self._drive, JOINT_NAMES[joint], []
        here = drive.setpoint
        found = self._estimator.angles[joint]  # a weak joint may be far off
        for side in (1, -1, 0):
            aside = changed(here, joint, found + side * WIGGLE_RAD) if side else here
            yield from self.follow(ramp(drive.setpoint, aside, 0.2), tracked=False)
            yield from self.rest(0.2)
            seen.append(self._estimator.angles[joint])
            if np.ptp(seen) > WIGGLE_RAD / 3:
                break
        else:
            raise Trouble(Response.HOLD, f"{name} is jammed: it does not turn either way")
        if attempt > 2:
            raise Trouble(Response.BACK_OUT, f"{name} is too weak, or is pressing on something")
        self.lags += 1
