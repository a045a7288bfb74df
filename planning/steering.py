"""Small moves of the free gripper, as joint turns."""

import numpy as np

from config.tuning.control import Landing
from planning.kinematics import Chain
from planning.motion import Array


def joint_step(chain: Chain, angles: Array, holder: int, shift: Array, tolerance: Array) -> Array:
    """Joint turns that move the free gripper by nearly `shift`: along, out, and in tilt.

    They are damped, since a stretched arch needs large turns for a small gain along the pole.
    """
    scaled = chain.jacobian(angles, holder) / tolerance[:, None]
    damping = np.eye(4) / Landing.COSTLY_TURN_RAD**2
    turns = np.linalg.solve(scaled.T @ scaled + damping, scaled.T @ (shift / tolerance))
    return np.asarray(turns, float)


def lift(chain: Chain, angles: Array, holder: int) -> Array:
    """Joint turns that take it a little way straight out from the pole."""
    shift = np.array([0, Landing.LIFT_M, 0])
    return joint_step(chain, angles, holder, shift, np.array(Landing.REACH) / 8)
