"""Where the free seal is for given joint angles, and the angles that put it somewhere."""

import numpy as np
from numpy.typing import ArrayLike

from platforms.dimensions import MM
from platforms.screws import Array, end_pose, exponential, revolute, spatial_jacobian, translation
from platforms.wall.robot import WallClimber

IN_PLANE = [0, 1, 5]  # the parts of a twist or a wrench that lie in the plane of motion


def planar_pose(x: ArrayLike, y: ArrayLike = 0.0, angle: float = 0.0) -> Array:
    offset = np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1)
    return translation(offset) @ exponential(revolute([0, 0, 1]), angle)


def free_seal_pose(robot: WallClimber, angles: ArrayLike) -> Array:
    """The free seal's pose in the anchored seal's frame."""
    return end_pose(robot.chain.twists, angles, robot.free_seal_home)


def planar_jacobian(robot: WallClimber, angles: ArrayLike) -> Array:
    """The rows vx, vy and ωz of the spatial Jacobian; the others are zero."""
    return spatial_jacobian(robot.chain.twists, angles)[..., IN_PLANE, :]


def joint_angles(robot: WallClimber, pose: Array, ahead: bool) -> Array:
    """The angles that put the free seal at `pose`, or NaN where it is out of reach.

    The links arch away from the wall, so which way they bend depends on whether the free module is
    `ahead` of the anchored one.
    """
    joint, length = robot.module.joint_mm * MM, robot.link.length_mm * MM
    normal = pose[..., 0, 1] + 1j * pose[..., 1, 1]
    chord = pose[..., 0, 3] + 1j * pose[..., 1, 3] + joint * (normal - 1j)
    stretch = np.abs(chord) / (2 * length)
    bend = (-2 if ahead else 2) * np.arccos(np.where(stretch < 1, stretch, np.nan))
    first = np.angle(chord / 1j) - bend / 2
    angles = np.stack([first, bend, np.angle(-normal / 1j) - first - bend], axis=-1)
    return (angles + np.pi) % (2 * np.pi) - np.pi


def from_other_end(values: Array) -> Array:
    """Joint angles, rates or torques as seen with the other module anchored."""
    return -values[..., ::-1]
