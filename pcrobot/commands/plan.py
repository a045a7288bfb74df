"""`pcrobot plan` and `pcrobot envelope`: what the robot could do, without moving it."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import typer

from pcrobot.options import Json, Pace, PaceName, RobotFile, Strategy, takes
from pcrobot.output import Exit, messages, print_json, show


def plan(
    scenario: str = typer.Argument(
        help="A scenario file, or a bundled name such as paper-multistep."
    ),
    pace: Pace = PaceName.PAPER,
    strategy: Strategy = "optimal",
    plot: Path | None = takes("FILE", "Draw the climb: .png, .svg, .pdf, or an animated .gif."),
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Plan a climb and print its moves. Exit status 3 means that the goal cannot be reached.

    Example: pcrobot plan paper-multistep --pace fast --plot climb.png
    """
    from config.origins import with_real_grip
    from planning.motion import NoPlan
    from planning.problem import Pace as PlanningPace
    from planning.problem import Problem
    from reports.figures import FORMATS, check_plot
    from reports.plans import summary
    from runtime.api.building import as_climb
    from runtime.strategies import plan_by, read_strategy

    if plot:
        check_plot(plot, (*FORMATS, ".gif"))
    _warn_of_compiling()
    robot, course = as_climb(scenario, robot_file)
    problem = Problem.from_scenario(with_real_grip(robot, course), course)
    with redirect_stdout(sys.stderr):  # whatever a user's planner prints
        chosen, speed = read_strategy(strategy), PlanningPace(pace)
        result = plan_by(chosen, problem, speed)
    if plot and not isinstance(result, NoPlan):
        from reports.plans import pictures

        pictures.draw(problem, result, plot)
    if as_json:
        print_json(summary.with_flight_time(problem, result, course, speed, chosen))
    elif not isinstance(result, NoPlan):
        show(False, {}, summary.describe(problem, result))
    if isinstance(result, NoPlan):
        messages.print(f"No plan: {result.reason}." + (" Nothing was drawn." if plot else ""))
        raise typer.Exit(Exit.UNREACHABLE)


def envelope(
    plot: Path = takes(
        "FILE", "Where to draw it: .png, .svg or .pdf.", default=Path("envelope.png")
    ),
    step_mm: int = typer.Option(10, min=1, max=500, help="Between the widths tried."),
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Plot the tallest box that can be crossed at each width, in both postures.

    Example: pcrobot envelope --plot envelope.png
    """
    from config.robot import load_robot
    from reports.plans.envelope import describe, study

    robot = load_robot(robot_file)
    _warn_of_compiling()
    with messages.status("Trying boxes of each width"):
        result = study(robot, step_mm, plot)
    show(as_json, result, describe(result))
    messages.print(f"Drawn in {plot}.")


def _warn_of_compiling() -> None:
    from planning.kernels.library import is_built

    if not is_built():
        messages.print("Compiling the planner. This is done once, and is slow on a Pi.")
