"""The steps of a move, each with its own checks: let go, swing, land, or back out."""

import math
from collections.abc import Callable

import numpy as np

from config.robot import GRIPPERS
from controller.drive import Drive
from controller.estimate import Estimator
from controller.links.messages import TICK_S
from controller.loop import Task
from controller.probe import HEEL_M, Probe, careful_probe, verdict
from controller.setpoints import JAWS, JOINTS, SHARE, cautious, changed, ease, ramp, swung
from controller.steering import joint_step, lift
from controller.supervisor import Slipping
from controller.travel import Travel
from controller.trouble import Response, Trouble
from planning.motion import Array, Swing
from planning.problem import Problem

SETTLE_TICKS = 15
SURE_RAD = math.radians(0.8)
CORRECTION_S = 0.1
CORRECTIONS = 5
# How far from its seat a gripper may be: along the pole, out from it (m), and in tilt (rad).
LANDED = np.array([0.006, 0.0035, math.radians(2.8)])
# Jaws that close short of their seat stay wedged there, so they are aimed a little past it.
JAWS_FIRST_RAD = math.radians(-1)
PRESS_M = 0.003  # aiming into the pole lets the support stop the arm's sway
PASSING_M_S = 0.05  # a gripper that moves along the pole this fast has not landed
RUBBING_M = 0.001
STUCK_SHARE = 0.25  # of the tolerance: a nudge that gains less has not moved the gripper
SEATED_RAD = math.radians(2.5)  # a closed gripper that is tipped further has too little in hand
WITHIN_REACH = np.array([0.012, 0.006, math.radians(5)])  # of the jaws' V
OPENING_ROWS = 4  # of the jaws' opening, which are played as the swing gathers speed
JAW_LAG_S = 0.1  # a jaw at full speed trails its pulses by this much
GENTLE_JAW_S = 0.5
COMMITTED_SHARE = 0.35  # of a swing: past it, landing spares a slipping holder more than turning
PULLS = 3  # a pull that was interrupted proves nothing, and is repeated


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
        self._problem, self._drive, self._estimator, self._tell = problem, drive, estimator, tell
        self._travel = Travel(drive, estimator, trouble, tell)
        self._trail: list[Array] = []  # every setpoint since the gripper let go
        self._proven: int | None = None  # the gripper that last passed a probe
        self.rest = self._travel.rest
        self.swings = 0  # since the gripper let go
        self.at_bad_seat = False  # the open gripper has just failed to hold where it is

    @property
    def can_retrace(self) -> bool:
        return bool(self._trail)

    def is_proven(self, holder: int) -> bool:
        return self._estimator.swinging or self._proven == holder

    def is_seated(self, gripper: int) -> bool:
        return self._estimator.tilt(gripper) < SEATED_RAD

    def prove(self, holder: int, probe: Probe) -> Task[None]:
        """Test a grip that the robot did not make itself, or made some moves ago."""
        self._estimator.holder = 1 - holder
        for _ in range(2):
            if not (complaint := (yield from self._probe(probe, self._drive.setpoint[None]))):
                return self._trust(holder)
        raise Trouble(Response.HOLD, complaint)

    def let_go(self, gripper: int, seconds: float) -> Task[None]:
        """Open a gripper, once the other has shown that it can carry the robot."""
        estimator, holder = self._estimator, 1 - gripper
        assert self.is_proven(holder)
        if not estimator.swinging:
            estimator.holder, estimator.swinging = holder, True
            self._trail, self.swings = [self._drive.setpoint[None]], 0
        start = changed(self._drive.setpoint, SHARE, holder)
        opening = ramp(start, _with_jaw(start, gripper, 0), seconds)
        if start[JAWS][gripper] > 0.01:
            yield from self._travel.follow(opening[: max(1, len(opening) - OPENING_ROWS)])

    def swing(
        self, swing: Swing, seconds: Array, target: float | None, timed: bool, retreat: bool = False
    ) -> Task[None]:
        """Follow a planned swing, from wherever the robot really is, to a seat at `target`.

        A `timed` one dodges a moving obstacle. A `retreat` is the way to safety, and is not left.
        """
        drive, estimator, end = self._drive, self._estimator, np.array(swing.end_angles)
        chain, holder, per_tilt = estimator.chain, estimator.holder, np.zeros(4)
        if target is not None:
            holder_at = estimator.stance[holder]
            miss = target - chain.free_grip(end, holder, holder_at)[0]
            aim = np.array([miss, -PRESS_M, JAWS_FIRST_RAD])
            end += joint_step(chain, end, holder, aim, LANDED / 2)
            per_tilt = joint_step(
                chain, end, holder, -np.array([0, target - holder_at + HEEL_M, 1]), LANDED / 2
            )
        path = swung(self._drive.setpoint, swing, end, seconds)
        opened = np.minimum(1, np.arange(1, len(path) + 1) / OPENING_ROWS)
        path[:, JAWS.start + 1 - estimator.holder] *= 1 - opened

        def yields_to(trouble: Trouble) -> bool:
            committed = target is not None and self._drive.played > COMMITTED_SHARE * len(path)
            return not retreat and not (committed and isinstance(trouble, Slipping))

        def allow_for_tilt() -> bool:
            """The holder tips under the swing's load, which would move the landing."""
            late = float(ease(np.array(2.5 * drive.played / len(path) - 1.25)))
            wanted = late * np.clip(estimator.tilt(holder), 0, SEATED_RAD) * per_tilt
            drive.nudge = drive.nudge + 0.3 * (wanted - drive.nudge)
            return False

        self.swings += 1
        yield from self._travel.follow(
            path, yields_to=yields_to, until=allow_for_tilt, timed=timed, trail=self._trail or None
        )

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
            complaint = yield from self._probe(probe, closing)
            if not complaint and not self.is_seated(gripper):
                complaint = (
                    f"{GRIPPERS[gripper]} closed askew at {estimator.free_grip()[0] * 1e3:.0f} mm"
                )
            if not complaint:
                self._trust(gripper)
                estimator.holder, estimator.swinging, self._trail = gripper, False, []
                return
            if not last_try:
                self._tell(f"{complaint}; trying again")
            yield from self._travel.follow(ramp(drive.setpoint, arrived, 0.4), tracked=False)
        self.at_bad_seat = True
        raise Trouble(Response.BACK_OUT, complaint)

    def retrace(self) -> Task[None]:
        """Retrace the way back to where the open gripper last held, and take hold there."""
        way = np.tile(self._drive.setpoint, (sum(map(len, self._trail)) + 1, 1))
        way[1:, JOINTS] = np.concatenate(self._trail)[::-1, JOINTS]
        self._trail, self._drive.nudge, self.at_bad_seat = [], np.zeros(4), False
        yield from self._travel.follow(cautious(way))
        yield from self._land_gently()

    def reseat(self, gripper: int) -> Task[None]:
        """Open a gripper that has been levered askew, and close it again where it is."""
        drive, estimator = self._drive, self._estimator
        self._tell(f"{GRIPPERS[gripper]} is askew; closing it again")
        yield from self.let_go(gripper, GENTLE_JAW_S)
        here = drive.setpoint
        error = estimator.free_grip() * (0, 1, 1) - (0, -PRESS_M, JAWS_FIRST_RAD)
        square = here[JOINTS] + joint_step(
            estimator.chain, here[JOINTS], 1 - gripper, -error, LANDED / 2
        )
        opened = _with_jaw(changed(here, JOINTS, square), gripper, 0)
        yield from self._travel.follow(ramp(here, opened, GENTLE_JAW_S))
        yield from self._land_gently()

    def _land_gently(self) -> Task[None]:
        probe = careful_probe(self._problem, self._estimator.holder, self._drive.setpoint[JOINTS])
        yield from self.land(probe, LANDED[0], 0.0, GENTLE_JAW_S)

    def _correct(self, tolerance: Array) -> Task[None]:
        """Nudge the joints until the IMUs put the gripper on the seat where the setpoint is."""
        drive, estimator, here = self._drive, self._estimator, self._drive.setpoint
        chain, holder, angles = estimator.chain, estimator.holder, here[JOINTS]
        along = chain.free_grip(angles, holder, estimator.stance[holder])[0]
        seat = np.array([along, 0, JAWS_FIRST_RAD])
        earlier_error, earlier_nudge = np.full(3, np.inf), drive.nudge
        for attempt in range(CORRECTIONS + 1):
            for waited in range(SETTLE_TICKS):
                error, sure = estimator.free_grip() - seat, estimator.angle_doubts.max() < SURE_RAD
                passing = abs(estimator.free_grip_velocity().real) > PASSING_M_S
                if sure and not passing and (abs(error) <= tolerance).all():
                    return
                if sure and waited > 2 and estimator.state().at_rest:
                    break
                yield from self.rest(TICK_S)
            # Where friction holds it off its seat, pushing ever harder would end in a leap.
            stuck = (abs(error - earlier_error) < STUCK_SHARE * tolerance).all()
            if stuck:
                drive.nudge = earlier_nudge
            if attempt == CORRECTIONS or (stuck and (abs(error) <= WITHIN_REACH).all()):
                break
            earlier_error, earlier_nudge = error, drive.nudge
            step, lifted = joint_step(chain, angles, holder, -error, tolerance), here
            if stuck or (error[1] < RUBBING_M and abs(error[0]) > tolerance[0]):
                lifted = changed(here, JOINTS, angles + lift(chain, angles, holder))
                step *= 0.5 if attempt else 0.0
            drive.nudge = np.clip(drive.nudge + step, -0.1, 0.1)
            yield from self._travel.follow(ramp(here, lifted, CORRECTION_S), tracked=False)
            if lifted is not here:
                yield from self._travel.follow(ramp(lifted, here, 2 * CORRECTION_S), tracked=False)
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
        moved, last_s = 0j, estimator.time_s

        def gives_way() -> bool:
            nonlocal moved, last_s
            if drive.played > len(closing):
                moved += estimator.free_grip_velocity() * min(estimator.time_s - last_s, 2 * TICK_S)
            last_s = estimator.time_s
            return bool(verdict(moved))

        for _ in range(PULLS):
            path, moved = np.vstack([closing, probe.path(start, estimator.holder)]), 0j
            unbroken = yield from self._travel.follow(path, tracked=False, until=gives_way)
            if unbroken or verdict(moved):
                break
            closing = start[None]
        if not verdict(moved):
            return ""
        yield from drive.switch_to(ramp(start, start, 0.2))
        return f"{GRIPPERS[gripper]} did not hold at {place * 1e3:.0f} mm: {verdict(moved)}"

    def _trust(self, gripper: int) -> None:
        drive, estimator, self._proven = self._drive, self._estimator, gripper
        estimator.stance = estimator.stance.moved(gripper, float(estimator.free_grip()[0]))
        drive.setpoint, drive.nudge = changed(drive.setpoint, JOINTS, estimator.angles), np.zeros(4)


def _with_jaw(setpoint: Array, gripper: int, closure: float) -> Array:
    return changed(setpoint, JAWS.start + gripper, closure)
