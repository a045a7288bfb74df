"""Screw theory: twists, exponentials, adjoints and the product of exponentials.

A twist is (v, ω) and a wrench is (force, moment), linear part first. A pose is a 4 × 4 matrix.
Every function takes any leading batch dimensions, which broadcast as in numpy.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def skew(vector: ArrayLike) -> Array:
    """The matrix that crosses `vector` with what it multiplies."""
    vector = np.asarray(vector, dtype=float)
    matrix = np.zeros((*vector.shape[:-1], 3, 3))
    matrix[..., (2, 0, 1), (1, 2, 0)] = vector
    matrix[..., (1, 2, 0), (2, 0, 1)] = -vector
    return matrix


def revolute(axis: ArrayLike, point: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """The twist ξ = (−ω × p, ω) of turning about the unit `axis` through `point`."""
    axis, point = np.broadcast_arrays(np.asarray(axis, float), point)
    return np.concatenate([np.cross(point, axis), axis], axis=-1)


def prismatic(direction: ArrayLike) -> Array:
    """The twist of sliding along the unit `direction`."""
    direction = np.asarray(direction, dtype=float)
    return np.concatenate([direction, np.zeros_like(direction)], axis=-1)


def translation(offset: ArrayLike) -> Array:
    """The pose that moves by `offset` without turning."""
    offset = np.asarray(offset, dtype=float)
    pose = np.tile(np.eye(4), (*offset.shape[:-1], 1, 1))
    pose[..., :3, 3] = offset
    return pose


def hat(twist: ArrayLike) -> Array:
    """A twist as a 4 × 4 matrix, which gives the velocity of the point it multiplies."""
    twist = np.asarray(twist, dtype=float)
    matrix = np.zeros((*twist.shape[:-1], 4, 4))
    matrix[..., :3, :3] = skew(twist[..., 3:])
    matrix[..., :3, 3] = twist[..., :3]
    return matrix


def exponential(twist: ArrayLike, amount: ArrayLike) -> Array:
    """The pose exp(ξθ) reached by following `twist` for `amount`."""
    twist, amount = np.asarray(twist, float), np.asarray(amount, float)
    spin = np.linalg.norm(twist[..., 3:], axis=-1)
    spin = np.where(spin > 0, spin, 1.0)
    angle = (spin * amount)[..., None, None]
    first = hat(twist / spin[..., None])
    second = first @ first
    third = second @ first
    bend, lag = 1 - np.cos(angle), angle - np.sin(angle)
    return np.eye(4) + angle * first + bend * second + lag * third


def inverse(pose: Array) -> Array:
    back = pose[..., :3, :3].mT
    undone = translation(-apply(back, pose[..., :3, 3]))
    undone[..., :3, :3] = back
    return undone


def apply(matrix: Array, vector: ArrayLike) -> Array:
    """Each matrix of a batch times its vector."""
    return np.einsum("...ij,...j->...i", matrix, np.asarray(vector, float))


def transform(pose: Array, point: ArrayLike) -> Array:
    return apply(pose[..., :3, :3], point) + pose[..., :3, 3]


def adjoint(pose: Array) -> Array:
    """Ad(g), which takes a twist from the frame at `pose` to the frame `pose` is given in."""
    rotation = pose[..., :3, :3]
    matrix = np.zeros((*pose.shape[:-2], 6, 6))
    matrix[..., :3, :3] = matrix[..., 3:, 3:] = rotation
    matrix[..., :3, 3:] = skew(pose[..., :3, 3]) @ rotation
    return matrix


def bracket(twist: Array) -> Array:
    """ad(ξ): times another twist, the rate at which moving with `twist` changes it."""
    matrix = np.zeros((*twist.shape[:-1], 6, 6))
    matrix[..., :3, :3] = matrix[..., 3:, 3:] = skew(twist[..., 3:])
    matrix[..., :3, 3:] = skew(twist[..., :3])
    return matrix


def displacements(twists: Array, angles: ArrayLike) -> Array:
    """exp(ξ₁θ₁)…exp(ξᵢθᵢ) for each i: how far each link is from home. Shape (..., n, 4, 4).

    `twists` is (n, 6), in the base frame with every joint at zero, and `angles` is (..., n).
    """
    products = exponential(twists, angles)
    for joint in range(1, products.shape[-3]):
        before = products[..., joint - 1, :, :]
        products[..., joint, :, :] = before @ products[..., joint, :, :]
    return products


def end_pose(twists: Array, angles: ArrayLike, home: Array) -> Array:
    """The product of exponentials: the pose of a frame on the last link that starts at `home`."""
    return displacements(twists, angles)[..., -1, :, :] @ home


def spatial_jacobian(twists: Array, angles: ArrayLike) -> Array:
    """The (..., 6, n) matrix that takes joint rates to the last link's twist in the base frame."""
    # A joint's own exponential leaves its twist alone, so it may stay in the product.
    return apply(adjoint(displacements(twists, angles)), twists).mT


def link_motion(axes: Array, rates: ArrayLike, accelerations: ArrayLike) -> tuple[Array, Array]:
    """Each link's twist and its time derivative in the base frame, both (..., n, 6).

    `axes` is (..., n, 6): the joints' twists where they now are, the spatial Jacobian's columns.
    """
    steps = axes * np.asarray(rates, dtype=float)[..., None]
    velocity = np.cumsum(steps, axis=-2)
    changes = axes * np.asarray(accelerations, dtype=float)[..., None]
    return velocity, np.cumsum(changes + apply(bracket(velocity), steps), axis=-2)
