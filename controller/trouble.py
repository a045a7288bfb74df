"""What can go wrong, sorted by what the robot does about it. No response cuts a servo."""

from dataclasses import dataclass
from enum import IntEnum


class Response(IntEnum):
    """From the mildest to the gravest."""

    PAUSE = 1  # stop, wait for it to pass, and go on slowly
    RETHINK = 2  # back out to the last double grip, and choose again
    BACK_OUT = 3  # back out to the last double grip, and hold
    HOLD = 4  # stop and hold, wherever that is


@dataclass
class Trouble(Exception):
    response: Response
    reason: str
