"""The PCA9685 servo driver, handled so that a chip which is pulsing never stops.

A count is 122 periods of the chip's oscillator: 4.88 us at the nominal 25 MHz. The prescaler does
not follow the measured clock, because changing it means putting the chip to sleep.
"""

from drivers.portable.bus import Bus

PRESCALE = 121  # 50 Hz at the nominal clock
NOMINAL_CLOCK_HZ = 25_000_000
STEPS = 4096  # counts in one period

_MODE1 = 0x00
_MODE2 = 0x01
_CHANNEL_0 = 0x06
_ALL_OFF_HIGH = 0xFD
_PRESCALE = 0xFE

_SLEEP = 0x10
_AUTO_INCREMENT = 0x20
_RUNNING = _AUTO_INCREMENT  # with ALLCALL off, or the chip would also obey traffic for 0x70
_MODE_BITS = 0x3F  # all but RESTART and EXTCLK, which are not ours to clear
_TOTEM_POLE = 0x04
_FULL = 0x10  # in a high byte: fully on, or fully off


class Pca9685:
    def __init__(self, bus: Bus, address: int, channels: "list[int]") -> None:
        self._bus = bus
        self._address = address
        self._channels = channels
        self._prescale = PRESCALE
        self._four = bytearray(4)
        # One write for each run of adjacent channels, so that no channel is ever half written.
        self._writes: list[tuple[bytearray, list[int]]] = []
        for first in sorted(channels):
            if first - 1 not in channels:
                run = [channels.index(first)]
                while first + len(run) in channels:
                    run.append(channels.index(first + len(run)))
                data = bytearray(1 + 4 * len(run))
                data[0] = _CHANNEL_0 + 4 * first
                self._writes.append((data, run))

    def asleep(self) -> bool:
        return bool(self._bus.read_register(self._address, _MODE1) & _SLEEP)

    def adopt(self) -> "list[int]":
        """The counts now being sent, read without disturbing them. All 0 for a sleeping chip."""
        if self.asleep():
            return [0] * len(self._channels)
        self._bus.write_register(self._address, _MODE1, _RUNNING)
        prescale = self._bus.read_register(self._address, _PRESCALE)
        widths = [self._width(channel) for channel in self._channels]
        if any(widths):
            self._prescale = prescale  # another program's rate is kept, and counts are scaled to it
        return [(width * (prescale + 1) + PRESCALE // 2) // (PRESCALE + 1) for width in widths]

    def send(self, counts: "list[int]") -> bool:
        """Read the chip back and write `counts`. True if it had lost its setup, now restored."""
        mode = self._bus.read_register(self._address, _MODE1) & _MODE_BITS
        if mode & _SLEEP or self._bus.read_register(self._address, _PRESCALE) != self._prescale:
            self._restart(counts)
            return True
        if mode != _RUNNING:
            self._bus.write_register(self._address, _MODE1, _RUNNING)
        self._write(counts)
        return False

    def set_spare(self, channel: int, count: int) -> None:
        """Pulse a channel that has no servo on it, or stop it with a count of 0."""
        off = count or _FULL << 8
        self._bus.write(self._address, bytes((_CHANNEL_0 + 4 * channel, 0, 0, off & 255, off >> 8)))

    def forget_pulses(self) -> None:
        """For a sleeping chip only: waking it would resume whatever it held."""
        self._bus.write_register(self._address, _ALL_OFF_HIGH, _FULL)

    def _restart(self, counts: "list[int]") -> None:
        """The chip wakes last, so a failure part-way leaves it asleep, to be found again."""
        self._bus.write_register(self._address, _MODE1, _RUNNING | _SLEEP)
        self._bus.write_register(self._address, _PRESCALE, PRESCALE)
        self._prescale = PRESCALE
        self._bus.write_register(self._address, _MODE2, _TOTEM_POLE)
        self._write(counts)
        self._bus.write_register(self._address, _MODE1, _RUNNING)

    def _write(self, counts: "list[int]") -> None:
        divider = self._prescale + 1
        for data, run in self._writes:
            at = 3
            for servo in run:
                off = counts[servo]
                if not off:
                    off = _FULL << 8
                elif divider != PRESCALE + 1:
                    off = min((off * (PRESCALE + 1) + divider // 2) // divider, STEPS - 1)
                data[at] = off & 255
                data[at + 1] = off >> 8
                at += 4
            self._bus.write(self._address, data)

    def _width(self, channel: int) -> int:
        self._bus.read(self._address, _CHANNEL_0 + 4 * channel, self._four)
        on_low, on_high, off_low, off_high = self._four
        if (on_high | off_high) & _FULL:
            return 0
        return ((off_high << 8 | off_low) - (on_high << 8 | on_low)) % STEPS
