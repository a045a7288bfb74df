import subprocess
import sys

import numpy as np
import pytest

from config.errors import InputError
from config.robot import SERVOS
from config.scenario import load_scenario
from controller.links.messages import Command
from runtime.session import open_session
from simulation.assembly import aimed
from simulation.faults import KINDS, InjectedFault, Schedule, parse_fault
from simulation.hardware import SimulatedHardware


@pytest.fixture
def pole(robot):
    return load_scenario("free-climb", robot)


def test_faults_may_be_typed_loosely():
    assert parse_fault(" IMU-Dead : A2 @ 1.5 ") == InjectedFault("imu-dead", "a2", 1.5)
    assert parse_fault("horn-offset:all") == InjectedFault("horn-offset", "all")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("imu-ded@1", "did you mean imu-dead"),
        ("", "The kinds are i2c-nack"),
        ("imu-dead:j0@1", "use one of g1, a1"),
        ("imu-dead:@1", "use one of"),
        ("pca-reset:j0@1", "takes no target"),
        ("clock-error@1", "leave out the time"),
        *[(f"pca-reset{time}", "give a time") for time in ("", "@", "@-1", "@nan", "@inf", "@1@2")],
    ],
)
def test_a_bad_fault_is_refused_with_the_way_to_write_it(text, words):
    with pytest.raises(InputError, match=words):
        parse_fault(text)


def test_the_seed_picks_the_target():
    picks = [aimed(InjectedFault("servo-weak", None, 1), seed).target for seed in range(30)]
    assert set(picks) == {"j0", "j1", "j2", "j3"}
    assert picks[7] == aimed(InjectedFault("servo-weak", None, 1), 7).target


def test_a_fault_is_active_while_it_lasts_and_is_taken_once():
    now = 0.9
    schedule = Schedule([parse_fault("camera-stale@1")], lambda: now)
    assert not schedule.active("camera-stale") and not schedule.take("camera-stale")
    now = 3.9
    assert schedule.active("camera-stale") and not schedule.active("camera-dead")
    assert schedule.take("camera-stale") and not schedule.take("camera-stale")
    now = 4.1
    assert not schedule.active("camera-stale")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"faults": ["serial-noise@1"]}, "--link serial"),
        ({"faults": ["camera-dead@1"], "camera": False}, "without --known-map"),
        ({"faults": ["slick@1"], "scenario": None}, "on the pole"),
        ({"faults": ["pca-reset@1"], "sim": False}, "add --sim"),
    ],
)
def test_a_fault_that_cannot_act_is_refused(robot, pole, options, words):
    with (
        pytest.raises(InputError, match=words),
        open_session(robot, **{"sim": True, "scenario": pole} | options),
    ):
        pass


def test_help_lists_every_kind_without_loading_the_simulator():
    script = (
        "import sys, pcrobot.options as f; print(f.Faults.__metadata__[0].help);"
        "assert not {'numpy', 'mujoco'} & sys.modules.keys()"
    )
    text = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert all(kind in text for kind in KINDS)


@pytest.mark.parametrize("fault", ["servo-power@0.1", "pca-reset@0.1"])
def test_losing_the_pulses_for_good_drops_the_robot(robot, pole, fault):
    hardware = SimulatedHardware(robot, pole, faults=[fault])
    hardware.sleep_until(0.1)
    assert all(hardware.servo_pulses_us())
    hardware.sleep_until(2)
    assert hardware.world.truth().fell


def test_imu_faults_show_in_the_bytes_that_the_controller_gets(robot, pole):
    faults = ["imu-dead:g1@0.2", "imu-frozen:a1@0.2", "imu-reset:a2@0.2", "i2c-stuck:a3@0.3"]
    with open_session(robot, sim=True, scenario=pole, faults=faults) as session:
        readings = []
        for tick in range(25):
            session.clock.sleep_until(tick * 0.02)
            readings.append(session.link.exchange(Command()).imus)
    dead, frozen, reset, _, sound = zip(*readings[11:], strict=True)
    assert all(readings[9]) and session.simulation.imu_bus.jammed_transfers
    assert set(dead) == {None} and len(set(frozen) - {None}) == 1
    assert reset[0] is None and reset[-1] and len(set(sound)) > 10


def test_nacks_last_half_a_second(robot):
    hardware, shares = SimulatedHardware(robot, None, faults=["i2c-nack@0.1"]), []
    for time_s in (0.09, 0.11, 0.59, 0.62):
        hardware.sleep_until(time_s)
        shares.append(hardware.servo_bus.nack_share)
    assert shares == [0, 0.5, 0.5, 0]


def send(hardware, seconds, **degrees):
    for name, angle in degrees.items():
        count = round((1500 + angle * 2000 / 270) * hardware.pca.oscillator_hz / 122e6)
        channel = hardware.robot.servo.channels[SERVOS.index(name)]
        hardware.servo_bus.transfer(0x40, bytes([6 + 4 * channel, 0, 0, count & 255, count >> 8]))
    hardware.sleep_until(hardware.now() + seconds)
    return dict(zip(SERVOS, np.degrees(hardware.world.angles()), strict=True))


def test_a_jammed_joint_stays_put_and_a_weak_one_sags_more(robot):
    def reached(*faults):
        hardware = SimulatedHardware(robot, None, faults=faults)
        hardware.pca.start_pulsing({})
        return send(hardware, 2, j0=50, j1=0, j2=0, j3=0)["j0"]

    assert abs(reached("servo-stall:j0@0")) < 1
    assert 40 < reached("servo-weak:j0@0") < reached() - 0.5


def test_a_skipped_horn_is_a_tooth_out_for_good(robot):
    def reached(*faults):
        hardware = SimulatedHardware(robot, None, faults=faults)
        hardware.pca.start_pulsing({})
        send(hardware, 1, j0=0, j1=0, j2=0, j3=0)
        reopened = SimulatedHardware(robot, None)
        reopened.restore(hardware.snapshot())
        return send(reopened, 1, j3=30)["j3"]

    assert abs(reached("horn-skip:j3@0.5") - reached()) == pytest.approx(14.4, abs=1)


def test_a_missed_grip_lets_the_jaw_open_but_not_close_again(robot, pole):
    hardware = SimulatedHardware(robot, pole, faults=["grip-miss@0"])
    assert send(hardware, 0.6, g2=-30)["g2"] < -28
    jaws = send(hardware, 0.6, g2=30)
    assert jaws["g2"] < -20 < 5 < jaws["g1"]


@pytest.mark.parametrize(("faults", "slides"), [([], False), (["slick@0"], True)])
def test_a_slick_grip_cannot_hold_the_robot(robot, pole, faults, slides):
    hardware = SimulatedHardware(robot, pole, faults=faults)
    for jaws in ({"g2": -30}, {"g2": 30}, {"g1": -30}, {}):
        send(hardware, 0.6, **jaws)
    assert (hardware.world.truth().slip_mm > 20) == slides
