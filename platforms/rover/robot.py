"""The rover's settings. Body x points forward, y left and z up.

Legs are numbered 1 to 6 from front to rear, with the even ones on the left.
"""

import math
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from config.files import Number, SettingError, Settings, rule
from platforms.dimensions import MM, Length, load_over_example
from platforms.screws import Array

LEGS = tuple(f"{end} {side}" for end in ("front", "middle", "rear") for side in ("right", "left"))

Coordinate = Annotated[Number, Field(ge=-1_000_000, le=1_000_000)]
Tilt = Annotated[Number, Field(ge=-60, le=60)]

Point = tuple[float, float]
Triple = tuple[float, float, float]


def _runs_forward(points: tuple[Point, ...]) -> tuple[Point, ...]:
    for number, (before, point) in enumerate(pairwise(points), start=2):
        if point[0] < before[0]:
            raise ValueError(f"point {number} is behind the one before; list them in order")
    if points[-1][0] - points[0][0] < 1:
        raise ValueError("the points must span at least 1 mm along the way")
    return points


def _below_its_radius(bump: Triple) -> Triple:
    if bump[2] > bump[1]:
        raise ValueError("write [position, radius, height], with the height at most the radius")
    return bump


Points = Annotated[
    tuple[tuple[Coordinate, Coordinate], ...],
    Field(min_length=2, max_length=1000),
    AfterValidator(_runs_forward),
]
Bump = Annotated[tuple[Coordinate, Length, Length], AfterValidator(_below_its_radius)]


class RoverBody(Settings):
    shoulder_spacing_mm: Length
    half_width_mm: Length
    shoulder_drop_mm: Coordinate
    link_mm: Length
    wheel_radius_mm: Length
    stance_deg: Annotated[Number, Field(ge=-85, le=85)]
    speed_mm_s: Length

    @rule
    def _can_stand(self) -> None:
        if 2 * self.wheel_radius_mm >= self.shoulder_spacing_mm:
            raise SettingError(
                "wheel_radius_mm",
                f"is {self.wheel_radius_mm:g}; it must be less than half of shoulder_spacing_mm, "
                f"{self.shoulder_spacing_mm:g}, or the middle and rear wheels overlap.",
            )
        if self.height <= max(0.0, self.shoulder_drop_mm * MM):
            raise SettingError(
                "stance_deg",
                f"is {self.stance_deg:g}, which puts the body below the ground; raise it or "
                "shoulder_drop_mm.",
            )

    @property
    def shoulders(self) -> Array:
        """Each leg's shoulder in the body's frame, (6, 3)."""
        along, across = self.shoulder_spacing_mm, self.half_width_mm
        drop = self.shoulder_drop_mm
        places = [(x, y, -drop) for x in (along, 0, -along) for y in (-across, across)]
        return np.array(places) * MM

    @property
    def height(self) -> float:
        """Z, of the body's centre above the ground."""
        sag = self.link_mm * math.sin(math.radians(self.stance_deg))
        return (self.shoulder_drop_mm + self.wheel_radius_mm + sag) * MM


class SlopeCase(Settings):
    incline_deg: Tilt
    distance_mm: Length
    final_pitch_deg: Tilt


class CircleCase(Settings):
    incline_deg: Tilt
    sway_deg: Tilt
    radius_mm: Length


class BumpsCase(Settings):
    roll_deg: Tilt
    right_mm: Annotated[tuple[Bump, ...], Field(min_length=1, max_length=50)]


class TerrainCase(Settings):
    profile_mm: Points
    left_mm: Points | None = None
    right_mm: Points | None = None
    follow: Annotated[Number, Field(ge=0, le=1)]
    roll_deg: Tilt


class Rover(Settings):
    body: RoverBody
    slope: SlopeCase
    circle: CircleCase
    bumps: BumpsCase
    terrain: TerrainCase


def load_rover(path: Path | str | None = None) -> Rover:
    """The example rover and its cases, with the settings in `path` laid over them."""
    return load_over_example(Rover, "rover", path)
