"""Nothing keeps a robot up, and nothing that it has spent or seen is forgotten between commands."""

import json
import math
import sys
import threading
from dataclasses import replace

import pytest
from platformdirs import user_state_path

import pcrobot
from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.errors import HardwareError, InputError
from config.robot import load_robot
from config.tuning.control import Arming
from pcrobot import flying
from reports.flight.contents import gather
from runtime import checkpoints, resuming
from runtime.lock import Lock
from runtime.log.reader import FlightLog
from runtime.replay import replay
from runtime.resuming import Earlier
from runtime.scratch import scratch_of
from runtime.status import folders_meant, stop_holder
from tests.runtime.one_world import HOME_MM, OneWorld, read_only, scenario_text


@pytest.fixture(scope="module")
def climbed(tmp_path_factory):
    world = OneWorld(tmp_path_factory.mktemp("climbed"))
    assert world.climb().json["outcome"] == "reached"
    return world


@pytest.fixture
def up(climbed, tmp_path):
    return climbed.copied_to(tmp_path / "up")


def is_home(done):
    truth = done.json["truth"]
    return done.exit_code == 0 and max(truth["g1_mm"], truth["g2_mm"]) < HOME_MM


def test_home_is_where_it_was_mounted_and_the_map_below_is_kept(world):
    block = "[[obstacle]]\nbottom_mm = 540\nheight_mm = 40\nwidth_mm = 130\n"
    world.scenario.write_text(scenario_text(620) + block)
    assert world.climb().exit_code == 0
    earlier = Earlier.find(True, world.file)
    second = earlier.header.scenario.model_copy(update={"obstacles": ()})  # a map that omits it
    flight = replace(earlier.flight, resume=False, scenario=second)
    with world.session() as session:
        session.start(flight)
        assert session.run().obstacles == earlier.checkpoint.obstacles != ()
    world.scenario.write_text(scenario_text(900, start=(700, 900)) + block)
    assert world.climb().json["highest_mm"] > 900
    assert world.state == "holding"
    assert is_home(world.run("down"))
    assert world.state == "down"


def test_a_climb_that_cannot_be_recorded_does_not_start(world):
    world.run("mount", world.scenario)
    with read_only(world.folder), pytest.raises(HardwareError, match="cannot record where it is"):
        world.climb()
    assert world.state == "down" and world.lower_mm == pytest.approx(300, abs=2)


def test_a_read_only_disk_neither_keeps_it_up_nor_fools_status(up):
    user_state_path("pcrobot").mkdir(exist_ok=True)
    with read_only(up.folder), read_only(user_state_path("pcrobot")):
        assert up.state == "unknown"  # a descent might have gone unrecorded before a reboot
        log = up.folder / "down.mcap"
        stopped = up.run("down", "--fault", "host-crash@2.5", "--log", log, "--report", "/no/r")
        assert stopped.exit_code == 4 and "there will be no report" in stopped.stderr
        assert up.state == "holding"
        done = up.run("down")
        assert is_home(done) and "saved only until a reboot" in done.stderr
        assert up.state == "down"
    assert up.state == "down"


def test_no_damaged_file_keeps_it_up(up, tmp_path):
    up.run("goto", f"{up.lower_mm:.0f}mm")  # a copy of a world has no spare record until it is used
    (robot_file := tmp_path / "robot.toml").write_text("[servo")
    calibration = CalibrationStore.simulated("seed-0").path
    calibration.parent.mkdir(parents=True)
    for path in (calibration, CalibrationStore.real().path, *up.folder.iterdir()):
        path.write_bytes(b"\0\xff not what it was")
    with pytest.raises(InputError, match="seed-0"):
        up.climb()
    assert up.state == "holding"
    assert is_home(up.run("down", "--robot", robot_file))
    assert up.run("unmount").exit_code == 0


