"""What one inspection holds, as stored beside its pictures, and what of the pole it examined."""

import itertools
import math
import time
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from config.pole import MAX_POLE_MM

FORMAT_VERSION = 1
FACE = "face.png"
SAME_OBSTACLE_MM = 40

Moment = Annotated[float, Field(ge=0, lt=1e10)]  # seconds since 1970
Height = Annotated[float, Field(ge=-MAX_POLE_MM, le=2 * MAX_POLE_MM)]
LEAST_MM = 5  # a shorter gap is a seam between two views
SHADOW_MM = 300  # the most that a fitting hides, above and below it

Stretch = tuple[float, float, str]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class InspectedPole(Record):
    material: str
    length_mm: float = Field(gt=0, le=MAX_POLE_MM)
    size_mm: tuple[float, float]


class Photo(Record):
    id: str = Field(pattern=r"^\w+$")
    cause: Literal["request", "interval", "obstacle"]
    height_mm: Height  # of the robot's lower gripper
    doubt_mm: float
    unix_s: Moment
    shows_mm: tuple[Height, Height] | None = None  # release 0.2 did not record it
    obstacle_mm: Height | None = None  # the foot of the obstacle that it is of
    merit: float = -1e9  # as a picture of that

    @property
    def file_name(self) -> str:
        return f"{self.id}.jpg"

    @property
    def lowest_mm(self) -> float:
        return self.shows_mm[0] if self.shows_mm else self.obstacle_mm or self.height_mm

    def is_of(self, foot_mm: float | None) -> bool:
        if self.obstacle_mm is None or foot_mm is None:
            return False
        return abs(self.obstacle_mm - foot_mm) < SAME_OBSTACLE_MM


class Finding(Record):
    """An obstacle, as at t = 0. One that was only glimpsed has no size."""

    source: Literal["camera", "glimpse", "map"]
    bottom_mm: Height
    speed_mm_s: float
    height_mm: float | None = Field(default=None, ge=0, le=MAX_POLE_MM)
    width_mm: float | None = None
    margin_mm: float | None = None


class Flight(Record):
    by_map: bool
    lowest_mm: Height  # of the robot's lower gripper, as are those below
    highest_mm: Height
    shortfall: str | None = None  # why it did not reach its goal
    camera_trouble: str | None = None
    photo_every_mm: float | None = Field(default=None, ge=50)


class Inspection(Record):
    format_version: Literal[1] = 1
    id: str
    started_unix_s: Moment
    simulated: bool
    pole: InspectedPole
    name: str = ""
    notes: str = ""
    saved: bool = False
    lowest_mm: Height | None = None
    highest_mm: Height = 0.0
    photos: list[Photo] = []
    obstacles: list[Finding] = []
    seen_mm: list[tuple[Height, Height]] | None = None  # release 0.2 did not record it
    flights: dict[str, Flight] = {}  # by the names of their logs

    @property
    def is_kept(self) -> bool:
        """Then only its user deletes it."""
        return bool(self.saved or self.name or self.notes)

    @property
    def photos_from_foot(self) -> list[Photo]:
        return sorted(filter(self.lists, self.photos), key=lambda photo: photo.lowest_mm)

    def lists(self, photo: Photo) -> bool:
        """Not if it is of an obstacle that turned out not to be there."""
        return photo.cause != "obstacle" or self.subject_of(photo) is not None

    def subject_of(self, photo: Photo) -> int | None:
        """The number of the obstacle that it is of."""
        numbered = enumerate(self.obstacles, 1)
        return next((number for number, found in numbered if photo.is_of(found.bottom_mm)), None)


def stamp(unix_s: float) -> str:
    """Every time is given in the robot's own zone."""
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(unix_s))


def stretches(inspection: Inspection) -> list[Stretch]:
    """The whole pole from its foot, each part with why it was not seen, or ""."""
    seen, length = inspection.seen_mm, inspection.pole.length_mm
    if seen is None:
        return []
    covered = [inspection.lowest_mm or 0.0, inspection.highest_mm, *itertools.chain(*seen)]
    ends = sorted({0.0, length, *covered})
    parts: list[Stretch] = []
    for low, high in itertools.pairwise(end for end in ends if 0 <= end <= length):
        is_seen = any(first <= low < last for first, last in seen)
        why = "" if is_seen else _why_unseen(inspection, low, high, covered)
        if parts and (why == parts[-1][2] or high - low < LEAST_MM):
            low, _, why = parts.pop()
        elif parts and parts[-1][1] < LEAST_MM:
            low, _, _ = parts.pop()
        parts.append((low, high, why))
    return parts


def unphotographed_mm(inspection: Inspection) -> list[float]:
    """The heights at which a photograph was asked for, and none shows."""
    shown = [photo.shows_mm for photo in inspection.photos if photo.shows_mm]
    marks = set()
    for flight in inspection.flights.values():
        if every := flight.photo_every_mm:
            first, end = (math.ceil(mm / every) for mm in (flight.lowest_mm, flight.highest_mm))
            marks |= {number * every for number in range(first, end)}
    return sorted(mm for mm in marks if not any(low <= mm <= high for low, high in shown))


def _why_unseen(inspection: Inspection, low: float, high: float, covered: list[float]) -> str:
    if high <= min(covered):
        return "The robot did not go this low"
    if low >= max(covered):
        return "The robot did not go this high"
    for number, found in enumerate(inspection.obstacles, 1):
        if found.bottom_mm - SHADOW_MM < low and high < found.bottom_mm + SHADOW_MM:
            return f"Hidden by obstacle {number}, or by the robot"
    if any(flight.camera_trouble for flight in inspection.flights.values()):
        return "The camera had failed"
    return "The camera had no clear view"
