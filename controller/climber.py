"""One tick of a climb: sense, estimate, supervise, command. With no I/O, it can be replayed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from config.calibration import Calibration
from config.tuning.control import Arming, Supervision
from controller import prearm
from controller.budget import Budget, travel_s
from controller.checkpoint import Checkpoint, Orders
from controller.estimate import Estimator, State
from controller.faults import Fault, FaultCode, Response
from controller.gait import Gait
from controller.imu_health import ImuHealth
from controller.links.counts import CountMap
from controller.links.imu import ImuScale
from controller.links.loop import halt
from controller.links.messages import Command, Order, Status
from controller.mission import Mission
from controller.modes import TRANSITIONS, Event, Mode
from controller.navigator import Navigator
from controller.outcome import Ending, Outcome
from controller.setpoints import JAWS, JOINTS, changed
from controller.stepping import Consent, User
from controller.supervisor import Supervisor
from controller.trajectory import Activity, TrajectoryPlayer
from planning.kinematics import GRIPPER_BODIES
from planning.model import RobotModel
from planning.motion import Array


class Report(NamedTuple):
    """What one tick decided, for the log and the display."""

    command: Command
    state: State | None  # None until the first status
    mode: Mode
    phase: str
    expected_angles: Array
    jaws: tuple[float, ...]  # as commanded, from 0 (open) to 1 (closed)
    load: Array  # the modelled share of each joint servo's torque-speed line
    events: tuple[str, ...]
    feeling: bool  # the open gripper is meant to touch whatever is in its way


class Climber:
    """`epoch_s` is the clock's reading at t = 0. A `checkpoint` takes up an earlier climb.

    Each mode has one activity: a generator that yields a command for each tick, and ends with an
    event or raises a fault. Only this class changes the mode.
    """

    def __init__(
        self,
        orders: Orders,
        model: RobotModel,
        calibration: Calibration,
        navigator: Navigator,
        user: User,
        epoch_s: float,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        robot = orders.problem.robot
        self.orders = orders
        self.epoch_s = epoch_s
        self.armed = False
        self.only_tests_grips = False  # set before the first tick; it then stays where it is
        self.outcome: Outcome | None = None
        self._calibration = calibration
        self._resumed = checkpoint
        self._events: list[str] = []
        tell = self._events.append

        self._counts = CountMap(robot, calibration)
        self._imu_scale = ImuScale(robot, calibration)
        self._imu_health = ImuHealth(robot, tell)
        self.estimator = Estimator(model, orders.problem.start, orders.odometry_from(checkpoint))
        self._supervisor = Supervisor(self._imu_health, tell)
        self._player = TrajectoryPlayer(self._counts, self.estimator, self._supervisor)
        self.gait = Gait(self._player, self.estimator, self._supervisor)
        self.budget = Budget(robot.endurance)
        if checkpoint:
            self.budget = Budget(robot.endurance, checkpoint.used_s, checkpoint.heat)
            self.estimator.model = replace(model, experience=checkpoint.experience)
            self.estimator.untested = checkpoint.untested
            self._player.feedforward.recall(checkpoint.trims)
        if checkpoint and orders.resuming:
            self.estimator.pole.recall(checkpoint.lean)
        self.consent = Consent(user, tell)
        grips = checkpoint.grips if checkpoint else 0
        self.mission = Mission(orders, navigator, self.gait, self.budget, self.consent, grips)
        if checkpoint and checkpoint.homeward:
            self.mission.turn_for_home(checkpoint.once_home)

        self._state: State | None = None
        self._commanded = self._counts.pose((0,) * 6)
        self._holding_ticks = 0
        self._activity: Activity[Event] | None = None  # None until the mode's first step
        self._interrupted: list[tuple[Mode, Activity[Event]]] = []

    def tick(self, status: Status | None, stop: str | None = None) -> Report:
        """`stop` is a reason to hold, from outside. The climb is over once `outcome` is set."""
        seconds = self._supervisor.time.tick(status)
        try:
            if status:
                self._sense(status)
            self._spend(seconds, status)
            self._supervisor.judge(status, self.estimator, stop)
            command = self._command()
        except Exception as error:  # a bug must end in a hold too
            bug = Fault(FaultCode.CONTROLLER_BUG, f"a fault in the controller: {error!r}")
            self._supervisor.hold = bug
            self._enter(self._respond(bug))
            command = Command(Order.HOLD)
        self._give_up_braking_if_unheard()
        return self._report(command)

    def checkpoint(self) -> Checkpoint | None:
        """None for a new climb that has not passed its checks."""
        if not self.armed:
            return self._resumed
        estimator, mission, scout = self.estimator, self.mission, self.mission.navigator.scout
        return Checkpoint(
            time_s=estimator.time_s,
            stance=estimator.stance,
            holder=estimator.holder,
            target=mission.target,
            obstacles=scout.map.keep_out if scout else mission.navigator.obstacles,
            homeward=mission.homeward,
            grips=mission.grips,
            used_s=self.budget.used_s,
            heat=(self.budget.heat[0], self.budget.heat[1]),
            lean=estimator.pole.lean,
            experience=estimator.model.experience,
            trims=self._player.feedforward.trims,
            odometry=estimator.odometry,
            once_home=mission.once_home,
            untested=estimator.untested,
        )

    @property
    def mode(self) -> Mode:
        return self._supervisor.mode

    @property
    def elapsed_s(self) -> float:
        return self._supervisor.time.elapsed_s

    @property
    def gripping(self) -> bool:
        """Whether both grippers hold the pole."""
        return not self.estimator.swinging and self.estimator.model.experience.loose is None

    @property
    def _is_coming_down(self) -> bool:
        return self.orders.resuming and self.mission.direction < 0

    def _sense(self, status: Status) -> None:
        estimator, player = self.estimator, self._player
        player.hear(status)
        self._commanded = commanded = self._counts.pose(status.counts)
        if not self.armed:
            player.setpoint = changed(player.setpoint, slice(6), np.nan_to_num(commanded))
            if self._resumed:
                whereabouts = self._resumed.whereabouts(commanded[JAWS])
                estimator.stance, estimator.holder, estimator.swinging = whereabouts
        samples = self._imu_scale.samples(status.imus)
        holder, pulling = GRIPPER_BODIES[estimator.holder], estimator.rocking
        valid = self._imu_health.believable(status, samples, commanded[JOINTS], holder, pulling)
        time_s = status.time_s - self.epoch_s
        expected, resting = player.expected_angles, not status.moving
        self._state = estimator.update(time_s, samples, valid, expected, resting)
        if self.armed and (alarm := self.mission.navigator.observe(self._state)):
            self._supervisor.alarm = alarm

    def _spend(self, seconds: float, status: Status | None) -> None:
        """Jaws go on squeezing whether or not the spine is heard from."""
        squeezing = [jaw >= Arming.JAW_CLOSED for jaw in self._commanded[JAWS]]
        self.budget.spend(seconds, squeezing, status.battery_v if status else None)

    def _command(self) -> Command:
        """Run the mode's activity, through any changes of mode, until one gives a command."""
        if self._state is None:
            return Command()
        while self.mode != Mode.IDLE:
            try:
                wanted = self._step(self._player.status)
            except StopIteration as finished:
                self._enter(finished.value)
            except Fault as fault:
                self._enter(self._respond(fault))
            else:
                if isinstance(wanted, Command):
                    return wanted
                self._enter(wanted)
        self.outcome = self.outcome or self.mission.outcome
        return Command(Order.HOLD)

    def _step(self, status: Status) -> Command | Event:
        if self._activity:
            return self._activity.send(status)
        own = {Mode.CHECKING: self._check, Mode.PAUSED: self._pause, Mode.HOLDING: self._brake}
        self._activity = (own | self.mission.activities)[self.mode]()
        return next(self._activity)

    def _enter(self, event: Event) -> None:
        supervisor = self._supervisor
        if self.mode == Mode.PAUSED and event == Event.DONE:
            supervisor.mode, self._activity = self._interrupted.pop()
            return
        if event == Event.PAUSE:
            assert self._activity
            self._interrupted.append((self.mode, self._activity))
        else:
            self._interrupted.clear()
        supervisor.mode = TRANSITIONS[self.mode, event]
        self._activity = None

    def _respond(self, fault: Fault) -> Event:
        fault = self._supervisor.hold or fault
        return self.mission.recover_from(fault, self._supervisor.response(fault))

    def _give_up_braking_if_unheard(self) -> None:
        hold = self._supervisor.hold
        self._holding_ticks += hold is not None or self.mode == Mode.HOLDING
        if self._holding_ticks > Supervision.BRAKING_TICKS:
            self.outcome = self.outcome or (Outcome.held(hold) if hold else self.mission.outcome)

    def _report(self, command: Command) -> Report:
        events = tuple(self._events)
        self._events.clear()
        doing = command, self._state, self.mode, self.mission.phase
        servos = self._player.expected_angles, self._commanded[JAWS], self._player.load
        return Report(*doing, *servos, events, self.gait.is_feeling)

    def _check(self) -> Activity[Event]:
        status = self._player.status
        for tick in range(Arming.PATIENCE_TICKS):
            if self._supervisor.hold:
                raise self._supervisor.hold
            settled = tick >= Arming.SETTLING_TICKS and not status.moving
            failures = list(self._failures(status)) if settled else []
            if self._is_coming_down and tick == Arming.PATIENCE_TICKS - 1:
                failures = prearm.waived_for_descent(failures, self._events.append)
            if settled and not failures:
                self.armed = True
                self.gait.take_up_pose()
                self.estimator.note_lean()
                if self.only_tests_grips:
                    return (yield from self._test_grips())
                return Event.DONE
            status = yield Command(Order.HOLD)
        reasons = "\n".join(map(str, self._failures(status)))
        self.mission.outcome = Outcome(Ending.REFUSED, reasons)
        return Event.FINISHED

    def _test_grips(self) -> Activity[Event]:
        self.mission.outcome = Outcome(Ending.REACHED, "both grips have been proved")
        try:
            yield from self.gait.rest(Arming.BIAS_S)
            for gripper in (0, 1):
                yield from self.mission.test_grip(gripper, to_step=True)
        except Fault as fault:
            self.mission.outcome = Outcome.held(fault)
        return Event.FINISHED

    def _failures(self, status: Status) -> Iterator[prearm.Failure]:
        orders, commanded, imus = self.orders, self._commanded, self._imu_health
        resuming = orders.resuming
        hardware = [
            *prearm.check_calibration(self._calibration),
            *prearm.check_spine(status, commanded, resuming),
            *prearm.check_imus(imus.lost(2), resuming or imus.one_is_outvoted),
        ]
        yield from hardware or prearm.check_pose(self.estimator, commanded, resuming)
        if not self._is_coming_down:
            problem = orders.problem
            way_up_s = travel_s(problem, problem.goal - self.estimator.stance.lower, orders.pace)
            yield from prearm.check_reserve(self.budget, way_up_s, orders.way_down_s(problem.goal))
        if not resuming:
            yield from prearm.check_heat(self.budget, travel_s(orders.problem, 0.0, orders.pace))

    def _pause(self) -> Activity[Event]:
        calm_ticks = 0
        while calm_ticks < Supervision.RECOVERED_TICKS:
            status = yield Command()
            if self._supervisor.hold:
                raise self._supervisor.hold
            fault = self._supervisor.interruption()  # one that is no cause to pause will not pass
            is_passing = fault and self._supervisor.response(fault) == Response.PAUSE
            calm_ticks = 0 if is_passing or status.moving else calm_ticks + 1
        return Event.DONE

    def _brake(self) -> Activity[Event]:
        status = yield Command(Order.HOLD)
        yield from halt(status)
        return Event.FINISHED
