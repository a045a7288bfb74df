"""What `pcrobot detect` makes of ray-traced fittings, from the four views that a climb would take.

python -m benchmarks.vision_fittings [--scenes 64] [--first 0] [--pitch-deg 0]

A fitting is missed if the pole is trusted past it and nothing is reported there. It is measured if
its foot is within 5 mm, and its height and width within 8 mm. It is fenced if every corner of it
is inside a keep-out and its margin. A bare or marked pole is doubted if
it is not trusted as far as a fitting would have stood.
"""

import argparse
import math
from collections import Counter, namedtuple

import cv2
import numpy as np

from benchmarks.fitting_shapes import SHAPES, draw_fitting
from benchmarks.ray_tracer import Scene
from config.pole import Pole
from config.robot import load_robot
from reports.detection import GRIP_AT_M, Survey
from vision.expected import Setup
from vision.lens import Lens

KINDS = *SHAPES, "bare", "marked", "marked"
Size = namedtuple("Size", "bottom_mm height_mm width_mm corners")
# Each view's range of places below the fitting and out from the pole, in metres, and of aims.
VIEWS = (
    ((0.38, 0.135, -32), (0.5, 0.135, -32)),
    ((0.15, 0.135, -32), (0.24, 0.135, -32)),
    ((0.15, 0.245, -38), (0.21, 0.27, -36)),
    ((0.01, 0.285, -59), (0.06, 0.305, -53)),
)


def draw(seed):
    """The kind, the pole, the fitting if there is one, and each view's pose and picture."""
    rng, kind = np.random.default_rng([seed, 3]), KINDS[seed % len(KINDS)]
    pole = Pole(material="wood", length_mm=3000, diameter_mm=rng.uniform(15, 50))
    solids, fitting = [], None
    if kind in SHAPES:
        solids = draw_fitting(rng, kind, pole.diameter_mm / 2e3, GRIP_AT_M)
        fitting = size_of(solids)
    mark = (GRIP_AT_M, rng.uniform(0.005, 0.12)) if kind == "marked" else None
    scene, views = Scene(rng, pole.diameter_mm / 2e3, solids, mark), []
    for limits in VIEWS:
        below, out, aim_deg = rng.uniform(*limits)
        pose = GRIP_AT_M - below, out, math.radians(aim_deg)
        views.append((pose, scene.photograph(*pose)))
    return kind, pole, fitting, views


def size_of(solids):
    corners = np.vstack(solids)[:, :2]
    top, width = corners.max(axis=0) * 1e3
    return Size(GRIP_AT_M * 1e3, top - GRIP_AT_M * 1e3, width, corners[corners[:, 1] > 0])


def is_kept_out_of(point, belief):
    outline = np.float32(belief.keep_out.outline)
    return cv2.pointPolygonTest(outline, point.tolist(), True) >= -belief.margin


def frames_for(camera, x, y, aim):
    """The five bodies, with the camera at this pose and the others out of its sight."""
    heading = aim - math.radians(camera.aim_deg)
    joint = complex(x, y) - complex(*camera.position_mm) / 1e3 * np.exp(1j * heading)
    return np.array([[joint.real, joint.imag, heading]] + [[x - 0.4, 0.1, 0]] * 4)


def survey(robot, pole, views, pitch_deg):
    """How far past the fitting's place the pole is trusted, in mm, and what is reported."""
    seen, trusted = Survey(Setup(robot, Lens.of(robot.camera, None), pole)), -math.inf
    for (x, y, aim), image in views:
        frames = frames_for(robot.camera, x, y, aim + math.radians(pitch_deg))
        if (bare_to_mm := seen.read(image, frames, 0.0).bare_to_mm) is not None:
            trusted = max(trusted, bare_to_mm)
    return trusted, seen.map.beliefs


def judge(fitting, trusted_mm, beliefs):
    if fitting is None:
        return {"poles": 1, "phantoms": bool(beliefs), "doubted": trusted_mm < 30}
    covered = measured = False
    for belief in beliefs:
        low, shape = belief.likeliest.bottom() * 1e3 - fitting.bottom_mm, belief.shape
        size = np.array([shape.height, shape.width] if shape else [math.inf] * 2) * 1e3
        covered |= low <= fitting.height_mm + 5 and low + size[0] >= -5
        errors = size - (fitting.height_mm, fitting.width_mm)
        measured |= abs(low) <= 5 and abs(errors).max() <= 8
    fenced = all(any(is_kept_out_of(at, each) for each in beliefs) for at in fitting.corners)
    missed = trusted_mm > 5 and not covered
    return {"fittings": 1, "missed": missed, "measured": measured, "fenced": fenced}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenes", type=int, default=64)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--pitch-deg", type=float, nargs="+", default=[0.0], help="unknown to it")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    robot = load_robot()
    counts = {pitch: {kind: Counter() for kind in KINDS} for pitch in options.pitch_deg}
    for seed in range(options.first, options.first + options.scenes):
        kind, pole, fitting, views = draw(seed)
        for pitch, by_kind in counts.items():
            found = judge(fitting, *survey(robot, pole, views, pitch))
            by_kind[kind].update({name: int(count) for name, count in found.items()})
    for pitch, by_kind in counts.items():
        print(f"With the camera {pitch:g} degrees askew: {dict(sum(by_kind.values(), Counter()))}")
        for kind, counted in by_kind.items():
            print(f"  {kind:11}{dict(counted)}")


if __name__ == "__main__":
    main()
