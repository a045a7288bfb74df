"""How much more a grip could have carried than it was asked to, from the forces on its pads.

A gripper's moment presses its support onto the pole and draws its jaws off it. The jaws' faces
resist that, first by their slope and then by friction, which is no longer there to hold the robot
up. The margin is the factor by which the whole load, moments included, could grow before it slid.
"""

import math
from typing import NamedTuple

from config.gripper import Gripper, vee_slope

MOST_MARGIN = 10.0


class PadForces(NamedTuple):
    """The pole's forces on one gripper, in newtons."""

    along: float  # up the pole
    around: float  # the twist about a round pole, as a force at its surface
    pull_off: float  # holding the jaws and the throat to the pole
    support: float  # pushing the support out


class GripStrength(NamedTuple):
    gripper: Gripper
    friction: float
    jaw_torque: float  # its motor's alone, as a grip can slide before the gears turn
    prising_torque: float  # what forces the jaws open, against the gears' friction too


def holds(load: PadForces, strength: GripStrength, factor: float) -> bool:
    """Whether the grip would hold `factor` times this load, neither prised off nor sliding."""
    pull_off = max(factor * load.pull_off, 0.0)
    if _spare_friction(pull_off, strength, strength.prising_torque) < 0:
        return False
    on_jaws = max(_spare_friction(pull_off, strength, strength.jaw_torque), 0.0)
    pressed = factor * load.support / math.cos(vee_slope(strength.gripper.support_mm))
    return on_jaws + strength.friction * pressed >= factor * math.hypot(load.along, load.around)


def _spare_friction(pull_off: float, strength: GripStrength, torque: float) -> float:
    """What the jaws and the throat have left to hold the robot up with. Negative if prised off."""
    gripper = strength.gripper
    squeeze = torque / (gripper.lever_mm / 1e3)
    sin, cos = math.sin(gripper.slope), math.cos(gripper.slope)
    on_throat = max(squeeze * sin / cos - pull_off, 0.0)
    drawn = pull_off + on_throat
    normal, across = squeeze * cos + drawn * sin, drawn * cos - squeeze * sin
    spare_squared = (strength.friction * normal) ** 2 - across**2
    on_faces = math.copysign(math.sqrt(abs(spare_squared)), spare_squared)
    return on_faces + strength.friction * on_throat


def margin(load: PadForces, strength: GripStrength, at_most: float = MOST_MARGIN) -> float:
    if holds(load, strength, at_most):
        return at_most
    low, high = 0.0, at_most
    while high - low > 0.002:
        middle = (low + high) / 2
        low, high = (middle, high) if holds(load, strength, middle) else (low, middle)
    return low
