"""Inverse velocity and acceleration kinematics, in screw coordinates.

Cut at the body, each loop is a chain of six joints from the ground: along the profile, across it,
heading, camber, hub and shoulder. The body's twist is (ṗ − ω × p, ω), in the ground's frame.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from platforms.dimensions import MM
from platforms.rover.ground import normal, tangent
from platforms.rover.joints import SLIDE_Y
from platforms.rover.position import Posture
from platforms.screws import Array, link_motion, prismatic, revolute

ALONG, ACROSS, HEADING, CAMBER, HUB, SHOULDER = range(6)


@dataclass(frozen=True, eq=False)
class LegRates:
    """Rates, or their derivatives, (..., 6) with one for each leg."""

    shoulder: Array
    wheel: Array  # turning on its link, positive forward, with no slip along its heading
    side_slip: Array  # m/s to the wheel's left, which a skid-steered turn cannot avoid


def leg_jacobians(posture: Posture) -> Array:
    """For each leg, the matrix from its six joint rates to the body's twist: (..., 6, 6, 6)."""
    shoulder, hub, rim = posture.frames()
    up, curved = normal(posture.slope), np.isfinite(posture.ground_radius)[..., None]
    centre = posture.contact - np.where(curved, posture.ground_radius[..., None], 0) * up
    # The contact slides along a face, and on an arc turns about the arc's centre.
    along = np.where(curved, revolute([0, 1, 0], centre), prismatic(tangent(posture.slope)))
    columns = [
        along,
        np.broadcast_to(SLIDE_Y, along.shape),
        revolute(up, posture.contact),
        revolute(rim[..., :3, 0], posture.contact),
        -revolute(hub[..., :3, 1], hub[..., :3, 3]),
        -revolute(shoulder[..., :3, 1], shoulder[..., :3, 3]),
    ]
    return np.stack(columns, axis=-1)


def leg_rates(posture: Posture, twist: ArrayLike) -> LegRates:
    """The rates that give the body `twist`."""
    return _at_wheels(posture, _solve(leg_jacobians(posture), twist))


def leg_accelerations(posture: Posture, twist: ArrayLike, twist_rate: ArrayLike) -> LegRates:
    """The derivatives of `leg_rates` while the body's twist changes at `twist_rate`."""
    jacobians = leg_jacobians(posture)
    rates = _solve(jacobians, twist)
    drift = link_motion(jacobians.mT, rates, np.zeros(6))[1][..., -1, :]
    direct = _at_wheels(posture, _solve(jacobians, twist_rate, drift))
    # The wheel's heading turns, which trades rolling for side slip.
    forward, sideways = _contact_travel(posture, rates)
    turning, radius = rates[..., HEADING], posture.body.wheel_radius_mm * MM
    wheel = direct.wheel + turning * sideways / radius
    side_slip = direct.side_slip - turning * forward
    return LegRates(direct.shoulder, wheel, side_slip)


def _solve(jacobians: Array, twist: ArrayLike, drift: ArrayLike = 0.0) -> Array:
    twists = np.asarray(twist)[..., None, :] - np.asarray(drift)
    return np.linalg.solve(jacobians, twists[..., None])[..., 0].astype(float)


def _contact_travel(posture: Posture, rates: Array) -> tuple[Array, Array]:
    """The contact point's velocity along the wheel's heading, and to its left."""
    radius = np.where(np.isfinite(posture.ground_radius), posture.ground_radius, 1.0)
    travel = (radius * rates[..., ALONG] + 1j * rates[..., ACROSS]) * np.exp(-1j * posture.heading)
    return travel.real, travel.imag


def _at_wheels(posture: Posture, rates: Array) -> LegRates:
    forward, sideways = _contact_travel(posture, rates)
    wheel = rates[..., HUB] + forward / (posture.body.wheel_radius_mm * MM)
    return LegRates(rates[..., SHOULDER], wheel, sideways)
