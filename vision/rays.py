"""The rays that pass an obstacle, gathered from every pose that it was seen from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from planning.motion import Array
from vision.scan import Edge, Scan, Silhouette
from vision.sightings import PLACE_ERROR_M, Station, Track, bearing_error, leverage

SHORTEST_GAP_M = 0.03  # a shorter glimpse of pole between hidden stretches is not believed
SAME_OFFSET_M = 0.02  # an obstacle that has slid this far is seen from a new pose
VAGUEST_FOOT_M = 0.03  # beyond this doubt, a frame's silhouette may be some other obstacle's
HANGING_M = 0.08  # one that begins farther below the foot than this is a nearer obstacle's
PAST_M = 0.15  # from farther above its foot, a cut-off silhouette is some other obstacle's


@dataclass(frozen=True)
class Ray:
    """From the camera, in a frame that moves with the obstacle, its foot at x = 0."""

    x: float
    y: float
    bearing: float
    error: float  # of its bearing
    shift: float = 0.0  # the error in x, from not knowing just where the foot was

    @property
    def lands(self) -> float:
        """Where it meets the pole."""
        return self.x - self.y / math.tan(self.bearing) if self.bearing < 0 else math.inf

    @property
    def normal(self) -> Array:
        """The unit normal on the side that is farther up the pole, or farther out from it."""
        return np.array([-math.sin(self.bearing), math.cos(self.bearing)])

    @property
    def offset(self) -> float:
        """How far beyond the foot it passes."""
        return -float(self.beyond(np.zeros(2)))

    def beyond(self, points: Array) -> Array:
        return (points - (self.x, self.y)) @ self.normal

    def spread_at(self, point: Array) -> float:
        turned = self.error * math.dist(point, (self.x, self.y))
        return math.hypot(turned, self.shift * math.sin(self.bearing), PLACE_ERROR_M)


@dataclass(frozen=True)
class Rays:
    under: list[Ray] = field(default_factory=list)  # the last that reach the pole below it
    over: list[Ray] = field(default_factory=list)  # the first that reach the pole above it
    feet: list[Ray] = field(default_factory=list)  # these three graze its silhouette's edges
    lips: list[Ray] = field(default_factory=list)
    tops: list[Ray] = field(default_factory=list)


def rays_past(track: Track, stations: Sequence[Station]) -> Rays:
    """Of each kind, the middle ray from each pose in which most frames have one."""
    gathered = Rays()
    for station in stations:
        for _, scans in groupby(station, lambda s: round(track.speed * s.time_s / SAME_OFFSET_M)):
            frames = [_rays_in(track, scan) for scan in scans]
            for kind, rays in vars(gathered).items():
                seen = [each[kind] for each in frames if kind in each]
                seen.sort(key=lambda ray: ray.offset)
                if 2 * len(seen) > len(frames):
                    rays.append(seen[(len(seen) - (kind == "under")) // 2])  # of two, the warier
    return gathered


def _rays_in(track: Track, scan: Scan) -> dict[str, Ray]:
    view, foot, error = scan.viewpoint, track.at(scan.time_s), bearing_error(scan)
    if (shift := track.error_at(scan.time_s)) > VAGUEST_FOOT_M:
        return {}
    slack = 3 * math.hypot(shift, leverage(scan, foot) * error)
    silhouette = _silhouette_at(scan, foot, slack)
    if silhouette and silhouette.foot and not scan.moving:
        # Measured from the foot in the same frame, most of the pose's error cancels.
        seen = float(view.pole_at(silhouette.foot.bearing))
        if abs(seen - foot) < slack and math.sin(silhouette.foot.bearing) > -0.995:
            foot, shift = seen, leverage(scan, foot) * silhouette.foot.doubt

    def ray(edge: Edge) -> Ray:
        return Ray(view.x - foot, view.y, edge.bearing, math.hypot(error, edge.doubt), shift)

    found = {}
    for span in (span for span in scan.spans if span.bare):
        first, last = ray(Edge(span.low, 0.0)), ray(Edge(span.high, 0.0))
        if first.lands < -slack and last.lands > slack:
            return {}  # this frame missed the obstacle
        if first.lands < 0 and last.lands <= slack:
            found["under"] = last
        elif last.lands - first.lands > SHORTEST_GAP_M and first.lands > 0:
            found["over"] = first
            break
    if silhouette:
        edges = {"feet": silhouette.foot, "lips": silhouette.lip, "tops": silhouette.top}
        found |= {kind: ray(edge) for kind, edge in edges.items() if edge}
    if "over" in found and "tops" in found and found["tops"].lands < found["over"].lands - slack:
        del found["tops"]  # what seemed to be pole beyond it was too short to be believed
    return found


def _silhouette_at(scan: Scan, foot: float, slack: float) -> Silhouette | None:
    """The one that hides the pole at `foot`, or that is cut off by the picture's end above it."""
    view = scan.viewpoint
    low, high = view.bearing_to(np.array([foot - slack, foot + slack]), 0.0)
    met = [each for each in scan.silhouettes if each.high > low]
    if not met:
        return None
    if met[0].low < high:
        return met[0] if view.pole_at(met[0].low) > foot - slack - HANGING_M else None
    cut_off = not any(span.bare and span.low < met[0].low for span in scan.spans)
    return met[0] if cut_off and view.x < foot + PAST_M else None
