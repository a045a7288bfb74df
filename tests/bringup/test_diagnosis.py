import itertools

import numpy as np
import pytest
from shapely import Polygon

from bringup.bench import Rest, collisions
from bringup.chips import POSES, fit_imus
from bringup.exercise import JointFigures, Trace, explain
from bringup.findings import joint_findings, wiring_findings
from config.errors import HardwareError
from config.robot import JOINTS, SERVOS
from planning.kinematics import Chain
from planning.outline import Outline


def wiring(robot, drives, slots=(0, 1, 2, 3, 4), upside_down=None):
    """What is found when channels turn these joints, with each body's IMU on this channel."""
    commanded, traces = np.array([35.0, 0, -35, 0]), {}
    for name in SERVOS:
        headings = np.zeros((4, 5))
        if joint := drives.get(name):
            headings[:, list(slots[JOINTS.index(joint) + 1 :])] = np.radians(commanded)[:, None]
        if upside_down:
            headings[:, upside_down] *= -1
        traces[name] = Trace(commanded, headings, np.empty(0), np.empty((0, 5)))
    return [(f.kind, f.parts) for f in wiring_findings(robot, explain(traces))]


SOUND = {name: name for name in JOINTS}


def test_any_two_swapped_imus_are_named(robot):
    assert wiring(robot, SOUND) == []
    for a, b in itertools.combinations(range(5), 2):
        slots = list(range(5))
        slots[a], slots[b] = b, a
        names = robot.bodies[a].name, robot.bodies[b].name
        assert wiring(robot, SOUND, slots) == [("imu-swapped", names)]


def test_any_two_swapped_joints_are_named(robot):
    for a, b in itertools.combinations(JOINTS, 2):
        assert wiring(robot, SOUND | {a: b, b: a}) == [("servo-swapped", (a, b))]


def test_a_joint_on_a_jaws_channel_is_named(robot):
    assert wiring(robot, SOUND | {"j0": None, "g1": "j0"}) == [("servo-swapped", ("g1", "j0"))]


def test_no_servo_power_shows_as_four_dead_joints(robot):
    assert wiring(robot, {}) == [("servo-dead", (name,)) for name in JOINTS]


def test_an_imu_glued_upside_down_is_not_blamed_on_the_plugs(robot):
    assert [kind for kind, _ in wiring(robot, SOUND, upside_down=3)] == ["imu-mounting"]


def kinds(robot, rough=False, **changes):
    def figures(gain=1.0, offset=0.0, backlash=0.5, speed=250.0):
        return JointFigures(gain, offset, backlash, 0.02, speed, *[np.empty(0)] * 4)

    joints = {name: figures(**changes.get(name, {})) for name in JOINTS}
    return [finding.kind for finding in joint_findings(robot, joints, rough)]


def test_joint_figures_are_judged(robot):
    assert kinds(robot) == []
    assert kinds(robot, j1={"backlash": 6}, j2={"speed": 60}) == ["backlash", "servo-weak"]
    assert kinds(robot, j1={"offset": 8}) == ["horn-offset"]
    assert kinds(robot, j1={"offset": 8}, rough=True) == []
    assert kinds(robot, **{name: {"gain": 1.06, "offset": 12} for name in JOINTS}) == [
        "clock-error"
    ]


def rests(response, offset):
    flip = np.array([(1, 1, 1)] + [(-1, -1, 1)] * 4)
    ups = [flip * up for up in POSES.values()]
    return [Rest(9.81 * (up @ response.T + offset), np.full((5, 3), 0.1)) for up in ups]


def test_six_poses_undo_offset_gain_and_cross_axis_errors():
    response = np.eye(3) + np.random.default_rng(0).uniform(-0.03, 0.03, (3, 3))
    offset, truth = np.array([0.05, -0.04, 0.4]), np.array([0.6, -0.8, 0])
    for imu in fit_imus(rests(response, offset)).values():
        scaled = (response @ truth + offset - imu.accel_offset_g) / imu.accel_gain
        assert imu.accel_axes @ scaled == pytest.approx(truth)
        assert imu.gyro_bias_deg_s == pytest.approx([np.degrees(0.1)] * 3)


def test_a_careless_pose_is_refused():
    poses = rests(np.eye(3), np.zeros(3))
    poses[0].accel[2, 0] += 9.81 * np.sin(np.radians(6))
    with pytest.raises(HardwareError, match="IMU on a2"):
        fit_imus(poses)


def test_self_collision_agrees_with_shapely(robot):
    poses, outline = np.random.default_rng(0).uniform(-2.1, 2.1, (100, 4)), Outline.of(robot)
    expected = []
    for corners in outline.corners(Chain.of(robot).frames(poses, 0, 0.0)):
        pairs = itertools.combinations(zip(outline.parts, map(Polygon, corners), strict=True), 2)
        expected.append(any(p.intersects(q) and not a.may_overlap(b) for (a, p), (b, q) in pairs))
    assert 5 < sum(expected) < 95
    assert [bool(hit) for hit in collisions(robot, poses)] == expected
