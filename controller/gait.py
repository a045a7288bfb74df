"""The steps of a move, each with its own checks: let go, swing, land, or back out."""

import math
from collections.abc import Callable

import numpy as np

from config.robot import GRIPPERS
from config.robot import JOINTS as JOINT_NAMES
from controller.drive import Drive, OffPath
from controller.estimate import Estimator
from controller.links.messages import TICK_S, Command
from controller.loop import Task
from controller.probe import SLIDE_M, Probe, slow_probe
from controller.setpoints import (
    JAWS,
    JOINTS,
    SHARE,
    cautious,
    changed,
    ramp,
    swung,
    tick_count,
)
from controller.trouble import Response, Trouble
from planning.kinematics import Chain
from planning.motion import Array, Swing
from planning.problem import Problem

ATTEMPTS = 4
SETTLE_TICKS = 15
SURE_RAD = math.radians(0.8)
CORRECTION_S = 0.1
CORRECTIONS = 5
COSTLY_TURN_RAD = math.radians(1.5)
# How far from its seat a gripper may be: along the pole, out from it (m), and in tilt (rad).
LANDED = np.array([0.006, 0.003, math.radians(2.5)])
PRESS_M = 0.003  # aiming into the pole lets the support stop the arm's sway
WITHIN_REACH = np.array([0.012, 0.006, math.radians(5)])  # of the jaws' V
OPENING_ROWS = 4
JAW_LAG_S = 0.1  # a jaw at full speed trails its pulses by this much

WIGGLE_RAD = math.radians(2.5)
RECOVERED_TICKS = 10


