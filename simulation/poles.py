"""Random obstacles, for poles that nobody has described."""

import numpy as np

from config.scenario import Obstacle

TALLEST_MM, WIDEST_MM = 120, 130
GAP_MM = 300, 700
COLLAR_SHARE = 0.25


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
        obstacles.append(
            Obstacle(bottom_mm=round(bottom), height_mm=height, width_mm=width, collar=collar)
        )
        bottom += height + rng.uniform(*GAP_MM)
    return tuple(obstacles)
