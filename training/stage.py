"""Random poles, marks, lights and backgrounds, for both networks to learn from.

They are more varied than the simulator's, and are traced by other code. Only some
of its skins and backdrops are borrowed. Colours are in linear light.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from shading import SKIN_FROM_MM, trace
from solids import BOX, CYLINDER, Post, Solid, block

from planning.motion import Array
from simulation.camera import finishes, textures
from simulation.camera.renderer import Backdrop
from simulation.camera.surroundings import SCENERIES
from vision.lens import Image

STOCK = 240  # of skins, of pictures and of backdrops
SKIN_COLUMNS = 64
NOISE = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)

Colours = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Stage:
    """All of a scene but its fittings."""

    post: Post
    materials: Array
    skin: Colours
    pattern: Colours
    sky: Colours
    light: Array

    @classmethod
    def drawn(cls, rng: Generator, length: int, marks: list[float], shadow: float | None) -> Self:
        """With flat marks at these places, and perhaps the edge of a shadow."""
        half, deep = rng.triangular(6, 22, 27, 2)
        is_round = rng.random() < 0.85
        post = Post(half, half, CYLINDER) if is_round else Post(half, deep, BOX)
        skin = _skin(rng, length)
        colour = np.array(cv2.mean(skin)[:3])
        for place in marks:
            low = int(place - SKIN_FROM_MM)
            _paint(rng, skin[low : low + int(rng.uniform(1.8, 10) ** 2)])
        plain = rng.random() < 0.3  # as a simple renderer draws it
        materials = np.array([_material(rng, colour, plain) for _ in range(3)])
        materials[0, :3] = colour
        pattern = _patch(rng, (128, 128), rng.uniform(0.5, 2))
        if rng.random() < 0.4:  # fittings of the pole's own finish
            materials[1] = materials[0]
            if rng.random() < 0.5:
                materials[1, 3], pattern = 1, np.tile(skin[:128], (1, 2, 1))
        pattern = pattern / np.float32(cv2.mean(pattern)[:3]) - 1
        light = _light(rng, shadow, plain)
        return cls(post, materials, skin, pattern, _sky(rng), light)

    def trace(
        self, image: Colours, eye: Array, bearings: Array, asides: Array, table: Array
    ) -> Array:
        look = self.materials, self.skin, self.pattern, self.sky, self.light
        return trace(image, eye, bearings, asides, table, *look)


def table_of(solids: list[Solid]) -> Array:
    """The first is the pole."""
    corners = np.vstack([each.corners for each in solids[1:]] or [[-1e4, 0, 0]])
    bounds = block(*zip(corners.min(axis=0) - 1, corners.max(axis=0) + 1, strict=True))
    rows = [[s.form, *s.centre, *s.half, *s.axes.flat, s.material] for s in (*solids, bounds)]
    return np.array(rows, float)


def background(rng: Generator, stage: Stage, shape: tuple[int, int], zoom: float) -> Colours:
    """`zoom` is its rows for each row of a camera's picture."""
    if rng.random() < 0.6:
        whole = _backdrop(rng.integers(STOCK))[:, :: rng.choice([-1, 1])]
        rows = min(round(shape[0] / zoom / 2), len(whole))
        columns = round(shape[1] * rng.uniform(0.6, 1.8))
        top, left = (rng.integers(n + 1) for n in np.subtract(whole.shape[:2], (rows, columns)))
        image = cv2.resize(whole[top : top + rows, left : left + columns], shape[::-1])
    else:
        image = _patch(rng, shape, rng.uniform(0.3, 2))
        image += (image.mean() - image) * rng.choice([0, 0, 0.5, 0.95])
    if rng.random() < 0.1:
        image += 0.7 * (np.float32(stage.materials[0, :3]) - image)
    for _ in range(rng.choice([0, 0, 0, 1, 3, 6])):
        row, slope = rng.uniform(0, shape[0]), rng.normal(0, rng.choice([5, 40, 300]))
        ends = (-4, int(row - slope)), (shape[1] + 4, int(row + slope))
        cv2.line(image, *ends, _colour(rng).tolist(), int(rng.uniform(1, 5) ** 2))
    return image * np.float32(rng.uniform(0.3, 1.8))


