"""Write every file that an export asks for, having first seen that all of them can be written."""

from pathlib import Path
from typing import Any

from config.errors import InputError
from config.robot import Robot, load_robot
from config.saving import Kind, check_output, replacing
from reports.export import descriptions
from reports.export.moments import header_of
from reports.export.table import write_csv
from reports.export.video import check_video, write_video
from runtime.log.reader import FlightLog

KINDS = {"csv": Kind.TABLE, "video": Kind.VIDEO, "urdf": Kind.URDF, "mjcf": Kind.MJCF}
DESCRIPTIONS = {"urdf": descriptions.urdf, "mjcf": descriptions.mjcf}


def export(
    log_path: Path | None, robot: Robot | None, speed: float, **files: Path | None
) -> dict[str, Any]:
    """Left out, the robot is the log's, or else the default. Returns what `--json` prints."""
    outputs = {name: path for name, path in files.items() if path}
    _check(log_path, outputs, speed)
    log = FlightLog(log_path) if log_path else None
    robot = robot or (header_of(log).problem.robot if log else load_robot())
    result: dict[str, Any] = {"files": {name: str(path) for name, path in outputs.items()}}
    for name, path in outputs.items():
        if name in DESCRIPTIONS:
            with replacing(path) as draft:
                draft.write_text(DESCRIPTIONS[name](robot), encoding="utf-8")
        elif log:
            if name == "csv":
                result["rows"], result["has_truth"] = write_csv(log, path)
            else:
                result["speed"] = round(write_video(log, path, speed), 2)
            result["complete"] = log.whole
    return result


def _check(log_path: Path | None, outputs: dict[str, Path], speed: float) -> None:
    if not outputs:
        raise InputError("Say what to export: a file for --csv, --video, --urdf or --mjcf.")
    if log_path is None and outputs.keys() - DESCRIPTIONS:
        raise InputError(
            "A CSV or a video is made from a flight log; name one, as in "
            "pcrobot export climb.mcap --csv climb.csv."
        )
    if "video" in outputs:
        check_video(outputs["video"], speed)
    for name, path in outputs.items():
        check_output(path, KINDS[name])
