"""The wall climber's settings, and its chain of three joints.

From the anchored seal's centre, x points along the wall and y away from it. With every joint at
zero the robot stands straight out along y. It is the same seen from either end.
"""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from config.files import Label, Number, SettingError, Settings, rule
from config.physics import GRAVITY
from platforms.dimensions import MM, Gap, Length, load_over_example
from platforms.dynamics import Body, Chain
from platforms.screws import Array, revolute

Mass = Annotated[Number, Field(ge=0.001, le=10_000)]
Friction = Annotated[Number, Field(ge=0.001, le=10)]
Rate = Annotated[Number, Field(ge=0.1, le=100_000)]


class Module(Settings):
    mass_kg: Mass
    centre_mm: Gap
    inertia_kg_m2: Annotated[Number, Field(ge=0, le=10_000)]
    half_length_mm: Length
    height_mm: Length
    joint_mm: Length

    @rule
    def _lies_below_its_joint(self) -> None:
        for key in ("height_mm", "centre_mm"):
            if getattr(self, key) >= self.joint_mm:
                raise SettingError(
                    key, f"is {getattr(self, key):g}; it must be below joint_mm, {self.joint_mm:g}."
                )


class Link(Settings):
    length_mm: Length
    mass_kg: Mass
    thickness_mm: Length


class Joints(Settings):
    limit_deg: Annotated[Number, Field(ge=1, lt=180)]
    speed_deg_s: Rate
    acceleration_deg_s2: Rate


class Belts(Settings):
    load_share: Annotated[Number, Field(ge=0, le=0.999)]
    friction: Friction
    drive_limit_n: Annotated[Number, Field(ge=0.001, le=1_000_000)]
    speed_mm_s: Rate


class Gait(Settings):
    stride_mm: Length
    lift_mm: Length
    clearance_mm: Length

    @rule
    def _lifts_clear(self) -> None:
        if self.lift_mm <= self.clearance_mm:
            raise SettingError(
                "lift_mm",
                f"is {self.lift_mm:g}; it must be more than clearance_mm, {self.clearance_mm:g}.",
            )


class Wall(Settings):
    incline_deg: Annotated[Number, Field(ge=-180, le=180)]
    obstacle_length_mm: Length
    obstacle_height_mm: Length


class Seal(Settings):
    name: Annotated[Label, Field(max_length=40)]
    friction: Friction


class WallClimber(Settings):
    module: Module
    link: Link
    joints: Joints
    belts: Belts
    gait: Gait
    wall: Wall
    seals: Annotated[tuple[Seal, ...], Field(alias="seal", min_length=1, max_length=12)]

    @rule
    def _clearance_suits_the_size(self) -> None:
        # Paths are checked at steps of one clearance, so this bounds the work.
        least = math.ceil(self.span / MM / 1000)
        if self.gait.clearance_mm < least:
            raise SettingError(
                "gait.clearance_mm",
                f"is {self.gait.clearance_mm:g}; a robot of this size needs at least {least}.",
            )

    @property
    def span(self) -> float:
        """Metres from seal to seal with the robot straight."""
        return 2 * (self.module.joint_mm + self.link.length_mm) * MM

    @property
    def gravity(self) -> Array:
        """In the first surface's frame."""
        incline = math.radians(self.wall.incline_deg)
        return -GRAVITY * np.array([math.sin(incline), math.cos(incline), 0.0])

    @property
    def free_seal_home(self) -> Array:
        """g₀. As on the anchored seal, y points from the seal into its module."""
        home = np.diag([-1.0, -1.0, 1.0, 1.0])
        home[1, 3] = self.span
        return home

    @property
    def chain(self) -> Chain:
        module, link = self.module, self.link
        joint, length, centre = module.joint_mm * MM, link.length_mm * MM, module.centre_mm * MM
        rod = np.array([1, 0, 1]) * link.mass_kg * length**2 / 12
        return Chain(
            twists=revolute([0, 0, 1], [[0, joint + i * length, 0] for i in range(3)]),
            links=(
                Body(link.mass_kg, [0, joint + length / 2, 0], rod),
                Body(link.mass_kg, [0, joint + 3 * length / 2, 0], rod),
                Body(module.mass_kg, [0, self.span - centre, 0], module.inertia_kg_m2),
            ),
            base=Body(module.mass_kg, [0, centre, 0], module.inertia_kg_m2),
        )


def load_wall_climber(path: Path | str | None = None) -> WallClimber:
    """The example wall climber, with the settings in `path` laid over it."""
    return load_over_example(WallClimber, "wall", path)