class Gait:
    """`trouble` gives whatever is wrong now, and `tell` records an event."""

    def __init__(
        self,
        problem: Problem,
        drive: Drive,
        estimator: Estimator,
        trouble: Callable[[], Trouble | None],
        tell: Callable[[str], None],
    ) -> None:
        self._drive, self._estimator, self._trouble, self._tell = drive, estimator, trouble, tell
        self._problem = problem
        self._trail: list[Array] = []  # every setpoint since the gripper let go
        self._proven: int | None = None  # the gripper that last passed a probe
        self._lagged = False  # a joint has fallen behind, so every swing is now cautious

    @property
    def can_back_out(self) -> bool:
        return bool(self._trail)

    def rest(self, seconds: float) -> Task[None]:
        for _ in range(tick_count(seconds) if seconds > 0.01 else 0):
            yield Command()
            if (trouble := self._trouble()) and trouble.response == Response.HOLD:
                raise trouble

    def is_proven(self, holder: int) -> bool:
        return self._estimator.swinging or self._proven == holder

    def prove(self, holder: int, probe: Probe) -> Task[None]:
        """Test a grip that the robot did not make itself, or made some moves ago."""
        self._estimator.holder = 1 - holder
        here = self._drive.setpoint[None]
        if (yield from self._probe(probe, here)) and (
            complaint := (yield from self._probe(probe, here))
        ):
            raise Trouble(Response.HOLD, complaint)

    def let_go(self, gripper: int, seconds: float) -> Task[None]:
        """Open a gripper, once the other has shown that it can carry the robot."""
        estimator, holder = self._estimator, 1 - gripper
        assert self.is_proven(holder)
        if not estimator.swinging:
            estimator.holder, estimator.swinging = holder, True
            self._trail = [self._drive.setpoint[None]]
        start = changed(self._drive.setpoint, SHARE, holder)
        opening = ramp(start, _with_jaw(start, gripper, 0), seconds)
        if start[JAWS][gripper] > 0.01:  # the rest is done as the swing gathers speed
            yield from self._travel(opening[: max(1, len(opening) - OPENING_ROWS)])

    def swing(self, swing: Swing, seconds: Array, target: float | None) -> Task[None]:
        """Follow a planned swing, from wherever the robot really is, to a seat at `target`."""
        estimator, end = self._estimator, np.array(swing.end_angles)
        if target is not None:
            chain, holder = estimator.chain, estimator.holder
            miss = target - chain.free_grip(end, holder, estimator.stance[holder])[0]
            end += joint_step(chain, end, holder, np.array([miss, -PRESS_M, 0]), LANDED / 2)
        path = swung(self._drive.setpoint, swing, end, seconds)
        path[:, JAWS.start + 1 - estimator.holder] *= 1 - np.minimum(
            1, np.arange(1, len(path) + 1) / OPENING_ROWS
        )
        if self._lagged and len(slow := cautious(path)) > len(path):
            path = slow
        yield from self._travel(path, yielding=True)

    def land(
        self, probe: Probe, tolerance: float, done_by_s: float, closing_s: float
    ) -> Task[None]:
        """Correct the sag, close the jaws and probe the grip; if it gives, try once more.

        The jaws close in `closing_s`, or more gently if there is time before `done_by_s`.
        """
        drive, estimator, gripper = self._drive, self._estimator, 1 - self._estimator.holder
        arrived = drive.setpoint
        closed = _with_jaw(arrived, gripper, 1)
        for last_try in (False, True):
            yield from self._correct(np.minimum(LANDED, [tolerance, math.inf, math.inf]))
            spare_s = done_by_s - estimator.time_s - JAW_LAG_S - probe.duration
            closing = np.vstack(
                [ramp(arrived, closed, max(closing_s, spare_s)), ramp(closed, closed, JAW_LAG_S)]
            )
            if not (complaint := (yield from self._probe(probe, closing))):
                estimator.holder, estimator.swinging, self._trail = gripper, False, []
                return
            if not last_try:
                self._tell(f"{complaint}; trying again")
            yield from self._travel(ramp(drive.setpoint, arrived, 0.4), tracked=False)
        raise Trouble(Response.BACK_OUT, complaint)

    def back_out(self) -> Task[None]:
        """Retrace the way back to where the open gripper last held, and take hold there."""
        way = np.tile(self._drive.setpoint, (sum(map(len, self._trail)) + 1, 1))
        way[1:, JOINTS] = np.concatenate(self._trail)[::-1, JOINTS]
        self._trail = []
        yield from self._travel(cautious(way))
        probe = slow_probe(self._problem, self._estimator.holder, self._drive.setpoint[JOINTS])
        yield from self.land(probe, LANDED[0], 0.0, 0.5)

    def _travel(
        self,
        path: Array,
        yielding: bool = False,
        tracked: bool = True,
        until: Callable[[], bool] = bool,
    ) -> Task[None]:
        """Follow `path` to its end, pausing for any passing trouble.

        Unless it is `yielding`, it is the way to safety, and only a hold cuts it short.
        """

        def watch() -> Trouble | None:
            trouble = self._trouble()
            urgent = trouble and trouble.response in (Response.PAUSE, Response.HOLD)
            return trouble if yielding or urgent else None

        for attempt in range(1, ATTEMPTS + 1):
            try:
                return (yield from self._drive.follow(path, watch, tracked, until))
            except Trouble as trouble:
                if trouble.response != Response.PAUSE:
                    raise
                paused, left = trouble, path[self._drive.played :]
            finally:
                if yielding and self._trail:
                    self._trail.append(path[: self._drive.played])
            self._tell(f"paused: {paused.reason}")
            yield from self._wait_out(watch)
            if isinstance(paused, OffPath):
                yield from self._examine(paused.joint, attempt)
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
        for side in (1, -1, 0):
            aside = changed(here, joint, here[joint] + side * WIGGLE_RAD)
            yield from self._travel(ramp(drive.setpoint, aside, 0.2), tracked=False)
            yield from self.rest(0.2)
            seen.append(self._estimator.angles[joint])
            if np.ptp(seen) > WIGGLE_RAD / 3:
                break
        else:
            raise Trouble(Response.HOLD, f"{name} is jammed: it does not turn either way")
        if attempt > 2:
            raise Trouble(Response.BACK_OUT, f"{name} is too weak, or is pressing on something")
        self._lagged = True

    def _correct(self, tolerance: Array) -> Task[None]:
        """Nudge the joints until the IMUs put the gripper on the seat where the setpoint is."""
        drive, estimator = self._drive, self._estimator
        chain, holder, angles = estimator.chain, estimator.holder, drive.setpoint[JOINTS]
        seat = chain.free_grip(angles, holder, estimator.stance[holder]) * (1, 0, 0)
        for attempt in range(CORRECTIONS + 1):
            for waited in range(SETTLE_TICKS):
                error, sure = estimator.free_grip() - seat, estimator.angle_doubts.max() < SURE_RAD
                if sure and (abs(error) <= tolerance).all():
                    return
                if sure and waited > 2 and estimator.state().at_rest:
                    break
                yield from self.rest(TICK_S)
            if attempt < CORRECTIONS:
                step = joint_step(chain, angles, holder, -error, tolerance)
                drive.nudge = np.clip(drive.nudge + step, -0.1, 0.1)
                yield from self._travel(ramp(drive.setpoint, drive.setpoint, CORRECTION_S))
        if (abs(error) > WITHIN_REACH).any():
            raise Trouble(
                Response.BACK_OUT,
                f"{GRIPPERS[1 - holder]} cannot reach its seat: it stays "
                f"{math.hypot(*error[:2]) * 1e3:.0f} mm and "
                f"{abs(math.degrees(error[2])):.0f} degrees off",
            )

    def _probe(self, probe: Probe, closing: Array) -> Task[str]:
        """Play `closing`, then test the gripper that is not the holder. Returns any complaint."""
        drive, estimator, gripper = self._drive, self._estimator, 1 - self._estimator.holder
        start, place = closing[-1], float(estimator.free_grip()[0])
        slid, last_s = 0.0, estimator.time_s

        def gives_way() -> bool:
            nonlocal slid, last_s
            if drive.is_pushing or slid:
                slid -= estimator.free_grip_speed() * (estimator.time_s - last_s)
            last_s = estimator.time_s
            return slid > SLIDE_M

        path = np.vstack([closing, probe.path(start, estimator.holder)])
        yield from self._travel(path, tracked=False, until=gives_way)
        if slid > SLIDE_M:
            yield from drive.switch_to(ramp(start, start, 0.2))
            return f"{GRIPPERS[gripper]} slid under a test pull at {place * 1e3:.0f} mm"
        self._proven = gripper
        estimator.stance = estimator.stance.moved(gripper, float(estimator.free_grip()[0]))
        drive.setpoint, drive.nudge = changed(drive.setpoint, JOINTS, estimator.angles), np.zeros(4)
        return ""


def _with_jaw(setpoint: Array, gripper: int, closure: float) -> Array:
    return changed(setpoint, JAWS.start + gripper, closure)


def joint_step(chain: Chain, angles: Array, holder: int, shift: Array, tolerance: Array) -> Array:
    """Joint turns that move the free gripper by nearly `shift`.

    They are damped, since a stretched arch needs large turns for a small gain along the pole.
    """
    scaled = chain.jacobian(angles, holder) / tolerance[:, None]
    damping = np.eye(4) / COSTLY_TURN_RAD**2
    return np.linalg.solve(scaled.T @ scaled + damping, scaled.T @ (shift / tolerance))
