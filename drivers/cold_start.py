"""Start a sleeping PCA9685 with Adafruit's library, over smbus2."""

from contextlib import suppress
from typing import Any

from drivers.i2c import HostI2c
from drivers.portable.bus import Bus
from drivers.portable.pca9685 import NOMINAL_CLOCK_HZ, PRESCALE, STEPS, Pca9685


def cold_start(i2c: HostI2c, address: int) -> None:
    """Set the rate and wake the chip with every channel off. A chip that is awake is left alone.

    The library's frequency setter sleeps the chip, which would drop a robot that is holding on.
    A failure needs no report: the spine's read-back finds it, and finishes the job or says so.
    """
    chip = Pca9685(Bus(i2c, attempts=4), address, [])
    with suppress(OSError, ValueError):  # the library's word for a missing chip is ValueError
        if chip.asleep():
            from adafruit_pca9685 import PCA9685

            chip.forget_pulses()
            bus: Any = _CircuitPythonI2c(i2c)
            PCA9685(bus, address=address).frequency = NOMINAL_CLOCK_HZ / STEPS / (PRESCALE + 1)


class _CircuitPythonI2c:
    """The part of busio.I2C that the library uses. One thread owns the bus, so it needs no lock."""

    def __init__(self, i2c: HostI2c) -> None:
        self._i2c = i2c

    def try_lock(self) -> bool:
        return True

    def unlock(self) -> None:
        pass

    def writeto(self, address: int, data: bytes, start: int = 0, end: int | None = None) -> None:
        self._i2c.writeto(address, data[start:end])

    def readfrom_into(self, address: int, into: bytearray) -> None:
        self._i2c.readfrom_into(address, into)

    def writeto_then_readfrom(
        self,
        address: int,
        request: bytes,
        into: bytearray,
        *,
        out_start: int = 0,
        out_end: int | None = None,
        in_start: int = 0,
        in_end: int | None = None,
    ) -> None:
        (register,) = request[out_start:out_end]
        reply = into[in_start:in_end]
        self._i2c.readfrom_mem_into(address, register, reply)
        into[in_start:in_end] = reply
