import math

import pytest

from config.calibration import Calibration, JointCalibration
from controller.links.counts import CountMap
from firmware.path import Path

MEASURED = Calibration(
    clock_hz=27e6,
    joints={"j1": {"centre_us": 1450, "us_per_deg": -7.0}},
    jaws={"g2": {"open_us": 1800, "closed_us": 1300}},
)


def test_counts_follow_the_measured_clock_and_servos(robot):
    counts = CountMap(robot, MEASURED)
    pose = (math.radians(27), math.radians(10), 0, None, 1, 1)
    pulses_us = [count * 122 / 27 for count in counts.row(pose)]
    assert pulses_us == pytest.approx([1700, 1380, 1500, 0, 1722, 1300], abs=2.3)
    back = counts.pose(counts.row(pose))
    assert back == pytest.approx((*pose[:3], math.nan, *pose[4:]), abs=0.006, nan_ok=True)


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_spines_limits_admit_the_joint_limit_and_no_more(robot, sign):
    counts = CountMap(robot, MEASURED)
    limits, rest = counts.limits(), counts.row((0, 0, 0, 0, 1, 1))

    def refused(j1_deg=0, g1=1, g2=1):
        row = counts.row((0, math.radians(j1_deg), 0, 0, g1, g2))
        path = Path()
        path.start_from(rest)
        path.extend(row, 0, 1, limits, on_pole=True)
        return bool(path.stop)

    assert not refused(sign * 120) and refused(sign * 121.5)
    assert not refused(g1=0) and not refused(g2=0) and refused(g1=0, g2=0.95)


def test_a_limit_drawn_in_for_a_crooked_horn_is_one_that_the_spine_accepts(robot):
    crooked = Calibration(joints={"j1": {"centre_us": 1600, "us_per_deg": -7.8}})
    limit_deg = robot.within_reach(crooked).gait.joint_limit_deg
    assert limit_deg == pytest.approx(900 / 7.8)
    counts = CountMap(robot, crooked)
    _, highest = counts.ranges()[1]
    reached, beyond = (counts.row([math.radians(-d)] * 4 + [0, 0])[1] for d in (limit_deg, 120))
    assert reached == highest < beyond
    assert robot.within_reach(Calibration()) == robot


def test_a_joints_curve_moves_its_counts_and_its_range_and_is_undone(robot):
    curve = JointCalibration(centre_us=1500, us_per_deg=-7.4, curve_deg=(2.0, 0.0, -1.0))
    counts = CountMap(robot, Calibration(joints={"j1": curve}))
    for angle, bend in ((-120, 2), (-10, 1), (0, 0), (5, -0.25), (120, -1)):
        row = counts.row([0, math.radians(angle), 0, 0, 0, 0])
        assert row[1] == round((1500 - 7.4 * (angle + bend)) / counts.count_us)
        assert math.degrees(counts.pose(row)[1]) == pytest.approx(angle, abs=0.4)
        assert counts.ranges()[1][0] <= row[1] <= counts.ranges()[1][1]


@pytest.mark.parametrize("curve_deg", [(1.5,), (2, -1), (0.5, -1, 0, 2, 1)])
def test_counts_follow_a_servos_curve_between_its_points_and_beyond_them(robot, curve_deg):
    joint = JointCalibration(centre_us=1450, us_per_deg=-7.0, curve_deg=curve_deg)
    counts = CountMap(robot, Calibration(joints={"j0": joint}))
    for angle_deg in range(-120, 121):
        count = counts.row((math.radians(angle_deg), 0, 0, 0, 1, 1))[0]
        assert count == counts.count(joint.pulse_us(angle_deg))
