"""Pictures for the surroundings: paint, masonry, leaves, clouds and photographs."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

SIZE = 256
PHOTOGRAPHS = sorted(Path(__file__).with_name("photographs").glob("*.jpg"))

Picture = NDArray[np.uint8]  # (rows, columns, 3), blue first
Shades = NDArray[np.float32]


def mottle(
    rng: Generator, down: float, across: float, shape: tuple[int, ...] = (SIZE, SIZE)
) -> Shades:
    """Smooth noise of about unit spread, (rows, columns, 1), in blobs of that size."""
    cells = int(shape[0] / down) + 2, int(shape[1] / across) + 2
    coarse = rng.standard_normal(cells, np.float32)
    fine = cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(fine, np.float32)[..., None]


def blend(under: ArrayLike, over: ArrayLike, cover: ArrayLike) -> Shades:
    under, over = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return np.asarray(under + np.clip(cover, 0, 1) * (over - under), np.float32)


def any_colour(rng: Generator) -> NDArray[np.float64]:
    return rng.uniform(50, 210) + rng.uniform(0, 80) * rng.uniform(-1, 1, 3)


def as_picture(values: NDArray) -> Picture:
    return np.ascontiguousarray(np.clip(values, 5, 250), np.uint8)


def paint(rng: Generator, colour: ArrayLike | None = None) -> Picture:
    shade = 1 + rng.uniform(0, 0.05) * mottle(rng, 20, 20)
    return as_picture(shade * (any_colour(rng) if colour is None else colour))


def pattern(rng: Generator) -> Picture:
    """Stripes or checks in two colours."""
    down, across = np.indices((SIZE, SIZE)) // rng.integers(16, 64)
    odd = (down, across, down + across)[rng.integers(3)] % 2
    return as_picture(np.stack([any_colour(rng), any_colour(rng)])[odd])


def photograph(rng: Generator) -> Picture:
    original = _read(PHOTOGRAPHS[rng.integers(len(PHOTOGRAPHS))])
    turned = np.rot90(original, int(rng.integers(4)))
    return as_picture(turned * rng.uniform(0.65, 1.15, 3))


def anything(rng: Generator) -> Picture:
    kinds = paint, masonry, sheeting, pattern, photograph
    return kinds[rng.choice(5, p=(0.25, 0.15, 0.1, 0.1, 0.4))](rng)


def masonry(rng: Generator) -> Picture:
    """Red bricks or grey blocks. Their courses are the picture's columns."""
    along, up = np.indices((SIZE, SIZE))
    along = along + up // 16 % 2 * 16
    shades = rng.normal(1, 0.09, (SIZE // 32 + 1, SIZE // 16, 1))
    colour = rng.choice([(70, 90, 150), (150, 155, 155)]) * rng.uniform(0.8, 1.2)
    mortar = (along % 32 < 2) | (up % 16 < 2)
    bricks = shades[along // 32, up // 16] * colour
    return as_picture(blend(bricks, [rng.uniform(90, 190)] * 3, mortar[..., None]))


def windows(rng: Generator) -> Picture:
    along, up = np.indices((SIZE, SIZE, 1))[:2]
    glass = (abs(along % 64 - 32) < 15) & (abs(up % 85 - 42) < 22)
    wall = paint(rng, rng.uniform(130, 210) * rng.uniform(0.9, 1, 3))
    return as_picture(blend(wall, (70, 55, 45), glass))


def sheeting(rng: Generator) -> Picture:
    """Corrugated steel, or boards."""
    ribs = np.sin(np.arange(SIZE) * np.pi / rng.choice([4, 8, 16]))[:, None, None]
    colour = rng.choice([(150, 150, 150), (100, 140, 175)])
    return as_picture(paint(rng, colour) * (1 + rng.uniform(0.05, 0.25) * ribs))


def foliage(rng: Generator) -> Picture:
    colour = 35, rng.uniform(80, 125), rng.uniform(45, 115)
    leaves = 0.35 * mottle(rng, 5, 5) + 0.2 * mottle(rng, 25, 25)
    return as_picture(np.exp(leaves) * colour)


def clouds(rng: Generator) -> Picture:
    """From clear blue to overcast."""
    billows = sum(mottle(rng, s, s) * (s / 40) ** 0.8 for s in (40, 18, 8, 4))
    cloud = (225 - 16 * billows + 8 * mottle(rng, 14, 14)) * rng.uniform(0.95, 1, 3)
    blue = np.array([225, 160, 105]) + rng.uniform(-20, 35) * np.array([0.3, 1, 1.4])
    return as_picture(blend(blue, cloud, 1.5 * (billows + rng.uniform(-1.5, 2))))


def dapple(rng: Generator) -> Shades:
    """How much of the sun arrives: slow changes, and the shadows of far things."""
    shadows = np.clip(rng.uniform(2, 9) * (mottle(rng, 18, 18) - 0.7), 0, 1)
    light = (1 + 0.2 * mottle(rng, 40, 40)) * (1 - rng.uniform(0.3, 1) * shadows)
    return np.asarray(cv2.resize(light.clip(0, 1.5), None, fx=4, fy=4), np.float32)


@cache
def _read(path: Path) -> Picture:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    return np.asarray(picture, np.uint8)
