"""Lower one leg until its wheel, a thin disc, first touches the ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platforms.dimensions import MM
from platforms.rover.ground import Profile, normal, tangent
from platforms.rover.robot import RoverBody
from platforms.screws import Array, apply, transform

_EDGE = 1e-9  # metres by which neighbouring pieces of ground overlap, against rounding
_HALVINGS = 45


@dataclass(frozen=True, eq=False)
class _Leg:
    """One leg, in each of many poses of the body."""

    body: RoverBody
    front: bool
    rotation: Array
    shoulder: Array

    def at(self, poses: NDArray[np.intp]) -> "_Leg":
        return _Leg(self.body, self.front, self.rotation[poses], self.shoulder[poses])

    def onto_plane(
        self, through: Array, slope: Array, offset: Array
    ) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Rest the wheel on the plane `offset` above the point (x, z) `through`.

        Returns the shoulder angle, how far along the plane the wheel touches, and whether it does.
        """
        link, radius = self.body.link_mm * MM, self.body.wheel_radius_mm * MM
        start = self.shoulder - np.insert(through, 1, 0, axis=-1)
        up, forward = normal(slope), tangent(slope)
        nx, _, nz = apply(self.rotation.mT, up).T
        upright = np.maximum(np.hypot(nx, nz), 1e-12)
        sine = (np.sum(up * start, axis=-1) - offset - radius * upright) / (upright * link)
        droop = np.arcsin(np.clip(sine, -1, 1))
        angle = (droop if self.front else np.pi - droop) - np.arctan2(-nx, nz)
        rim_x = link * np.cos(angle) - radius * nx / upright
        rim_z = -link * np.sin(angle) - radius * nz / upright
        x_axis, z_axis = self.rotation[:, :, 0], self.rotation[:, :, 2]
        rim = start + x_axis * rim_x[:, None] + z_axis * rim_z[:, None]
        return angle, np.sum(forward * rim, axis=-1), np.abs(sine) <= 1


def touch_down(body: RoverBody, leg: int, profile: Profile, poses: Array) -> Array:
    """For each of the (n, 4, 4) `poses`, a row that is NaN if the wheel cannot rest on the ground.

    A row holds the shoulder angle, the ground's slope at the contact, and its radius there, which
    is infinite on a straight face. Front legs point forward and the others back.
    """
    placed = _Leg(body, leg < 2, poses[:, :3, :3], transform(poses, body.shoulders[leg]))
    touches = np.vstack([_on_faces(placed, profile), _on_arcs(placed, profile)])
    touches = touches[np.argsort(touches[:, 1] * (1 if placed.front else -1))]
    reached, first = np.unique(touches[:, 0].astype(int), return_index=True)
    rows = np.full((len(poses), 3), np.nan)
    rows[reached] = touches[first, 1:]
    # A leg that starts buried can meet some other piece of the ground from inside.
    link = np.stack([np.cos(rows[:, 0]), np.zeros(len(rows)), -np.sin(rows[:, 0])], axis=-1)
    hub = placed.shoulder + apply(placed.rotation, link) * body.link_mm * MM
    rows[hub[:, 2] < profile.height(hub[:, 0])] = np.nan
    return rows


def _within_reach(leg: _Leg, low: Array, high: Array) -> tuple[NDArray[np.intp], ...]:
    """The pairs of a pose and a piece of ground, spanning `low` to `high` in x, worth trying."""
    reach, x = (leg.body.link_mm + leg.body.wheel_radius_mm) * MM, leg.shoulder[:, :1]
    return np.nonzero((low <= x + reach) & (high >= x - reach))


def _on_faces(leg: _Leg, profile: Profile) -> Array:
    poses, pieces = _within_reach(leg, profile.points[:-1, 0], profile.points[1:, 0])
    faces = profile.faces[pieces]
    slope, length = faces[:, 2:].T
    angle, along, rests = leg.at(poses).onto_plane(faces[:, :2], slope, np.zeros(1))
    found = rests & (along >= -_EDGE) & (along <= length + _EDGE)
    return np.column_stack([poses, angle, slope, np.full(len(poses), np.inf)])[found]


def _on_arcs(leg: _Leg, profile: Profile) -> Array:
    """Find the tangent plane of each arc that the wheel touches just where the arc does."""
    x, radius = profile.arcs[:, 0], profile.arcs[:, 2]
    poses, pieces = _within_reach(leg, x - radius, x + radius)
    near, arcs = leg.at(poses), profile.arcs[pieces]
    behind, ahead = (near.onto_plane(arcs[:, :2], end, arcs[:, 2])[1] for end in arcs[:, 3:].T)
    between = (behind <= 0) & (ahead >= 0)
    poses, arcs = poses[between], arcs[between]
    if not len(poses):
        return np.empty((0, 4))
    near, (radius, low, high) = leg.at(poses), arcs[:, 2:].T
    for _ in range(_HALVINGS):
        slope = (low + high) / 2
        angle, along, rests = near.onto_plane(arcs[:, :2], slope, radius)
        low, high = np.where(along <= 0, [slope, high], [low, slope])
    return np.column_stack([poses, angle, slope, radius])[rests]
