"""The modes of a climb, and the events that lead from one to the next."""

from enum import StrEnum


class Mode(StrEnum):
    CHECKING = "checking"  # the pre-arm checks; nothing has moved
    PLANNING = "planning"  # at rest, until the navigator gives a step and its time has come
    PROVING = "proving"  # testing the grip that is to carry the robot
    RELEASING = "releasing"  # opening the other gripper
    SWINGING = "swinging"
    FEELING = "feeling"  # sliding the open gripper toward an obstacle, and back
    LANDING = "landing"  # seating the gripper, and closing it
    PAUSED = "paused"  # at rest on a path, until a fault has passed
    RETREATING = "retreating"  # putting an open gripper back on the pole
    HOLDING = "holding"  # braking, to stay wherever that is
    IDLE = "idle"  # the climb is over, and the servos keep their pulses


class Event(StrEnum):
    DONE = "done"  # the mode has done its work
    LOOKED = "looked"  # a swing has ended in the air, after a look or a touch
    FEEL = "feel"  # the gripper has been opened to feel for an obstacle
    TURNED = "turned"  # the goal is now home
    FINISHED = "finished"  # there is nothing more to do
    PAUSE = "pause"
    RETREAT = "retreat"
    HOLD = "hold"


MOVING = Mode.PROVING, Mode.RELEASING, Mode.SWINGING, Mode.FEELING, Mode.LANDING
_UNDER_WAY = Mode.PLANNING, *MOVING, Mode.PAUSED, Mode.RETREATING

# PAUSED, when it is DONE, returns to the mode that it interrupted.
TRANSITIONS: dict[tuple[Mode, Event], Mode] = {
    (Mode.CHECKING, Event.DONE): Mode.PLANNING,
    (Mode.CHECKING, Event.FINISHED): Mode.IDLE,
    (Mode.PLANNING, Event.DONE): Mode.PROVING,
    (Mode.PLANNING, Event.TURNED): Mode.PLANNING,
    (Mode.PLANNING, Event.FINISHED): Mode.IDLE,
    (Mode.PROVING, Event.DONE): Mode.RELEASING,
    (Mode.RELEASING, Event.DONE): Mode.SWINGING,
    (Mode.RELEASING, Event.FEEL): Mode.FEELING,
    (Mode.FEELING, Event.LOOKED): Mode.PLANNING,
    (Mode.SWINGING, Event.DONE): Mode.LANDING,
    (Mode.SWINGING, Event.LOOKED): Mode.PLANNING,
    (Mode.LANDING, Event.DONE): Mode.PLANNING,
    (Mode.RETREATING, Event.DONE): Mode.PLANNING,
    (Mode.RETREATING, Event.TURNED): Mode.PLANNING,
    (Mode.RETREATING, Event.FINISHED): Mode.IDLE,
    (Mode.HOLDING, Event.FINISHED): Mode.IDLE,
    **{(mode, Event.PAUSE): Mode.PAUSED for mode in _UNDER_WAY},
    **{(mode, Event.RETREAT): Mode.RETREATING for mode in _UNDER_WAY},
    **{(mode, Event.HOLD): Mode.HOLDING for mode in Mode},
}
