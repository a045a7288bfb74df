"""How far past its goal a servo must be told to go, to get there under load."""

import math

import numpy as np

from config.robot import Robot
from planning.motion import Array

CREEP_RAD_S = math.radians(2)  # below this, which way friction acts is uncertain
SHARED_ERROR = 12  # the estimate's error lasts for many ticks, so each tick says little
MEASUREMENT_RAD = math.radians(0.8)
# Each joint's error is fitted to 1, torque (N·m), angle (rad) and speed (rad/s).
DOUBTS = np.array([math.radians(1), math.radians(0.5), 0.005, 0.01])
FORGETTING = np.diag(DOUBTS**2) * 2e-5
LARGEST_TRIM_RAD = math.radians(4)


class Sag:
    """A servo's torque grows with its error, so the error for a given load can be added first.

    What the robot file gets wrong (a horn a degree off, a heavier battery, a tired motor) is
    learnt as a trim, by least squares, from what the IMUs see while a gripper is in the air.
    """

    def __init__(self, robot: Robot) -> None:
        servo = self._servo = robot.servo
        self._slack = math.radians(servo.deadband_us / servo.us_per_deg) / 2
        self._rad_per_nm = (math.radians(servo.stall_error_deg) - self._slack) / (
            servo.stall_torque_nm + servo.gear_friction_nm
        )
        self._back_emf = servo.stall_torque_nm / math.radians(servo.no_load_speed_deg_s)
        self._fit = np.zeros((4, len(DOUBTS)))
        self._covariance = np.tile(np.diag(DOUBTS**2), (4, 1, 1))

    def lead(self, torques: Array, speeds: Array) -> Array:
        """The error at which a servo of the robot file gives these torques at these speeds."""
        friction = self._servo.gear_friction_nm * np.tanh(speeds / CREEP_RAD_S)
        effort = torques + self._back_emf * speeds + friction
        return effort * self._rad_per_nm + self._slack * np.tanh(effort / 0.05)

    def load(self, torques: Array, speeds: Array) -> Array:
        """The share of each servo's torque-speed line that is used."""
        line = np.maximum(abs(torques), abs(torques + self._back_emf * speeds))
        return line / self._servo.stall_torque_nm

    def trim(self, angles: Array, torques: Array) -> Array:
        error = self._fit[:, 0] + self._fit[:, 1] * torques + self._fit[:, 2] * angles
        return -np.minimum(np.maximum(error, -LARGEST_TRIM_RAD), LARGEST_TRIM_RAD)

    def learn(
        self, error: Array, angles: Array, torques: Array, speeds: Array, doubts: Array
    ) -> None:
        """`error` is how far each joint would have been from `angles` with no trim."""
        terms = np.array([np.ones(4), torques, angles, speeds]).T
        spread = (self._covariance @ terms[:, :, None])[:, :, 0]
        noise = MEASUREMENT_RAD**2 + (SHARED_ERROR * doubts) ** 2
        gain = spread / ((spread * terms).sum(1) + noise)[:, None]
        self._fit += gain * (error - (self._fit * terms).sum(1))[:, None]
        self._covariance += FORGETTING - gain[:, :, None] * spread[:, None, :]
