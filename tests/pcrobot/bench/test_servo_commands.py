import json

import numpy as np
import pexpect
import pytest

from bringup.bench import Bench, Interrupted
from config.errors import HardwareError
from config.scenario import load_scenario
from controller.links.i2c import I2cLink
from controller.links.messages import Order
from runtime.session import open_session

WORLD = "--sim --world w.json"


def angles(done):
    return {servo["name"]: servo["angle_deg"] for servo in done.json["servos"]}


def true_angles(robot, folder):
    with open_session(robot, sim=True, world=folder / "w.json") as session:
        session.clock.sleep_until(session.clock.now() + 0.5)
        return np.degrees(session.simulation.world.angles())


def status(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_set_moves_one_servo_and_the_next_command_carries_on(run, robot, tmp_path):
    assert run(f"servo set J3 -30 {WORLD}").status == 0
    done = run(f"servo sweep g1 --speed 200 {WORLD} --json")
    assert done.json["mode"] == "bench"
    live = {name: angle for name, angle in angles(done).items() if angle is not None}
    assert live == pytest.approx({"j3": -30, "g1": 0}, abs=0.4)
    assert true_angles(robot, tmp_path)[3] == pytest.approx(-30, abs=1.5)


def test_center_ignores_the_calibration(run):
    pulses = [servo["pulse_us"] for servo in run("servo center --sim --json").json["servos"]]
    assert pulses == pytest.approx([1500] * 6, abs=2.5)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("set j9 0", "use one of j0"),
        ("set j1 121", "-120 to 120"),
        ("set j1 nan", "-120 to 120"),
        ("set g1 40", "-30 to 30"),
        ("set j0 -120", "g1.battery would hit a1.bar"),
        ("set j1 10 --speed 0", "--speed"),
        ("sweep j0 --from 10 --to -120", "would hit"),
        ("test --plot nowhere/plot.png", "choose a place"),
        ("test --plot plot.doc", "cannot draw"),
    ],
)
def test_bad_requests_move_nothing(run, line, words):
    done = run(f"servo {line} {WORLD}")
    assert done.status == 2 and words in done.text
    assert run(f"servo list {WORLD} --json").json["mode"] == "off"


@pytest.mark.parametrize(
    "line",
    ["servo center", "servo set g1 -30", "servo release", "servo test", "calibrate imu", "mount"],
)
def test_bench_commands_are_refused_on_the_pole_even_with_yes(run, robot, tmp_path, line):
    pole, world = load_scenario("free-climb", robot), tmp_path / "w.json"
    with open_session(robot, sim=True, scenario=pole, world=world):
        pass
    before = json.loads(world.read_text())["state"]["pca9685"]["latched"]
    done = run(f"{line} {WORLD} --yes")
    assert done.status == 1 and "pcrobot unmount" in done.text
    assert json.loads(world.read_text())["state"]["pca9685"]["latched"] == before


def on_the_bench(session):
    bench = Bench(session.robot, session.calibration, session.link, session.clock)
    bench.order(Order.BENCH)
    return bench


def test_one_servo_on_a_bare_pca9685_is_ramped(robot):
    with open_session(robot, sim=True, faults=["uncalibrated"]) as session:
        session.simulation.servo_bus.chips.remove(session.simulation.mux)
        bench, started_s = on_the_bench(session), session.clock.now()
        bench.move({"j3": 40}, deg_s=40)
        assert session.clock.now() - started_s > 1.5
        assert np.degrees(session.simulation.world.angles()[3]) == pytest.approx(40, abs=3)
        with pytest.raises(HardwareError, match="g1 gives no data"):
            bench.rest(patience_s=0.3)


def test_the_hold_button_stops_a_move(robot):
    with open_session(robot, sim=True) as session:
        bench = on_the_bench(session)
        bench.move({"j3": 0})
        session.simulation.pins.pressed = True
        with pytest.raises(Interrupted):
            bench.move({"j3": 90})
        assert bench.angles()["j3"] < 10


@pytest.mark.thorough
def test_jog_follows_the_keys_and_release_asks_first(terminal, run):
    child = terminal(f"servo jog j2 {WORLD}")
    child.expect("Then press Enter")
    child.sendline()
    child.expect("j2: off")
    for keys, shown in (("\x1b[C\x1b[C", "j2: +2"), ("]", "j2: +12"), ("\x1b[B[", "j3: -10")):
        child.send(keys)
        child.expect_exact(shown)
    child.send("q")
    assert status(child) == 0

    child = terminal(f"servo release {WORLD}")
    child.expect_exact("[y/N]")
    child.sendline()
    assert status(child) == 4
    held = angles(run(f"servo list {WORLD} --json"))
    assert (held["j2"], held["j3"]) == pytest.approx((12, -10), abs=0.4)
    assert run(f"servo release {WORLD}").status == 2  # nobody is there to answer
    assert run(f"servo release {WORLD} --yes --json").json["mode"] == "off"


def test_ctrl_c_leaves_the_servo_holding_on_the_bench(terminal, run):
    child = terminal(f"servo sweep j3 --cycles 1000 {WORLD} --yes")
    child.expect("2 of 1000")
    child.sendintr()
    assert status(child) == 4
    done = run(f"servo list {WORLD} --json")
    assert done.json["mode"] == "bench" and angles(done)["j3"] is not None


@pytest.mark.thorough
def test_a_sound_robot_passes_and_is_plotted(run, tmp_path):
    done = run("servo test --sim --json --plot servos.png")
    assert done.status == 0 and (tmp_path / "servos.png").stat().st_size > 10_000
    for joint in done.json["joints"].values():
        assert joint["gain"] == pytest.approx(1, abs=0.015) and abs(joint["offset_deg"]) < 1
        assert 0 < joint["lag_s"] < 0.06 and 150 < joint["top_speed_deg_s"] < 390


@pytest.mark.parametrize(
    "expected",
    [
        {
            "servo-reversed:j1": "j1",
            "horn-offset:j0": "j0",
            "servo-swapped:j2": "j2",
            "servo-dead:g2": "g2",
        },
        {"servo-dead:j1": "j1", "imu-swapped:a3": "a3", "servo-reversed:g1": "g1"},
    ],
)
def test_several_build_mistakes_at_once_are_each_named(run, expected):
    done = run("servo test --sim --json " + " ".join(f"--fault {fault}" for fault in expected))
    found = sorted((finding["kind"], finding["parts"][0]) for finding in done.json["findings"])
    assert done.status == 1
    assert found == sorted((fault.split(":")[0], part) for fault, part in expected.items())


@pytest.mark.thorough
def test_lag_is_never_negative_when_a_busy_host_misses_statuses(run, monkeypatch):
    exchange = I2cLink.exchange

    def missing_the_step(link, command):
        status = exchange(link, command)
        return None if status.played == 3 else status

    monkeypatch.setattr(I2cLink, "exchange", missing_the_step)
    joints = run("servo test --sim --json").json["joints"]
    assert all(0 < joint["lag_s"] < 0.03 for joint in joints.values())
