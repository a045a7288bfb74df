"""Servo models, settings for a single servo, and pole materials."""

import json
import math

import pytest

from config.calibration import Calibration, JointCalibration
from config.errors import InputError
from config.origins import origins
from config.parts import SERVOS
from config.pole import Pole, Section
from config.presets import Origin, material_presets, servo_presets
from config.robot import Robot, load_robot
from config.servo import Motor, Output
from controller.links.counts import CountMap

KG_CM = 0.0980665


@pytest.fixture
def loaded(tmp_path):
    def load(text):
        path = tmp_path / "robot.toml"
        path.write_text(text)
        return load_robot(path)

    return load


@pytest.mark.parametrize(
    ("model", "kg_cm", "seconds_per_60_deg"),
    [
        ("tbs2701", 15, 0.16),
        ("MG996R", 9.4, 0.17),
        (" Ds3218", 19, 0.16),
        ("DS3225MG", 21, 0.15),
        ("ds3235", 29, 0.13),
    ],
)
def test_a_model_gives_its_ratings_to_every_servo(loaded, model, kg_cm, seconds_per_60_deg):
    servo = loaded(f'servo.model = "{model}"').servo
    assert servo.each("stall_torque_nm") == pytest.approx([kg_cm * KG_CM] * 6, rel=0.002)
    speed = 60 / seconds_per_60_deg
    assert servo.each("no_load_speed_deg_s") == pytest.approx([speed] * 6, rel=0.002)


def test_presets_are_whole_and_every_figure_is_assumed_or_has_a_source():
    for presets in (servo_presets(), material_presets()):
        for preset in presets:
            assert preset.figures.keys() == presets[0].figures.keys()
            for figure in preset.figures.values():
                assert bool(figure.source) != (figure.origin == Origin.ASSUMED)


def test_any_motor_key_can_be_given_for_one_servo():
    assert Output.model_fields.keys() - {"channel"} == Motor.model_fields.keys()


def test_the_nearest_setting_wins(loaded):
    servo = loaded(
        '[servo]\nstall_torque_nm = 1.7\nmodel = "DS3218"\nj1.stall_torque_nm = 1.2\n'
        'j3.model = "DS3235"\ng1.deadband_us = 0\ng1.model = "MG996R"'
    ).servo
    assert servo.each("stall_torque_nm") == (1.7, 1.2, 1.7, 2.844, 0.922, 1.7)
    assert servo.each("deadband_us") == (3, 3, 3, 2, 0, 3)
    assert servo.of("g1").us_per_deg == 2000 / 180 and servo.of("j1").model == "DS3218"
    assert servo.slowed(0.5).each("no_load_speed_deg_s") == (*[187.5] * 3, 230.5, 176.5, 187.5)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ('servo.model = "MG996R"', 90),
        ('servo.j2 = { model = "DS3218", travel_deg = 180 }', 90),
        ('servo.g1.model = "MG996R"', 120),
        ('servo.model = "MG996R"\ngait.joint_limit_deg = 85', 85),
    ],
)
def test_the_joint_limit_is_drawn_in_to_what_the_joints_can_turn(loaded, text, limit):
    assert loaded(text).gait.joint_limit_deg == limit


def test_a_calibrated_joint_reaches_as_far_as_its_own_servo(loaded):
    line = JointCalibration(centre_us=1500, us_per_deg=8)
    robot = loaded("servo.j1.pulse_us = [700, 2300]")
    assert robot.within_reach(Calibration(joints={"j0": line})).gait.joint_limit_deg == 120
    assert robot.within_reach(Calibration(joints={"j1": line})).gait.joint_limit_deg == 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('servo.model = "SG90"', "servo.model is 'SG90'; use one of TBS2701, MG996R"),
        ("servo.g2.model = 3218", "servo.g2.model is 3218; use one of"),
        ("servo.j1.stall_torque = 2", "servo.j1.stall_torque is not a setting; did you mean"),
        ("servo.j1.stall_torque_nm = 0", "servo.j1.stall_torque_nm is 0; it must be at least"),
        ("servo.j1.pulse_us = [1490, 1510]", "servo.j1.pulse_us gives only"),
        ('servo.j1 = "DS3218"', "servo.j1 is 'DS3218'; write a table"),
        ("servo = 3", "servo is 3; write a table"),
        ("gait = 3", "gait is 3; write a table"),
        (
            'servo.j2.model = "MG996R"\ngait.joint_limit_deg = 120',
            "gait.joint_limit_deg is 120, but j2's servo turns only 90 degrees each way",
        ),
    ],
)
def test_a_bad_servo_setting_is_refused_by_key(loaded, text, message):
    with pytest.raises(InputError) as refusal:
        loaded(text)
    assert f"robot.toml: {message}" in str(refusal.value)


def test_a_dumped_robot_loads_again(loaded):
    robot = loaded('servo.j1.model = "DS3225"\nservo.g2.jaw_travel_deg = 50')
    assert Robot.model_validate(json.loads(robot.model_dump_json(by_alias=True))) == robot


def test_a_users_figures_for_a_material_win_however_it_is_spelt(loaded):
    robot = loaded("[grip_margin_n]\nPVC = 5\nAluminum = 6\n[friction]\npvc = 0.3")
    assert (robot.grip_margin_n["pvc"], robot.friction["pvc"]) == (5, 0.3)
    pole = Pole(material=" ALUMINUM", length_mm=2000, diameter_mm=25)
    assert pole.material == "aluminium" and robot.grip_margin_n[pole.material] == 6


def test_each_figure_is_traced_to_where_it_came_from(loaded):
    robot = loaded('servo.j1.model = "DS3225"\nservo.j2.stall_torque_nm = 2\nfriction.pvc = 0.3')
    figures = origins(robot, Section.round(25), "pvc", Calibration())
    found = {key: figure.origin for key, figure in figures.items()}
    torques = [found[f"servo.{name}.stall_torque_nm"] for name in SERVOS[:3]]
    assert torques == ["paper", "published", "given"]
    assert found["servo.j1.armature_kg_m2"] == found["grip_margin_n.pvc"] == "assumed"
    assert found["friction.pvc"] == "given"
    measured = origins(robot, Section.round(25), "bamboo", Calibration(grip_margin_n={"bamboo": 7}))
    assert measured["grip_margin_n.bamboo"].origin == "measured"


def test_each_servo_gets_its_own_pulses_and_limits(loaded, robot):
    mixed = loaded(
        'servo.g1.model = "MG996R"\nservo.g2.jaw_travel_deg = 45\n'
        "servo.j1 = { pulse_us = [1000, 2000], no_load_speed_deg_s = 750 }"
    )
    counts, usual = CountMap(mixed, Calibration()), CountMap(robot, Calibration())
    row = counts.row([math.radians(27)] * 4 + [1, 1])
    pulses = [count * counts.count_us for count in row]
    assert pulses == pytest.approx([1700, 1600, 1700, 1700, 1833, 1667], abs=3)
    low, high = counts.ranges()[1]
    assert (low * counts.count_us, high * counts.count_us) == pytest.approx((1056, 1944), abs=5)
    assert counts.ranges()[0] == usual.ranges()[0]
    assert counts.limits()[12:18] == [12, 12, 12, 12, 17, 12]
