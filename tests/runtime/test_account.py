"""What is said of the robot is true, and its record is checked before anything moves."""

import json
import zlib
from dataclasses import replace

import pytest

from config.errors import HardwareError, InputError
from config.parts import SERVOS
from config.robot import load_robot
from controller.links.loop import ticks
from controller.links.messages import Command
from pcrobot.bench import pole
from planning.problem import Pace, Stance
from runtime import checkpoints
from runtime.flight import Flight
from runtime.resuming import Earlier
from runtime.session import fly
from runtime.status import describe
from tests.runtime.one_world import OneWorld, scenario_text
from tests.striking import LATER, armed, in_the_air, striking

BLOCK = "[[obstacle]]\nbottom_mm = 900\nheight_mm = 60\nwidth_mm = 100\n"


@pytest.fixture(scope="module")
def hung(tmp_path_factory):
    """Killed in mid-swing, above its home."""
    world = OneWorld(tmp_path_factory.mktemp("hung"))
    world.killed(in_the_air)
    return world


@pytest.fixture
def hanging(hung, tmp_path):
    return hung.copied_to(tmp_path / "hanging")


def test_a_gripper_left_in_the_air_is_named_and_the_height_is_the_others(hanging):
    status, truth = hanging.status, hanging.physics.truth()
    (holder,) = hanging.holding
    assert status["open_gripper"] == {"g1": "g2", "g2": "g1"}[holder]
    assert status["height_mm"] == pytest.approx(getattr(truth, f"{holder}_mm"), abs=10)
    assert (status["can_come_down"], status["next_step"]) == (True, "down")
    assert "hangs by one gripper" in describe(status)


@pytest.mark.parametrize(
    ("faults", "cause"),
    [(["servo-stall:j1@0"], "j1 is jammed"), (["imu-dead:a1@0", "imu-dead:a3@0"], "IMU on a1")],
)
def test_a_robot_that_is_stuck_is_to_be_fetched_even_after_a_stop(hanging, faults, cause):
    hanging.run("down", *(f"--fault={fault}" for fault in faults))
    stop = [lambda session, _: session.climber.armed and session.stop("a stop")]
    fly(Earlier.find(True, hanging.file).descent, stop)
    status = hanging.status
    assert (status["can_come_down"], status["next_step"]) == (False, "fetch")
    assert cause in status["advice"]


def test_a_robot_that_has_come_down_is_to_be_unmounted_and_not_resumed(hanging):
    assert hanging.run("down").exit_code == 0
    assert (hanging.state, hanging.status["next_step"]) == ("down", "unmount")
    with pytest.raises(HardwareError, match="nothing to carry on"):
        hanging.run("climb", "--resume")


def test_it_keeps_the_wiring_that_it_was_mounted_with(world, tmp_path):
    rewired = "".join(f"{name}.channel = {9 + n}\n" for n, name in enumerate(SERVOS))
    (robot_file := tmp_path / "robot.toml").write_text(f"[servo]\n{rewired}")
    world.killed(in_the_air, load_robot(robot_file))
    robot_file.write_text("")
    with pytest.raises(InputError, match="servo are not those that the robot was mounted with"):
        world.run("climb", "--resume", "--robot", robot_file)
    assert world.run("down", "--robot", robot_file).json["outcome"] == "reached"
    assert world.run("unmount", "--robot", robot_file).exit_code == 0


def test_a_climb_starts_from_where_it_was_mounted(world):
    world.scenario.write_text(scenario_text(1100, start=(500, 700)) + BLOCK)
    world.run("mount", world.scenario)
    world.scenario.write_text(scenario_text(600) + BLOCK)
    done = world.climb()
    assert done.json["outcome"] == "reached"
    assert done.json["highest_mm"] == pytest.approx(world.lower_mm, abs=15)


def test_a_height_is_counted_from_where_it_was_mounted(world):
    world.run("mount", "--mounted-at", "1m")
    with pytest.raises(InputError, match="was mounted at 1000 mm"):
        world.run("climb", "--height", "0.15m", "--mounted-at", "0.3m")
    done = world.run("climb", "--height", "0.15m", *world.QUICK)
    assert done.json["highest_mm"] == pytest.approx(world.lower_mm, abs=15)
    assert world.lower_mm > 1140


