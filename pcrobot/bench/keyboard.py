"""Lines and single keys from standard input, unbuffered so that the two can be mixed."""

import os
import re
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

STDIN = 0
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
_KEY = re.compile(r"\x1b\[[0-9;]*.|.", re.DOTALL)


def at_a_terminal() -> bool:
    return os.isatty(STDIN)


def forget_typing() -> None:
    if at_a_terminal():
        termios.tcflush(STDIN, termios.TCIFLUSH)


def read_line() -> str | None:
    """None at the end of the input."""
    with open(STDIN, "rb", buffering=0, closefd=False) as stdin:
        line = stdin.readline()
    return line.decode(errors="replace").strip() if line else None


def read_keys() -> list[str]:
    """Every key pressed since the last call, waiting for one. None are left at the input's end."""
    typed = os.read(STDIN, 1024).decode(errors="replace")
    return _KEY.findall(typed.replace("\x1bO", "\x1b["))  # arrows come in two forms


@contextmanager
def single_keys() -> Iterator[None]:
    """Have a terminal pass on each key at once, unechoed. Ctrl-C still interrupts."""
    if not at_a_terminal():
        yield
        return
    before = termios.tcgetattr(STDIN)
    tty.setcbreak(STDIN, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(STDIN, termios.TCSANOW, before)
