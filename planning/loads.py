"""The pole climber's loads, standing on whichever gripper holds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from config.robot import JOINTS, Robot
from native import work
from planning.kinematics import dh_step
from planning.mechanism import Mechanism
from planning.motion import Array
from planning.problem import Problem, Stance
from planning.scene import Scene


def joint_torques(robot: Robot, holder: int, *motion: ArrayLike, lean: float = 0.0) -> Array:
    """In N·m, (..., 4), for these angles, speeds and accelerations, while only `holder` grips."""
    angles, speeds, accelerations = motion
    work.count_call("joint_torques", np.size(angles) // len(JOINTS))
    mechanism = Mechanism.of(Problem(robot, Stance(0.0, 0.0), 0.0, math.inf, lean=lean))
    poses = Scene(mechanism).survey(angles, holder, 0.0, 0.0, (speeds, accelerations), apart=())
    lighter = mechanism.armature - np.array(robot.servo.each("armature_kg_m2", JOINTS))
    return np.asarray(poses["torque"] - lighter * accelerations)


def centres_of_mass(robot: Robot, frames: Array) -> Array:
    """Each body's centre of mass, (..., 5, 2), from the bodies' frames."""
    u, v = np.array([body.centre_mm for body in robot.bodies]).T / 1e3
    return dh_step(frames, np.arctan2(v, u), np.hypot(u, v))[..., :2]
