import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from config.scenario import load_scenario
from planning.problem import Pace
from runtime import session
from runtime.flight import Flight
from tests.runtime.one_world import OneWorld
from tests.striking import LATER, striking


@pytest.fixture
def fly(robot, tmp_path):
    """A recorded climb in this process: the paper's first, fast, by a known map."""

    def run(*faults, scenario="paper-single-step", watchers=(), killed=None, **changes):
        if killed:
            faults, watchers = (*faults, f"host-crash@{LATER}"), [*watchers, striking(killed)]
        setup = Flight(robot, load_scenario(scenario, robot), True, pace=Pace.FAST, known_map=True)
        setup = replace(setup, faults=faults, log=tmp_path / "climb.mcap", **changes)
        return session.fly(setup, watchers)

    return run


@pytest.fixture
def world(tmp_path):
    return OneWorld(tmp_path)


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
