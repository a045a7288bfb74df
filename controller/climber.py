"""One tick of a climb: sense, estimate, supervise, command. With no I/O, it can be replayed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from config.calibration import Calibration
from controller import prearm
from controller.budget import Budget, travel_s
from controller.checkpoint import CLOSED, Checkpoint, Orders
from controller.drive import Drive
from controller.estimate import Estimator
from controller.gait import Gait
from controller.imu import ImuScale
from controller.jobs import Jobs
from controller.links.counts import CountMap
from controller.links.messages import TICK_S, Command, Order, Status
from controller.loop import Task
from controller.mission import Ending, Mission, Outcome
from controller.motion import halt
from controller.navigator import Navigator, State
from controller.setpoints import JAWS, JOINTS, SHARE
from controller.supervisor import Supervisor
from controller.trouble import Response, Trouble
from planning.motion import Array

ARMING_TICKS = 12  # for the IMUs to wake and the estimate to settle
PATIENCE_TICKS = 250  # for a check to pass, or a pause to end
BRAKING_TICKS = 50


@dataclass(frozen=True, eq=False)
class Report:
    """What one tick decided, for the log and the display."""

    command: Command
    state: State | None  # None until the first status
    phase: str
    expected_angles: Array
    jaws: Array  # as commanded, from 0 (open) to 1 (closed)
    load: Array  # the modelled share of each joint servo's torque-speed line
    events: tuple[str, ...]


class Climber:
    """`epoch_s` is the clock's reading at t = 0. A `checkpoint` takes up an earlier climb."""

    def __init__(
        self,
        orders: Orders,
        calibration: Calibration,
        navigator: Navigator,
        jobs: Jobs,
        epoch_s: float,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        robot = orders.problem.robot
        self.orders = orders
        self.outcome: Outcome | None = None
        self._calibration, self._epoch_s, self._resumed = calibration, epoch_s, checkpoint
        self._events: list[str] = []
        self._counts, self._imus = CountMap(robot, calibration), ImuScale(robot, calibration)
        self._supervisor = Supervisor(self._events.append)
        self._estimator = Estimator(robot, orders.problem.start, holder=0, swinging=False)
        self.budget = Budget(robot.endurance)
        if checkpoint:
            self.budget = Budget(robot.endurance, checkpoint.used_s, checkpoint.heat)
            self._estimator.recall_lean(checkpoint.lean)
        self.mission = Mission(
            orders, navigator, jobs, self._estimator, self.budget, self._events.append
        )
        if checkpoint:
            self.mission.homeward, self.mission.grips = checkpoint.homeward, checkpoint.grips
        self._drive = Drive(robot, self._counts, self._estimator)
        self._status: Status | None = None
        self._state: State | None = None
        self._trouble: Trouble | None = None
        self._hold: Trouble | None = None
        self._ticks = self._paused_ticks = self._holding_ticks = 0
        self._armed = False
        self._task = self._climb()
        next(self._task)

    def tick(self, status: Status | None, stop: str | None = None) -> Report:
        """`stop` is a reason to hold, from outside. The climb is over once `outcome` is set."""
        self._ticks += 1
        try:
            if status:
                self._sense(status)
            self._supervise(status, stop)
            command = self._command()
        except Exception as error:  # a bug must end in a hold too
            self._hold = Trouble(Response.HOLD, f"a fault in the controller: {error!r}")
            self._holding_ticks += 1
            self._task = self._brake()
            command = next(self._task)
        if self._hold and self._holding_ticks > BRAKING_TICKS:  # the spine has stopped by itself
            self.outcome = self.outcome or Outcome(Ending.HELD, self._hold.reason)
        events, self._events[:] = tuple(self._events), []
        drive, jaws = self._drive, np.array(self._commanded[JAWS])
        return Report(
            command,
            self._state,
            self.mission.phase,
            drive.expected_angles,
            jaws,
            drive.load,
            events,
        )

    def checkpoint(self) -> Checkpoint | None:
        """None for a new climb that has not passed its checks."""
        if not self._armed:
            return self._resumed
        estimator, mission, (heat1, heat2) = self._estimator, self.mission, self.budget.heat
        return Checkpoint(
            estimator.time_s,
            estimator.stance,
            estimator.holder,
            mission.target,
            mission.navigator.keep_out,
            mission.homeward,
            mission.grips,
            self.budget.used_s,
            (heat1, heat2),
            estimator.lean,
        )

    @property
    def elapsed_s(self) -> float:
        return self._ticks * TICK_S

    @property
    def epoch_s(self) -> float:
        return self._epoch_s

    @property
    def armed(self) -> bool:
        return self._armed

    @property
    def gripping(self) -> bool:
        """Whether both grippers hold the pole."""
        return not self._estimator.swinging

    @property
    def _commanded(self) -> tuple[float, ...]:
        return self._counts.pose(self._status.counts if self._status else (0,) * 6)

    def _sense(self, status: Status) -> None:
        estimator, drive = self._estimator, self._drive
        self._status = drive.status = status
        commanded = self._commanded
        if not self._armed:
            drive.setpoint[:6] = np.nan_to_num(commanded)
            if self._resumed:
                whereabouts = self._resumed.whereabouts(commanded[JAWS])
                estimator.stance, estimator.holder, estimator.swinging = whereabouts
        samples = self._imus.samples(status.imus)
        valid = self._supervisor.believable(status, samples)
        time_s = status.time_s - self._epoch_s
        self._state = estimator.update(time_s, samples, valid, drive.expected_angles)
        self.budget.spend(TICK_S, [jaw >= CLOSED for jaw in commanded[JAWS]], status.battery_v)
        if self._armed and (alarm := self.mission.navigator.observe(self._state)):
            response = Response.BACK_OUT if alarm.lasting else Response.RETHINK
            self.mission.alarm = _gravest(self.mission.alarm, Trouble(response, alarm.reason))

    def _supervise(self, status: Status | None, stop: str | None) -> None:
        trouble = self._supervisor.judge(status, self._estimator)
        paused = trouble is not None and trouble.response == Response.PAUSE
        self._paused_ticks = self._paused_ticks + 1 if paused else 0
        if stop:
            self._hold = self._hold or Trouble(Response.HOLD, stop)
        elif trouble and (trouble.response == Response.HOLD or self._paused_ticks > PATIENCE_TICKS):
            self._hold = self._hold or Trouble(Response.HOLD, trouble.reason)
        self._holding_ticks += self._hold is not None
        # Nothing can back out while it is blind or cut off, so a pause comes first.
        self._trouble = self._hold or (trouble if paused else _gravest(trouble, self.mission.alarm))

    def _command(self) -> Command:
        if self._status is None:
            return Command()
        try:
            return self._task.send(self._status)
        except StopIteration as finished:
            self.outcome = self.outcome or finished.value
            return Command(Order.HOLD)

    def _climb(self) -> Task[Outcome]:
        for tick in range(PATIENCE_TICKS // 2):
            status = yield Command(Order.HOLD)
            if self._hold:
                return Outcome(Ending.HELD, self._hold.reason)
            if tick >= ARMING_TICKS and not status.moving and not any(self._failures(status)):
                break
        else:
            return Outcome(Ending.REFUSED, "\n".join(map(str, self._failures(status))))
        self._take_up_pose()
        self._armed = True
        gait = Gait(
            self.orders.problem,
            self._drive,
            self._estimator,
            lambda: self._trouble,
            self._events.append,
        )
        return (yield from self.mission.run(gait))

    def _failures(self, status: Status) -> Iterator[prearm.Failure]:
        orders, resuming, commanded = self.orders, self._resumed is not None, self._commanded
        hardware = [
            *prearm.check_calibration(self._calibration),
            *prearm.check_spine(status, commanded, resuming),
            *prearm.check_imus(self._supervisor.lost_imus(2), resuming),
        ]
        yield from hardware or prearm.check_pose(self._estimator, commanded, resuming)
        if not self.mission.homeward:
            distance = orders.problem.goal - self._estimator.stance.lower
            height = max(0.0, orders.problem.goal - orders.home)
            way_up_s, way_down_s = (
                travel_s(orders.problem, way, orders.pace) for way in (distance, height)
            )
            yield from prearm.check_reserve(self.budget, way_up_s, way_down_s)

    def _take_up_pose(self) -> None:
        estimator, setpoint = self._estimator, self._drive.setpoint
        setpoint[JOINTS] = estimator.angles
        setpoint[JAWS] = np.where(setpoint[JAWS] >= CLOSED, 1, setpoint[JAWS].clip(0, 1))
        if estimator.swinging:
            setpoint[SHARE] = estimator.holder
        else:
            place = float(estimator.free_grip()[0])
            estimator.stance = estimator.stance.moved(1 - estimator.holder, place)

    def _brake(self) -> Task[Outcome]:
        assert self._hold
        yield from halt((yield Command(Order.HOLD)))
        return Outcome(Ending.HELD, self._hold.reason)


def _gravest(first: Trouble | None, second: Trouble | None) -> Trouble | None:
    if first is None or second is None:
        return first or second
    return second if second.response > first.response else first
