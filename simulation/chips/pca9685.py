"""A PCA9685 PWM controller: its registers, and the pulses that they put on its 16 pins."""

import operator
import struct
from collections.abc import Mapping
from itertools import compress
from typing import Any

from simulation.chips.bus import Chip

MODE1, MODE2, SUBADR1, LED0, LAST_LED = 0x00, 0x01, 0x02, 0x06, 0x45
ALL_LED, PRESCALE = 0xFA, 0xFE
RESTART, EXTCLK, AUTO_INCREMENT, SLEEP, SUB1, ALLCALL = 0x80, 0x40, 0x20, 0x10, 0x08, 0x01
INVERT, CHANGE_ON_ACK = 0x10, 0x08
FULL = 0x1000  # in a channel's ON or OFF word
GENERAL_CALL, SOFTWARE_RESET = 0x00, 0x06
CHANNELS, STEPS = 16, 4096
NOMINAL_HZ, PRESCALE_50_HZ = 25e6, 121
WAKE_S = 500e-6

Pulses = tuple[float | None, ...]
SILENT: Pulses = (None,) * CHANNELS
_POWER_ON = bytes([SLEEP | ALLCALL, 0x04, 0xE2, 0xE4, 0xE8, 0xE0, *[0, 0, 0, 0x10] * CHANNELS])
_KEPT_BITS = b"\xff\x1f" * 2 * CHANNELS  # of each byte of the channels
_CHANNELS = struct.Struct(f"<{CHANNELS}I")


