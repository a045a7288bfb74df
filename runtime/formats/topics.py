"""The log's format: its topics, and the plain values that each one carries.

Fields may be added within a format version, but never changed or removed. The schemas keep to what
Foxglove reads: no nulls, no references and no lists of lists. An absent value is left out.
"""

import base64
import math
import struct
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np

from controller.climber import Report
from controller.links.messages import Command, SpineMode, Status, Stop
from drivers.cameras.camera import Image
from planning.problem import Obstacle
from runtime.lengths import in_mm
from vision.scan import Scan

FORMAT_VERSION = 1
METADATA = "pcrobot"  # the record that holds format_version and the header

Message = dict[str, Any]
Entry = tuple[str, float, Message]  # the topic, and seconds since the flight began
Draft = Message | Callable[[], Message]  # one that takes work is put off until it is written
DraftEntry = tuple[str, float, Draft]


class Tick(NamedTuple):
    clock_s: float
    late_s: float
    status: Status | None
    stop: str | None
    report: Report
    busy_s: float = 0.0  # what the exchange and the controller took, by the wall's clock


_STAMP = {"sec": int, "nsec": int}
_STATUS = {
    "time_s": float,
    "mode": int,
    "path": int,
    "queued": int,
    "played": int,
    "moving": bool,
    "stop": int,
    "counts": [int],
    "imus": [{"raw": [int]}],
    "pwm_ok": bool,
    "pwm_restores": int,
    "button": bool,
    "battery_v": float,
    "work_s": float,
}
_POSE = {"angles_deg": [float], "along_mm": [float], "out_mm": [float], "heading_deg": [float]}
_TICK = {
    "number": int,
    "late_ms": float,
    "busy_ms": float,
    "status": _STATUS,
    "stop": str,
    "jobs_done": [int],
    "clock_s": [float],
    "frame_s": float,
    "answer": bool,
    "pause": bool,
    "proposal": {
        "gripper": str,
        "to_mm": float,
        "wait_s": float,
        "via": [{"angles_deg": [float]}],
        "failure": str,
    },
    "command": {
        "order": int,
        "path": int,
        "first_row": int,
        "rows": [{"counts": [int]}],
        "complete": bool,
    },
    "mode": str,
    "phase": str,
    "commanded_deg": [float],
    "jaws": [float],
    "load": [float],
    "estimate": {
        "time_s": float,
        **_POSE,
        "grips_mm": [float],
        "holder": int,
        "swinging": bool,
    },
}
_SPAN = {"bare": bool, "low_rad": float, "high_rad": float, "from_mm": float}
_OBSTACLE = {"along_mm": [float], "out_mm": [float], "speed_mm_s": float, "collar": bool}
END = {
    "outcome": str,
    "reason": str,
    "code": str,
    "duration_s": float,
    "grips": int,
    "highest_mm": float,
}
TOPICS: dict[str, tuple[str, Message]] = {
    "/tick": ("pcrobot.Tick", _TICK),
    "/truth": ("pcrobot.Truth", _POSE),
    "/events": ("foxglove.Log", {"timestamp": _STAMP, "level": int, "message": str, "name": str}),
    "/camera": (
        "foxglove.CompressedImage",
        {"timestamp": _STAMP, "frame_id": str, "data": bytes, "format": str, "frame_s": float},
    ),
    "/detections": ("pcrobot.Detections", {"frame_s": float, "spans": [_SPAN]}),
    "/map": ("pcrobot.Map", {"obstacles": [_OBSTACLE]}),
    "/budget": ("pcrobot.Budget", {"battery_s": float, "jaw_heat": [float], "hold_s": float}),
    "/end": ("pcrobot.End", END | {"worst_board_tick_ms": float}),
}
_TYPES = {int: "integer", float: "number", bool: "boolean", str: "string"}
_IMU = struct.Struct(">7h")
_DEG = math.degrees(1)
EVENT = {"level": 2, "name": "pcrobot"}  # foxglove.LogLevel.INFO


