"""Whole climbs by a known map, through the real drivers, judged by the physics."""

import numpy as np
import pytest

from config.scenario import bundled_names, load_scenario
from planning.problem import Pace
from simulation.build import with_hidden_flaws
from simulation.grippers import touching_angle
from tests.thorough import sampled

PAPERS = ["paper-single-step", "paper-multistep", "paper-moving"]
FEASIBLE = [name for name in bundled_names() if name != "too-big"]


@pytest.mark.parametrize(
    ("name", "pace"),
    sampled([(name, Pace.FAST) for name in FEASIBLE], "free-climb", "iron-descent", *PAPERS)
    + sampled([(name, Pace.PAPER) for name in PAPERS], "paper-multistep"),
)
def test_it_reaches_the_goal_untouched(climb, robot, name, pace):
    result, scenario = climb(name, pace=pace).result, load_scenario(name, robot)
    assert result.outcome == "reached", result.reason
    grips, goal = np.array([result.truth.g1_mm, result.truth.g2_mm]), scenario.goal.height_mm
    upward = goal > scenario.start.g1_mm
    assert (grips > goal).all() if upward else (grips < goal).all()
    assert result.truth.collisions == 0
    assert result.truth.slip_mm < 10
    if name == "free-climb":
        assert (goal - scenario.start.g1_mm) / result.duration_s > 86  # mm/s: three times the paper


def test_at_the_papers_pace_each_phase_takes_two_seconds(climb):
    phases = [report.phase for report in climb(pace=Pace.PAPER).reports]
    for phase in ("loosen", "curl", "stride", "clamp"):
        assert phases.count(phase) * 0.02 >= 2 * 2 - 0.1, phase  # two moves


def test_too_big_an_obstacle_blocks_it_before_it_moves(climb):
    result = climb("too-big").result
    assert (result.outcome, result.grips) == ("blocked", 0)
    assert "obstacle 1" in result.reason


def test_and_back_returns_past_the_same_obstacle(climb):
    result = climb(and_back=True).result
    assert result.outcome == "reached"
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 525


@pytest.mark.thorough
def test_a_heavy_weak_crooked_robot_on_a_leaning_pole_gets_there(climb):
    build = with_hidden_flaws(
        servo={"horn_offset_deg": (1, -1, 1, -1, 0, 0), "strength": 0.9},
        body={"mass_scale": 1.1},
        gripper={"friction_scale": 0.9},
        site={"lean_deg": (3, 3)},
    )
    assert climb("paper-multistep", build=build).result.outcome == "reached"


def test_a_gripper_opens_only_while_the_other_really_holds(climb):
    worst = []

    def watch(session, climber, tick):
        world = session.simulation.world
        touching = touching_angle(world.robot, "g1", world.scenario.start_section)
        worst.append(world.angles()[4:].max() - touching)

    climb("paper-multistep", each_tick=watch)
    assert np.degrees(min(worst)) > -4


def test_the_estimate_follows_the_true_joints(climb):
    resting, swinging = [], []

    def compare(session, climber, tick):
        if state := tick.report.state:
            error = abs(state.angles - session.simulation.world.angles()[:4]).max()
            (swinging if tick.report.phase in ("curl", "stride") else resting).append(error)

    crooked = with_hidden_flaws(servo={"horn_offset_deg": (1, 1, -1, 1, 0, 0)})
    climb(pace=Pace.PAPER, each_tick=compare, build=crooked)
    assert np.degrees(np.percentile(resting, 90)) < 0.7
    assert np.degrees(np.percentile(swinging, 90)) < 3
