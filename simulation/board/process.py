"""One boot of the board's interpreter, which runs only while the simulator is answering it."""

import os
import select
import shutil
import struct
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from simulation.board.inside import calls

HUNG_AFTER_S = 60  # of real time; firmware that never waits would otherwise stop the world
HEAP = "128K"
HOW_TO_INSTALL = "put `micropython` (its Unix port) on PATH, or run `make test` in a checkout"

_INSTALLED_BY_MAKE = Path(__file__).parents[2] / ".tools/micropython/bin"


def find_micropython() -> str | None:
    return shutil.which("micropython") or shutil.which("micropython", path=_INSTALLED_BY_MAKE)


@cache
def mpy_number(micropython: str) -> int:
    """Its `sys.implementation._mpy`, which says what compiled files it can load."""
    script = "import sys; print(sys.implementation._mpy)"
    return int(subprocess.check_output([micropython, "-c", script]))


def command(micropython: str | None) -> list[str]:
    """What boots the board: MicroPython in a small heap, or else this Python on its own."""
    console = str(Path(__file__).with_name("inside") / "console.py")
    if micropython is None:
        return [sys.executable, "-B", "-E", "-S", "-u", console]
    return [micropython, "-X", f"heapsize={HEAP}", console]


class Call(NamedTuple):
    what: int
    a: int
    b: int
    c: int
    data: bytes


class Process:
    def __init__(self, command: list[str], flash: Path, arguments: list[str]) -> None:
        self._calls, calls_end = os.pipe()
        replies_end, self._replies = os.pipe()
        stdin_end, self.stdin = os.pipe()
        self._stdout, stdout_end = os.pipe()
        self._child = subprocess.Popen(
            [*command, str(calls_end), str(replies_end), *arguments],
            cwd=flash,
            env={"MICROPYPATH": ".frozen"},
            stdin=stdin_end,
            stdout=stdout_end,
            pass_fds=(calls_end, replies_end),
            start_new_session=True,  # Ctrl-C at the terminal is for the host, not for the board
        )
        for end in (calls_end, replies_end, stdin_end, stdout_end):
            os.close(end)
        os.set_blocking(self.stdin, False)
        os.set_blocking(self._stdout, False)

    def next_call(self) -> Call:
        called = select.select([self._calls], [], [], HUNG_AFTER_S)[0]
        packet = os.read(self._calls, calls.PACKET_BYTES) if called else b""
        if not packet:
            raise RuntimeError(f"The simulated board has {'crashed' if called else 'hung'}.")
        what, length, a, b, c = struct.unpack_from(calls.REQUEST, packet)
        return Call(what, a, b, c, packet[calls.REQUEST_BYTES :][:length])

    def reply(self, result: int, data: bytes = b"") -> None:
        packet = struct.pack("<i", result) + data
        os.write(self._replies, packet.ljust(calls.PACKET_BYTES, b"\0"))

    def type(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # its input buffer is full
            os.write(self.stdin, data)

    def printed(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._stdout, 65536)
        return b""

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
        for end in (self._calls, self._replies, self.stdin, self._stdout):
            os.close(end)
