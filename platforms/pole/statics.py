"""The paper's static analysis of the robot standing on both grippers (equations 1-9)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from config.physics import GRAVITY
from config.robot import Robot
from planning.kinematics import Chain
from planning.loads import centres_of_mass, joint_torques


@dataclass(frozen=True)
class Statics:
    weight: float  # mg
    offset: float  # d_G: from the pole's axis out to the centre of mass
    grip_force: float  # F_m1v = F_m2v (equation 7)
    support_force: float  # F_n1v = F_n2v (equation 8)
    friction: float  # μ (equation 9), as printed


@dataclass(frozen=True)
class OneGrip:
    """What a single gripper and the servos bear when the other gripper lets go."""

    moment: float  # about the holder's grip point, N·m
    torques: tuple[float, ...]  # j0 to j3


def paper_statics(mass: float, offset: float, radius: float) -> Statics:
    weight = GRAVITY * mass
    return Statics(
        weight,
        offset,
        grip_force=weight * offset / (2 * radius),
        support_force=weight * (offset + radius) / (2 * radius),
        friction=radius / (2 * offset + radius),
    )


def standing(robot: Robot, angles: ArrayLike, radius: float) -> Statics:
    """The statics of a seated arch on a pole of this radius."""
    return paper_statics(robot.mass_kg, radius + _overhang(robot, angles), radius)


def on_one_grip(robot: Robot, angles: ArrayLike, holder: int) -> OneGrip:
    torques = joint_torques(robot, holder, angles, np.zeros(4), np.zeros(4))
    moment = GRAVITY * robot.mass_kg * _overhang(robot, angles, holder)
    return OneGrip(moment, tuple(torques.tolist()))


def _overhang(robot: Robot, angles: ArrayLike, holder: int = 0) -> float:
    """From the pole's surface out to the centre of mass."""
    centres = centres_of_mass(robot, Chain.of(robot).frames(angles, holder, 0.0))
    return float(np.average(centres[:, 1], weights=[body.mass_kg for body in robot.bodies]))
