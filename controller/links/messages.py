"""What the host and the spine tell each other, whichever link carries it.

The host sends motion as a numbered path of rows, one for each 20 ms tick. A row holds six PCA9685
counts in the order j0, j1, j2, j3, g1, g2, where 0 means no pulses. Sending a command twice has
the effect of sending it once.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

TICK_S = 0.02
LOOKAHEAD_ROWS = 20  # kept queued, so that the spine can brake along the path by itself

Row = tuple[int, ...]


class SpineMode(IntEnum):
    OFF = 0  # no pulses
    BENCH = 1
    ON_POLE = 2


class Order(IntEnum):
    RUN = 0  # queue the rows, if any, and play them
    HOLD = 1  # slow to a stop along the path, and drop the rest of it
    BENCH = 2  # the user says that the robot is off the pole
    ON_POLE = 3
    RELEASE = 4  # stop all pulses; refused on the pole
    DIVERT = 5  # for a new path number: drop the current path at once, without braking, and take it


class Stop(IntEnum):
    """Why the spine cut the current path short."""

    NONE = 0
    ORDERED = 1
    HOST_QUIET = 2
    BUTTON = 3
    JOINT_LIMIT = 4
    BOTH_OPEN = 5
    WRONG_MODE = 6


class Command(NamedTuple):
    """A new `path` number (1-255) is taken only at rest and with `first_row` 0."""

    order: Order = Order.RUN
    path: int = 0  # 0 carries no rows
    first_row: int = 0
    rows: tuple[Row, ...] = ()
    complete: bool = False  # the path ends, at rest, with the last of `rows`


class Status(NamedTuple):
    time_s: float  # when the IMUs were read, on the host's clock
    mode: SpineMode
    path: int  # 0 after the spine starts or restarts
    queued: int  # rows of this path taken so far; send the next from here
    played: int  # rows of this path sent to the servos so far
    moving: bool  # rows remain to be played, or the ramp has not caught up with them
    stop: Stop  # once set, the path takes no more rows
    counts: Row  # what the servos are being sent
    imus: tuple[bytes | None, ...]  # 14 bytes from 0x3B for each body, or None if unread
    pwm_ok: bool = True  # the PCA9685 took this tick's write and read back as configured
    pwm_restores: int = 0  # times it has been found reset, and restored
    button: bool = False
    battery_v: float | None = None
    work_s: float | None = None  # how long a board's previous tick took, commands included


@dataclass(frozen=True)
class Survey:
    firmware: str | None  # the board's firmware and interpreter; None without a board
    addresses: tuple[int, ...]  # those that answer with no mux branch selected
    imus: tuple[tuple[int, int, int], ...]  # the mux branch, address and identity of each found


class Link(Protocol):
    def exchange(self, command: Command) -> Status | None:
        """Send `command` and return the newest unseen status, or None. Never raises or waits."""

    def close(self) -> None:
        """Leave the servos as they are."""


class BenchLink(Link, Protocol):
    """Both links also answer slow questions. Ask at rest: these wait, and raise HardwareError."""

    def survey(self) -> Survey:
        """Scan the buses and every branch of the mux."""

    def pulse_period_s(self) -> float | None:
        """Time the spare channel that is wired back to a pin. None if no pulses arrive there."""
