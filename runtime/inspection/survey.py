"""Turn an ended flight's shots into the pole's face and photographs."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from config.scenario import Pole
from planning.motion import Array
from planning.problem import Obstacle
from runtime.inspection.shots import Shot
from runtime.inspection.strip import PX_PER_MM, QUALITY_PER_HALVING
from runtime.inspection.views import View, steadied
from runtime.lengths import in_mm
from vision.expected import Setup
from vision.lens import Image

SLIVER_M = 0.0015  # the map's mark for an obstacle that has not been measured
PX_PER_M = 1e3 * PX_PER_MM
AIMS = np.radians(np.linspace(-1.2, 1.2, 25))  # the errors of the camera that are tried
AIM_PRIOR = 2 / math.radians(0.5) ** 2  # the gain in correlation that an aim must bring
SURER = 0.7  # a view is compared with those that an error of aim moves by this share as much
NEIGHBOURS = 30  # and that begin within so many of it, up the pole
DETAIL_MM = 4, 14  # the blurs whose difference is a face's detail
LEVELLING_M = 0.1  # over which a step in exposure is spread


@dataclass(frozen=True)
class Photo:
    tags: dict[str, Any]
    jpeg: bytes

    @classmethod
    def of(cls, view: View, **tags: Any) -> "Photo":
        pose = view.shot.pose
        usual = {
            "height_mm": in_mm(pose.height),
            "doubt_mm": in_mm(pose.doubt),
            "shows_mm": (in_mm(view.low), in_mm(view.high)),
            "unix_s": round(view.shot.unix_s, 2),
        }
        return cls(usual | tags, view.photograph())


class Survey:
    """Its work is slow, so it is not done while the robot moves."""

    def __init__(self, setup: Setup, shots: Sequence[Shot], obstacles: Sequence[Obstacle]) -> None:
        self._views = [view for view in steadied(setup, shots) if view.shows_pole]
        self._pole = setup.pole
        self._obstacles = [each.likeliest for each in obstacles]

    def face(self) -> bytes | None:
        """As PNG, if any of the pole was seen."""
        if not self._views:
            return None
        face = stitch(self._views, self._pole, self._obstacles)
        return cv2.imencode(".png", face)[1].tobytes()

    def photo_of(self, obstacle: Obstacle) -> Photo | None:
        obstacle = obstacle.likeliest
        merits = [view.merit(obstacle) for view in self._views]
        if (merit := max(merits, default=-math.inf)) == -math.inf:
            return None
        best, foot_mm = self._views[merits.index(merit)], in_mm(obstacle.bottom())
        return Photo.of(best, cause="obstacle", obstacle_mm=foot_mm, merit=merit)

    def photos_every(self, interval: float) -> list[Photo]:
        """Of each multiple that the robot passed. One view may serve for several."""
        passed = [view.shot.pose.height / interval for view in self._views]
        if not passed:
            return []
        marks = interval * np.arange(math.ceil(min(passed)), max(passed))
        errors = [view.error_at(marks, self._obstacles) / len(view.rows) for view in self._views]
        faults = np.array(errors)
        best = np.unique(faults.argmin(axis=0)[np.isfinite(faults.min(axis=0))])
        return [Photo.of(self._views[number], cause="interval") for number in best]


def findings(obstacles: Iterable[Obstacle], mapped: bool) -> list[dict[str, Any]]:
    """As at t = 0, without the room that plans keep round them, from the foot up."""
    found = []
    for obstacle in sorted((each.likeliest for each in obstacles), key=Obstacle.bottom):
        source = "map" if mapped else "camera" if obstacle.width > SLIVER_M else "glimpse"
        figures: dict[str, Any] = {"source": source}
        figures["bottom_mm"] = in_mm(obstacle.bottom())
        figures["speed_mm_s"] = in_mm(obstacle.speed)
        if source != "glimpse":
            figures["height_mm"] = in_mm(obstacle.height)
            figures["width_mm"] = in_mm(obstacle.width)
        if source != "map":
            figures["margin_mm"] = in_mm(obstacle.margin)
        found.append(figures)
    return found


def stitch(views: Sequence[View], pole: Pole, obstacles: Sequence[Obstacle]) -> Image:
    """The face in the form that `strip` describes, with blue first."""
    top = max(view.high for view in views)
    heights = np.arange(0.5, top * PX_PER_M) / PX_PER_M
    width = max(pole.size_at(end)[0] for end in (0, pole.length_mm)) * PX_PER_MM
    across = (np.arange(0.5, width) - width / 2) / PX_PER_M
    errors = np.full(len(heights), math.inf)
    sources = np.full(len(heights), -1)
    for number, view in enumerate(views):
        own = view.error_at(heights, obstacles)
        sources[own < errors] = number
        errors = np.minimum(errors, own)

    aim = _likeliest_aim(views, pole, obstacles)
    face = np.zeros((len(heights), len(across), 3), np.uint8)
    for number in np.unique(sources[sources >= 0]):
        rows = sources == number
        (face[rows],) = views[number].unrolled(heights[rows], across, [aim])
    quality = np.clip(-QUALITY_PER_HALVING * np.log2(errors), 1, 255) * (sources >= 0)
    alpha = np.repeat(quality.astype(np.uint8)[:, None], len(across), axis=1)
    return np.dstack([_levelled(face, sources), alpha])


def _likeliest_aim(views: Sequence[View], pole: Pole, obstacles: Sequence[Obstacle]) -> float:
    """The camera's error, by which far views best agree with near ones of the same places."""
    across = np.linspace(-1, 1, 5) * pole.size_mm[0] / 3e3
    fits, earlier = -AIM_PRIOR * AIMS**2, deque[tuple[Array, ...]](maxlen=NEIGHBOURS)
    for view in sorted(views, key=lambda view: view.low):
        # A detail is taken with its surroundings, which at the near end the robot hides.
        places_mm = np.arange(math.floor(view.low * 1e3), view.high * 1e3 + 3 * DETAIL_MM[1])
        spreads = view.error_at(places_mm / 1e3, obstacles) / view.aim_sigma
        spreads[: DETAIL_MM[1]] = math.inf
        details = _details(view.unrolled(places_mm / 1e3, across, AIMS))
        for other_mm, other_spreads, other_details in earlier:
            _, own, other = np.intersect1d(places_mm, other_mm, return_indices=True)
            surer, vaguer = np.sort([spreads[own], other_spreads[other]], axis=0)
            telling = np.isfinite(vaguer) & (surer < SURER * vaguer)
            tries = details[:, own[telling]], other_details[:, other[telling]]
            fits += list(map(_correlation, *tries))
        earlier.append((places_mm, spreads, details))
    return float(AIMS[fits.argmax()])


def _details(faces: Sequence[Image]) -> Array:
    """Along each face, without the noise or the light's slow changes."""
    shades = np.log(np.reshape(faces, (len(faces), len(faces[0]), -1)) + np.float32(10))
    fine, slow = (cv2.GaussianBlur(shades, (0, 1), mm) for mm in DETAIL_MM)
    return np.subtract(fine, slow)


def _correlation(one: Array, other: Array) -> float:
    """Near zero for a plain face, or a short one."""
    noise = 1e-4 * one.size + 0.1
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + noise))


def _levelled(face: Image, sources: Array) -> Image:
    """A change of exposure from one view to the next would pass for a stain."""
    shades = np.log(np.median(face, axis=1).mean(axis=1) + 1)
    seams = (np.diff(sources) != 0) & (sources[1:] >= 0) & (sources[:-1] >= 0)
    steps = np.cumsum(np.append(0, np.diff(shades) * seams))[:, None]
    spread = cv2.GaussianBlur(steps, (1, 0), 0, sigmaY=LEVELLING_M * PX_PER_M)
    gains = np.exp(spread - steps)[..., None].astype(np.float32)
    return np.clip(face * gains, 0, 255).astype(np.uint8)
