"""The commands as functions. Each returns what `--json` prints, as a typed dictionary."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from bringup.setup import run_setup
from config.origins import with_real_grip
from config.robot import Robot
from pcrobot.bench import pole
from pcrobot.bench.context import BenchContext, program_context
from pcrobot.bench.rehearsal import rehearsed
from pcrobot.checking import check_climb, with_any_jaws
from pcrobot.file_arguments import check_files
from pcrobot.flying import settings_on_pole
from planning.problem import Pace, Problem
from reports.plans import summary
from runtime.api import arguments
from runtime.api.arguments import File, checking_keywords, flag, one_of, optional_path
from runtime.api.building import Keys, RobotLike, ScenarioLike, as_climb, as_robot
from runtime.api.climbing import Climb, OnEvent, as_build, climbing, flight_from, hardware_from
from runtime.flight import Flight
from runtime.formats import results
from runtime.lengths import section_of
from runtime.resuming import mounted_record
from runtime.session import open_session
from runtime.situation import Planner
from runtime.strategies import plan_by, read_strategy


@checking_keywords
def plan(
    scenario: ScenarioLike,
    *,
    pace: str = "paper",
    strategy: str | Planner = "optimal",
    robot: RobotLike = None,
) -> results.PlanResult:
    """Plan a climb. If there is no plan, `feasible` is false and `reason` says why."""
    chosen, speed = read_strategy(strategy), Pace(one_of("pace", pace, tuple(Pace)))
    built, course = as_climb(scenario, robot)
    problem = Problem.from_scenario(with_real_grip(built, course), course)
    found = plan_by(chosen, problem, speed)
    return results.PlanResult(summary.with_flight_time(problem, found, course, speed, chosen))


@checking_keywords
def check(
    scenario: ScenarioLike,
    *,
    pace: str = "paper",
    and_back: bool = False,
    sim: bool = False,
    seed: int = 0,
    world: File | None = None,
    build: File | Keys | None = None,
    robot: RobotLike = None,
) -> results.CheckResult:
    """Will this robot climb this pole, and come back? `sim` says only whose calibration to use."""
    built, sim = as_robot(robot), flag("sim", sim)
    flight = Flight(
        built,
        as_climb(scenario, with_any_jaws(built))[1],
        sim=sim,
        pace=Pace(one_of("pace", pace, tuple(Pace))),
        and_back=flag("and_back", and_back),
        seed=arguments.whole_number("seed", seed),
        world=optional_path("world", world),
        build=as_build(build, sim),
    )
    return results.CheckResult(check_climb(flight))


@checking_keywords
def envelope(
    *, step_mm: int = 10, plot: File | None = None, robot: RobotLike = None
) -> results.EnvelopeResult:
    """The tallest box that can be crossed at each width, in both postures."""
    from reports.plans.envelope import study

    step = arguments.whole_number("step_mm", step_mm)
    if not 1 <= step <= 500:
        raise arguments.wrong("step_mm", step_mm, "use 1 to 500")
    found = study(as_robot(robot), step, optional_path("plot", plot))
    return results.EnvelopeResult(found)


@checking_keywords
def setup(
    *,
    sim: bool,
    again: bool = False,
    pole_size: str | None = None,
    link: str = "i2c",
    port: str | None = None,
    seed: int = 0,
    faults: Iterable[str] = (),
    world: File | None = None,
    build: File | Keys | None = None,
    robot: RobotLike = None,
) -> results.SetupResult:
    """Take the robot through every bench step. A real one needs a person at the terminal."""
    given = dict(locals())
    built, again = as_robot(robot), flag("again", again)
    if pole_size is not None:
        built = built.with_offcut(section_of(str(pole_size), "pole_size"), "pole_size")
    with _at_the_bench(built, given) as context:
        context.take_to_bench()
        report = run_setup(context.station, again, pole_size is not None)
    return results.SetupResult(report.as_json())


@checking_keywords
def mount(
    scenario: ScenarioLike,
    *,
    sim: bool,
    fresh_pack: bool = False,
    link: str = "i2c",
    port: str | None = None,
    seed: int = 0,
    faults: Iterable[str] = (),
    world: File | None = None,
    build: File | Keys | None = None,
    robot: RobotLike = None,
) -> results.MountResult:
    """Put the robot at the scenario's start, and leave it holding."""
    given = dict(locals())
    built, course = as_climb(scenario, robot)
    fresh_pack = flag("fresh_pack", fresh_pack)
    with _at_the_bench(built, given) as context:
        budget = pole.mount(context, course, "the scenario", fresh_pack=fresh_pack)
    return results.MountResult(pole.as_json(course, budget))


@checking_keywords
def start(
    scenario: ScenarioLike,
    *,
    sim: bool,
    pace: str = "paper",
    strategy: str | Planner = "optimal",
    known_map: bool = False,
    and_back: bool = False,
    link: str = "i2c",
    port: str | None = None,
    seed: int = 0,
    faults: Iterable[str] = (),
    world: File | None = None,
    build: File | Keys | None = None,
    robot: RobotLike = None,
    log: File | None = None,
    on_event: OnEvent | None = None,
) -> AbstractContextManager[Climb]:
    """As `climb`, to be taken a tick or a move at a time: `with pcrobot.start(...) as climb:`."""
    return _opened(dict(locals()))


@checking_keywords
@arguments.like(start)
def climb(*given: Any, **keywords: Any) -> results.ClimbResult:
    """Climb, in the simulator or, with `sim=False`, on the real robot.

    `on_event` is given the time and the words of each event. It runs inside the 50 Hz loop, so
    it must not wait; if it raises, the robot stops and holds.
    """
    with start(*given, **keywords) as under_way:
        return under_way.run()


@checking_keywords
def export(
    log: File | None = None,
    *,
    csv: File | None = None,
    video: File | None = None,
    speed: float = 1.0,
    urdf: File | None = None,
    mjcf: File | None = None,
    robot: RobotLike = None,
) -> results.ExportResult:
    """Write a flight log as a table or a video, and the robot as a model for other tools."""
    from reports.export import files

    named = {"csv": csv, "video": video, "urdf": urdf, "mjcf": mjcf}
    outputs = {name: optional_path(name, file) for name, file in named.items()}
    source = optional_path("log", log)
    robot_file = arguments.files_among(robot_file=robot)
    check_files({"flight_log": source, **robot_file, **outputs})
    model = None if robot is None else as_robot(robot)
    speed = arguments.number("speed", speed)
    return results.ExportResult(files.export(source, model, speed, **outputs))


@contextmanager
def _at_the_bench(robot: Robot, given: Keys) -> Iterator[BenchContext]:
    _check_files(given)
    hardware = hardware_from(given)
    with (
        open_session(robot, camera=False, **hardware) as session,
        program_context(session, hardware["world"]) as context,
    ):
        yield context


@contextmanager
def _opened(given: dict[str, Any]) -> Iterator[Climb]:
    hardware, robot = hardware_from(given), given["robot"]
    if mounted := mounted_record(hardware["sim"], hardware["world"]):
        robot = mounted.placed(settings_on_pole(mounted.header.problem.robot, robot))
    flight = flight_from(given | {"robot": robot}, hardware)
    _check_files(given, strategy=flight.planner)
    with rehearsed(flight) as ready, climbing(ready, given["on_event"]) as under_way:
        yield under_way


def _check_files(given: Keys, **others: Any) -> None:
    named = {name: given.get(name) for name in ("scenario", "log", "world")}
    files = arguments.files_among(robot_file=given["robot"], build_file=given["build"], **named)
    check_files(files | others)
