"""Plays a path of setpoints through the spine, pausing for any fault that passes."""

import itertools
import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from config.robot import JOINTS as JOINT_NAMES
from config.tuning.control import JointTest, Landing, Learning, Supervision, Tracking
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode, Response
from controller.feedforward import Feedforward
from controller.links.counts import CountMap
from controller.links.loop import Task, next_path, stream
from controller.links.messages import LOOKAHEAD_ROWS, TICK_S, Command, Order, Row, Status, Stop
from controller.modes import Event, Mode
from controller.setpoints import JAWS, JOINTS, PUSH, SHARE, cautious, changed, ramp
from controller.supervisor import Supervisor
from controller.tracking import Tracker, Trajectory
from planning.kinematics import lift
from planning.loads import joint_torques
from planning.motion import Array, as_angles, ease, interpolated

T = TypeVar("T")

# Each `status = yield command` is one tick. Yielding Event.PAUSE returns once the pause is over.
Activity = Generator[Command | Event, Status, T]

SPINE_REFUSALS = {
    Stop.JOINT_LIMIT: "the spine refused a setpoint beyond a joint's limit",
    Stop.BOTH_OPEN: "the spine refused to open both grippers",
    Stop.WRONG_MODE: "the spine is not in on-pole mode; run pcrobot mount",
}


@dataclass
class Lagging(Fault):
    """A joint has fallen behind: it is jammed, weak, or pressing on something."""

    joint: int


