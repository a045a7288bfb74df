import json
import sys
from contextlib import closing

import numpy as np
import pytest
from typer.testing import CliRunner

import pcrobot
from pcrobot import Grip
from pcrobot.cli import app
from planning.moves import Mover
from planning.planner import start_of
from planning.problem import Pace, Problem
from runtime.api.building import as_climb
from runtime.jobs import WorkerJobs
from runtime.log.inputs import InputRecorder
from runtime.log.reader import FlightLog
from runtime.replay import replay
from tests.planning.audit import faults

FAST = {"sim": True, "pace": "fast", "known_map": True}
MINE = """
print("importing")
def flip(now):
    print("thinking")
    return now.flip(225) if now.moves_made == 0 else ("g2", 2000)
"""


def by_its_own_path(now):
    grip = now.flip(230)
    return Grip(grip.gripper, grip.to_mm, via_deg=now.preview(grip).path_deg[1:-1])


@pytest.mark.parametrize(
    ("planner", "words"),
    [
        (lambda now: ("g1", 900), "g1 from 300 to 900 mm, fails the stride check: that is 400.0"),
        (lambda now: ("g1", -5), "fails the pole's end check"),
        (lambda now: now.flip(100), "obstacle check: where it would land, the robot comes"),
        (lambda now: Grip("g1", 730, via_deg=[[0] * 4]), "holding torque check: 50% of the way"),
        (lambda now: Grip("g1", 730, via_deg=[[0, 0, 150, 0]]), "pose 1 turns j2 by 150°"),
        (lambda now: Grip("g1", 730, via_deg=[[1, 2]]), "answer check: via_deg"),
        (lambda now: ("g1", float("nan")), "answer check: to_mm is nan"),
        (lambda now: ("left", 730), "answer check: gripper is 'left'"),
        (lambda now: Grip("g1", 730, wait_s=-1), "answer check: wait_s"),
        (lambda now: 730, "answer check: it is 730"),
        (lambda now: None, "with g1 at 300 mm and g2 at 500 mm, your planner gave up"),
        (lambda now: 1 / 0, "raised ZeroDivisionError('division by zero') at test_own_planner.py"),
        (lambda now: ("g1", 300 + 20 * (now.moves_made % 2)), "fails the progress check"),
    ],
)
def test_a_refusal_says_which_check_and_where(planner, words):
    plan = pcrobot.plan("paper-single-step", strategy=planner, pace="fast")
    assert not plan.feasible and words in plan.reason


def test_a_path_of_ones_own_passes_the_independent_audit():
    plan = pcrobot.plan("paper-single-step", strategy=by_its_own_path, pace="fast")
    assert plan.feasible, plan.reason
    rows = np.array(plan.trajectory)
    rows[:, 1:5] = np.radians(rows[:, 1:5])
    assert not faults(Problem.from_scenario(*as_climb("paper-single-step", None)), rows)


def test_waiting_under_a_sliding_obstacle_is_refused():
    plan = pcrobot.plan("paper-moving", strategy=lambda now: now.flip(200, 30), pace="fast")
    assert "obstacle check" in plan.reason


def test_a_refused_robot_comes_home_by_our_planner_and_replays_without_the_users(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr("pcrobot.commands.climb.outlive_terminal", lambda: None)
    (tmp_path / "my_flips.py").write_text(MINE)
    line = "climb paper-single-step --sim --known-map --pace fast --strategy my_flips:flip"
    with pytest.raises(pcrobot.InputError, match="both your planner and the log"):
        CliRunner().invoke(app, [*line.split(), "--log", "my_flips.py"], catch_exceptions=False)
    done = CliRunner().invoke(app, [*line.split(), "--and-back", "--log", "a.mcap", "--json"])
    result = json.loads(done.stdout)
    assert (done.exit_code, result["truth"]["collisions"]) == (3, 0)
    assert "move 2, g2 from" in result["reason"] and result["reason"].endswith("robot is down")
    assert result["truth"]["g1_mm"] < 500 < result["truth"]["highest_mm"] + 10
    del sys.modules["my_flips"]
    (tmp_path / "my_flips.py").unlink()
    found = replay(FlightLog(tmp_path / "a.mcap"))
    assert found.complete and not found.differing_ticks


def test_the_papers_recipe_is_flown_on_the_way_out_alone():
    with pcrobot.start("paper-single-step", strategy="paper", **FAST) as climb:
        orders = climb._session.climber.orders
    assert (orders.problem.strategy, orders.way_home.strategy) == ("paper", "optimal")
    assert FlightLog(climb.result.log).header["problem"]["strategy"] == "paper"


def test_a_planner_that_kills_its_worker_is_an_answer_like_another(tmp_path, monkeypatch):
    (tmp_path / "crashing.py").write_text("import os\ndef plan(now):\n    os._exit(1)\n")
    monkeypatch.syspath_prepend(tmp_path)
    problem = Problem.from_scenario(*as_climb("free-climb", None))
    mover = Mover(problem, Pace.FAST, start_of(problem))
    with closing(WorkerJobs()) as jobs:
        inputs = InputRecorder(None, None)
        inputs.use_planner(__import__("crashing").plan, jobs, lockstep=False)
        outcome = inputs.consult(mover, 0).result()
    assert "crashed its process" in outcome.reason
    assert "crashed" in inputs.take()[0]["proposal"]["failure"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"strategy": "best"}, "not a function or a choice"),
        ({"strategy": "no_such_module:f"}, "cannot be imported"),
        ({"strategy": "json:nothing"}, "has no 'nothing'"),
        ({"strategy": lambda: None}, "one argument"),
        ({"strategy": by_its_own_path, "known_map": False}, "known-map"),
        ({"strategy": lambda now: None, "sim": False}, "top level of a module"),
    ],
)
def test_a_strategy_that_cannot_fly_is_refused_first(changes, words):
    with pytest.raises(pcrobot.InputError, match=words):
        pcrobot.climb("paper-single-step", **FAST | changes)
