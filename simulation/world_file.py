"""Keep a simulated robot in a file from one command to the next."""

import json
from collections.abc import Sequence
from pathlib import Path

from config.errors import InputError
from config.files import read_text
from config.robot import Robot
from config.saving import save_text
from config.scenario import Scenario
from simulation.assembly import aimed
from simulation.build import TrueBuild
from simulation.faults import InjectedFault, parse_faults
from simulation.hardware import SimulatedHardware
from simulation.world_format import FORMAT_VERSION, WorldFile
from simulation.world_migrations import from_format_1, from_format_2


def save_world(path: Path, hardware: SimulatedHardware) -> None:
    saved = WorldFile(
        seed=hardware.seed,
        mistakes=[str(mistake) for mistake in hardware.assembly.mistakes],
        build=hardware.build,
        scenario=hardware.world.scenario,
        state=hardware.snapshot(),
    )
    save_text(path, saved.model_dump_json(by_alias=True) + "\n")


def load_world(
    path: Path,
    robot: Robot,
    scenario: Scenario | None,
    faults: Sequence[InjectedFault],
    two_buses: bool,
    build: TrueBuild | None = None,
) -> SimulatedHardware:
    """The robot as it was left. One left on the bench is put on the pole if `scenario` is given.

    A `build` is only checked against the one that the file remembers.
    """
    text = read_text(path)
    try:
        saved = _parse(path, text, robot)
        _refuse_changes(path, saved, faults, scenario, build)
        every_fault = [*parse_faults(saved.mistakes), *faults]
        hardware = SimulatedHardware(
            robot, saved.scenario or scenario, saved.seed, every_fault, saved.build, two_buses
        )
        if saved.scenario or not scenario:
            hardware.restore(saved.state)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(
            f"{path}: not a world that pcrobot saved for this robot; give --world a new file name."
        ) from None
    return hardware


def _parse(path: Path, text: str, robot: Robot) -> WorldFile:
    table = json.loads(text)
    version = table["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path}: format_version is {version!r:.20}, and this pcrobot reads up to "
            f"{FORMAT_VERSION}; upgrade it, or start a new world."
        )
    if version < 2:
        table = from_format_1(table)
    if version < 3:
        table = from_format_2(table, robot)
    return WorldFile.model_validate(table)


def _refuse_changes(
    path: Path,
    saved: WorldFile,
    faults: Sequence[InjectedFault],
    scenario: Scenario | None,
    build: TrueBuild | None,
) -> None:
    another = "give --world a new file name to build another."
    if build is not None and build != saved.build:
        raise InputError(
            f"{path}: that robot is already built, and not as --build says; "
            f"leave out --build, or {another}"
        )
    for fault in (aimed(fault, saved.seed) for fault in faults):
        if fault.at_s is None and fault not in parse_faults(saved.mistakes):
            raise InputError(f"{path}: that robot is already built, without {fault}; {another}")
    if scenario and saved.scenario and _site(scenario) != _site(saved.scenario):
        raise InputError(
            f"{path}: that robot is on another scenario's pole; "
            "take it off with `pcrobot unmount`, or give --world a new file name."
        )


def _site(scenario: Scenario) -> tuple[object, ...]:
    return scenario.pole, scenario.obstacles, scenario.patches
