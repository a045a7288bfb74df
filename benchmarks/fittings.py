"""Short climbs by camera, each past one fitting and back, on drawn builds with rubber pads.

    python -m benchmarks.fittings FOLDER [--climbs 200] [--first 0] [--builds 8] [--seed 1]

Every kind of fitting comes in turn, and every fourth climb is in the `clutter` scenery. It can be
stopped and run again: FOLDER keeps the robots that have been set up, and a ledger of the climbs.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.builds import climb
from benchmarks.ledger import Ledger
from benchmarks.setup import set_up
from config.robot import load_robot
from config.scenario import Scenario
from planning.problem import Pace
from runtime.flight import Flight
from simulation.build import draw_build
from simulation.camera import scenery
from simulation.poles import FITTINGS, random_fitting, random_marks

MATERIALS = "wood", "steel", "aluminium", "pvc", "painted"
SCENERIES = "outdoors", "indoors", "outdoors", "clutter"


def draw_scenario(rng, kind):
    bottom_mm = round(rng.uniform(700, 1160))
    g1_mm, g2_mm = rng.permutation([300, 500]).tolist()
    diameter_mm = round(rng.uniform(21, 48))
    return Scenario(
        pole={
            "material": str(rng.choice(MATERIALS)),
            "diameter_mm": diameter_mm,
            "length_mm": 3000,
        },
        start={"g1_mm": g1_mm, "g2_mm": g2_mm},
        goal={"height_mm": bottom_mm + 120},
        obstacle=[random_fitting(rng, kind, bottom_mm)],
        mark=random_marks(rng, 600, 1400),
    )


def fly(robot, flags, number):
    name = str(number // len(SCENERIES) % flags.builds)
    build = draw_build(np.random.default_rng([flags.seed, int(name)]))
    stayed = build.site.model_copy(update={"pole_modulus_gpa": None})
    set_up(robot, build.model_copy(update={"site": stayed}), flags.folder, name, int(name), True)
    rng = np.random.default_rng([flags.seed, number, *b"fitting"])
    kind = list(FITTINGS)[(number + number // 12) % len(FITTINGS)]
    scenario, surroundings = draw_scenario(rng, kind), SCENERIES[number % len(SCENERIES)]
    drawn = scenery.build_scenery

    def redrawn(robot, scenario, *_):
        return drawn(robot, scenario, surroundings, rng)

    with patch.object(scenery, "build_scenery", redrawn):
        flight = Flight(robot, scenario, True, pace=Pace.FAST, and_back=True)
        result = climb(flags.folder, name, flight)
    return result | {"scenery": surroundings, "fitting": scenario.obstacles[0].model_dump()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    for name, default in (("climbs", 200), ("first", 0), ("builds", 8), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    flags = parser.parse_args()
    flags.folder.mkdir(parents=True, exist_ok=True)
    (flags.folder / "robot.toml").write_text('[gripper]\npads = "rubber"\n')
    robot, ledger = load_robot(flags.folder / "robot.toml"), Ledger(flags.folder / "climbs.jsonl")
    outcomes = Counter()
    for number in range(flags.first, flags.first + flags.climbs):
        result = ledger.result(str(number), partial(fly, robot, flags, number))
        outcome, fitting = result["outcome"], result["fitting"]
        outcomes[f"{outcome}{' in clutter' * (result['scenery'] == 'clutter')}"] += 1
        where = f"{fitting['kind']} at {fitting['bottom_mm']:.0f} mm, {result['scenery']}"
        seconds = result.get("duration_s", 0)
        print(f"{number} {where}: {outcome} in {seconds:.0f} s: {result['reason']}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


if __name__ == "__main__":
    main()
