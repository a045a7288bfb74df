"""An MPU6050's registers. What it senses comes from `simulation.chips.sensing`."""

import random
from collections.abc import Mapping
from typing import Any

from simulation.chips.bus import Chip

RATE_DIVIDER, FILTER, GYRO_RANGE, ACCEL_RANGE, ACCEL_FILTER_6500 = 0x19, 0x1A, 0x1B, 0x1C, 0x1D
STATUS, DATA, DATA_END, POWER, IDENTITY = 0x3A, 0x3B, 0x49, 0x6B, 0x75
RESET, SLEEP, DATA_READY = 0x80, 0x40, 0x01
GENUINE, ICM20689 = 0x68, 0x98
MPU6500_FAMILY = (0x70, 0x71, 0x73, ICM20689)
COUNTS_PER_G = (16384, 8192, 4096, 2048)
COUNTS_PER_DEG_S = (131, 65.5, 32.8, 16.4)
GYRO_START_S, ICM20689_GYRO_START_S = 0.03, 0.07
SPIKING_SHARE = 0.02


class Mpu6050(Chip):
    def __init__(self, body: int = 0, address: int = 0x68, identity: int = GENUINE) -> None:
        self.address = address
        self.identity = identity
        self._gyro_start_s = ICM20689_GYRO_START_S if identity == ICM20689 else GYRO_START_S
        self.dead = False  # it acknowledges nothing
        self.frozen = False  # it repeats its last sample, even after a reset
        self.will_stick = False  # it loses count of the clock in its next read and holds SDA low
        self.shifted = False  # each sample arrives one bit late
        self.gyro_z_dead = False  # that axis reads zero
        self.spiking = False  # now and then some words of a sample have their bytes changed over
        self._random = random.Random(body)
        self.registers = bytearray(128)
        self.reset()

    def reset(self) -> None:
        """Power-on or a brown-out: asleep, at the narrowest ranges, and reading zeros."""
        last_sample = self.registers[DATA:DATA_END]
        self.registers = bytearray(128)
        self.registers[POWER], self.registers[IDENTITY] = SLEEP, self.identity
        if self.frozen:
            self.registers[DATA:DATA_END] = last_sample
        self._pointer = 0
        self._awake_s = self._since_sample_s = 0.0

    @property
    def filters(self) -> tuple[int, int]:
        """The accelerometer's and the gyro's low-pass settings."""
        accel = ACCEL_FILTER_6500 if self.identity in MPU6500_FAMILY else FILTER
        return self.registers[accel] & 7, self.registers[FILTER] & 7

    @property
    def counts_per_unit(self) -> tuple[float, float]:
        """For each g, and for each deg/s."""
        accel, gyro = (self.registers[at] >> 3 & 3 for at in (ACCEL_RANGE, GYRO_RANGE))
        return COUNTS_PER_G[accel], COUNTS_PER_DEG_S[gyro]

    def advance(self, seconds: float, sample: memoryview) -> None:
        registers = self.registers
        if registers[POWER] & SLEEP or self.frozen:
            return
        self._awake_s += seconds
        self._since_sample_s += seconds
        period_s = (1 + registers[RATE_DIVIDER]) / (1000 if 0 < registers[FILTER] & 7 < 7 else 8000)
        if self._since_sample_s + 1e-9 >= period_s:
            self._since_sample_s = (self._since_sample_s + 1e-9) % period_s
            registers[DATA:DATA_END] = sample
            if silent := 6 if self._awake_s < self._gyro_start_s else 2 * self.gyro_z_dead:
                registers[DATA_END - silent : DATA_END] = bytes(silent)
            registers[STATUS] |= DATA_READY

    def answers(self, address: int) -> bool:
        return address == self.address and not self.dead

    def write(self, address: int, data: bytes) -> bool:
        if data:
            self._pointer = data[0] & 0x7F
        for value in data[1:]:
            register, self._pointer = self._pointer, (self._pointer + 1) & 0x7F
            if register == POWER and value & RESET:
                self.reset()
            elif register != IDENTITY and not STATUS <= register < DATA_END:
                self.registers[register] = value
                if register == POWER and value & SLEEP:
                    self._awake_s = 0.0
        return True

    def read(self, length: int) -> bytes:
        start, self._pointer = self._pointer, (self._pointer + length) & 0x7F
        reply = bytes(self.registers[start : start + length]).ljust(length, b"\0")
        if start <= STATUS < start + length:
            self.registers[STATUS] = 0
        if self.will_stick:
            self.will_stick, self.holds_sda = False, True
        return self._spoiled(reply) if start == DATA and (self.shifted or self.spiking) else reply

    def _spoiled(self, sample: bytes) -> bytes:
        if self.shifted:
            sample = (int.from_bytes(sample, "big") >> 1).to_bytes(len(sample), "big")
        if self.spiking and self._random.random() < SPIKING_SHARE:
            words = [sample[at : at + 2] for at in range(0, len(sample), 2)]
            swapped = self._random.sample(range(len(words)), self._random.randint(1, len(words)))
            sample = b"".join(w[::-1] if at in swapped else w for at, w in enumerate(words))
        return sample

    def snapshot(self) -> dict[str, Any]:
        flags = {name: getattr(self, name) for name in _FLAGS}
        return {"registers": self.registers.hex(), **flags}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.registers = bytearray.fromhex(state["registers"])
        self._awake_s = 0.0 if self.registers[POWER] & SLEEP else self._gyro_start_s
        for name in _FLAGS:
            setattr(self, name, bool(state.get(name)))


_FLAGS = ("dead", "frozen", "will_stick", "holds_sda", "shifted", "gyro_z_dead", "spiking")
