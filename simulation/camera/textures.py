"""Surface pictures: paint, wood grain, brushed metal, patterns and photographs."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

SIZE = 256
PHOTOGRAPHS = sorted(Path(__file__).with_name("photographs").glob("*.jpg"))

Picture = NDArray[np.uint8]  # (SIZE, SIZE, 3), blue first; columns run along a part's length


def mottle(rng: Generator, rows: int, columns: int) -> NDArray[np.float32]:
    """Smooth noise of about unit spread, with that many blobs down and across."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC), np.float32)


def paint(rng: Generator, colour: tuple[float, float, float] | None = None) -> Picture:
    shade = 1 + rng.uniform(0, 0.05) * mottle(rng, 12, 12)
    return _picture(shade[..., None] * (_any_colour(rng) if colour is None else np.array(colour)))


def wood(rng: Generator) -> Picture:
    colour = rng.uniform(120, 225) * np.array([rng.uniform(0.4, 0.7), rng.uniform(0.72, 0.85), 1])
    rings = np.sin(np.arange(SIZE)[:, None] * rng.uniform(0.3, 0.9) + 4 * mottle(rng, 6, 3))
    shade = 1 + rng.uniform(0.03, 0.12) * rings + 0.05 * mottle(rng, 128, 12)
    return _picture((shade + 0.05 * mottle(rng, 5, 5))[..., None] * colour)


def metal(rng: Generator) -> Picture:
    steel = (1 + 0.06 * mottle(rng, 128, 4))[..., None] * np.full(3, rng.uniform(70, 190))
    rust = np.clip(mottle(rng, 14, 14) + 0.4 * mottle(rng, 70, 70) - rng.uniform(0.5, 3), 0, 1)
    return _picture(steel + rust[..., None] * (np.array([40, 70, 130]) - steel))


def pattern(rng: Generator) -> Picture:
    """Stripes or checks in two colours."""
    down, across = np.indices((SIZE, SIZE)) // rng.integers(16, 64)
    odd = (down, across, down + across)[rng.integers(3)] % 2
    return _picture(np.stack([_any_colour(rng), _any_colour(rng)])[odd])


def photograph(rng: Generator) -> Picture:
    original = _read(PHOTOGRAPHS[rng.integers(len(PHOTOGRAPHS))])
    return _picture(np.rot90(original, int(rng.integers(4))) * rng.uniform(0.65, 1.15, 3))


def anything(rng: Generator) -> Picture:
    kinds = (paint, wood, metal, pattern, photograph)
    return kinds[rng.choice(len(kinds), p=(0.25, 0.15, 0.1, 0.1, 0.4))](rng)


def pole(rng: Generator, material: str) -> Picture:
    """Mostly the bare material; otherwise painted, or wrapped in a photograph."""
    kinds = (wood if material == "wood" else metal, paint, photograph)
    return kinds[rng.choice(len(kinds), p=(0.6, 0.15, 0.25))](rng)


def dapple(rng: Generator) -> NDArray[np.float32]:
    """How much of the lamp's light arrives: slow changes, and shadows with soft edges."""
    shadows = np.clip(3 * (mottle(rng, 14, 14) - 0.6), 0, 1)
    light = (1 + 0.2 * mottle(rng, 6, 6)) * (1 - rng.uniform(0.2, 0.8) * shadows)
    return np.clip(light, 0.1, 1.5).astype(np.float32)


@cache
def _read(path: Path) -> Picture:
    return np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def _any_colour(rng: Generator) -> NDArray[np.float64]:
    return rng.uniform(50, 210) + rng.uniform(0, 70) * rng.uniform(-1, 1, 3)


def _picture(values: NDArray[np.floating]) -> Picture:
    return np.ascontiguousarray(np.clip(values, 5, 250), np.uint8)
