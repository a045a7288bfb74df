"""Failures that other builders have reported with the same chips, each put to the spine."""

import math
import struct
from contextlib import suppress
from itertools import cycle

import pytest

from config.calibration import Calibration
from controller.imu_health import ImuHealth
from controller.links.counts import CountMap, oscillator_hz
from controller.links.imu import ImuScale
from controller.links.messages import LOOKAHEAD_ROWS, Command, Order, SpineMode
from runtime.doctor.chips import Verdict, imu_checks

both_links = pytest.mark.parametrize("kind", ["i2c", "micropython"])
PCA9685, ALL_CALL = 0x40, 0x70


def play(wired, rows, order=Order.RUN, each_tick=lambda: None):
    """Stream `rows` as path 1, and return every status."""
    statuses, queued = [], 0
    for _ in range(len(rows) + 32):
        last = (statuses[-1].played if statuses else 0) + LOOKAHEAD_ROWS
        statuses += wired.run(1, Command(order, 1, queued, rows[queued:last], last >= len(rows)))
        queued = statuses[-1].queued if statuses else 0
        each_tick()
    assert statuses[-1].counts == rows[-1]
    return statuses


def j3_at(*counts):
    return tuple((0, 0, 0, count, 0, 0) for count in counts)


@both_links
@pytest.mark.parametrize("clock_hz", [23e6, 28e6])
def test_a_measured_clock_gives_true_pulses_on_any_board(wire_up, robot, kind, clock_hz):
    wired = wire_up(
        kind, on_pole=False, prepare=lambda hw: setattr(hw.pca, "oscillator_hz", clock_hz)
    )
    measured = Calibration(clock_hz=oscillator_hz(wired.link.pulse_period_s()))
    row = CountMap(robot, measured).row([0, 0, 0, math.radians(27), 1, 0])
    play(wired, (row,), Order.BENCH)
    jaw_us = 30 * 2000 / 270
    expected = [1500, 1500, 1500, 1700, 1500 + jaw_us, 1500 - jaw_us]
    assert wired.hardware.servo_pulses_us() == pytest.approx(expected, abs=2.8)  # half a count
    assert wired.hardware.pca.registers[0xFE] == 121


@both_links
def test_traffic_for_0x70_does_not_reach_the_servos_even_after_a_reset(wire_up, kind):
    wired = wire_up(kind, "pca-reset@0.3")
    wired.run(20)
    pulses = wired.watch_pulses()
    for _ in range(5):
        with suppress(OSError):
            wired.hardware.servo_bus.transfer(ALL_CALL, b"\x00\x10")  # to a PCA9685: sleep
        wired.run(1)
    assert all(None not in seen and seen == pulses[0] for seen in pulses)


@both_links
def test_no_half_written_pulse_is_sent_while_moving_or_switching_off(wire_up, kind):
    """From 256 to 255 counts, one byte at a time, passes through 511."""
    wired = wire_up(kind, on_pole=False)
    pca, widths = wired.hardware.pca, set()
    pca.mid_cycle, stop = True, pca.stop

    def latch():
        stop()
        width_us = wired.hardware.servo_pulses_us()[3]
        widths.add(width_us and round(width_us * pca.oscillator_hz / 122e6))

    pca.stop = latch
    play(wired, j3_at(256, 255, 256, 255), Order.BENCH)
    assert wired.run(3, Command(Order.RELEASE))[-1].mode == SpineMode.OFF
    assert widths == {None, 255, 256}


@both_links
def test_writes_land_after_another_program_clears_auto_increment(wire_up, kind):
    wired = wire_up(kind)
    start = wired.run(4)[-1].counts
    before_us = wired.hardware.servo_pulses_us()
    wired.hardware.servo_bus.transfer(PCA9685, b"\x00\x00")
    play(wired, ((start[0] + 2, *start[1:]),))
    expected = [before_us[0] + 2 * 4.88, *before_us[1:]]
    assert wired.hardware.servo_pulses_us() == pytest.approx(expected, abs=0.1)


