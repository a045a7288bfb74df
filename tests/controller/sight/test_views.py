"""The rule for going by sight, on maps that are made up."""

import math
from dataclasses import replace

import numpy as np
import pytest

from config.calibration import Calibration
from config.scenario import load_scenario
from config.tuning.sight import Sight
from controller.sight.mapper import Mapper
from controller.sight.scout import Scout
from controller.sight.views import decide_by_sight
from planning.belief import Belief
from planning.kinematics import Chain
from planning.model import RobotModel
from planning.motion import NoPlan, Rest
from planning.navigation import bars_the_way, decide, set_off
from planning.odometry import Odometry
from planning.outline import Outline
from planning.planner import start_of
from planning.problem import Obstacle, Pace, Problem, Stance
from planning.sensing import raised_poses
from vision import belief as seen
from vision.coverage import Coverage
from vision.expected import Setup
from vision.lens import Lens
from vision.map import Map
from vision.shape import UNSEEN_M
from vision.sightings import Track

UPRIGHT = Stance(0.6, 0.83)


@pytest.fixture
def situation(robot):
    """The scout, and what it tells the planner, for a robot that stands on a map."""
    scenario = load_scenario("free-climb", robot)
    setup = Setup(robot, Lens.of(robot.camera, None), scenario.pole)
    model = RobotModel.of(robot, Calibration(), scenario.pole, 0.4)

    def make(stance, known_to, bare_to, *beliefs, goal=1.8):
        chart = Map(known_to, Coverage.bare_to(bare_to), beliefs, aim=0.0)
        scout = Scout(setup, Mapper(setup, None, float, None, chart))
        problem = Problem.from_scenario(robot, scenario, goal=goal, upward=goal > stance.middle)
        odometry = Odometry.mounted(stance.middle, 0.0, 0.005, own_map=True)
        belief = Belief(problem, Pace.FAST, model, Rest(stance, np.zeros(4), 0.0), odometry)
        rest = start_of(replace(model.posed(problem), start=stance, obstacles=()))
        return scout, scout.informed(replace(belief, rest=rest))

    return make


def wall(foot):
    return seen.Belief(Track(0.0, foot, 0.004), None, 0.0)


def highest(robot, scout, action):
    frames = Chain.of(robot).frames(action.path, action.holder, action.swing.holder_at)
    return scout.outlook.setup.outline.corners(frames)[..., 0].max()


def test_pole_that_has_been_seen_well_is_landed_on_at_full_speed(situation):
    scout, belief = situation(UPRIGHT, 2.0, 2.0)
    (action,) = decide_by_sight(belief, scout.outlook)
    assert action.lands and action.target > 1.0 and not action.feeling_rows


def test_otherwise_g1_looks_on_its_way_and_if_no_look_is_left_it_feels(situation):
    scout, belief = situation(UPRIGHT, 2.0, 0.85)
    (look,) = decide_by_sight(belief, scout.outlook)
    assert not look.lands and look.gripper == 0 and look.target > UPRIGHT.g2 - 0.05
    everywhere = [(x, y) for x in np.arange(0.5, 1.2, 0.04) for y in np.arange(0.1, 0.5, 0.04)]
    (action,) = decide_by_sight(belief, replace(scout.outlook, tried=tuple(everywhere)))
    assert action.lands and action.feeling_rows > 20


@pytest.mark.parametrize("stance", [UPRIGHT, Stance(0.83, 0.6)])
@pytest.mark.parametrize("room", [0.045, 0.1, 0.2])
def test_no_part_goes_past_what_has_been_seen(robot, situation, stance, room):
    scout, belief = situation(stance, 0.83 + room, 0.83 + room)
    (action,) = decide_by_sight(belief, scout.outlook)
    assert highest(robot, scout, action) < 0.83 + room + 0.004


def test_an_obstacle_of_unknown_size_is_approached_by_g2_and_looked_over(robot, situation):
    scout, belief = situation(Stance(0.7, 0.5), 1.05, 1.05, wall(1.05))
    for _ in range(4):
        (action,) = decide_by_sight(belief, scout.outlook)
        assert highest(robot, scout, action) < 1.05
        if not action.lands:
            break
        belief = belief.after(action)
    assert not action.lands and action.holder == 1 and action.swing.holder_at > 0.8


def test_a_seat_that_looked_suspect_is_not_used(situation):
    scout, belief = situation(UPRIGHT, 2.0, 2.0)
    (usual,) = decide_by_sight(belief, scout.outlook)
    scout.map.coverage.cells[:, math.floor(usual.target / 0.01)] = 0.3
    (action,) = decide_by_sight(scout.informed(belief), scout.outlook)
    assert action.lands and abs(action.target - usual.target) > 0.015


@pytest.mark.parametrize("foot", [0.835, 0.86, 0.9])
def test_nothing_above_bars_the_way_down(situation, foot):
    _, belief = situation(UPRIGHT, foot, foot, wall(foot), goal=0.52)
    found = decide(belief)
    assert not isinstance(found, NoPlan) and found[-1].after.upper < UPRIGHT.g2


