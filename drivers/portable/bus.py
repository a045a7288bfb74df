"""An I2C bus that tries each transfer a bounded number of times.

Errors are raised again by name, because MicroPython's native emitter has no bare `raise`.
"""

TYPE_CHECKING = False  # MicroPython has no typing module
if TYPE_CHECKING:
    from typing import Protocol

    class I2c(Protocol):
        """Three methods of MicroPython's machine.I2C, and a way to free a stuck bus."""

        def writeto(self, address: int, data: bytes | bytearray) -> object: ...
        def readfrom_into(self, address: int, into: bytearray) -> None: ...
        def readfrom_mem_into(self, address: int, register: int, into: bytearray) -> None: ...
        def clear(self) -> None: ...


GARBLED = 5
TIMED_OUT = 110  # on Linux and on rp2
_TIMEOUTS = (TIMED_OUT, 116)  # the second is an ESP32's
_LOST_ARBITRATION = 11  # how a Pi 5 reports that something else is holding SDA low


def jammed(error: OSError) -> bool:
    """Whether the bus needs clearing. Any other error is taken for a NACK."""
    return error.errno in _TIMEOUTS or error.errno == _LOST_ARBITRATION


class Bus:
    """Raises OSError once the attempts are spent. A timeout is slow, so it is never retried."""

    def __init__(self, i2c: "I2c", attempts: int) -> None:
        self.i2c = i2c
        self._attempts = attempts
        self._byte = bytearray(1)
        self._pair = bytearray(2)

    def write(self, address: int, data: "bytes | bytearray") -> None:
        left = self._attempts
        while True:
            try:
                self.i2c.writeto(address, data)
                return
            except OSError as error:
                left -= 1
                if not left or error.errno in _TIMEOUTS:
                    raise error

    def read(self, address: int, register: int, into: bytearray) -> None:
        left = self._attempts
        while True:
            try:
                self.i2c.readfrom_mem_into(address, register, into)
                return
            except OSError as error:
                left -= 1
                if not left or error.errno in _TIMEOUTS:
                    raise error

    def read_byte(self, address: int) -> int:
        """From a chip that has no register pointer. It is tried once."""
        self.i2c.readfrom_into(address, self._byte)
        return self._byte[0]

    def write_register(self, address: int, register: int, value: int) -> None:
        self._pair[0] = register
        self._pair[1] = value
        self.write(address, self._pair)

    def read_register(self, address: int, register: int) -> int:
        self.read(address, register, self._byte)
        return self._byte[0]

    def answers(self, address: int) -> bool:
        """Probe with a read, which changes nothing in any of the robot's chips."""
        try:
            self.read_byte(address)
        except OSError as error:
            if jammed(error):
                raise error
            return False
        return True
