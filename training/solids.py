"""Random things that are fixed to a pole, made of boxes, cylinders, hexagonal prisms and balls.

Lengths are in millimetres: x up the pole, y out from its front, and z across.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from planning.motion import Array

BOX, CYLINDER, HEXAGON, BALL = range(4)
# Each turns a solid's own third axis, which is that of a cylinder, to one of the pole's.
UP, OUT, ACROSS = (np.roll(np.eye(3), shift, axis=0) for shift in (1, 2, 0))


def _prism(sides: int, radius: float, phase: float) -> Array:
    turns = (np.arange(sides) + phase) * math.tau / sides
    return np.array(
        [(radius * math.cos(t), radius * math.sin(t), z) for t in turns for z in (-1, 1)]
    )


OUTLINES = {
    BOX: _prism(4, math.sqrt(2), 0.5),
    CYLINDER: _prism(24, 1, 0),
    HEXAGON: _prism(6, 2 / math.sqrt(3), 0.5),
    BALL: np.vstack([np.eye(3), -np.eye(3)]),
}


@dataclass(frozen=True, eq=False)
class Solid:
    form: int
    centre: Array
    half: Array  # its size along each of its own axes
    axes: Array
    material: int = 0  # the pole's

    @cached_property
    def corners(self) -> Array:
        return (OUTLINES[self.form] * self.half) @ self.axes.T + self.centre

    def turned(self, turn: Array, about: Array) -> "Solid":
        return replace(self, centre=turn @ (self.centre - about) + about, axes=turn @ self.axes)


@dataclass(frozen=True)
class Post:
    half: float  # across
    deep: float  # half its depth
    form: int

    def ring(self, low: float, height: float, thickness: float, form: int | None = None) -> Solid:
        centre = np.array([low + height / 2, -self.deep, 0])
        half = np.array([self.deep + thickness, self.half + thickness, height / 2])
        return Solid(self.form if form is None else form, centre, half, UP)


def draw_fitting(rng: Generator, post: Post, large: float = 0.06) -> list[Solid]:
    """One that stands at least 4 mm out, with its lowest point at x = 0."""
    makers = _box, _rings, _sheets, _bolt, _clamp, _tie, _jumble, _large
    shares = (1 - large) * np.array([0.08, 0.13, 0.19, 0.3, 0.09, 0.17, 0.04])
    while True:
        maker = makers[rng.choice(8, p=[*shares, large])]
        solids = maker(rng, post)
        if post.form == CYLINDER and maker is not _large and rng.random() < 0.6:
            angle = rng.normal(0, 0.8 if maker is _rings else 0.35)
            solids = [
                each.turned(_turn(angle, 0, 0), np.array([0, -post.deep, 0])) for each in solids
            ]
        corners = np.vstack([each.corners for each in solids])
        if corners[:, 1].max() >= 4:
            others = rng.random(len(solids)) < rng.choice([0, 0.4])
            others ^= rng.random() < 0.15
            solids = [replace(s, material=1 + n) for s, n in zip(solids, others, strict=True)]
            return shifted(solids, -corners[:, 0].min())


def shifted(solids: list[Solid], along: float) -> list[Solid]:
    return [replace(each, centre=np.add(each.centre, (along, 0, 0))) for each in solids]


def block(along: tuple, out: tuple, across: tuple) -> Solid:
    limits = np.array([along, out, across], float)
    return Solid(BOX, limits.mean(axis=1), abs(limits[:, 1] - limits[:, 0]) / 2, ACROSS)


def _turn(*angles: float) -> Array:
    return cv2.Rodrigues(np.array(angles, float))[0]


def _rod(form: int, axes: Array, start: tuple, length: float, radius: float) -> Solid:
    return Solid(
        form, start + axes[:, 2] * length / 2, np.array([radius, radius, length / 2]), axes
    )


def _box(rng: Generator, post: Post) -> list[Solid]:
    height, width, half, lid = rng.uniform((6, 8, 6, 2), (95, 70, 45, 10))
    side = rng.normal(0, 0.3 * half) * (rng.random() < 0.3)
    solids = [block((0, height), (-1, width), (side - half, side + half))]
    if rng.random() < 0.4:
        solids.append(
            block((-1, height + 1), (width - lid, width + 1), (side - half - 1, side + half + 1))
        )
    if rng.random() < 0.25:
        start = (-rng.uniform(3, 14), width / 2, side + rng.uniform(-0.5, 0.5) * half)
        solids.append(_rod(rng.choice([CYLINDER, HEXAGON]), UP, start, 15, min(width / 3, 8)))
    if rng.random() < 0.4:
        solids += [post.ring(at * height - 4, 8, 1) for at in rng.uniform((0, 0.7), (0.3, 1))]
    return solids


def _large(rng: Generator, post: Post) -> list[Solid]:
    """A block or a plate, which may carry a hook or a lip, or lean as a wedge does."""
    height, width, half = rng.uniform((1.5, 20, 3), (13, 190, 9)) ** (2, 1, 2)
    solids = [block((0, height), (-1, width), (-half, half))]
    if rng.random() < 0.2:
        ends = rng.uniform(-25, 0) * (rng.random() < 0.3), height + rng.uniform(0, 50)
        solids.append(block(ends, (rng.uniform(0.5, 0.9) * width, width), (-half, half)))
    elif rng.random() < 0.15:
        return [solids[0].turned(_turn(0, 0, -rng.uniform(0.2, 1)), np.zeros(3))]
    return solids


def _rings(rng: Generator, post: Post) -> list[Solid]:
    """A collar, or a long sleeve with rims."""
    if rng.random() < 0.5:
        height, thickness = rng.uniform((6, 4), (70, 30))
        solids = [post.ring(0, height, thickness)]
    else:
        height, thickness, rim, proud = rng.uniform((25, 2, 3, 0.5), (85, 9, 14, 5))
        form = HEXAGON if rng.random() < 0.3 else None
        rims = [(0, height - rim), (0, height - rim), ((height - rim) / 2,), ()][rng.integers(4)]
        solids = [post.ring(0.2, height - 0.4, thickness)]
        solids += [post.ring(low, rim, thickness + proud, form) for low in rims]
    if rng.random() < 0.4:
        out, radius = thickness + rng.uniform(0.5, 10), min(rng.uniform(2, 6), height / 2)
        solids.append(_rod(HEXAGON, OUT, (height / 2, 0, 0), out, radius))
    elif rng.random() < 0.25:
        out, half = thickness + rng.uniform(4, 14), rng.uniform(2, 7)
        solids.append(block((0.3, height - 0.3), (0, out), (-half, half)))
        solids.append(_rod(HEXAGON, ACROSS, (height / 2, out - 4, -half - 4), 2 * half + 8, 3))
    return solids


def _sheets(rng: Generator, post: Post) -> list[Solid]:
    """Some of the faces of a box: an angle, a channel, a fin or an arm at the pole's side."""
    height, width, half, sheet = rng.uniform((12, 15, 6, 1.5), (75, 70, 26, 5))
    side = rng.choice([0, 0, post.half, -post.half - sheet, half])
    middle = side * (rng.random() < 0.25)
    across, back = (middle - half, middle + half), -post.deep * 1.7 * (abs(side) >= post.half)
    faces = [
        block((0, height), (-1, sheet), across),
        block((0, sheet), (0, width), across),
        block((height - sheet, height), (0, width), across),
        block((0, height), (width - sheet, width), across),
        block((0, height), (back, width), (side, side + sheet)),
    ]
    choices = (
        *[(0, 1)] * 5,
        (0, 2),
        (0, 2),
        (0, 1, 2),
        (0, 1, 3),
        (0, 4),
        (4,),
        (3, 4),
        (0, 2, 4),
        (1,),
    )
    chosen = choices[rng.integers(len(choices))]
    solids = [faces[index] for index in chosen]
    if 0 in chosen and rng.random() < 0.4:
        starts = ((at * height, 0, middle) for at in rng.uniform((0.25, 0.6), (0.4, 0.8)))
        solids += [_rod(HEXAGON, OUT, start, sheet + 3, 3) for start in starts]
    if rng.random() < 0.25:
        solids.append(post.ring(rng.uniform(0, height - 8), rng.uniform(4, 12), rng.uniform(1, 4)))
    return solids


