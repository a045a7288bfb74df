import errno
import struct

import numpy as np
import pytest
from smbus2 import i2c_msg

from simulation.chips.bus import Bus
from simulation.chips.mpu6050 import Mpu6050
from simulation.chips.pca9685 import Pca9685
from simulation.chips.sensing import Sensing
from simulation.chips.tca9548a import Tca9548a

STEP_S = 0.004
UPRIGHT = (9.81, 0, 0, 0, 0, 0)


class Imus:
    def __init__(self, identity=0x68):
        self.chips = [Mpu6050(body, identity=identity) for body in range(5)]
        self.mux = Tca9548a(0x77, dict(enumerate(self.chips)))
        self.bus = Bus([Pca9685(), self.mux])
        self.sensing = Sensing(self.chips, STEP_S, *map(np.random.default_rng, (1, 2)))
        self.bus.transfer(0x77, b"\x01")

    def wake(self, *settings):
        for setting in (b"\x6b\x01", *settings):
            self.bus.transfer(0x68, setting)
        self.feel(UPRIGHT, 40)
        return self

    def feel(self, truth, steps=1):
        for _ in range(steps):
            self.sensing.feel(np.tile(np.array(truth, float), (1, 5)))
            self.sensing.update_chips()
        return np.array(struct.unpack(">7h", self.bus.transfer(0x68, b"\x3b", 14)))


def test_asleep_from_power_up_it_answers_with_zeros():
    assert not Imus().feel(UPRIGHT, 50).any()


def test_sleep_keeps_the_last_sample_and_a_reset_clears_it_and_the_ranges():
    imus = Imus().wake(b"\x1c\x08")
    last = imus.feel(UPRIGHT)
    imus.bus.transfer(0x68, b"\x6b\x40")
    assert (imus.feel((0, 9.81, 0, 0, 0, 0), 5) == last).all()
    imus.bus.transfer(0x68, b"\x6b\x80")
    assert not imus.feel(UPRIGHT).any()
    assert imus.wake().feel(UPRIGHT)[0] / last[0] == pytest.approx(2, abs=0.06)


def test_readings_have_the_data_sheets_offsets_and_noise():
    imus = Imus().wake(b"\x1a\x03")
    readings = np.array([imus.feel(UPRIGHT) for _ in range(1000)])
    accel, gyro = readings[:, :3] / 16384, readings[:, 4:] / 131
    assert 0.005 < abs(accel.mean(0) - (1, 0, 0)).max() < 0.1
    assert 1 < abs(gyro.mean(0)).max() < 20
    assert accel.std(0) == pytest.approx([400e-6 * 44**0.5] * 3, rel=0.1)
    assert gyro.std(0) == pytest.approx([0.005 * 44**0.5] * 3, rel=0.1)
    assert readings[:, 3].mean() / 340 + 36.53 == pytest.approx(25, abs=0.1)


def test_an_unloaded_servo_saturates_the_default_gyro_range():
    turning = (9.81, 0, 0, 0, 0, np.radians(375))
    assert Imus().wake().feel(turning)[6] == 32767
    assert Imus().wake(b"\x1b\x08").feel(turning)[6] / 65.5 == pytest.approx(375, abs=32)


@pytest.mark.parametrize(("setting", "delay_ms"), [(0, 0), (3, 4.9), (6, 19.0)])
def test_the_filter_delays_a_ramp_as_the_data_sheet_says(setting, delay_ms):
    imus = Imus().wake(bytes([0x1A, setting]))
    rest = np.mean([imus.feel(UPRIGHT)[6] for _ in range(50)])
    for step in range(1, 51):
        counts = imus.feel((9.81, 0, 0, 0, 0, np.radians(4 * step)))[6]
    seen = (counts - rest) / 131 / imus.sensing.response[0, 5, 5]
    assert 200 - seen == pytest.approx(delay_ms, abs=0.3)  # it rises 1 deg/s each millisecond


def test_the_rate_divider_holds_samples_and_data_ready_clears_when_read():
    imus = Imus().wake(b"\x1a\x03", b"\x19\x13")
    assert len({imus.feel(UPRIGHT).tobytes() for _ in range(50)}) in (10, 11)
    assert [imus.bus.transfer(0x68, b"\x3a", 1) for _ in range(2)] == [b"\x01", b"\x00"]


def test_an_mpu6500_has_its_own_identity_and_accelerometer_filter():
    imus = Imus(identity=0x70).wake(b"\x1a\x03", b"\x75\x00")
    assert imus.bus.transfer(0x68, b"\x75", 1) == b"\x70"
    assert imus.chips[0].filters == (0, 3)


def test_a_selection_takes_effect_only_at_stop():
    imus = Imus()
    imus.mux.reset()
    with pytest.raises(OSError):
        imus.bus.i2c_rdwr(i2c_msg.write(0x77, [1]), i2c_msg.read(0x68, 1))
    assert imus.bus.transfer(0x68, b"\x75", 1) == b"\x68"


def test_two_open_branches_read_as_their_bitwise_and():
    imus = Imus()
    imus.chips[1].registers[0x75] = 0x98
    imus.bus.transfer(0x77, b"\x03")
    assert imus.bus.transfer(0x68, b"\x75", 1) == b"\x08"


def test_a_stuck_imu_blocks_every_chip_until_the_bus_is_cleared():
    imus = Imus()
    imus.chips[0].will_stick = True
    for address in (0x68, 0x77, 0x40):
        with pytest.raises(OSError) as failure:
            imus.bus.transfer(address, b"\x00", 1)
        assert failure.value.errno == errno.ETIMEDOUT
    imus.mux.reset()
    assert not imus.bus.stuck
    imus.bus.transfer(0x77, b"\x01")
    assert imus.bus.stuck
    imus.bus.clear()
    assert imus.bus.transfer(0x68, b"\x75", 1) == b"\x68"


def test_five_selects_five_bursts_and_a_servo_write_take_about_1116_clocks():
    bus = Imus().bus
    bus.clocks = 0
    for branch in range(5):
        bus.transfer(0x77, bytes([1 << branch]))
        bus.transfer(0x68, b"\x3b", 14)
    bus.transfer(0x40, b"\x06" + bytes(24))
    assert bus.clocks == 1116
