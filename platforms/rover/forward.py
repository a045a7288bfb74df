"""Forward kinematics: the body's pose and motion from what the twelve motors measure.

Six legs say more than is needed, so each answer is the least-squares one.
"""

import numpy as np
from numpy.typing import ArrayLike

from config.errors import InputError
from platforms.dimensions import MM
from platforms.rover.ground import Ground
from platforms.rover.joints import OPEN_JOINT, open_joint
from platforms.rover.position import Posture, leg_contacts, rover_posture
from platforms.rover.robot import RoverBody
from platforms.rover.velocity import LegRates, leg_accelerations, leg_rates
from platforms.screws import Array, apply, spatial_jacobian

_SENSED = [2, 4, 5]  # z, pitch and roll


def body_coordinates(
    body: RoverBody, ground: Ground, shoulder: ArrayLike, guess: ArrayLike
) -> tuple[Array, Array]:
    """The (x, y, z, yaw, pitch, roll) that best fit six shoulder angles, and each leg's misfit.

    The shoulders cannot sense x, y and yaw, which stay as in `guess`. Every leg must reach there.
    """
    coordinates = np.array(guess, dtype=float)
    shoulder = np.asarray(shoulder, dtype=float)
    for _ in range(100):
        posture = rover_posture(body, ground, open_joint(coordinates))
        misfit = shoulder - posture.shoulder
        axes = spatial_jacobian(OPEN_JOINT, coordinates).T[_SENSED]
        slopes = leg_rates(posture, axes).shoulder
        step = np.zeros(6)
        step[_SENSED] = np.linalg.lstsq(slopes.T, misfit)[0]
        while np.abs(step).max() > 1e-11:
            tried = leg_contacts(body, ground, open_joint(coordinates + step))[0]
            if np.linalg.norm(shoulder - tried) < np.linalg.norm(misfit):
                break
            step /= 2
        else:
            return coordinates, misfit
        coordinates += step
    raise InputError("No pose near the guess fits these shoulder angles; check them and the guess.")


def body_twist(
    posture: Posture, shoulder: ArrayLike, wheel: ArrayLike, side_slip: ArrayLike = 0.0
) -> Array:
    """The body's twist from shoulder and wheel rates.

    No motor senses a sideways slide, so the wheels' mean `side_slip` in m/s must be given.
    """
    return _fit(posture, _readings(posture, shoulder, wheel, side_slip))


def body_twist_rate(
    posture: Posture,
    twist: Array,
    shoulder: ArrayLike,
    wheel: ArrayLike,
    side_slip: ArrayLike = 0.0,
) -> Array:
    """The derivative of the body's `twist`, from the derivatives of what `body_twist` takes."""
    coasting = _readings_of(posture, leg_accelerations(posture, twist, np.zeros(6)))
    return _fit(posture, _readings(posture, shoulder, wheel, side_slip) - coasting)


def _readings(posture: Posture, shoulder: ArrayLike, wheel: ArrayLike, slip: ArrayLike) -> Array:
    """Thirteen readings, each scaled to a speed so that they weigh alike."""
    at_hub = np.multiply(shoulder, posture.body.link_mm * MM)
    at_rim = np.multiply(wheel, posture.body.wheel_radius_mm * MM)
    sideways = np.broadcast_to(np.asarray(slip), at_hub.shape[:-1])[..., None]
    return np.concatenate([at_hub, at_rim, sideways], axis=-1)


def _readings_of(posture: Posture, rates: LegRates) -> Array:
    return _readings(posture, rates.shoulder, rates.wheel, rates.side_slip.mean(axis=-1))


def _fit(posture: Posture, readings: Array) -> Array:
    columns = [_readings_of(posture, leg_rates(posture, unit)) for unit in np.eye(6)]
    return apply(np.linalg.pinv(np.stack(columns, axis=-1)), readings)
