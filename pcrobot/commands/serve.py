from importlib.util import find_spec
from pathlib import Path

import typer

from config.errors import HardwareError, InputError
from pcrobot import options
from pcrobot.bench.flags import SessionFlags
from pcrobot.options import switch, takes
from runtime.signals import outlive_terminal

FASTEST = 1000.0


def serve(
    flags: SessionFlags,
    context: typer.Context,
    scenario: str | None = typer.Argument(
        None, help="The pole to mount on; if left out, the robot file's.", show_default=False
    ),
    listen: str = takes(
        "HOST:PORT", "0.0.0.0:8080 lets a phone reach it.", default="127.0.0.1:8080"
    ),
    token_file: Path | None = takes("FILE", "Holds the token; made if it is missing."),
    time_scale: float = takes("N", "With --sim, run its clock N times as fast.", default=1.0),
    known_map: bool = switch("--known-map", "Trust the scenario's obstacles."),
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
