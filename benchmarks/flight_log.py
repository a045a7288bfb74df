"""What the flight log costs the loop's process, how large it is, and how fast it replays.

The log has a process of its own here, as on a robot. Times are CPU times.

Usage: python -m benchmarks.flight_log
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from config.robot import load_robot
from config.scenario import load_scenario
from planning.problem import Pace
from runtime import session, sinks
from runtime.backends import simulated
from runtime.flight import Flight
from runtime.log.reader import FlightLog
from runtime.recorder import Recorder
from runtime.replay import replay


def timed(function, milliseconds):
    def wrapper(*arguments):
        began_s = time.thread_time()
        function(*arguments)
        milliseconds.append((time.thread_time() - began_s) * 1e3)

    return wrapper


def measure(setup, log):
    noting, sending = [], []

    def distant(log, header, folder, *_):
        writer = sinks.ProcessLogSink(log, header, folder)
        writer._pipe.send = timed(writer._pipe.send, sending)
        return writer

    with (
        mock.patch.object(simulated, "SimulatedSink", distant),
        mock.patch.object(Recorder, "record", timed(Recorder.record, noting)),
    ):
        result = session.fly(replace(setup, log=log))
    began_s = time.process_time()
    found = replay(FlightLog(log))
    speed = result.duration_s / (time.process_time() - began_s)
    for name, times in (("noting a tick", noting), ("handing it over", sending)):
        print(f"  {name}: median {np.median(times):.2f} ms, worst {max(times):.2f} ms")
    print(f"  {log.stat().st_size / result.duration_s * 60 / 1e6:.1f} MB a minute")
    print(f"  {found.verdict} It took 1/{speed:.0f} of the flight's time.")


def main():
    robot = load_robot()
    scenario = load_scenario("paper-multistep", robot)
    for known_map in (True, False):
        print("known map" if known_map else "camera")
        with tempfile.TemporaryDirectory() as folder:
            setup = Flight(robot, scenario, sim=True, pace=Pace.FAST, known_map=known_map)
            measure(setup, Path(folder, "climb.mcap"))


if __name__ == "__main__":
    main()
