"""What earlier releases stored still opens. Each archive here is named for its commit."""

import json
import math
import shutil
import tarfile
import tomllib
from dataclasses import replace
from pathlib import Path
from unittest.mock import ANY

import pytest

from config.calibration_store import CalibrationStore
from config.robot import load_robot
from config.scenario import load_scenario
from planning.model import Experience
from planning.odometry import Odometry
from planning.problem import Obstacle, Stance
from reports.flight.page import write_report
from runtime import checkpoints
from runtime.formats import checkpoint, header, records
from runtime.log.reader import FlightLog
from runtime.replay import replay
from runtime.resuming import Earlier
from runtime.session import fly
from runtime.status import status_of
from service.web.album import Album
from simulation.build import load_build

STORED_KEYS = {
    records.Schema(Stance): "g1 g2",
    records.Schema(Obstacle): "outline speed margin collar core slender",
    records.PROBLEM: "robot start goal grip_margin obstacles lowest highest "
    "pole_depth upward within lean floor strategy",
    records.Schema(
        Experience
    ): "strength weak_joints grips bad_seats gave_at loose lean sideways horns",
    records.Schema(Odometry): "place time_s covariance rates own_map felt lost",
    records.CHECKPOINT: "time_s stance holder target obstacles homeward grips "
    "used_s heat lean experience trims odometry",
    header.HEADER: "version started_unix_s simulated link port seed faults "
    "scenario calibration problem pace and_back epoch_s lens "
    "stepping checkpoint memory home setting_off mapped "
    "pole_known planner mounted_unix_s inspecting",
    checkpoint.STORED_CHECKPOINT: "briefing clock_s unix_s elapsed_s phase hold_s is_down log"
    " outcome reason code on_pole boot open_gripper stuck lost",
}


VERSIONS = {"92b7327": "0.1.0", "abaf97d": "0.2.0"}

# Keys that are no longer read. No user set any of them, and none is a record of what happened.
RETIRED = {
    # The planner's working values. A header had them as below, whatever the climb.
    ".problem.start_time": 0.0,
    ".problem.ceiling": math.inf,
    ".problem.load_limit": 0.8,
    ".problem.own_room": 0.008,
    ".problem.pole_room": 0.007,
    ".problem.partial": False,
    ".problem.frailty": 0.0,
    ".problem.may_flip": True,
    ".problem.wide_stance": 0.0,
    # These follow from the header's robot and calibration,
    ".problem.handover_s": 0.36,
    ".problem.lag": 0.0,
    ".problem.softness": 1.0,
    # these from its scenario's pole,
    ".problem.pole_is_round": ANY,
    ".problem.taper": ANY,
    # and these are in its checkpoint's experience.
    ".problem.sideways": ANY,
    ".problem.bad_seats": [],
    # A guess at the grip. Each test pull now measures it, before any gripper opens.
    ".checkpoint.experience.grip": ANY,
    ".checkpoint.experience.may_flip": ANY,
}


@pytest.fixture(params=VERSIONS)
def release(request):
    return request.param


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "cfg"))
    return tmp_path


def table(path):
    return tomllib.loads(path.read_text())


def dumped(settings):
    return settings.model_dump(mode="json", by_alias=True)


def lost(old, new, key=""):
    """The keys of `old` whose values `new` lacks. One number may stand for a list of it."""
    if isinstance(old, dict):
        inner = (lost(old[name], (new or {}).get(name), f"{key}.{name}") for name in old)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        inner = (lost(*pair, key) for pair in zip(old, new, strict=True))
    else:
        is_retired = key in RETIRED and RETIRED[key] == old
        kept = key == ".format_version" or is_retired or new == old or new == [old] * 6
        return [] if kept else [key]
    return [each for found in inner for each in found]


def test_no_stored_key_has_been_renamed():
    for schema, keys in STORED_KEYS.items():
        assert set(keys.split()) <= schema.keys.keys(), schema.kind


def test_the_robot_and_the_scenario_open_whole(stored):
    robot = load_robot(stored / "robot.toml")
    assert not lost(table(stored / "robot.toml"), dumped(robot))
    scenario = load_scenario(stored / "scenario.toml", robot)
    assert not lost(table(stored / "scenario.toml"), dumped(scenario))


def test_the_calibration_opens_whole(stored):
    (path,) = [*stored.rglob("seed-3.toml"), *stored.rglob("calibration.toml")]
    calibration = CalibrationStore(path).load()
    assert len(calibration.imus) == 5 and not lost(table(path), dumped(calibration))


@pytest.mark.parametrize("release", ["abaf97d"])
def test_the_build_opens_whole(stored):
    assert not lost(table(stored / "build.toml"), dumped(load_build(stored / "build.toml")))


@pytest.mark.parametrize("release", ["abaf97d"])
def test_the_inspection_opens_whole(stored):
    album = Album(simulated=True)
    (folder,) = (stored / "inspections").iterdir()
    shutil.copytree(folder, album.root / folder.name)
    (inspection,), _ = album.all()
    assert not lost(json.loads((folder / "inspection.json").read_text()), dumped(inspection))


@pytest.mark.parametrize("name", ["whole.mcap", "cut.mcap"])
def test_a_log_opens_whole_and_reports(release, stored, name):
    log = FlightLog(stored / name)
    assert not lost(log.header, header.LogHeader.read(log.header).stored())
    found = replay(log)
    assert found.ticks == sum(topic == "/tick" for topic, _, _ in log) >= 50
    assert (found.version, found.complete) == (VERSIONS[release], name == "whole.mcap")
    assert f"flown by pcrobot {VERSIONS[release]}" in found.verdict
    write_report(stored / "report.html", log.path, replay=found)
    page = (stored / "report.html").read_text()
    events = [message["message"] for topic, _, message in log if topic == "/events"]
    assert all(json.dumps(event) in page for event in events) and (events or name == "cut.mcap")


@pytest.mark.parametrize("homeward", [False, True])
def test_a_robot_that_it_left_up_the_pole_goes_on_or_comes_down(stored, homeward):
    folder = stored / ".world.json.pcrobot"
    assert status_of(folder)["state"] == "holding"
    earlier = Earlier.find(True, stored / "world.json")
    assert not lost(checkpoints.load(folder).header, earlier.header.stored())
    result = fly(replace(earlier.flight, homeward=homeward), earlier=earlier)
    assert result.outcome == "reached", result.reason
    assert status_of(folder)["state"] == ("down" if homeward else "holding")
