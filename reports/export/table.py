"""A flight as CSV: a row for each tick, with what was commanded, estimated and true."""

import csv
import itertools
from pathlib import Path
from typing import Any

from config.parts import GRIPPERS, JOINTS
from config.saving import replacing
from reports.export.moments import Moment, header_of, moments
from runtime.formats.topics import Message, grip_points_mm
from runtime.log.reader import FlightLog


def _pose_columns(source: str) -> list[str]:
    angles = [f"{source}_{joint}_deg" for joint in JOINTS]
    along = [f"{source}_{gripper}_mm" for gripper in GRIPPERS]
    out = [f"{source}_{gripper}_out_mm" for gripper in GRIPPERS]
    return [*angles, *along, *out]


COMMANDED = [f"commanded_{joint}_deg" for joint in JOINTS]
JAWS = [f"commanded_{gripper}_closed" for gripper in GRIPPERS]
LOADS = [f"load_{joint}" for joint in JOINTS]
ESTIMATED = _pose_columns("estimated")
TRUE = _pose_columns("true")


def write_csv(log: FlightLog, path: Path) -> tuple[int, bool]:
    """Returns how many rows there are, and whether they have the truth."""
    reach_mm = header_of(log).problem.robot.gait.reach_mm
    remaining = moments(log)
    first = next(remaining)
    columns = ["time_s", "mode", "phase", "holder", *COMMANDED, *JAWS, *ESTIMATED]
    columns += TRUE if first.truth else []
    columns += [*LOADS, "battery_v", "events"]
    count = 0
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        with log.understanding():
            for moment in itertools.chain([first], remaining):
                writer.writerow(_row(moment, reach_mm))
                count += 1
    return count, first.truth is not None


def _row(moment: Moment, reach_mm: float) -> dict[str, Any]:
    tick = moment.tick
    row = {
        "time_s": round(moment.time_s, 3),
        "mode": tick.get("mode"),
        "phase": tick["phase"],
        "battery_v": tick.get("status", {}).get("battery_v"),
        "events": "; ".join(moment.events),
    }
    row |= zip(COMMANDED, tick["commanded_deg"], strict=True)
    row |= zip(JAWS, tick["jaws"], strict=True)
    row |= zip(LOADS, tick["load"], strict=True)
    if estimate := tick.get("estimate"):
        row["holder"] = GRIPPERS[estimate["holder"]]
        row |= zip(ESTIMATED, _pose(estimate, reach_mm), strict=True)
    if moment.truth:
        row |= zip(TRUE, _pose(moment.truth, reach_mm), strict=True)
    return row


def _pose(pose: Message, reach_mm: float) -> list[float]:
    along, out = grip_points_mm(pose, reach_mm)
    return [*pose["angles_deg"], *along, *out]
