"""What earlier releases stored still opens. Each archive here is named for its commit."""

import json
import math
import shutil
import tarfile
import tomllib
from dataclasses import fields, replace
from pathlib import Path
from unittest.mock import ANY

import pytest

from config.calibration_store import CalibrationStore
from config.robot import load_robot
from config.scenario import load_scenario
from planning.problem import Problem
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

SCHEMAS = [
    *(each for each in vars(records).values() if isinstance(each, records.Schema)),
    header.HEADER,
    checkpoint.STORED_CHECKPOINT,
]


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
# What the planner fills in for itself, as it goes.
UNSTORED = {
    Problem: {
        *("start_time", "start_angles", "ceiling", "last", "bad_seats"),
        *("load_limit", "handover_s", "own_room", "pole_room"),
    }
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


def test_every_field_has_a_stored_key():
    for schema in SCHEMAS:
        names = {name for name, _ in schema.keys.values()} | UNSTORED.get(schema.kind, set())
        assert names == {field.name for field in fields(schema.kind)}, schema.kind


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
