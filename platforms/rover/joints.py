"""Sheth-Uicker matrices: a constant shape matrix for each part and a joint matrix for each joint.

Each leg closes the loop

    Φ_open · S_shoulder · Φ(q) · S_link · Φ(φ) · S_wheel · Φ_contact⁻¹ = I

where q is the shoulder angle and φ points the wheel's frame away from where it touches the ground.
"""

import numpy as np
from numpy.typing import ArrayLike

from platforms import screws
from platforms.dimensions import MM
from platforms.rover.robot import RoverBody
from platforms.screws import Array, end_pose, prismatic, revolute, translation

SLIDE_X, SLIDE_Y, SLIDE_Z = prismatic(np.eye(3))
ROLL, PITCH, YAW = revolute(np.eye(3))
OPEN_JOINT = np.array([SLIDE_X, SLIDE_Y, SLIDE_Z, YAW, PITCH, ROLL])


def open_joint(coordinates: ArrayLike) -> Array:
    """The body's pose from (x, y, z, yaw, pitch, roll); positive is nose down and left side up."""
    return end_pose(OPEN_JOINT, coordinates, np.eye(4))


def open_joint_motion(
    coordinates: ArrayLike, rates: ArrayLike, accelerations: ArrayLike
) -> tuple[Array, Array]:
    """The body's twist and its derivative, from the rates of the open joint's coordinates."""
    axes = screws.spatial_jacobian(OPEN_JOINT, coordinates).mT
    twists, changes = screws.link_motion(axes, rates, accelerations)
    return twists[..., -1, :], changes[..., -1, :]


def hinge(angle: ArrayLike) -> Array:
    """The shoulder's joint matrix, and the hub's: both turn about the body's y."""
    return screws.exponential(PITCH, angle)


def contact_joint(point: Array, slope: Array, heading: Array, camber: Array) -> Array:
    """Trans · Ry(−slope) · Rz(ψ) · Rx(ξ): the wheel's heading and camber are from the ground's."""
    turns = np.stack([-slope, heading, camber], axis=-1)
    return translation(point) @ end_pose(np.array([PITCH, YAW, ROLL]), turns, np.eye(4))


def shape_matrices(body: RoverBody) -> tuple[Array, Array, Array]:
    """From the body to its six shoulders, from a shoulder to its hub, and from a hub to its rim."""
    to_hub = translation([body.link_mm * MM, 0, 0])
    to_rim = translation([0, 0, -body.wheel_radius_mm * MM])
    return translation(body.shoulders), to_hub, to_rim


def leg_frames(body: RoverBody, pose: Array, shoulder: Array, hub: Array) -> tuple[Array, ...]:
    """The frames at each leg's shoulder, hub and rim, each (..., 6, 4, 4)."""
    to_shoulder, to_hub, to_rim = shape_matrices(body)
    at_shoulder = pose[..., None, :, :] @ to_shoulder @ hinge(shoulder)
    at_hub = at_shoulder @ to_hub @ hinge(hub)
    return at_shoulder, at_hub, at_hub @ to_rim
