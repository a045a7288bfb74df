"""Lagrangian dynamics of a serial chain on a fixed base: τ = H θ̈ + C θ̇ + ∂V/∂θ.

Angles, rates and accelerations are (..., n), with any leading batch dimensions. Everything is in
SI units and in the base frame; `gravity` is the acceleration of free fall there.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from platforms.screws import Array, adjoint, apply, bracket, displacements, link_motion, skew

# Exchanges a twist's halves. It turns Ad(g) into the transpose of its inverse, for wrenches.
_SWAP = np.array([3, 4, 5, 0, 1, 2])


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid body, as it lies in the base frame with every joint at zero."""

    mass: float
    centre: ArrayLike
    inertia: ArrayLike = 0.0  # about the centre: 3 × 3, three principal moments, or one for all

    @cached_property
    def spatial_inertia(self) -> Array:
        """The 6 × 6 matrix that takes the body's twist to its momentum about the origin."""
        central = np.asarray(self.inertia, dtype=float)
        if central.ndim < 2:
            central = central * np.eye(3)
        arm = skew(self.centre)
        linear = [self.mass * np.eye(3), -self.mass * arm]
        angular = [self.mass * arm, central - self.mass * arm @ arm]
        return np.block([linear, angular])


@dataclass(frozen=True, eq=False)
class Chain:
    """Joint i, with twist `twists[i]` at home, carries `links[i]` and all that follow it."""

    twists: Array
    links: tuple[Body, ...]
    base: Body | None = None  # never moves, but its weight is part of the base's load
    armature: ArrayLike = 0.0  # each motor's inertia as felt at its joint


@dataclass(frozen=True, eq=False)
class Loads:
    torques: Array  # (..., n), which the motors must give
    base_wrench: Array  # (..., 6), which the chain puts on its support; moment about the origin


def loads(
    chain: Chain, angles: ArrayLike, rates: ArrayLike, accelerations: ArrayLike, gravity: ArrayLike
) -> Loads:
    """Joint torques and the wrench at the base, in one pass that never forms H or C.

    At rest the wrench's force is the whole weight, along `gravity`. Armature adds to the torques
    alone, since a geared rotor's own momentum is small.
    """
    axes, carry, inertias = _placed(chain, angles)
    velocity, acceleration = link_motion(axes, rates, accelerations)
    fall = np.concatenate([np.asarray(gravity, dtype=float), np.zeros(np.shape(gravity))], axis=-1)

    def momentum(twist: Array) -> Array:
        return apply(carry, apply(inertias, apply(carry.mT, twist)))

    turning = apply(bracket(velocity).mT, momentum(velocity))
    needed = momentum(acceleration - fall[..., None, :]) - turning
    carried = np.cumsum(needed[..., ::-1, :], axis=-2)[..., ::-1, :]
    base_weight = apply(chain.base.spatial_inertia, fall) if chain.base else 0.0
    torques = np.sum(axes * carried, axis=-1) + np.multiply(chain.armature, accelerations)
    return Loads(torques, base_wrench=base_weight - carried[..., 0, :])


def gravity_torques(chain: Chain, angles: ArrayLike, gravity: ArrayLike) -> Array:
    """∂V/∂θ: the torques that hold the chain still."""
    rest = np.zeros(len(chain.links))
    return loads(chain, angles, rest, rest, gravity).torques


def mass_matrix(chain: Chain, angles: ArrayLike) -> Array:
    """H(θ), (..., n, n), with the armature on its diagonal."""
    axes, momenta = _unit_momenta(chain, angles)
    joints = np.arange(len(chain.links))
    matrix = np.einsum("...ia,...ija->...ij", axes, momenta)
    return matrix + np.diag(np.broadcast_to(chain.armature, joints.shape))


def christoffel(chain: Chain, angles: ArrayLike) -> Array:
    """Γᵢⱼₖ = (∂Hᵢⱼ/∂θₖ + ∂Hᵢₖ/∂θⱼ − ∂Hⱼₖ/∂θᵢ) / 2, (..., n, n, n), in closed form."""
    axes, momenta = _unit_momenta(chain, angles)
    # Seen from the links beyond joint k, turning it moves each earlier axis i by [ξᵢ, ξₖ].
    earlier = np.triu(np.ones((len(chain.links),) * 2), 1)
    drift = np.einsum("...iab,...kb,ik->...ika", bracket(axes), axes, earlier)
    half = np.einsum("...ika,...kja->...ijk", drift, momenta)
    slope = half + np.swapaxes(half, -3, -2)
    return (slope + slope.mT - np.moveaxis(slope, -1, -3)) / 2


def coriolis_matrix(chain: Chain, angles: ArrayLike, rates: ArrayLike) -> Array:
    """C(θ, θ̇), (..., n, n), for which Ḣ − 2C is skew-symmetric."""
    return np.einsum("...ijk,...k->...ij", christoffel(chain, angles), np.asarray(rates, float))


def _placed(chain: Chain, angles: ArrayLike) -> tuple[Array, Array, Array]:
    """Each joint's present twist, the map of each link's wrenches from home, and its inertia."""
    moved = adjoint(displacements(chain.twists, angles))
    inertias = np.array([link.spatial_inertia for link in chain.links])
    return apply(moved, chain.twists), moved[..., _SWAP[:, None], _SWAP], inertias


def _unit_momenta(chain: Chain, angles: ArrayLike) -> tuple[Array, Array]:
    """The joints' twists, and at [i, j] the momentum beyond joint i for a unit rate of joint j."""
    axes, carry, inertias = _placed(chain, angles)
    placed = carry @ inertias @ carry.mT
    beyond = np.cumsum(placed[..., ::-1, :, :], axis=-3)[..., ::-1, :, :]
    joints = np.arange(len(chain.links))
    shared = beyond[..., np.maximum.outer(joints, joints), :, :]
    return axes, apply(shared, axes[..., None, :, :])
