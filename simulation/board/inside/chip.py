"""The modules of an RP2040 that the firmware uses, on simulated pins and simulated time."""

import gc
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from simulation.board.inside import calls
else:
    import calls

TICKS_PERIOD = 1 << 30
FIRST_TICK_US = TICKS_PERIOD - 3_000_000  # so that every run crosses the wrap
CTRL_C = 3

_simulator = calls.Calls(int(sys.argv[1]), int(sys.argv[2]))
_stdin: "Any" = select.poll()
_stdin.register(sys.stdin, select.POLLIN)
_poll_stdin = getattr(_stdin, "ipoll", _stdin.poll)
_allocated: "Callable[[], int]" = getattr(gc, "mem_alloc", int)


class _State:
    now_us = 0
    lent_us = 0  # by which the board's clock is behind the simulator's coarser one
    interrupt = CTRL_C
    watchdog_us = 0
    fed_us = 0


def wait(microseconds: int, for_input: bool) -> None:
    """Let the world go on for that long, or until bytes arrive."""
    flags = for_input | (_State.interrupt == CTRL_C) << 1
    passed_us = _simulator.call(calls.WAIT, max(microseconds, 1), flags, _allocated())
    _State.now_us += (~passed_us if passed_us < 0 else passed_us) + _State.lent_us
    _State.lent_us = 0
    if _State.watchdog_us and _State.now_us - _State.fed_us > _State.watchdog_us:
        Machine.reset()
    if passed_us < 0:
        raise KeyboardInterrupt


def has_input() -> bool:
    for _ in _poll_stdin(0):
        return True
    return False


class Time:
    @staticmethod
    def ticks_us() -> int:
        return (FIRST_TICK_US + _State.now_us) % TICKS_PERIOD

    @staticmethod
    def ticks_add(ticks: int, delta: int) -> int:
        return (ticks + delta) % TICKS_PERIOD

    @staticmethod
    def ticks_diff(later: int, earlier: int) -> int:
        return (later - earlier + TICKS_PERIOD // 2) % TICKS_PERIOD - TICKS_PERIOD // 2

    @staticmethod
    def sleep_us(microseconds: int) -> None:
        if microseconds >= 1000:  # anything shorter is below the simulator's step
            wait(microseconds, False)

    @staticmethod
    def sleep_ms(milliseconds: int) -> None:
        wait(1000 * milliseconds, False)


class Select:
    POLLIN = select.POLLIN

    class poll:
        """Polls standard input, whatever is registered."""

        def register(self, stream: object, events: int) -> None:
            self._ready = ((stream, events),)

        def ipoll(self, timeout_ms: int) -> "tuple[object, ...]":
            if not has_input():
                wait(1000 * timeout_ms, True)
            return self._ready if has_input() else ()


class MicroPython:
    @staticmethod
    def kbd_intr(character: int) -> None:
        _State.interrupt = character


class Machine:
    class Pin:
        IN, OUT, OPEN_DRAIN, PULL_UP, PULL_DOWN = range(5)

        def __init__(self, number: int, mode: int = IN, pull: int = -1, value: int = 1) -> None:
            self.number = number

        def value(self, level: "int | None" = None) -> int:
            if level is None:
                return _simulator.call(calls.READ_PIN, self.number)
            return _simulator.call(calls.WRITE_PIN, self.number, level)

    class ADC:
        def __init__(self, pin: "Machine.Pin") -> None:
            self._number = pin.number

        def read_u16(self) -> int:
            return _simulator.call(calls.READ_ADC, self._number)

    class I2C:
        def __init__(
            self, number: int, sda: "Machine.Pin", scl: "Machine.Pin", freq: int, timeout: int
        ) -> None:
            self._pins = sda.number << 8 | scl.number
            self._register = bytearray(1)

        def writeto(self, address: int, data: "bytes | bytearray") -> int:
            self._transfer(address, data, 0)
            return len(data)

        def readfrom_into(self, address: int, into: bytearray) -> None:
            self._transfer(address, b"", len(into))
            _simulator.fetch(into)

        def readfrom_mem_into(self, address: int, register: int, into: bytearray) -> None:
            self._register[0] = register
            self._transfer(address, self._register, len(into))
            _simulator.fetch(into)

        def _transfer(self, address: int, data: "bytes | bytearray", length: int) -> None:
            errno = _simulator.call(calls.TRANSFER, self._pins, address, length, data)
            if errno:
                raise OSError(errno, "I2C")

    class WDT:
        def __init__(self, timeout: int) -> None:
            _State.watchdog_us = 1000 * timeout
            self.feed()

        def feed(self) -> None:
            _State.fed_us = _State.now_us

    @staticmethod
    def time_pulse_us(pin: "Machine.Pin", level: int, timeout_us: int) -> int:
        """Returns at the next falling edge of a square wave."""
        period_ns = _simulator.call(calls.PERIOD, pin.number)
        if not period_ns:
            wait(timeout_us, False)
            return -2
        edge_us = ((_State.now_us + 1) * 1000 // period_ns + 1) * period_ns // 1000
        wait(edge_us - _State.now_us, False)
        _State.now_us, _State.lent_us = edge_us, _State.now_us - edge_us
        return period_ns // 2000

    @staticmethod
    def reset() -> None:
        _simulator.call(calls.RESET)


MODULES: "dict[str, Any]" = {
    "machine": Machine,
    "micropython": MicroPython,
    "select": Select,
    "time": Time,
}
