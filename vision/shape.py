"""An obstacle's size and outline, from the rays that pass it.

A ray that reaches the pole, or the background, has passed through free space. Such
rays fence an obstacle in, and those that graze it give the box that it most likely is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from planning.motion import Array
from planning.problem import Point
from vision.fitting import CONFIDENT, Verdict
from vision.sightings import PLACE_ERROR_M, RESTING_ERROR, Edge, Sighting, Track, by_pose

FENCE_M = 0.6  # the fence starts this far above the foot, and this far out
OVERHANG_M = 0.03  # an obstacle may hang this far below its foot
UNSEEN_M = 0.05  # the length of a part too thin to show: a cable tie's tail, or a bolt's shank
SURE_M = 0.006  # a size that is known this well needs no more looks for its own sake
SAME_OFFSET_M = 0.02  # an obstacle that has slid this far is seen from a new pose
AGREEMENT = 2.5  # standard deviations
TAPER_M = 0.015  # a steep ray that clears the box by this much has grazed something else
STEEP = math.radians(-45)
# The most that one ray counts against a box. Of two that disagree, the warier stands.
PIERCED, CLEARED, STRAY_LIP = 3.5, 5.0, 2.0
SIZES = 0.002 + 0.4 * np.linspace(0, 1, 90) ** 1.6
BOXES = np.stack(np.meshgrid(SIZES, SIZES), axis=-1).reshape(-1, 2)  # heights and widths
ODDNESS = np.log(BOXES[:, 0] / BOXES[:, 1]) ** 2 / 8  # against a box, before any ray


@dataclass(frozen=True)
class Shape:
    """Measured from the foot."""

    height: float
    width: float
    error: float  # one standard deviation of either
    fence_error: float
    fence: tuple[Point, ...]  # a convex outline of all that has not been seen to be free
    bottom: float = 0.0  # of the likeliest box, where the fitting network has placed that

    @property
    def area(self) -> float:
        return cv2.contourArea(np.array(self.fence, np.float32))


@dataclass(frozen=True)
class Ray:
    """From the camera, in a frame that moves with the obstacle, its foot at x = 0."""

    x: float
    y: float
    bearing: float
    error: float  # of its bearing

    def beyond(self, points: Array) -> Array:
        """How far points are on the side that is farther up the pole, or farther out."""
        normal = -math.sin(self.bearing), math.cos(self.bearing)
        return np.asarray(points @ normal - (self.x * normal[0] + self.y * normal[1]))

    @property
    def spread(self) -> float:
        return math.hypot(self.error * math.hypot(self.x, self.y), PLACE_ERROR_M)


def measure(track: Track, sightings: Sequence[Sighting]) -> Shape | None:
    """None until the pole has been seen behind it."""
    rays = _rays(track, sightings)
    if not rays["over"]:
        return None
    # A ray that skims the pole may have been held up by the next obstacle.
    tops = [ray for ray in rays["top"] if ray.beyond(np.array([FENCE_M / 2, 0])) > 0]
    tops = tops or rays["top"] or rays["over"]
    corner, error = _likeliest_box(tops, rays["lip"], rays["over"])
    box = np.array([[0, 0], [0, corner[1]], corner, [corner[0], 0]])
    fence = np.array([[-OVERHANG_M, 0], [-OVERHANG_M, FENCE_M], [FENCE_M] * 2, [FENCE_M, 0]])
    for side, some in ((-1, rays["under"]), (1, rays["over"] + rays["top"])):
        for ray in some:
            # One that would cut the box may have taken a part of the obstacle for the pole.
            cut = (side * ray.beyond(box)).max()
            slack = 2 * max(ray.error - RESTING_ERROR, 0) * math.hypot(ray.x, ray.y)
            slack += (cut + TAPER_M) * (cut >= AGREEMENT * ray.spread)
            fence = _clip(fence, side * ray.beyond(fence) - slack)
    height, width = corner.tolist()
    steepest = min(tops, key=lambda ray: ray.bearing)
    if steepest.bearing < STEEP and steepest.beyond(corner) < -TAPER_M:
        height = float(fence[:, 0].max(initial=height))
    base = 0.0 if rays["lip"] else min(_lowest_base(track, sightings), 0.0)
    unseen = [[base, 0], [base, UNSEEN_M], [min(height, UNSEEN_M / 2), UNSEEN_M]]
    fence_error = min(ray.spread for ray in rays["over"])
    return Shape(height, width, error, fence_error, _hull(np.vstack([fence, box, unseen])))


def with_verdict(shape: Shape, verdict: Verdict, foot: float) -> Shape:
    """The fence takes in the network's extent. The size is that, unless the rays are surer."""
    likeliest, utmost = verdict.likeliest, verdict.utmost
    corners = [
        (along - foot, out)
        for extent in (likeliest, utmost)
        for along in (extent.bottom, extent.top)
        for out in (0.0, extent.width)
    ]
    shape = replace(shape, fence=_hull(np.vstack([shape.fence, corners])))
    if shape.error < SURE_M and verdict.confidence <= CONFIDENT:
        return shape
    height, width = np.maximum((likeliest.top - likeliest.bottom, likeliest.width), SIZES[0])
    error = min(shape.error, SURE_M / 2 / max(verdict.confidence, 0.25))
    bottom = likeliest.bottom - foot
    return replace(shape, height=float(height), width=float(width), error=error, bottom=bottom)


