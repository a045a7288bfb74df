"""The work that jobs count, beside the CPU time that they take on this machine.

Usage: python -m benchmarks.work

On the test machine each ratio should be near 1. If one is not, mend that code's `work.count`.
"""

import time
from collections import defaultdict

import numpy as np

from config.robot import load_robot
from config.scenario import load_scenario
from native import work
from planning.problem import Pace
from runtime import jobs
from runtime.flight import Flight
from runtime.session import fly

CLIMBS = ("paper-multistep", True), ("paper-moving", True), ("paper-single-step", False)


def main() -> None:
    seconds, paid, robot = defaultdict(list), set(), load_robot()

    def timed(function, *arguments):
        began_s = time.process_time()
        result, bill = work.billed(function, *arguments)
        seconds[function.__name__].append((bill.total_s(paid), time.process_time() - began_s))
        return result, bill

    jobs.billed = timed
    for name, by_map in CLIMBS:
        fly(Flight(robot, load_scenario(name, robot), True, pace=Pace.FAST, known_map=by_map))
    for name, pairs in seconds.items():
        counted, taken = np.sum(pairs, axis=0)
        figures = f"counted {counted:.2f} s, took {taken:.2f} s: {counted / taken:.2f}"
        print(f"{name}: {len(pairs)} jobs, {figures}")


if __name__ == "__main__":
    main()
