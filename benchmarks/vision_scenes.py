"""How well obstacles are measured by the time they are crossed, over seeded scenes.

python benchmarks/vision_scenes.py [--scenes 100] [--first 0] [--gl]

Each scene is climbed by sight with the physics left out (see posed_climb.py). With --gl the frames
come from MuJoCo's OpenGL renderer, which needs MUJOCO_GL=egl, and twice the errors are allowed.
"""

import argparse
import math

import numpy as np
from posed_climb import PosedClimb

from config.robot import load_robot
from config.scenario import Scenario
from planning.problem import Obstacle
from simulation.camera.device import SimulatedCamera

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


def errors_of(true, time_s, beliefs):
    """Believed less true, in mm and mm/s; None if no measured obstacle is near the true one."""
    boxes = [belief.likeliest for belief in beliefs if belief.shape]
    box = min(boxes, key=lambda box: abs(box.bottom(time_s) - true.bottom(time_s)), default=None)
    if box is None or abs(box.bottom(time_s) - true.bottom(time_s)) > 0.05:
        return None
    found, real = (
        np.array([each.bottom(time_s), each.height, each.width, each.speed]) for each in (box, true)
    )
    return (found - real) * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument(
        "--bare", type=int, help="climbs of a bare pole; as many as scenes if unset"
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--gl", action="store_true")
    options = parser.parse_args()
    robot, camera, allowed = load_robot(), SimulatedCamera, ALLOWED
    if options.gl:
        from gl_camera import GlCamera

        camera, allowed = GlCamera, 2 * ALLOWED

    errors, missed, outcomes = [], 0, []
    for seed in range(options.first, options.first + options.scenes):
        scenario = draw_scenario(seed)
        result = PosedClimb(robot, scenario, seed, camera=camera).run()
        outcomes.append(result.outcome)
        for index, obstacle in enumerate(map(Obstacle.from_settings, scenario.obstacles)):
            when = result.crossings.get(index, (result.duration_s, result.beliefs))
            error = errors_of(obstacle, *when)
            missed += error is None and (index in result.crossings or result.outcome == "collided")
            errors.append(np.full(4, math.inf) if error is None else error)
            if result.outcome != "reached" or (abs(errors[-1]) > allowed).any():
                print(
                    f"seed {seed}: {errors[-1].round(1)} {result.outcome} {result.reason}",
                    flush=True,
                )
    within = abs(np.array(errors).reshape(-1, 4)) <= allowed
    print(f"{len(errors)} obstacles in {options.scenes} scenes")
    for name, limit, good, error in zip(
        NAMES, allowed, within.T, np.transpose(errors), strict=False
    ):
        middle = np.median(abs(error))
        print(f"  {name:11} within {limit:g}: {good.mean():.1%} (median error {middle:.1f})")
    print(f"  all four: {within.all(axis=1).mean():.1%} (target 95%); missed: {missed} (target 0)")
    print("  outcomes:", {each: outcomes.count(each) for each in sorted(set(outcomes))})

    climbs, fooled, delayed = options.scenes if options.bare is None else options.bare, 0, 0
    for seed in range(options.first, options.first + climbs):
        result = PosedClimb(
            robot, draw_scenario(seed, bare=True), seed + 10_000, camera=camera
        ).run()
        if result.beliefs or result.outcome != "reached":
            fooled += 1
            print(f"bare seed {seed}: {result.outcome} {result.reason}", flush=True)
        delayed += any(step.swing.holder == 1 for step in result.looks)
    print(f"{climbs} bare poles: {fooled} saw an obstacle (target at most 2%)")
    print(f"  {delayed} stopped for a side view")


if __name__ == "__main__":
    main()
