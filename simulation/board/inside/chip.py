"""The modules of a Pico or an ESP32 that the firmware uses, on simulated pins and time."""

import gc
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from simulation.board.inside import calls, clock
else:
    import calls
    import clock

PLATFORM = sys.argv[4]
ESP32 = PLATFORM == "esp32"
TICKS_PERIOD = 1 << 30
FIRST_TICK_US = TICKS_PERIOD - 3_000_000  # so that every run crosses the wrap
IDLE_US = 1_000_000
USB_WRITE_TIMEOUT_US = 500_000
EIO, ENODEV = 5, 19
ETIMEDOUT = 116 if ESP32 else 110
UNATTENUATED_MV, FULL_SCALE_MV = 950, 3300

_simulator, _state = clock.simulator, clock.State
_stdin: "Any" = select.poll()
_stdin.register(sys.stdin, select.POLLIN)
_poll_stdin = getattr(_stdin, "ipoll", _stdin.poll)
_byte = bytearray(1)


def has_input() -> bool:
    for _ in _poll_stdin(0):
        return True
    return False


def _next_byte() -> int:
    """Blocks, and meanwhile runs the timer's callback, as MicroPython does."""
    while not has_input():
        timer = Machine.Timer.running
        if timer is None:
            clock.wait(IDLE_US, True)
        elif _state.now_us < timer.due_us:
            clock.wait(timer.due_us - _state.now_us, True)
        else:
            timer.due_us += timer.period_us
            timer.callback(timer)
    sys.stdin.buffer.readinto(_byte)  # type: ignore[union-attr]
    return _byte[0]


class Console:
    """Stands for standard input and output, and for the `buffer` of each."""

    def __init__(self) -> None:
        self.buffer = self

    def readinto(self, into: bytearray, size: int = -1) -> int:
        size = len(into) if size < 0 else size
        for at in range(size):
            into[at] = _next_byte()
        clock.spend(clock.prices.CONSOLE_CALL_US + size * clock.prices.BYTE_READ_US)
        return size

    def readline(self, most: int) -> bytes:
        line = bytearray()
        while len(line) < most and line[-1:] != b"\n":
            line.append(_next_byte())
        clock.spend(clock.prices.CONSOLE_CALL_US + len(line) * clock.prices.BYTE_READ_US)
        return bytes(line)

    def write(self, data: bytes) -> None:
        clock.spend(clock.prices.CONSOLE_CALL_US)
        if _state.port_full:
            clock.wait(USB_WRITE_TIMEOUT_US, False)
        else:
            sys.stdout.buffer.write(data)


class System:
    platform = PLATFORM
    stdin = stdout = Console()

    def __getattr__(self, name: str) -> "Any":
        return getattr(sys, name)


class Collector:
    @staticmethod
    def collect() -> None:
        gc.collect()
        clock.spend(clock.COLLECTION_US)


