"""Many more sequences of commands, kills, damaged files and faults than the tests have time for.

Usage: python -m benchmarks.sequences [FIRST_SEED] [SEEDS]. Each seed is five sequences of up to
twelve steps, so a run that is cut short can be carried on from the last seed that it printed.
A sequence is dropped if the robot falls as a PCA9685 resets with nothing running, and once a
horn has skipped the robot may knock against itself. docs/safety.md lists both.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.runtime.sequences import explore


def main(first: int = 0, seeds: int = 10) -> None:
    total: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        for number in range(first, first + seeds):
            tally = explore(number, sequences=5, steps=12)
            total += tally
            print(f"seed {number}: {tally.total()} steps", flush=True)
    for (command, ending), count in sorted(total.items()):
        print(f"{count:5} {command:8} {ending}")
    print(f"{total.total()} steps, with no fall and no wrong status")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
