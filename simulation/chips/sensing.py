"""From true motion to what a set of MPU6050s sense: filter delay, part tolerances and noise.

The tolerances and noise densities are the data sheet's (PS-MPU-6000A-00, sections 6.1 and 6.2).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from config.physics import GRAVITY
from native.kernel import kernel, record
from native.library import bind
from simulation.build import AS_DESIGNED, ImuBuild
from simulation.chips.mpu6050 import ACCEL_FILTER_6500, FILTER, Mpu6050
from simulation.stepper import PACK_STEPS

Array = NDArray[np.float64]

ACCEL_OFFSET_G = (0.05, 0.05, 0.08)
GYRO_BIAS_DEG_S = 20.0
GAIN_ERROR, CROSS_AXIS = 0.03, 0.02
NOISE_PER_ROOT_HZ = np.repeat([400e-6, 0.005], 3)
ROOM_CELSIUS, CELSIUS_NOISE = 25.0, 0.03
BANDWIDTH_HZ = np.array([260, 184, 94, 44, 21, 10, 5, 260])
DELAY_S = np.array([0, 2.0, 3.0, 4.9, 8.5, 13.8, 19.0, 0]) / 1000
_TO_CHIP_UNITS = np.repeat([1 / GRAVITY, 180 / np.pi], 3)

# Each field has a figure for every axis: three of force, and three of turning.
CHIP = record(
    share=(float, 6),  # of a change that the filter passes in one step
    filtered=(float, 6),
    from_si=(float, (6, 6)),
    offsets=(float, (2, 6)),  # on the bench, and on the pole
    noise=(float, 6),
    shaking_rms=(float, 6),
    shaking=(float, 6),  # in standard deviations
    per_unit=(float, 2),
)


class Sensing:
    """A chip reads `response[body] @ truth + offset[body]` in g and deg/s, delayed and noisy."""

    def __init__(
        self,
        chips: Sequence[Mpu6050],
        step_s: float,
        parts: np.random.Generator,
        noise: np.random.Generator,
        build: ImuBuild = AS_DESIGNED.imu,
    ) -> None:
        self._chips, self._step_s, self.random = chips, step_s, noise
        count = len(chips)
        self.offset = parts.uniform(-1, 1, (count, 6)) * (*ACCEL_OFFSET_G, *[GYRO_BIAS_DEG_S] * 3)
        tolerance = np.kron(np.eye(2), np.where(np.eye(3), GAIN_ERROR, CROSS_AXIS))
        self.response = np.eye(6) + parts.uniform(-1, 1, (count, 6, 6)) * tolerance
        shift = np.repeat([build.accel_shift_mg / 1e3, build.gyro_shift_deg_s], 3)
        on_pole = self.offset + parts.uniform(-1, 1, (count, 6)) * shift
        self.on_pole = False
        self._working_noise = np.repeat([build.accel_noise_g, build.gyro_noise_deg_s], 3)
        self._state = state = np.zeros(count, CHIP)
        state["offsets"] = np.stack([self.offset, on_pole], axis=1)
        state["from_si"], state["filtered"] = self.response * _TO_CHIP_UNITS, math.nan
        self._truths = np.zeros((PACK_STEPS, 6 * count))
        self._draws = np.zeros((count, 13))
        words = np.zeros((count, 14), np.uint8)
        self._samples = [each.data for each in words]
        self._filter = bind(_filter, state, self._truths)
        self._measure = bind(_measure, state, self._draws, words)
        self._steps = 0
        self._settings: list[bytearray] = []
        self._follow_settings()

    def feel(self, truths: Array) -> None:
        """A row for each step, of every body's specific force and rate in SI units."""
        self._truths[: len(truths)] = truths
        self._filter(len(truths))
        self._steps += len(truths)

    def update_chips(self, servos_working: bool = False) -> None:
        """Bring the chips up to the last step. Do it before anything talks to them."""
        steps, self._steps = self._steps, 0
        if not steps:
            return
        self._follow_settings()
        self.random.standard_normal(out=self._draws)
        self._measure(steps, self.on_pole, servos_working)
        for chip, sample in zip(self._chips, self._samples, strict=True):
            chip.advance(steps * self._step_s, sample)

    def _follow_settings(self) -> None:
        """Each low-pass filter is one pole, placed to give the data sheet's delay."""
        written = [chip.registers[FILTER : ACCEL_FILTER_6500 + 1] for chip in self._chips]
        if written == self._settings:
            return
        self._settings, state = written, self._state
        settings = np.repeat([chip.filters for chip in self._chips], 3, axis=1)
        state["per_unit"] = [chip.counts_per_unit for chip in self._chips]
        state["share"] = self._step_s / (self._step_s + DELAY_S[settings])
        state["noise"] = noise = NOISE_PER_ROOT_HZ * np.sqrt(BANDWIDTH_HZ[settings])
        state["shaking_rms"] = np.sqrt(np.maximum(self._working_noise**2 - noise**2, 0))


@kernel
def _filter(chips: Any, truths: Any, steps: int) -> None:
    for step in range(steps):
        for body, chip in enumerate(chips):
            for axis in range(6):
                truth, before = truths[step, 6 * body + axis], chip.filtered[axis]
                after = before + chip.share[axis] * (truth - before)
                chip.filtered[axis] = truth if math.isnan(before) else after


@kernel
def _measure(chips: Any, draws: Any, rows: Any, steps: int, on_pole: bool, working: bool) -> None:
    """The servos' vibration has passed through the chip's filter, so readings share it."""
    for body, chip in enumerate(chips):
        for axis in range(6):
            kept = (1 - chip.share[axis]) ** (1.0 * steps)  # a whole power could raise
            fresh = math.sqrt(1 - kept**2) * draws[body, 6 + axis]
            chip.shaking[axis] = kept * chip.shaking[axis] + fresh
            sensed = chip.offsets[1 if on_pole else 0, axis] + chip.noise[axis] * draws[body, axis]
            for other in range(6):
                sensed += chip.from_si[axis, other] * chip.filtered[other]
            shaking = working * chip.shaking_rms[axis] * chip.shaking[axis]
            _store(rows[body], axis + axis // 3, (sensed + shaking) * chip.per_unit[axis // 3])
        _store(rows[body], 3, (ROOM_CELSIUS + CELSIUS_NOISE * draws[body, 12] - 36.53) * 340)


@kernel
def _store(sample: Any, word: int, counts: float) -> None:
    clipped = round(min(max(counts, -32768), 32767))
    sample[2 * word], sample[2 * word + 1] = clipped >> 8 & 0xFF, clipped & 0xFF
