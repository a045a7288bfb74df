import math
from pathlib import Path

import numpy as np
import pytest

from bringup import setup
from bringup.bench import Bench
from bringup.jaws import calibrate_jaws
from bringup.operator import Operator
from bringup.station import Station
from config.robot import JOINTS
from controller.links.messages import Order
from runtime.rehearsal import set_up_simulated
from runtime.session import open_session
from simulation.build import draw_build, load_build, with_hidden_flaws
from simulation.operator import SimulatedOperator
from simulation.servo_law import servo_laws
from tests.true_joints import true_joint_figures

HOBBY = Path(__file__).with_name("hobby.toml")


def test_a_hobby_build_is_measured_across_an_interruption(run, robot, tmp_path, monkeypatch):
    def control_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(setup, "calibrate_camera", lambda _: None)  # slow, and tested by itself
    with monkeypatch.context() as patch:
        patch.setattr(setup, "measure_joints", control_c)
        assert run(f"setup --sim --build {HOBBY} --world w.json").status == 4
    done = run("setup --sim --world w.json --json --plot fit.png")
    assert (done.status, done.json["ok"], done.json["findings"]) == (0, True, [])
    assert list(done.json["steps"].values()) == ["kept"] * 3 + ["measured", "skipped", "measured"]
    assert (tmp_path / "fit.png").stat().st_size > 50_000

    build = load_build(HOBBY)
    assert done.json["mass_kg"] == pytest.approx(robot.mass_kg * build.body.mass_scale, abs=0.005)
    for name, true in true_joint_figures(robot, build).items():
        found = done.json["dynamics"][name]
        assert found["sag_deg_per_nm"] == pytest.approx(true.sag_deg_per_nm, rel=0.1)
        assert found["lag_ms"] == pytest.approx(true.lag_ms, abs=5)
        assert found["play_deg"] == pytest.approx(true.lost_motion_deg, abs=0.5)
        assert found["strength"] == pytest.approx(true.strength, abs=0.08)

    with open_session(robot, sim=True, world=tmp_path / "w.json") as session:
        calibration, responses = session.calibration, session.simulation._sensing.response
        assert not any(session.simulation.servo_pulses_us())
    for name, law in zip(JOINTS, servo_laws(robot, build), strict=False):
        for angle in range(-80, 101, 20):
            reached = math.degrees(law.goal(calibration.joints[name].pulse_us(angle)))
            assert reached == pytest.approx(angle, abs=0.7)
    for imu, response in zip(calibration.imus.values(), responses, strict=True):
        assert (np.array(imu.gyro_axes) @ response[3:, 5])[2] == pytest.approx(1, abs=0.006)
    for jaw in calibration.jaws.values():
        assert jaw.squeeze_deg > build.servo.stall_error_deg[4] + build.servo.play_deg[4]

    again = run("setup --sim --world w.json --json")
    assert "measured" not in again.json["steps"].values()
    assert again.json["dynamics"] == done.json["dynamics"]


def test_a_jaw_that_cuts_out_is_given_a_squeeze_that_it_keeps_up(robot, monkeypatch):
    monkeypatch.setattr("bringup.jaws.TRIAL_S", 3)
    build = with_hidden_flaws(servo={"jaw_cutout_s": [1e6] * 4 + [2, 1e6]})
    with open_session(robot, sim=True, build=build) as session:
        hands = SimulatedOperator(session.simulation)
        bench = Bench(robot, session.calibration, session.link, session.clock)
        bench.order(Order.BENCH)
        station = Station(bench, Operator(hands), session.store, session.backend.open_camera)
        calibrate_jaws(station, ("g1", "g2"))
        for jaw in ("g1", "g2"):
            hands.world.put_piece_in(jaw)
        bench.move(dict.fromkeys(("g1", "g2"), bench.limit_deg("g1")))
        bench.watch(4)
        assert 0.5 < session.simulation.world.squeeze("g1") < 0.8
        assert session.simulation.world.squeeze("g2") > 0.9


@pytest.mark.parametrize(
    ("kind", "flaws", "faults"),
    [
        ("weight", {"body": {"mass_scale": 2.2}}, []),
        ("servo-runaway", {"servo": {"gain": [3, 1, 1, 1, 1, 1]}}, []),
        ("imu-swapped", {}, ["imu-swapped:a2"]),
        ("mux-clash", {}, ["mux-clash"]),
    ],
)
def test_a_bad_build_is_refused_with_its_cause(robot, kind, flaws, faults):
    with open_session(robot, sim=True, build=with_hidden_flaws(**flaws), faults=faults) as session:
        report = set_up_simulated(session)
        saved = session.store.load()
        assert session.simulation.world.collisions == 0
    assert [finding.kind for finding in report.findings] == [kind]
    assert not (saved.dynamics or saved.imus)


@pytest.mark.thorough
def test_a_soft_servo_is_not_taken_for_one_that_turns_too_little(run, tmp_path):
    soft = "precalibrated = true\n[servo]\nstall_error_deg = 12\nload_friction = 0.25\n"
    (tmp_path / "soft.toml").write_text(soft)
    done = run("servo test --sim --build soft.toml --json")
    assert done.json["findings"] == []
    assert done.json["joints"]["j0"]["gain"] == pytest.approx(1, abs=0.015)


def test_a_real_set_up_is_not_run_unattended(run):
    done = run("setup --yes")
    assert done.status == 2 and "leave out --yes" in done.text


def test_a_joint_that_overshoots_is_not_taken_for_a_runaway(robot):
    ringing = draw_build(np.random.default_rng([3, 4]))
    with open_session(robot, sim=True, seed=4, build=ringing) as session:
        assert set_up_simulated(session, camera=False).findings == []
