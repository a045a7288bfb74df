"""How often the smallest fittings are missed, by range, angle and number of views.

python -m benchmarks.vision_misses [--poles 60] [--first 0] [--scenery outdoors indoors]

The pictures are the simulator's, whose renderer and shapes the networks have not learnt
from. Each pole has cable ties, hose clamps and bolts, and is climbed past by a camera whose
pose is in error as a robot's is. A view misses a fitting if it reports nothing there, and
counts in full if it calls the place plainly bare. The last table checks the map: how many
of the places that it gives a chance of a miss do hide a fitting, against how many should.
"""

import argparse
import math
from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np
from scipy.optimize import minimize

from benchmarks.studio import Studio
from config.robot import load_robot
from drivers.cameras.compression import compress
from simulation.camera.finishes import MATERIALS
from vision.coverage import BARE, CELL_M, middles
from vision.map import Map
from vision.perception import Shot, perceive

SIZES_MM = {  # height, width and depth
    "cable-tie": ((5, 6, 4), (8, 30, 30)),
    "hose-clamp": ((9, 8, 24), (15, 14, 24)),
    "bolt": ((10, 12, 22), (22, 50, 22)),
}
RANGES_M = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8
ANGLES_DEG = 0, 22, 34, 50, 90
POSE_ERROR = 0.001, 0.001, math.radians(0.25)
VIEWS = 10


def draw_pole(robot, seed, scenery):
    rng = np.random.default_rng([seed, *b"misses"])
    fittings = []
    for bottom in 650 + np.cumsum(rng.uniform(250, 400, 5)):
        kind = str(rng.choice(list(SIZES_MM), p=(0.5, 0.25, 0.25)))
        size = zip(("height_mm", "width_mm", "depth_mm"), rng.uniform(*SIZES_MM[kind]), strict=True)
        fittings.append({"kind": kind, "bottom_mm": bottom, **dict(size)})
    marks = [{"bottom_mm": rng.uniform(700, 2500), "height_mm": rng.uniform(10, 80)}]
    pole = {"material": str(rng.choice(MATERIALS)), "diameter_mm": rng.uniform(15, 50)}
    pole["length_mm"] = 4000
    return rng, fittings, Studio(robot, fittings, seed, pole, marks, scenery)


def climb(rng, studio):
    """Each percept, from grips and side views in turn."""
    seen, x = Map.start(0.6), 0.5
    for _ in range(VIEWS):
        pose = (0.145, -75) if rng.random() < 0.5 else rng.uniform((0.2, -105), (0.33, -75))
        image, frames, time_s = studio.photograph(x, *pose)
        frames[0] += rng.normal(0, POSE_ERROR)
        percept = perceive(
            studio.setup, seen, Shot(compress(0, image).image, frames, time_s, False)
        )
        seen, x = percept.map, x + rng.uniform(0.1, 0.33)
        yield percept


def is_reported(fitting, seen):
    low = fitting["bottom_mm"] / 1e3
    spaces = (belief.keep_out for belief in seen.beliefs)
    return any(each.bottom() - each.margin < low < each.top() for each in spaces)


def survey(robot, seed, scenery, views, places, counts):
    rng, fittings, studio = draw_pole(robot, seed, scenery)
    feet = np.array([each["bottom_mm"] for each in fittings]) / 1e3
    looks = defaultdict(int)
    for percept in climb(rng, studio):
        seen, scan = percept.map, percept.scan
        counts["views"] += 1
        if scan is None or seen.aim is None:
            counts[percept.flaw.name if percept.flaw else "pole not found"] += 1
            continue
        view = scan.viewpoint
        suspicions = scan.suspicion_at(feet + CELL_M / 2, CELL_M / 2)
        for fitting, foot, suspicion in zip(fittings, feet, suspicions, strict=True):
            if not np.isnan(suspicion) and (reach := math.hypot(foot - view.x, view.y)) < 0.8:
                views.append((reach, math.degrees(math.asin(view.y / reach)), suspicion))
                looks[foot] += reach < 0.5
                said = seen.coverage.at(np.array([foot + CELL_M / 2]))[0]
                places.append((said, not is_reported(fitting, seen), looks[foot] * (reach < 0.5)))
        bare = middles(view.x + 0.08, view.x + 0.45)
        bare = bare[abs(bare[:, None] - feet - 0.04).min(axis=1) > 0.1]
        suspicions = scan.suspicion_at(bare, CELL_M / 2)
        counts["bare places"] += (~np.isnan(suspicions)).sum()
        counts["bare places not plainly so"] += (suspicions > BARE).sum()
    for belief in seen.beliefs:
        if belief.track.place < view.x + 0.3:
            counts["phantoms"] += abs(feet - belief.track.place).min() > 0.04
    counts["metres"] += view.x - 0.3


def report(views, places):
    reach, angle, suspicion = np.transpose(views)
    print("One view: called plainly bare / not reported / fittings, by range and angle")
    print(f"{'':12}", *(f"{f'to {each} deg':>14}" for each in ANGLES_DEG[1:]))
    for near, far in pairwise(RANGES_M):
        cells = []
        for low, high in pairwise(ANGLES_DEG):
            some = suspicion[(reach > near) & (reach < far) & (angle > low) & (angle < high)]
            cells.append(f"{f'{(some < BARE).sum()}/{(some < 0.7).sum()}/{len(some)}':>14}")
        print(f"to {far * 1e3:.0f} mm   ", *cells)
    terms = np.column_stack([np.ones(len(reach)), reach, np.sin(np.radians(angle))])

    def surprise(factors):
        chances = np.exp(terms @ factors).clip(1e-4, 0.99)
        return -np.log(np.where(suspicion < BARE, chances, 1 - chances)).sum()

    fit = minimize(surprise, (-4, 4, 0), method="Nelder-Mead").x
    print("Fitted constant, and factors of range and sine:", fit.round(2))
    said, missed, looks = np.transpose(places)
    for count in (1, 2, 3):
        some = missed[looks == count]
        print(f"After {count} views within 500 mm: {some.sum():.0f} of {len(some)} not on the map")
    for chance in (0.3, 0.1, 0.03, 0.01):
        hidden = (missed > 0) & (said < math.log(chance))
        print(f"Unreported where the map puts a miss under {chance:.0%}: {hidden.mean():.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--poles", type=int, default=60)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--scenery", nargs="+", default=["outdoors", "indoors"])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    robot, views, places, counts = load_robot(), [], [], defaultdict(int)
    for seed in range(options.first, options.first + options.poles):
        survey(robot, seed, options.scenery[seed % len(options.scenery)], views, places, counts)
    report(views, places)
    print({name: round(count) for name, count in counts.items()})


if __name__ == "__main__":
    main()
