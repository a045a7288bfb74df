"""Small moves of the free gripper, as joint turns."""

import math

import numpy as np

from planning.kinematics import Chain
from planning.motion import Array

COSTLY_TURN_RAD = math.radians(1.5)
LIFT = np.array([0, 0.012, 0])
LIFT_TOLERANCE = np.array([0.0015, 0.001, math.radians(0.6)])


def joint_step(chain: Chain, angles: Array, holder: int, shift: Array, tolerance: Array) -> Array:
    """Joint turns that move the free gripper by nearly `shift`: along, out, and in tilt.

    They are damped, since a stretched arch needs large turns for a small gain along the pole.
    """
    scaled = chain.jacobian(angles, holder) / tolerance[:, None]
    damping = np.eye(4) / COSTLY_TURN_RAD**2
    turns = np.linalg.solve(scaled.T @ scaled + damping, scaled.T @ (shift / tolerance))
    return np.asarray(turns, float)


def lift(chain: Chain, angles: Array, holder: int) -> Array:
    """Joint turns that take it a little way straight out from the pole."""
    return joint_step(chain, angles, holder, LIFT, LIFT_TOLERANCE)
