import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from config.scenario import load_scenario
from pcrobot.climbing import Setup
from pcrobot.records.flights import Flight, run_flight
from planning.problem import Pace


@pytest.fixture
def fly(robot, tmp_path):
    """A recorded climb in this process: the paper's first, fast, by a known map."""

    def run(*faults, scenario="paper-single-step", attachments=(), **changes):
        setup = Setup(robot, load_scenario(scenario, robot), True, pace=Pace.FAST, known_map=True)
        setup = replace(setup, faults=faults, **changes)
        return run_flight(Flight(setup, tmp_path / "climb.mcap"), attachments)

    return run


@pytest.fixture
def start(tmp_path):
    """Start a command in the background. It is killed if the test leaves it running."""
    started = []

    def run(*arguments, program=("-m", "pcrobot"), **environment):
        process = subprocess.Popen(
            [sys.executable, *map(str, (*program, *arguments))],
            cwd=tmp_path,
            env=os.environ | environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        started.append(process)
        return process

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 200
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return found

    return wait
