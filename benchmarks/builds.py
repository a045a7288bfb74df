"""Mount and climb the robots that benchmarks/setup.py has set up, as their users would.

    python -m benchmarks.builds FOLDER LEDGER.jsonl [--suite NAME] [--share 1/2]

short     Each climbs paper-multistep and comes back: a drawn build at one pace, a file at both.
trips     Twenty make a 10 m round trip, on wood and iron, every fourth by camera.
fittings  A hundred climbs by camera, each past one fitting, with every kind in turn.
hidden    Twenty of those, with the fitting left out of the pictures. A collision does not end them.
speed     Twenty climb free-climb at the fast pace.

Two processes can share the work, with --share 1/2 and 2/2 and a ledger each.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.ledger import Ledger
from config.errors import HardwareError
from config.robot import load_robot
from config.scenario import Goal, load_scenario
from pcrobot.bench.rehearsal import mount
from planning.problem import Pace
from runtime.backends.simulated import SimBackend
from runtime.flight import Flight
from runtime.session import fly
from runtime.unknown_pole import PoleFlags, scenario_for
from simulation.build import load_build
from simulation.camera import scenery
from simulation.poles import FITTINGS, random_fitting, random_marks

TRIPS, CAMERA_EVERY = 20, 4
FITTING_CLIMBS, HIDDEN_CLIMBS, TIMED_CLIMBS = 100, 20, 20
POLES = ("wood", "25mm"), ("iron", "48.3mm")


def set_up_names(folder):
    names = [path.stem.removeprefix("result-") for path in folder.glob("result-*.json")]
    return sorted(names, key=lambda name: (name.isdigit(), len(name), name))


def drawn_names(folder):
    return [name for name in set_up_names(folder) if name.isdigit()]


def has_camera(name):
    """As after benchmarks/setup.py --camera-every 10."""
    return int(name) % 10 == 0


def short_climbs(robot, folder):
    flight = Flight(robot, load_scenario("paper-multistep", robot), True, and_back=True)
    for name in set_up_names(folder):
        paces = [(Pace.PAPER, Pace.FAST)[int(name) % 2]] if name.isdigit() else list(Pace)
        for pace in paces:
            yield name, replace(flight, pace=pace, known_map=True)


def round_trips(robot, folder):
    """A pole of this length must be stayed, so only the builds whose pole is rigid take part."""
    drawn = drawn_names(folder)
    rigid = [n for n in drawn if not load_build(folder / f"build-{n}.toml").site.pole_modulus_gpa]
    sighted = cycle(filter(has_camera, rigid))
    settings = list(product((Pace.FAST, Pace.PAPER), POLES))
    for trip in range(TRIPS):
        pace, (material, size) = settings[(trip + trip // CAMERA_EVERY) % len(settings)]
        by_camera = trip % CAMERA_EVERY == 0
        scenario = scenario_for(robot, "10m", PoleFlags("12m", size, material), True, seed=trip)
        flight = Flight(robot, scenario, True, pace=pace, known_map=not by_camera, and_back=True)
        yield next(sighted) if by_camera else rigid[trip % len(rigid)], flight


def fitting_climbs(robot, folder):
    bare, kinds = load_scenario("paper-multistep", robot), list(FITTINGS)
    names = cycle(filter(has_camera, drawn_names(folder)))
    upper_mm = max(bare.start.g1_mm, bare.start.g2_mm)
    for number in range(FITTING_CLIMBS):
        rng = np.random.default_rng([16, number])
        bottom_mm = round(upper_mm + rng.uniform(250, 450))
        kind = kinds[(number + number // 30) % len(kinds)]
        goal = Goal(height_mm=bottom_mm + 120)
        changes = {
            "obstacles": (random_fitting(rng, kind, bottom_mm),),
            "marks": random_marks(rng, upper_mm, goal.height_mm),
            "goal": goal,
        }
        pace = Pace.PAPER if number % 7 == 3 else Pace.FAST
        yield next(names), Flight(robot, bare.model_copy(update=changes), True, pace=pace)


def hidden_climbs(robot, folder):
    def bare(robot, scenario, *rest, drawn=scenery.build_scenery):
        return drawn(robot, scenario and scenario.model_copy(update={"obstacles": ()}), *rest)

    patch.object(scenery, "build_scenery", bare).start()
    patch.object(SimBackend, "cuts_off", lambda backend: backend.hardware.world.fell).start()
    return islice(fitting_climbs(robot, folder), HIDDEN_CLIMBS)


def timed_climbs(robot, folder):
    flight = Flight(robot, load_scenario("free-climb", robot), True, pace=Pace.FAST, known_map=True)
    return ((name, flight) for name in drawn_names(folder)[:TIMED_CLIMBS])


SUITES = {
    "short": short_climbs,
    "trips": round_trips,
    "fittings": fitting_climbs,
    "hidden": hidden_climbs,
    "speed": timed_climbs,
}


def climb(folder, name, flight):
    with tempfile.TemporaryDirectory() as scratch:
        world = Path(shutil.copy(folder / f"world-{name}.json", scratch))
        state = f".{world.name}.pcrobot"
        shutil.copytree(folder / state, Path(scratch, state))
        flight = replace(flight, world=world, seed=json.loads(world.read_text())["seed"])
        try:
            mount(flight)
            result = fly(flight).as_json()
        except HardwareError as error:
            return {"outcome": "refused", "reason": str(error)}
    del result["obstacles"]
    return result


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("ledger", type=Path)
    parser.add_argument("--suite", choices=SUITES, default="short")
    parser.add_argument("--share", default="1/1")
    flags = parser.parse_args()
    part, parts = map(int, flags.share.split("/"))
    climbs = SUITES[flags.suite](load_robot(), flags.folder)
    ledger, outcomes = Ledger(flags.ledger), Counter()
    for number, (name, flight) in list(enumerate(climbs))[part - 1 :: parts]:
        seen_by = "map" if flight.known_map else "camera"
        title = f"build {name}, {flight.pace}, {flight.scenario.pole.material}, {seen_by}"
        key = title if flags.suite == "short" else f"{number}: {title}"
        result = ledger.result(key, partial(climb, flags.folder, name, flight))
        outcomes[result["outcome"]] += 1
        print(f"{key}: {result['outcome']}: {result['reason']}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


if __name__ == "__main__":
    main()
