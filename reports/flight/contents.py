"""A report's contents, of a bounded size, from one pass over a log."""

import base64
import math
import re
from array import array
from typing import Any, Generic, TypeVar

import cv2
import numpy as np

from config.calibration import CameraCalibration
from config.scenario import Scenario
from planning.problem import Obstacle, Problem
from runtime.formats.topics import Message, obstacle_message, read_image
from runtime.log.reader import FlightLog
from vision.lens import COLUMNS, ROWS, Lens

MOST_SAMPLES, MOST_PICTURES, MOST_MAPS = 6000, 120, 400
PEAKS = ("late", "busy")
STILL_MM = 15  # a grip that is made again lands within this of where it was
LANDING = re.compile(r"g([12]) holds at (-?\d+) mm")

T = TypeVar("T")


class _Thinned(Generic[T]):
    """Evenly spaced items of a stream whose length is not known."""

    def __init__(self, most: int) -> None:
        self.items: list[T] = []
        self._most, self._every, self._seen = most, 1, 0

    def wants_next(self) -> bool:
        if len(self.items) >= self._most:
            self.items, self._every = self.items[::2], 2 * self._every
        self._seen += 1
        return (self._seen - 1) % self._every == 0

    def ending_with(self, last: T | None) -> list[T]:
        return self.items if last is None or self.items[-1] is last else [*self.items, last]


class _Heights:
    """Of the lower gripper, in millimetres."""

    def __init__(self) -> None:
        self._first: float | None = None
        self._highest = self._last = -math.inf

    def note(self, grips_mm: list[float], jaws: list[float]) -> None:
        self._last = min(grips_mm)
        self._highest = max(self._highest, self._last)
        if self._first is None:  # an open gripper is no longer at its last grip
            holding = (mm for mm, jaw in zip(grips_mm, jaws, strict=True) if jaw > 0.5)
            self._first = min(holding, default=self._last)

    def summary(self, arrived: bool) -> Message | None:
        """A round trip gains the height that it turns at, and a descent gains less than none.

        A flight that has `arrived` at a height may have gone past it first.
        """
        if self._first is None:
            return None
        rise = self._highest - self._first
        gained = rise if rise > STILL_MM and not arrived else self._last - self._first
        return {"gained": gained, "highest": self._highest, "last": self._last}


def gather(log: FlightLog) -> dict[str, Any]:
    samples = _Thinned[Message](MOST_SAMPLES)
    pictures = _Thinned[Message](MOST_PICTURES)
    maps, events = _Thinned[Message](MOST_MAPS), []
    times, timing = array("d"), {key: array("d") for key in PEAKS}
    sample = frame = chart = end = None
    heights = _Heights()
    for topic, time_s, message in log:
        time_s = round(time_s, 3)
        if topic == "/tick":
            times.append(time_s)
            for key in PEAKS:
                timing[key].append(message[f"{key}_ms"])
            if "estimate" in message:
                sample = _sample(time_s, message)
                heights.note(sample["grips"], sample["jaws"])
                if samples.wants_next():
                    samples.items.append(sample)
        elif topic == "/camera":
            frame = message
        elif topic == "/detections" and frame and log.header and pictures.wants_next():
            pictures.items.append({"t": time_s} | _picture(log.header, frame, message))
        elif topic == "/map":
            chart = {"t": time_s, "obstacles": message["obstacles"]}
            if maps.wants_next():
                maps.items.append(chart)
        elif topic == "/events":
            events.append({"t": time_s, "text": str(message["message"])})
            # A tick's estimate is made before its landing, so only the event has the last grip.
            if sample and (landing := LANDING.match(message["message"])):
                grips = sample["grips"] = list(sample["grips"])
                grips[int(landing[1]) - 1] = float(landing[2])
                heights.note(grips, sample["jaws"])
        elif topic == "/end":
            end = message
    kept = samples.ending_with(sample)
    firsts = np.searchsorted(times, [each["t"] for each in kept])
    for key in PEAKS if kept else ():  # thinning must not hide a late tick
        for each, peak in zip(kept, np.maximum.reduceat(timing[key], firsts), strict=True):
            each[key] = float(peak)
    is_to_height = bool(log.header and log.header["problem"].get("within"))
    arrived = is_to_height and bool(end and end["outcome"] == "reached")
    return {
        "samples": kept,
        "pictures": pictures.items,
        "maps": maps.ending_with(chart),
        "events": events,
        "end": end,
        "heights": heights.summary(arrived),
        "duration": times[-1] if times else 0.0,
        "timing": {key: _spread(values) for key, values in timing.items()},
        "scene": log.header and _scene(log.header),
    }


def _spread(values: "array[float]") -> list[float]:
    """The median, the 99th percentile and the worst."""
    return np.percentile(values or [0.0], [50, 99, 100]).round(2).tolist()


def _sample(time_s: float, tick: Message) -> Message:
    estimate = tick["estimate"]
    return {
        "t": time_s,
        "clock": estimate["time_s"],
        "phase": tick["phase"],
        "commanded": tick["commanded_deg"],
        "estimated": estimate["angles_deg"],
        "jaws": tick["jaws"],
        "load": tick["load"],
        "bodies": [estimate[key] for key in ("along_mm", "out_mm", "heading_deg")],
        "grips": estimate["grips_mm"],
    }


def _picture(header: Message, frame: Message, detections: Message) -> Message:
    """The frame as the detector saw it: straightened, with up the pole at the top."""
    turn_deg = header["problem"]["robot"]["camera"]["turn_deg"]
    lens = Lens(CameraCalibration.model_validate(header["lens"]), turn_deg)
    picture = lens.straighten(read_image(frame))
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    spans = [
        {
            "rows": lens.row([span["high_rad"], span["low_rad"]]).round().tolist(),
            "bare": span["bare"],
            "from": span["from_mm"],
        }
        for span in detections["spans"]
    ]
    return {"jpeg": base64.b64encode(jpeg).decode(), "size": [COLUMNS, ROWS], "spans": spans}


def _kind(header: Message) -> str:
    checkpoint = header["checkpoint"]
    if checkpoint and checkpoint["homeward"]:
        return "Descent"
    if header["problem"].get("within"):
        return "Flight to a height"
    return "Resumed climb" if checkpoint and not header.get("setting_off") else "Climb"


def _scene(header: Message) -> Message:
    scenario, problem = Scenario.model_validate(header["scenario"]), header["problem"]
    actual = scenario.obstacles if header["simulated"] else ()
    return {
        **{key: header[key] for key in ("version", "simulated", "link", "pace", "seed", "faults")},
        "kind": _kind(header),
        "started": header["started_unix_s"],
        "camera": header["lens"] is not None,
        "pole": {"length": scenario.pole.length_mm, "depth": scenario.pole.size_mm[1]},
        "goal": scenario.goal.height_mm,
        "loadLimit": Problem.load_limit,
        "parts": [body["parts"] for body in problem["robot"]["body"]],
        "actual": [obstacle_message(Obstacle.from_settings(each)) for each in actual],
    }