def _lowest_base(track: Track, sightings: Sequence[Sighting]) -> float:
    """What was taken for the foot may be a head on a thin shank, which is fixed lower down.

    Its place then changes with the slant of the view, so views that agree rule that out.
    """
    seen = [
        ((each.place - each.view.x) / each.view.y, each.place - track.at(each.time_s), each)
        for each in sightings
        if each.under is not None
    ]
    slant, place, steepest = min(seen, key=lambda each: each[0], default=(0.0, 0.0, None))
    shanks = [
        (abs(other - place) + math.hypot(each.place_error, steepest.place_error)) / (more - slant)
        for more, other, each in seen
        if steepest and more > slant
    ]
    shank = min([UNSEEN_M, *shanks])
    # A steeper view of all that stretch would have shown such a head lower down.
    for each in sightings:
        foot = track.at(each.time_s)
        if each.place - foot < place - slant * shank + UNSEEN_M / 2:
            slant = min(slant, (foot - each.view.x) / each.view.y)
    return place - max(slant, 0.0) * shank


def _rays(track: Track, sightings: Sequence[Sighting]) -> dict[str, list[Ray]]:
    """Of each kind, from the last frame of each pose."""
    latest = {
        (number, round(track.speed * each.time_s / SAME_OFFSET_M)): each
        for number, group in enumerate(by_pose(sightings))
        for each in group
    }
    rays: dict[str, list[Ray]] = {kind: [] for kind in ("under", "over", "lip", "top")}
    for each in latest.values():
        view, foot = each.view, track.at(each.time_s)
        # Measured from the foot in the same frame, most of the pose's error cancels.
        if each.foot and abs(each.place - foot) < AGREEMENT * each.place_error:
            foot = each.place
        for kind, found in rays.items():
            if (edge := getattr(each, kind)) is not None:
                edge = edge if isinstance(edge, Edge) else Edge(edge, 0.0)
                error = math.hypot(each.error, edge.doubt)
                found.append(Ray(view.x - foot, view.y, view.axis + edge.angle, error))
    return rays


def _likeliest_box(
    tops: Sequence[Ray], lips: Sequence[Ray], overs: Sequence[Ray]
) -> tuple[Array, float]:
    """Its height and width, and the greater of their standard deviations."""
    costs, lower_corners = ODDNESS.copy(), BOXES * (0, 1)
    for ray in tops:
        misfit = ray.beyond(BOXES if ray.bearing < 0 else lower_corners) / ray.spread
        costs += np.minimum(misfit**2 / 2, np.where(misfit > 0, PIERCED, CLEARED))
    for ray in overs:
        costs += np.minimum((ray.beyond(BOXES).clip(0) / ray.spread) ** 2 / 2, PIERCED)
    for ray in lips:
        costs += np.minimum((ray.beyond(lower_corners) / ray.spread) ** 2 / 2, STRAY_LIP)
    chances = np.exp(costs.min() - costs) * (costs < costs.min() + STRAY_LIP)
    mean = np.average(BOXES, axis=0, weights=chances)
    variance = np.average((BOXES - mean) ** 2, axis=0, weights=chances)
    nearest = BOXES[chances > 0][np.square(BOXES[chances > 0] - mean).sum(axis=1).argmin()]
    error = math.hypot(math.sqrt(variance.max()), PLACE_ERROR_M)
    return (mean if error < SURE_M else nearest), error


def _clip(polygon: Array, excess: Array) -> Array:
    """The part of a convex polygon where a linear function, given at its corners, is below 0."""
    kept = []
    for a, b in enumerate(np.roll(range(len(polygon)), -1)):
        if excess[a] <= 0:
            kept.append(polygon[a])
        if (excess[a] <= 0) != (excess[b] <= 0):
            share = excess[a] / (excess[a] - excess[b])
            kept.append(polygon[a] + share * (polygon[b] - polygon[a]))
    return np.array(kept).reshape(-1, 2)


def _hull(points: Array) -> tuple[Point, ...]:
    corners = cv2.approxPolyDP(cv2.convexHull(points.astype(np.float32)), 0.0003, True)
    return tuple((round(x, 4), round(y, 4)) for x, y in corners.reshape(-1, 2).tolist())
