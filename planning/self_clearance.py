"""Joint margin: how far any one joint could stray from a pose before the robot touches itself.

A real joint is off by a degree or two, through calibration and sag. That moves a gripper by
several millimetres, so a gap between the robot's own parts is judged as an angle. The compiled
loops report that angle in their field `play`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from native.work import remembered
from planning.kernels.layout import OWN
from planning.mechanism import Mechanism
from planning.motion import Array
from planning.scene import SOLID, Scene

# The least that a swing keeps. It is measured to first order, so 3° is given a little extra.
JOINT_MARGIN = math.radians(3.2)
PREFERRED_JOINT_MARGIN = math.radians(4.0)  # what it prefers
END_TOLERANCE = math.radians(0.5)  # by which it may come nearer than a cramped start or end


def self_gap_range(mechanism: Mechanism) -> float:
    """The widest gap that the preferred margin could close.

    No lever is longer than half the loop that the robot would make by touching itself.
    """
    return PREFERRED_JOINT_MARGIN * mechanism.length / 2


def required_joint_margin(mechanism: Mechanism, ends: ArrayLike) -> float:
    """What a swing between these two poses must keep."""
    poses = Scene(mechanism).survey(ends, 0, 0.0, sight=(0.0, 0.0, self_gap_range(mechanism)))
    nearest = float(poses["play"].min())
    return JOINT_MARGIN if nearest >= JOINT_MARGIN else nearest - END_TOLERANCE


@remembered
def joint_ranges(mechanism: Mechanism) -> tuple[Array, Array]:
    """How far each joint turns from straight: to its limit, or to the margin before bodies meet."""
    turns = np.linspace(0.0, mechanism.chain.joint_limit, 241)
    ways = np.array([-1.0, 1.0])[:, None, None, None]
    angles = ways * np.eye(4)[:, None] * turns[:, None]  # by way, turning joint, turn and joint
    gaps = Scene(mechanism).survey(angles, 0, 0.0, apart=(1,))["gap"][..., OWN]
    clear = gaps > np.minimum(5 * SOLID, gaps[..., :1] - SOLID)
    clear_turns = np.cumprod(clear, axis=-1).sum(axis=-1)  # before the first that is not
    stops_short = clear_turns < len(turns)
    backward, forward = np.where(stops_short, turns[clear_turns - 1] - JOINT_MARGIN, turns[-1])
    return -backward, forward
