"""What can go wrong, and what the robot does about it in each mode. No response cuts a servo."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

from controller.modes import Mode


class FaultCode(StrEnum):
    """The values are the `code` of a result, so they never change."""

    LINK_SILENT = "link-silent"
    SERVO_DRIVER_SILENT = "servo-driver-silent"
    SPINE_INTERRUPTED = "spine-interrupted"
    COMPUTER_LATE = "computer-late"
    IMUS_LOST = "imus-lost"
    JOINT_LAGGING = "joint-lagging"
    JOINT_WEAK = "joint-weak"
    JOINT_FAILING = "joint-failing"
    JOINT_JAMMED = "joint-jammed"
    HORN_SLIPPED = "horn-slipped"
    HOLDER_SLIPPING = "holder-slipping"
    HOLDER_UNPROVEN = "holder-unproven"
    CREEPING = "creeping"
    GRIP_FAILED = "grip-failed"
    SEAT_MISSED = "seat-missed"
    OBSTACLE_IN_WAY = "obstacle-in-way"
    SWING_LATE = "swing-late"
    PAUSED_TOO_OFTEN = "paused-too-often"
    CAMERA_DEAD = "camera-dead"
    BATTERY_LOW = "battery-low"
    JAWS_HOT = "jaws-hot"
    NO_RETREAT = "no-retreat"
    SPINE_REFUSED = "spine-refused"
    BUTTON = "button"
    STOPPED = "stopped"
    CONTROLLER_BUG = "controller-bug"
    HOST_CRASHED = "host-crashed"


@dataclass
class Fault(Exception):
    code: FaultCode
    reason: str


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


RESPONSES = {
    FaultCode.LINK_SILENT: _row(_PAUSE),
    FaultCode.SERVO_DRIVER_SILENT: _row(_PAUSE),
    FaultCode.SPINE_INTERRUPTED: _row(_PAUSE),
    FaultCode.COMPUTER_LATE: _row(_PAUSE),
    FaultCode.IMUS_LOST: _row(_PAUSE),
    FaultCode.JOINT_LAGGING: _row(_PAUSE),
    FaultCode.JOINT_WEAK: _row(_REPLAN, retreating=_CONTINUE),
    FaultCode.JOINT_FAILING: _row(_TURN_BACK, retreating=_CONTINUE),
    FaultCode.JOINT_JAMMED: _row(_HOLD),
    FaultCode.HORN_SLIPPED: _row(_TURN_BACK),
    FaultCode.HOLDER_SLIPPING: _row(_CONTINUE, swinging=_LAND, feeling=_REPLAN),
    FaultCode.HOLDER_UNPROVEN: _row(_HOLD),
    FaultCode.CREEPING: _row(_CONTINUE, planning=_TURN_BACK),
    FaultCode.GRIP_FAILED: _row(_REPLAN),
    FaultCode.SEAT_MISSED: _row(_REPLAN),
    FaultCode.OBSTACLE_IN_WAY: _row(_CONTINUE, swinging=_REPLAN),
    FaultCode.SWING_LATE: _row(_REPLAN),
    FaultCode.PAUSED_TOO_OFTEN: _row(_REPLAN),
    FaultCode.CAMERA_DEAD: _row(_CONTINUE, planning=_RETREAT, swinging=_RETREAT),
    FaultCode.BATTERY_LOW: _row(_CONTINUE, planning=_TURN_BACK),
    FaultCode.JAWS_HOT: _row(_CONTINUE, planning=_TURN_BACK),
    FaultCode.NO_RETREAT: _row(_HOLD),
    FaultCode.SPINE_REFUSED: _row(_HOLD),
    FaultCode.BUTTON: _row(_HOLD),
    FaultCode.STOPPED: _row(_HOLD),
    FaultCode.CONTROLLER_BUG: _row(_HOLD),
    FaultCode.HOST_CRASHED: _row(_HOLD),  # the spine brakes by itself
}