def test_a_landing_does_not_sweep_low_over_a_suspect_place(situation):
    scout, belief = situation(UPRIGHT, 2.0, 2.0)
    (usual,) = decide_by_sight(belief, scout.outlook)
    suspect = usual.target + 0.06
    scout.map.coverage.cells[:, math.floor(suspect / 0.01)] = 0.3
    (action,) = decide_by_sight(scout.informed(belief), scout.outlook)
    assert action.lands and suspect - action.target > 0.08


def test_a_seat_too_suspect_for_one_look_to_clear_is_still_looked_at(situation):
    scout, belief = situation(UPRIGHT, 2.0, 2.0)
    scout.map.coverage.cells[:, 87:130] = 0.0
    scout.map.coverage.cells[0, 87:130] = 3.0
    informed = replace(scout.informed(belief), shunned=())
    (action,) = decide_by_sight(informed, scout.outlook)
    assert not action.lands


@pytest.mark.parametrize(("votes", "is_open"), [((0, 4, 0, 0, 0), True), ((4, 4, 0, 0, 0), False)])
def test_what_one_view_alone_has_shown_does_not_bar_the_way_down(situation, votes, is_open):
    tall = seen.Belief.of(Obstacle.box(0.55, 0.25, 0.05), "camera")
    _, belief = situation(Stance(0.9, 1.1), 2.0, 2.0, replace(tall, votes=votes), goal=0.4)
    leg = decide(belief)
    while leg and not isinstance(leg, NoPlan):
        for action in leg:
            assert action.feeling_rows or not 0.55 < action.target < 0.8
            belief = belief.after(action)
        leg = decide(belief)
    assert (leg == ()) == is_open


def test_what_was_felt_may_stand_out_past_where_it_was_met():
    (felt,) = Map.start(0.5).with_felt(Obstacle.box(0.7, 0.06, 0.011)).keep_out
    assert felt.width == pytest.approx(0.05)


@pytest.mark.parametrize("holder", [0, 1])
def test_a_look_keeps_its_jaws_clear_of_a_bolt_that_is_not_on_the_map(robot, holder):
    chain, outline = Chain.of(robot), Outline.of(robot)
    corners = outline.corners(chain.frames(raised_poses(chain, holder), holder, 0.0))
    jaws = [k for k, it in enumerate(outline.parts) if it.label == f"g{2 - holder}.jaws"]
    assert corners[:, jaws, :, 1].min() > UNSEEN_M


def test_it_does_not_even_feel_its_way_onto_pole_that_likely_has_a_fitting(situation):
    scout, belief = situation(UPRIGHT, 2.0, 0.85)
    everywhere = [(x, y) for x in np.arange(0.3, 1.2, 0.04) for y in np.arange(0.1, 0.5, 0.04)]
    chart = scout.map
    chart = replace(chart, coverage=chart.coverage.with_compared(1.02, 1.04, 4.0))
    outlook = replace(scout.outlook, tried=tuple(everywhere))
    (blind,) = decide_by_sight(belief, outlook)
    (warned,) = decide_by_sight(belief, replace(outlook, map=chart))
    assert chart.coverage.risk(*np.add(blind.target, Sight.SWEPT_M)) > 1
    assert chart.coverage.risk(*np.add(warned.target, Sight.SWEPT_M)) < Sight.MOST_FELT_RISK


def test_g1_steps_back_for_a_look_only_if_there_is_one_to_take(situation):
    narrow = Stance(0.74, 0.83)
    scout, belief = situation(narrow, 0.9, 0.9, wall(0.97))
    everywhere = [(x, y) for x in np.arange(0.4, 1.4, 0.04) for y in np.arange(0.1, 0.5, 0.04)]
    assert isinstance(decide_by_sight(belief, replace(scout.outlook, tried=everywhere)), NoPlan)


def test_a_descent_by_its_own_map_sets_off_past_what_only_its_tightest_outline_allows(situation):
    _, belief = situation(Stance(1.2, 1.4), 2.0, 2.0, goal=0.6)
    box = Obstacle.box(0.97, 0.04, 0.08)
    shadow = replace(Obstacle.box(0.9, 0.22, 0.08), core=box.outline, tightest=box.outline)
    belief = replace(belief, problem=replace(belief.problem, obstacles=(shadow,)))
    assert bars_the_way(belief) and not isinstance(set_off(belief), NoPlan)


def test_a_pole_that_one_pose_cannot_find_is_looked_at_from_another(situation):
    scout, belief = situation(Stance(0.3, 0.412), 1.01, 0.52, wall(1.046))
    unfound = replace(belief, problem=replace(belief.problem, ceiling=0.52))
    (look,) = decide_by_sight(unfound, scout.outlook)
    assert look.gripper == 0 and not look.lands
