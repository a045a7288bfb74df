"""The flags that every command for the hardware shares, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pcrobot import options


@dataclass(frozen=True)
class SessionFlags:
    sim: options.Sim = False
    link: options.Link = options.LinkName.I2C
    port: options.Port = None
    robot_file: options.RobotFile = None
    seed: options.Seed = 0
    fault: options.Faults = None
    world: options.WorldFile = None
    build_file: options.BuildFile = None
    yes: options.Yes = False
    json: options.Json = False


@dataclass(frozen=True)
class FlightFlags(SessionFlags):
    pace: options.Pace = options.PaceName.PAPER
    log: options.LogFile = None
    report: options.ReportFile = None


def with_session_flags(command: Callable[..., None]) -> Callable[..., None]:
    """If the command's first parameter is one of those, show Typer its fields in its place."""
    flags, *own = inspect.signature(command).parameters.values()
    if flags.annotation not in (SessionFlags, FlightFlags):
        return command
    shared = inspect.signature(flags.annotation).parameters

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        command(flags.annotation(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*own, *shared.values()]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
