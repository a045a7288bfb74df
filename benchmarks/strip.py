"""The inspection's strip, after 3 m climbs: python -m benchmarks.strip [SEEDS [FIRST]]

It reads the strip.png that `climb --inspect` writes. So that they can be told in it, the
simulator's marks are painted green and the robot magenta. Each seed draws the scenery, the pole's
finish, and the small flaws of a calibrated robot. There is one bracket on the pole.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from config.robot import load_robot
from config.scenario import Scenario
from planning.problem import Pace
from runtime.flight import Flight
from runtime.inspection import strip
from runtime.session import fly
from simulation.camera import finishes, scenery

START_MM, CLIMB_MM, MARK_MM = 300, 3000, 20
GREEN, MAGENTA = (0, 255, 0), (255, 0, 255)


def painted(build_scenery):
    def build(*arguments):
        drawn = build_scenery(*arguments)
        first = len(drawn.finishes)
        plain = [finishes.papered(np.full((256, 256, 3), it, np.uint8)) for it in (GREEN, MAGENTA)]
        solids = [it if it.body is None else replace(it, texture=first + 1) for it in drawn.solids]
        marks = [replace(mark, texture=first) for mark in drawn.marks]
        return replace(drawn, solids=solids, marks=marks, finishes=drawn.finishes + plain)

    return build


def course(seed, climb_mm=CLIMB_MM):
    top_mm = START_MM + climb_mm
    marks_mm = np.arange(450, top_mm - 50, 330) + np.random.default_rng(seed).uniform(0, 40)
    bracket = {"kind": "bracket", "bottom_mm": 1620, "height_mm": 40, "width_mm": 45}
    return Scenario(
        pole={"material": "wood", "length_mm": top_mm + 700, "diameter_mm": 30},
        start={"g1_mm": START_MM, "g2_mm": START_MM + 200},
        goal={"height_mm": top_mm},
        obstacle=[bracket] * (top_mm > 2000),
        mark=[{"bottom_mm": float(mm), "height_mm": MARK_MM} for mm in marks_mm],
    )


def showing(face, colour):
    """The pixels that have that hue, strongly."""
    hue, saturation, value = cv2.split(cv2.cvtColor(face, cv2.COLOR_BGR2HSV).astype(np.int16))
    wanted = cv2.cvtColor(np.uint8([[colour]]), cv2.COLOR_BGR2HSV)[0, 0, 0]
    return (abs(hue - wanted) < 10) & (saturation > 170) & (value > 40)


def judge(path, scenario, top_mm):
    """The share that was seen, each mark's error (None in a gap), and the rows with robot in."""
    face = cv2.imread(str(path))[::-1, strip.SCALE_PX + 3 : -strip.NUMBER_PX - 3]
    heights_mm = (np.arange(len(face)) + 0.5) / strip.PX_PER_MM
    is_gap = np.isin(face, (255, ImageColor.getrgb(strip.GAP)[0])).all(axis=(1, 2))
    climbed = (heights_mm > START_MM) & (heights_mm < top_mm)
    marked = showing(face, GREEN).mean(axis=1) > 0.4
    errors_mm = []
    for mark in scenario.marks:
        middle_mm = mark.bottom_mm + mark.height_mm / 2
        found = heights_mm[marked & (abs(heights_mm - middle_mm) < 120)]
        if middle_mm < top_mm:
            ends = zip(found[[0, -1]] if found.size else (), (-1, 1), strict=False)
            # Where a mark runs into a gap, the strip does not show its edge.
            shown = [(at, way) for at, way in ends if not is_gap[int((at + way) * strip.PX_PER_MM)]]
            edges = [float(at - middle_mm - way * MARK_MM / 2) for at, way in shown]
            errors_mm.append(max(edges, key=abs, default=None))
    robot_rows = np.count_nonzero(showing(face, MAGENTA).sum(axis=1) > 2)
    return 1 - is_gap[climbed].mean(), errors_mm, robot_rows


def inspect(scenario, seed, known_map, folder):
    flight = Flight(load_robot(), scenario, True, pace=Pace.FAST, known_map=known_map, seed=seed)
    result = fly(replace(flight, inspect=folder))
    return result, *judge(folder / "strip.png", scenario, result.truth.highest_mm)


if __name__ == "__main__":
    scenery.build_scenery = painted(scenery.build_scenery)
    count, first = map(int, sys.argv[1:] + ["4", "0"][len(sys.argv) - 1 :])
    for way in ("map", "camera"):
        for seed in range(first, first + count):
            with tempfile.TemporaryDirectory() as folder:
                result, seen, errors_mm, rows = inspect(
                    course(seed), seed, way == "map", Path(folder)
                )
            print(
                f"by {way}, seed {seed}: {result.outcome} at {result.truth.highest_mm:.0f} mm; "
                f"{seen:.1%} seen; {rows} rows show the robot; each mark's worse edge is out by "
                f"{[mm and round(mm) for mm in errors_mm]} mm",
                flush=True,
            )
