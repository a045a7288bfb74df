"""The PCA9685 servo driver, handled so that a chip which is pulsing never stops.

A count is 122 periods of the chip's oscillator: 4.88 us at the nominal 25 MHz. The prescaler does
not follow the measured clock, because changing it means putting the chip to sleep.

I2C has no checksum. So nothing is done on the word of one read, and a chip that already holds
the right pulses is read back instead of being written.
"""

from drivers.portable.bus import GARBLED, TIMED_OUT, Bus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PRESCALE = 121  # 50 Hz at the nominal clock
NOMINAL_CLOCK_HZ = 25_000_000
STEPS = 4096  # counts in one period
AGREEING_READS = 3
MOST_READS = 8

_MODE1 = 0x00
_MODE2 = 0x01
_CHANNEL_0 = 0x06
_ALL_OFF_HIGH = 0xFD
_PRESCALE = 0xFE
_LOWEST_PRESCALE = 3

_SLEEP = 0x10
_AUTO_INCREMENT = 0x20
_EXTERNAL_CLOCK = 0x40
_RUNNING = _AUTO_INCREMENT  # with ALLCALL off, or the chip would also obey traffic for 0x70
_TOTEM_POLE = 0x04
_FULL = 0x10  # in a high byte: fully on, or fully off

_GENERAL_CALL = 0x00
_SOFTWARE_RESET = b"\x06"


class _Block:
    """Adjacent channels, which go in one write so that none is ever half written."""

    def __init__(self, first_channel: int, servos: "list[int]") -> None:
        self.servos = servos
        self.register = _CHANNEL_0 + 4 * first_channel
        self.message = bytearray(1 + 4 * len(servos))
        self.message[0] = self.register
        self.wanted = memoryview(self.message)[1:]
        self.found = bytearray(4 * len(servos))


