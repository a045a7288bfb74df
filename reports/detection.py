"""Measure obstacles in saved pictures, and draw what was found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from planning.kinematics import Chain
from planning.motion import Array
from planning.problem import Stance
from runtime.lengths import in_mm
from vision.coverage import CELL_M, middles
from vision.expected import Setup, half_widths
from vision.flaws import exposure_flaw, thumbnail
from vision.lens import MIDDLE_COLUMN, Image, Lens
from vision.map import Map
from vision.perception import Percept, Shot, perceive
from vision.scan import Scan
from vision.sightings import Sighting

GRIP_AT_M = 1.0  # anywhere would do: results are given from the grip
LEAST_POLE = np.radians(5)  # of the picture, for the pole to count as found
BORDER = math.radians(2)  # a silhouette that ends this near the picture's top runs out of it
MOST_MISS = 0.2  # the chance of overlooking the smallest fitting, on pole that is called bare
REACH_M = 2.0  # pictures from one grip show no more pole
NO_POLE = "no pole where the pose puts it; check --pole-size and --joints"
GREEN, RED, WHITE = (80, 220, 80), (60, 60, 255), (255, 255, 255)


@dataclass(frozen=True)
class Finding:
    distance_mm: float  # from the grip up to the obstacle's underside
    width_mm: float | None
    width_is_at_least: bool


@dataclass(frozen=True, eq=False)
class Reading:
    """What one picture shows."""

    bare_to_mm: float | None  # by it and those before it; None if it does not show the pole
    findings: tuple[Finding, ...]
    annotated: Image
    problem: str | None = None  # why it is no evidence


def frames_for(setup: Setup, joints_deg: Sequence[float] | None) -> Array:
    """With joint angles, g2 holds; without, g1 holds and is the upper gripper."""
    chain = Chain.of(setup.robot)
    if joints_deg is not None:
        return chain.frames(np.radians(joints_deg), 1, GRIP_AT_M)
    stride = float(np.mean(setup.robot.gait.stride_mm)) / 1e3
    return chain.frames(chain.seated(Stance(GRIP_AT_M, GRIP_AT_M - stride)), 0, GRIP_AT_M)


class Survey:
    """Takes in saved pictures one after another, as a climb takes in its frames."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self.map = setup, Map.start(0.0)
        self._nearest: float | None = None  # the first picture shows no lower

    def read(self, image: Image, frames: Array, time_s: float) -> Reading:
        lens = self._setup.lens
        picture, flaw = lens.straighten(image), exposure_flaw(thumbnail(image))
        if small := lens.too_small(image.shape[1::-1]):
            return Reading(None, (), _label(picture, "too small", 20), small)
        shot = Shot(image, frames, time_s, moving=False)
        seen = Percept(self.map, flaw=flaw) if flaw else perceive(self._setup, self.map, shot)
        spans = seen.scan.spans if (scan := seen.scan) else []
        bare = sum(span.high - span.low for span in spans if span.bare)
        if not scan or seen.map.aim is None or bare < LEAST_POLE:
            problem = seen.flaw.value if seen.flaw else NO_POLE
            return Reading(None, (), _label(picture, "no pole found", 20), problem)
        self.map = seen.map
        if self._nearest is None:
            self._nearest = float(scan.viewpoint.pole_at(scan.spans[0].low))
        findings, annotated = [], _mark(self._setup, picture, scan)
        for sighting in scan.sightings:
            if sighting.under is not None:
                findings.append(_finding(sighting, lens))
                row = round(float(lens.row(sighting.low)))
                annotated = _label(annotated, f"{findings[-1].distance_mm:.0f} mm", row)
        bare_to = self._bare_to(self._nearest, time_s)
        return Reading(in_mm(bare_to - GRIP_AT_M), tuple(findings), annotated)

    def _bare_to(self, nearest: float, time_s: float) -> float:
        """Up to the first obstacle, or the first place where one could well have been missed."""
        places = middles(nearest + 2 * CELL_M, nearest + REACH_M)
        doubted = places[self.map.coverage.at(places) > math.log(MOST_MISS)]
        ends = [doubted.min(initial=places[-1]) - CELL_M / 2]
        for belief in self.map.beliefs:
            ends += [belief.track.at(time_s), belief.likeliest.bottom(time_s)]
        return min(ends)


def _finding(sighting: Sighting, lens: Lens) -> Finding:
    """The width is that of a level underside, as far as the picture shows it."""
    foot, view, lip = sighting.place, sighting.view, sighting.lip
    cut_off = not lip and sighting.high > lens.half_field - BORDER
    if foot <= view.x or not (lip or cut_off):
        return Finding(in_mm(foot - GRIP_AT_M), None, False)
    end = view.axis + (lip.angle if lip else sighting.high)
    width = view.y + (foot - view.x) * math.tan(end)
    return Finding(in_mm(foot - GRIP_AT_M), in_mm(width), bool(cut_off))


def _mark(setup: Setup, picture: Image, scan: Scan) -> Image:
    """Outline the pole in green where it is seen, and in red where it is hidden."""
    marked = picture.copy()
    half_width = half_widths(setup.lens, setup.pole, scan.viewpoint)
    for span in scan.spans:
        bearings = np.subtract([span.low, span.high], scan.viewpoint.axis)
        rows = np.rint(setup.lens.row(bearings))
        near, far = half_width[rows.astype(int)] + 3
        columns = np.add([-near, near, far, -far], MIDDLE_COLUMN)
        corners = np.column_stack([columns, rows.repeat(2)])
        outline = corners.round().astype(np.int32)
        cv2.polylines(marked, [outline], True, GREEN if span.bare else RED, 2)
    return marked


def _label(picture: Image, text: str, row: int) -> Image:
    labelled, font = picture.copy(), cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(text, font, 0.6, 1)
    cv2.rectangle(labelled, (2, row - height - 3), (width + 8, row + 4), (0, 0, 0), cv2.FILLED)
    cv2.putText(labelled, text, (5, row), font, 0.6, WHITE, 1, cv2.LINE_AA)
    return labelled