class Time:
    @staticmethod
    def ticks_us() -> int:
        return (FIRST_TICK_US + _state.now_us) % TICKS_PERIOD

    @staticmethod
    def ticks_add(ticks: int, delta: int) -> int:
        return (ticks + delta) % TICKS_PERIOD

    @staticmethod
    def ticks_diff(later: int, earlier: int) -> int:
        return (later - earlier + TICKS_PERIOD // 2) % TICKS_PERIOD - TICKS_PERIOD // 2

    @staticmethod
    def sleep_us(microseconds: int) -> None:
        clock.wait(microseconds, False)

    @staticmethod
    def sleep_ms(milliseconds: int) -> None:
        clock.wait(1000 * milliseconds, False)


class MicroPython:
    @staticmethod
    def kbd_intr(character: int) -> None:
        _state.interrupt = character


class _Rp2Adc:
    def __init__(self, pin: "Machine.Pin") -> None:
        self._number = pin.number

    def read_u16(self) -> int:
        millivolts = _simulator.call(calls.READ_ADC, self._number)
        return min(millivolts, FULL_SCALE_MV) * 0xFFFF // FULL_SCALE_MV


class _Esp32Adc(_Rp2Adc):
    """As in MicroPython 1.20, which starts it with no attenuation."""

    ATTN_11DB = 3
    _most_mv = UNATTENUATED_MV

    def atten(self, setting: int) -> None:
        self._most_mv = FULL_SCALE_MV if setting == self.ATTN_11DB else UNATTENUATED_MV

    def read_uv(self) -> int:
        return 1000 * min(_simulator.call(calls.READ_ADC, self._number), self._most_mv)


class Machine:
    ADC = _Esp32Adc if ESP32 else _Rp2Adc

    class Pin:
        IN, OUT, OPEN_DRAIN, PULL_UP, PULL_DOWN = range(5)

        def __init__(self, number: int, mode: int = IN, pull: int = -1, value: int = 1) -> None:
            self.number = number

        def value(self, level: "int | None" = None) -> int:
            if level is None:
                return _simulator.call(calls.READ_PIN, self.number)
            return _simulator.call(calls.WRITE_PIN, self.number, level)

    class I2C:
        """Fails as ports/rp2 and ports/esp32 do."""

        def __init__(
            self, number: int, sda: "Machine.Pin", scl: "Machine.Pin", freq: int, timeout: int
        ) -> None:
            self._pins = sda.number << 8 | scl.number
            self._timeout_us = timeout
            self._register = bytearray(1)

        def writeto(self, address: int, data: "bytes | bytearray") -> int:
            return self._transfer(address, data, 0)

        def readfrom_into(self, address: int, into: bytearray) -> None:
            self._transfer(address, b"", len(into))
            _simulator.fetch(into)

        def readfrom_mem_into(self, address: int, register: int, into: bytearray) -> None:
            self._register[0] = register
            if self._transfer(address, self._register, len(into)):
                _simulator.fetch(into)

        def _transfer(self, address: int, data: "bytes | bytearray", length: int) -> int:
            """Returns how many bytes of `data` were acknowledged."""
            messages = bool(data) + bool(length)
            clocks = 11 * messages + 9 * (len(data) + length)
            clock.spend(messages * clock.prices.MESSAGE_US + clocks * clock.I2C_CLOCK_NS // 1000)
            result = _simulator.call(calls.TRANSFER, self._pins, address, length, data)
            if result == calls.JAMMED and (data or ESP32):
                clock.wait(self._timeout_us, False)
                raise OSError(ETIMEDOUT, "I2C")
            if ESP32 and result != len(data):
                raise OSError(ENODEV, "I2C")
            if result < 0:  # to rp2, a read that loses arbitration is like any other failure
                raise OSError(EIO, "I2C")
            return result

    class Timer:
        running: "Machine.Timer | None" = None

        def __init__(self, number: int) -> None:
            if (number >= 0) != ESP32:
                raise ValueError("Timer doesn't exist")

        def init(self, period: int, callback: "Any") -> None:
            self.period_us = 1000 * period
            self.due_us = _state.now_us + self.period_us
            self.callback = callback
            Machine.Timer.running = self

        def deinit(self) -> None:
            Machine.Timer.running = None

    class WDT:
        def __init__(self, timeout: int) -> None:
            _state.watchdog_us = 1000 * timeout
            self.feed()

        def feed(self) -> None:
            _state.fed_us = _state.now_us

    @staticmethod
    def time_pulse_us(pin: "Machine.Pin", level: int, timeout_us: int) -> int:
        """Returns at the next falling edge of a square wave."""
        period_ns = _simulator.call(calls.PERIOD, pin.number)
        if not period_ns:
            clock.wait(timeout_us, False)
            return -2
        edge_us = ((_state.now_us + 1) * 1000 // period_ns + 1) * period_ns // 1000
        clock.wait(edge_us - _state.now_us, False)
        return period_ns // 2000

    @staticmethod
    def reset() -> None:
        _simulator.call(calls.RESET)


MODULES: "dict[str, Any]" = {
    "gc": Collector,
    "machine": Machine,
    "micropython": MicroPython,
    "sys": System(),
    "time": Time,
}
