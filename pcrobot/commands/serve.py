from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from config.errors import HardwareError, InputError
from pcrobot import options
from pcrobot.bench.flags import SessionFlags
from runtime.signals import outlive_terminal

FASTEST = 1000.0


def serve(
    flags: SessionFlags,
    context: typer.Context,
    scenario: Annotated[
        str | None,
        typer.Argument(
            help="The pole to mount on; if left out, the robot file's.", show_default=False
        ),
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="0.0.0.0:8080 lets a phone reach it.")
    ] = "127.0.0.1:8080",
    token_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Holds the token; made if it is missing.")
    ] = None,
    time_scale: Annotated[
        float, typer.Option(metavar="N", help="With --sim, run its clock N times as fast.")
    ] = 1.0,
    known_map: Annotated[
        bool, typer.Option("--known-map", help="Trust the scenario's obstacles.")
    ] = False,
    pace: options.Pace = options.PaceName.PAPER,
) -> None:
    """Run climbs from a phone or over HTTP, and be the robot's keeper. Ctrl-C leaves it holding.

    Example: pcrobot serve paper-multistep --sim --pace fast
    """
    if not 0 < time_scale <= FASTEST:
        raise InputError(f"--time-scale is {time_scale:g}; use more than 0, up to {FASTEST:g}.")
    if time_scale != 1 and not flags.sim:
        raise InputError("--time-scale is for the simulator; add --sim.")
    if not all(map(find_spec, ("fastapi", "ifaddr", "segno", "uvicorn"))):
        raise HardwareError("serve needs more libraries; install pcrobot with its `serve` extra.")
    outlive_terminal()

    from pcrobot.flying import was_typed
    from pcrobot.serving import Wishes, run_service

    chosen_pace = pace if was_typed(context, "pace") else None
    run_service(flags, Wishes(scenario, listen, token_file, time_scale, known_map, chosen_pace))