def test_with_every_record_damaged_its_place_is_unknown(up):
    for name in checkpoints.SLOTS:
        (up.folder / name).write_bytes(b"")
    assert up.state == "unknown"
    for command in (("down",), ("goto", "1m"), ("climb", up.scenario)):
        with pytest.raises(HardwareError, match="place is unknown"):
            up.run(*command)
    up.run("unmount")
    assert up.state == "idle"


def test_a_record_that_is_being_made_never_looks_damaged(tmp_path):
    seen = []
    sys.setprofile(lambda *_: seen.append(checkpoints.load(tmp_path)))  # between any two calls
    try:
        checkpoints.reserve(tmp_path)
    finally:
        sys.setprofile(None)
    assert set(seen) == {None}
    assert {each.stat().st_size for each in tmp_path.glob("bookmark*")} == {checkpoints.SLOT_BYTES}


def test_a_spare_record_is_not_taken_for_another_robots(up, tmp_path):
    up.run("goto", f"{up.lower_mm:.0f}mm")
    assert (scratch_of(up.folder) / checkpoints.SPARE).exists()
    (tmp_path / "other").mkdir()
    other = OneWorld(tmp_path / "other")
    other.run("servo", "list")
    up.file.write_bytes(other.file.read_bytes())
    for name in checkpoints.SLOTS:
        (up.folder / name).unlink()
    assert up.run("mount", up.scenario).exit_code == 0


def test_a_pole_that_has_leant_past_the_limit_does_not_keep_it_up(up, monkeypatch):
    monkeypatch.setattr(Arming, "STEEPEST_DEG", (10.0, 10.0))
    saved = json.loads(up.file.read_text())
    lean = math.radians(20)
    saved["state"]["physics"]["gravity"] = [-9.81 * math.cos(lean), -9.81 * math.sin(lean), 0]
    up.file.write_text(json.dumps(saved))
    assert is_home(up.run("down"))
    refused = up.climb()
    assert refused.exit_code == 1 and "leans" in refused.json["reason"]


@pytest.mark.thorough
def test_heat_and_battery_carry_over_until_it_is_refused_on_the_ground(world, tmp_path):
    (robot_file := tmp_path / "robot.toml").write_text("[endurance]\njaw_squeeze_s = 30")
    robot = ("--robot", robot_file)
    world.run("mount", world.scenario, *robot)
    heats = []
    while (done := world.climb("--and-back", *robot)).exit_code != 1:
        assert world.state == "down" and len(heats) < 4
        heats.append(max(Earlier.find(True, world.file).checkpoint.heat))
    assert "'jaw heat' failed" in done.json["reason"]
    assert len(heats) > 1 and heats == sorted(heats) and heats[-1] < 1
    used_s = Earlier.find(True, world.file).checkpoint.used_s

    world.run("unmount", *robot)
    again = world.run("mount", world.scenario, *robot)
    assert "too hot" in again.stderr and max(again.json["jaw_heat"]) == pytest.approx(
        0.25, abs=0.01
    )
    assert again.json["battery_s"] == pytest.approx(3600 - used_s, abs=5) and used_s > 15
    world.run("unmount", *robot)
    assert world.run("mount", world.scenario, "--fresh-pack", *robot).json["battery_s"] == 3600


def test_a_pack_that_earlier_climbs_have_used_is_refused(up):
    up.spend_pack()
    refused = up.run("goto", "1.5m")
    assert refused.exit_code == 1 and "--fresh-pack" in refused.json["reason"]
    assert is_home(up.run("down"))
    up.run("unmount")
    with pytest.raises(HardwareError, match="--fresh-pack"):
        up.run("mount", up.scenario)
    assert up.state == "idle"


def test_what_the_joints_have_learnt_lasts_until_they_are_calibrated(up, monkeypatch):
    monkeypatch.setattr(resuming, "LEARNT", (*resuming.LEARNT, "grips"))  # any field will do
    earlier = Earlier.find(True, up.file)
    last, robot = earlier.checkpoint, load_robot()

    def remounted(calibration):
        return earlier.remounted(robot, earlier.stored.clock_s, last.stance, calibration)

    assert remounted(earlier.header.calibration).grips == last.grips > 0
    assert (remounted(Calibration()).grips, remounted(Calibration()).heat) == (0, last.heat)


