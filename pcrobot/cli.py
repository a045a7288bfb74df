"""The `pcrobot` command: gathers the commands and turns errors into exit statuses."""

import gc
import importlib
import io
import os
import pkgutil
import sys
from importlib.metadata import version
from inspect import isfunction
from types import ModuleType
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from config.errors import FallError, HardwareError, InputError
from pcrobot import commands
from pcrobot.file_arguments import guard_commands
from pcrobot.output import Exit


class PlainSwitches(TyperGroup):
    """Help shows no type beside a flag that takes no value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pending: list[Any] = [self]
        for command in pending:
            pending += getattr(command, "commands", {}).values()
            for parameter in command.get_params(ctx):
                if getattr(parameter, "is_flag", False):
                    parameter.metavar = ""
        return super().parse_args(ctx, args)


def _commands_of(module: ModuleType) -> typer.Typer:
    own = typer.Typer()
    for name, value in vars(module).items():
        if isfunction(value) and value.__module__ == module.__name__ and name[0] != "_":
            own.command()(value)
    return own


app = typer.Typer(cls=PlainSwitches, no_args_is_help=True, pretty_exceptions_enable=False)
for found in pkgutil.iter_modules(commands.__path__):
    module = importlib.import_module(f"{commands.__name__}.{found.name}")
    app.add_typer(getattr(module, "group", None) or _commands_of(module))
guard_commands(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"pcrobot {version('pcrobot')}")
        raise typer.Exit


@app.callback()
def pcrobot(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Plan, simulate and run climbs with a pole-climbing robot.

    A LENGTH needs its unit, as in 1.5m or 150cm. No error, signal or exit turns a servo off.

    Example: pcrobot climb paper-multistep --sim
    """


def main() -> None:
    gc.set_threshold(10_000)  # by default it looks for cycles far more often than they are made
    os.environ.setdefault("MUJOCO_GL", "disable")  # no command draws with it, and it loads slowly
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal has no degree sign
    try:
        app(prog_name="pcrobot")
    except (InputError, HardwareError) as error:
        print(error, file=sys.stderr)
        failed = Exit.CRASHED if isinstance(error, FallError) else Exit.FAILED
        sys.exit(Exit.BAD_INPUT if isinstance(error, InputError) else failed)
    finally:
        gc.freeze()  # or Python would search all that is left for cycles as it exits
