"""No plan: which obstacle, which condition, and by how much."""

import re

import pytest

from config.errors import InputError
from planning.motion import NoPlan, Plan
from planning.planner import plan
from planning.problem import Obstacle
from runtime.flight import check_start

box = Obstacle.box


def refusal(problem, pattern, pace="fast", strategy="optimal"):
    """The obstacle blamed, and the length in metres that `pattern` picks from the reason."""
    found = plan(problem, pace, strategy)
    assert isinstance(found, NoPlan)
    match = re.search(pattern, found.reason)
    assert match, found.reason
    return found.obstacle, float(match[1]) / 1e3


def test_a_box_that_is_too_tall_fits_once_the_excess_is_taken_off(climb):
    def problem(height):
        return climb(0.3, 0.5, 1.5, box(0.6, 0.04, 0.05), box(1.2, height, 0.1))

    blamed, excess = refusal(problem(0.25), r"obstacle 2 .*condition 2.* is ([\d.]+) mm more")
    assert blamed == 1
    assert isinstance(plan(problem(0.25 - excess - 0.003), "fast"), Plan)
    assert isinstance(plan(problem(0.25 - excess + 0.003), "fast"), NoPlan)


def test_a_plate_that_is_too_wide(climb):
    problem = climb(0.3, 0.5, 1.2, box(1.0, 0.01, 0.3))
    blamed, excess = refusal(problem, r"condition 1.* stands ([\d.]+) mm too far out")
    assert blamed == 0 and 0.19 < 0.3 - excess < 0.25


def test_two_boxes_that_fit_only_singly(climb):
    problem = climb(0.3, 0.5, 1.4, box(1.0, 0.1, 0.05), box(1.12, 0.1, 0.05))
    assert refusal(problem, r"beside it .* is ([\d.]+) mm more")[1] > 0.05


def test_an_obstacle_too_quick_for_the_papers_pace_is_crossed_at_the_fast_one(climb):
    problem = climb(0.3, 0.5, 1.0, box(1.2, 0.04, 0.1, speed=-0.05))
    assert refusal(problem, r"too fast.* slides ([\d.]+) mm", "paper") == (0, 0.2)
    assert isinstance(plan(problem, "fast"), Plan)


@pytest.mark.parametrize("goal", [2.95, 0.05])
def test_a_goal_too_near_an_end_of_the_pole(climb, goal):
    assert refusal(climb(1.3, 1.5, goal), r": ([\d.]+) mm too near") == (None, 0.03)


def test_servos_too_weak_to_stand(bundled, robot_with):
    problem = bundled("free-climb", robot_with("servo.stall_torque_nm = 0.5"))
    assert refusal(problem, r"cannot stand.* (1\d\d)% of a servo's stall torque")[0] is None


@pytest.mark.parametrize(
    "case", [(0.5, 0.3, 1.2, box(1.0, 0.15, 0.06)), (2.1, 2.3, 2.9, box(2.75, 0.06, 0.1))]
)
def test_what_only_the_recipe_cannot_do_is_blamed_on_the_recipe(climb, case):
    assert "the paper's strategy" in plan(climb(*case), "fast", "paper").reason
    assert isinstance(plan(climb(*case), "fast"), Plan)


@pytest.mark.parametrize(("bottom", "words"), [(0.49, "mm inside"), (0.512, "only")])
def test_a_start_in_or_against_an_obstacle_is_bad_input(climb, bottom, words):
    problem = climb(0.3, 0.5, 1.0, box(2.0, 0.04, 0.1), box(bottom, 0.04, 0.1))
    with pytest.raises(InputError, match=rf"^pole.toml: start.g1_mm.*{words}.*obstacle\[2\]"):
        check_start(problem, "pole.toml")