def json_schema(shape: Any) -> Message:
    if isinstance(shape, dict):
        return {"type": "object", "properties": {k: json_schema(v) for k, v in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": json_schema(shape[0])}
    if shape is bytes:
        return {"type": "string", "contentEncoding": "base64"}
    return {"type": _TYPES[shape]}


def finished(draft: Draft) -> Message:
    return draft() if callable(draft) else draft


def tick_message(number: int, tick: Tick, busy_s: float, inputs: Message) -> Message:
    report = tick.report
    message = {
        "number": number,
        "late_ms": round(tick.late_s * 1e5) / 100,
        "busy_ms": round(busy_s * 1e5) / 100,
        "command": command_message(report.command),
        "mode": report.mode,
        "phase": report.phase,
        "commanded_deg": _short(report.expected_angles.tolist(), _DEG),
        "jaws": _short(report.jaws),
        "load": _short(report.load.tolist()),
    }
    if tick.status:
        message["status"] = _status_message(tick.status)
    if tick.stop:
        message["stop"] = tick.stop
    if state := report.state:
        message["estimate"] = {
            "time_s": round(state.time_s * 1e3) / 1e3,
            **pose_message(state.angles, *state.frames.T.tolist()),
            "grips_mm": [round(state.stance.g1 * 1e4) / 10, round(state.stance.g2 * 1e4) / 10],
            "holder": state.holder,
            "swinging": state.swinging,
        }
    return message | inputs


def pose_message(
    angles: np.ndarray, along: Iterable[float], out: Iterable[float], heading: Iterable[float]
) -> Message:
    """The four joints' angles, and the five bodies' places and headings in the pole's plane."""
    return {
        "angles_deg": _short(angles.tolist(), _DEG),
        "along_mm": _short(along, 1e3),
        "out_mm": _short(out, 1e3),
        "heading_deg": _short(heading, _DEG),
    }


def grip_points_mm(pose: Message, reach_mm: float) -> tuple[list[float], list[float]]:
    """How far up the pole, and how far out from it, the jaws of g1 and g2 are in a pose."""
    headings = np.radians(pose["heading_deg"][::4])
    along = pose["along_mm"][::4] + reach_mm * np.cos(headings)
    out = pose["out_mm"][::4] + reach_mm * np.sin(headings)
    return _short(along), _short(out)


def command_message(command: Command) -> Message:
    return {
        "order": int(command.order),
        "path": command.path,
        "first_row": command.first_row,
        "rows": [{"counts": list(row)} for row in command.rows],
        "complete": bool(command.complete),
    }


def _status_message(status: Status) -> Message:
    message = {key: value for key, value in status._asdict().items() if value is not None}
    message["imus"] = [{"raw": _IMU.unpack(sample) if sample else ()} for sample in status.imus]
    message["mode"], message["stop"] = int(status.mode), int(status.stop)
    return message


def read_status(message: Message) -> Status:
    imus = tuple(_IMU.pack(*imu["raw"]) if imu["raw"] else None for imu in message["imus"])
    fields = {key: message[key] for key in _STATUS if key in message}
    fields["mode"] = SpineMode(fields["mode"])
    fields["stop"] = Stop(fields["stop"])
    fields.update(imus=imus, counts=tuple(fields["counts"]))
    return Status(**fields)


def camera_message(frame_s: float, jpeg: bytes) -> Message:
    """The very bytes that the robot saw, or a replay would differ. Earlier logs have PNG."""
    data = base64.b64encode(jpeg).decode()
    return {"frame_id": "camera", "format": "jpeg", "data": data, "frame_s": frame_s}


def read_image(message: Message) -> Image:
    data = np.frombuffer(base64.b64decode(message["data"]), np.uint8)
    if not data.size or (image := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
        raise ValueError("a camera frame is not a picture")
    return np.asarray(image, np.uint8)


def detections_message(frame_s: float, scan: Scan) -> Message:
    """Bearings are from the camera's axis, positive up the pole."""
    view = scan.viewpoint
    spans = [
        {
            "bare": bool(span.bare),
            "low_rad": round(span.low - view.axis, 4),
            "high_rad": round(span.high - view.axis, 4),
            "from_mm": in_mm(view.pole_at(span.low)),
        }
        for span in scan.spans
    ]
    return {"frame_s": frame_s, "spans": spans}


def obstacle_message(obstacle: Obstacle) -> Message:
    along, out = (_short(each, 1e3) for each in zip(*obstacle.outline, strict=True))
    speed = round(obstacle.speed * 1e3, 2)
    return {"along_mm": along, "out_mm": out, "speed_mm_s": speed, "collar": obstacle.collar}


def _short(values: Iterable[float], scale: float = 1.0) -> list[float]:
    """For the eye, not for replay. NaN, as from a servo that is off, has no place in JSON."""
    scale *= 100
    return [math.floor(x * scale + 0.5) / 100 if math.isfinite(x) else 0.0 for x in values]
