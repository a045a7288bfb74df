"""Flags that mean the same in every command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from simulation.faults import MISTAKES, TIMED


class PaceName(StrEnum):
    PAPER = "paper"
    FAST = "fast"


class LinkName(StrEnum):
    I2C = "i2c"
    SERIAL = "serial"


def switch(flag: str, text: str) -> Any:
    """As a parameter's default: a flag that is off unless it is given."""
    return typer.Option(False, flag, help=text)


def takes(metavar: str, text: str, default: Any = None, **more: Any) -> Any:
    """As a parameter's default: a flag of its name, which takes a value."""
    return typer.Option(default, metavar=metavar, help=text, **more)


def _file(flag: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar="FILE", help=text)


Scenario = Annotated[
    str | None, typer.Argument(help="A scenario file, or a bundled name.", show_default=False)
]
KnownMap = Annotated[
    bool, typer.Option("--known-map", help="Trust the scenario's obstacles; use no camera.")
]
RobotFile = Annotated[Path | None, _file("--robot", "Settings that replace the default robot's.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Sim = Annotated[bool, typer.Option("--sim", help="Use simulated hardware.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seed for all that the simulator varies.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer every prompt with yes.")]
Pace = Annotated[
    PaceName,
    typer.Option(
        "--pace",
        case_sensitive=False,
        help="paper: at least 2 s for each phase of a move. fast: as quick as the limits allow.",
    ),
]
Link = Annotated[
    LinkName,
    typer.Option(
        "--link",
        case_sensitive=False,
        help="i2c: the chips are wired to this computer. serial: to a MicroPython board.",
    ),
]
Port = Annotated[
    str | None, typer.Option("--port", help="The board's serial port; found by itself if left out.")
]
Faults = Annotated[
    list[str] | None,
    typer.Option(
        "--fault",
        metavar="KIND[:TARGET]@SECONDS",
        help=f"With --sim, make something fail; may be repeated. {', '.join(TIMED)}. "
        f"With no time, a build mistake: {', '.join(MISTAKES)}. "
        "TARGET is a joint, gripper or body; the seed picks one if it is left out.",
    ),
]
WorldFile = Annotated[
    Path | None, _file("--world", "With --sim, keep the simulated robot in FILE.")
]
BuildFile = Annotated[Path | None, _file("--build", "With --sim, how the robot was really built.")]
LogFile = Annotated[
    Path | None, _file("--log", "Put the flight log here, not in the state folder.")
]
ReportFile = Annotated[Path | None, _file("--report", "Write the flight as one HTML page.")]
Strategy = Annotated[
    str,
    typer.Option(
        "--strategy",
        metavar="optimal|paper|MODULE:FUNCTION",
        help="optimal: the least time. paper: the paper's fixed recipe. Or a planner of your own.",
    ),
]


def _pole_option(name: str, metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="With no scenario")


Height = Annotated[str | None, _pole_option("--height", "LENGTH", "How far to climb, as in 1.5m.")]
PoleLength = Annotated[str | None, _pole_option("--pole-length", "LENGTH", "As in 3m.")]
PoleSize = Annotated[
    str | None, _pole_option("--pole-size", "SIZE", "A diameter (25mm) or section (27x17mm).")
]
OffcutSize = Annotated[
    str | None,
    typer.Option("--pole-size", metavar="SIZE", help="The offcuts for the jaws: 25mm or 27x17mm."),
]
Material = Annotated[str | None, _pole_option("--material", "NAME", "As in wood or pvc.")]
MountedAt = Annotated[
    str | None,
    _pole_option("--mounted-at", "LENGTH", "The lower gripper above the foot; 300mm unless set."),
]
