from dataclasses import asdict
from pathlib import Path

import typer

from pcrobot.bench.flags import SessionFlags
from pcrobot.output import Exit, messages, show


def doctor(
    flags: SessionFlags,
    camera: bool = typer.Option(True, help="Check the camera too."),
    bundle: Path | None = typer.Option(
        None,
        metavar="FILE",
        help="Save a zip file for a bug report: versions, settings, calibration, these "
        "findings and the last flight's log.",
    ),
) -> None:
    """Check the wiring, chips, camera, firmware, calibration and computer. Moves nothing.

    Example: pcrobot doctor --sim --fault mux-clash
    """
    from pcrobot.bench.doctor import describe_checks, examine
    from runtime.doctor.chips import Verdict

    checks = examine(flags, camera, bundle)
    sound = all(check.verdict != Verdict.FAIL for check in checks)
    result = {"ok": sound, "checks": [asdict(check) for check in checks]}
    show(flags.json, result, describe_checks(checks))
    if bundle:
        messages.print(f"Saved {bundle}. Its log may hold pictures from the camera.")
    raise typer.Exit(Exit.DONE if sound else Exit.FAILED)
