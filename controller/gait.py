"""The steps of a move, each with its own checks: prove, let go, swing, land, or go back."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from config.robot import GRIPPERS
from config.tuning.control import (
    Arming,
    JointTest,
    Landing,
    Proving,
    Supervision,
    Swinging,
    Touch,
)
from controller.contact import Contact, Contacts, Evidence
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode
from controller.grip_lessons import GripLessons
from controller.grip_load import GripLoad
from controller.grip_test import Failure, GripTest, Pulls
from controller.links.messages import Command
from controller.proving import pull_test
from controller.seating import LANDED, Seating
from controller.setpoints import (
    JAWS,
    JOINTS,
    SHARE,
    cautious,
    changed,
    ease,
    ramp,
    swung,
    tick_count,
)
from controller.steering import joint_step
from controller.supervisor import Supervisor
from controller.trajectory import Activity, TrajectoryPlayer
from planning.motion import Array, Swing
from planning.problem import Problem


class Gait:
    """`tell` records an event."""

    def __init__(
        self,
        problem: Problem,
        jaw_moment: float,
        player: TrajectoryPlayer,
        estimator: Estimator,
        supervisor: Supervisor,
        tell: Callable[[str], None],
    ) -> None:
        self.contacts = Contacts()
        self.lessons = GripLessons(estimator, jaw_moment)
        self.swings = 0  # since the gripper let go
        self.creeping = False  # through the last rows of a landing, where it may touch
        self.proofs: list[GripLoad | None] = [None, None]  # what each has borne, while proven
        limit = np.full(4, estimator.chain.joint_limit)
        self.joint_ranges = -limit, limit
        self._problem = problem
        self._seating = Seating(player, estimator, self.lessons, self.rest)
        self._player = player
        self._estimator = estimator
        self._supervisor = supervisor
        self._tell = tell
        self._tested_at = 0.0
        self._trail: list[Array] = []  # every setpoint since the gripper let go

    @property
    def can_retrace(self) -> bool:
        origin = self._estimator.stance[1 - self._estimator.holder]
        return bool(self._trail) and self._known.may_grip(origin)

    @property
    def _known(self) -> Problem:
        return self._estimator.model.experience.applied_to(self._problem)

    def is_proven(self, gripper: int) -> bool:
        return self.contacts[gripper] == Contact.PROVEN

    def is_seated(self, gripper: int) -> bool:
        return self._estimator.tilt(gripper) < Landing.SEATED_RAD

    def unsound_gripper(self) -> int | None:
        """The gripper that needs a seat: it is open, or has failed where it is."""
        estimator = self._estimator
        if estimator.swinging:
            return 1 - estimator.holder
        failed = [
            gripper
            for gripper in (0, 1)
            if self.contacts[gripper] == Contact.DOUBTED
            and not self._known.may_grip(estimator.stance[gripper])
        ]
        if len(failed) > 1:  # the other may yet pass the lighter test for a short step
            self.lessons.give_up_flips()
            return 1 - estimator.holder
        return failed[0] if failed else None

    def note_good_move(self) -> None:
        self._player.lags = max(0.0, self._player.lags - JointTest.FORGIVEN)

    def take_up_pose(self) -> None:
        """Start from the pose that the robot is found in."""
        estimator, setpoint = self._estimator, self._player.setpoint
        holder, jaws = estimator.holder, setpoint[JAWS]
        setpoint[JOINTS] = estimator.angles
        setpoint[JAWS] = np.where(jaws >= Arming.JAW_CLOSED, jaws.clip(1), jaws.clip(0))
        if estimator.swinging:
            setpoint[SHARE] = holder
            self.contacts.note(1 - holder, Evidence.JAWS_OPENED)
            self.contacts.note(holder, Evidence.CARRIED_ALONE)
        else:
            place = float(estimator.free_grip()[0])
            estimator.stance = estimator.stance.moved(1 - holder, place)

    def rest(self, seconds: float) -> Activity[None]:
        for _ in range(tick_count(seconds) if seconds > 0.01 else 0):
            yield Command()
            if self._supervisor.hold:
                raise self._supervisor.hold

    def prove(self, gripper: int, test: GripTest | None = None) -> Activity[None]:
        """Test a gripper that is closed already, by default for hanging where it is."""
        self._estimator.holder = 1 - gripper
        test = test or self._careful_test()
        failure = yield from self._test_grip(test, self._player.setpoint[None])
        # It may only have settled, and then will not move again.
        if failure == Failure.SLID and not self.lessons.is_near_limit(test.proves):
            again = replace(test, tug=None, slide=Proving.SECOND_SLIDE_M)
            failure = yield from self._test_grip(again, self._player.setpoint[None])
        if failure:
            raise self._learn_from(failure, gripper, test)
        self._trust(gripper, test.proves)

    def let_go(self, gripper: int, seconds: float) -> Activity[None]:
        """Open a gripper. This is the one guard on doing so: the other must be proven."""
        estimator, player, holder = self._estimator, self._player, 1 - gripper
        if not self.is_proven(holder):
            reason = f"{GRIPPERS[holder]} has not been seen to carry the robot"
            raise Fault(FaultCode.HOLDER_UNPROVEN, reason)
        self.contacts.note(gripper, Evidence.JAWS_OPENED)
        self.proofs[gripper] = None
        if not estimator.swinging:
            estimator.holder = holder
            estimator.swinging = True
            self._trail = [player.setpoint[None]]
            self.swings = 0
        start = changed(player.setpoint, SHARE, holder)
        opening = ramp(start, _with_jaw(start, gripper, 0), seconds)
        if start[JAWS][gripper] > 0.01:
            before_swing = opening[: max(1, len(opening) - Swinging.OPENING_ROWS)]
            yield from player.follow(before_swing, tracked=False)

    def swing(
        self,
        swing: Swing,
        seconds: Array,
        target: float | None,
        timed: bool,
        feeling: tuple[int, Callable[[Array], bool]] | None = None,
    ) -> Activity[None]:
        """Follow a planned swing, from wherever the robot really is, to a seat at `target`.

        A `timed` one dodges a moving obstacle. `feeling` is a number of rows at its end, and a
        test of the expected angles that stops it in those.
        """
        player, estimator = self._player, self._estimator
        holder = estimator.holder
        end, per_tilt = np.array(swing.end_angles), np.zeros(4)
        if target is not None:
            end, per_tilt = self._aim(end, target)
        path = swung(player.setpoint, swing, end, seconds)
        opened = np.minimum(1, np.arange(1, len(path) + 1) / Swinging.OPENING_ROWS)
        path[:, JAWS.start + 1 - holder] *= 1 - opened

        gentle_rows, has_touched = feeling or (0, lambda _: False)
        quick_rows = len(path) - gentle_rows

        def steer(done: float) -> bool:
            """The holder tips under the swing's load, which would move the landing."""
            self._supervisor.committed = target is not None and done > Swinging.COMMITTED_SHARE
            late = float(ease(np.array(2.5 * done - 1.25)))
            tilt = np.clip(estimator.tilt(holder), 0, Supervision.SLIPPING_RAD)
            player.nudge = player.nudge + 0.3 * (late * tilt * per_tilt - player.nudge)
            return False

        self.swings += 1
        self._supervisor.committed = False
        yield from player.follow(
            path[:quick_rows],
            until=lambda: steer(player.played / quick_rows),
            timed=timed,
            trail=self._trail or None,
        )
        self.creeping = gentle_rows > 0
        try:
            if gentle_rows:
                yield from self._creep(path[quick_rows:], lambda at: steer(1.0) or has_touched(at))
        finally:
            self.creeping = False

    def slide(self, swing: Swing, seconds: Array, until: Callable[[Array], bool]) -> Activity[None]:
        """Follow a slow swing, and draw back as soon as `until` is true of the expected angles.

        A stop would press ever harder as the servos catch up, and a jump in their commands knocks.
        """
        player, trail = self._player, self._trail
        start = _with_jaw(player.setpoint, 1 - self._estimator.holder, 0)
        self.swings += 1
        path = swung(start, swing, np.array(swing.end_angles), seconds)
        yield from player.follow(
            path, tracked=False, until=lambda: until(player.expected_angles), trail=trail
        )
        played = np.concatenate(trail)
        trail[:] = [played[: max(1, len(played) - tick_count(Touch.DRAWING_BACK_S))]]
        back = ramp(played[-1], trail[0][-1], Touch.DRAWING_BACK_S)
        yield from player.switch_to(back, blended=True)

    def _creep(self, path: Array, until: Callable[[Array], bool]) -> Activity[None]:
        player, trail = self._player, self._trail or []
        yield from player.follow(
            path, tracked=False, until=lambda: until(player.expected_angles), trail=trail
        )
        here = np.concatenate([path[:1], *trail])[-1]
        yield from player.switch_to(ramp(here, here, Touch.STOPPING_S))

    def land(
        self, test: GripTest, tolerance: float, done_by_s: float, closing_s: float
    ) -> Activity[None]:
        """Correct the sag, close the jaws and test the grip; if it gives, try once more.

        The jaws close in `closing_s`, or more gently if there is time before `done_by_s`.
        """
        player, estimator = self._player, self._estimator
        gripper = 1 - estimator.holder
        arrived = player.setpoint
        closed = _with_jaw(arrived, gripper, 1)
        jaw_lag_s = Landing.JAW_LAG_S + estimator.model.settling_s
        for attempt in range(2):
            yield from self._seating.correct(np.minimum(LANDED, [tolerance, math.inf, math.inf]))
            spare_s = done_by_s - estimator.time_s - jaw_lag_s - test.duration
            closing = ramp(arrived, closed, max(closing_s, spare_s))
            squeezing = ramp(closed, closed, jaw_lag_s)
            self.contacts.note(gripper, Evidence.JAWS_CLOSED)
            failure = yield from self._test_grip(test, np.vstack([closing, squeezing]))
            if not failure and self.is_seated(gripper):
                self._trust(gripper, test.proves)
                estimator.holder = gripper
                estimator.swinging = False
                self._trail = []
                return
            failure = failure or Failure.ASKEW
            last_try = attempt or failure == Failure.LEVERED
            if last_try:
                fault = self._learn_from(failure, gripper, test)
            else:
                self._tell(f"{self._complaint(failure, gripper)}; trying again")
                self.lessons.note_second_try()
            self.contacts.note(gripper, Evidence.JAWS_OPENED)
            yield from player.follow(ramp(player.setpoint, arrived, 0.4), tracked=False)
            if last_try:
                break
            test = self._careful_test()
        raise fault

    def retrace(self) -> Activity[None]:
        """Retrace the way back to where the open gripper last held, and take hold there."""
        player = self._player
        way = np.tile(player.setpoint, (sum(map(len, self._trail)) + 1, 1))
        way[1:, JOINTS] = np.concatenate(self._trail)[::-1, JOINTS]
        self._trail = []
        player.nudge = np.zeros(4)
        yield from player.follow(cautious(way))
        yield from self._land_gently()

    def reseat(self, gripper: int) -> Activity[None]:
        """Open a gripper that has been levered askew, and close it again where it is."""
        player, estimator = self._player, self._estimator
        self._tell(f"{GRIPPERS[gripper]} is askew; closing it again")
        yield from self.let_go(gripper, Landing.GENTLE_JAW_S)
        here = player.setpoint
        error = estimator.free_grip() * (0, 1, 1) - (0, -Landing.PRESS_M, Landing.JAWS_FIRST_RAD)
        step = joint_step(estimator.chain, here[JOINTS], 1 - gripper, -error, LANDED / 2)
        square = _with_jaw(changed(here, JOINTS, here[JOINTS] + step), gripper, 0)
        yield from player.follow(ramp(here, square, Landing.GENTLE_JAW_S))
        yield from self._land_gently()

    def _aim(self, end: Array, target: float) -> tuple[Array, Array]:
        """The angles to land at, and the turns that undo each radian that the holder tips by."""
        chain, holder = self._estimator.chain, self._estimator.holder
        holder_at = self._estimator.stance[holder]
        miss = target - chain.free_grip(end, holder, holder_at)[0]
        aim = np.array([miss, -Landing.PRESS_M, Landing.JAWS_FIRST_RAD])
        end = end + joint_step(chain, end, holder, aim, LANDED / 2)
        tipping = np.array([0, target - holder_at + Proving.HEEL_M, 1])
        return end, joint_step(chain, end, holder, -tipping, LANDED / 2)

    def _land_gently(self) -> Activity[None]:
        yield from self.land(self._careful_test(), LANDED[0], 0.0, Landing.GENTLE_JAW_S)

    def _careful_test(self) -> GripTest:
        """For the open gripper to carry the robot where it is."""
        estimator, angles = self._estimator, self._player.setpoint[JOINTS]
        return Pulls(self._known, estimator.model, estimator.holder, angles).careful_test(None)

    def _test_grip(self, test: GripTest, closing: Array) -> Activity[Failure | None]:
        self._tested_at = float(self._estimator.free_grip()[0])
        player, estimator = self._player, self._estimator
        test = test.within(self.joint_ranges, closing[-1, JOINTS])
        test = replace(test, wary=self.lessons.is_wary_of(test.proves))
        failure = yield from pull_test(player, estimator, test, closing)
        # It may only have been further from its seat than it seemed. But with no IMU on the holder
        # a short slide shows only as such a tip, and a second pull would hide it.
        surprising = not self.lessons.is_near_limit(test.proves)
        if failure == Failure.LEVERED and surprising and estimator.sees(estimator.holder):
            careful = replace(test, tug=self._careful_test().tug)  # the jaws may be open
            failure = yield from pull_test(player, estimator, careful, closing[-1:])
        if failure:
            self.contacts.note(1 - self._estimator.holder, Evidence.PULL_FAILED)
            self.proofs[1 - estimator.holder] = None
        return failure

    def _complaint(self, failure: Failure, gripper: int) -> str:
        return f"{GRIPPERS[gripper]} did not hold at {self._tested_at * 1e3:.0f} mm: {failure}"

    def _learn_from(self, failure: Failure, gripper: int, test: GripTest) -> Fault:
        complaint = self._complaint(failure, gripper)
        return self.lessons.learn(failure, self._tested_at, test.proves, complaint)

    def _trust(self, gripper: int, proof: GripLoad) -> None:
        player, estimator = self._player, self._estimator
        self.contacts.note(gripper, Evidence.PULL_HELD)
        self.proofs = [None, None]
        self.proofs[gripper] = proof
        self.lessons.note_proof(proof)
        estimator.note_grip(gripper)
        estimator.stance = estimator.stance.moved(gripper, float(estimator.free_grip()[0]))
        arch = estimator.chain.reseat(estimator.angles, estimator.stance)
        player.setpoint = changed(player.setpoint, JOINTS, arch)
        player.nudge = np.zeros(4)


def _with_jaw(setpoint: Array, gripper: int, closure: float) -> Array:
    return changed(setpoint, JAWS.start + gripper, closure)
