"""The USB cable: a pseudo-terminal that comes back under a new name each time it is plugged in."""

import fcntl
import os
import pty
import random
import select
import sys
import termios
import tty
from contextlib import suppress
from pathlib import Path

NOISY_SHARE = 0.01
HOST_BUFFER_BYTES = 4000  # of the 4096 that Linux keeps for a terminal that is not read
UART_BYTES_PER_S = 11_520  # at 115200 baud


def waiting_bytes(descriptor: int) -> int:
    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)


class Uart:
    """One direction of a line that takes time to carry its bytes."""

    def __init__(self) -> None:
        self._queue = b""
        self._last_s = 0.0

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def carry(self, data: bytes, now_s: float) -> bytes:
        """Send `data`, and return what has arrived since the last call."""
        count = round((now_s - self._last_s) * UART_BYTES_PER_S)
        arrived, self._queue = self._queue[:count], self._queue[count:] + data
        self._last_s = now_s
        return arrived


class Cable:
    """`name` is a link to the current terminal, as udev would keep one."""

    def __init__(self, name: Path, seed: int) -> None:
        self.name = name
        self.noisy = False
        self.bytes_to_board = self.bytes_to_host = 0
        self._random = random.Random(seed)
        self._ends: tuple[int, int] | None = None

    def plug(self) -> None:
        self._ends = board, host = pty.openpty()
        tty.setraw(host)
        os.set_blocking(board, False)
        self.name.symlink_to(os.ttyname(host))

    def unplug(self) -> None:
        if self._ends is not None:
            self.name.unlink()
            for end in self._ends:
                os.close(end)
            self._ends = None

    def from_host(self) -> bytes:
        data = b""
        # Linux may hold some bytes back until a poll finds none.
        while self._ends and select.select(self._ends[:1], [], [], 0)[0]:
            data += os.read(self._ends[0], 4096)
        self.bytes_to_board += len(data)
        return self._carry(data)

    @property
    def full(self) -> bool:
        """Whether the host's buffer is full of unread bytes."""
        return self._ends is not None and waiting_bytes(self._ends[1]) >= HOST_BUFFER_BYTES

    def to_host(self, data: bytes) -> None:
        if self._ends is not None:
            self.bytes_to_host += len(data)
            with suppress(BlockingIOError):  # nobody is reading
                os.write(self._ends[0], self._carry(data))

    def _carry(self, data: bytes) -> bytes:
        if not self.noisy:
            return data
        draw = self._random
        return bytes(b ^ draw.randrange(1, 256) if draw.random() < NOISY_SHARE else b for b in data)
