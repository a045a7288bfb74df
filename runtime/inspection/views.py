"""What one shot shows of the pole: which heights, how well, and their pixels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from planning.kinematics import wrapped
from planning.motion import Array
from planning.problem import Obstacle
from runtime.inspection.shots import Shot
from vision.edges import PoleEdges, find_edges
from vision.expected import Setup, expect
from vision.lens import MIDDLE_COLUMN, ROWS, Image
from vision.liveness import Liveness

AIM_ERRORS_DEG = {0: 0.25, None: 0.5, 1: 0.7}  # by the gripper that carries the robot
TIMING_ERROR_S = 0.01  # between a frame and its pose, with the exposure's blur
MOST_SPREAD_M = 2.5  # of pole in a radian of view; beyond it, detail is lost
PHOTO_QUALITY = 90


class View:
    """Heights are in metres. It holds no pixels, as a climb has hundreds."""

    def __init__(self, setup: Setup, shot: Shot, edges: PoleEdges | None = None) -> None:
        self.shot, self._edges = shot, edges
        pose = shot.pose
        turning = max(pose.turn_rate, pose.swing_rate / 10)
        resting_sigma = math.radians(AIM_ERRORS_DEG[pose.carrier])
        self.aim_sigma = resting_sigma + TIMING_ERROR_S * turning
        self._setup = setup
        expected = expect(setup, pose.frames)
        # A part that is swinging may be well outside its outline.
        pad = round(setup.lens.focal * 2 * TIMING_ERROR_S * pose.swing_rate)
        hidden = np.convolve(~expected.unmasked, np.ones(2 * pad + 1), "same")
        self._eye, self._clear = expected.viewpoint, hidden == 0
        rows = np.flatnonzero(expected.on_pole & self._clear)
        heights = self._eye.pole_at(expected.bearings)
        self.rows = max(_runs(rows[self._eye.leverage(heights[rows]) < MOST_SPREAD_M]), key=len)
        self.shows_pole = len(self.rows) > 1 and not Liveness().judge(shot.image, 0.0)
        self.low = float(heights[self.rows[-1]]) if self.shows_pole else 0.0
        self.high = float(heights[self.rows[0]]) if self.shows_pole else 0.0

    def error_at(self, heights: Array, obstacles: Sequence[Obstacle]) -> Array:
        """How far out of place it may show each height. Infinite if hidden."""
        shown = (heights > self.low) & (heights < self.high)
        bearings = self._eye.bearing_to(heights, 0.0)
        for obstacle in obstacles:
            if obstacle.width < obstacle.margin and not obstacle.speed:
                continue  # it may well be a flat mark, and hides little if it is not
            corners, pad = self._bearings_of(obstacle), 2 * self.aim_sigma
            clear = (bearings < corners.min()) | (bearings > corners.max() + pad)
            # A fitting that stays put is part of the face, at its own heights.
            own = (heights > obstacle.bottom()) & (heights < obstacle.top())
            shown &= clear if obstacle.speed else clear | own
        return np.where(shown, self.aim_sigma * self._eye.leverage(heights), math.inf)

    def merit(self, obstacle: Obstacle) -> float:
        """As a picture of an obstacle: large, near, steady and wholly in view."""
        pose, eye = self.shot.pose, self._eye
        foot = obstacle.bottom(pose.time_s)
        if not self.low < foot < self.high:
            return -math.inf
        rows = self._setup.lens.row(self._bearings_of(obstacle) - eye.axis)
        first, last = self._clear_rows()[[0, -1]]
        cut_off = max(0, first - rows.min(), rows.max() - last)
        distance = math.hypot(foot - eye.x, eye.y)
        return float((np.ptp(rows) - 5 * cut_off) / ROWS - distance - pose.turn_rate)

    def unrolled(self, heights: Array, across: Array, aim_errors: ArrayLike) -> list[Image]:
        """The face at these heights and distances from its middle, for each aim."""
        lens, pole, eye = self._setup.lens, self._setup.pole, self._eye
        radius = pole.size_at(eye.x * 1e3)[0] / 2e3
        sunk = radius - np.sqrt(np.maximum(radius**2 - across**2, 0))
        depth = eye.y + sunk * (pole.diameter_mm is not None)
        picture, faces = lens.straighten(self.shot.image), []
        for aim in np.add(eye.axis, aim_errors):
            rays = ((heights - eye.x)[:, None] - 1j * depth) * np.exp(-1j * aim)
            rows = lens.row(np.angle(rays))
            middles = self._edges.columns(rows)[0] if self._edges else MIDDLE_COLUMN
            at = np.dstack([middles + lens.focal * across / rays.real, rows]).astype(np.float32)
            face = cv2.remap(picture, at, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            faces.append(np.asarray(face, np.uint8))
        return faces

    def photograph(self) -> bytes:
        """Upright, and cut off where the robot comes into it."""
        picture = self._setup.lens.upright(self.shot.image)
        top, foot = self._clear_rows()[[0, -1]] * len(picture) // ROWS
        quality = [cv2.IMWRITE_JPEG_QUALITY, PHOTO_QUALITY]
        return cv2.imencode(".jpg", picture[top : foot + 1], quality)[1].tobytes()

    def _clear_rows(self) -> NDArray[np.int_]:
        runs = _runs(np.flatnonzero(self._clear))
        return next(run for run in runs if self.rows[0] in run)

    def _bearings_of(self, obstacle: Obstacle) -> Array:
        along, out = np.transpose(obstacle.outline)
        slid = obstacle.speed * self.shot.pose.time_s
        return self._eye.bearing_to(along + slid, out)


def steadied(setup: Setup, shots: Sequence[Shot]) -> Iterator[View]:
    """A seated g1 is headed as the middle one of three witnesses says, as any one may be far out.

    They are its IMU, the pole's edges in the picture, and how it usually sits as it carries the
    robot. A load only tips it outward, and the light misleads the edges alike in most views.
    """
    pictures = ((setup.lens.straighten(it.image), expect(setup, it.pose.frames)) for it in shots)
    edges = [find_edges(setup, *each) for each in pictures]
    by_imu = wrapped(np.array([shot.pose.frames[0, 2] for shot in shots]))
    by_edges = by_imu + [each.aim_error if each else math.nan for each in edges]
    carries = np.array([shot.pose.carrier == 0 for shot in shots], bool)
    turns = np.zeros(len(shots))
    if (shown := carries & np.isfinite(by_edges)).any():
        usual = np.full(len(shots), np.percentile(by_imu[carries], 25))
        by_edges += usual - np.median(by_edges[shown])
        by_edges = np.where(np.isnan(by_edges), np.where(carries, usual, by_imu), by_edges)
        turns = np.median([by_imu, by_edges, usual], axis=0) - by_imu
    for shot, own_edges, turn in zip(shots, edges, turns, strict=True):
        frames = np.add(shot.pose.frames, (0, 0, turn * (shot.pose.carrier != 1)))
        yield View(setup, replace(shot, pose=replace(shot.pose, frames=frames)), own_edges)


def _runs(rows: NDArray[np.int_]) -> list[NDArray[np.int_]]:
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
