"""Render strips for the row network to learn from, with what each row really shows.

python training/draw_strips.py FILE.npz [--scenes 20000] [--seed 0]
"""

import math
from dataclasses import replace
from itertools import chain, compress, pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from saving import save_scenes
from solids import CYLINDER, Solid, draw_fitting, shifted
from stage import Stage, background, develop, table_of

from config.pole import Pole
from config.robot import load_robot
from planning.motion import Array
from vision.expected import half_widths
from vision.lens import ROWS, Image, Lens, Viewpoint
from vision.rows import Surface
from vision.strip import STRIP_COLUMNS, STRIP_ROWS, reach_of

VIEWS = 3  # of a scene
SKIN_MM = 1200
LARGE_SHARE = 0.13
SHADOW_MM = 90  # from a fitting, within which it is traced
CAMERA = load_robot().camera

Fitting = list[Solid]


def draw_view(rng: Generator, fittings: list[Fitting]) -> Viewpoint:
    """In millimetres. It is from a grip, from the side or from anywhere."""
    outlines = [np.vstack([s.corners[:, :2] for s in each]) for each in fittings]
    while True:
        along, out, axis = (
            (rng.uniform(-300, 250), rng.normal(135, 12), rng.normal(-32, 4)),
            (rng.uniform(-50, 400), rng.uniform(170, 370), rng.uniform(-75, -20)),
            (rng.uniform(-50, 500), rng.uniform(70, 400), rng.uniform(-115, 10)),
        )[rng.choice(3, p=[0.52, 0.35, 0.13])]
        here = np.array([along, out])
        inside = ((here > s.min(axis=0) - 25) & (here < s.max(axis=0) + 25) for s in outlines)
        if not any(each.all() for each in inside):
            return Viewpoint(along, out, math.radians(axis))


def surfaces(solids: list[Solid], end: float, view: Viewpoint, bearings: Array) -> NDArray:
    """What each ray meets first, among the solids' outlines in the plane of motion."""
    on_pole = bearings < view.bearing_to(end, 0)
    met = np.where(on_pole, Surface.POLE, Surface.NOTHING).astype(np.uint8)

    def cover(corners: Array, surface: Surface) -> None:
        ends = view.bearing_to(corners[:, 0], np.maximum(corners[:, 1], 0))
        met[(bearings > ends.min()) & (bearings < ends.max())] = surface

    for corners in sorted((each.corners for each in solids), key=lambda c: -c[:, 0].min()):
        if corners[:, 1].max() > 0.4:
            cover(corners, Surface.FACE)
            lowest = corners[corners[:, 0] < corners[:, 0].min() + 0.01]
            if len(lowest) >= 4 and view.x < lowest[0, 0]:
                cover(lowest, Surface.UNDERSIDE)
    return met


def draw_scene(rng: Generator) -> dict[str, NDArray]:
    marks = rng.uniform(-100, 800, rng.choice(4, p=[0.3, 0.35, 0.25, 0.1])).tolist()
    shadow = rng.uniform(0, 600) if rng.random() < 0.3 else None
    stage, fittings, foot = Stage.drawn(rng, SKIN_MM, marks, shadow), [], rng.uniform(100, 400)
    end = rng.uniform(500, 1300) if rng.random() < 0.15 else 4000.0
    end = -900.0 if rng.random() < 0.02 else end  # no pole is in view
    for _ in range(rng.choice(4, p=[0.08, 0.27, 0.4, 0.25])):
        if foot < end - 100:
            fittings.append(shifted(draw_fitting(rng, stage.post, LARGE_SHARE), foot))
            foot = max(each.corners[:, 0].max() for each in fittings[-1]) + rng.uniform(50, 300)
    pole, solids = stage.post.ring(-1000, 1000 + end, 0), list(chain(*fittings))
    drawn = []
    for _ in range(VIEWS):
        field = 70.0 if rng.random() < 0.6 else rng.uniform(50, 100)
        lens = Lens.of(CAMERA.model_copy(update={"field_of_view_deg": field}), None)
        view = draw_view(rng, fittings)
        half_width = _believed_widths(rng, stage, lens, view)
        strip = _photograph(rng, stage, pole, fittings, lens, view, half_width)
        truth = surfaces(solids, end, view, view.axis + lens.angle(np.arange(ROWS)))
        drawn.append((strip, half_width.astype(np.float32), truth))
    columns = map(np.stack, zip(*drawn, strict=True))
    return dict(zip(("strips", "half_widths", "truths"), columns, strict=True))


def _believed_widths(rng: Generator, stage: Stage, lens: Lens, view: Viewpoint) -> Array:
    size = 2 * stage.post.half
    shape = {"diameter_mm": size} if stage.post.form == CYLINDER else {"section_mm": (size, size)}
    errors = rng.normal(0, (0.03, math.radians(0.5))) * rng.choice([1, 1, 1, 2.5])
    believed = replace(view, x=0, y=view.y * (1 + errors[0]) / 1e3, axis=view.axis + errors[1])
    return half_widths(lens, Pole(material="wood", length_mm=4000, **shape), believed)


def _photograph(
    rng: Generator,
    stage: Stage,
    pole: Solid,
    fittings: list[Fitting],
    lens: Lens,
    view: Viewpoint,
    half_width: Array,
) -> Image:
    """From a camera that is a little out of the plane of motion."""
    angles = lens.angle(np.arange(ROWS - 1.5, 0, -2))
    bearings, pixel = view.axis + angles, np.cos(angles) / lens.focal
    column = pixel * reach_of(half_width)[::-2] * 2 / STRIP_COLUMNS
    aside, yaw, roll = rng.normal(0, (2, 0.012, 0.02)) * rng.choice([0.2, 0.5, 1])
    asides = np.column_stack([yaw + roll * np.sin(angles), column, np.gradient(angles)])
    image = background(rng, stage, (STRIP_ROWS, STRIP_COLUMNS), 0.5)

    # Each run of rows is traced among only the fittings that are near it.
    near = np.zeros((STRIP_ROWS, len(fittings) + 1), bool)
    for number, fitting in enumerate(fittings):
        x, y, _ = np.vstack([each.corners for each in fitting]).T
        shadows = view.bearing_to([x.min() - SHADOW_MM, x.max() + SHADOW_MM], 0)
        ends = np.append(view.bearing_to(x, y), shadows)
        near[:, number] = (bearings > ends.min() - 0.01) & (bearings < ends.max() + 0.01)
    changes = np.flatnonzero(np.diff(near, axis=0).any(axis=1)) + 1
    eye = np.array([view.x, view.y, aside])
    for first, end in pairwise([0, *changes, STRIP_ROWS]):
        table = table_of([pole, *chain(*compress(fittings, near[first]))])
        rows = slice(first, end)
        stage.trace(image[rows], eye, bearings[rows], asides[rows], table)
    return develop(rng, image, rng.uniform(0.2, 0.55), rng.uniform(0.25, 0.75))[::-1]


if __name__ == "__main__":
    save_scenes(draw_scene, __doc__)
