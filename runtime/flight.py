"""What a user asks of a flight, and the problem that a new climb sets the planner."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from config.calibration import Calibration
from config.errors import InputError
from config.origins import climbing_margin_n
from config.robot import Robot
from config.scenario import Scenario
from controller.links.counts import CountMap
from controller.links.loop import Task, run
from controller.links.messages import Command, Status
from controller.outcome import Outcome
from controller.stepping import Ask
from planning.kinematics import Chain
from planning.moves import held_gap
from planning.planner import start_of
from planning.problem import END_INSET, Pace, Problem, Stance, Strategy
from planning.scene import Scene
from runtime.backends.backend import Backend
from runtime.formats.header import JAWS_M, SUPPORT_M
from runtime.situation import Planner

if TYPE_CHECKING:
    from runtime.backends.simulated import TrueBuild


@dataclass(frozen=True)
class Flight:
    robot: Robot
    scenario: Scenario  # its obstacles exist only in the simulated world, unless `known_map`
    sim: bool = False
    link: str = "i2c"
    port: str | None = None
    pace: Pace = Pace.PAPER
    strategy: Strategy | Planner = Strategy.OPTIMAL  # of the way out
    known_map: bool = False
    and_back: bool = False
    unknown_pole: bool = False  # the start is as mounted, and the pole's ends are kept clear of
    seed: int = 0
    faults: tuple[str, ...] = ()
    world: Path | None = None
    build: "TrueBuild | None" = None
    inspect: Path | None = None
    photographed: bool = False  # for an inspection that the caller keeps
    log: Path | None = None
    always_log: bool = False  # with no `log`, to a new file in the user's state folder
    ask: Ask | None = None  # before each move
    checked: bool = True  # False flies a climb that the check refuses, to see if it was right
    # These take the place of the scenario's goal, so they need the robot's last record.
    resume: bool = False  # carry on the last flight
    homeward: bool = False
    once_home: Outcome | None = None  # a climb that gave up must not end as if it had not
    stop_at: float | None = None  # where to put the lower gripper
    descending: bool = False  # that is below the robot
    calibration: Calibration | None = None  # in place of the saved one
    when_needed: bool = False  # a simulated robot first holds on for as long as it may

    @property
    def is_new_climb(self) -> bool:
        return not (self.resume or self.homeward) and self.stop_at is None

    @property
    def planner(self) -> Planner | None:
        """The user's own, if it is to choose the moves."""
        return None if isinstance(self.strategy, Strategy) or self.homeward else self.strategy

    @property
    def comes_down(self) -> bool:
        return self.homeward or self.descending

    @property
    def uses_camera(self) -> bool:
        """It looks up the pole, so the way down goes by the map that the way up made."""
        return not (self.known_map or self.comes_down)


def problem_of(
    robot: Robot, scenario: Scenario, calibration: Calibration, **changes: float
) -> Problem:
    """The scenario's climb, from its start and with its map. `changes` replace any field."""
    robot = robot.within_reach(calibration)
    if "grip_margin" not in changes:
        changes["grip_margin"] = climbing_margin_n(robot, scenario, calibration)
    problem = Problem.from_scenario(robot, scenario, **changes)
    return replace(
        problem,
        upward=problem.direction > 0,
        lowest=min(SUPPORT_M, problem.start.lower),
        highest=max(problem.highest - JAWS_M, problem.start.upper),
    )


def problem_for(
    flight: Flight, robot: Robot, backend: Backend, mounted: Stance | None = None, **changes: float
) -> Problem:
    """The same, with only what this flight is told. `mounted` is the stance that `mount` left."""
    problem = problem_of(robot, flight.scenario, backend.calibration, **changes)
    if flight.unknown_pole:
        # After a test pull the pulses lean into the load, and so misstate the stride by 20 mm.
        held = mounted or _commanded_stance(problem.robot, backend) or problem.start
        shift = problem.start.lower - held.lower  # the lower gripper is where the user said
        start = Stance(held.g1 + shift, held.g2 + shift)
        kept_clear = end_margin_mm(robot, (problem.goal - start.lower) * 1e3) / 1e3
        top = flight.scenario.pole.length_mm / 1e3 - END_INSET
        problem = replace(
            problem,
            start=start,
            lowest=min(kept_clear, start.lower),
            highest=max(top - kept_clear, start.upper),
        )
    return replace(problem, obstacles=problem.obstacles if flight.known_map else ())


def end_margin_mm(robot: Robot, climbed_mm: float) -> float:
    """Grips are counted, not seen, so doubt about where the ends are grows with every one."""
    return robot.control.end_margin_mm + robot.control.drift_mm_per_m * climbed_mm / 1e3


def _next_status() -> Task[Status]:
    return (yield Command())


def _commanded_stance(robot: Robot, backend: Backend) -> Stance | None:
    """The stance that the servos' pulses ask for, with g1 at zero."""
    status = run(_next_status(), backend.link, backend.clock)
    if not all(status.counts):
        return None  # it is not mounted, as the pre-arm checks will say
    angles = CountMap(robot, backend.calibration).pose(status.counts)[:4]
    return Stance(0.0, float(Chain.of(robot).free_grip(angles, 0, 0.0)[0]))


def check_start(problem: Problem, source: object) -> None:
    """Raise InputError, blaming the scenario file `source`, if the start is impossible."""
    start, angles = problem.start, start_of(problem).angles
    grips = f"start.g1_mm = {start.g1 * 1e3:g} and start.g2_mm = {start.g2 * 1e3:g}"
    limit = np.radians(problem.robot.gait.joint_limit_deg)
    if not (abs(angles) <= limit).all():
        raise InputError(
            f"{source}: the robot's links and joints cannot seat both grippers at {grips}; "
            "change the stride between them."
        )
    gap, owner = held_gap(Scene.of(problem), angles, 0, start.g1, 0.0, 0.0)
    if gap < problem.clearance - 1e-9 and owner >= 0:
        where = f"{-gap * 1e3:.1f} mm inside" if gap < 0 else f"only {gap * 1e3:.1f} mm from"
        raise InputError(
            f"{source}: {grips} put the robot {where} obstacle[{owner + 1}]; move the start or "
            f"the obstacle until they are {problem.clearance * 1e3:g} mm apart."
        )
