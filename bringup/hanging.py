"""A robot that hangs from one clamped gripper, with its joints' axes level.

Angles are (..., 4) in radians. `holder` is 0 when g1 is clamped, and 1 when g2 is.
"""

import numpy as np
from numpy.typing import ArrayLike

from bringup.bench import Bench
from config.errors import HardwareError
from config.physics import GRAVITY
from config.robot import JOINTS, Robot
from controller.links.imu import joint_angles, resting_headings
from planning.kinematics import GRIPPER_BODIES, Chain
from planning.motion import Array
from planning.outline import Outline
from platforms import dynamics
from platforms.pole.chain import held_chain

LEVEL_WITHIN = 0.6  # of gravity along the joints' axes; a poor uncalibrated chip shows 0.4


def measure_headings(bench: Bench) -> Array:
    """Each IMU's heading in rad, once the robot is still."""
    accel = bench.rest().accel
    if np.median(abs(accel[:, 2])) > LEVEL_WITHIN * GRAVITY:
        raise HardwareError(
            "The robot is lying on its side, where gravity cannot show its joints' angles; "
            "clamp g1 so that the rest hangs down and swings like a pendulum."
        )
    return resting_headings(accel)


def hanging_torques(
    robot: Robot,
    holder: int,
    angles: ArrayLike,
    speeds: ArrayLike = 0.0,
    accelerations: ArrayLike = 0.0,
    tilt: float = 0.0,
) -> Array:
    """What each joint must give, in N·m, with the clamped gripper's jaws `tilt` from upright."""
    up = Chain.of(robot).seated_heading - tilt
    gravity = -GRAVITY * np.array([np.cos(up), np.sin(up), 0])
    order = slice(None, None, -1 if holder else 1)
    motion = [each[..., order] for each in np.broadcast_arrays(angles, speeds, accelerations)]
    loads = dynamics.loads(held_chain(robot, holder), motion[0], motion[1], motion[2], gravity)
    return loads.torques[..., order]


def hanging_heights(robot: Robot, holder: int, angles: Array) -> Array:
    """How far the highest corner of the swinging bodies is above the clamped gripper's joint."""
    chain, outline, clamped = Chain.of(robot), Outline.of(robot), GRIPPER_BODIES[holder]
    frames = chain.frames(angles, holder, 0.0)
    swinging = [part.body != clamped for part in outline.parts]
    corners = outline.corners(frames)[..., swinging, :, :] - frames[..., clamped, None, None, :2]
    up = np.cos(chain.seated_heading), np.sin(chain.seated_heading)
    return (corners @ up).max(axis=(-2, -1))


def rated_sag_deg(robot: Robot, headings: Array) -> Array:
    """How far the robot file expects each joint to sag, for headings (n, 5) with g1 clamped."""
    stall_errors = np.array(robot.servo.each("stall_error_deg", JOINTS))
    stall_torques = np.array(robot.servo.each("stall_torque_nm", JOINTS))
    torques = hanging_torques(robot, 0, joint_angles(headings), tilt=headings[:, 0].mean())
    return torques * stall_errors / stall_torques
