"""Slow questions about the hardware, for the bench. Neither disturbs a servo."""

from drivers.portable import mpu6050
from drivers.portable.bus import Bus
from drivers.portable.pca9685 import STEPS
from drivers.portable.tca9548a import BRANCHES
from firmware.codes import ON_POLE
from firmware.spine import Spine


def survey(spine: Spine) -> "tuple[list[int], list[tuple[int, int, int]]]":
    """The addresses that answer before the mux, and each IMU's branch, address and identity."""
    addresses = set(_scan(spine.servo_bus))
    if spine.imu_bus.i2c is not spine.servo_bus.i2c:
        addresses.update(_scan(spine.imu_bus))
    imus = []
    for branch in range(BRANCHES):
        for address in mpu6050.ADDRESSES:
            try:
                spine.mux.select(branch)
                imus.append((branch, address, mpu6050.identity(spine.imu_bus, address)))
            except OSError:
                continue
    spine.imus.read()  # deselects the mux, and frees the bus if a branch has jammed it
    return sorted(addresses), imus


def pulse_period_ns(spine: Spine) -> int:
    """Pulse the spare channel that is wired back to a pin, and time it.

    0 if nothing arrives, and on the pole, where the spine cannot stop ticking for that long.
    """
    channel = spine.settings["loopback_channel"]
    if spine.pins is None or channel in spine.settings["channels"] or spine.motion.mode == ON_POLE:
        return 0
    try:
        spine.pwm.set_spare(channel, STEPS // 2)
        period_ns = spine.pins.period_ns()
        spine.pwm.set_spare(channel, 0)
    except OSError:
        return 0
    return period_ns


def _scan(bus: Bus) -> "list[int]":
    try:
        return [address for address in range(0x08, 0x78) if bus.answers(address)]
    except OSError:
        return []