def test_goto_goes_up_and_down_to_a_height(up):
    for height_mm in (850, 790, 420):
        done = up.run("goto", f"{height_mm}mm")
        assert done.exit_code == 0 and up.lower_mm == pytest.approx(height_mm, abs=15)
    assert done.json["highest_mm"] == pytest.approx(790, abs=15)
    with pytest.raises(InputError, match="out of reach"):
        up.run("goto", "2.95m")


def test_a_pause_waits_for_both_grippers_and_replays(up, tmp_path):
    flight = replace(Earlier.find(True, up.file).descent, log=tmp_path / "a.mcap")
    with up.session() as session:
        session.start(flight)
        while not (state := session.tick().report.state) or not state.swinging:
            pass
        session.pausing = True
        while not session.climber.consent.paused:
            session.tick()
        grips = session.climber.mission.grips
        for _ in range(50):
            tick = session.tick()
            assert min(tick.report.jaws) > 0.95 and session.climber.mission.grips == grips
        session.pausing = False
        assert session.run().outcome == "reached"
    found = replay(FlightLog(flight.log))
    assert (found.complete, found.differing_ticks) == (True, 0)


def test_a_pause_does_not_keep_a_hot_robot_up(up, tmp_path):
    (robot_file := tmp_path / "robot.toml").write_text("[endurance]\njaw_squeeze_s = 12")
    with up.session(load_robot(robot_file)) as session:
        session.start(Earlier.on_record(up.folder).descent)
        session.pausing = True
        session.watchers.append(lambda _, tick: tick.clock_s < 60 or session.stop("still up"))
        assert session.run().outcome == "reached"


def test_step_asks_on_the_way_down_and_after_a_resume_and_shows_events(world, monkeypatch):
    answers, asked = [True, False], []

    def ask_user(step, wait, first):
        asked.append(step.target - step.origin)
        answer = answers.pop(0) if answers else True
        return lambda: answer

    monkeypatch.setattr(flying, "ask_user", ask_user)
    stopped = world.run("climb", world.scenario, *world.QUICK, "--step", "--and-back", yes=False)
    assert stopped.exit_code == 4 and "holds at" in stopped.stderr
    assert is_home(world.run("climb", "--resume", yes=False))
    assert len(asked) > 3 and asked[-1] < 0


def test_stop_spares_a_program_that_climbs_in_a_thread(world):
    moving, results = threading.Event(), []

    def climb():
        quick = {"sim": True, "known_map": True, "on_event": lambda *_: moving.set()}
        results.append(pcrobot.climb("free-climb", **quick))

    thread = threading.Thread(target=climb)
    thread.start()
    assert moving.wait(100)
    (folder,) = folders_meant(sim=True, world=None)
    assert stop_holder(Lock.on_robot(folder))  # SIGTERM would end the tests here
    thread.join()
    assert (results[0]["outcome"], results[0]["code"]) == ("held", "stopped")


@pytest.mark.thorough
def test_the_report_has_the_height_gained_and_the_highest_point(world, tmp_path):
    log = tmp_path / "a.mcap"
    for flags in (("--and-back",), ()):
        start_mm = world.lower_mm if world.file.exists() else 300
        done = world.climb("--log", log, *flags)
        top_mm = pytest.approx(done.json["truth"]["highest_mm"], abs=6)
        heights = gather(FlightLog(log))["heights"]
        assert done.json["highest_mm"] == top_mm
        assert (heights["highest"], heights["gained"] + start_mm) == (top_mm, top_mm)


def test_a_button_that_is_pressed_at_the_start_is_a_failed_check(world):
    with world.session(scenario=True) as session:
        session.simulation.pins.pressed = True
        session.start(replace(session.flight_on(world.course), known_map=True))
        result = session.run()
    assert (result.exit_status, result.code) == (1, "button")
    assert "release it" in result.reason