@both_links
def test_nacks_that_come_with_a_turning_motor_bend_no_pulse(wire_up, kind):
    wired = wire_up(kind, on_pole=False)
    hardware, rows = wired.hardware, j3_at(*[255, 256] * 30)  # a write cut short would mix the two
    pulses = wired.watch_pulses()

    def noise_follows_the_current():
        turning = len(pulses) > 5 and pulses[-1] != pulses[-6]
        hardware.servo_bus.nack_share = hardware.imu_bus.nack_share = 0.5 * turning

    statuses = play(wired, rows, Order.BENCH, noise_follows_the_current)
    counts = [round(us[3] * hardware.pca.oscillator_hz / 122e6) if us[3] else 0 for us in pulses]
    assert set(counts[counts.index(255) :]) == {255, 256}
    assert any(None in status.imus for status in statuses[10:]) and all(statuses[-1].imus)


@both_links
def test_an_imu_that_repeats_itself_is_disbelieved_and_set_up_again(wire_up, robot, kind):
    wired = wire_up(kind)
    health, scale = ImuHealth(robot, print), ImuScale(robot, wired.hardware.calibration())

    def believed(ticks):
        return [
            health.believable(s, scale.samples(s.imus), [0] * 4, 0, False)[2]
            for s in wired.run(ticks)
        ]

    assert believed(10)[-1]
    imu = wired.hardware.imus[2]
    imu.write(0x68, b"\x1c\x00")  # the narrowest range,
    imu.write(0x68, b"\x6b\x40")  # and asleep on its last sample
    verdicts = believed(15)
    assert not any(verdicts[2:6]) and verdicts[-1]
    (status,) = wired.run(1)
    assert math.hypot(*struct.unpack(">3h", status.imus[2][:6])) == pytest.approx(8192, rel=0.2)


@both_links
def test_look_alike_imus_work_beside_genuine_ones_with_a_warning(wire_up, robot, kind):
    def mix(hardware):
        for imu, identity in zip(hardware.imus, (0x68, 0x70, 0x98, 0x98, 0x68), strict=True):
            imu.identity = identity
            imu.reset()

    wired = wire_up(kind, prepare=mix)
    statuses, hardware = wired.run(25)[8:], wired.hardware
    checks = imu_checks(robot, hardware.calibration(), wired.link.survey(), statuses)
    assert [check.verdict for check in checks] == [Verdict.OK, *[Verdict.WARN] * 3, Verdict.OK]
    assert {imu.filters for imu in hardware.imus} == {(robot.imu.filter,) * 2}


@both_links
def test_a_failed_mux_select_neither_hangs_nor_reads_the_wrong_imu(wire_up, kind):
    wired = wire_up(kind)
    wired.run(8)
    mux = wired.hardware.mux
    write = mux.write
    mux.write = lambda address, data: data != bytes([1 << 2]) and write(address, data)
    status = wired.run(3)[-1]
    assert [sample is None for sample in status.imus] == [False, False, True, False, False]
    mux.write = write
    assert status.pwm_ok and all(wired.run(3)[-1].imus)


def test_each_part_may_brown_out_in_turn_without_dropping_the_grip(wire_up):
    imus = [f"imu-reset:{body}@0.3" for body in ("g1", "a1", "a2", "a3", "g2")]
    wired = wire_up("micropython", "pca-reset@0.3", *imus, "board-reset@0.6", "pca-reset@1.2")
    start = wired.run(4)[-1].counts
    status = wired.run(80)[-1]
    assert (status.mode, status.counts, wired.board.boots) == (SpineMode.ON_POLE, start, 2)
    truth = wired.hardware.world.truth()
    assert all(status.imus) and not truth.fell and truth.slip_mm < 2


@both_links
def test_a_write_cut_short_inside_a_channel_is_made_good_before_the_next_pulse(wire_up, kind):
    wired = wire_up(kind, on_pole=False)
    pca, attempts = wired.hardware.pca, cycle([False, False, True])
    write = pca.write

    def cut_two_in_three(address, data):
        whole = len(data) < 25 or next(attempts)
        return write(address, data if whole else data[:20]) and whole  # after j3's low byte

    pca.write, pulses = cut_two_in_three, wired.watch_pulses()
    play(wired, j3_at(*[255, 256] * 5), Order.BENCH)
    assert {round(us[3] * pca.oscillator_hz / 122e6) for us in pulses if us[3]} == {255, 256}
