import csv
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import cv2
import mujoco
import numpy as np
import pinocchio
import pytest
from PIL import Image
from typer.testing import CliRunner

import pcrobot
from config.errors import InputError
from config.robot import robot_with
from pcrobot.cli import app
from planning.kinematics import Chain
from planning.loads import joint_torques
from reports.export import descriptions
from reports.export.frames import BODIES

ALTERED = {
    "body": [
        {"name": "a1", "length_mm": 95},
        {"name": "a3", "length_mm": 70, "mass_kg": 0.08},
        {"name": "g2", "centre_mm": [50, 9]},
    ],
    "gait": {"reach_mm": 145, "tilt_deg": 11},
    "servo": {"j1": {"model": "DS3225", "armature_kg_m2": 0.02}},
}
ROBOTS = pytest.mark.parametrize("changes", [{}, ALTERED])
STATES = np.random.default_rng(0).uniform(-1.5, 1.5, (5, 3, 4))


def export(*arguments):
    done = CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@ROBOTS
def test_mujoco_agrees_with_our_kinematics_masses_and_torques(changes):
    robot = robot_with(changes, "test")
    model = mujoco.MjModel.from_xml_string(descriptions.mjcf(robot))
    data = mujoco.MjData(model)
    assert model.body_mass[1:] == pytest.approx([body.mass_kg for body in robot.bodies])
    for angles, speeds, accelerations in STATES:
        data.qpos, data.qvel = angles, speeds
        mujoco.mj_forward(model, data)
        along, out, _ = Chain.of(robot).free_grip(angles, 0, 0.0)
        assert data.site("g2_grip").xpos == pytest.approx([out, 0, along], abs=1e-9)
        inertial = np.zeros(4)
        mujoco.mj_mulM(model, data, inertial, accelerations)
        ours = joint_torques(robot, 0, angles, speeds, accelerations)
        assert inertial + data.qfrc_bias == pytest.approx(ours, abs=1e-8)
    mujoco.mj_resetDataKeyframe(model, data, model.key("seated").id)
    mujoco.mj_step(model, data, 500)
    assert data.ncon == 0 and abs(data.qpos - data.ctrl).max() < np.radians(4)


@ROBOTS
def test_pinocchio_agrees_with_our_kinematics_masses_and_torques(changes):
    robot = robot_with(changes, "test")
    chain, text = Chain.of(robot), descriptions.urdf(robot)
    links = ElementTree.fromstring(text).findall("link")
    assert text.startswith("<robot") and links[0].find("inertial") is None  # as ROS needs
    floating = pinocchio.buildModelFromXML(text, pinocchio.JointModelFreeFlyer())
    assert pinocchio.computeTotalMass(floating) == pytest.approx(robot.mass_kg)
    assert mujoco.MjModel.from_xml_string(text).njnt == 4
    model = pinocchio.buildModelFromXML(text)
    x, y, heading = chain.frames(np.zeros(4), 0, 0.0)[0]
    seated = pinocchio.SE3(pinocchio.rpy.rpyToMatrix(0, 0, heading), np.array([x, y, 0]))
    model.gravity.linear = seated.rotation.T @ [-9.81, 0, 0]
    model.armature = np.array(robot.servo.each("armature_kg_m2")[:4])
    data = model.createData()
    for state in STATES:
        pinocchio.framesForwardKinematics(model, data, state[0])
        grip = (seated * data.oMf[model.getFrameId("g2_grip")]).translation
        assert grip[:2] == pytest.approx(chain.free_grip(state[0], 0, 0.0)[:2], abs=1e-9)
        theirs = pinocchio.rnea(model, data, *state)
        assert theirs == pytest.approx(joint_torques(robot, 0, *state), abs=1e-8)


def test_a_simulated_flight_exports_with_its_truth(tmp_path):
    log, table, video = (tmp_path / name for name in ("a.mcap", "a.csv", "a.mp4"))
    result = pcrobot.climb("paper-single-step", sim=True, pace="fast", known_map=True, log=log)
    export(log, "--csv", table, "--video", video, "--speed", 4)
    rows = rows_of(table)
    assert len(rows) == round(result["duration_s"] * 50)
    assert float(rows[-1]["true_g1_mm"]) == pytest.approx(result["truth"]["g1_mm"], abs=1)

    def column(name):
        return np.array([float(row[name]) for row in rows[25:]])

    for name, within in (("j1_deg", 2), ("g1_mm", 5), ("g2_out_mm", 5)):
        errors = abs(column(f"estimated_{name}") - column(f"true_{name}"))
        assert 0 < np.median(errors) < within < np.ptp(column(f"true_{name}")) / 10
    film = cv2.VideoCapture(str(video))
    assert b"avc1" in video.read_bytes()  # H.264, which browsers play
    assert film.get(cv2.CAP_PROP_FRAME_COUNT) == pytest.approx(len(rows) / 8, abs=2)
    is_g1 = abs(film.read()[1].astype(int) - BODIES[0]).max(axis=2) < 25
    assert is_g1.sum() > 2000


@pytest.fixture
def released(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "released" / "92b7327.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["whole.mcap", "cut.mcap"])
def test_a_log_of_the_first_release_exports(released, name):
    said = export(name, "--csv", "a.csv", "--video", "a.gif", "--speed", 20, "--mjcf", "a.xml")
    rows = rows_of(released / "a.csv")
    assert len(rows) > 100 and rows[-1]["estimated_j0_deg"] and "true_j0_deg" not in rows[0]
    assert "no true columns" in said and ("cut off" in said) == (name == "cut.mcap")
    assert Image.open("a.gif").n_frames > 1
    assert mujoco.MjModel.from_xml_path("a.xml").nu == 4


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("whole.mcap", "Say what to export"),
        ("--csv a.csv", "from a flight log"),
        ("whole.mcap --csv whole.mcap", "both the log and the csv"),
        ("--robot robot.toml --urdf robot.toml", "both the robot file"),
        ("--urdf a --mjcf a", "both the urdf and the mjcf"),
        ("whole.mcap --csv a.csv --video a.mov", "this kind of video"),
        ("whole.mcap --video a.mp4 --speed nan", "speed is nan"),
        ("whole.mcap --csv a.csv --urdf nowhere/a.urdf", "No such file"),
        ("whole.mcap --csv cfg", "a folder"),
        ("robot.toml --csv a.csv", "not an MCAP file"),
    ],
)
def test_a_refused_export_writes_nothing(released, line, complaint):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in released.iterdir()}

    before = contents()
    with pytest.raises(InputError, match=complaint):
        export(*line.split())
    assert contents() == before
