"""Write a flight as one HTML page that needs no other file and no network."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from config.saving import Kind, replacing
from reports.flight.contents import gather
from runtime.log.reader import FlightLog
from runtime.replay import Replay

SCRIPTS = ("drawing.js", "scene.js", "charts.js", "page.js")


def write_report(
    path: Path, log_path: Path, ending: dict[str, Any] | None = None, replay: Replay | None = None
) -> None:
    """`ending` is the flight's result, which a log that was cut off does not have."""
    log = FlightLog(log_path)
    with log.understanding():
        contents = gather(log)
        contents |= {
            "name": log_path.name,
            "cutOff": contents["end"] is None,
            "end": ending or contents["end"],
            "replay": replay and asdict(replay) | {"verdict": replay.verdict},
        }
        # The page puts text in place only as text, and without "<" none can end its script.
        data = json.dumps(contents, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    style, script = _asset("page.css"), "\n".join(map(_asset, SCRIPTS))
    page = Template(_asset("page.html")).substitute(style=style, script=script, data=data)
    with replacing(path, Kind.REPORT) as draft:
        draft.write_text(page, encoding="utf-8")


def _asset(name: str) -> str:
    return files("reports.flight").joinpath(name).read_text(encoding="utf-8")
