import json
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from config.errors import HardwareError, InputError
from config.robot import load_robot
from runtime import checkpoints, session
from runtime.flashing import board_to_flash
from runtime.lock import Lock, robot_folder
from runtime.log.reader import FlightLog
from runtime.replay import replay
from runtime.resuming import Earlier
from runtime.session import open_session
from runtime.status import status_of, stop_holder
from simulation.world_file import load_world
from tests.striking import armed, in_the_air
from tests.thorough import sampled

SIM = ("--sim", "--world", "w.json")
CLIMB = ("climb", "paper-single-step", "--known-map", "--pace", "fast")
HOME_MM = 525


def take_up(world, homeward=False, when_needed=False):
    earlier = Earlier.find(True, world)
    flight = earlier.descent if homeward else earlier.flight
    return session.fly(replace(flight, when_needed=when_needed, always_log=True), earlier=earlier)


@pytest.mark.parametrize("phase", sampled(["loosen", "curl", "stride", "clamp"], "stride"))
@pytest.mark.thorough
def test_a_climb_killed_in_any_phase_can_be_resumed_or_brought_down(fly, tmp_path, phase):
    def in_the_second_move(climber, report):
        return climber.mission.grips > 0 and report.phase == phase and min(report.jaws) < 0.9

    (up := tmp_path / "up").mkdir()
    killed = fly(killed=in_the_second_move, world=up / "w.json")
    assert killed.outcome == "held"
    down = shutil.copytree(up, tmp_path / "down")

    resumed = take_up(up / "w.json")
    assert resumed.outcome == "reached"
    assert min(resumed.truth.g1_mm, resumed.truth.g2_mm) > 620

    back = take_up(down / "w.json", homeward=True)
    assert back.outcome == "reached"
    assert max(back.truth.g1_mm, back.truth.g2_mm) < HOME_MM
    assert status_of(robot_folder(True, down / "w.json"))["state"] == "down"


@pytest.mark.thorough
def test_a_climb_by_camera_remembers_what_it_saw(fly, tmp_path):
    def stop_astride(flying, tick):
        if (flying.climber.mission.target or 0) > 1.05:
            flying.stop("astride")

    (up := tmp_path / "up").mkdir()
    world = up / "w.json"
    held = fly(scenario="paper-multistep", known_map=False, world=world, watchers=[stop_astride])
    assert held.reason == "astride"
    back = take_up(shutil.copytree(up, tmp_path / "down") / "w.json", homeward=True)
    assert (back.outcome, back.obstacles) == ("reached", held.obstacles)

    resumed = take_up(world)
    assert (resumed.outcome, resumed.truth.collisions) == ("reached", 0)
    assert [each.bottom() for each in resumed.obstacles] == [pytest.approx(0.97, abs=0.015)]
    for log in (held.log, resumed.log):
        found = replay(FlightLog(log))
        assert (found.complete, found.differing_ticks) == (True, 0)


def test_down_needs_no_log_and_does_without_one_imu(fly, tmp_path):
    world = tmp_path / "w.json"
    held = fly("imu-dead:a1@2", killed=in_the_air, scenario="paper-multistep", world=world)
    held.log.unlink()
    assert take_up(world, homeward=True).reason == "the robot is back down"


@pytest.mark.thorough
def test_a_simulated_keeper_waits_as_long_as_the_jaws_allow(fly, tmp_path):
    (settings := tmp_path / "robot.toml").write_text("[endurance]\njaw_squeeze_s = 40")
    world = tmp_path / "w.json"
    top = fly(robot=load_robot(settings), world=world)
    assert 20 < top.hold_s < 30
    back = take_up(world, homeward=True, when_needed=True)
    heats = [max(left["jaw_heat"]) for topic, _, left in FlightLog(back.log) if topic == "/budget"]
    assert back.outcome == "reached" and 0.6 < heats[0] < 0.75  # these warm on the way down too
    assert max(heats) < 1


def test_a_robot_is_never_taken_for_where_it_is_not(fly, pcrobot, tmp_path):
    world = tmp_path / "w.json"
    fly(killed=armed, world=world)
    early = world.read_text()
    top = take_up(world).truth
    again = fly(world=world)
    assert (again.outcome, again.grips) == ("reached", 0)
    assert again.highest_mm == pytest.approx(min(top.g1_mm, top.g2_mm), abs=5)
    late = world.read_text()
    world.write_text(early)
    with pytest.raises(InputError, match="not the world"):
        take_up(world)
    world.write_text(late)
    assert pcrobot("unmount", *SIM, "--yes").returncode == 0
    with pytest.raises(HardwareError, match="no climb on record"):
        take_up(world, homeward=True)


def test_a_new_world_under_an_old_name_has_no_past(fly, tmp_path):
    world = tmp_path / "w.json"
    fly(killed=in_the_air, world=world)
    world.unlink()
    assert fly("host-crash@0", world=world).outcome == "held"
    assert checkpoints.load(robot_folder(True, world)) is None


