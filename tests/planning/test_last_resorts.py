"""What the navigator gives up where there is no other way, and in which order."""

import math
from dataclasses import replace

import numpy as np
import pytest

from config.pole import Section
from config.tuning.control import Caution
from planning.feasibility import Feasibility, cautions
from planning.grip import Capacity, GripBelief, GripLoad
from planning.kernels.layout import OBSTACLE
from planning.kinematics import Chain
from planning.motion import NoPlan, Rest
from planning.moves import Step
from planning.navigation import decide, land
from planning.problem import Obstacle, Stance
from planning.scene import Scene
from tests.planning.beliefs import believed


def test_even_the_way_down_proves_more_than_a_swing_asks(robot):
    assert (Feasibility(believed(robot), min(Caution.LEVELS)).proof_factor > 1.01).all()


@pytest.mark.parametrize(("strength", "lands_above"), [(1.0, True), (0.76, False)])
def test_a_weak_joint_lowers_the_arm_from_mid_flip(robot, strength, lands_above):
    belief = believed(robot, start=Stance(1.09, 1.32), goal=2.0)
    proof = belief.model.allowed(0.0)
    rest = Rest(Stance(1.42, 1.32), np.radians([-34, -63, 2, 97]), 0.0, 1, True, proof)
    model = belief.model.having_learnt(strength=strength)
    (action,) = land(replace(belief, rest=rest, model=model))
    assert action.lands and (action.target > 1.32) == lands_above


def test_only_a_low_caution_relies_on_g1_at_the_longest_stride_below_g2(robot):
    belief = believed(robot)
    longest = np.array(belief.problem.strides[1:])
    usual, tight = (Feasibility(belief, caution) for caution in (1.0, -0.9))
    assert np.isinf(usual.swing_times(0, longest)).all()
    assert np.isfinite([usual.swing_times(0, longest - 0.015), tight.swing_times(0, longest)]).all()


def test_a_robot_within_a_keep_out_still_shuns_all_that_it_is_outside_of(robot):
    core, tightest = Obstacle.box(0.62, 0.02, 0.03), Obstacle.box(0.58, 0.1, 0.05)
    unseen = replace(Obstacle.box(0.48, 0.3, 0.06), core=core.outline, tightest=tightest.outline)
    (kept_out,) = Feasibility(believed(robot, unseen), 1.0).problem.obstacles
    assert 0.55 < kept_out.bottom() <= 0.58 and kept_out.top() >= 0.68


def test_a_gripper_can_land_from_a_pose_that_has_sagged_past_a_joints_limit(robot):
    narrow = robot.replaced(gait=robot.gait.replaced(joint_limit_deg=114))
    belief = believed(narrow, Obstacle.box(1.39, 0.2, 0.05), start=Stance(1.0, 1.235), goal=2.0)
    angles, proof = np.radians([100, -9, 117, 10]), GripLoad(2.5, 4.8)
    found = land(replace(belief, rest=Rest(Stance(1.3, 1.235), angles, 0.0, 1, True, proof)))
    assert not isinstance(found, NoPlan), found.reason


def test_a_lower_caution_asks_no_more_of_a_doubtful_grip_than_its_flip_needs(robot):
    belief = believed(robot, start=Stance(1.23, 1.0), goal=0.3)
    grips, rated = GripBelief(), belief.model.grip.rated
    for _ in range(2):
        grips = grips.after_pull(rated, GripLoad(1.9, 4.5), gave=True)
    belief = replace(belief, model=belief.model.having_learnt(grips=grips))
    rules = Feasibility(belief, min(Caution.LEVELS))
    flip = rules.make(belief.rest, Step(0, 0.78))
    assert flip.asked.moment < 1.08 * rules.needs().flip.moment


def test_a_way_back_is_not_foreseen_by_the_luck_that_a_descent_may_need(robot):
    belief = believed(robot)
    poor = GripBelief(moment=Capacity(math.log(0.42), 0.03**2))
    belief = replace(belief, model=belief.model.having_learnt(grips=poor))
    down = replace(belief.problem, goal=0.1, upward=False)
    *_, foreseen = Feasibility(belief, 1.0).again(down, belief.rest)
    *_, descending = cautions(replace(belief, problem=down))
    span = np.array([0.22])
    assert np.isfinite(descending.swing_times(0, span)[0, 1])
    assert np.isinf(foreseen.swing_times(0, span)[0, 1])


def test_a_weak_grip_does_not_cost_a_descent_the_room_for_its_doubt(robot):
    belief = believed(robot, start=Stance(2.7, 2.9), goal=0.9)
    *_, hopeful, last = cautions(belief)
    assert hopeful.caution < 0 and hopeful.sigmas == Caution.SIGMAS > last.sigmas


def test_a_weak_grip_does_not_send_a_descent_into_space_that_was_not_seen(robot):
    small, core = Obstacle.box(1.0, 0.03, 0.02), Obstacle.box(1.0, 0.02, 0.01)
    vague = replace(Obstacle.box(1.0, 0.1, 0.05), tightest=small.outline, core=core.outline)
    *_, hopeful, _, last = cautions(believed(robot, vague, start=Stance(2.7, 2.9), goal=0.5))
    assert hopeful.problem.obstacles[0].top() > 1.1 > last.problem.obstacles[0].top()


