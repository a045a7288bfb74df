"""Gaps between the robot's parts and the walls, all of them rectangles in the plane of motion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from platforms.dimensions import MM
from platforms.screws import Array, displacements
from platforms.wall.robot import WallClimber

Points = NDArray[np.complex128]  # x + iy

# The parts in order: housing, end link, link, link, end link, housing.
_BODY_OF_PART = [0, 0, 1, 2, 3, 3]
_UNJOINED = [(0, 2), (0, 3), (0, 4), (0, 5), (1, 3), (1, 4), (1, 5), (2, 4), (2, 5), (3, 5)]


@dataclass(frozen=True, eq=False)
class Boxes:
    """Rectangles, along the last axis of each array."""

    centre: Points
    axis: Points  # the unit direction of each one's first side
    half: Points  # half of the first side, plus i times half of the second

    @classmethod
    def upright(cls, bounds: ArrayLike) -> "Boxes":
        """From rows of (x_min, x_max, y_min, y_max)."""
        x0, x1, y0, y1 = np.transpose(bounds)
        low, high = x0 + 1j * y0, x1 + 1j * y1
        return cls((low + high) / 2, np.ones_like(low), (high - low) / 2)

    def pick(self, index: list[int]) -> "Boxes":
        return Boxes(*(np.take(a, index, axis=-1) for a in (self.centre, self.axis, self.half)))

    def corners(self) -> Array:
        """(..., boxes, 4, 2)."""
        half = self.half[..., None]
        around = half.real * [1, -1, -1, 1] + 1j * half.imag * [1, 1, -1, -1]
        points = self.centre[..., None] + self.axis[..., None] * around
        return np.stack([points.real, points.imag], axis=-1)


def outline(robot: WallClimber, anchor: Array, angles: ArrayLike) -> Boxes:
    """The robot's six parts, with its anchored seal at the pose `anchor`."""
    module, span = robot.module, robot.span
    side, top, joint = module.half_length_mm * MM, module.height_mm * MM, module.joint_mm * MM
    half = robot.link.thickness_mm * MM / 2
    near = [(-side, side, 0, top), (-half, half, top, joint), (-half, half, joint, span / 2)]
    home = Boxes.upright(near + [(x0, x1, span - y1, span - y0) for x0, x1, y0, y1 in near[::-1]])
    links = anchor[..., None, :, :] @ displacements(robot.chain.twists, angles)
    base = np.broadcast_to(anchor[..., None, :, :], links[..., :1, :, :].shape)
    poses = np.concatenate([base, links], axis=-3)
    columns = poses[..., 0, :] + 1j * poses[..., 1, :]
    axis = columns[..., _BODY_OF_PART, 0]
    origin = columns[..., _BODY_OF_PART, 3]
    return Boxes(origin + axis * home.centre, axis, home.half)


def spare_room(
    robot: WallClimber, solids: Boxes, anchor: Array, angles: Array, lifted: ArrayLike = np.inf
) -> Array:
    """Metres of gap beyond the clearance, at least; −∞ out of reach or past a joint limit.

    While the free seal is `lifted` by less than the clearance, its housing need keep only that far
    from the walls.
    """
    clearance = robot.gait.clearance_mm * MM
    parts = outline(robot, anchor, angles)
    ones, others = map(list, zip(*_UNJOINED, strict=True))
    own = _gap(parts.pick(ones), parts.pick(others)).min(axis=-1)
    spare = own - clearance
    moving = parts.pick([2, 3, 4, 5])
    for solid in range(len(solids.centre)):
        gaps = _gap(moving, solids.pick([solid]))
        spare = np.minimum(spare, gaps[..., :-1].min(axis=-1) - clearance)
        spare = np.minimum(spare, gaps[..., -1] - np.minimum(lifted, clearance) + 1e-9)
    allowed = (abs(angles) <= np.radians(robot.joints.limit_deg)).all(axis=-1)
    return np.where(allowed, spare, -np.inf)


def _gap(first: Boxes, second: Boxes) -> Array:
    """The widest separation along any side's direction, which never exceeds the true distance."""
    turn = first.axis * second.axis.conj()
    cosine, sine = np.abs(turn.real), np.abs(turn.imag)
    gaps = []
    for one, other in ((first, second), (second, first)):
        apart = (other.centre - one.centre) * one.axis.conj()
        width, height = other.half.real, other.half.imag
        gaps.append(np.abs(apart.real) - one.half.real - cosine * width - sine * height)
        gaps.append(np.abs(apart.imag) - one.half.imag - sine * width - cosine * height)
    return np.max(gaps, axis=0)
