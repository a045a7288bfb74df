"""Draw one moment of a flight from the side, with OpenCV alone."""

import textwrap

import cv2
import numpy as np
from numpy.typing import ArrayLike

from drivers.cameras.camera import Image
from planning.kinematics import Chain
from planning.motion import Array
from planning.outline import Outline
from planning.problem import Obstacle
from reports.export.moments import Moment
from reports.plans import pictures
from runtime.formats.header import LogHeader
from runtime.formats.topics import Message, read_image

WIDTH, HEIGHT = 720, 720
POLE_COLUMN = 130
TEXT_COLUMN = 490
PICTURE_SIDE = 210
SUBPIXEL_BITS = 4
FOLLOWING_S = 0.6  # the time constant with which the view follows the robot

Colour = tuple[int, ...]


def _bgr(colour: str) -> Colour:
    return tuple(reversed(bytes.fromhex(colour[1:])))


POLE, OBSTACLE, GOAL = map(_bgr, (pictures.POLE, pictures.OBSTACLE, pictures.GOAL))
BODIES = tuple(map(_bgr, pictures.BODY_COLOURS))
BELIEF, INK, FAINT = map(_bgr, ("#cc3399", "#222222", "#999999"))


class Painter:
    """The truth is solid, and the robot's belief is a line. With no truth, the belief is solid."""

    def __init__(self, header: LogHeader) -> None:
        self._header = header
        self._outline = Outline.of(header.problem.robot)
        chain = Chain.of(header.problem.robot)
        self._scale = HEIGHT / (2.1 * (sum(chain.links) + chain.reach))  # pixels in a metre
        actual = header.scenario.obstacles if header.simulated else ()
        self._actual = [Obstacle.from_settings(each) for each in actual]
        self._centre = (header.checkpoint.stance if header.checkpoint else header.problem.start).g1
        self._time_s = 0.0
        self._clock_s = 0.0  # the obstacles'
        self._event = ""
        self._estimate: Message | None = None
        self._picture: tuple[Message, Image] | None = None

    def note(self, moment: Moment) -> None:
        """Give it every moment, whether or not that is to be painted."""
        is_first = self._estimate is None
        self._estimate = moment.tick.get("estimate", self._estimate)
        self._event = moment.events[-1] if moment.events else self._event
        if self._estimate:
            middle = float(np.mean(self._estimate["along_mm"])) / 1e3
            share = 1.0 if is_first else min(1.0, (moment.time_s - self._time_s) / FOLLOWING_S)
            self._centre += share * (middle - self._centre)
            self._clock_s = self._estimate["time_s"]
        self._time_s = moment.time_s

    def paint(self, moment: Moment) -> Image:
        image = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
        self._paint_pole(image)
        self._paint_obstacles(image, moment)
        if solid := moment.truth or self._estimate:
            for part, corners in zip(self._outline.parts, self._corners(solid), strict=True):
                self._fill(image, corners, BODIES[part.body])
        if moment.truth and self._estimate:
            for corners in self._corners(self._estimate):
                self._trace(image, corners, BELIEF)
        self._paint_words(image, moment)
        if moment.frame:
            picture = self._upright(moment.frame)
            rows, columns, _ = picture.shape
            image[-rows - 10 : -10, -columns - 10 : -10] = picture
        return image

    def _paint_pole(self, image: Image) -> None:
        pole, goal = self._header.scenario.pole, self._header.problem.goal
        half_view = HEIGHT / 2 / self._scale
        low = max(0.0, self._centre - half_view)
        high = min(pole.length_mm / 1e3, self._centre + half_view)
        depths = [pole.size_at(height * 1e3)[1] / 1e3 for height in (high, low)]
        self._fill(image, [(low, 0), (high, 0), (high, -depths[0]), (low, -depths[1])], POLE)
        self._trace(image, [(goal, -0.06), (goal, 0.35)], GOAL)
        self._write(image, "goal", (8, self._row(goal) - 10), GOAL)
        for decimetre in range(int(np.ceil(low * 10)), int(high * 10) + 1):
            row = self._row(decimetre / 10)
            cv2.line(image, (62, row), (70, row), FAINT)
            self._write(image, f"{decimetre / 10:.1f} m", (8, row + 5), FAINT)

    def _paint_obstacles(self, image: Image, moment: Moment) -> None:
        depth = self._header.problem.pole_depth
        for obstacle in self._actual:
            outline = np.add(obstacle.outline, (obstacle.speed * self._clock_s, 0.0))
            self._fill(image, outline, OBSTACLE)
            if obstacle.collar:
                self._fill(image, outline * (1, -1) - (0, depth), OBSTACLE)
        for believed in moment.obstacles:
            along = np.add(believed["along_mm"], believed["speed_mm_s"] * self._clock_s)
            self._trace(image, np.column_stack([along, believed["out_mm"]]) / 1e3, BELIEF)

    def _paint_words(self, image: Image, moment: Moment) -> None:
        lines = [(f"{moment.time_s:.1f} s   {moment.tick['phase']}", INK)]
        if self._estimate:
            lines.append((f"lower grip at {min(self._estimate['grips_mm']):.0f} mm", INK))
        lines.append(("solid: simulated truth" if moment.truth else "solid: as estimated", FAINT))
        lines.append(("lines: as believed", BELIEF))
        lines += [(line, INK) for line in textwrap.wrap(self._event, 26, max_lines=6)]
        for number, (text, colour) in enumerate(lines):
            self._write(image, text, (TEXT_COLUMN, 28 + 22 * number), colour)

    def _upright(self, frame: Message) -> Image:
        """The camera's picture, small, with the pole standing in it."""
        if self._picture is None or self._picture[0] is not frame:
            picture = read_image(frame)
            shrink = PICTURE_SIDE / max(picture.shape)
            small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            quarters = round(self._header.problem.robot.camera.turn_deg / 90)
            self._picture = frame, np.rot90(small, -quarters).astype(np.uint8)
        return self._picture[1]

    def _corners(self, pose: Message) -> Array:
        frames = np.column_stack([pose["along_mm"], pose["out_mm"], pose["heading_deg"]])
        return self._outline.corners(frames * (1e-3, 1e-3, np.pi / 180))

    def _row(self, along: float) -> int:
        return round(HEIGHT / 2 - (along - self._centre) * self._scale)

    def _pixels(self, points: ArrayLike) -> np.ndarray:
        along, out = np.asarray(points, float).T
        columns = POLE_COLUMN + out * self._scale
        rows = HEIGHT / 2 - (along - self._centre) * self._scale
        return (np.column_stack([columns, rows]) * 2**SUBPIXEL_BITS).round().astype(np.int32)

    def _fill(self, image: Image, points: ArrayLike, colour: Colour) -> None:
        cv2.fillPoly(image, [self._pixels(points)], colour, cv2.LINE_AA, SUBPIXEL_BITS)

    def _trace(self, image: Image, points: ArrayLike, colour: Colour) -> None:
        cv2.polylines(image, [self._pixels(points)], True, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)

    def _write(self, image: Image, text: str, place: tuple[int, int], colour: Colour) -> None:
        cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
