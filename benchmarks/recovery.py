"""Kill simulated climbs at moments spread over their length; then resume each, and bring it down.

Usage: python benchmarks/recovery.py [KILLS for each climb, 8 by default]
"""

import os
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from config.robot import load_robot
from config.scenario import load_scenario
from pcrobot.climbing import Setup, run_climb
from pcrobot.records.flights import Flight, run_flight
from pcrobot.records.resuming import Earlier
from planning.problem import Pace

NO_LOG = Path(os.devnull)
CLIMBS = [
    ("paper-multistep", Pace.FAST, True),
    ("paper-multistep", Pace.PAPER, True),
    ("paper-multistep", Pace.FAST, False),
]


def recover(setup, kill_s):
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "resume"), Path(folder, "down")
        first.mkdir()
        killed = replace(setup, world=first / "world.json", faults=(f"host-crash@{kill_s:.2f}",))
        yield "kill", run_flight(Flight(killed, NO_LOG))
        shutil.copytree(first, second)
        earlier = Earlier.find(True, first / "world.json")
        yield "resume", run_flight(Flight(earlier.setup, NO_LOG, earlier=earlier))
        earlier = Earlier.find(True, second / "world.json")
        blind = replace(earlier.setup, known_map=True)
        yield "down", run_flight(Flight(blind, NO_LOG, earlier=earlier, homeward=True))


def main(kills=8):
    robot = load_robot()
    for name, pace, known_map in CLIMBS:
        setup = Setup(robot, load_scenario(name, robot), sim=True, pace=pace, known_map=known_map)
        length_s, counts = run_climb(setup).duration_s, Counter()
        for kill in range(kills):
            kill_s = 0.6 + (length_s - 0.6) * (kill + 0.5) / kills
            for step, result in recover(setup, kill_s):
                counts[step, result.outcome] += 1
                if result.outcome != ("held" if step == "kill" else "reached"):
                    print(f"  killed at {kill_s:.2f} s, {step}: {result.outcome}: {result.reason}")
        tally = ", ".join(f"{step} {outcome} {count}" for (step, outcome), count in counts.items())
        print(f"{name}, {pace} pace, {'known map' if known_map else 'camera'}: {tally}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
