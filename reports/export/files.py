"""Write every file that an export asks for, having first seen that all of them can be written."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Outputs:
    csv: Path | None = None
    video: Path | None = None
    urdf: Path | None = None
    mjcf: Path | None = None

    @property
    def wanted(self) -> dict[str, Path]:
        return {kind: path for kind, path in vars(self).items() if path}


def export(
    log_path: Path | None, robot: Robot | None, outputs: Outputs, speed: float = 1.0
) -> dict[str, Any]:
    """Left out, the robot is the log's, or else the default. Returns what `--json` prints."""
    _check(log_path, outputs, speed)
    log = FlightLog(log_path) if log_path else None
    robot = robot or (header_of(log).problem.robot if log else load_robot())
    written = {kind: str(path) for kind, path in outputs.wanted.items()}
    result: dict[str, Any] = {"files": written}
    if log and outputs.csv:
        result["rows"], result["has_truth"] = write_csv(log, outputs.csv)
    if log and outputs.video:
        result["speed"] = round(write_video(log, outputs.video, speed), 2)
    if log and (outputs.csv or outputs.video):
        result["complete"] = log.whole
    for path, describe in ((outputs.urdf, descriptions.urdf), (outputs.mjcf, descriptions.mjcf)):
        if path:
            with replacing(path) as draft:
                draft.write_text(describe(robot), encoding="utf-8")
    return result


def _check(log_path: Path | None, outputs: Outputs, speed: float) -> None:
    if not outputs.wanted:
        raise InputError("Say what to export: a file for --csv, --video, --urdf or --mjcf.")
    if log_path is None and (outputs.csv or outputs.video):
        raise InputError(
            "A CSV or a video is made from a flight log; name one, as in "
            "pcrobot export climb.mcap --csv climb.csv."
        )
    if outputs.video:
        check_video(outputs.video, speed)
    for name, path in outputs.wanted.items():
        check_output(path, KINDS[name])