def develop(rng: Generator, image: Colours, across: float, down: float) -> Image:
    """With these blurs, and sometimes a rolling shutter's shear, a smear or glare."""
    rows, columns = image.shape[:2]
    if rng.random() < 0.25:
        shear = rng.normal(0, 0.03)
        warp = np.array([[1, 0, 0], [shear, 1, -shear * columns / 2]])
        image = cv2.warpAffine(image, warp, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
        down = math.hypot(down, rng.exponential(0.4))
    image = cv2.GaussianBlur(image, (0, 0), sigmaX=across, sigmaY=down)
    image *= rng.uniform(0.08, 0.4) / (np.mean(cv2.mean(image)[:3]) + 0.01)
    image = 255 * cv2.pow(np.maximum(image, 1e-4), rng.uniform(0.42, 0.6))
    if rng.random() < 0.12:
        apart = (np.arange(rows) / rows - rng.uniform(0.4, 1.3)) / rng.uniform(0.1, 0.6)
        image += (rng.uniform(20, 130) / (1 + apart**2))[:, None, None]
    top, left = rng.integers(512 - rows, size=2)
    noise = NOISE[top : top + rows, left : left + columns]
    image += rng.uniform(0.5, 1.8) ** 2 * (0.7 * noise[..., :1] + 0.5 * noise)
    picture = np.clip(image, 0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(90, 99))
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
    return picture


def _linear(picture: Image) -> Colours:
    return (picture.astype(np.float32) / 255) ** 2 + 0.005


@cache
def _picture(number: int) -> Colours:
    return _linear(textures.anything(np.random.default_rng([number, *b"picture"])))


@cache
def _weathered(number: int) -> Colours:
    rng = np.random.default_rng([number, *b"skin"])
    skin = finishes.weathered(rng, rng.choice(finishes.MATERIALS), 2048).skin
    return _linear(np.roll(skin, SKIN_COLUMNS // 2, axis=1)[:, :SKIN_COLUMNS])


@cache
def _surroundings(number: int) -> Backdrop:
    rng = np.random.default_rng([number, *b"surroundings"])
    kind = rng.choice(list(SCENERIES), p=(0.42, 0.42, 0.16))
    return Backdrop(SCENERIES[kind](rng, 3.0), np.array([0.6, 0.8, 0]))


@cache
def _backdrop(number: int) -> Colours:
    """At half a camera's resolution, in rows that run up the pole."""
    rng = np.random.default_rng([number, *b"backdrop"])
    x, aim = rng.uniform((0.3, -1.3), (2.8, -0.4))
    cos, sin = math.cos(aim), math.sin(aim)
    camera = np.array([[0, sin, cos, x], [0, -cos, sin, 0.2], [1, 0, 0, 0], [0, 0, 0, 1]])
    picture = _surroundings(number // 3).draw(camera, 456, (480, 640))
    return _linear(cv2.resize(picture[::-1], (240, 320), interpolation=cv2.INTER_AREA))


def _patch(rng: Generator, shape: tuple[int, int], scale: float) -> Colours:
    turn = rng.choice([0, math.pi / 2]) + rng.normal(0, 0.3)
    cos, sin = scale * math.cos(turn), scale * math.sin(turn)
    warp = np.array([[cos, -sin, rng.uniform(0, 256)], [sin, cos, rng.uniform(0, 256)]])
    flags, picture = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, _picture(rng.integers(STOCK))
    return cv2.warpAffine(picture, warp, shape[::-1], None, flags, cv2.BORDER_REFLECT)


def _skin(rng: Generator, length: int) -> Colours:
    shape, colour, kind = (length, SKIN_COLUMNS), _colour(rng), rng.random()
    if kind < 0.45:
        whole = _weathered(rng.integers(STOCK))
        skin = whole[rng.integers(len(whole) - length) :][:length]
        return skin * np.float32(rng.uniform(0.8, 1.2, 3))
    if kind < 0.53:
        return _patch(rng, shape, rng.uniform(0.6, 2))
    cells = length // rng.choice([100, 26, 7, 3]), rng.choice([3, 10, 40])
    grain = np.exp(rng.uniform(0.1, 0.5) ** 2 * _blotches(rng, shape, cells))
    skin = cv2.merge([grain * np.float32(each) for each in colour])
    chip = (colour * rng.uniform(0.1, 0.8) if rng.random() < 0.6 else _colour(rng)).tolist()
    count = int(length * rng.choice([0, 0, 0.02, 0.12]))
    for x, y, a, b in rng.integers((SKIN_COLUMNS, length, 3, 5), size=(count, 4)).tolist():
        cv2.ellipse(skin, (x, y), (a, b), 0, 0, 360, chip, -1)
    return skin


def _colour(rng: Generator) -> Array:
    return rng.uniform(0.14, 0.92) ** 2 * rng.uniform(0.15, 1, 3) ** rng.choice([0.05, 0.3, 1.0])


def _material(rng: Generator, pole_colour: Array, plain: bool) -> list[float]:
    colour = _colour(rng) if rng.random() < 0.85 else pole_colour * rng.uniform(0.6, 1.4)
    if plain:
        return [*colour, rng.uniform(0, 1), 0, 0]
    metal = rng.uniform(0.5, 1) * (rng.random() < 0.35)
    return [*colour, rng.uniform(0, 0.8) ** 4, metal, rng.uniform(0, 1)]


def _blotches(rng: Generator, shape: tuple[int, int], cells: tuple[int, int]) -> NDArray:
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _paint(rng: Generator, patch: NDArray[np.float32]) -> None:
    """Tape, stripes, a label with print or a picture, a stain or a soft smudge."""
    shape, colour, ink = patch.shape[:2], _colour(rng), _colour(rng) * rng.choice([0.1, 1])
    along, around = np.indices(shape)
    form = rng.choice(["tape", "stripes", "label", "picture", "stain", "smudge"])
    cover = np.ones(shape)
    if form in ("label", "picture") and rng.random() < 0.8:
        cover = abs(around - rng.normal(32, 5)) < rng.uniform(5, 22)
    elif form in ("stain", "smudge"):
        blot = _blotches(rng, shape, rng.integers(2, 9, 2)) + 2 * np.hanning(shape[0])[:, None] - 1
        cover = np.clip(blot * (6 if form == "stain" else 0.6), 0, 1)
    paint = np.ones_like(patch) * colour.astype(np.float32)
    if form == "stripes":
        paint[(along + around * rng.choice([0, 1, -1])) / rng.uniform(6, 30) % 1 < 0.5] = ink
    elif form == "label":
        words = _blotches(rng, shape, (shape[0] // 3 + 2, rng.choice([1, 20, 30]))) > -0.3
        paint[words & (along / rng.uniform(4, 12) % 1 > 0.5)] = ink
    elif form == "picture":
        paint = _patch(rng, shape, rng.uniform(1, 4))
    patch += cover[..., None] * (paint - patch)


def _sky(rng: Generator) -> NDArray[np.float32]:
    """The surroundings by direction, as a mirror shows them and as a matt surface does."""
    sharp = np.exp(rng.uniform(0.2, 0.9) * _blotches(rng, (32, 32), rng.integers(2, 8, 2)))
    sharp = sharp * np.linspace(1, rng.uniform(0.8, 6), 32)[:, None]
    tint = 1 + np.linspace(-1, 1, 32)[:, None, None] * rng.normal(0, 0.1, 3)
    sharp = (0.6 * sharp[..., None] / sharp.mean() * tint).astype(np.float32)
    return np.stack([sharp, cv2.blur(sharp, (21, 21))])


def _light(rng: Generator, shadow: float | None, plain: bool) -> Array:
    sun = rng.normal((0.6, 0.5, 0), 0.7)
    strength = rng.choice([0.05, 0.5, 1.2, 3]) * rng.uniform(0.5, 1.3)
    ends = np.array([0, rng.uniform(2, 12) ** 2]) + (1e4 if shadow is None else shadow)
    softness, corners = rng.uniform(0.1, 0.45) ** 2, 0 if plain else rng.uniform(0.1, 0.9)
    slopes = rng.normal(0, 0.7, 2)
    return np.array(
        [*sun / np.linalg.norm(sun), strength, softness, corners, slopes[0], *ends, slopes[1]]
    )
