"""One zip file with all that a bug report needs."""

import json
import platform
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import distributions
from pathlib import Path

import tomli_w

from config.calibration import Calibration
from config.robot import Robot
from config.saving import Kind, replacing
from runtime import checkpoints
from runtime.doctor.chips import Check
from runtime.log.files import newest_log

MODEL_FILE = Path("/proc/device-tree/model")


def save_bundle(
    path: Path, checks: Sequence[Check], robot: Robot, calibration: Calibration, log: Path | None
) -> None:
    texts = {
        "findings.json": json.dumps([asdict(check) for check in checks], indent=1),
        "versions.json": json.dumps(_versions(), indent=1),
        "settings.json": robot.model_dump_json(indent=1, exclude_none=True),
        "calibration.toml": tomli_w.dumps(calibration.model_dump(exclude_none=True)),
    }
    with (
        replacing(path, Kind.BUNDLE) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, text in texts.items():
            archive.writestr(name, text)
        if log:
            # A Pi that has not yet been told the time dates its files before zip's year 1980.
            with log.open("rb") as source, archive.open("last-flight.mcap", "w") as copy:
                copy.writelines(source)


def last_log(folder: Path | None, simulated: bool) -> Path | None:
    """The log of this robot's last flight, wherever it was put, or else the newest one kept."""
    with suppress(checkpoints.UnknownPlaceError):
        last = checkpoints.load(folder) if folder else None
        if last and last.log and Path(last.log).is_file():
            return Path(last.log)
    return newest_log(simulated)


def _versions() -> dict[str, object]:
    model = None
    with suppress(OSError):
        model = MODEL_FILE.read_text().strip("\0")
    packages = sorted({f"{package.name}=={package.version}" for package in distributions()})
    return {
        "python": platform.python_version(),
        "system": platform.platform(),
        "computer": model,
        "packages": packages,
    }
