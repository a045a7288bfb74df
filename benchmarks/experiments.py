"""The paper's three experiments by camera, and a climb up, down and up again with a pause.

    python -m benchmarks.experiments LEDGER.jsonl [--seeds 20] [--first 0] [--pace fast]

Each seed draws the scenery and the small flaws of a calibrated robot. The pause lasts 6 s, and
comes at another grip for each seed. It can be stopped and run again.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.ledger import Ledger
from config.robot import load_robot
from config.scenario import load_scenario
from planning.problem import Pace
from runtime.flight import Flight
from runtime.session import fly

AGAIN = "up, down and up"
PAUSE_TICKS = 300


def pausing_at(grip):
    ticks = []

    def watch(session, _):
        if session.climber.mission.grips >= grip and len(ticks) <= PAUSE_TICKS:
            session.pausing = len(ticks) < PAUSE_TICKS
            ticks.append(True)

    return watch


def attempt(name, seed, pace):
    """The first outcome that falls short, with its reason."""
    robot = load_robot()
    scenario = load_scenario("paper-multistep" if name == AGAIN else name, robot)
    with tempfile.TemporaryDirectory() as folder:
        flight = Flight(robot, scenario, True, pace=pace, seed=seed, world=Path(folder, "w.json"))
        legs = [(flight, [])]
        if name == AGAIN:
            legs = [
                (flight, [pausing_at(1 + seed % 4)]),
                (replace(flight, homeward=True), []),
                (replace(flight, stop_at=1.2), [pausing_at(1 + seed // 4 % 4)]),
            ]
        for leg, watchers in legs:
            if (result := fly(leg, watchers)).outcome != "reached":
                break
    return result.outcome, result.reason


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ledger", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--pace", type=Pace, default=Pace.FAST)
    flags = parser.parse_args()
    ledger, counts = Ledger(flags.ledger), {}
    for name in ("paper-single-step", "paper-multistep", "paper-moving", AGAIN):
        for seed in range(flags.first, flags.first + flags.seeds):
            flying = partial(attempt, name, seed, flags.pace)
            outcome, reason = ledger.result(f"{name} {seed} {flags.pace}", flying)
            counts.setdefault(name, Counter())[outcome] += 1
            print(f"{name}, seed {seed}: {outcome}: {reason}", flush=True)
    for name, outcomes in counts.items():
        print(f"{name}:", ", ".join(f"{count} {each}" for each, count in outcomes.most_common()))


if __name__ == "__main__":
    main()
