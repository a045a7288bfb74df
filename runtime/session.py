"""One robot, open for one command. Commands, the API, the keeper and the campaign all use this."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from config.calibration import Calibration
from config.errors import InputError
from config.robot import Robot
from config.saving import Kind, check_output, put_back, set_aside
from config.scenario import Scenario
from config.tuning.control import Supervision
from controller.climber import Climber
from controller.faults import FaultCode
from controller.jobs import Jobs
from controller.links.loop import ticks
from controller.links.messages import Command, Order, Status
from controller.outcome import Ending, Outcome
from drivers.cameras.camera import Camera
from native.work import billed
from runtime import checkpoints, control, keeper
from runtime.account import NO_HINDRANCE
from runtime.assembly import assemble
from runtime.backends import simulated
from runtime.backends.backend import Backend
from runtime.backends.real import RealBackend
from runtime.backends.simulated import SimBackend, Simulation
from runtime.bookkeeper import Bookkeeper
from runtime.check import assessment
from runtime.claim import claim, listed, refuse_idle_flags
from runtime.departure import header_for
from runtime.flight import Flight
from runtime.formats.checkpoint import StoredCheckpoint
from runtime.formats.topics import Tick
from runtime.inspection.folder import Inspection
from runtime.log import files
from runtime.log.inputs import InputRecorder
from runtime.recorder import Recorder
from runtime.result import ClimbResult, judged, summarise
from runtime.resuming import Earlier
from runtime.signals import STOPPED_ON_REQUEST, StopRequest, holding_on_signals
from runtime.watch import Watch
from vision.lens import Lens

Watcher = Callable[["Session", Tick], None]  # runs inside the loop, so it must not wait


@dataclass(eq=False)
class Session:
    """`start` a flight, then `run` it, or take it by `tick` or by `step` and `finish` it."""

    robot: Robot
    backend: Backend
    folder: Path  # of its lock and checkpoint
    flight_on: Callable[[Scenario], Flight]  # a new climb, with the flags that opened the robot
    _flying: ExitStack  # what lasts for one flight

    def __post_init__(self) -> None:
        self.link = self.backend.link
        self.clock = self.backend.clock
        self.store = self.backend.store
        self.calibration = self.backend.calibration
        self.pausing = False  # any thread may set it; the robot waits once both grippers hold
        self.stop = StopRequest()
        self.watchers: list[Watcher] = []
        self.outcome: Outcome | None = None

    @property
    def simulation(self) -> "simulated.SimulatedHardware | None":
        return self.backend.hardware if isinstance(self.backend, SimBackend) else None

    @property
    def record(self) -> StoredCheckpoint | None:
        """As the flight that was last started has it."""
        return self._bookkeeper.record

    def watch(self) -> Watch:
        """For the time between flights, from now."""
        return Watch(self.robot, self.calibration, self.clock, self.folder)

    @cached_property
    def camera(self) -> tuple[Camera, Lens]:
        camera, measured = self.backend.open_camera()
        settings = self.robot.camera
        lens = Lens.of(settings, measured)
        if not lens.fits(settings.size_px):
            raise InputError(
                f"The camera was calibrated at {list(lens.calibration.size_px)} pixels, but "
                f"camera.size_px is {list(settings.size_px)}; run `pcrobot calibrate camera`."
            )
        return camera, lens

    def start(self, flight: Flight, earlier: Earlier | None = None) -> None:
        """Make ready for a flight. `earlier` is the record that it was made from, if it was."""
        if not flight.sim:
            opened = self.flight_on(flight.scenario)
            flight = replace(flight, link=opened.link, port=opened.port)
        if not flight.comes_down:
            checkpoints.reserve(self.folder)
        if last := Earlier.on_record(self.folder):
            last.check_fit_to_fly(self.clock)
        if earlier:
            earlier.check_still_latest(self.folder)
        self._inputs = inputs = InputRecorder(self.jobs, flight.ask)
        if flight.planner:
            inputs.use_planner(flight.planner, self.backend.open_jobs(), lockstep=flight.sim)
        lens = None
        if flight.uses_camera:
            inputs.use_camera(self.camera[0], self.clock.now)
            lens = self.camera[1].calibration
        if flight.sim:
            self._flying.enter_context(listed(self.folder))
        if last and flight.when_needed and flight.sim:
            last.hold_on(self.clock, self.stop)
        self.header = header_for(flight, self.robot, self.backend, lens, last)
        folder = flight.inspect
        self._inspection = Inspection(folder, *self.camera, self.header) if folder else None
        self._refusal = assessment.refusal_of(flight, self.header, self.jobs)
        self.climber: Climber = assemble(self.header, inputs)

        self._unwritten: list[str] = []
        self._old_log: Path | None = None
        self._moved = False
        self.log = self._choose_log(flight)
        if not flight.sim and not flight.when_needed:
            keeper.appoint(self.folder)
        header, record = self.header.stored(), last.stored if last else None
        sink = self.backend.open_sink(self.log, header, self.folder)
        self._bookkeeper = Bookkeeper(self.backend, self.climber, header, sink, self.log, record)
        self._watch, self._comes_down = self.watch(), flight.comes_down
        self._recorder = Recorder(self.backend, self.climber, inputs, sink, self.log)
        self._flying.callback(self._recorder.close)
        self._command = Command()
        self._beat = ticks(self.clock)
        self._highest = 0.0
        self.outcome = Outcome(Ending.REFUSED, self._refusal) if self._refusal else None

    def tick(self) -> Tick:
        """Wait for the beat; then sense, decide, record. The flight ends when `outcome` is set."""
        late_s = next(self._beat)
        began_s = time.perf_counter()
        self._apply_pause()
        status = self.link.exchange(self._command)
        stop = self.stop.reason
        report, bill = billed(self.climber.tick, status, stop)
        self.backend.charge_tick(bill.seconds)
        self._command = report.command
        if simulation := self.simulation:
            simulation.world.expects_touch = report.feeling
        self._moved |= bool(report.command.rows)
        busy_s = time.perf_counter() - began_s
        tick = Tick(self.clock.now(), late_s, status, stop, report, busy_s)
        self._recorder.record(tick)
        self._bookkeeper.note(tick)
        self._show(tick)
        if self._inspection and report.state:
            self._inspection.watch(report.state)
        if report.state and not report.state.swinging:
            self._highest = max(self._highest, report.state.stance.lower)
        self.outcome = self.climber.outcome
        if not self.climber.armed:
            self._check_record(status)
        if self.backend.cuts_off():
            reason = "the host crashed, and the servos kept their last pulses"
            self.outcome = Outcome(Ending.HELD, reason, FaultCode.HOST_CRASHED)
        return tick

    def step(self) -> Tick:
        """Tick until the next grip, or the end of the flight."""
        grips = self.climber.mission.grips
        tick = self.tick()
        while not self.outcome and self.climber.mission.grips == grips:
            tick = self.tick()
        return tick

    def run(self) -> ClimbResult:
        """Tick until the flight ends. However it ends, the servos are left holding."""
        with self.holding_on_errors():
            while not self.outcome:
                self.tick()
        return self.finish()

    @contextmanager
    def holding_on_errors(self) -> Iterator[None]:
        """An error in a tick brakes the robot, and becomes the flight's outcome."""
        try:
            yield
        except Exception as error:
            self._brake_blindly()
            reason = f"a fault in the controller: {error!r}"
            self.outcome = Outcome(Ending.HELD, reason, FaultCode.CONTROLLER_BUG)

    def finish(self) -> ClimbResult:
        """Close the records of a flight that has ended."""
        assert self.outcome
        backend, self.pausing = self.backend, False
        result = summarise(self.climber, self.outcome, self._highest)
        if self._refusal:
            result = replace(result, outcome="blocked", code=assessment.REFUSED)
        ended_s, truth = self.clock.now(), backend.truth()
        crashed = isinstance(backend, SimBackend) and backend.host_has_crashed
        if truth and isinstance(backend, SimBackend):
            result = judged(result, truth, backend.has_collided)
        if not crashed:
            self._recorder.record_end(result)
            self._bookkeeper.note_end(result, ended_s)
        unwritten = self._unwritten + self._recorder.close(killed=crashed)
        self._flying.close()
        self._settle_log()
        if self._inspection and result.armed:
            unwritten += self._inspection.save(result.obstacles)
        return replace(result, log=self.log, unwritten=tuple(unwritten))

    @cached_property
    def jobs(self) -> Jobs:
        return self.backend.open_jobs()

    def _check_record(self, status: Status | None) -> None:
        """Before anything moves. What a refusal shows of the robot goes on its record."""
        self._watch.see(status)
        earlier, outcome = self._watch.earlier, self.outcome
        if earlier and earlier.stored.lost:
            self.outcome = Outcome(Ending.REFUSED, f"its place is unknown: {earlier.stored.lost}")
        elif earlier and outcome and self._comes_down and outcome.fault not in NO_HINDRANCE:
            earlier.amended(self.folder, stuck=outcome.reason)

    def _choose_log(self, flight: Flight) -> Path | None:
        """A log that cannot be written is no reason to leave a robot up a pole."""
        if flight.log:
            try:
                check_output(flight.log, Kind.LOG)
                old = set_aside(flight.log)
                self._old_log = old if flight.is_new_climb else None
                return flight.log
            except InputError as error:
                if not flight.comes_down:
                    raise
                self._unwritten.append(f"the log has gone elsewhere. {str(error).rstrip('.')}")
        return files.default_log(flight.sim) if flight.always_log else None

    def _settle_log(self) -> None:
        """Only a climb that moved replaces the log that had its name."""
        if self._old_log and self._moved:
            with suppress(OSError):
                self._old_log.unlink()
        elif self._old_log and self.log:
            self.log = put_back(self._old_log, self.log, files.default_log(self.header.simulated))

    def _apply_pause(self) -> None:
        inputs, climber = self._inputs, self.climber
        inputs.pause = self.pausing
        if climber.armed and (inputs.pause or inputs.stepping):
            inputs.overdue |= climber.budget.hold_s(climber.mission.way_down_s) <= 0

    def _show(self, tick: Tick) -> None:
        for watcher in tuple(self.watchers):
            try:
                watcher(self, tick)
            except Exception as error:
                self.watchers.remove(watcher)
                self.stop(f"a fault in the controller: {error!r}")

    def _brake_blindly(self) -> None:
        """The controller cannot be asked to brake, so the spine is told to."""
        for _ in islice(ticks(self.clock), Supervision.BRAKING_TICKS):
            with suppress(Exception):
                self.link.exchange(Command(Order.HOLD))


