"""An I2C bus with fake chips on it, and the ways in which a Raspberry Pi reports its failures.

The boards' controllers are in `simulation.board.inside.chip`.
"""

import ctypes
import errno
import operator
import os
import random
from collections.abc import Sequence
from enum import Enum
from typing import Any

READ_FLAG = 0x0001  # I2C_M_RD
NACK = 121  # Linux's EREMOTEIO, which other systems lack
CLOCKS_PER_BYTE = 9


class Controller(Enum):
    BCM = "a Pi 4 or earlier"  # it never looks for a jam: SDA held low is an ACK, and then zeros
    PI5 = "a Pi 5"  # it reports a jam as lost arbitration


class Nack(OSError):
    """`after_bytes` were acknowledged, or None if the address was not."""

    def __init__(self, after_bytes: int | None = None) -> None:
        super().__init__(NACK, os.strerror(NACK))
        self.after_bytes = after_bytes


class Jam(OSError):
    """A chip is holding SDA low."""


class Chip:
    """What a bus needs of anything wired to it."""

    holds_sda = False
    downstream: Sequence["Chip"] = ()  # the chips that this one connects to the bus at present

    def answers(self, address: int) -> bool:
        raise NotImplementedError

    def write(self, address: int, data: bytes) -> bool:
        """Take the bytes of one write. False if one of them was not acknowledged."""
        raise NotImplementedError

    def read(self, length: int) -> bytes:
        raise NotImplementedError

    def stop(self) -> None:
        """The transfer that addressed this chip has ended."""


class Bus:
    """The seed says which model of Pi it is wired to, if `i2c_rdwr` is used."""

    def __init__(self, chips: Sequence[Chip], seed: int = 0) -> None:
        self.chips = list(chips)
        self.clocks = 0  # SCL cycles so far, with one for each START and STOP
        self.controller = Controller.BCM if seed % 2 == 0 else Controller.PI5
        self.transfers = 0
        self.jammed_transfers = 0
        self.garbled: dict[int, bytes] = {}  # by number of transfer, the bits to flip in its bytes
        self.nacked: set[int] = set()  # the numbers of transfers that fail at a random byte
        self.nack_share = 0.0  # of transfers that fail at a random byte
        self._random = random.Random(seed)

    @property
    def stuck(self) -> bool:
        """Whether a chip is holding SDA low."""
        return any(chip.holds_sda for chip in self._connected())

    def transfer(self, address: int, write: bytes = b"", read_length: int = 0) -> bytes:
        """A write, then a repeated-start read if any, then STOP. Raises Nack or Jam."""
        writes = [(address, write)] if write or not read_length else []
        return self._transact(writes, address, read_length)

    def clear(self) -> None:
        """Nine clocks and a STOP, which let a chip stuck in mid-byte finish and free SDA."""
        self.clocks += CLOCKS_PER_BYTE + 1
        for chip in self._connected():
            chip.holds_sda = False

    def i2c_rdwr(self, *messages: Any) -> None:
        """As `smbus2.SMBus.i2c_rdwr`: the messages are joined by repeated starts."""
        writes, length = [], 0
        for message in messages:
            if length:
                raise _failure(errno.EOPNOTSUPP)  # the BCM controller can only end with a read
            address, length, buffer = getattr(message, "opened", None) or _opened(message)
            if not length:
                writes.append((address, buffer.tobytes()))
        try:
            reply = self._transact(writes, address, length)
        except Jam:
            if self.controller == Controller.PI5:
                raise _failure(errno.EAGAIN) from None
            reply = bytes(length)
        if length:
            buffer[:] = reply

    def close(self) -> None:
        """As `smbus2.SMBus.close`: the chips carry on."""

    def _transact(self, writes: list[tuple[int, bytes]], source: int, length: int) -> bytes:
        number, self.transfers = self.transfers, self.transfers + 1
        noisy = self.nack_share > 0 and self._random.random() < self.nack_share
        noisy = noisy or number in self.nacked
        flips = self.garbled.get(number)
        addressed: list[Chip] = []
        address = None
        try:
            for address, data in writes:
                data = _flipped(data, flips) if flips and not length else data
                lost_from = self._random.randint(-1, len(data) - 1) if noisy else len(data)
                chips = self._address(address, lost_from < 0)
                addressed += chips
                self.clocks += CLOCKS_PER_BYTE * lost_from
                acknowledged = False
                for chip in chips:  # every chip hears the bytes, and one ACK is enough
                    acknowledged |= chip.write(address, data[:lost_from])
                if noisy or not acknowledged:
                    raise Nack(lost_from if noisy else 0)
            if not length:
                return b""
            if source == address:
                self.clocks += 1 + CLOCKS_PER_BYTE
            else:
                chips = self._address(source, noisy)
                addressed += chips
            self.clocks += CLOCKS_PER_BYTE * length
            reply = chips[0].read(length)
            for chip in chips[1:]:  # SDA is open-drain, so any chip's zero wins
                reply = bytes(map(operator.and_, reply, chip.read(length)))
            for chip in chips:
                if chip.holds_sda:
                    raise self._jam()
            return _flipped(reply, flips) if flips else reply
        finally:
            self.clocks += 1
            for chip in addressed:
                chip.stop()

    def _address(self, address: int, lost: bool) -> list[Chip]:
        chips = []
        for wired in self.chips:
            for chip in (wired, *wired.downstream):
                if chip.holds_sda:
                    raise self._jam()
                if chip.answers(address):
                    chips.append(chip)
        self.clocks += 1 + CLOCKS_PER_BYTE
        if lost or not chips:
            raise Nack
        return chips

    def _connected(self) -> list[Chip]:
        return [chip for wired in self.chips for chip in (wired, *wired.downstream)]

    def _jam(self) -> Jam:
        self.jammed_transfers += 1
        return Jam(errno.ETIMEDOUT, "SDA is held low")


def _opened(message: Any) -> tuple[int, int, memoryview]:
    """Its address, how much it reads, and its buffer. It keeps them, as ctypes is slow to ask."""
    start = ctypes.c_void_p.from_buffer(message.buf).value or 0
    buffer = memoryview((ctypes.c_uint8 * message.len).from_address(start)).cast("B")
    message.opened = opened = message.addr, message.len * (message.flags & READ_FLAG), buffer
    return opened


def _flipped(data: bytes, flips: bytes) -> bytes:
    """`flips` ends with the byte that stands for all the rest."""
    return bytes(byte ^ flips[min(at, len(flips) - 1)] for at, byte in enumerate(data))


def _failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))
