"""From true motion to what a set of MPU6050s sense: filter delay, part tolerances and noise.

The tolerances and noise densities are the data sheet's (PS-MPU-6000A-00, sections 6.1 and 6.2).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simulation.chips.mpu6050 import Mpu6050

Array = NDArray[np.float64]

GRAVITY = 9.81
ACCEL_OFFSET_G = (0.05, 0.05, 0.08)
GYRO_BIAS_DEG_S = 20.0
GAIN_ERROR, CROSS_AXIS = 0.03, 0.02
NOISE_PER_ROOT_HZ = np.repeat([400e-6, 0.005], 3)
ROOM_CELSIUS, CELSIUS_NOISE = 25.0, 0.03
BANDWIDTH_HZ = np.array([260, 184, 94, 44, 21, 10, 5, 260])
DELAY_S = np.array([0, 2.0, 3.0, 4.9, 8.5, 13.8, 19.0, 0]) / 1000
_TO_CHIP_UNITS = np.repeat([1 / GRAVITY, 180 / np.pi], 3)


class Sensing:
    """A chip reads `response[body] @ truth + offset[body]` in g and deg/s, delayed and noisy."""

    def __init__(
        self,
        chips: Sequence[Mpu6050],
        step_s: float,
        parts: np.random.Generator,
        noise: np.random.Generator,
    ) -> None:
        self._chips, self._step_s, self._random = chips, step_s, noise
        count = len(chips)
        self.offset = parts.uniform(-1, 1, (count, 6)) * (*ACCEL_OFFSET_G, *[GYRO_BIAS_DEG_S] * 3)
        tolerance = np.kron(np.eye(2), np.where(np.eye(3), GAIN_ERROR, CROSS_AXIS))
        self.response = np.eye(6) + parts.uniform(-1, 1, (count, 6, 6)) * tolerance
        self._from_si = self.response * _TO_CHIP_UNITS
        self._filtered: Array | None = None
        self._follow_filter_settings()

    def _follow_filter_settings(self) -> None:
        """Each low-pass filter is one pole, placed to give the data sheet's delay."""
        self._settings = [chip.filters for chip in self._chips]
        settings = np.repeat(self._settings, 3, axis=1)
        self._share = self._step_s / (self._step_s + DELAY_S[settings])
        self._noise = NOISE_PER_ROOT_HZ * np.sqrt(BANDWIDTH_HZ[settings])

    def step(self, truth: Array) -> None:
        """Advance the chips one step, given each body's specific force and rate in SI units."""
        if self._settings != [chip.filters for chip in self._chips]:
            self._follow_filter_settings()
        before = truth if self._filtered is None else self._filtered
        filtered = self._filtered = before + self._share * (truth - before)
        rows: list[list[float]] = []

        def reading(body: int) -> list[float]:
            if not rows:
                rows.extend(self._measure(filtered))
            return rows[body]

        for chip in self._chips:
            chip.advance(self._step_s, reading)

    def _measure(self, filtered: Array) -> list[list[float]]:
        noise = self._random.standard_normal((len(filtered), 7))
        sensed = (self._from_si @ filtered[:, :, None])[:, :, 0] + self.offset
        rows = (sensed + self._noise * noise[:, :6]).tolist()
        for row, wobble in zip(rows, noise[:, 6].tolist(), strict=True):
            row.insert(3, ROOM_CELSIUS + CELSIUS_NOISE * wobble)
        return rows