@contextmanager
def open_session(
    robot: Robot,
    *,
    sim: bool,
    link: str = "i2c",
    port: str | None = None,
    scenario: Scenario | None = None,
    seed: int = 0,
    faults: "Iterable[str | simulated.InjectedFault] | None" = (),
    world: Path | None = None,
    build: "simulated.TrueBuild | None" = None,
    camera: bool = True,
    calibration: Calibration | None = None,
    handler: control.Handler | None = None,
    as_mounted: bool = False,
) -> Iterator[Session]:
    """No other command can open this robot meanwhile. Leaving the block leaves the servos on.

    `as_mounted`, a robot that is on a pole has the settings and the wiring that its record has.
    """
    serial = link == "serial"
    given = {"--fault": faults, "--world": world, "--build": build}
    refuse_idle_flags(sim, port, serial, given)
    with ExitStack() as stack:
        folder = stack.enter_context(claim(sim, world, handler=handler))
        if as_mounted and (earlier := Earlier.on_pole(folder)):
            robot = earlier.header.problem.robot
            if not sim:
                link, port = earlier.header.link, port or earlier.header.port
                serial = link == "serial"
        backend: Backend
        if sim:
            which = Simulation(scenario, seed, faults, world, build, camera, calibration)
            backend = SimBackend(stack, robot, serial, which, folder)
        else:
            backend = RealBackend(stack, robot, serial, port, folder, calibration)
        flight_on = partial(Flight, robot, sim=sim, link=link, port=port, seed=seed, world=world)
        yield Session(robot, backend, folder, flight_on, stack.enter_context(ExitStack()))


