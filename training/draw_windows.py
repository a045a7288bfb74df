"""Render three views of each of many fittings and flat marks, for the fitting network.

python training/draw_windows.py FILE.npz [--scenes 20000] [--seed 0]
"""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from saving import save_scenes
from solids import CYLINDER, draw_fitting, shifted
from stage import Stage, background, develop, table_of

from planning.motion import Array
from vision.lens import Image, Viewpoint
from vision.window import CROP_COLUMNS, CROP_ROWS, column_angles, crop_bearings

FLAT_SHARE = 0.3
SKIN_MM = 400


def draw_views(rng: Generator) -> list[Viewpoint]:
    """From the most aslant to the steepest, each placed from the supposed foot."""

    def draw(kind: int) -> Viewpoint:
        below, out = rng.uniform(
            *(
                ((0.1, 0.12), (0.27, 0.15)),  # from a grip
                ((0.27, 0.12), (0.52, 0.15)),
                ((0.1, 0.19), (0.25, 0.33)),  # side views
                ((-0.03, 0.24), (0.1, 0.33)),
            )[kind]
        )
        return Viewpoint(-below, out, 0.0)

    tours = (0, 2, 3), (1, 2, 3), (0, 3, 3), (1, 3, 3), (2, 3, 3), (1, 0, 2), (1, 0, 3)
    tour = tours[rng.choice(len(tours), p=[0.4, 0.1, 0.1, 0.1, 0.05, 0.15, 0.1])]
    views = [draw(kind) for kind in tour]
    if rng.random() < 0.25:  # there are only two
        views[1] = views[rng.choice([0, 2])]
    return sorted(views, key=lambda view: view.x / view.y)


def draw_scene(rng: Generator) -> dict[str, NDArray]:
    foot = rng.normal(0, 4) if rng.random() < 0.7 else rng.uniform(-40, 35)
    flat = rng.random() < FLAT_SHARE
    first = foot if flat else rng.uniform(-100, 150)
    count = rng.choice(3, p=[0.08, 0.72, 0.2]) if flat or rng.random() < 0.15 else 0
    marks = [first, first + rng.uniform(10, 80)][:count]
    shadow = first if rng.random() < (0.35 if flat else 0.15) else None
    stage = Stage.drawn(rng, SKIN_MM, marks, shadow)
    post, size = stage.post, np.full(3, np.nan)
    fitting = [] if flat else shifted(draw_fitting(rng, post), foot)
    if fitting:
        size = np.append(foot, np.vstack([each.corners for each in fitting]).max(axis=0)[:2]) / 1e3
    farther = shifted(draw_fitting(rng, post), rng.uniform(150, 300)) if rng.random() < 0.05 else []
    table = table_of([post.ring(-1000, 4000, 0), *fitting, *farther])
    views = draw_views(rng)
    pictures, covered, half_widths = zip(
        *(_photograph(rng, view, stage, table) for view in views), strict=True
    )
    return {
        "pictures": np.stack(pictures),
        "covered": np.stack(covered),
        "half_widths": np.stack(half_widths).astype(np.float32),
        "places": np.array([(view.x, view.y) for view in views]),
        "sizes": size,
    }


def _photograph(
    rng: Generator, view: Viewpoint, stage: Stage, table: Array
) -> tuple[Image, NDArray, Array]:
    """The crop, which of its rows show a fitting, and the pole's half width in each."""
    bearings, post = crop_bearings(view), stage.post
    image = background(rng, stage, (CROP_ROWS, CROP_COLUMNS), 0.8)
    widths = column_angles(view, bearings)
    off = rng.normal(0, 0.7) + rng.normal(0, 0.7) * np.linspace(-1, 1, CROP_ROWS)
    sizes = widths * rng.normal(1, 0.02), np.gradient(bearings)
    asides = np.column_stack([off * rng.choice([0.5, 2]) * widths, *sizes])
    eye = np.array([view.x * 1e3, view.y * 1e3, rng.normal(0, 0.7)])
    covered = stage.trace(image, eye, bearings, asides, table) > 0.3
    blur = math.hypot(view.x, view.y) * rng.uniform(0.8, 2.2) * rng.choice([1, 1, 1, 1.6])
    drop = view.y + post.half / 1e3 * (post.form == CYLINDER)
    half_width = post.half / 1e3 * np.maximum(-np.sin(bearings), 0) / drop / widths
    return develop(rng, image, blur, blur), covered, half_width


if __name__ == "__main__":
    save_scenes(draw_scene, __doc__)
