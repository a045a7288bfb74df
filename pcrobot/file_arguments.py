"""Refuse a command if one of its files could overwrite another."""

import errno
import functools
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer

from config.errors import InputError
from config.saving import Use, check_outputs, protecting
from pcrobot.bench.flags import with_session_flags

# Parameters whose files are only read, and what a message calls them. Any other may be written.
INPUTS = {
    "scenario": "the scenario",
    "robot_file": "the robot file",
    "build_file": "the build file",
    "flight_log": "the log",
    "strategy": "your planner",
    "images": "a picture",
}
# Even asking whether such a file exists raises an error, so it can come from anywhere.
BAD_NAMES = (errno.ENAMETOOLONG, errno.ELOOP)


def guard_commands(app: typer.Typer) -> None:
    """Give every command, however deep, its shared flags and the check, so none can omit it."""
    for command in app.registered_commands:
        assert command.callback
        command.callback = _guarded(with_session_flags(command.callback))
    for group in app.registered_groups:
        assert group.typer_instance
        guard_commands(group.typer_instance)


def check_files(arguments: Mapping[str, Any]) -> list[Use]:
    """Refuse an output that is also an input or another output. Returns the inputs."""
    named = [(name, path) for name, value in arguments.items() for path in _paths(name, value)]
    written = [(name, path) for name, path in named if name not in INPUTS]
    outputs = [(f"the {name.replace('_', ' ')}", path) for name, path in written]
    if not outputs:
        return []
    inputs = [(INPUTS[name], path) for name, path in named if name in INPUTS]
    inputs += _camera_video(arguments.get("robot_file"))
    check_outputs(outputs, inputs)
    return inputs


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            with protecting(check_files(arguments)):
                command(**arguments)
        except OSError as error:
            if error.errno not in BAD_NAMES:
                raise
            raise InputError(f"{error.filename}: {error.strerror}; use another name.") from None

    return guarded


def _paths(name: str, value: Any) -> list[Path]:
    if name == "scenario" and value:
        from config.scenario import find_scenario

        return [find_scenario(value)]
    if name == "strategy" and value not in (None, "optimal", "paper"):
        from runtime.strategies import read_strategy, source_of

        value = source_of(read_strategy(value))
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, Path)]


def _camera_video(robot_file: Path | None) -> Iterator[Use]:
    """The one input that a robot file can name."""
    if robot_file and os.path.isfile(robot_file):  # a pipe can be read only once
        from config.robot import load_robot

        with suppress(InputError):  # the command says what is wrong with it
            kind, _, place = load_robot(robot_file).camera.source.partition(":")
            if kind.strip().lower() == "file":
                yield "the camera's video", Path(os.path.expanduser(place.strip()))
