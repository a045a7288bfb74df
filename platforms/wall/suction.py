"""The suction that keeps a module from falling, overturning, slipping or stalling its belts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from platforms.dimensions import MM
from platforms.screws import Array
from platforms.wall.robot import WallClimber

LOWER_LIMITS = ("fall", "overturn", "slip")


@dataclass(frozen=True, eq=False)
class SealLoad:
    """What a module's seal must resist at its centre, in N and N·m, at one or many instants."""

    pull_off: ArrayLike
    shear: ArrayLike
    moment: ArrayLike
    driving: bool = False

    @classmethod
    def from_wrench(cls, wrench: Array, driving: bool = False) -> "SealLoad":
        """From the wrench that the module puts on the wall, in its seal's frame."""
        return cls(wrench[..., 1], np.abs(wrench[..., 0]), np.abs(wrench[..., 5]), driving)


@dataclass(frozen=True)
class Window:
    """The suction in newtons that each failure demands, or for stalling allows."""

    fall: float
    overturn: float
    slip: float  # infinite when the seal drags more than the belts can grip
    stall: float  # infinite when the belts are braked

    @property
    def least(self) -> float:
        return max(0.0, self.fall, self.overturn, self.slip)

    @property
    def most(self) -> float:
        return self.stall

    @property
    def empty(self) -> bool:
        return math.isinf(self.least) or self.least > self.most

    @property
    def binding(self) -> str | None:
        """The failure that sets the least suction; None when weight alone is enough."""
        return max(LOWER_LIMITS, key=lambda name: getattr(self, name)) if self.least else None


def suction_limits(robot: WallClimber, seal_friction: float, load: SealLoad) -> Array:
    """The four bounds of a Window at each instant, (..., 4)."""
    belts = robot.belts
    pull, shear, moment = np.broadcast_arrays(load.pull_off, load.shear, load.moment)
    seal_share = 1 - belts.load_share
    drag = seal_share * seal_friction
    grip = belts.load_share * belts.friction + (-drag if load.driving else drag)
    never = np.full(pull.shape, np.inf)
    overturn = pull + moment / (seal_share * robot.module.half_length_mm * MM)
    slip = pull + shear / grip if grip > 0 else never
    stall = pull + (belts.drive_limit_n - shear) / drag if load.driving else never
    return np.stack([pull, overturn, slip, stall], axis=-1)


def suction_window(robot: WallClimber, seal_friction: float, loads: Iterable[SealLoad]) -> Window:
    """The suctions that suit every instant of every one of `loads`."""
    limits = np.vstack([suction_limits(robot, seal_friction, load) for load in loads])
    fall, overturn, slip = limits[:, :3].max(axis=0).tolist()
    return Window(fall, overturn, slip, float(limits[:, 3].min()))