def test_a_mounting_that_failed_cannot_be_flown(world, monkeypatch):
    monkeypatch.setattr(pole, "prove_first_grips", lambda *_: "g1 slid")
    with pytest.raises(HardwareError, match="Keep hold"):
        world.run("mount", world.scenario)
    assert (world.status["next_step"], world.status["can_come_down"]) == ("unmount", False)
    with pytest.raises(HardwareError, match=r"moved\. Keep hold"):
        world.climb()


def test_a_robot_mounted_for_a_descent_is_up_and_its_keeper_brings_it_down(world, tmp_path):
    (robot_file := tmp_path / "robot.toml").write_text("[endurance]\nbattery_s = 70")
    world.scenario.write_text(scenario_text(850, start=(800, 1000)))
    world.run("mount", world.scenario, "--robot", robot_file)
    assert (world.state, world.status["next_step"]) == ("holding", "down")
    done = world.run("down", "--when-needed", "--pace", "fast", "--fault", "button-noise@20")
    assert done.exit_code == 0 and done.json["truth"]["g2_mm"] < 860


def test_a_fall_at_rest_makes_its_place_unknown_for_good(hanging):
    with hanging.session() as session:
        watch = session.watch()
        for tick, _ in zip(range(200), ticks(session.clock), strict=False):
            session.simulation.servos_powered = tick < 50
            watch.see(session.link.exchange(Command()))
            assert tick > 50 or watch.account()["state"] == "holding"
        assert watch.account()["state"] == "unknown"
    assert (hanging.state, hanging.status["can_come_down"]) == ("unknown", False)
    with pytest.raises(HardwareError, match="place is unknown"):
        hanging.run("down")


def test_a_record_that_its_pose_contradicts_moves_nothing(world):
    world.killed(armed)
    earlier = Earlier.on_pole(world.folder)
    stale = replace(earlier.checkpoint, stance=Stance(0.7, 0.5), target=None)
    earlier.amended(world.folder, header=replace(earlier.header, checkpoint=stale).stored())
    done = world.run("down")
    assert done.exit_code == 1 and "not where its record has them" in done.json["reason"]
    assert world.state == "unknown" and world.lower_mm == pytest.approx(300, abs=2)


def test_one_wrong_imu_is_no_witness_against_the_record(world):
    world.killed(armed)
    earlier = Earlier.on_pole(world.folder)
    stance = earlier.checkpoint.stance
    stale = replace(earlier.checkpoint, stance=stance.moved(1, stance.g2 - 0.1), target=None)
    earlier.amended(world.folder, header=replace(earlier.header, checkpoint=stale).stored())
    with world.session() as session:
        session.simulation.imus[2].shifted = True
        watch = session.watch()
        for _ in zip(range(50), ticks(session.clock), strict=False):
            watch.see(session.link.exchange(Command()))
        assert watch.account()["state"] != "unknown"


def test_no_descent_is_promised_by_a_record_that_needs_another_release(hanging):
    earlier = Earlier.on_pole(hanging.folder)
    later = earlier.stored.header | {"version": "99.0"}
    earlier.amended(hanging.folder, header=later)
    assert hanging.state == "holding"
    earlier.amended(hanging.folder, header=later | {"pace": "brisk"})
    assert hanging.state == "unknown"
    with pytest.raises(HardwareError, match=r"pcrobot 99\.0"):
        hanging.run("down")


@pytest.mark.parametrize("page", [{"briefing": {}}, {"clock_s": None}, {"serial": None}, None])
def test_a_record_with_a_sound_checksum_and_no_sense_is_damaged(hanging, page):
    for path in (hanging.folder / name for name in checkpoints.SLOTS):
        old = json.loads(path.read_bytes().splitlines()[0][9:])
        text = json.dumps(page and old | page).encode()
        path.write_bytes(b"%08x %s\n" % (zlib.crc32(text), text))
    assert hanging.state == "unknown"
    with pytest.raises(HardwareError, match="damaged"):
        hanging.run("down")


