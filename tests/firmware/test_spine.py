"""The spine on the fake chips: in this process, and compiled, under the real interpreter."""

import struct
from itertools import groupby

import numpy as np
import pytest

from config.robot import load_robot
from controller.links.counts import oscillator_hz
from controller.links.messages import Command, Order, SpineMode, Stop

pytestmark = pytest.mark.parametrize("kind", ["i2c", "micropython"])

STEP_MS = 4


def longest_gap_ms(pulses):
    gaps = [len(list(run)) for lost, run in groupby(None in p for p in pulses) if lost]
    return STEP_MS * max(gaps, default=0)


def gravity_g(sample):
    return np.linalg.norm(struct.unpack(">3h", sample[:6])) / 8192  # at the default 4 g range


def robot_with(tmp_path, text):
    (tmp_path / "robot.toml").write_text(text)
    return load_robot(tmp_path / "robot.toml")


@pytest.mark.parametrize("left_by", ["us", "adafruit's constructor", "a 60 Hz program"])
def test_a_pulsing_chip_is_adopted_without_a_flicker(wire_up, kind, left_by):
    before = []

    def prepare(hardware):
        pca = hardware.pca
        if left_by == "a 60 Hz program":
            pca.start_pulsing(dict(enumerate(pca.pulses_us[:6])), prescale=101)
        elif left_by != "us":
            hardware.servo_bus.transfer(0x40, b"\x00\x00")  # clears auto-increment
        before.extend(hardware.servo_pulses_us())

    wired = wire_up(kind, prepare=prepare)
    pulses = wired.watch_pulses()
    status = wired.run(6)[-1]
    assert (status.mode, status.pwm_ok, status.pwm_restores) == (SpineMode.ON_POLE, True, 0)
    np.testing.assert_allclose(pulses, [before] * len(pulses), atol=4.2 * ("60" in left_by))
    assert wired.hardware.pca.registers[0] == 0x20


def test_a_cold_chip_is_started_silent_and_off_the_all_call_address(wire_up, kind):
    wired = wire_up(kind, on_pole=False)
    status = wired.run(6, Command(path=1, rows=((300,) * 6,), complete=True))[-1]
    pca = wired.hardware.pca
    assert (status.mode, status.stop, status.pwm_ok) == (SpineMode.OFF, Stop.WRONG_MODE, True)
    assert not any(pca.pulses_us) and not pca.answers(0x70) and pca.registers[0xFE] == 121


def test_scattered_channels_each_get_their_own_count(wire_up, kind, tmp_path):
    robot = robot_with(tmp_path, "[servo]\nj0.channel = 12\nj2.channel = 9\ng1.channel = 8")
    wired = wire_up(kind, on_pole=False, robot=robot)
    row = (300, 310, 0, 320, 255, 256)
    assert wired.run(30, Command(Order.BENCH, 1, 0, (row,), True))[-1].counts == row
    count_us = 122e6 / wired.hardware.pca.oscillator_hz
    assert wired.hardware.servo_pulses_us() == [pytest.approx(c * count_us or None) for c in row]


@pytest.mark.parametrize("faults", [["pca-reset@0.304"], ["i2c-nack@0.2", "pca-reset@0.4"]])
def test_a_reset_pca9685_is_restored_before_the_servos_go_limp(wire_up, kind, faults):
    wired = wire_up(kind, *faults)
    pulses = wired.watch_pulses()
    status = wired.run(45)[-1]
    assert 0 < longest_gap_ms(pulses) < 40
    assert status.pwm_restores == 1 and pulses[-1] == pytest.approx(pulses[0], abs=3)
    assert not wired.hardware.world.truth().fell


def test_nacks_cost_a_few_samples_and_no_pulses(wire_up, kind):
    wired = wire_up(kind, "i2c-nack@0.3")
    wired.run(8)
    pulses = wired.watch_pulses()
    samples = [sample for status in wired.run(40) for sample in status.imus]
    assert 0 < samples.count(None) < 0.15 * len(samples)
    assert all(gravity_g(sample) == pytest.approx(1, abs=0.4) for sample in filter(None, samples))
    assert all(seen == pulses[0] for seen in pulses)


def test_a_reset_imu_is_never_reported_as_zeros_or_on_the_wrong_scale(wire_up, kind):
    wired = wire_up(kind, "imu-reset:a2@0.4")
    wired.run(8)
    samples = [status.imus[2] for status in wired.run(25)]
    assert 1 <= samples.count(None) <= 4 and samples[-1]
    assert all(gravity_g(sample) == pytest.approx(1, abs=0.4) for sample in filter(None, samples))


def test_a_dead_imu_costs_only_its_own_samples(wire_up, kind):
    status = wire_up(kind, "imu-dead:a1@0.2").run(15)[-1]
    assert [sample is None for sample in status.imus] == [False, True, False, False, False]


def test_missing_chips_are_reported_and_a_late_pca9685_is_still_adopted(wire_up, kind):
    wired = wire_up(kind, prepare=lambda hw: (hw.servo_bus.chips.clear(), hw.imu_bus.chips.clear()))
    status = wired.run(5, Command(Order.BENCH))[-1]
    assert (status.mode, status.pwm_ok, status.imus) == (SpineMode.ON_POLE, False, (None,) * 5)
    wired.hardware.servo_bus.chips.append(wired.hardware.pca)
    assert wired.run(4)[-1].mode == SpineMode.ON_POLE


def test_the_button_holds_and_lets_nothing_start(wire_up, kind):
    wired = wire_up(kind)
    start = wired.run(4)[-1].counts
    wired.hardware.pins.pressed = True
    blip = wired.run(1)
    wired.hardware.pins.pressed = False
    assert not any(status.button for status in blip + wired.run(4))
    wired.hardware.pins.pressed = True
    wired.run(3)
    status = wired.run(4, Command(path=1, rows=((start[0] + 2, *start[1:]),), complete=True))[-1]
    assert (status.button, status.stop, status.counts) == (True, Stop.BUTTON, start)


def test_the_battery_is_read_through_its_divider(wire_up, kind, tmp_path):
    wired = wire_up(kind, robot=robot_with(tmp_path, "[wiring.board]\nbattery_pin = 26"))
    wired.hardware.pins.pack_mv = 7400
    assert wired.run(4)[-1].battery_v == pytest.approx(7.4, abs=0.01)


def test_the_survey_and_the_clock_measurement(wire_up, kind):
    wired = wire_up(kind, "clock-error", "imu-clone:all", on_pole=False)
    hardware, survey = wired.hardware, wired.link.survey()
    assert survey.addresses == (0x40, 0x77)
    assert survey.imus == tuple((b, 0x68, imu.identity) for b, imu in enumerate(hardware.imus))
    assert (survey.firmware is None) == (kind == "i2c")
    measured_hz = oscillator_hz(wired.link.pulse_period_s())
    assert measured_hz == pytest.approx(hardware.pca.oscillator_hz, rel=1e-4)
    assert all(wired.run(6)[-1].imus) and not any(hardware.pca.pulses_us)