class Pca9685:
    """`verified` says whether the last `send` found the chip in order."""

    def __init__(self, bus: Bus, address: int, channels: "list[int]") -> None:
        self.verified = False
        self._bus = bus
        self._address = address
        self._channels = channels
        self._mode2 = _TOTEM_POLE
        self._prescale = PRESCALE
        self._modes = bytearray(2)
        self._packed = [-1] * len(channels)
        self._blocks = []
        for first in sorted(channels):
            if first - 1 not in channels:
                servos = [channels.index(first)]
                while first + len(servos) in channels:
                    servos.append(channels.index(first + len(servos)))
                self._blocks.append(_Block(first, servos))

    def asleep(self) -> bool:
        mode1, _, _ = _agreed(self._read_setup)
        return bool(mode1 & _SLEEP)

    def adopt(self) -> "list[int]":
        """The counts now being sent, found without a single write. All 0 for a sleeping chip."""
        widths, mode2, prescale = _agreed(self._read_pulses)
        if any(widths):  # another program's rate is kept, and counts are scaled to it
            self._mode2 = mode2
            self._prescale = prescale
        counts = [(width * (prescale + 1) + PRESCALE // 2) // (PRESCALE + 1) for width in widths]
        self._pack(counts)
        return counts

    def send(self, counts: "list[int]") -> bool:
        """Have the chip send `counts`. True if it had stopped, and has now been restarted."""
        self.verified = False
        changed = counts != self._packed
        if changed:
            self._pack(counts)
        if not self._set_up():
            mode1, mode2, prescale = _agreed(self._read_setup)
            if mode1 != _RUNNING or mode2 != self._mode2 or prescale != self._prescale:
                return self._repair(counts, mode1, mode2, prescale)
        if changed or not self._holds_pulses():
            self._write_pulses()
        else:
            self.verified = True
        return False

    def set_spare(self, channel: int, count: int) -> None:
        """Pulse a channel that has no servo on it, or stop it with a count of 0."""
        off = count or _FULL << 8
        self._bus.write(self._address, bytes((_CHANNEL_0 + 4 * channel, 0, 0, off & 255, off >> 8)))

    def forget_pulses(self) -> None:
        """For a sleeping chip only: waking it would resume whatever it held."""
        self._bus.write_register(self._address, _ALL_OFF_HIGH, _FULL)

    def _set_up(self) -> bool:
        modes = self._modes
        self._bus.read(self._address, _MODE1, modes)
        if modes[0] != _RUNNING or modes[1] != self._mode2:
            return False
        return self._bus.read_register(self._address, _PRESCALE) == self._prescale

    def _holds_pulses(self) -> bool:
        for block in self._blocks:
            self._bus.read(self._address, block.register, block.found)
            if block.found != block.wanted:
                return False
        return True

    def _repair(self, counts: "list[int]", mode1: int, mode2: int, prescale: int) -> bool:
        if mode1 & _EXTERNAL_CLOCK:
            # Its pin is grounded, so the pulses have stopped, and only a reset clears the bit.
            self._bus.write(_GENERAL_CALL, _SOFTWARE_RESET)
        if mode1 & (_SLEEP | _EXTERNAL_CLOCK) or prescale != self._prescale:
            self._restart(counts)
            return True
        if mode1 != _RUNNING:
            self._bus.write_register(self._address, _MODE1, _RUNNING)
        if mode2 != self._mode2:
            self._bus.write_register(self._address, _MODE2, self._mode2)
        self._write_pulses()  # which also resumes a chip that another program slept and woke
        return False

    def _restart(self, counts: "list[int]") -> None:
        """The chip wakes last, so a failure part-way leaves it asleep, to be found again."""
        self._prescale = PRESCALE
        self._pack(counts)
        self._bus.write_register(self._address, _MODE1, _RUNNING | _SLEEP)
        self._bus.write_register(self._address, _PRESCALE, PRESCALE)
        self._bus.write_register(self._address, _MODE2, self._mode2)
        self._write_pulses()
        self._bus.write_register(self._address, _MODE1, _RUNNING)

    def _pack(self, counts: "list[int]") -> None:
        divider = self._prescale + 1
        rescaled = self._prescale != PRESCALE
        packed = self._packed
        for block in self._blocks:
            message = block.message
            at = 3
            for servo in block.servos:
                off = packed[servo] = counts[servo]
                if not off:
                    off = _FULL << 8
                elif rescaled:
                    off = min((off * (PRESCALE + 1) + divider // 2) // divider, STEPS - 1)
                message[at] = off & 255
                message[at + 1] = off >> 8
                at += 4

    def _write_pulses(self) -> None:
        for block in self._blocks:
            self._bus.write(self._address, block.message)

    def _read_setup(self) -> "tuple[int, int, int]":
        """MODE1, MODE2 and the prescaler, which comes last to show that the bus was sound.

        A sleeping chip's MODE2 is not waited for, since the servos are about to go limp.
        """
        mode1 = self._bus.read_register(self._address, _MODE1)
        mode2 = self._mode2 if mode1 & _SLEEP else self._bus.read_register(self._address, _MODE2)
        prescale = self._bus.read_register(self._address, _PRESCALE)
        if prescale < _LOWEST_PRESCALE:
            raise OSError(TIMED_OUT, "SDA is low")  # which a Pi reads as zeros, with no error
        return mode1, mode2, prescale

    def _read_pulses(self) -> "tuple[list[int], int, int]":
        """Each servo's width in the chip's own steps, MODE2 and the prescaler."""
        mode1 = self._bus.read_register(self._address, _MODE1)
        widths = [0] * len(self._channels)
        if not mode1 & _SLEEP:
            for block in self._blocks:
                self._read_block(block, bool(mode1 & _AUTO_INCREMENT))
                for place, servo in enumerate(block.servos):
                    widths[servo] = _width(*block.found[4 * place : 4 * place + 4])
        _, mode2, prescale = self._read_setup()
        return widths, mode2, prescale

    def _read_block(self, block: _Block, at_once: bool) -> None:
        if at_once:
            self._bus.read(self._address, block.register, block.found)
            return
        for at in range(len(block.found)):
            block.found[at] = self._bus.read_register(self._address, block.register + at)


def _width(on_low: int, on_high: int, off_low: int, off_high: int) -> int:
    if (on_high | off_high) & _FULL:
        return 0
    return ((off_high << 8 | off_low) - (on_high << 8 | on_low)) % STEPS


def _agreed(read: "Callable[[], Any]") -> "Any":
    """What `read` gives several times in a row. Raises OSError if it never settles."""
    last = None
    agreeing = 0
    for _ in range(MOST_READS):
        reading = read()
        agreeing = agreeing + 1 if reading == last else 1
        if agreeing == AGREEING_READS:
            return reading
        last = reading
    raise OSError(GARBLED, "reads disagree")
