"""The serial port to the MicroPython board, through pyserial. Nothing here waits."""

import errno
import os
import termios
from contextlib import suppress
from pathlib import Path

import serial
from serial.tools import list_ports

from config.errors import HardwareError

BAUD = 115_200  # what an ESP32's console uses; a Pico's USB ignores it
UDEV_NAME = Path("/dev/pcrobot")
BY_ID = Path("/dev/serial/by-id")
# Raspberry Pi, MicroPython and Espressif, then the bridges on ESP32 boards: CP210x, CH340, FTDI.
USB_VENDORS = (0x2E8A, 0xF055, 0x303A, 0x10C4, 0x1A86, 0x0403)

_LONGEST_READ = 4096
_FAILURES = (OSError, termios.error)  # pyserial lets the second escape, and it is no OSError


class NoBoardError(HardwareError):
    pass


def find_port(port: str | None) -> str:
    """A name for `port`, or else for the only board plugged in, that survives replugging it."""
    if port is None:
        boards = [found for found in list_ports.comports() if found.vid in USB_VENDORS]
        if not boards:
            raise NoBoardError(
                "No MicroPython board is plugged in. Connect it with a USB cable that carries "
                "data, or name its port with --port. Without a robot, add --sim."
            )
        if len(boards) > 1:
            names = ", ".join(f"{board.device} ({board.description})" for board in boards)
            raise HardwareError(f"Several boards are plugged in: {names}. Choose with --port.")
        port = boards[0].device
    device = os.path.realpath(port)
    stable = (*BY_ID.glob("*"), UDEV_NAME)
    return str(next((name for name in stable if os.path.realpath(name) == device), port))


class SerialPort:
    """A port that fails is closed, and from then on reads nothing until it is opened again."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._serial: serial.Serial | None = None

    @property
    def is_open(self) -> bool:
        return self._serial is not None

    def open(self) -> None:
        """Raises HardwareError, with advice."""
        try:
            self._serial = serial.Serial(self.name, BAUD, timeout=0, exclusive=True)
        except _FAILURES as error:
            raise HardwareError(f"{self.name}: {_explain(error)}") from None

    def read(self) -> bytes:
        """Linux may hold some bytes back until a read finds none."""
        data = b""
        try:
            while self._serial and (more := self._serial.read(_LONGEST_READ - len(data))):
                data += more
        except _FAILURES:
            self.close()
        return data

    def write(self, data: bytes) -> None:
        """Whatever does not fit is dropped, where pyserial's write would spin until it did."""
        if self._serial is not None:
            try:
                os.write(self._serial.fileno(), data)
            except BlockingIOError:
                pass
            except _FAILURES:
                self.close()

    def close(self) -> None:
        port, self._serial = self._serial, None
        if port is not None:
            with suppress(*_FAILURES):
                if port.out_waiting:
                    port.reset_output_buffer()  # or the kernel waits 30 s for a board that is deaf
            with suppress(*_FAILURES):
                port.close()


def _explain(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.ENOENT:
        return "no such port. Plug the board in, or leave out --port to have it found."
    if code == errno.EACCES:
        return "permission denied. Run `sudo usermod -aG dialout $USER`, then log in again."
    if code in (errno.EBUSY, errno.EAGAIN):
        return "another program is using the port. Close it, or run `pcrobot stop`."
    return f"cannot be used as a serial port ({error}). Check --port."
