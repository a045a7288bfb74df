"""From the MPU6050s' bytes to forces and turning rates."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from config.calibration import Calibration
from config.physics import GRAVITY
from config.robot import BODIES, Robot
from native.kernel import kernel
from native.library import bind
from planning.kinematics import wrapped
from planning.motion import Array

COUNTS_PER_DEG_S = {250: 131.0, 500: 65.5, 1000: 32.8, 2000: 16.4}
FILTER_DELAY_S = (0.0, 0.002, 0.003, 0.0049, 0.0085, 0.0138, 0.019)
_MISSING = bytes(14)


class Samples(NamedTuple):
    """One reading from each body's IMU, in its own axes."""

    accel: Array  # (5, 3): specific force, m/s²
    gyro: Array  # (5, 3): rad/s
    valid: np.ndarray  # (5,): False where nothing was read


class ImuScale:
    """Applies the ranges in the robot file and whatever calibration there is."""

    def __init__(self, robot: Robot, calibration: Calibration) -> None:
        per_accel = GRAVITY * robot.imu.accel_range_g / 32768
        per_gyro = math.radians(1) / COUNTS_PER_DEG_S[robot.imu.gyro_range_deg_s]
        matrix, offset = np.zeros((2, 5, 3, 3)), np.zeros((2, 5, 3))
        for body, name in enumerate(BODIES):
            accel, gyro = np.eye(3), np.eye(3)
            if imu := calibration.imus.get(name):
                accel, gyro = np.divide(imu.accel_axes, imu.accel_gain), np.array(imu.gyro_axes)
                offset[0, body] = accel @ imu.accel_offset_g * GRAVITY
                offset[1, body] = gyro @ np.radians(imu.gyro_bias_deg_s)
            matrix[:, body] = accel * per_accel, gyro * per_gyro
        words, self._values = np.zeros((5, 7, 2), np.uint8), np.zeros_like(offset)
        self._bytes = words.ravel().data
        self._scale = bind(_scale, words, matrix, offset, self._values)

    def samples(self, readings: Sequence[bytes | None]) -> Samples:
        self._bytes[:] = b"".join([r or _MISSING for r in readings])
        self._scale()
        values = self._values.copy()
        return Samples(values[0], values[1], np.frombuffer(bytes(map(bool, readings)), bool))


@kernel
def _scale(words: Any, matrix: Any, offset: Any, values: Any) -> None:
    """Each body has seven signed words, high byte first, of which the fourth is temperature."""
    for kind, body, axis in np.ndindex(values.shape):
        total = -offset[kind, body, axis]
        for other in range(3):
            word = words[body, 4 * kind + other]
            total += matrix[kind, body, axis, other] * (256.0 * np.int8(word[0]) + word[1])
        values[kind, body, axis] = total


def resting_headings(accel: Array) -> Array:
    """Each body's u axis, as an angle from straight up, from accelerations (..., 5, 3) at rest."""
    return -np.arctan2(accel[..., 1], accel[..., 0])


def joint_angles(headings: Array) -> Array:
    """The four joints between five headings. g1 points away from the chain, hence the π."""
    return wrapped(np.diff(headings, axis=-1) + np.array([math.pi, 0, 0, 0]))
