"""What a flight starts from: the user's goal, and the place and map that the last record gives."""

from dataclasses import replace
from importlib.metadata import version

from config.calibration import CameraCalibration
from config.origins import climbing_margin_n
from config.robot import Robot
from config.tuning.control import Routing
from controller.checkpoint import Checkpoint, home_of
from planning.problem import Obstacle, Problem, Strategy
from runtime.backends.backend import Backend
from runtime.flight import Flight, problem_for
from runtime.formats.header import LogHeader
from runtime.resuming import Earlier
from runtime.strategies import name_of


def first_header(flight: Flight, problem: Problem, backend: Backend, now_s: float) -> LogHeader:
    """For a robot with no past, which is mounted at the problem's start."""
    return LogHeader(
        version=version("pcrobot"),
        started_unix_s=backend.time_of_day(),
        simulated=flight.sim,
        link=flight.link,
        port=flight.port,
        seed=flight.seed,
        faults=flight.faults,
        scenario=flight.scenario,
        calibration=backend.calibration,
        problem=problem,
        pace=flight.pace,
        and_back=flight.and_back,
        epoch_s=now_s,
        stepping=flight.ask is not None,
        home=home_of(problem),
        setting_off=True,
        mapped=flight.known_map,
        planner=name_of(flight.planner) if flight.planner else None,
        mounted_unix_s=backend.time_of_day(),
        inspecting=flight.inspect is not None or flight.photographed,
    )


def header_for(
    flight: Flight,
    robot: Robot,
    backend: Backend,
    lens: CameraCalibration | None,
    earlier: Earlier | None,
) -> LogHeader:
    by_recipe = flight.strategy == Strategy.PAPER and not flight.homeward
    strategy = Strategy.PAPER if by_recipe else Strategy.OPTIMAL
    problem = replace(_problem(flight, robot, backend, earlier), strategy=strategy)
    now_s = backend.clock.now()
    header = replace(first_header(flight, problem, backend, now_s), lens=lens)
    if earlier is None:
        return header
    if not earlier.stored.on_pole:
        checkpoint = earlier.remounted(robot, now_s, problem.start, backend.calibration)
        return replace(header, checkpoint=checkpoint)
    header = replace(header, mounted_unix_s=earlier.header.mounted_unix_s or header.mounted_unix_s)
    return _taking_up(header, flight, earlier, earlier.aged(robot, now_s), now_s)


def _problem(flight: Flight, robot: Robot, backend: Backend, earlier: Earlier | None) -> Problem:
    if flight.is_new_climb:
        mounted = earlier.header.problem.start if earlier and earlier.stored.on_pole else None
        return problem_for(flight, robot, backend, mounted)
    assert earlier
    problem = replace(earlier.header.problem, robot=robot.within_reach(backend.calibration))
    if flight.stop_at is None or flight.homeward:
        return problem
    return replace(
        problem,
        goal=flight.stop_at,
        within=Routing.STOP_WITHIN_M,
        upward=not flight.descending,
        grip_margin=climbing_margin_n(robot, flight.scenario, backend.calibration),
    )


def _taking_up(
    header: LogHeader, flight: Flight, earlier: Earlier, checkpoint: Checkpoint, now_s: float
) -> LogHeader:
    """The robot is where the record says, and its home stays where it was mounted."""
    last, problem, as_mounted = earlier.header, header.problem, earlier.stored.as_mounted
    home = last.orders.home
    if flight.is_new_climb and problem.direction < 0:
        home = min(home, problem.goal)
    problem = replace(
        problem,
        start=last.problem.start,
        upward=problem.direction > 0,
        lowest=min(problem.lowest, last.problem.lowest),
        obstacles=_obstacles(flight, checkpoint, as_mounted),
    )
    memory = None if flight.known_map else last.memory
    grips = checkpoint.grips if flight.resume else 0
    # A real pole's obstacles are where its map has them when the first flight begins.
    epoch_s = now_s if as_mounted and not flight.sim else earlier.epoch_s(now_s)
    at_start = earlier.stored.is_down or as_mounted
    now = replace(checkpoint, time_s=now_s - epoch_s, homeward=flight.homeward, grips=grips)
    return replace(
        header,
        problem=problem,
        epoch_s=epoch_s,
        checkpoint=replace(now, once_home=flight.once_home),
        memory=memory,
        home=home,
        setting_off=at_start and not (flight.resume or flight.comes_down),
        pole_known=last.pole_known or flight.is_new_climb,
    )


def _obstacles(flight: Flight, checkpoint: Checkpoint, as_mounted: bool) -> tuple[Obstacle, ...]:
    """A map that the user trusts need not show what the robot has already passed.

    One that comes down from where it was mounted has passed nothing, so it goes by the scenario.
    """
    if flight.uses_camera:
        return ()
    if not as_mounted and (flight.homeward or not flight.known_map):
        return checkpoint.obstacles
    mapped = tuple(map(Obstacle.from_settings, flight.scenario.obstacles))
    time_s = checkpoint.time_s

    def is_mapped(old: Obstacle) -> bool:
        low, high = old.bottom(time_s), old.top(time_s)
        return any(new.bottom(time_s) <= high and low <= new.top(time_s) for new in mapped)

    upper = checkpoint.stance.upper
    below = (old for old in checkpoint.obstacles if old.bottom(time_s) < upper)
    return (*mapped, *(old for old in below if not is_mapped(old)))