class TrajectoryPlayer:
    """`setpoint` is where the robot was last asked to be."""

    def __init__(self, counts: CountMap, estimator: Estimator, supervisor: Supervisor) -> None:
        self.setpoint = np.array([0, 0, 0, 0, 1, 1, 0.5, 0, 0, 0, 0])
        self.nudge = np.zeros(4)  # added to every command, to correct a landing
        self.played = 0  # rows of the latest path that the robot got through
        self.load = np.zeros(4)
        self._counts, self._estimator, self._supervisor = counts, estimator, supervisor
        self.feedforward = Feedforward(estimator.model)
        Tracker.load_kernels(estimator)
        self._playing: Trajectory | None = None
        self._number = -1  # that the spine knows the latest path by
        self.lags = 0.0  # counted up as joints lag, and down as moves go well

    def hear(self, status: Status) -> None:
        self.status = status
        if self._playing and status.path == self._number:
            self.played = status.played

    @property
    def expected_angles(self) -> Array:
        if self._playing is None:
            return self.setpoint[JOINTS]
        return self._playing.path[self.reached, JOINTS]

    @property
    def reached(self) -> int:
        """The row of the path at which the joints should now be."""
        return max(0, self.played - self._playing.lag_rows) if self._playing else 0

    def follow(
        self,
        path: Array,
        *,
        tracked: bool = True,
        until: Callable[[], bool] = lambda: False,
        timed: bool = False,
        resumes: bool = True,
    ) -> Activity[bool]:
        """Follow `path`. Returns whether it ran unbroken.

        A fault that calls for more than a pause is raised, at rest. If `until` comes true it
        returns at once, still moving, for the caller to `switch_to`. A `timed` path is no longer
        safe after a pause, and unless it `resumes` the rest of it is no use.
        """
        if tracked and not timed and self._supervisor.computer_is_late:
            path = cautious(np.vstack([self.setpoint, path]))
        failures = 0
        for attempt in itertools.count():
            fault = yield from self._play(path, tracked, until)
            pausing = fault and self._supervisor.response(fault) == Response.PAUSE
            if fault and pausing:
                self._supervisor.tell(f"paused: {fault.reason}")
                yield Event.PAUSE
                self._rest_on(path)  # the spine may have played on, unheard
            if fault is None:
                self._forgive(len(path) * TICK_S * (tracked and not attempt))
                return attempt == 0
            if not pausing:
                raise fault
            left = path[self.played :]
            if isinstance(fault, Lagging):
                yield from self.examine(fault.joint)
            if not resumes:
                return False
            if timed:
                raise Fault(FaultCode.SWING_LATE, "the obstacles have moved on during the pause")
            # A computer that stalls again and again gets there in the end, if it gets on at all.
            failures += fault.code != FaultCode.COMPUTER_LATE or not self.played
            if failures == Supervision.ATTEMPTS:
                break
            path = cautious(np.vstack([self.setpoint, left]))
        assert fault
        raise Fault(FaultCode.PAUSED_TOO_OFTEN, f"{fault.reason}, time after time")

    def switch_to(self, path: Array, *, blended: bool = False) -> Task[None]:
        """Drop whatever is playing, with no braking, and play a short path to its end.

        Unless it is `blended`, the commands jump to what the new path needs.
        """
        left = path
        for _ in range(Supervision.ATTEMPTS):  # a stall or a restart may cut it short
            before = left[0] - np.outer([2, 1], left[1] - left[0])
            yield from self._stream(self._trajectory(left, before), Order.DIVERT, blended)
            if len(left := left[self.played :]) < 2:
                break
        self.setpoint, self._playing, self._number = path[-1], None, -1

    def share_weight(self) -> Activity[None]:
        """Joints that hang it from one gripper would spring shut as it is lifted off."""
        if (here := self.setpoint)[SHARE] != 0.5:
            yield from self.follow(ramp(here, changed(here, SHARE, 0.5), Tracking.EASING_S))

    def _forgive(self, seconds: float) -> None:
        """Joints that have followed well for long enough are trusted with their full load again."""
        lags, self.lags = self.lags, max(0.0, self.lags - JointTest.FORGIVEN_PER_S * seconds)
        if lags and not self.lags:
            self._estimator.model = self._estimator.model.having_learnt(strength=1.0)

    def _play(self, path: Array, tracked: bool, until: Callable[[], bool]) -> Task[Fault | None]:
        """Returns the fault that brought it to rest short of the end, if one did."""
        trajectory = self._trajectory(path, np.tile(self.setpoint, (2, 1)))
        tracker = Tracker(trajectory, self._estimator, self.feedforward) if tracked else None
        rows = self._stream(trajectory, Order.RUN, blended=True)
        fault = None
        try:
            command = next(rows)
            while True:
                status = yield command
                fault = fault or self._supervisor.interruption()
                if fault and fault.code == FaultCode.COMPUTER_LATE:
                    tracker = None  # the joints were jolted, or moved unwatched
                if status.path == self._number:
                    self.load = trajectory.loads[max(0, self.played - 1)]
                    if until():
                        return None
                    if tracker and (lagging := self._lagging(tracker, status)):
                        yield from self._divert(path)
                        return lagging
                command = rows.send(status)
                if fault and not status.moving:
                    break
                if fault:
                    command = Command(Order.HOLD, status.path)
        except StopIteration as finished:
            status, whole = finished.value
            fault = None if whole else fault or _spine_fault(status)
        finally:
            self._playing = None
        self._rest_on(path)
        return fault

    def _trajectory(self, path: Array, before: Array) -> Trajectory:
        """`before` is the two setpoints that lead up to the path."""
        angles = np.vstack([before, path, path[-1], path[-1]])[:, JOINTS]
        speeds = (angles[3:-1] - angles[1:-3]) / (2 * TICK_S)
        accelerations = (angles[4:] - 2 * angles[2:-2] + angles[:-4]) / (2 * TICK_S) ** 2
        speeds[-1] = accelerations[-1] = 0
        motion = path[:, JOINTS], speeds, accelerations
        model, lean = self._estimator.model, self._estimator.pole.lean
        share = path[:, SHARE, None]
        torques = path[:, PUSH].copy()
        for holder, weight in enumerate((1 - share, share)):
            if weight.any():
                torques += weight * joint_torques(model.seated, holder, *motion, lean=lean)
        lag_rows = Tracking.LAG_ROWS + round(model.lag / TICK_S)
        loads = self.feedforward.load(torques, speeds)
        return Trajectory(path, speeds, torques, loads, np.zeros_like(speeds), lag_rows)

    def _stream(
        self, trajectory: Trajectory, order: Order, blended: bool
    ) -> Task[tuple[Status, bool]]:
        path, speeds, torques = trajectory.path, trajectory.speeds, trajectory.torques
        angles, feedforward = path[:, JOINTS], self.feedforward
        self._playing, self._number = trajectory, next_path(self.status)
        self.played = 0
        horns = self._estimator.model.experience.horns
        commands = angles + feedforward.lead(torques, speeds) - horns
        if blended:
            sent = np.array(self._counts.pose(self.status.counts)[JOINTS]) + speeds[0] * TICK_S
            gap = sent - commands[0] - self.nudge - feedforward.trim(angles[0], torques[0])
            rows = np.arange(1, len(path) + 1)[:, None]
            commands += gap * (1 - ease(rows / min(Tracking.BLEND_ROWS, len(path))))
        limit = self._estimator.model.command_limit

        def row_at(index: int) -> Row:
            trim = trajectory.trims[index] = feedforward.trim(angles[index], torques[index])
            parts = zip(commands[index].tolist(), trim, self.nudge.tolist(), strict=True)
            joints = [max(-limit, min(limit, sum(each))) for each in parts]
            return self._counts.row([*joints, *path[index, JAWS].tolist()])

        return stream(self.status, len(path), row_at, order)

    def _lagging(self, tracker: Tracker, status: Status) -> Lagging | None:
        if not self._estimator.swinging or not status.pwm_ok:
            return None
        lenient = self._supervisor.mode == Mode.RETREATING or self._supervisor.computer_is_late
        tempo = self._supervisor.time.tempo
        joint = tracker.laggard(self.played, self.nudge, bool(status.stop), lenient, tempo)
        if joint is None:
            return None
        reason = f"{JOINT_NAMES[joint]} is not following its servo"
        return Lagging(FaultCode.JOINT_LAGGING, reason, joint)

    def _divert(self, path: Array) -> Task[None]:
        """Brake harder than the spine would, and come back to where the lagging joint is."""
        now = self.played - 1
        recent = path[max(0, now - 10) : now + 1, JOINTS]
        ahead = (recent - self._estimator.angles) * np.sign(recent[-1] - recent[0])
        back = now - int(abs(ahead.max(1))[::-1].argmin())
        braking = now + np.cumsum(np.linspace(1, 0, Tracking.DIVERT_TICKS + 2)[1:])
        returning = braking[-1] + (back - braking[-1]) * ease(np.linspace(0, 1, 25))
        along = np.concatenate([braking, returning])
        yield from self.switch_to(interpolated(along, np.arange(len(path)), path))
        self.played = back + 1

    def _rest_on(self, path: Array) -> None:
        """Find the row of the latest path that was played last, by the newest status."""
        if self.status.path == self._number:
            self.played = self.status.played
        elif self.status.path == 0:  # a spine that restarted cannot say
            sent = self._counts.pose(self.status.counts)
            unsure = path[max(0, self.played - 1) : self.played + LOOKAHEAD_ROWS, :SHARE]
            self.played = max(1, self.played) + int(abs(unsure - sent).max(1).argmin())
        if self.played:
            self.setpoint = path[self.played - 1].copy()

    def try_joint(self, joint: int) -> Activity[None]:
        """Ask it alone to turn until it just does. Raises a fault if it is jammed."""
        estimator, name, here = self._estimator, JOINT_NAMES[joint], self.setpoint
        found = estimator.angles[joint]  # a weak joint may be far from its setpoint
        # Drift can pass for a small turn, so a second doubt takes a larger one.
        again = estimator.model.experience.jammed == joint or (self.lags and estimator.swinging)
        least, turned = JointTest.TURNED_RAD * (4 if again else 1), 0.0

        def turns() -> bool:
            nonlocal turned
            turned += (estimator.rates[joint + 1] - estimator.rates[joint]) * TICK_S
            return abs(turned) > least

        servo, sent = estimator.model.joints[joint], self._counts.pose(self.status.counts)[joint]
        wiggle = max(servo.stall_sag + servo.slack, abs(sent - here[joint]))  # all torque, or none
        if estimator.free_grip()[1] < Landing.LIFT_M:  # a skipped horn may press it to the pole
            wiggle += JointTest.TOOTH_RAD
        onward = math.copysign(wiggle, here[joint] - found)
        pushed = changed(here, joint, here[joint] + onward)
        pulled = changed(here, joint, found - onward)
        strokes = itertools.pairwise((here, pushed, pulled, here))
        path = np.vstack([ramp(start, end, JointTest.WIGGLE_S) for start, end in strokes])
        yield from self.follow(path, tracked=False, until=turns)
        jammed = joint if abs(turned) <= least else None
        estimator.model = estimator.model.having_learnt(jammed=jammed)
        if jammed is not None:
            raise Fault(FaultCode.JOINT_JAMMED, f"{name} is jammed: it does not turn either way")
        yield from self.switch_to(ramp(here, here, 0.2))

    def examine_any_astray(self) -> Activity[None]:
        """Try a joint that was found jammed, and examine one that is far out in an open arm."""
        if (jammed := self._estimator.model.experience.jammed) is not None:
            yield from self.try_joint(jammed)
        errors = abs(self._estimator.angles - self.expected_angles - self.nudge)
        if self._estimator.swinging and errors.max() > 2 * Learning.LARGEST_TRIM_RAD:
            yield from self.examine(int(errors.argmax()))

    def examine(self, joint: int) -> Activity[None]:
        """Find out why a joint has lagged: a jam, a horn that has skipped, or weakness."""
        estimator, name, here = self._estimator, JOINT_NAMES[joint], self.setpoint
        is_aloft = estimator.free_grip()[1] >= Landing.LIFT_M / 2
        before = abs(estimator.angles - here[JOINTS] - self.nudge)[joint] if is_aloft else math.inf
        yield from self.try_joint(joint)  # in which a weak joint may sink
        self.lags += 1
        for _ in range(Supervision.ATTEMPTS):  # while it leans on the pole, it shows little
            error = estimator.angles[joint] - here[joint] - self.nudge[joint]
            if min(abs(error), before) > 2 * Learning.LARGEST_TRIM_RAD:
                yield from self._take_up_skip(joint, error)
            if estimator.free_grip()[1] >= Landing.LIFT_M / 2:
                break
            raised = here[JOINTS] + lift(estimator.chain, estimator.angles, estimator.holder)
            here = changed(here, JOINTS, raised)
            yield from self.follow(cautious(np.array([self.setpoint, here])), tracked=False)
        torques = self._trajectory(here[None], np.tile(here, (2, 1))).torques[0]
        self.feedforward.relearn(joint, error, here[JOINTS], torques)
        explained = self.feedforward.doubt(torques, np.zeros(4))[joint]
        sagged = abs(error) > Tracking.OFF_PATH_RAD + explained
        if self.lags < 2 and not sagged:  # once may be only stiction
            return
        known = estimator.model.experience
        strength = max(JointTest.WEAKEST, JointTest.WEAKER ** (1 + sagged) * known.strength)
        weak = tuple({joint, *(known.weak_joints if known.strength < 1 else ())})
        estimator.model = estimator.model.having_learnt(strength=strength, weak_joints=weak)
        code = FaultCode.JOINT_FAILING if self.lags > Supervision.ATTEMPTS else FaultCode.JOINT_WEAK
        fault = Fault(code, f"{name} is too weak, or is pressing on something")
        if self._supervisor.response(fault) != Response.CONTINUE:
            raise fault

    def _take_up_skip(self, joint: int, error: float) -> Activity[None]:
        """A joint whose horn has skipped comes nearer once its command is shifted."""
        estimator, here, model = self._estimator, self.setpoint, self._estimator.model
        horns = np.array(model.experience.horns)
        horns[joint] += (skip := JointTest.TOOTH_RAD * round(error / JointTest.TOOTH_RAD))
        estimator.model = model.having_learnt(horns=as_angles(horns))
        self.setpoint = changed(here, joint, here[joint] + skip)
        yield from self.follow(cautious(np.array([self.setpoint, here, here])), tracked=False)
        if abs(estimator.angles[joint] - here[joint]) < abs(error) - Learning.LARGEST_TRIM_RAD:
            slip = f"{abs(math.degrees(skip)):.0f} degrees"
            reason = f"the horn of {JOINT_NAMES[joint]} has slipped by {slip}, and must be refitted"
            raise Fault(FaultCode.HORN_SLIPPED, reason)
        estimator.model = model


def _spine_fault(status: Status) -> Fault:
    if not status.path:
        return Fault(FaultCode.SPINE_INTERRUPTED, "the spine restarted")
    if status.stop == Stop.BUTTON:
        return Fault(FaultCode.BUTTON, "the hold button was pressed")
    if status.stop in SPINE_REFUSALS:
        return Fault(FaultCode.SPINE_REFUSED, SPINE_REFUSALS[status.stop])
    return Fault(FaultCode.SPINE_INTERRUPTED, "the spine heard nothing from the host")
