"""The firmware on its board, through pyserial on a pseudo-terminal."""

import os

import pytest

from config.calibration import Calibration
from config.errors import HardwareError
from config.robot import load_robot
from controller.links.messages import LOOKAHEAD_ROWS, Command, Order, SpineMode, Stop
from controller.links.serial import SerialLink
from drivers.serial_port import SerialPort
from firmware import wire


def on_the_bench(wire_up, *faults, kind="micropython"):
    wired = wire_up(kind, *faults, on_pole=False)
    wired.run(8, Command(Order.BENCH, 1, 0, ((0, 0, 0, 200, 0, 0),), True))
    return wired


def stream(wired, ticks):
    """Sweep j3 at a count a tick, as the controller would. Returns the statuses."""
    rows = tuple((0, 0, 0, 201 + row, 0, 0) for row in range(200))
    statuses, queued, played = [], 0, 0
    for _ in range(ticks):
        last = played + LOOKAHEAD_ROWS
        statuses += wired.run(1, Command(Order.RUN, 2, queued, rows[queued:last], last >= 200))
        if statuses and statuses[-1].path == 2:
            queued, played = statuses[-1].queued, statuses[-1].played
    return statuses


def j3_count(wired):
    return round(wired.hardware.servo_pulses_us()[3] * wired.hardware.pca.oscillator_hz / 122e6)


@pytest.mark.parametrize("kind", ["micropython", "cpython"])
def test_a_path_plays_evenly_across_the_tick_counters_wrap(wire_up, kind):
    wired = on_the_bench(wire_up, kind=kind)
    statuses = [status for status in stream(wired, 201) if status.path == 2]
    assert [status.counts[3] for status in statuses] == list(range(201, 401))
    ticks = [(status.time_s - statuses[0].time_s) / 0.02 for status in statuses]
    assert ticks == pytest.approx(range(200), abs=0.1)
    assert kind in wired.link.firmware and wired.hardware.now() > 3


def test_unplugged_in_mid_path_it_brakes_and_holds(wire_up):
    wired = on_the_bench(wire_up, "serial-unplug@1")
    last = stream(wired, 100)[-1]
    assert last.time_s < 1 and j3_count(wired) == pytest.approx(200 + last.queued, abs=1)


def test_it_stops_writing_to_a_host_that_has_stopped_reading(wire_up):
    wired = on_the_bench(wire_up)
    stream(wired, 20)
    wired.wait(0.1)
    sent = wired.board.cable.bytes_to_host
    wired.wait(1)
    assert wired.board.cable.bytes_to_host == sent
    assert wired.run(3)[-1].stop == Stop.HOST_QUIET


def test_noise_loses_frames_but_never_bends_the_path(wire_up):
    wired = on_the_bench(wire_up, "serial-noise@0.5")
    statuses = [status for status in stream(wired, 130) if status.path == 2]
    assert 20 < len(statuses) < 80 and wired.board.boots == 1
    assert all(abs(status.counts[3] - 200 - status.played) <= 1 for status in statuses)


def test_after_a_reset_it_adopts_the_pulses_and_is_found_under_its_new_name(wire_up):
    wired = wire_up("micropython", "board-reset@0.3")
    start = wired.run(4)[-1].counts
    pulses = wired.watch_pulses()
    old_name = os.readlink(wired.board.cable.name)
    wired.run(15)
    taken = os.openpty()  # so that the old number is not free
    status = wired.run(40)[-1]
    assert os.readlink(wired.board.cable.name) != old_name
    for end in taken:
        os.close(end)
    assert (wired.board.boots, status.mode, status.counts) == (2, SpineMode.ON_POLE, start)
    assert status.time_s > 1 and all(seen == pulses[0] for seen in pulses)


def test_a_restarted_board_is_not_sent_the_old_path_before_the_host_knows(wire_up):
    wired = on_the_bench(wire_up)
    there_and_back = tuple((0, 0, 0, count, 0, 0) for count in (205, 210, 205, 200))
    command = Command(Order.RUN, 2, 0, there_and_back, True)
    wired.run(8, command)
    wired.board.reset()
    statuses = []
    while not statuses or statuses[-1].mode == SpineMode.BENCH:
        statuses += wired.run(1, command)
    assert [status.path for status in (statuses[-1], *wired.run(1))] == [0, 0]


def test_neither_ctrl_c_nor_quit_stops_a_board_that_is_holding_on(wire_up):
    wired = wire_up("micropython")
    wired.link.close()
    port = SerialPort(str(wired.board.cable.name))
    port.open()
    wired.wait(2.5)
    port.write(b"\r\x03\x03\r\x01\x04" + wire.frame(wire.QUIT, 0, 0))
    wired.wait(0.1)
    assert port.read() == b""
    port.close()
    assert wired.run(8)[-1].mode == SpineMode.ON_POLE and wired.board.boots == 1


def test_the_chips_may_share_one_bus(wire_up, tmp_path):
    (tmp_path / "r.toml").write_text("[wiring.board]\nimu_bus = { id = 0, sda = 4, scl = 5 }")
    wired = wire_up("micropython", "i2c-stuck@0.3", robot=load_robot(tmp_path / "r.toml"))
    statuses = wired.run(25)
    assert all(status.pwm_ok for status in statuses) and all(statuses[-1].imus)


def test_the_handshake_names_what_does_not_match(wire_up, robot, tmp_path, monkeypatch):
    wired = wire_up("micropython", on_pole=False)
    name = str(wired.board.cable.name)

    def connect(robot):
        SerialLink(robot, Calibration(), SerialPort(name), wired.hardware)

    with pytest.raises(HardwareError, match="another program"):
        connect(robot)
    wired.link.close()
    (tmp_path / "r.toml").write_text("[servo]\nj0.channel = 9")
    with pytest.raises(HardwareError, match="other wiring"):
        connect(load_robot(tmp_path / "r.toml"))
    monkeypatch.setattr(wire, "VERSION", 3)
    with pytest.raises(HardwareError, match=r"protocol 2, and this program 3.*pcrobot flash"):
        connect(robot)


def test_a_climb_over_serial_reaches_the_goal_and_repeats_exactly(pcrobot, micropython):
    flags = "paper-single-step", "--sim", "--known-map", "--pace", "fast", "--link", "serial"
    first, second = (pcrobot("climb", *flags, "--json").json for _ in range(2))
    assert first["outcome"] == "reached"
    assert (first["truth"], first["duration_s"]) == (second["truth"], second["duration_s"])
