"""Render strips for the row network to learn from, with what each row really shows.

python training/draw_strips.py FILE.npz [--sets 500] [--seed 0]
"""

import argparse
import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from sets import POLE_M, Set

from config.robot import Robot, load_robot
from simulation.camera.scenery import Array
from vision.expected import half_widths
from vision.lens import COLUMNS, ROWS, Image, Lens, Viewpoint
from vision.rows import Surface
from vision.strip import HALF_WIDTHS, SPARE_PX, cut_strip

FRAMES_PER_SET, FRAMES_PER_LAMP = 40, 5
NOISE = np.random.default_rng(0).standard_normal((2 * ROWS, 2 * ROWS, 3), np.float32)
LEVEL = math.cos(math.radians(12))  # an edge that faces this squarely down the pole is an underside


def draw_view(rng: Generator, sections: list[Array]) -> Viewpoint:
    """Mostly from a grip or from a side view, and mostly short of an obstacle."""
    while True:
        out, axis = (
            (rng.normal(0.135, 0.012), rng.normal(-32, 4)),
            (rng.uniform(0.17, 0.37), rng.uniform(-75, -10)),
            (rng.uniform(0.06, 0.4), rng.uniform(-110, 20)),
        )[rng.choice(3, p=[0.47, 0.41, 0.12])]
        along = rng.uniform(0.2, POLE_M - 0.3)
        if sections and rng.random() < 0.75:
            short = rng.uniform(0.05, 0.85) if out < 0.17 else rng.uniform(-0.06, 0.35)
            along = sections[rng.integers(len(sections))][0, 0] - short
        here = np.array([along, out])
        inside = ((here > s.min(axis=0) - 0.025) & (here < s.max(axis=0) + 0.025) for s in sections)
        if along > 0.1 and not any(each.all() for each in inside):
            return Viewpoint(along, out, math.radians(axis))


def surfaces(stage: Set, view: Viewpoint, bearings: Array) -> NDArray[np.uint8]:
    """What the ray along each bearing meets first."""
    outlines = [*stage.sections, np.array([[0, 0], [POLE_M, 0]])]
    starts = np.concatenate(outlines) @ (1, 1j) - complex(view.x, view.y)
    sides = np.concatenate([np.roll(each, -1, axis=0) - each for each in outlines]) @ (1, 1j)
    kinds = np.where(sides.imag > LEVEL * abs(sides), Surface.UNDERSIDE, Surface.FACE)
    kinds[abs(starts.imag + view.y) + abs(sides.imag) < 1e-9] = Surface.POLE
    rays = np.exp(1j * bearings)[:, None]
    cross = (rays.conj() * sides).imag + 1e-15
    reach, share = (starts.conj() * sides).imag / cross, (starts.conj() * rays).imag / cross
    reach[(reach < 0) | (share < 0) | (share > 1)] = np.inf
    met = np.isfinite(reach.min(axis=1)) & stage.has_pole
    return np.where(met, kinds[reach.argmin(axis=1)], Surface.NOTHING).astype(np.uint8)


def photograph(stage: Set, view: Viewpoint, focal: float, columns: int, rng: Generator) -> Image:
    """A straightened picture, from a camera that is a little out of the plane of motion."""
    cos, sin = math.cos(view.axis), math.sin(view.axis)
    camera = np.array([[0, sin, cos, view.x], [0, -cos, sin, view.y], [1, 0, 0, 0], [0, 0, 0, 1]])
    askew = rng.choice([0.3, 1.0])
    camera[2, 3] = rng.normal(0, 0.002 * askew)
    twist = Rotation.from_rotvec(rng.normal(0, (0, 0.7 * askew, 1.2 * askew)), degrees=True)
    camera[:3, :3] = camera[:3, :3] @ twist.as_matrix()
    image = stage.draw(camera, np.empty(0), 0.0, focal, (columns, ROWS))
    blur = rng.uniform(0.4, 1.6)
    smear = math.hypot(blur, rng.exponential(1.2) * (rng.random() < 0.3))
    image = cv2.GaussianBlur(image, (0, 0), sigmaX=blur, sigmaY=smear)
    gain = np.clip(rng.normal(115, 25) / (image[::8, ::8].mean() + 1), 0.5, 2.5)
    down, across = rng.integers(ROWS, size=2)
    noise = NOISE[down : down + ROWS, across : across + columns]
    return cv2.addWeighted(image, gain, noise, rng.uniform(0.5, 6), 0.0, dtype=cv2.CV_8U)


def draw_set(robot: Robot, rng: Generator) -> list[tuple[NDArray, ...]]:
    stage, drawn = Set(robot, rng, has_pole=rng.random() > 0.03), []
    for number in range(FRAMES_PER_SET):
        if number % FRAMES_PER_LAMP == 0:
            stage.relight(rng)
        stage.repaint(rng)
        field = 70.0 if rng.random() < 0.5 else rng.uniform(50, 100)
        lens = Lens.of(robot.camera.model_copy(update={"field_of_view_deg": field}), None)
        view = draw_view(rng, stage.sections)
        doubt = rng.normal(0, (0.03, math.radians(0.5))) * rng.choice([1, 1, 1, 2.5])
        believed = replace(view, y=view.y * (1 + doubt[0]), axis=view.axis + doubt[1])
        half_width = half_widths(lens, stage.pole, believed)
        columns = min(COLUMNS, 2 * int(SPARE_PX + HALF_WIDTHS * half_width.max()) + 5)
        strip = cut_strip(photograph(stage, view, lens.focal, columns, rng), half_width)
        truth = surfaces(stage, view, view.axis + lens.angle(np.arange(ROWS)))
        drawn.append((strip, half_width.astype(np.float32), truth))
    return drawn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("--sets", type=int, default=500, help=f"of {FRAMES_PER_SET} frames each")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    robot, rng = load_robot(), np.random.default_rng([options.seed, *b"training"])
    drawn = [frame for _ in range(options.sets) for frame in draw_set(robot, rng)]
    strips, widths, truths = map(np.stack, zip(*drawn, strict=True))
    np.savez(options.file, strips=strips, half_widths=widths, truths=truths)


if __name__ == "__main__":
    main()
