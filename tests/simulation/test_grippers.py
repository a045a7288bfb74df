"""One gripper on poles of every size, against the formulas that the controller believes."""

import math

import numpy as np
import pytest

from config.pole import Section
from config.scenario import Obstacle
from simulation.build import TrueBuild
from simulation.grippers import touching_angle
from simulation.world import World


@pytest.mark.parametrize("diameter_mm", [15, 25, 48.3])
def test_a_gripper_seats_as_the_table_says(robot, mounted, diameter_mm):
    rig, section = mounted(pole={"diameter_mm": diameter_mm}), Section.round(diameter_mm)
    rig.set_jaw("g1", 40)
    truth = rig.open("g2", 1)
    pose = rig.world.body_poses()[0]
    tilt_deg = 90 + math.degrees(math.atan2(pose[1, 0], pose[0, 0]))
    assert truth.slip_mm < 1
    assert tilt_deg == pytest.approx(robot.seated_on(section).gait.tilt_deg, abs=0.4)
    assert rig.world.angles()[4] == pytest.approx(touching_angle(robot, "g1", section), abs=0.005)


@pytest.mark.parametrize("error", [{"slope_error_deg": 3}, {"lever_error_mm": -2}])
def test_a_jaw_that_was_made_wrongly_meets_a_thick_pole_sooner(mounted, error):
    def closed_deg(**gripper):
        return np.degrees(mounted(pole={"diameter_mm": 48}, gripper=gripper).world.angles()[4])

    assert 0.5 < closed_deg() - closed_deg(**error) < 4


def test_an_obstacle_is_off_its_mapped_place_by_the_survey_error(robot, mounted):
    block = Obstacle(bottom_mm=1500, height_mm=40, width_mm=30)
    scenario = mounted().scenario.model_copy(update={"obstacles": (block,)})
    build = TrueBuild.model_validate({"site": {"survey_error_mm": 6}})
    worlds = [World(robot, scenario, build, seed) for seed in (1, 2, 1)]
    first, second, again = (world.true_scenario.obstacles[0].bottom_mm for world in worlds)
    assert first == again != second and 0 < abs(first - 1500) <= 6
    assert not np.array_equal(worlds[0].data.geom_xpos, worlds[1].data.geom_xpos)


@pytest.mark.parametrize(("expected", "touches", "collides"), [(True, 1, False), (False, 0, True)])
def test_a_gentle_touch_is_a_collision_unless_the_robot_was_feeling(
    robot, mounted, expected, touches, collides
):
    rig = mounted()
    block = Obstacle(bottom_mm=830, height_mm=40, width_mm=40)
    rig.world = world = World(robot, rig.scenario.model_copy(update={"obstacles": (block,)}))
    world.expects_touch = expected
    truth = rig.open("g2")
    for _ in range(600):
        rig.pulses[3] += 0.5
        truth = rig.wait(0.02)
        if truth.touches or truth.collisions:
            break
    assert (truth.touches, truth.collisions > 0) == (touches, collides)
