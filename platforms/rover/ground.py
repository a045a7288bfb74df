"""The ground under each side of the rover: a curve in x and z that does not vary with y."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from platforms.screws import Array

FAR = 1e4  # metres of ground beyond the last point
_ARC_STEP = math.radians(15)  # short enough that a wheel comes down on an arc in one place only


@dataclass(frozen=True, eq=False)
class Profile:
    """Solid ground, bounded by straight faces and convex arcs. A crest is an arc of no radius.

    Slopes are angles, positive uphill along x.
    """

    points: Array  # (n, 2) of x, z
    faces: Array  # rows of start x, start z, slope, length
    arcs: Array  # rows of centre x, centre z, radius, least slope, greatest slope

    @classmethod
    def through(cls, points: ArrayLike, bumps: ArrayLike = ()) -> "Profile":
        """Lines through `points`, level beyond them, with round `bumps` of (x, z, radius)."""
        given = np.asarray(points, dtype=float)
        path = np.vstack([given[0] - [FAR, 0], given, given[-1] + [FAR, 0]])
        path = path[np.append(True, np.diff(path, axis=0).any(axis=1))]
        run, rise = np.diff(path, axis=0).T
        slopes = np.arctan2(rise, run)
        curves = [
            (*point, 0.0, after, before)
            for point, (before, after) in zip(path[1:-1], pairwise(slopes), strict=True)
            if after < before
        ]
        curves += [(*bump, -math.pi / 2, math.pi / 2) for bump in np.reshape(bumps, (-1, 3))]
        arcs = [
            (x, z, radius, *ends)
            for x, z, radius, low, high in curves
            for ends in pairwise(np.linspace(low, high, math.ceil((high - low) / _ARC_STEP) + 1))
        ]
        faces = np.column_stack([path[:-1], slopes, np.hypot(run, rise)])
        return cls(path, faces, np.reshape(arcs, (-1, 5)))

    @classmethod
    def plane(cls, incline: float = 0.0) -> "Profile":
        """A plane through the origin that rises along x."""
        return cls.through([[x, x * math.tan(incline)] for x in (-FAR, FAR)])

    def height(self, x: ArrayLike) -> Array:
        x = np.asarray(x, dtype=float)
        centre_x, centre_z, radius = self.arcs[self.arcs[:, 2] > 0, :3].T
        square = radius**2 - (x[..., None] - centre_x) ** 2
        tops = np.where(square > 0, centre_z + np.sqrt(abs(square)), -np.inf)
        return np.maximum(np.interp(x, *self.points.T), tops.max(axis=-1, initial=-np.inf))


@dataclass(frozen=True, eq=False)
class Ground:
    right: Profile
    left: Profile

    @classmethod
    def plane(cls, incline: float = 0.0) -> "Ground":
        return cls(Profile.plane(incline), Profile.plane(incline))

    def under(self, leg: int) -> Profile:
        """The profile under the leg at index `leg`, counting from 0."""
        return self.left if leg % 2 else self.right


def normal(slope: Array) -> Array:
    return np.stack([-np.sin(slope), np.zeros_like(slope), np.cos(slope)], axis=-1)


def tangent(slope: Array) -> Array:
    return normal(slope - np.pi / 2)
