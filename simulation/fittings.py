"""The shapes of things that are fixed to real poles, for the physics and the camera alike.

Each is a few convex prisms, which reach to the ends of the obstacle's box and no farther.
Lengths are in metres, in the pole's frame: x up it, y out from its face, and z across.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from config.pole import Pole
from config.scenario import Obstacle

Array = NDArray[np.float64]

# A prism's outline lies in its frame's x-y plane, and is drawn out along that frame's z.
ACROSS_POLE = np.eye(4)
ALONG_POLE = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]], float)
OUT_FROM_POLE = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
ROUND_SIDES = 16
# Assumed, from common sizes.
SHEET_M, CLAMP_BAND_M, CLAMP_SCREW_M = 0.003, 0.0008, 0.024
TIE_WIDTH_M, TIE_THICKNESS_M, TIE_HEAD_M = 0.0048, 0.0013, 0.006
TIE_LEAN = 0.25  # of its tail, across the pole, for each unit of its length


@dataclass(frozen=True, eq=False)
class Solid:
    outline: Array  # (corners, 2)
    span: tuple[float, float]
    frame: Array

    @property
    def corners(self) -> Array:
        points = np.array([[x, y, z] for x, y in self.outline for z in self.span])
        return points @ self.frame[:3, :3].T


@dataclass(frozen=True)
class _Box:
    low: float
    high: float
    out: float
    across: float
    pole: Pole

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def height(self) -> float:
        return self.high - self.low


def solids_of(obstacle: Obstacle, pole: Pole) -> list[Solid]:
    """For any kind but a box, whose shape is its outline."""
    (low, _), _, (high, out), _ = np.divide(obstacle.outline_mm, 1e3).tolist()
    return _SHAPES[obstacle.kind](_Box(low, high, out, obstacle.depth_mm / 1e3, pole))


def _bracket(box: _Box) -> list[Solid]:
    """An angle: a plate on the pole, with a shelf at its foot."""
    sheet = min(SHEET_M, box.height / 2, box.out / 2)
    plate = _block(box.low, box.high, 0, sheet, box.across)
    return [plate, _block(box.low, box.low + sheet, 0, box.out, box.across)]


def _bolt(box: _Box) -> list[Solid]:
    """A shank with a hexagonal head, which is as large as the box is high."""
    radius = min(box.height, box.across) / 2
    head, centre = min(0.7 * radius, box.out / 2), (box.middle, 0)
    shank = _polygon(ROUND_SIDES) * 0.55 * radius + centre
    hexagon = _polygon(6) * (box.height / 2, radius) + centre
    return [
        Solid(shank, (0, box.out - head), OUT_FROM_POLE),
        Solid(hexagon, (box.out - head, box.out), OUT_FROM_POLE),
    ]


def _hose_clamp(box: _Box) -> list[Solid]:
    """A thin band, with its screw lying across the front."""
    band, screw = min(CLAMP_BAND_M, box.out / 2), min(CLAMP_SCREW_M, box.across)
    housing = _polygon(ROUND_SIDES) * (box.height / 2, box.out / 2) + (box.middle, box.out / 2)
    ring = _ring(box, band, 0.85 * box.height)
    return [ring, Solid(housing, (-screw / 3, screw / 2), ACROSS_POLE)]


def _cable_tie(box: _Box) -> list[Solid]:
    """A strap and its head, with the uncut tail standing out."""
    strap, thickness = min(TIE_WIDTH_M, box.height), min(TIE_THICKNESS_M, box.out / 2)
    head = _block(box.low, box.high, 0, min(TIE_HEAD_M, box.out), min(TIE_HEAD_M, box.across))
    tip = min(TIE_LEAN * box.out, max(0, box.across / 2 - thickness))
    tail = np.array([[0, 0], [box.out, tip], [box.out, tip + thickness], [0, thickness]])
    span = box.middle - strap / 2, box.middle + strap / 2
    return [_ring(box, thickness, strap), head, Solid(tail, span, ALONG_POLE)]


def _ring(box: _Box, thickness: float, height: float) -> Solid:
    """All the way round the pole, and of its shape."""
    across, depth = np.divide(box.pole.size_at(box.middle * 1e3), 1e3)
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    unit = _polygon(ROUND_SIDES * 2) if box.pole.diameter_mm else square
    outline = unit * (depth / 2 + thickness, across / 2 + thickness) - (depth / 2, 0)
    return Solid(outline, (box.middle - height / 2, box.middle + height / 2), ALONG_POLE)


def _block(low: float, high: float, inner: float, outer: float, across: float) -> Solid:
    outline = np.array([[low, inner], [high, inner], [high, outer], [low, outer]])
    return Solid(outline, (-across / 2, across / 2), ACROSS_POLE)


def _polygon(sides: int) -> Array:
    turns = np.arange(sides) * math.tau / sides
    return np.column_stack([np.cos(turns), np.sin(turns)])


_SHAPES: dict[str, Callable[[_Box], list[Solid]]] = {
    "collar": lambda box: [_ring(box, box.out, box.height)],
    "bracket": _bracket,
    "bolt": _bolt,
    "hose-clamp": _hose_clamp,
    "cable-tie": _cable_tie,
}
