"""pcrobot climb"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.fault_option import Faults
from pcrobot.output import Exit, print_json, results

if TYPE_CHECKING:
    from pcrobot.climb_result import ClimbResult

app = typer.Typer()


def _pole_option(name: str, metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="With no scenario")


@app.command()
def climb(
    scenario: Annotated[
        str | None, typer.Argument(help="A scenario file, or a bundled name.", show_default=False)
    ] = None,
    sim: options.Sim = False,
    link: options.Link = options.LinkName.I2C,
    port: options.Port = None,
    pace: options.Pace = options.PaceName.PAPER,
    known_map: Annotated[
        bool, typer.Option("--known-map", help="Trust the scenario's obstacles; use no camera.")
    ] = False,
    and_back: Annotated[
        bool, typer.Option("--and-back", help="Then come back down, by the map made on the way.")
    ] = False,
    inspect: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save a photograph of each obstacle, and a CSV of them."),
    ] = None,
    step: Annotated[bool, typer.Option("--step", help="Ask before each move.")] = False,
    yes: options.Yes = False,
    height: Annotated[
        str | None, _pole_option("--height", "LENGTH", "How far to climb, as in 1.5m.")
    ] = None,
    pole_length: Annotated[str | None, _pole_option("--pole-length", "LENGTH", "As in 3m.")] = None,
    pole_size: Annotated[
        str | None, _pole_option("--pole-size", "SIZE", "A diameter (25mm) or section (27x17mm).")
    ] = None,
    material: Annotated[str | None, _pole_option("--material", "NAME", "wood or iron.")] = None,
    mounted_at: Annotated[
        str | None,
        _pole_option(
            "--mounted-at", "LENGTH", "The lower gripper above the foot; 300mm unless set."
        ),
    ] = None,
    seed: options.Seed = 0,
    fault: Faults = None,
    world: options.WorldFile = None,
    robot_file: options.RobotFile = None,
    json: options.Json = False,
) -> None:
    """Climb a scenario's pole, or an unknown one to a height. Ctrl-C stops and holds.

    Example: pcrobot climb paper-multistep --sim
    """
    from config.robot import load_robot
    from config.scenario import find_scenario, load_scenario
    from pcrobot.climbing import Setup, run_climb
    from pcrobot.progress import live_display
    from pcrobot.stepping import Stepping
    from pcrobot.unknown_pole import PoleFlags, scenario_for
    from planning.problem import Pace, Problem
    from planning.start import check_start

    robot, flags = load_robot(robot_file), PoleFlags(pole_length, pole_size, material, mounted_at)
    if known_map and inspect:
        raise InputError("--inspect needs the camera; leave out --known-map.")
    if scenario and (height or flags != PoleFlags()):
        raise InputError("A scenario sets the pole and the goal; give it or --height, not both.")
    if scenario:
        course = load_scenario(scenario, robot)
        check_start(Problem.from_scenario(robot, course), find_scenario(scenario))
    elif height:
        course = scenario_for(robot, height, flags, sim, seed)
    else:
        raise InputError(
            "Say what to climb: pcrobot climb paper-multistep --sim, or --height 1.5m."
        )
    setup = Setup(
        robot,
        course,
        sim=sim,
        link=link,
        port=port,
        pace=Pace(pace),
        known_map=known_map,
        and_back=and_back,
        unknown_pole=not scenario,
        seed=seed,
        faults=tuple(fault or ()),
        world=world,
        inspect=inspect,
    )
    if step and not yes:
        result = run_climb(setup, [], lambda navigator: Stepping(navigator, wait=sim))
    else:
        result = run_climb(setup, [live_display])
    conclude(result, json)


def conclude(result: "ClimbResult", json: bool) -> None:
    """Print how a climb ended, and exit with its status."""
    if json:
        print_json(result.as_json())
        raise typer.Exit(result.exit_status)
    if not result.armed:
        results.print(f"Nothing has moved.\n{result.reason}")
        raise typer.Exit(result.exit_status)
    results.print(
        f"{result.outcome.capitalize()} after {result.duration_s:.1f} s and {result.grips} "
        f"grips: {result.reason}."
    )
    if truth := result.truth:
        results.print(
            f"In the simulation g1 is at {truth.g1_mm:.0f} mm and g2 at {truth.g2_mm:.0f} mm, "
            f"with {truth.collisions} collisions and {truth.slip_mm:.1f} mm of slip."
        )
    if result.exit_status == Exit.HELD:
        results.print(
            f"The robot can hold on for {result.hold_s / 60:.0f} min more. "
            "pcrobot climb --resume carries on, and pcrobot down brings it back."
        )
    raise typer.Exit(result.exit_status)
