"""How well obstacles are measured by the time they are crossed, over seeded scenes.

python -m benchmarks.vision_scenes [--scenes 100] [--bare 100] [--first 0] [--jobs N]

Each scene is a whole climb by camera in the physics, at the fast pace, so every pose is the IMUs'
estimate.
"""

import argparse
import math
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np

from benchmarks.sighted_climb import fly
from config.robot import load_robot
from config.scenario import Scenario
from planning.problem import Obstacle, Pace
from runtime.flight import Flight

ALLOWED = np.array([5.0, 8.0, 8.0, 3.0])  # distance, height and width in mm; speed in mm/s
NAMES = "distance mm", "height mm", "width mm", "speed mm/s"
KINDS = "box", "box", "box", "box", "plate", "bracket", "collar", "moving", "moving", "pair"


def draw_scenario(seed, bare=False):
    rng = np.random.default_rng([seed, 2])
    shape = [{"section_mm": [27, 17]}, {"diameter_mm": rng.uniform(19, 30)}][rng.integers(2)]
    pole = {"material": "wood" if rng.random() < 0.75 else "iron", "length_mm": 3000, **shape}
    g1, g2 = rng.permutation([600.0, 600 + rng.uniform(130, 220)]).tolist()
    kind, bottom = KINDS[seed % len(KINDS)], max(g1, g2) + rng.uniform(80, 600)
    height, width = rng.uniform(15, 100), rng.uniform(25, 130)
    box = {"bottom_mm": bottom, "height_mm": height, "width_mm": width}
    obstacles = [box]
    if kind == "plate":
        box.update(height_mm=5, width_mm=rng.uniform(40, 140))
    elif kind == "bracket":
        top, arm, width = bottom + rng.uniform(45, 80), rng.uniform(10, 25), max(width, 50)
        corners = [(bottom, 0), (bottom, width), (top, width), (top, width - arm)]
        obstacles = [{"polygon_mm": [*corners, (bottom + arm, width - arm), (bottom + arm, 0)]}]
    elif kind == "collar":
        box.update(width_mm=rng.uniform(12, 40), collar=True)
    elif kind == "moving":
        box.update(bottom_mm=max(g1, g2) + rng.uniform(300, 600), height_mm=rng.uniform(15, 50))
        box.update(speed_mm_s=rng.uniform(-20, -4) if rng.random() < 0.8 else rng.uniform(4, 10))
    elif kind == "pair":
        second = {"height_mm": rng.uniform(15, 80), "width_mm": rng.uniform(25, 110)}
        obstacles.append({"bottom_mm": bottom + height + rng.uniform(300, 500), **second})
    for obstacle in obstacles:
        obstacle["depth_mm"] = 60 if rng.random() < 0.5 else rng.uniform(35, 120)
    goal = obstacles[-1].get("bottom_mm", bottom) + (400 if box.get("speed_mm_s", 0) > 0 else 120)
    return Scenario.model_validate(
        {
            "pole": pole,
            "start": {"g1_mm": g1, "g2_mm": g2},
            "goal": {"height_mm": 1600 if bare else goal},
            "obstacle": [] if bare else obstacles,
        }
    )


def errors_of(true, time_s, boxes, drift):
    """Believed less true, in mm and mm/s; None if no obstacle is believed near the true one.

    Distance is from the holding gripper, so `drift`, the error in its own place, is taken off.
    """
    box = min(boxes, key=lambda box: abs(box.bottom(time_s) - true.bottom(time_s)), default=None)
    if box is None or abs(box.bottom(time_s) - true.bottom(time_s)) > 0.05:
        return None
    found, real = (
        np.array([each.bottom(time_s), each.height, each.width, each.speed]) for each in (box, true)
    )
    return (found - real - (drift, 0, 0, 0)) * 1e3


def fly_scene(seed):
    """The outcome and its reason, each obstacle's errors, and how many were missed and imagined."""
    scenario = draw_scenario(seed)
    flight = fly(Flight(load_robot(), scenario, sim=True, pace=Pace.FAST, seed=seed))
    result, errors, missed = flight.result, [], 0
    for index, obstacle in enumerate(map(Obstacle.from_settings, scenario.obstacles)):
        at_end = result.duration_s, result.obstacles, 0.0
        error = errors_of(obstacle, *flight.crossings.get(index, at_end))
        missed += error is None and (index in flight.crossings or result.outcome == "collided")
        errors.append(np.full(4, math.inf) if error is None else abs(error))
    imagined = max(0, len(result.obstacles) - len(scenario.obstacles))
    return result.outcome, result.reason, errors, missed, imagined


def fly_bare(seed):
    scenario = draw_scenario(seed, bare=True)
    flight = fly(Flight(load_robot(), scenario, sim=True, pace=Pace.FAST, seed=seed + 10_000))
    result = flight.result
    return result.outcome, result.reason, bool(result.obstacles), flight.looked_aside


def measure_obstacles(pool, seeds, allowed):
    errors, counts, outcomes = [], np.zeros(2, int), Counter()
    for seed, flown in zip(seeds, pool.map(fly_scene, seeds), strict=True):
        outcome, reason, found, *wrong = flown
        outcomes[outcome] += 1
        errors += found
        counts += wrong
        if outcome != "reached" or (np.array(found) > allowed).any() or any(wrong):
            print(f"seed {seed}: {np.round(found, 1).tolist()} {outcome}: {reason}", flush=True)
    within = np.array(errors) <= allowed
    print(f"{len(errors)} obstacles in {len(seeds)} scenes: {dict(outcomes)}")
    rows = zip(NAMES, allowed, within.T, np.median(errors, axis=0), strict=True)
    for name, limit, good, middle in rows:
        print(f"  {name:11} within {limit:g}: {good.mean():.1%} (median error {middle:.1f})")
    print(f"  all four: {within.all(axis=1).mean():.1%} (target 95%)")
    print(f"  missed: {counts[0]} (target 0); reported but not there: {counts[1]}", flush=True)


def count_phantoms(pool, seeds):
    flown = list(pool.map(fly_bare, seeds))
    for seed, (outcome, reason, fooled, _) in zip(seeds, flown, strict=True):
        if fooled or outcome != "reached":
            print(f"bare seed {seed}: {outcome}: {reason}")
    outcomes, _, fooled, delayed = zip(*flown, strict=True)
    print(f"{len(seeds)} bare poles: {dict(Counter(outcomes))}")
    print(f"  {sum(fooled)} reported an obstacle (target at most 2%)")
    print(f"  {sum(delayed)} stopped for a side view of a mark or a shadow")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--bare", type=int, default=100, help="climbs of a bare pole")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="climbs at a time")
    options = parser.parse_args()
    first, allowed = options.first, ALLOWED
    with ProcessPoolExecutor(options.jobs, None, cv2.setNumThreads, (1,)) as pool:
        if options.scenes:
            measure_obstacles(pool, range(first, first + options.scenes), allowed)
        if options.bare:
            count_phantoms(pool, range(first, first + options.bare))


if __name__ == "__main__":
    main()
