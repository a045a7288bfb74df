from dataclasses import replace
from pathlib import Path

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.bench.flags import FlightFlags
from pcrobot.options import switch, takes
from runtime.signals import outlive_terminal


def climb(
    flags: FlightFlags,
    context: typer.Context,
    scenario: options.Scenario = None,
    strategy: options.Strategy = "optimal",
    known_map: options.KnownMap = False,
    and_back: bool = switch("--and-back", "Then come back down, by the map made on the way."),
    inspect: Path | None = takes(
        "DIR", "Save the pole's strip, and each obstacle's place and photo."
    ),
    resume: bool = switch("--resume", "Carry on the last climb, with the flags that it had."),
    step: bool = switch("--step", "Ask before each move."),
    height: options.Height = None,
    pole_length: options.PoleLength = None,
    pole_size: options.PoleSize = None,
    material: options.Material = None,
    mounted_at: options.MountedAt = None,
) -> None:
    """Climb a scenario's pole, or an unknown one to a height. Ctrl-C stops and holds.

    Example: pcrobot climb paper-multistep --sim
    """
    outlive_terminal()
    from config.robot import load_robot
    from config.scenario import load_scenario
    from pcrobot.flying import amended, conclude, fly_and_report, settings_on_pole, was_typed
    from runtime.api.building import as_climb
    from runtime.flight import Flight
    from runtime.lengths import millimetres
    from runtime.resuming import Earlier, mounted_record
    from runtime.strategies import read_strategy
    from runtime.unknown_pole import PoleFlags, scenario_for

    pole = PoleFlags(pole_length, pole_size, material, mounted_at)
    sim, world = flags.sim, flags.world
    pole.refuse_beside(scenario, height)
    if resume:
        earlier = Earlier.find(sim, world)
        flight = amended(earlier.flight, flags, context)
        recorded = earlier.header.problem.strategy  # a user's planner is never run from a record
        flight = replace(
            flight,
            strategy=read_strategy(strategy if was_typed(context, "strategy") else recorded),
            known_map=flight.known_map or known_map,
            and_back=flight.and_back or and_back,
            inspect=inspect,
        )
        again = None
        if scenario:
            again = load_scenario(scenario, flight.robot)
        elif height:
            robot = earlier.placed(flight.robot)
            again = scenario_for(robot, height, pole, sim, flight.seed, world)
        earlier.check_same_climb(flight, again, mapped=bool(scenario))
        stepping = (step or earlier.header.stepping) and not flags.yes
        conclude(fly_and_report(flight, flags.report, earlier, stepping=stepping), flags)

    if mounted := mounted_record(sim, world):
        robot = mounted.placed(settings_on_pole(mounted.header.problem.robot, flags.robot_file))
        foot_mm = robot.control.mounted_at_mm
        if mounted_at and abs(millimetres(mounted_at, "--mounted-at") - foot_mm) > 1:
            raise InputError(
                f"--mounted-at is {mounted_at}, but the robot was mounted at {foot_mm:g} mm. If "
                "that is not where you put it, unmount it, and give --mounted-at to pcrobot mount."
            )
    else:
        robot = load_robot(flags.robot_file)
    if scenario:
        robot, course = as_climb(scenario, robot)
    elif height:
        course = scenario_for(robot, height, pole, sim, flags.seed, world)
    else:
        raise InputError(
            "Say what to climb: pcrobot climb paper-multistep --sim, or --height 1.5m."
        )
    flight = Flight(
        robot,
        course,
        sim=sim,
        strategy=read_strategy(strategy),
        known_map=known_map,
        and_back=and_back,
        unknown_pole=not scenario,
        seed=flags.seed,
        world=world,
        inspect=inspect,
    )
    flight = amended(flight, flags, context)
    conclude(fly_and_report(flight, flags.report, stepping=step and not flags.yes), flags)
