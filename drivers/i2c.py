"""The Raspberry Pi's I2C bus, through smbus2."""

import errno
import fcntl
import shutil
import subprocess
from functools import cache
from typing import Protocol, cast

from smbus2 import SMBus, i2c_msg

from config.errors import HardwareError

_I2C_TIMEOUT = 0x0702  # the ioctl, in units of 10 ms; the kernel's default is a whole second
_TIMEOUT_10_MS = 2
_HEADER_BUS, _SDA_GPIO, _SCL_GPIO = 1, 2, 3
_COMPATIBLE = "/proc/device-tree/compatible"  # names the processor; a Pi 5 has a BCM2712


class Smbus(Protocol):
    def i2c_rdwr(self, *messages: i2c_msg) -> None:
        """One transfer, with a repeated start between the messages."""

    def clear(self) -> None:
        """Clock a chip that is holding SDA low to the end of its byte."""


class PiSmbus(SMBus):
    """/dev/i2c-N with a short timeout. Raises HardwareError, with advice, if it cannot be used."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self._number = number
        self._clearing: subprocess.Popen[bytes] | None = None
        try:
            self.open(number)
            fcntl.ioctl(cast(int, self.fd), _I2C_TIMEOUT, _TIMEOUT_10_MS)
        except OSError as error:
            self.close()
            raise HardwareError(f"/dev/i2c-{number}: {error.strerror}. {_advice(error)}") from None

    def clear(self) -> None:
        """The Pi's kernel never clears a bus, so have pinctrl lend SCL out for nine clocks.

        It runs beside the loop, whose transfers fail for the few ticks that it takes.
        """
        busy = self._clearing is not None and self._clearing.poll() is None
        if busy or self._number != _HEADER_BUS or not shutil.which("pinctrl"):
            return
        script = f"""
            i2c=a0; grep -qs 2712 {_COMPATIBLE} && i2c=a3
            for clock in 1 2 3 4 5 6 7 8 9; do
                pinctrl set {_SCL_GPIO} op dl; pinctrl set {_SCL_GPIO} ip
            done
            pinctrl set {_SDA_GPIO} op dl; pinctrl set {_SDA_GPIO} ip
            pinctrl set {_SDA_GPIO},{_SCL_GPIO} $i2c
        """
        # In a session of its own, so that Ctrl-C cannot leave the pins lent out.
        self._clearing = subprocess.Popen(["sh", "-c", script], start_new_session=True)


def _advice(error: OSError) -> str:
    if error.errno == errno.EACCES:
        return "Join the i2c group with `sudo usermod -aG i2c $USER`, then log in again."
    return (
        "On the robot's Raspberry Pi, run `pcrobot deploy` to turn I2C on, then reboot. If the "
        "chips are wired to a MicroPython board, add --link serial. Without a robot, add --sim."
    )


class HostI2c:
    """An smbus2 bus with the methods of machine.I2C, for the portable drivers."""

    def __init__(self, smbus: Smbus) -> None:
        self._smbus = smbus
        # Making a message costs more than the rest of a transfer, and each tick repeats the last.
        self._reply = cache(i2c_msg.read)
        self._byte = cache(lambda address, value: i2c_msg.write(address, [value]))

    def writeto(self, address: int, data: bytes | bytearray) -> None:
        is_byte = len(data) == 1
        message = self._byte(address, data[0]) if is_byte else i2c_msg.write(address, data)
        self._smbus.i2c_rdwr(message)

    def readfrom_into(self, address: int, into: bytearray) -> None:
        reply = i2c_msg.read(address, len(into))
        self._smbus.i2c_rdwr(reply)
        into[:] = reply.buf[: len(into)]

    def readfrom_mem_into(self, address: int, register: int, into: bytearray) -> None:
        reply = self._reply(address, len(into))
        self._smbus.i2c_rdwr(self._byte(address, register), reply)
        into[:] = reply.buf[: len(into)]

    def clear(self) -> None:
        self._smbus.clear()
