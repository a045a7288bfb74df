"""A climb that a program takes a tick or a move at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from config.errors import InputError
from config.parts import GRIPPERS
from controller.modes import Mode
from planning.problem import Pace
from runtime.api import arguments
from runtime.api.building import Keys, as_climb, table_of
from runtime.backends import simulated
from runtime.backends.simulated import build_from, read_build
from runtime.flight import Flight
from runtime.formats.results import ClimbResult
from runtime.formats.topics import Message, Tick, finished, grip_points_mm, pose_message
from runtime.result import scenario_keys
from runtime.session import Session, flying
from runtime.strategies import check_flyable, read_strategy

OnEvent = Callable[[float, str], None]
STOPPED = "stopped by the program"


@dataclass(frozen=True)
class Pose:
    """The robot in the pole's plane. A grip point follows its gripper through the air."""

    angles_deg: tuple[float, ...]  # j0 to j3
    g1_mm: float  # up the pole from its foot
    g2_mm: float
    g1_out_mm: float  # out from its surface
    g2_out_mm: float
    bodies: tuple[tuple[float, float, float], ...]  # g1 to g2: along and out in mm, heading in °


@dataclass(frozen=True)
class Belief(Pose):
    """What the robot makes of its own sensors."""

    holder: str  # the gripper that carries it
    swinging: bool  # the other one is open
    obstacles: tuple[dict[str, Any], ...]  # in a scenario's keys, as at t = 0


@dataclass(frozen=True)
class Truth(Pose):
    """What the physics has. The robot is never told."""

    slip_mm: float
    collisions: int
    fell: bool


@dataclass(frozen=True)
class Snapshot:
    """The climb at the end of a tick."""

    time_s: float
    mode: str
    phase: str
    grips: int  # made so far
    commanded_deg: tuple[float, ...]
    jaws: tuple[float, ...]  # of g1 and g2, from 0 (open) to 1 (closed)
    load: tuple[float, ...]  # the modelled share of each joint servo's torque-speed line
    events: tuple[str, ...]  # since the last snapshot
    belief: Belief | None  # None until the robot's sensors have first answered
    truth: Truth | None  # None on a real robot


