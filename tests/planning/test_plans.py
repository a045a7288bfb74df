"""Whole plans, audited with Shapely and Pinocchio."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from planning.motion import Plan
from planning.planner import plan
from planning.problem import Obstacle
from tests.planning.audit import faults
from tests.planning.oracle import HeldRobot

box = Obstacle.box


def shape(bottom, *corners_mm):
    return Obstacle(tuple((bottom + x / 1e3, y / 1e3) for x, y in corners_mm))


HOOK = shape(0.9, (60, 0), (60, 90), (0, 90), (0, 110), (80, 110), (80, 0))
BRANCH = shape(0.9, (0, 0), (90, 150), (110, 150), (30, 0))
MOVES = {
    "paper-single-step": 2,
    "paper-multistep": 4,
    "paper-moving": 3,
    "iron-descent": 4,
    "cluttered": 8,
    "tall": 5,
    "wide": 4,
}
UNUSUAL = {
    "a hook": (0.5, 0.7, 1.1, HOOK),
    "down past a branch": (1.4, 1.2, 0.8, BRANCH),
    "down past a tall box": (1.2, 1.4, 0.8, box(0.9, 0.15, 0.06)),
    "under an overhang": (0.5, 0.7, 1.2, shape(0.9, (0, 300), (0, 400), (200, 400), (200, 300))),
    "too close under a box": (0.3, 0.5, 0.8, box(0.52, 0.1, 0.12)),
    "too close, at the foot": (0.03, 0.13, 0.4, box(0.16, 0.11, 0.12)),
    "astride a box": (0.5, 0.3, 0.7, box(0.33, 0.1, 0.1)),
    "close boxes": (0.5, 0.7, 1.3, *(box(0.8 + 0.21 * n, 0.06, 0.1) for n in range(3))),
    "a rising box": (0.3, 0.5, 1.1, box(0.7, 0.04, 0.1, speed=0.02)),
    "a falling box": (0.3, 0.5, 1.0, box(1.5, 0.04, 0.1, speed=-0.12)),
    "down toward a rising box": (1.5, 1.7, 1.0, box(1.1, 0.04, 0.1, speed=0.015)),
    "a doubtful box": (0.3, 0.5, 0.9, box(0.7, 0.04, 0.1, margin=0.02)),
    "to the very top": (2.5, 2.7, 2.915),
}
ROBOTS = {
    "longer links": "gait.stride_mm = [80, 280]\nbody = ["
    + ", ".join(f'{{name = "a{n}", length_mm = 100}}' for n in (1, 2, 3))
    + "]",
    "a payload": 'body = [{name = "a2", mass_kg = 0.425}]',
    "weaker servos": "servo.stall_torque_nm = 1.0",
    "stiffer joints": "gait.joint_limit_deg = 100",
    "more clearance": "gait.clearance_mm = 15",
}


def audited(problem, pace="fast", strategy="optimal"):
    found = plan(problem, pace, strategy)
    assert isinstance(found, Plan), found
    assert not faults(problem, found.rows())
    return found


@pytest.mark.parametrize("pace", ["fast", "paper"])
@pytest.mark.parametrize("name", MOVES)
def test_bundled_scenarios_take_the_fewest_moves_known(bundled, name, pace):
    found = audited(bundled(name), pace)
    assert len(found.moves) == MOVES[name]
    assert min(move.clearance for move in found.moves) > 0.008
    if pace == "paper":
        phases = [phase for move in found.moves for phase in move.phases if phase.name != "wait"]
        assert min(phase.duration for phase in phases) >= 2


@pytest.mark.parametrize(("pace", "least"), [("fast", 0.120), ("paper", 0.02874)])
def test_climbing_speed_on_a_bare_pole(bundled, pace, least):
    found = audited(bundled("free-climb", goal=1.15), pace)
    assert (found.end.upper - found.start.upper) / found.duration >= least


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_scenarios(climb, name):
    audited(climb(*UNUSUAL[name]))


@pytest.mark.parametrize("seed", range(6))
def test_random_boxes(climb, seed):
    rng = np.random.default_rng(seed)
    boxes = [box(at, *rng.uniform(0.005, (0.12, 0.13)).tolist()) for at in (0.9, 1.32)]
    low, goal = (rng.uniform(0.4, 0.6), 1.5) if seed % 2 else (rng.uniform(1.55, 1.7), 0.85)
    grips = rng.permutation([low, low + rng.uniform(0.08, 0.23)]).tolist()
    audited(climb(*grips, goal, *boxes, grip_margin=3.2 if seed % 3 else 15.4))


@pytest.mark.parametrize("name", ROBOTS)
def test_another_robot_gets_another_valid_plan(bundled, robot_with, name):
    problem = bundled("paper-multistep", robot_with(ROBOTS[name]))
    audited(problem)
    assert faults(problem, plan(bundled("paper-multistep"), "fast").rows())


@pytest.mark.parametrize(
    ("name", "strategy"),
    [("paper-single-step", "optimal"), ("tall", "optimal"), ("paper-multistep", "paper")],
)
def test_any_joint_could_be_three_degrees_off_without_the_robot_touching_itself(
    robot, bundled, name, strategy
):
    swings = [move.swing for move in plan(bundled(name), "fast", strategy).moves]
    angles = np.concatenate([one.at(np.linspace(0, one.duration, 60))[0] for one in swings])
    for error in np.radians(3) * np.r_[np.eye(4), -np.eye(4)]:
        assert HeldRobot(robot, 0).own_gaps(angles + error).min() > 0


def test_a_cramped_stance_is_left_and_is_entered_only_when_nothing_else_will_do(climb):
    leaving = audited(climb(0.42, 0.5, 0.8, box(0.52, 0.135, 0.06)))
    assert all(move.after.stride > 0.09 for move in leaving.moves if move.after.upright)
    # g1 cannot get past g2 and this box, and g2 has only 5 mm of pole to choose from.
    tight = climb(0.3, 0.5, 0.416, box(0.52, 0.3, 0.3))
    assert audited(tight).end.stride < 0.09


def test_the_audit_can_fail(bundled):
    problem = bundled("paper-single-step")
    rows = plan(problem, "fast").rows()
    assert faults(problem, rows * [0.8, 1, 1, 1, 1, 1, 1]) == {"load", "jaw speed"}
    assert faults(replace(problem, obstacles=(box(0.54, 0.04, 0.2),)), rows) == {"obstacle"}
    assert faults(replace(problem, goal=1.0), rows) == {"goal"}
    assert "seat" in faults(problem, rows + np.eye(7)[2] * 0.01)
    assert {"itself", "pole"} <= faults(problem, rows * [1, 1.3, 1.3, 1.3, 1.3, 1, 1])


def test_a_plan_repeats_exactly_whatever_was_planned_between(bundled):
    first = plan(bundled("wide"), "fast").rows()
    plan(bundled("iron-descent"), "fast")
    assert_array_equal(plan(bundled("wide"), "fast").rows(), first)


def test_a_goal_that_is_met_needs_no_moves(climb):
    assert audited(climb(0.3, 0.5, 0.2, upward=True)).moves == ()


def test_nothing_rises_above_a_ceiling(robot, climb):
    for move in plan(climb(0.3, 0.5, 0.72, ceiling=1.0), "fast").moves:
        swing = move.swing
        angles = swing.at(np.linspace(0, swing.duration, 100))[0]
        assert HeldRobot(robot, swing.holder).corners(angles, swing.holder_at)[..., 0].max() < 1.0
    assert move.target > 0.8
