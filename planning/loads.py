"""The pole climber's loads, standing on whichever gripper holds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from config.robot import JOINTS, Robot
from native import work
from planning.kinematics import Chain, dh_step
from planning.motion import Array

GRAVITY = (-9.81, 0.0, 0.0)


def gravity(lean: float) -> tuple[float, float, float]:
    """In the frame of a pole whose top leans this far toward the robot."""
    return GRAVITY[0] * math.cos(lean), -GRAVITY[0] * math.sin(lean), 0.0


def joint_torques(
    robot: Robot,
    holder: int,
    angles: ArrayLike,
    speeds: ArrayLike,
    accelerations: ArrayLike,
    lean: float = 0.0,
) -> Array:
    """What the servos of j0 to j3 must give, (..., 4) in N·m, while only `holder` grips."""
    frames = Chain.of(robot).frames(np.asarray(angles, float), holder, 0.0)
    work.count_call("joint_torques", frames[..., 0, 0].size)
    # Newton and Euler's equations, from the holder outward, with points as complex numbers.
    way = -1 if holder else 1
    free = slice(3, None, -1) if holder else slice(1, None)
    bodies = list(robot.bodies)[free]
    masses, inertias = np.array([(b.mass_kg, b.inertia_kg_m2) for b in bodies]).T
    joints = frames[..., 1:, :2][..., ::way, :] @ (1, 1j)
    arms = centres_of_mass(robot, frames)[..., free, :] @ (1, 1j) - joints
    links = np.diff(joints, append=joints[..., -1:])
    spins = way * np.asarray(speeds, float)[..., ::way].cumsum(-1)
    spin_rates = way * np.asarray(accelerations, float)[..., ::way].cumsum(-1)
    swept = 1j * spin_rates - spins**2
    at_joints = (links * swept).cumsum(-1) - links * swept
    forces = masses * (at_joints + arms * swept - complex(*gravity(lean)[:2]))
    beyond = forces.sum(-1, keepdims=True) - forces.cumsum(-1)
    moments = inertias * spin_rates + (arms.conj() * forces + links.conj() * beyond).imag
    torques = way * moments[..., ::-1].cumsum(-1)[..., ::-way]
    return torques + np.multiply(robot.servo.each("armature_kg_m2", JOINTS), accelerations)


def centres_of_mass(robot: Robot, frames: Array) -> Array:
    """Each body's centre of mass, (..., 5, 2), from the bodies' frames."""
    u, v = np.array([body.centre_mm for body in robot.bodies]).T / 1e3
    return dh_step(frames, np.arctan2(v, u), np.hypot(u, v))[..., :2]
