"""What can go wrong, and what the robot does about it in each mode. No response cuts a servo."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto
from typing import Self

from controller.modes import Mode


class Response(IntEnum):
    """From the mildest to the gravest."""

    CONTINUE = auto()  # what the robot is doing is the best that it can do about it
    LAND = auto()  # finish a swing that is well on its way; otherwise replan
    REPLAN = auto()  # take hold with both grippers, and choose again
    TURN_BACK = auto()  # take hold with both grippers, and climb down
    RETREAT = auto()  # take hold with both grippers, and stay there
    PAUSE = auto()  # stop until it has passed, and go on slowly: nothing can retreat while cut off
    HOLD = auto()  # stop and stay, wherever that is


_CONTINUE, _LAND, _REPLAN, _TURN_BACK, _RETREAT, _PAUSE, _HOLD = Response
_AT_REST = Mode.CHECKING, Mode.HOLDING, Mode.IDLE


def _row(usually: Response, **in_mode: Response) -> dict[Mode, Response]:
    """A robot that has not set off, or has stopped, has only a hold to heed."""
    at_rest = _HOLD if usually == _HOLD else _CONTINUE
    row = {mode: at_rest if mode in _AT_REST else usually for mode in Mode}
    return row | {Mode(name): response for name, response in in_mode.items()}


class FaultCode(StrEnum):
    """Each has a name, which is the `code` of a result and so never changes, and its responses."""

    responses: dict[Mode, Response]

    def __new__(cls, name: str, responses: dict[Mode, Response] | None = None) -> Self:
        code = str.__new__(cls, name)
        code._value_, code.responses = name, responses or {}
        return code

    LINK_SILENT = "link-silent", _row(_PAUSE)
    SERVO_DRIVER_SILENT = "servo-driver-silent", _row(_PAUSE)
    SPINE_INTERRUPTED = "spine-interrupted", _row(_PAUSE)
    COMPUTER_LATE = "computer-late", _row(_PAUSE)
    IMUS_LOST = "imus-lost", _row(_PAUSE)
    JOINT_LAGGING = "joint-lagging", _row(_PAUSE)
    JOINT_WEAK = "joint-weak", _row(_REPLAN, retreating=_CONTINUE)
    JOINT_FAILING = "joint-failing", _row(_TURN_BACK, retreating=_CONTINUE)
    JOINT_JAMMED = "joint-jammed", _row(_HOLD)
    HORN_SLIPPED = "horn-slipped", _row(_TURN_BACK)
    HOLDER_SLIPPING = "holder-slipping", _row(_CONTINUE, swinging=_LAND, feeling=_REPLAN)
    HOLDER_UNPROVEN = "holder-unproven", _row(_HOLD)
    CREEPING = "creeping", _row(_CONTINUE, planning=_TURN_BACK)
    GRIP_FAILED = "grip-failed", _row(_REPLAN)
    SEAT_MISSED = "seat-missed", _row(_REPLAN)
    SWING_LATE = "swing-late", _row(_REPLAN)
    PAUSED_TOO_OFTEN = "paused-too-often", _row(_REPLAN)
    CAMERA_DEAD = "camera-dead", _row(_CONTINUE, planning=_RETREAT, swinging=_RETREAT)
    BATTERY_LOW = "battery-low", _row(_CONTINUE, planning=_TURN_BACK)
    JAWS_HOT = "jaws-hot", _row(_CONTINUE, planning=_TURN_BACK)
    NO_RETREAT = "no-retreat", _row(_HOLD)
    SPINE_REFUSED = "spine-refused", _row(_HOLD)
    BUTTON = "button", _row(_HOLD)
    STOPPED = "stopped", _row(_HOLD)
    CONTROLLER_BUG = "controller-bug", _row(_HOLD)
    HOST_CRASHED = "host-crashed", _row(_HOLD)  # the spine brakes by itself


@dataclass
class Fault(Exception):
    code: FaultCode
    reason: str
