"""From the MPU6050s' bytes to forces and turning rates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from config.calibration import Calibration
from config.physics import GRAVITY
from config.robot import BODIES, Robot
from planning.kinematics import wrapped
from planning.motion import Array

COUNTS_PER_DEG_S = {250: 131.0, 500: 65.5, 1000: 32.8, 2000: 16.4}
FILTER_DELAY_S = (0.0, 0.002, 0.003, 0.0049, 0.0085, 0.0138, 0.019)
_MISSING, _WORD = bytes(14), np.dtype(">i2")


@dataclass(frozen=True, eq=False)
class Samples:
    """One reading from each body's IMU, in its own axes."""

    accel: Array  # (5, 3): specific force, m/s²
    gyro: Array  # (5, 3): rad/s
    valid: np.ndarray  # (5,): False where nothing was read


class ImuScale:
    """Applies the ranges in the robot file and whatever calibration there is."""

    def __init__(self, robot: Robot, calibration: Calibration) -> None:
        per_accel = GRAVITY * robot.imu.accel_range_g / 32768
        per_gyro = math.radians(1) / COUNTS_PER_DEG_S[robot.imu.gyro_range_deg_s]
        # From each body's seven counts, of which the fourth is temperature, to the two vectors.
        matrix, offset = np.zeros((2, 5, 3, 5, 7)), np.zeros((2, 5, 3))
        for body, name in enumerate(BODIES):
            accel, gyro = np.eye(3), np.eye(3)
            if imu := calibration.imus.get(name):
                accel, gyro = np.divide(imu.accel_axes, imu.accel_gain), np.array(imu.gyro_axes)
                offset[0, body] = accel @ imu.accel_offset_g * GRAVITY
                offset[1, body] = gyro @ np.radians(imu.gyro_bias_deg_s)
            matrix[0, body, :, body, :3] = accel * per_accel
            matrix[1, body, :, body, 4:] = gyro * per_gyro
        self._matrix, self._offset = matrix.reshape(30, 35), offset.ravel()

    def samples(self, readings: Sequence[bytes | None]) -> Samples:
        counts = np.frombuffer(b"".join([r or _MISSING for r in readings]), _WORD)
        values = (self._matrix.dot(counts.astype(float)) - self._offset).reshape(2, 5, 3)
        return Samples(values[0], values[1], np.array([r is not None for r in readings]))


def resting_headings(accel: Array) -> Array:
    """Each body's u axis, as an angle from straight up, from accelerations (..., 5, 3) at rest."""
    return -np.arctan2(accel[..., 1], accel[..., 0])


def joint_angles(headings: Array) -> Array:
    """The four joints between five headings. g1 points away from the chain, hence the π."""
    return wrapped(np.diff(headings, axis=-1) + np.array([math.pi, 0, 0, 0]))
