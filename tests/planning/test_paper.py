"""The paper's conditions, distances, window, recipe and statics."""

import math

import numpy as np
import pytest

from planning import surmount
from planning.kinematics import Chain
from planning.motion import NoPlan, Plan
from planning.planner import plan
from planning.problem import Obstacle, Stance
from planning.scene import Scene
from platforms.pole import statics
from platforms.pole.crossings import crossings
from platforms.pole.envelope import PAPER_HEIGHT, PAPER_WIDTH, crossable_height
from tests.planning.audit import faults
from tests.planning.oracle import HeldRobot

box = Obstacle.box


@pytest.mark.parametrize(
    ("obstacle", "apart", "between"),
    [
        (box(0.58, 0.04, 0.13), True, True),
        (box(0.80, 0.04, 0.13), True, False),  # Figure 7(b): clear of the robot, but outside it
        (box(0.58, 0.04, 0.25), False, True),  # through the arch
        (box(0.51, 0.04, 0.13), False, True),  # through the battery
    ],
)
def test_surmountable_conditions(climb, obstacle, apart, between):
    scene = Scene.of(climb(0.5, 0.7, 1.0, obstacle))
    found = surmount.conditions(scene, obstacle, Stance(0.5, 0.7))
    assert (found.outlines_apart >= 0, found.between_grips > 0) == (apart, between)
    assert found.met == (apart and between)


def test_conditions_follow_a_moving_obstacle(bundled):
    """With a 230 mm stride, the third experiment's block fits from about 8.4 s to 14.3 s."""
    problem = bundled("paper-moving")
    scene, (block,) = Scene.of(problem), problem.obstacles
    times = np.arange(6, 17, 0.05)
    fits = times[[surmount.conditions(scene, block, Stance(0.73, 0.5), (t,)).met for t in times]]
    assert (fits[0], fits[-1]) == pytest.approx((8.4, 14.3), abs=0.2)


def test_the_stride_of_equation_68(robot):
    found = surmount.stride_to_cross(Chain.of(robot), box(0.54, 0.04, 0.13), gap=0.04)
    assert found == pytest.approx(0.1148, abs=1e-4)  # 40 + 40 + 130 tan 15°


@pytest.mark.parametrize("width", [0.02, 0.08, 0.13])
def test_at_the_critical_distance_a_turning_gripper_just_brushes_the_corner(robot, width):
    joint = HeldRobot(robot, 0).transforms(np.zeros(4))[0, 0, :2, 3]
    corner = surmount.critical_distance(Chain.of(robot), width), width
    assert math.dist(joint, corner) == pytest.approx(0.150)


def test_the_critical_distance_stops_growing_past_the_joint(robot):
    found = [surmount.critical_distance(Chain.of(robot), width) for width in (0, 0.15, 0.4)]
    assert found == pytest.approx([0, 0.1112, 0.1112], abs=1e-4)


def test_the_speed_window_of_equation_80():
    assert surmount.speed_window(0.34, 0.2, 0.08) == pytest.approx((0.0175, 0.0325))


@pytest.mark.parametrize("strategy", ["optimal", "paper"])
@pytest.mark.parametrize(
    ("name", "single_step", "gap", "window"),
    [
        ("paper-single-step", True, 0.04, None),
        ("paper-multistep", False, 0.47, None),
        ("paper-moving", True, 0.30, (0.0175, 0.0325)),
    ],
)
def test_the_three_experiments(bundled, strategy, name, single_step, gap, window):
    problem = bundled(name)
    found = plan(problem, "paper", strategy)
    (crossing,) = crossings(problem, found)
    assert crossing.single_step == single_step
    assert crossing.first_gap == pytest.approx(gap)
    assert crossing.speed_window == (window and pytest.approx(window))
    if strategy == "paper":
        assert not faults(problem, found.rows())
        assert all(move.is_flip for move in found.moves)


def test_a_multistep_approach_ends_no_nearer_than_the_critical_distance(bundled):
    problem = bundled("paper-multistep")
    (crossing,) = crossings(problem, plan(problem, "fast", "paper"))
    assert crossing.critical_distance <= crossing.gap + 1e-9
    assert crossing.stride >= crossing.gap + 0.04 + 0.13 * math.tan(math.radians(15))


def test_the_recipe_cannot_cross_back_flips_box_without_going_down(bundled, monkeypatch):
    problem = bundled("back-flip")
    first, *rest = plan(problem, "paper", "paper").moves
    assert first.is_flip and first.target < problem.start.lower
    assert all(move.target > move.origin for move in rest)
    monkeypatch.setattr("planning.recipe.MOST_BACK", 0)
    assert isinstance(plan(problem, "paper", "paper"), NoPlan)


def test_the_recipe_goes_down_first_when_no_flip_up_would_fit(climb):
    problem = climb(0.5, 0.7, 1.0, box(0.86, 0.04, 0.13))
    found = plan(problem, "fast", "paper")
    ways = [move.target > move.origin for move in found.moves]
    assert not ways[0] and ways == sorted(ways)
    assert not faults(problem, found.rows())


@pytest.mark.parametrize("grips", [(0.3, 0.5), (0.5, 0.3)])
@pytest.mark.parametrize("size", [(PAPER_HEIGHT, 0.02), (0.02, PAPER_WIDTH)])
def test_the_recipe_crosses_the_papers_largest_obstacles(climb, grips, size):
    assert isinstance(plan(climb(*grips, 1.1, box(0.9, *size)), "fast", "paper"), Plan)


@pytest.mark.parametrize("width", [0.06, 0.19])
def test_the_envelope_is_what_the_planner_can_cross(climb, width):
    bare = climb(0.5, 0.3, 1.2)
    tallest = max(crossable_height(bare, width, upright) for upright in (True, False))
    fits, misfits = (climb(0.5, 0.3, 1.2, box(1.0, tallest + d, width)) for d in (-0.001, 0.003))
    assert not faults(fits, plan(fits, "fast").rows())
    assert isinstance(plan(misfits, "fast"), NoPlan)


def test_about_25_mm_more_fits_with_g2_under_the_box(climb):
    upright, inverted = (crossable_height(climb(0.3, 0.5, 1.0), 0.06, up) for up in (True, False))
    assert upright == pytest.approx(PAPER_HEIGHT, abs=0.005)
    assert inverted - upright == pytest.approx(0.025, abs=0.004)


@pytest.mark.parametrize("stance", [Stance(0.0, 0.1), Stance(0.0, -0.22)])
def test_statics_satisfy_the_papers_equations_1_3_and_4(robot, stance):
    angles, radius = Chain.of(robot).seated(stance), 0.0125
    bodies = zip(HeldRobot(robot, 0).transforms(angles)[0], robot.bodies, strict=True)
    moment = sum(
        9.81 * body.mass_kg * (pose @ [*np.divide(body.centre_mm, 1e3), 0, 1])[1]
        for pose, body in bodies
    )
    found = statics.standing(robot, angles, radius)
    assert found.weight == pytest.approx(1.07 * 9.81)
    assert found.offset == pytest.approx(radius + moment / found.weight)
    assert 2 * found.friction * (found.grip_force + found.support_force) == pytest.approx(
        found.weight
    )
    assert 2 * found.grip_force * radius == pytest.approx(found.weight * found.offset)
    assert 2 * found.support_force * radius == pytest.approx(found.weight * (found.offset + radius))
    assert statics.on_one_grip(robot, angles, 1).moment == pytest.approx(moment)