def _bolt(rng: Generator, post: Post) -> list[Solid]:
    radius, length, head, washer = rng.uniform((2, 6, 1.3, 1.7), (6.5, 58, 2.0, 2.6))
    solids = [_rod(CYLINDER, OUT, (0, -3, 0), length + 3, radius)]
    if rng.random() < 0.35:
        solids.append(_rod(CYLINDER, OUT, (0, -2, 0), rng.uniform(3, 4.5), radius * washer))
    for at, chance in ((1.5, 0.25), (length - 1.3 * radius, 0.8)):
        if rng.random() < chance:
            form = rng.choice([HEXAGON, HEXAGON, HEXAGON, CYLINDER, BALL])
            axes = OUT @ _turn(0, 0, rng.uniform(0, 1))
            solids.append(_rod(form, axes, (0, at, 0), 1.4 * radius, head * radius))
    return solids


def _clamp(rng: Generator, post: Post) -> list[Solid]:
    band, radius, length, sheet = rng.uniform((6, 2.5, 10, 0.5), (16, 7.5, 24, 1.5))
    at = band / 2, radius + rng.uniform(0, 2)
    solids = [post.ring(0, band, sheet), _rod(CYLINDER, ACROSS, (*at, -length / 2), length, radius)]
    solids.append(_rod(HEXAGON, ACROSS, (*at, 0), length / 2 + rng.uniform(2, 9), 0.7 * radius))
    if rng.random() < 0.6:
        solids.append(block((-0.6, band + 0.6), (-2, radius), (-length / 2.2, length / 2.2)))
    return solids


def _tie(rng: Generator, post: Post) -> list[Solid]:
    """A strap with a head, and most often a tail, which may bend and droop."""
    strap, head, sheet, wider = rng.uniform((2.5, 4, 0.9, 0.7), (9, 8, 1.9, 2))
    solids = [post.ring(0, strap, sheet)]
    solids.append(block((-wider, strap + wider), (-1, head), (-0.6 * head, 0.6 * head)))
    if rng.random() < 0.15:
        return solids
    piece, at = rng.uniform(3, 16), np.array([strap / 2, head - 1, 0])
    lean, bend = rng.normal(0, (0.3, 0.15))
    droop = rng.normal(0, 0.25) * (rng.random() < 0.25)
    for step in range(3):
        axes = _turn(lean + bend * step, 0, droop)
        half = np.array([strap / 2, piece / 2 + 0.2, sheet / 2])
        solids.append(Solid(BOX, at + axes[:, 1] * piece / 2, half, axes))
        at = at + axes[:, 1] * piece
    return solids


def _jumble(rng: Generator, post: Post) -> list[Solid]:
    """Each solid is stuck to the one before, at any angle."""
    solids, at = [], np.array([0.0, 2.0, 0.0])
    for _ in range(rng.integers(1, 5)):
        half = np.exp(rng.uniform(math.log(2), math.log(22), 3))
        axes = _turn(*rng.normal(0, 0.6, 3) * (rng.random(3) < 0.4))
        solids.append(Solid(rng.integers(4), at, half, axes))
        at = at + axes @ (half * rng.uniform((-1, 0.3, -0.6), (1, 1, 0.6)))
    return solids