def fly(
    flight: Flight,
    watchers: Sequence[Watcher] = (),
    earlier: Earlier | None = None,
    stop: StopRequest | None = None,
) -> ClimbResult:
    """Open the robot and fly to the end, holding on Ctrl-C or SIGTERM."""
    with flying(flight, earlier, stop) as session:
        session.watchers.extend(watchers)
        return session.run()


@contextmanager
def flying(
    flight: Flight, earlier: Earlier | None = None, stop: StopRequest | None = None
) -> Iterator[Session]:
    """The robot open and its flight started, with Ctrl-C and SIGTERM made into stop requests."""
    stop = stop or StopRequest()
    if flight.log and not flight.comes_down:
        check_output(flight.log, Kind.LOG)

    def stop_on_request(_: control.Message) -> control.Message:
        stop(STOPPED_ON_REQUEST)
        return {}

    # Only the main thread can catch a signal. From another, SIGTERM would end the whole program.
    signalled = threading.current_thread() is threading.main_thread()
    opening = open_session(
        flight.robot,
        sim=flight.sim,
        link=flight.link,
        port=flight.port,
        scenario=flight.scenario,
        seed=flight.seed,
        faults=flight.faults,
        world=flight.world,
        build=flight.build,
        camera=flight.uses_camera or flight.inspect is not None,
        calibration=flight.calibration,
        handler=None if signalled else stop_on_request,
        as_mounted=True,
    )
    with holding_on_signals(stop), opening as session:
        session.stop = stop
        session.start(flight, earlier)
        yield session