@pytest.mark.parametrize(("command", "outcome"), [("climb --resume", "held"), ("down", "reached")])
def test_a_climb_that_gave_up_is_not_resumed_as_one_that_got_there(world, command, outcome):
    world.scenario.write_text(scenario_text(2500))

    def runs_low(session, tick):
        if session.climber.mission.grips == 3:
            session.climber.budget.used_s = session.robot.endurance.battery_s - 20

    flight = Flight(load_robot(), world.course, True, pace=Pace.FAST, known_map=True)
    flight = replace(flight, world=world.file, faults=(f"host-crash@{LATER}",))
    homeward = striking(lambda climber, report: climber.mission.homeward and report.state.swinging)
    assert fly(flight, [runs_low, homeward]).code == "host-crashed"
    result = world.run(*command.split()).json
    assert (result["outcome"], world.state) == (outcome, "down")
    assert ("battery" in result["reason"]) == (outcome == "held")


def test_jaws_that_closed_on_nothing_at_the_foot_are_not_called_down(world):
    world.run("mount", world.scenario)
    world.killed(lambda climber, report: report.phase == "curl")
    flight = replace(Earlier.on_pole(world.folder).descent, world=world.file)
    faults = "grip-miss@0", f"host-crash@{LATER}"
    landed = striking(lambda climber, report: climber.mission.grips)
    assert fly(replace(flight, faults=faults), [landed]).code == "host-crashed"
    status = world.status
    assert world.holding == ["g2"]
    assert (status["state"], status["unproved_grippers"]) == ("holding", ["g1"])
    assert "The grip of g1 is not proved" in describe(status)


def test_jaws_that_hold_nothing_do_not_move_the_count_of_the_gripper_that_holds(world):
    world.run("mount", world.scenario)
    world.climb("--fault", "host-crash@2.7")
    world.run("down")
    for command in (
        "goto 800mm --known-map --pace fast --fault grip-miss@3.4 --fault host-crash@4.4",
        "down --fault imu-dead@1.3 --fault host-crash@1.5",
        "down --fault host-crash@6",
        "down",
    ):
        world.run(*command.split())
        assert world.holding == ["g1"]
        assert world.status["g1_mm"] == pytest.approx(world.physics.truth().g1_mm, abs=20)
    assert world.status["height_mm"] == world.status["g1_mm"] > world.status["g2_mm"]


def test_a_landing_that_a_kill_left_untested_is_tested_by_the_next_command(world):
    world.killed(lambda climber, report: climber.mission.grips == 2)
    assert world.status["unproved_grippers"] == ["g2"]
    assert world.run("climb", "--resume").json["outcome"] == "reached"
    assert world.status["unproved_grippers"] == []


def test_a_robot_that_comes_down_to_a_short_stride_does_not_spring_shut_when_unmounted(world):
    world.run("mount", world.scenario)
    world.climb()
    world.run("down")
    assert world.status["g2_mm"] - world.status["g1_mm"] < 110
    world.run("unmount")
    assert not world.physics.truth().collisions


@pytest.mark.parametrize("joint", ["j1", "j3"])
def test_a_horn_that_skips_after_a_kill_is_taken_up_before_the_arm_swings(world, joint):
    world.run("mount", world.scenario)
    world.climb("--fault", "host-crash@2", "--fault", f"horn-skip:{joint}@2.4")
    done = world.run("down")
    assert done.stderr.index(f"the horn of {joint}") < done.stderr.index("is moving")
    assert world.state == "down" and not world.physics.truth().collisions


def test_a_joint_that_was_jammed_is_tried_before_anything_swings_again(hanging):
    assert hanging.run("down", "--fault", "servo-stall:j1@0").json["code"] == "joint-jammed"
    again = hanging.run("down")
    assert again.json["code"] == "joint-jammed" and "is moving" not in again.stderr


@pytest.mark.parametrize("joint", ["j0", "j1", "j2", "j3"])
def test_a_joint_that_has_come_free_is_found_to_turn(hanging, joint):
    earlier = Earlier.on_pole(hanging.folder)
    known = replace(earlier.checkpoint.experience, jammed=int(joint[1]))
    header = replace(earlier.header, checkpoint=replace(earlier.checkpoint, experience=known))
    earlier.amended(hanging.folder, header=header.stored())
    assert hanging.run("down").json["outcome"] == "reached"
