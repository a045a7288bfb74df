"""Turn a flight's shots into the pole's face and photographs, once it has ended."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from planning.problem import Obstacle
from runtime.inspection.shots import Shot
from runtime.inspection.stitching import stitch
from runtime.inspection.views import View
from vision.expected import Setup

SLIVER_M = 0.0015  # the map's mark for an obstacle that has not been measured


@dataclass(frozen=True)
class Photo:
    tags: dict[str, Any]
    jpeg: bytes

    @classmethod
    def of(cls, view: View, **tags: Any) -> "Photo":
        pose = view.shot.pose
        usual = {
            "height_mm": _mm(pose.height),
            "doubt_mm": _mm(pose.doubt),
            "shows_mm": (_mm(view.low), _mm(view.high)),
            "unix_s": round(view.shot.unix_s, 2),
        }
        return cls(usual | tags, view.photograph())


class Survey:
    """Its work is slow, so it is not done while the robot moves."""

    def __init__(self, setup: Setup, shots: Iterable[Shot], obstacles: Sequence[Obstacle]) -> None:
        views = (View(setup, shot) for shot in shots)
        self._views = [view for view in views if view.shows_pole]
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
        best = max(self._views, key=lambda view: view.merit(obstacle), default=None)
        if best is None or (merit := best.merit(obstacle)) == -math.inf:
            return None
        return Photo.of(best, cause="obstacle", obstacle_mm=_mm(obstacle.bottom()), merit=merit)

    def photos_every(self, interval: float) -> list[Photo]:
        """Of each multiple that the robot passed. One view may serve for several."""
        passed = [view.shot.pose.height / interval for view in self._views]
        if not passed:
            return []
        marks = interval * np.arange(math.ceil(min(passed)), max(passed))
        faults = np.array(
            [view.error_at(marks, self._obstacles) / len(view.rows) for view in self._views]
        )
        best = np.unique(faults.argmin(axis=0)[np.isfinite(faults.min(axis=0))])
        return [Photo.of(self._views[number], cause="interval") for number in best]


def findings(obstacles: Iterable[Obstacle], mapped: bool) -> list[dict[str, Any]]:
    """As at t = 0, without the room that plans keep round them, from the foot up."""
    found = []
    for obstacle in sorted((each.likeliest for each in obstacles), key=Obstacle.bottom):
        figures = {"bottom_mm": obstacle.bottom(), "speed_mm_s": obstacle.speed}
        source = "map" if mapped else "camera" if obstacle.width > SLIVER_M else "glimpse"
        if source != "glimpse":
            figures |= {"height_mm": obstacle.height, "width_mm": obstacle.width}
        if source != "map":
            figures["margin_mm"] = obstacle.margin
        found.append({"source": source} | {key: _mm(it) for key, it in figures.items()})
    return found


def _mm(metres: float) -> float:
    return round(float(metres) * 1e3, 1)
