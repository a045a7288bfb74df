"""An obstacle's outline, from the rays that graze it on their way to the pole.

A ray that reaches the pole has passed through free space. Such rays from several poses fence an
obstacle in, and those that clear its top cross at its upper outer corner.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

import cv2
import numpy as np

from planning.motion import Array
from planning.problem import Point
from vision.scan import Scan, Span
from vision.sightings import PLACE_ERROR_M, RESTING_ERROR, Station, Track, bearing_error, leverage

FENCE_M = 0.6  # the fence starts as a square of this half-size about the obstacle's foot
OVERHANG_M = 0.03  # until its underside is seen, an obstacle may hang this far below its foot
LEVEL_M = 0.008  # an underside that hides no more of the pole than this does not hang
SHORTEST_GAP_M = 0.03  # a shorter glimpse of pole between hidden stretches is not believed
LEAST_CROSSING = math.radians(7)  # between two rays, for their crossing to be worth having
CLEAR_EDGE = 0.3  # the mean strength, over the views, of the underside's outer edge
OUTDONE = 0.3  # of the best edge's strength: one under the top corner is then not believed
LEAST_SIZE_M = 0.002
SIDE_VIEW_M, BELIED_M = 0.2, 0.025


@dataclass(frozen=True)
class Ray:
    """From the camera to the pole, in a frame that moves with the obstacle, its foot at x = 0."""

    x: float
    y: float
    lands: float
    error: float  # of its bearing
    grazes: bool = True  # it is known to touch the obstacle, not merely to miss it

    @property
    def bearing(self) -> float:
        return math.atan2(-self.y, self.lands - self.x)

    @property
    def normal(self) -> Array:
        """The unit normal on the side that is farther up the pole."""
        return np.array([-math.sin(self.bearing), math.cos(self.bearing)])

    def beyond(self, points: Array) -> Array:
        return (points - (self.x, self.y)) @ self.normal

    def spread_at(self, point: Array) -> float:
        return math.hypot(self.error * math.dist(point, (self.x, self.y)), PLACE_ERROR_M)


@dataclass(frozen=True)
class Shape:
    """Measured from the foot of the underside."""

    height: float
    width: float
    error: float  # one standard deviation of either
    fence_error: float
    fence: tuple[Point, ...]  # a convex outline holding all that has not been seen to be free


def measure(track: Track, stations: Sequence[Station], room: float) -> Shape | None:
    """The tracked obstacle's shape, or None until rays over it have crossed.

    The next obstacle begins `room` above this one.
    """
    under, over = _rays(track, stations)
    over = [ray for ray in over if not _is_belied(ray, over)]
    found = _corner([ray for ray in over if ray.grazes and ray.lands < room])
    if found is None:
        return None
    (height, width), error = found
    fence = np.array([[-1, 0], [-1, 1], [1, 1], [1, 0]]) * FENCE_M
    for rays, side in ((under, -1), (over, 1)):
        for ray in rays:
            # The planner's margin allows for a resting ray's error; a moving one needs more.
            slack = 2 * (ray.error - RESTING_ERROR) * math.hypot(ray.x, ray.y)
            fence = clip(fence, side * ray.beyond(fence) - slack)
    # A ray that passes well clear of the fence has grazed some other obstacle.
    touching = [ray for ray in under if ray.grazes and (ray.beyond(fence) < BELIED_M).any()]
    steep = [ray.lands for ray in touching if ray.bearing < -math.pi / 4]
    if not steep:
        fence = clip(fence, -OVERHANG_M - fence[:, 0])
    if len(fence) < 3:
        return None
    outs = np.arange(max(width - 2 * error, 0.005), fence[:, 1].max() + 0.004, 0.001)
    lips = _lips(track, stations, outs)
    if lips.max(initial=0.0) > CLEAR_EDGE:
        tops = (lips >= np.roll(lips, 1)) & (lips >= np.roll(lips, -1))
        outermost = outs[tops & (lips > 0.8 * lips.max())][-1]
        fence = clip(fence, fence[:, 1] - max(outermost, width))
        if min(steep, default=0.0) > -LEVEL_M:
            fence = clip(fence, -fence[:, 0])
        if lips[outs < width + 2 * error].max(initial=0.0) < OUTDONE * lips.max():
            width = min(outs[lips.argmax()], fence[:, 1].max())  # it tapers upward
    box = np.array([[0, 0], [0, width], [height, width]])
    fence_error = max(error / 2, min(ray.spread_at(box[2]) for ray in over))
    return Shape(float(height), float(width), error, fence_error, hull(np.vstack([fence, box])))


def _is_belied(ray: Ray, others: Sequence[Ray]) -> bool:
    """Whether a side view saw the pole hidden where `ray` would leave nothing to hide it.

    Part of an obstacle can look like the pole. Of two views that disagree, the warier stands.
    """
    if ray.x >= 0:
        return False
    behind = np.array(
        [[ray.lands, 0], [-OVERHANG_M, ray.y * (ray.lands + OVERHANG_M) / (ray.lands - ray.x)]]
    )
    return any(
        other.beyond(behind).max() < -BELIED_M
        for other in others
        if other.grazes and other.y > SIDE_VIEW_M and other.error <= RESTING_ERROR
    )


def clip(polygon: Array, excess: Array) -> Array:
    """The part of a convex polygon in which a linear function, given at its corners, is below 0."""
    kept = []
    for a in range(len(polygon)):
        b = (a + 1) % len(polygon)
        if excess[a] <= 0:
            kept.append(polygon[a])
        if (excess[a] <= 0) != (excess[b] <= 0):
            share = excess[a] / (excess[a] - excess[b])
            kept.append(polygon[a] + share * (polygon[b] - polygon[a]))
    return np.array(kept).reshape(-1, 2)


def hull(points: Array) -> tuple[Point, ...]:
    corners = cv2.approxPolyDP(cv2.convexHull(points.astype(np.float32)), 0.0003, True)
    return tuple((x, y) for x, y in corners.reshape(-1, 2).tolist())


def _rays(track: Track, stations: Sequence[Station]) -> tuple[list[Ray], list[Ray]]:
    """The middle ray under the obstacle and over it, from each pose relative to it."""
    under: list[Ray] = []
    over: list[Ray] = []
    for station in stations:
        for _, scans in groupby(station, lambda scan: round(track.speed * scan.time_s / 0.02)):
            pairs = [_rays_in(track, scan) for scan in scans]
            for side, rays in enumerate((under, over)):
                seen = sorted(filter(None, (pair[side] for pair in pairs)), key=lambda r: r.lands)
                if 2 * len(seen) > len(pairs):
                    rays.append(seen[(len(seen) - 1 + side) // 2])
    return under, over


def _rays_in(track: Track, scan: Scan) -> tuple[Ray | None, Ray | None]:
    view, foot = scan.viewpoint, track.at(scan.time_s)
    slack = 3 * math.hypot(track.error_at(scan.time_s), leverage(scan, foot) * bearing_error(scan))

    def lands(bearing: float) -> float:
        return float(view.pole_at(bearing)) - foot

    def ray(bearing: float, grazes: bool = True) -> Ray:
        return Ray(view.x - foot, view.y, lands(bearing), bearing_error(scan), grazes)

    def hidden_beside(span: Span, bearing: float) -> bool:
        return any(bearing in (other.low, other.high) for other in scan.spans if other is not span)

    under = over = None
    for span in scan.spans:
        low, high = lands(span.low), lands(span.high)
        if not span.bare:
            continue
        if low < -slack and high > slack:
            return None, None  # this frame missed the obstacle
        if low < 0 and high <= slack:
            under = ray(span.high, hidden_beside(span, span.high))
        elif high - low > SHORTEST_GAP_M and low > 0:
            over = ray(span.low, hidden_beside(span, span.low))
            break
    return under, over


def _corner(rays: Sequence[Ray]) -> tuple[Array, float] | None:
    """The point on which most rays agree, and its error."""
    best: list[Ray] = []
    best_score = 0.0
    for a, b in combinations(rays, 2):
        if abs(a.bearing - b.bearing) < LEAST_CROSSING:
            continue
        point, error = _crossing([a, b], np.zeros(2))
        if point.min() < -3 * error or error > 0.02:
            continue
        agreeing = [ray for ray in rays if abs(ray.beyond(point)) < 2.5 * ray.spread_at(point)]
        score = sum(1 / ray.spread_at(point) for ray in agreeing)
        if score > best_score:
            best, best_score = agreeing, score
    if not best:
        return None
    point, error = _crossing(best, _crossing(best, np.zeros(2))[0])
    return np.maximum(point, LEAST_SIZE_M), error


def _crossing(rays: Sequence[Ray], near: Array) -> tuple[Array, float]:
    normals = np.array([ray.normal / ray.spread_at(near) for ray in rays])
    covariance = np.linalg.inv(normals.T @ normals)
    offsets = (normals * [(ray.x, ray.y) for ray in rays]).sum(axis=1)
    return covariance @ normals.T @ offsets, math.sqrt(covariance.diagonal().max())


def _lips(track: Track, stations: Sequence[Station], outs: Array) -> Array:
    """How well the views from below agree that a level underside ends at each of `outs`."""
    total, views = np.zeros_like(outs), np.zeros_like(outs)
    for station in stations:
        scans = [
            scan for scan in station[-3:] if 0.04 < track.at(scan.time_s) - scan.viewpoint.x < 0.7
        ]
        for scan in scans:
            if scan.moving or not scan.edges:
                continue
            bearings = scan.viewpoint.bearing_to(track.at(scan.time_s), outs)[:, None]
            (edges, strengths), (lows, highs) = np.transpose(scan.edges), np.transpose(scan.field)
            reach = math.hypot(track.at(scan.time_s) - scan.viewpoint.x, scan.viewpoint.y)
            near = np.exp(-0.5 * ((bearings - edges) / (1.5 * RESTING_ERROR + 0.002 / reach)) ** 2)
            searched = ((bearings > lows) & (bearings < highs)).any(axis=1)
            support = (near * np.minimum(strengths, 1.0)).max(axis=1)
            total += searched * np.log(support + 0.05) / len(scans)
            views += searched / len(scans)
    return np.where(views > 1.9, np.exp(total / np.maximum(views, 1)), 0.0)
