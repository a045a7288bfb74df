"""pcrobot climb"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.fault_option import Faults
from runtime.signals import outlive_terminal

app = typer.Typer()


@app.command()
def climb(
    context: typer.Context,
    scenario: Annotated[
        str | None, typer.Argument(help="A scenario file, or a bundled name.", show_default=False)
    ] = None,
    sim: options.Sim = False,
    link: options.Link = options.LinkName.I2C,
    port: options.Port = None,
    pace: options.Pace = options.PaceName.PAPER,
    strategy: options.Strategy = "optimal",
    known_map: Annotated[
        bool, typer.Option("--known-map", help="Trust the scenario's obstacles; use no camera.")
    ] = False,
    and_back: Annotated[
        bool, typer.Option("--and-back", help="Then come back down, by the map made on the way.")
    ] = False,
    inspect: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Save the pole's strip, and each obstacle's place and photo."
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on the last climb, with the flags that it had.")
    ] = False,
    step: Annotated[bool, typer.Option("--step", help="Ask before each move.")] = False,
    yes: options.Yes = False,
    height: options.Height = None,
    pole_length: options.PoleLength = None,
    pole_size: options.PoleSize = None,
    material: options.Material = None,
    mounted_at: options.MountedAt = None,
    seed: options.Seed = 0,
    fault: Faults = None,
    world: options.WorldFile = None,
    build_file: options.BuildFile = None,
    log: options.LogFile = None,
    report: options.ReportFile = None,
    robot_file: options.RobotFile = None,
    json: options.Json = False,
) -> None:
    """Climb a scenario's pole, or an unknown one to a height. Ctrl-C stops and holds.

    Example: pcrobot climb paper-multistep --sim
    """
    outlive_terminal()
    from config.robot import load_robot
    from config.scenario import load_scenario
    from pcrobot.flying import amended, conclude, fly_and_report, settings_on_pole, was_typed
    from planning.problem import Pace
    from runtime.api.building import as_climb
    from runtime.backends.simulated import read_build
    from runtime.flight import Flight
    from runtime.lengths import millimetres
    from runtime.lock import robot_folder
    from runtime.resuming import Earlier, mounted_record
    from runtime.strategies import read_strategy
    from runtime.unknown_pole import PoleFlags, scenario_for

    flags = PoleFlags(pole_length, pole_size, material, mounted_at)
    build = read_build(build_file, sim)
    if scenario and (height or flags != PoleFlags()):
        raise InputError("A scenario sets the pole and the goal; give it or --height, not both.")
    folder = robot_folder(sim, world)
    if resume:
        earlier = Earlier.find(sim, world)
        flight = amended(earlier.flight, context, robot_file, link=link, port=port, pace=pace)
        recorded = earlier.header.problem.strategy  # a user's planner is never run from a record
        flight = replace(
            flight,
            strategy=read_strategy(strategy if was_typed(context, "strategy") else recorded),
            known_map=flight.known_map or known_map,
            and_back=flight.and_back or and_back,
            faults=tuple(fault or ()),
            build=build,
            inspect=inspect,
            log=log,
        )
        again = None
        if scenario:
            again = load_scenario(scenario, flight.robot)
        elif height:
            again = scenario_for(
                earlier.placed(flight.robot), height, flags, sim, flight.seed, world
            )
        earlier.check_same_climb(flight, again, mapped=bool(scenario))
        stepping = (step or earlier.header.stepping) and not yes
        conclude(fly_and_report(flight, report, earlier, stepping=stepping), folder, json)
    if mounted := mounted_record(sim, world):
        robot = mounted.placed(settings_on_pole(mounted.header.problem.robot, robot_file))
        foot_mm = robot.control.mounted_at_mm
        if mounted_at and abs(millimetres(mounted_at, "--mounted-at") - foot_mm) > 1:
            raise InputError(
                f"--mounted-at is {mounted_at}, but the robot was mounted at {foot_mm:g} mm. If "
                "that is not where you put it, unmount it, and give --mounted-at to pcrobot mount."
            )
    else:
        robot = load_robot(robot_file)
    if scenario:
        robot, course = as_climb(scenario, robot)
    elif height:
        course = scenario_for(robot, height, flags, sim, seed, world)
    else:
        raise InputError(
            "Say what to climb: pcrobot climb paper-multistep --sim, or --height 1.5m."
        )
    flight = Flight(
        robot,
        course,
        sim=sim,
        link=link,
        port=port,
        pace=Pace(pace),
        strategy=read_strategy(strategy),
        known_map=known_map,
        and_back=and_back,
        unknown_pole=not scenario,
        seed=seed,
        faults=tuple(fault or ()),
        world=world,
        build=build,
        inspect=inspect,
        log=log,
    )
    conclude(fly_and_report(flight, report, stepping=step and not yes), folder, json)