def test_no_descent_is_given_up_on_the_word_of_one_poor_pull(robot):
    """A new `down` would pull again, so the flight under way must not say that it cannot."""
    belief = believed(robot, start=Stance(0.9, 1.1), goal=0.5)
    rest = replace(belief.rest, holder=0, proof=GripLoad(0.5, 1.0))
    model = belief.model.having_learnt(gave_at=0.9, failed=(1,))
    first, *_ = decide(replace(belief, rest=rest, model=model))
    assert first.holder == 0 and first.pull and first.caution < 0


def test_a_troubled_robot_goes_up_only_with_its_full_room_but_comes_down_with_less(robot):
    up = replace(believed(robot), is_troubled=True)
    assert {each.sigmas for each in cautions(up)} == {Caution.SIGMAS + 1}
    assert min(each.sigmas for each in cautions(believed(robot))) < Caution.SIGMAS + 1
    down = replace(believed(robot, start=Stance(2.7, 2.9), goal=0.5), is_troubled=True)
    assert min(each.sigmas for each in cautions(down)) < Caution.SIGMAS


def test_a_descent_ignores_suspect_places_before_it_cuts_its_room(robot):
    belief = believed(robot, start=Stance(2.7, 2.9), goal=0.5)
    belief = replace(belief, suspects=(Obstacle.box(2.0, 0.05, 0.03),))
    unsuspecting = next(each for each in cautions(belief) if not each.problem.obstacles)
    assert unsuspecting.sigmas > min(each.sigmas for each in cautions(belief))


@pytest.mark.parametrize(("friction", "comes_down"), [(1.0, True), (0.4, False)])
def test_a_twist_that_no_pull_can_prove_is_left_only_to_a_good_grip(robot, friction, comes_down):
    belief = believed(robot, start=Stance(1.7, 1.9), goal=0.5)
    grip = replace(belief.model.grip, section=Section.round(25.0))
    grips = GripBelief(slide=Capacity(math.log(friction), 0.03**2))
    model = replace(belief.model, grip=grip).having_learnt(sideways=math.radians(9), grips=grips)
    found = decide(replace(belief, model=model))
    assert isinstance(found, NoPlan) != comes_down
    assert not comes_down or found[0].caution < 0


@pytest.mark.parametrize(("speed", "first_caution"), [(0.0, 1.0), (-0.015, 0.0)])
def test_a_robot_astride_a_sliding_obstacle_takes_the_narrow_way_at_once(
    robot, speed, first_caution
):
    belief = believed(robot, Obstacle.box(1.09, 0.02, 0.03, speed), start=Stance(0.995, 1.215))
    assert next(cautions(belief)).caution == first_caution
    assert decide(belief)[0].lands


def descending(robot, *obstacles, **changes):
    """By a map that the camera made."""
    belief = believed(robot, *obstacles, start=Stance(1.0, 1.1), goal=0.5)
    return replace(belief, odometry=replace(belief.odometry, own_map=True), **changes)


def test_a_descent_takes_a_shunned_seat_before_it_passes_through_what_it_has_glimpsed(robot):
    box = Obstacle.box(0.82, 0.1, 0.07)
    leg = decide(descending(robot, suspects=(box,), shunned=((0.53, 0.88),)))
    scene = Scene.of(believed(robot, box).problem)
    for action in leg:
        poses = scene.survey(action.path, action.holder, action.swing.holder_at)
        assert poses["gap"][:, OBSTACLE].min() > 0
    assert min(action.target for action in leg) < box.bottom()


def aloft_among(robot, *obstacles):
    """g1 is out for a look, and g2 holds at 617 mm."""
    belief = descending(robot, *obstacles)
    angles = np.radians([73, 72, 41, 0])
    place = Chain.of(belief.model.seated).free_grip(angles, 1, 0.617)[0]
    rest = Rest(Stance(float(place), 0.617), angles, 0.0, 1, True, belief.model.allowed(0.0))
    return replace(belief, rest=rest)


def test_an_open_gripper_with_no_free_seat_does_not_land_on_a_fitting_above_it(robot):
    below, above = Obstacle.box(0.3, 0.24, 0.02), Obstacle.box(0.72, 0.2, 0.02)
    assert isinstance(land(aloft_among(robot, below, above)), NoPlan)


def test_an_open_gripper_with_no_free_seat_takes_one_that_is_only_unseen(robot):
    core, above = Obstacle.box(0.49, 0.02, 0.02), Obstacle.box(0.72, 0.2, 0.02)
    unseen = replace(Obstacle.box(0.3, 0.24, 0.02), core=core.outline)
    (action,) = land(aloft_among(robot, unseen, above))
    assert action.target < core.bottom() - robot.gait.clearance_mm / 1e3


@pytest.mark.parametrize(("goal", "caution", "is_whole"), [(2, 0, 0), (0.5, 1, 0), (0.5, 0.5, 1)])
def test_only_a_descent_in_trouble_counts_all_that_a_giving_grip_bore(
    robot, goal, caution, is_whole
):
    belief = believed(robot, start=Stance(1.0, 1.2), goal=goal)
    action = Feasibility(belief, caution).make(belief.rest, Step(1, 0.8))
    assert (action.pull.lasting == 1) == is_whole


def test_what_was_only_glimpsed_is_the_last_thing_that_a_descent_passes_through(robot):
    core = Obstacle.box(0.74, 0.02, 0.045)
    glimpsed = replace(Obstacle.box(0.71, 0.12, 0.055), core=core.outline)
    *others, last = cautions(descending(robot, suspects=(glimpsed,)))
    for rules in others:
        (kept,) = rules.problem.obstacles
        assert kept.bottom() < core.bottom() and kept.top() > core.top()
    assert not last.problem.obstacles
