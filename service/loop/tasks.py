"""What the loop can be asked to do, and how it was set up."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from planning.problem import Pace
from runtime.flight import Flight
from runtime.resuming import Earlier
from runtime.session import Session
from service.loop.guide import Guide


class Activity(StrEnum):
    CLOSED = "closed"  # the robot could not be opened, or is about to be
    LENT = "lent"  # to another command
    WAITING = "waiting"
    FLYING = "flying"
    MOUNTING = "mounting"
    UNMOUNTING = "unmounting"


@dataclass(frozen=True)
class Settings:
    folder: Path  # of the robot's records
    simulated: bool
    open_session: Callable[[], AbstractContextManager[Session]]
    by_hand: Callable[[Session, Guide, "Mount | Unmount"], None]
    pace: Pace | None = None  # left out, these are the last flight's
    known_map: bool | None = None
    time_scale: float = 1.0


@dataclass(frozen=True)
class Fly:
    activity = Activity.FLYING
    ticket: int
    height: float | None  # None for home
    pace: Pace | None = None
    known_map: bool | None = None
    unasked: bool = False  # it is the keeper's

    def flight(self, earlier: Earlier) -> Flight:
        if self.height is None:
            flight = earlier.descent
        else:
            flight = earlier.going_to(self.height, self.known_map)
        return replace(flight, pace=self.pace or flight.pace, always_log=True, photographed=True)


@dataclass(frozen=True)
class Mount:
    activity = Activity.MOUNTING
    fresh_pack: bool


@dataclass(frozen=True)
class Unmount:
    activity = Activity.UNMOUNTING


@dataclass(frozen=True)
class Lend:
    activity = Activity.LENT
    pid: int


Task = Fly | Mount | Unmount | Lend
