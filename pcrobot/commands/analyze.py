"""`pcrobot analyze`: design studies of the pole climber and its three companions."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from config.errors import InputError
from pcrobot.options import Json, RobotFile, takes
from pcrobot.output import show

group = typer.Typer(name="analyze", no_args_is_help=True)

WallMove = StrEnum("WallMove", ["drive", "inchworm", "obstacle", "inside", "outside"])
RoverCase = StrEnum("RoverCase", ["slope", "circle", "bumps", "terrain"])


def _print_example(context: typer.Context, asked: bool) -> None:
    if asked:
        from platforms.dimensions import example_path

        print(example_path(str(context.info_name)).read_text(encoding="utf-8"), end="")
        raise typer.Exit


def _check_size(flag: str, limit: float, *values: float) -> None:
    for value in values:
        if not abs(value) <= limit:
            raise InputError(f"{flag} is {value:g}; give a number from -{limit:g} to {limit:g}.")


Plot = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Draw the result: .png, .svg or .pdf.")
]
Example = Annotated[
    bool,
    typer.Option(
        "--example",
        callback=_print_example,
        is_eager=True,
        help="Print the example robot's settings, to edit and pass to --robot.",
    ),
]
Triple = tuple[float, float, float]


@group.callback()
def analyze() -> None:
    """Study a design: the pole climber, a wall climber, an articulated rover or caster wheels.

    Example: pcrobot analyze wall --plot wall.png
    """


@group.command()
def wall(
    robot_file: RobotFile = None,
    moves: list[WallMove] | None = typer.Option(
        None, "--move", case_sensitive=False, help="Only this move; may be repeated."
    ),
    angles: Triple | None = typer.Option(
        None, help="Study one pose instead: three joint angles in degrees."
    ),
    rates: Triple | None = typer.Option(None, help="With --angles, in rad/s."),
    accelerations: Triple | None = typer.Option(None, help="With --angles, in rad/s²."),
    plot: Plot = None,
    as_json: Json = False,
    _example: Example = False,
) -> None:
    """Joint torques and the suction each seal needs, for a two-module wall climber.

    Example: pcrobot analyze wall --move inside --plot corner.png
    """
    from platforms.wall.gaits import plan_wall_move
    from platforms.wall.robot import load_wall_climber
    from reports.analyses import wall as over_moves
    from reports.analyses import wall_pose

    robot = load_wall_climber(robot_file)
    if angles is None:
        if rates or accelerations:
            raise InputError("--rates and --accelerations describe one pose; add --angles.")
        planned = [plan_wall_move(robot, name) for name in dict.fromkeys(moves or WallMove)]
        summary = over_moves.summarise(robot, planned)
        words = over_moves.describe(summary)
        if plot:
            over_moves.plot(robot, planned, plot)
    else:
        if moves:
            raise InputError("--angles studies one pose and --move a whole move; give one of them.")
        rates, accelerations = rates or (0, 0, 0), accelerations or (0, 0, 0)
        _check_size("--angles", robot.joints.limit_deg, *angles)
        _check_size("--rates", 1000, *rates)
        _check_size("--accelerations", 100_000, *accelerations)
        summary = wall_pose.summarise(robot, angles, rates, accelerations)
        words = wall_pose.describe(summary)
        if plot:
            wall_pose.plot(robot, angles, plot)
    show(as_json, summary, words)


@group.command()
def rover(
    robot_file: RobotFile = None,
    cases: list[RoverCase] | None = typer.Option(
        None, "--case", case_sensitive=False, help="Only this case; may be repeated."
    ),
    plot: Plot = None,
    as_json: Json = False,
    _example: Example = False,
) -> None:
    """Shoulder angles and wheel rates of a six-wheel articulated rover crossing uneven ground.

    Example: pcrobot analyze rover --case bumps --plot bumps.png
    """
    from platforms.rover.cases import run_rover_case
    from platforms.rover.robot import load_rover
    from reports.analyses import rover as report

    robot = load_rover(robot_file)
    runs = [run_rover_case(robot, name) for name in dict.fromkeys(cases or RoverCase)]
    if plot:
        report.plot(runs, plot)
    summary = report.summarise(runs)
    show(as_json, summary, report.describe(summary))


@group.command()
def caster(
    right: float = typer.Option(metavar="WR", help="The right wheel's speed in rad/s."),
    left: float = typer.Option(metavar="WL", help="The left wheel's speed in rad/s."),
    robot_file: RobotFile = None,
    start: tuple[float, float] = takes(
        "FRONT REAR", "The casters' angles beforehand, in degrees.", default=(0.0, 0.0)
    ),
    limit: float | None = takes("DEGREES", "Replace the robot's swivel limit."),
    plot: Plot = None,
    as_json: Json = False,
    _example: Example = False,
) -> None:
    """Turning radius and caster angles of a differential drive.

    Example: pcrobot analyze caster --right 10 --left 6
    """
    from config.files import validate
    from platforms.caster import CasterRobot, load_caster_robot
    from reports.analyses import caster as report

    _check_size("--right", 10_000, right)
    _check_size("--left", 10_000, left)
    _check_size("--start", 360, *start)
    robot = load_caster_robot(robot_file)
    if limit is not None:
        robot = validate(CasterRobot, {**robot.model_dump(), "swivel_limit_deg": limit}, "--limit")
    summary = report.summarise(robot, round(right, 12), round(left, 12), start)
    if plot:
        report.plot(robot, summary, plot)
    show(as_json, summary, report.describe(summary))


@group.command()
def pole(
    robot_file: RobotFile = None,
    diameter_mm: float = typer.Option(25.0, help="The pole's diameter."),
    stride_mm: float | None = typer.Option(
        None, help="One stride, instead of the robot's whole range."
    ),
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Grip and support forces, friction and holding torques of the pole climber at rest.

    Example: pcrobot analyze pole --diameter-mm 19 --stride-mm 200
    """
    from config.robot import load_robot
    from reports.analyses import pole as standing

    result = standing.study(load_robot(robot_file), diameter_mm, stride_mm)
    if plot:
        standing.draw(result, plot)
    show(as_json, result, standing.describe(result))
