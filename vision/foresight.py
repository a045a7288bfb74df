"""What the camera would show from each of many poses."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from config.camera import Camera
from planning.motion import Array
from planning.outline import Outline
from planning.problem import Obstacle
from vision.expected import BODY_PAD
from vision.lens import Viewpoint, viewpoints

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Prospects:
    """Columns, with a row for each pose: the camera's place, and the bearings that it shows."""

    x: Array
    y: Array
    lowest: Array
    highest: Array

    @classmethod
    def of(cls, outline: Outline, camera: Camera, half_field: float, frames: Array) -> Self:
        """From the bodies' frames, (poses, 5, 3). What the robot hides is left out."""
        x, y, axis = viewpoints(camera, frames[:, 0]).T[..., None]
        highest = axis + half_field - BODY_PAD
        others = [part.body > 0 for part in outline.parts]
        corners = outline.corners(frames)[:, others] @ (1, 1j) - (x + 1j * y)[..., None]
        bearings = np.angle(corners)
        in_front = (corners.real > 0).any(axis=2) & (bearings.min(axis=2) < highest + 3 * BODY_PAD)
        hidden_to = np.where(in_front, bearings.max(axis=2), -math.pi / 2).max(axis=1)
        lowest = np.maximum(hidden_to[:, None], axis - half_field) + 2 * BODY_PAD
        return cls(x, y, lowest, highest)

    @property
    def views(self) -> Viewpoint:
        return Viewpoint(self.x, self.y, 0.0)  # type: ignore[arg-type]

    def only(self, chosen: Mask, rise: float = 0.0) -> Self:
        x, *others = (column[chosen] for column in astuple(self))
        return type(self)(x + rise, *others)

    def distance_to(self, places: Iterable[tuple[float, float]]) -> Array:
        """Of each camera from the nearest of these."""
        x, y = np.reshape(list(places), (-1, 2)).T
        return np.asarray(np.hypot(self.x - x, self.y - y).min(axis=1, initial=math.inf))

    def shown(self, places: Array, boxes: Iterable[Obstacle] = (), time_s: float = 0.0) -> Mask:
        """Which places on the pole each would show past these boxes, (poses, places)."""
        bearings = self.views.bearing_to(places, 0.0)
        shown = (bearings > self.lowest) & (bearings < self.highest)
        for box in boxes:
            along, out = np.transpose(box.outline)
            hidden = self.views.bearing_to(along + box.speed * time_s, out)
            low, high = hidden.min(axis=1)[:, None], hidden.max(axis=1)[:, None]
            shown &= (bearings < low) | (bearings > high)
        return np.asarray(shown)
