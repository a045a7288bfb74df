"""Random obstacles, for poles that nobody has described."""

import numpy as np

from config.scenario import Mark, Obstacle

TALLEST_MM, WIDEST_MM = 120, 130
GAP_MM = 300, 700
COLLAR_SHARE = 0.25
MARK_MM, MOST_MARKS = (5, 80), 2
# The ranges of height, width and depth, in mm, that each kind of fitting is sold in.
FITTINGS = {
    "box": ((20, 90), (20, 70), (40, 90)),
    "collar": ((10, 60), (5, 25), (60, 60)),
    "bracket": ((25, 60), (25, 70), (14, 40)),
    "bolt": ((10, 22), (12, 50), (22, 22)),
    "hose-clamp": ((9, 15), (8, 14), (24, 24)),
    "cable-tie": ((5, 8), (6, 50), (4, 30)),
}


def random_obstacles(
    rng: np.random.Generator, low_mm: float, high_mm: float
) -> tuple[Obstacle, ...]:
    """Boxes and collars with their undersides between two heights, at least 300 mm apart."""
    obstacles = []
    bottom = low_mm + rng.uniform(0, min(GAP_MM[0], max(0, high_mm - low_mm)))
    while bottom < high_mm:
        collar = bool(rng.random() < COLLAR_SHARE)
        height = round(rng.uniform(5, TALLEST_MM))
        width = round(rng.uniform(10, 40) if collar else rng.uniform(20, WIDEST_MM))
        box = Obstacle(bottom_mm=round(bottom), height_mm=height, width_mm=width, collar=collar)
        obstacles.append(box)
        bottom += height + rng.uniform(*GAP_MM)
    return tuple(obstacles)


def random_fitting(rng: np.random.Generator, kind: str, bottom_mm: float) -> Obstacle:
    height, width, depth = (round(rng.uniform(*limits), 1) for limits in FITTINGS[kind])
    return Obstacle(
        kind=kind, bottom_mm=bottom_mm, height_mm=height, width_mm=width, depth_mm=depth
    )


def random_marks(rng: np.random.Generator, low_mm: float, high_mm: float) -> tuple[Mark, ...]:
    return tuple(
        Mark(bottom_mm=round(rng.uniform(low_mm, high_mm)), height_mm=round(rng.uniform(*MARK_MM)))
        for _ in range(rng.integers(MOST_MARKS + 1))
    )
