import pytest

from config.scenario import load_scenario
from controller.sight.decide import Situation, decide
from controller.sight.steps import Posture
from planning.kinematics import Chain
from planning.problem import Pace, Problem, Stance
from vision.lens import Lens
from vision.shape import Shape
from vision.sightings import Track
from vision.tracker import Belief, Map


def decided(robot, stance, known_to, belief, looks):
    climb = Problem.from_scenario(robot, load_scenario("tall", robot))
    at = Posture(0.0, stance, Chain.of(robot).seated(stance), None)
    seen, half_field = Map(known_to, (belief,)), Lens.of(robot.camera, None).half_field
    return decide(Situation(climb, Pace.FAST, seen, at, half_field, True, belief, looks))


def test_a_stretch_that_was_not_made_out_is_looked_at_before_the_obstacle_beyond_it(robot):
    beyond = Belief(Track(0.0, 1.006, 0.005, 0.0, 0.0), None, 0.0)
    decision = decided(robot, Stance(0.6, 0.5), 0.816, beyond, looks=0)
    assert decision.subject.track.place == pytest.approx(0.816)


def test_it_climbs_closer_to_see_behind_a_tall_obstacle(robot):
    fence = (0.17, 0.0), (0.118, 0.101), (0.0, 0.101), (0.0, 0.0)
    tall = Belief(Track(0.0, 0.782, 0.002, 0.0, 0.0), Shape(0.119, 0.1, 0.003, 0.002, fence), 0.0)
    decision = decided(robot, Stance(0.475, 0.641), 1.454, tall, looks=3)
    *moves, _ = decision.steps
    assert decision.view == 3 and moves[-1].after.g2 > 0.69