def test_status_stop_and_the_lock_from_another_shell(pcrobot, start, until, robot, tmp_path):
    world = tmp_path / "w.json"
    climb = start(*CLIMB, *SIM, "--step", "--json")  # it waits to be allowed its first move
    until(lambda: checkpoints.load(robot_folder(True, world)))
    status = pcrobot("status", "--json").json
    assert (status["state"], status["pid"], status["g2_mm"] // 10) == ("running", climb.pid, 50)

    second = pcrobot("servo", "center", *SIM)
    assert second.returncode == 1 and "in use by pcrobot climb" in second.stderr
    for opening in (
        open_session(robot, sim=True, world=world),
        board_to_flash(robot, sim=True, world=world, port=None),
    ):
        with pytest.raises(HardwareError, match="in use"), opening:
            pass

    stop = pcrobot("stop", *SIM, "--json")
    assert (stop.returncode, stop.json["stopped"], stop.json["running"]) == (0, True, False)
    assert climb.wait() == 4
    assert "pcrobot stop" in json.loads(climb.stdout.read())["reason"]
    assert not pcrobot("stop", "--json").json["stopped"]


def test_sigkill_then_resume_and_down_as_typed(pcrobot, start, until, tmp_path):
    folder = robot_folder(True, tmp_path / "w.json")
    climb = start("climb", "paper-single-step", "--known-map", *SIM, "--log", "a.mcap")
    until(lambda: (last := checkpoints.load(folder)) and last.elapsed_s > 4)
    climb.kill()
    climb.wait()
    last, found = checkpoints.load(folder), replay(FlightLog(tmp_path / "a.mcap"))
    assert found.duration_s > last.elapsed_s - 1 and not found.differing_ticks

    other = pcrobot("climb", "free-climb", "--resume", *SIM)
    assert other.returncode == 2 and "another one" in other.stderr
    resumed = pcrobot("climb", "--resume", *SIM, "--pace", "fast", "--log", "a.mcap", "--json")
    assert (resumed.returncode, resumed.json["outcome"]) == (0, "reached")
    assert replay(FlightLog(tmp_path / "a.1.mcap")) == found
    down = pcrobot("down", *SIM, "--json")
    assert down.returncode == 0 and down.json["truth"]["g2_mm"] < HOME_MM


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (("down",), 1, "no climb on record"),
        (("down", "--sim"), 2, "--world FILE"),
        (("status", "--world", "typo.json"), 2, "no such world"),
    ],
)
def test_with_nothing_to_take_up(pcrobot, arguments, code, words):
    done = pcrobot(*arguments)
    assert done.returncode == code and words in done.stderr


def test_on_a_robot_the_log_and_the_keeper_outlive_a_kill(start, until, robot, tmp_path):
    stand_in, folder = Path(__file__).with_name("stand_in.py"), robot_folder(False, None)
    try:
        climb = start(*CLIMB, "--log", "a.mcap", program=[stand_in], DIE="1")
        assert climb.wait() == -signal.SIGKILL
        log = FlightLog(tmp_path / "a.mcap")
        until(lambda: list(log) and log.whole)
        found = replay(log)
        assert found.ticks > 50 and not found.differing_ticks

        until(lambda: status_of(folder)["keeper"])
        status = status_of(folder)
        assert (status["state"], status["hold_s"] > 100) == ("holding", True)
        (tmp_path / "later").touch()
        until(lambda: (folder / "keeper.txt").read_text().count("Watching") == 2)  # its successor
        (tmp_path / "later still").touch()
        until(lambda: (folder / "warnings").exists() and (folder / "warnings").read_text())
        assert "unmount it now" in (folder / "warnings").read_text()
        assert (status_of(folder)["state"], status_of(folder)["keeper"]) == ("down", True)
    finally:
        stop_holder(Lock.on_keeper(folder))
    truth = load_world(tmp_path / "world.json", robot, None, (), False).world.truth()
    assert max(truth.g1_mm, truth.g2_mm) < HOME_MM and not truth.fell and not truth.collisions


@pytest.mark.thorough
def test_on_a_robot_the_service_warns_and_a_keeper_follows_it(start, until, tmp_path):
    stand_in, folder = Path(__file__).with_name("stand_in.py"), robot_folder(False, None)
    try:
        assert start(*CLIMB, "--and-back", program=[stand_in]).wait() == 0
        until(lambda: stop_holder(Lock.on_keeper(folder)))
        (tmp_path / "later").touch()
        service = start("serve", "--listen", "127.0.0.1:0", program=[stand_in])
        until(lambda: (folder / "warnings").exists() and (folder / "warnings").read_text())
        assert "unmount it now" in (folder / "warnings").read_text()
        assert not Lock.on_keeper(folder).holder()
        service.kill()
        until(Lock.on_keeper(folder).holder)
    finally:
        stop_holder(Lock.on_keeper(folder))


def test_down_keeps_the_doubts_of_a_climb_by_camera(fly, tmp_path):
    def stop_after_a_grip(flying, tick):
        if flying.climber.mission.grips:
            flying.stop("enough")

    world, scouts = tmp_path / "w.json", []
    fly(scenario="paper-multistep", known_map=False, world=world, watchers=[stop_after_a_grip])
    earlier = Earlier.find(True, world)
    watch = [lambda flying, _: scouts.append(flying.climber.mission.navigator.scout)]
    assert session.fly(earlier.descent, watch, earlier=earlier).outcome == "reached"
    seen = earlier.header.remembered
    assert seen.glimpsed and scouts[0].map.glimpsed == seen.glimpsed
