"""The --fault flag, whose help lists every kind."""

from typing import Annotated

import typer

from simulation.faults import MISTAKES, TIMED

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
