"""An I2C bus with fake chips on it, failing as Linux's Raspberry Pi driver reports failures."""

import ctypes
import errno
import os
import random
from collections.abc import Sequence
from typing import Any

READ_FLAG = 0x0001  # I2C_M_RD
NACK = 121  # Linux's EREMOTEIO, which other systems lack
CLOCKS_PER_BYTE = 9


class Chip:
    """What a bus needs of anything wired to it."""

    holds_sda = False

    def answers(self, address: int) -> bool:
        raise NotImplementedError

    def write(self, address: int, data: bytes) -> bool:
        """Take the bytes of one write. False if one of them was not acknowledged."""
        raise NotImplementedError

    def read(self, length: int) -> bytes:
        raise NotImplementedError

    def stop(self) -> None:
        """The transfer that addressed this chip has ended."""

    def downstream(self) -> Sequence["Chip"]:
        """The chips that this one connects to the bus at present."""
        return ()


class Bus:
    def __init__(self, chips: Sequence[Chip], seed: int = 0) -> None:
        self.chips = list(chips)
        self.clocks = 0  # SCL cycles so far, with one for each START and STOP
        self.timeouts = 0  # transfers that waited in vain for SDA
        self.nack_share = 0.0  # of transfers that fail at a random byte
        self._random = random.Random(seed)

    @property
    def stuck(self) -> bool:
        """Whether a chip is holding SDA low."""
        return any(chip.holds_sda for chip in self._connected())

    def transfer(self, address: int, write: bytes = b"", read_length: int = 0) -> bytes:
        """A write, then a repeated-start read if any, then STOP. Raises OSError."""
        return self._transact(
            [(address, write)] if write or not read_length else [], address, read_length
        )

    def clear(self) -> None:
        """Nine clocks and a STOP, which let a chip stuck in mid-byte finish and free SDA."""
        self.clocks += CLOCKS_PER_BYTE + 1
        for chip in self._connected():
            chip.holds_sda = False

    def i2c_rdwr(self, *messages: Any) -> None:
        """As `smbus2.SMBus.i2c_rdwr`: the messages are joined by repeated starts."""
        *writes, last = messages
        if any(message.flags & READ_FLAG for message in writes):
            raise _failure(errno.EOPNOTSUPP)  # the BCM controller can only end with a read
        if last.flags & READ_FLAG:
            reply = self._transact([(m.addr, bytes(m)) for m in writes], last.addr, last.len)
            ctypes.memmove(last.buf, reply, len(reply))
        else:
            self._transact([(m.addr, bytes(m)) for m in messages], last.addr, 0)

    def close(self) -> None:
        """As `smbus2.SMBus.close`: the chips carry on."""

    def _transact(self, writes: list[tuple[int, bytes]], source: int, length: int) -> bytes:
        connected = self._connected()
        self._wait_for_sda(connected)
        noisy = self.nack_share > 0 and self._random.random() < self.nack_share
        addressed: list[Chip] = []
        try:
            for address, data in writes:
                lost_from = self._random.randint(-1, len(data) - 1) if noisy else len(data)
                chips = self._address(connected, address, lost=lost_from < 0)
                addressed += chips
                self.clocks += CLOCKS_PER_BYTE * lost_from
                # Every chip hears the bytes, and one ACK is enough for the master.
                acknowledged = [chip.write(address, data[:lost_from]) for chip in chips]
                if noisy or not any(acknowledged):
                    raise _failure(NACK)
            if not length:
                return b""
            chips = self._address(connected, source, lost=noisy)
            addressed += chips
            self.clocks += CLOCKS_PER_BYTE * length
            reply = chips[0].read(length)
            for chip in chips[1:]:  # SDA is open-drain, so any chip's zero wins
                reply = bytes(a & b for a, b in zip(reply, chip.read(length), strict=True))
            self._wait_for_sda(chips)
            return reply
        finally:
            self.clocks += 1
            for chip in addressed:
                chip.stop()

    def _address(self, connected: list[Chip], address: int, lost: bool) -> list[Chip]:
        self.clocks += 1 + CLOCKS_PER_BYTE
        chips = [chip for chip in connected if chip.answers(address)]
        if lost or not chips:
            raise _failure(NACK)
        return chips

    def _connected(self) -> list[Chip]:
        return self.chips + [behind for chip in self.chips for behind in chip.downstream()]

    def _wait_for_sda(self, chips: list[Chip]) -> None:
        for chip in chips:
            if chip.holds_sda:
                self.timeouts += 1
                raise _failure(errno.ETIMEDOUT)


def _failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))