class Pca9685(Chip):
    """A written channel reaches its pin with the next PWM cycle, or at once if `mid_cycle`."""

    def __init__(
        self, address: int = 0x40, oscillator_hz: float = NOMINAL_HZ, mid_cycle: bool = False
    ) -> None:
        self.address = address
        self.oscillator_hz = oscillator_hz
        self.mid_cycle = mid_cycle
        self.misreads: dict[int, int] = {}  # by register, the bits to flip when it is next read
        self.reset()

    def reset(self) -> None:
        """Power-on, a supply dip or a general-call reset: asleep, with every channel off."""
        self.registers = bytearray(_POWER_ON.ljust(256, b"\0"))
        self.registers[PRESCALE] = 0x1E
        self.pulses_us = SILENT  # the high time on each pin; None if it does not pulse
        self._latched = self.registers[LED0 : LAST_LED + 1]
        self._driven: tuple[int, ...] | None = None  # the latched channels that `pulses_us` shows
        self._pointer = 0
        self._loaded = [0] * CHANNELS  # which of a channel's bytes are new, when it changes on ACK
        self._channel_written = False
        self._halted = False  # put to sleep with live channels, and not restarted since
        self.to_next_cycle_s = 0.0

    @property
    def period_s(self) -> float:
        return STEPS * (self.registers[PRESCALE] + 1) / self.oscillator_hz

    def start_pulsing(self, pulses_us: Mapping[int, float], prescale: int = PRESCALE_50_HZ) -> None:
        """Put the chip as an earlier program would have left it, driving these channels."""
        self.reset()
        self.write(self.address, bytes([PRESCALE, prescale]))
        self.write(self.address, bytes([MODE1, AUTO_INCREMENT]))
        for channel, width_us in pulses_us.items():
            count = round(width_us * 1e-6 / self.period_s * STEPS)
            self.write(self.address, bytes([LED0 + 4 * channel, 0, 0, count & 0xFF, count >> 8]))
        self.stop()
        self._drive()

    def advance(self, seconds: float) -> None:
        self.to_next_cycle_s -= seconds
        if self.to_next_cycle_s > 0:
            return
        self.to_next_cycle_s %= self.period_s
        if self._halted:
            self.registers[MODE1] |= RESTART
        self._drive()

    def answers(self, address: int) -> bool:
        if address in (self.address, GENERAL_CALL):
            return True
        if mode := self.registers[MODE1] & 0x0F:
            for n, bit in enumerate((SUB1, SUB1 >> 1, SUB1 >> 2, ALLCALL)):
                if mode & bit and self.registers[SUBADR1 + n] >> 1 == address:
                    return True
        return False

    def write(self, address: int, data: bytes) -> bool:
        if not data:
            return True
        if address == GENERAL_CALL:
            if data == bytes([SOFTWARE_RESET]):
                self.reset()
            return data == bytes([SOFTWARE_RESET])
        if LAST_LED < data[0] < ALL_LED or data[0] > PRESCALE:
            return False
        self._pointer = first = data[0]
        end, registers = first + len(data) - 1, self.registers
        is_plain = registers[MODE1] & AUTO_INCREMENT and not registers[MODE2] & CHANGE_ON_ACK
        if is_plain and LED0 <= first < end <= LAST_LED:  # each tick's write, all at once
            registers[first:end] = map(operator.and_, data[1:], _KEPT_BITS[first - LED0 :])
            self._pointer, self._channel_written = end, True
            return True
        for value in data[1:]:
            self._store(self._next_register(), value)
        return True

    def read(self, length: int) -> bytes:
        start, flips = self._pointer, self.misreads.pop(self._pointer, 0)
        if self.registers[MODE1] & AUTO_INCREMENT and start + length <= LAST_LED:
            self._pointer += length
            reply = bytes(self.registers[start : start + length])
        else:
            reply = bytes([self.registers[self._next_register()] for _ in range(length)])
        return bytes([reply[0] ^ flips]) + reply[1:] if flips else reply

    def latch_external_clock(self) -> None:
        self.registers[MODE1] |= EXTCLK
        self._drive()

    def stop(self) -> None:
        if not self._channel_written:
            return
        self._channel_written = False
        if not self.registers[MODE2] & CHANGE_ON_ACK:
            self._latched = self.registers[LED0 : LAST_LED + 1]
        self._restart()
        if self.mid_cycle:
            self._drive()

    def snapshot(self) -> dict[str, Any]:
        return {
            "registers": self.registers.hex(),
            "latched": self._latched.hex(),
            "halted": self._halted,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.reset()
        self.registers = bytearray.fromhex(state["registers"])
        self._latched = bytearray.fromhex(state["latched"])
        self._halted = bool(state["halted"])
        self._drive()

    def _next_register(self) -> int:
        register = self._pointer
        if self.registers[MODE1] & AUTO_INCREMENT:
            self._pointer = MODE1 if register in (LAST_LED, PRESCALE) else register + 1
        return register

    def _store(self, register: int, value: int) -> None:
        if LED0 <= register <= LAST_LED:
            self._store_channel_byte(register - LED0, value)
        elif register == MODE1:
            self._store_mode(value)
        elif register == PRESCALE:
            if self.registers[MODE1] & SLEEP:
                self.registers[PRESCALE] = max(3, value)
        elif register >= ALL_LED:
            for channel in range(CHANNELS):
                self._store_channel_byte(4 * channel + register - ALL_LED, value)
        else:
            self.registers[register] = value
            self._driven = None

    def _store_channel_byte(self, offset: int, value: int) -> None:
        self.registers[LED0 + offset] = value & 0x1F if offset & 1 else value
        self._channel_written = True
        if self.registers[MODE2] & CHANGE_ON_ACK:
            channel, first = offset // 4, offset & ~3
            self._loaded[channel] |= 1 << (offset & 3)
            if self._loaded[channel] == 0b1111:
                self._loaded[channel] = 0
                self._latched[first : first + 4] = self.registers[LED0 + first : LED0 + first + 4]

    def _store_mode(self, value: int) -> None:
        old = self.registers[MODE1]
        external = old & EXTCLK or (value & EXTCLK if old & SLEEP else 0)  # only a reset clears it
        self.registers[MODE1] = value & ~(RESTART | EXTCLK) | old & RESTART | external
        if value & SLEEP and not old & SLEEP:
            self._halted = self._halted or self.pulses_us != SILENT
            self._drive()
        elif old & SLEEP and not value & SLEEP:
            self.to_next_cycle_s = WAKE_S
        elif value & RESTART and not value & SLEEP:
            self._restart()

    def _restart(self) -> None:
        if self._halted:
            self._halted = False
            self.registers[MODE1] &= ~RESTART
            self.to_next_cycle_s = WAKE_S

    def _drive(self) -> None:
        # Breakout boards ground the EXTCLK pin, so choosing it stops the counter.
        if self._halted or self.registers[MODE1] & (SLEEP | EXTCLK):
            self.pulses_us, self._driven = SILENT, None
        elif (words := _CHANNELS.unpack(self._latched)) != self._driven:
            before, self._driven, pulses = self._driven, words, list(self.pulses_us)
            changes = map(operator.ne, words, before or SILENT)
            for channel in compress(range(CHANNELS), changes):
                off, on = divmod(words[channel], 1 << 16)
                pulses[channel] = self._width_us(on, off, changed=before is not None)
            self.pulses_us = tuple(pulses)

    def _width_us(self, on: int, off: int, changed: bool) -> float | None:
        if (on | off) & FULL:
            return None  # a steady level is no pulse
        if off < on and changed:
            self._driven = None
            return None  # a pulse that wraps round the cycle's end loses a cycle when changed
        steps = (on - off if self.registers[MODE2] & INVERT else off - on) % STEPS
        return steps / STEPS * self.period_s * 1e6 or None