class Climb:
    """`pcrobot.start` gives one. Nothing moves between calls, and simulated time stands still."""

    def __init__(self, session: Session, on_event: OnEvent | None) -> None:
        self._session = session
        self._on_event = on_event
        self._events: list[str] = []
        self.result: ClimbResult | None = None  # until it is done
        self._snapshot: Snapshot | None = None
        self._tick: Tick | None = None
        session.watchers.append(self._watch)
        if self.done:  # the check has refused it, so there must be no tick
            self._take_stock()

    @property
    def done(self) -> bool:
        return self._session.outcome is not None

    @property
    def now(self) -> Snapshot:
        """The latest snapshot. Before there is one, this takes the first tick."""
        return self._snapshot or self.tick()

    @property
    def belief(self) -> Belief | None:
        return self.now.belief

    @property
    def truth(self) -> Truth | None:
        return self.now.truth

    def tick(self) -> Snapshot:
        """Go on for 20 ms. Once it is done, this only gives the last snapshot again."""
        return self._advance(self._session.tick)

    def move(self) -> Snapshot:
        """Go on until a gripper has taken a new hold, or the climb is done. It ends a pause."""
        self.resume()
        return self._advance(self._session.step)

    def ticks(self) -> Iterator[Snapshot]:
        while not self.done:
            yield self.tick()

    def moves(self) -> Iterator[Snapshot]:
        """A snapshot for each new hold, to the end of the climb."""
        while not self.done:
            grips = self._session.climber.mission.grips
            if (snapshot := self.move()).grips > grips:
                yield snapshot

    def run(self) -> ClimbResult:
        """Go on to the end."""
        while self.result is None:
            self.move()
        return self.result

    def pause(self) -> None:
        """Wait, once both grippers hold, for as many ticks as pass before `resume`."""
        self._session.pausing = True

    def resume(self) -> None:
        self._session.pausing = False

    def stop(self) -> ClimbResult:
        """Brake and hold wherever it is, which ends the climb."""
        self._session.stop(STOPPED)
        return self.run()

    def _advance(self, step: Callable[[], Tick]) -> Snapshot:
        if self.done and self._snapshot:
            return self._snapshot
        with self._session.holding_on_errors():
            step()
        return self._take_stock()

    def _take_stock(self) -> Snapshot:
        self._snapshot = self._describe(self._tick)
        if self.done:
            ended = self._session.finish()
            self.result = ClimbResult(ended.as_json())
            self.result.log = ended.log
        return self._snapshot

    def _watch(self, _: Session, tick: Tick) -> None:
        self._tick = tick
        self._events += tick.report.events
        if self._on_event and tick.report.state:
            for event in tick.report.events:
                self._on_event(tick.report.state.time_s, event)

    def _describe(self, tick: Tick | None) -> Snapshot:
        if tick is None:
            return Snapshot(0.0, Mode.IDLE.value, "check", 0, (), (), (), (), None, self._truth())
        climber, report = self._session.climber, tick.report
        events, self._events = tuple(self._events), []
        return Snapshot(
            time_s=round(climber.elapsed_s, 2),
            mode=report.mode.value,
            phase=report.phase,
            grips=climber.mission.grips,
            commanded_deg=tuple(np.degrees(report.expected_angles).tolist()),
            jaws=report.jaws,
            load=tuple(report.load.tolist()),
            events=events,
            belief=self._belief(tick),
            truth=self._truth(),
        )

    def _belief(self, tick: Tick) -> Belief | None:
        session = self._session
        if tick.report.state is None:
            return None
        state = session.climber.estimator.state()  # the report's is from before a landing
        return Belief(
            **self._pose(pose_message(state.angles, *state.frames.T.tolist())),
            holder=GRIPPERS[state.holder],
            swinging=state.swinging,
            obstacles=tuple(map(scenario_keys, session.climber.mission.navigator.obstacles)),
        )

    def _truth(self) -> Truth | None:
        simulation, pose = self._session.simulation, self._session.backend.true_pose()
        if simulation is None or pose is None:
            return None
        true = simulation.world.truth()
        seen = self._pose(finished(pose))
        return Truth(**seen, slip_mm=true.slip_mm, collisions=true.collisions, fell=true.fell)

    def _pose(self, pose: Message) -> dict[str, Any]:
        along, out = grip_points_mm(pose, self._session.robot.gait.reach_mm)
        bodies = zip(pose["along_mm"], pose["out_mm"], pose["heading_deg"], strict=True)
        return {
            "angles_deg": tuple(pose["angles_deg"]),
            "g1_mm": along[0],
            "g2_mm": along[1],
            "g1_out_mm": out[0],
            "g2_out_mm": out[1],
            "bodies": tuple(bodies),
        }


@contextmanager
def climbing(flight: Flight, on_event: OnEvent | None) -> Iterator[Climb]:
    """Leaving the block before the end, for whatever reason, stops the robot and holds."""
    with flying(flight) as session:
        climb = Climb(session, on_event)
        try:
            yield climb
        finally:
            climb.stop()


def as_build(build: object, sim: bool) -> "simulated.TrueBuild | None":
    if not isinstance(build, Mapping):
        return read_build(arguments.optional_path("build", build), sim)
    if not sim:
        raise InputError("build is for the simulator; use sim=True.")
    return build_from(table_of(build, "build"))


def hardware_from(given: Keys) -> dict[str, Any]:
    """Those of a function's arguments that say which robot to open."""
    sim, port = arguments.flag("sim", given["sim"]), given["port"]
    return {
        "sim": sim,
        "link": arguments.one_of("link", given["link"], ("i2c", "serial")),
        "port": None if port is None else str(arguments.path("port", port)),
        "seed": arguments.whole_number("seed", given["seed"]),
        "faults": arguments.texts("faults", given["faults"]),
        "world": arguments.optional_path("world", given["world"]),
        "build": as_build(given["build"], sim),
    }


def flight_from(given: Keys, hardware: Keys) -> Flight:
    """From the arguments of `pcrobot.start`, by name."""
    if given["on_event"] is not None and not callable(given["on_event"]):
        raise arguments.wrong("on_event", given["on_event"], "give a function of two arguments")
    flight = Flight(
        *as_climb(given["scenario"], given["robot"]),
        pace=Pace(arguments.one_of("pace", given["pace"], tuple(Pace))),
        strategy=read_strategy(given["strategy"]),
        known_map=arguments.flag("known_map", given["known_map"]),
        and_back=arguments.flag("and_back", given["and_back"]),
        log=arguments.optional_path("log", given["log"]),
        always_log=True,
        **hardware,
    )
    check_flyable(flight)
    return flight
