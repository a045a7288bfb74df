"""What counts as a touch, from where a gripper is sent and where it is seen."""

from types import SimpleNamespace

import numpy as np
import pytest

from config.scenario import Scenario
from controller.touch import TouchWatch
from planning.belief import Touch
from planning.model import RobotModel
from planning.odometry import Odometry
from simulation.build import with_hidden_flaws
from tests.thorough import sampled

SENT_MM = np.arange(0, -60, -0.6)


@pytest.fixture
def watch(robot):
    chain = SimpleNamespace(free_grip=lambda sent, *_: sent, reach=0.15)
    estimator = SimpleNamespace(
        holder=0, stance=(0.2, 0.0), chain=chain, model=RobotModel.of(robot)
    )
    estimator.measured_joints = np.ones(4, bool)
    watch = TouchWatch(estimator, SimpleNamespace(target=0.0, lands=False, touch=None))
    watch._stroke = 0.016
    return watch


def touched_at(watch, sent_mm, seen_mm):
    """How far the gripper had been sent at the touch. Places are up + i out."""
    for sent, seen in zip(sent_mm + 0j, seen_mm + 0j, strict=True):
        watch._estimator.free_grip = lambda seen=seen: np.array([seen.real, seen.imag, 0]) / 1e3
        if watch.has_touched(np.array([sent.real, sent.imag, 0]) / 1e3):
            return sent.real
    return None


@pytest.mark.parametrize("recoil", [0.0, 0.6])
def test_a_gripper_that_stops_or_is_turned_back_has_touched_where_it_got_to(watch, recoil):
    seen = np.where(SENT_MM > -30, SENT_MM, -30 - recoil * (SENT_MM + 30))
    assert -50 < touched_at(watch, SENT_MM, seen) < -30
    assert watch.place == pytest.approx(-0.030, abs=0.0005)


def test_a_gripper_that_sticks_and_slips_has_touched_nothing(watch):
    assert touched_at(watch, SENT_MM, 6 * np.ceil(SENT_MM / 6)) is None


def test_a_gripper_that_dives_as_it_stops_is_felt_sooner(watch):
    """It has been met at its bar, and is about to wedge against the pole."""
    level = touched_at(watch, SENT_MM, 0 * SENT_MM + 11j)
    watch._history.clear()
    watch.touched = False
    diving = touched_at(watch, SENT_MM, 1j * (11 + SENT_MM).clip(1))
    assert 0.6 < diving / level < 0.85


@pytest.mark.parametrize("is_measured", [True, False])
def test_a_touch_is_felt_though_a_joint_without_its_imu_seems_to_go_on(watch, is_measured):
    watch._estimator.measured_joints[3] = is_measured
    assert (touched_at(watch, SENT_MM, 0.4 * SENT_MM) is None) == is_measured


@pytest.mark.parametrize("out_mm", [0, 30])
def test_a_landing_that_stops_short_has_felt_something_unless_it_is_on_the_pole(watch, out_mm):
    """A soft arm sags, and meets the pole before its seat."""
    watch._lands = True
    seen = np.full_like(SENT_MM, 0) + 1j * out_mm
    assert (touched_at(watch, SENT_MM + 1j * out_mm, seen) is None) == (out_mm == 0)


@pytest.mark.parametrize(
    ("touched", "error", "shift"), [(True, 0.02, -0.02), (True, 0.06, 0), (False, -0.06, 0)]
)
def test_a_touch_or_a_miss_far_from_where_the_obstacle_can_be_corrects_nothing(
    watch, touched, error, shift
):
    shifts, estimator = [], watch._estimator
    estimator.odometry = Odometry.mounted(0.0, 0.0, 0.005, own_map=False).moved(2.0, 0.0)[0]
    estimator.correct = lambda _, shift: shifts.append(shift)
    watch.touched, watch.place = touched, complex(2.0 + error)
    watch._sigma = np.hypot(estimator.odometry.sigma_at(2.0), 0.003)
    watch.correct_count(Touch(landmark=2.0, way=-1, place=2.0, sigma=0.003, resting_row=0))
    assert shifts == [pytest.approx(shift, rel=0.2)]


@pytest.mark.parametrize("own_map", [False, True])
def test_only_a_surveyed_obstacle_corrects_the_count_by_not_being_there(watch, own_map):
    shifts, estimator = [], watch._estimator
    top, _ = Odometry.mounted(0.0, 0.0, 0.005, own_map).moved(7.0, 0.0)
    estimator.odometry = top.moved(2.0, 0.0)[0]
    estimator.correct = lambda _, shift: shifts.append(shift)
    watch._sigma = estimator.odometry.sigma_at(2.0)
    watch.place = complex(2.0 + watch._stroke + watch._sigma)
    watch.correct_count(Touch(landmark=2.0, way=1, place=2.0, sigma=0.003, resting_row=0))
    assert (shifts == [0]) == own_map


@pytest.mark.parametrize("height_mm", sampled([70, 110], 110))
def test_a_touch_corrects_the_count_of_a_robot_with_long_links(robot, climb, height_mm):
    scenario = Scenario.model_validate(
        {
            "pole": {"material": "wood", "diameter_mm": 25, "length_mm": 2500},
            "start": {"g1_mm": 300, "g2_mm": 500},
            "goal": {"height_mm": 1400},
            "obstacle": [{"bottom_mm": 1200, "height_mm": height_mm, "width_mm": 40}],
        }
    )
    control = robot.control.model_copy(update={"drift_mm_per_m": 20})
    flown = climb(
        robot=robot.model_copy(update={"control": control}),
        scenario=scenario,
        build=with_hidden_flaws(body={"link_error_mm": [1.5, 1.5, 1.5]}),
    )
    result = flown.result
    assert result.outcome == "reached", result.reason
    assert "felt an obstacle" in flown.events and result.truth.touches >= 1
    error_mm = abs(result.checkpoint.stance.g1 * 1e3 - result.truth.g1_mm)
    assert error_mm < result.as_json()["doubt_mm"] < 20
