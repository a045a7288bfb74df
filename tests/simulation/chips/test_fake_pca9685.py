import errno

import pytest
from smbus2 import i2c_msg

from simulation.chips.bus import Bus
from simulation.chips.pca9685 import Pca9685
from simulation.chips.tca9548a import Tca9548a


def running(**options):
    chip = Pca9685(**options)
    chip.start_pulsing({0: 1250})  # 256 counts
    return chip, Bus([chip])


def pulse(chip, channel=0):
    chip.advance(0.025)
    return chip.pulses_us[channel]


def test_it_powers_up_asleep_with_every_channel_off():
    bus = Bus([chip := Pca9685()])
    assert [bus.transfer(0x40, bytes([r]), 1)[0] for r in (0, 1, 0xFE, 9)] == [0x11, 4, 0x1E, 0x10]
    assert pulse(chip) is None


def test_the_prescaler_takes_writes_only_in_sleep():
    _, bus = running()
    bus.transfer(0x40, b"\xfe\x10")
    assert bus.transfer(0x40, b"\xfe", 1) == bytes([121])


def test_waking_without_the_prescaler_turns_1500_us_into_381():
    chip, bus = running()
    bus.transfer(0x00, b"\x06")
    bus.transfer(0x40, b"\x00\x20")
    bus.transfer(0x40, b"\x06\x00\x00\x33\x01")
    assert pulse(chip) == pytest.approx(381, abs=1)
    assert 1 / chip.period_s == pytest.approx(197, abs=0.5)


def test_a_fast_oscillator_shortens_the_pulses():
    chip, bus = running(oscillator_hz=28e6)
    bus.transfer(0x40, b"\x06\x00\x00\x33\x01")
    assert pulse(chip) == pytest.approx(307 * 122 / 28)


def test_without_auto_increment_every_byte_lands_in_one_register():
    chip, bus = running()
    bus.transfer(0x40, b"\x00\x00")
    bus.transfer(0x40, b"\x08\x01\x02\x03")
    assert chip.registers[8:11] == b"\x03\x01\x00"


def test_an_overlong_write_wraps_into_the_mode_register():
    chip, bus = running()
    bus.transfer(0x40, b"\x45\x10\x30")
    assert pulse(chip) is None


def test_byte_by_byte_writes_show_half_written_values():
    chip, bus = running()
    bus.transfer(0x40, b"\x08\xff")
    assert pulse(chip) == pytest.approx(2494, abs=1)


def test_changing_on_ack_waits_for_all_four_bytes():
    chip, bus = running()
    bus.transfer(0x40, b"\x01\x0c")
    bus.transfer(0x40, b"\x06\x00\x00\xff")
    assert pulse(chip) == pytest.approx(256 * 4.88)
    bus.transfer(0x40, b"\x09\x00")
    assert pulse(chip) == pytest.approx(255 * 4.88)


@pytest.mark.parametrize(("mid_cycle", "counts"), [(False, 256), (True, 300)])
def test_a_change_waits_for_the_next_cycle_unless_the_chip_is_one_that_does_not(mid_cycle, counts):
    chip, bus = running(mid_cycle=mid_cycle)
    chip.advance(0.001)
    bus.transfer(0x40, b"\x06\x00\x00\x2c\x01")
    chip.advance(0.004)
    assert chip.pulses_us[0] == pytest.approx(counts * 4.88)


def test_a_pulse_that_wraps_loses_a_cycle_when_changed():
    chip, bus = running()
    bus.transfer(0x40, b"\x06\xf0\x0f\x00\x01")
    assert pulse(chip) is None
    assert pulse(chip) == pytest.approx(272 * 4.88)


@pytest.mark.parametrize("resume", [b"\x00\xa0", b"\x0a\x00"], ids=["restart", "channel"])
def test_sleep_stops_the_pulses_until_they_are_restarted(resume):
    chip, bus = running()
    bus.transfer(0x40, b"\x00\x30")
    assert chip.pulses_us[0] is None
    bus.transfer(0x40, b"\x00\x20")
    assert pulse(chip) is None
    assert bus.transfer(0x40, b"\x00", 1) == b"\xa0"
    bus.transfer(0x40, resume)
    assert pulse(chip) == pytest.approx(256 * 4.88)
    assert bus.transfer(0x40, b"\x00", 1) == b"\x20"


def test_the_all_channel_registers_write_every_channel_and_read_as_zero():
    chip, bus = running()
    bus.transfer(0x40, b"\xfa\x00\x00\x2c\x01")
    assert pulse(chip, 15) == pytest.approx(300 * 4.88)
    assert bus.transfer(0x40, b"\xfa", 4) == bytes(4)
    bus.transfer(0x40, b"\xfd\x10")
    assert pulse(chip, 15) is None


def test_a_reserved_register_is_not_acknowledged():
    with pytest.raises(OSError) as failure:
        running()[1].transfer(0x40, b"\x50\x00")
    assert failure.value.errno == 121


def test_with_all_call_on_a_mux_at_0x70_puts_it_to_sleep():
    chip, bus = running()
    bus.chips.append(Tca9548a(0x70, {}))
    bus.transfer(0x70, b"\x00\x10")
    assert pulse(chip) is not None
    bus.transfer(0x40, b"\x00\x21")
    bus.transfer(0x70, b"\x01")
    assert bus.transfer(0x70, b"", 1) == b"\x00"  # the mux's 0x01 and MODE2's 0x04
    bus.transfer(0x70, b"\x00\x10")
    assert pulse(chip) is None


def test_the_smbus_face_reads_only_in_its_last_message():
    _, bus = running()
    bus.i2c_rdwr(i2c_msg.write(0x40, [0xFE]), reply := i2c_msg.read(0x40, 1))
    assert list(reply) == [121]
    with pytest.raises(OSError) as failure:
        bus.i2c_rdwr(reply, i2c_msg.write(0x40, [0]))
    assert failure.value.errno == errno.EOPNOTSUPP


def test_noise_fails_its_share_of_transfers_and_cuts_some_writes_short():
    chip, bus = running()
    bus.nack_share, failures, seen = 0.5, 0, set()
    for _ in range(400):
        chip.registers[8:10] = b"\x00\x01"
        try:
            bus.transfer(0x40, b"\x08\xff\x00")
        except OSError:
            failures += 1
        seen.add(bytes(chip.registers[8:10]))
    assert 170 < failures < 230
    assert seen == {b"\x00\x01", b"\xff\x01", b"\xff\x00"}
