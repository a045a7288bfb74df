"""One set-up serves every pole in range, and a measured grip only the pole that it was made on."""

import pytest

from config.calibration import Calibration, JawCalibration
from config.calibration_store import CalibrationStore
from config.origins import grip_conditions, jaw_misfit
from config.pole import Section
from config.robot import load_robot

POLE = '[pole]\nmaterial = "steel"\nlength_mm = 3000\ndiameter_mm = {}\n'
CLIMB = "[start]\ng1_mm = 300\ng2_mm = 500\n[goal]\nheight_mm = {}\n"
PADS = '[gripper]\npads = "rubber"\n'
WORLD = "--sim --world w.json --robot robot.toml"


def test_check_uses_what_was_measured_in_a_world_with_build_mistakes(run, tmp_path):
    (tmp_path / "robot.toml").write_text(POLE.format(25))
    assert run(f"setup {WORLD} --fault clock-error").status == 0
    assert "grip_margin_n.steel" in run(f"check {WORLD} --json").json["assumed"]
    assert run(f"mount {WORLD}").status == run(f"calibrate grip {WORLD}").status == 0
    assert "grip_margin_n.steel" not in run(f"check {WORLD} --json").json["assumed"]


@pytest.mark.parametrize(
    ("robot_file", "words"),
    [
        (POLE.format(25) + PADS, "with metal on the jaws"),
        (POLE.format(25) + '[servo]\ng1.model = "DS3225"', "with other jaw servos"),
        (POLE.format(33), "on a 25 mm pole"),
    ],
)
def test_a_grip_that_was_measured_with_other_parts_is_not_used(
    run, robot, tmp_path, robot_file, words
):
    conditions = {"steel": grip_conditions(robot, Section.round(25))}
    measured = Calibration(grip_margin_n={"steel": 0.2}, grip_conditions=conditions)
    CalibrationStore.real().add(measured)
    (tmp_path / "robot.toml").write_text(POLE.format(25))
    assert run("check --robot robot.toml").status == 3
    (tmp_path / "robot.toml").write_text(robot_file)
    answer = run("check --robot robot.toml --json")
    assert answer.status == 0 and words in answer.text


@pytest.mark.parametrize(
    ("calibrated_mm", "share", "pole_mm", "words"),
    [(48.3, 1, 20, "would not grip"), (25, 0.5, 48, "overheat"), (None, None, 20, "does not say")],
)
def test_jaws_are_not_trusted_on_a_pole_that_they_would_squeeze_wrongly(
    robot, calibrated_mm, share, pole_mm, words
):
    jaw = JawCalibration(
        open_us=1300, closed_us=1700, pole_mm=calibrated_mm, squeeze_deg=5, squeeze_share=share
    )
    calibration = Calibration(jaws={"g1": jaw})
    assert words in jaw_misfit(robot, Section.round(pole_mm), calibration)
    if calibrated_mm:
        assert jaw_misfit(robot, Section.round(calibrated_mm), calibration) is None


def test_check_says_no_to_jaws_that_were_calibrated_on_a_thicker_pole(run, tmp_path):
    jaw = JawCalibration(open_us=1300, closed_us=1700, pole_mm=48.3, squeeze_deg=5)
    CalibrationStore.real().add(Calibration(jaws={"g1": jaw, "g2": jaw}))
    (tmp_path / "robot.toml").write_text(POLE.format(48.3) + PADS)
    answer = run("check --robot robot.toml --pole-size 20mm --json")
    assert (answer.status, answer.json["margins"][0]["name"]) == (3, "jaw calibration")


def test_a_range_that_the_jaws_cannot_have_is_refused(run, tmp_path):
    (tmp_path / "robot.toml").write_text(POLE.format(114) + "[gait]\njaw_range_mm = [15, 120]")
    answer = run("check --robot robot.toml")
    assert answer.status == 2 and "these jaws hold only 15 to 50 mm" in answer.text


def test_init_writes_the_servo_and_the_pads_that_it_is_told_of(run, robot, tmp_path):
    assert run("init mine --servo ds3218 --pads rubber").status == 0
    mine = load_robot(tmp_path / "mine" / "robot.toml")
    assert mine.servo.of("j1").stall_torque_nm != robot.servo.of("j1").stall_torque_nm
    assert mine.friction["steel"] > robot.friction["steel"]
    assert mine.grip_margin_n["steel"] > robot.grip_margin_n["steel"]
    assert run("init other --pads velcro").status == 2


@pytest.mark.thorough
def test_one_set_up_on_an_offcut_serves_thin_thick_and_tapered_poles(run, tmp_path):
    (tmp_path / "robot.toml").write_text(PADS)
    assert run(f"setup {WORLD} --fault uncalibrated --pole-size 25mm").status == 0
    tapered = POLE.format(50) + "top_diameter_mm = 30\n" + CLIMB.format(2500)
    for scenario in [POLE.format(size) + CLIMB.format(1000) for size in (20, 33, 48)] + [tapered]:
        (tmp_path / "pole.toml").write_text(scenario)
        assert run(f"mount pole.toml {WORLD}").status == 0
        climb = run(f"climb pole.toml {WORLD} --known-map --pace fast --and-back --json").json
        assert climb["outcome"] == "reached", climb["reason"]
        assert climb["truth"]["g1_mm"] < 550 and climb["truth"]["collisions"] == 0
        assert run(f"unmount {WORLD} --yes").status == 0


@pytest.mark.thorough
def test_jaws_at_the_worst_of_their_tolerances_open_past_the_thickest_pole(run, tmp_path):
    (tmp_path / "robot.toml").write_text(PADS)
    (tmp_path / "build.toml").write_text(
        "[gripper]\nslope_error_deg = 3\nlever_error_mm = -2\n"
        "[servo]\ngain = [1, 1, 1, 1, 0.95, 0.95]\nplay_deg = 1.3\n"
    )
    assert run(f"setup {WORLD} --build build.toml").status == 0
    (tmp_path / "pole.toml").write_text(POLE.format(50) + CLIMB.format(1000))
    assert run(f"mount pole.toml {WORLD}").status == 0
    climb = run(f"climb pole.toml {WORLD} --known-map --and-back")
    assert climb.status == 0 and "cannot reach its seat" not in climb.text
