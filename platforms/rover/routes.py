"""The body's route in the paper's three cases, and on a user's terrain."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from platforms.dimensions import MM
from platforms.rover.ground import Ground, Profile
from platforms.rover.joints import hinge, open_joint, open_joint_motion
from platforms.rover.robot import Rover
from platforms.screws import Array, adjoint, apply

X, Y, Z, YAW, PITCH, ROLL = range(6)


@dataclass(frozen=True, eq=False)
class Route:
    ground: Ground
    duration: float
    # From n times, the open joint's coordinates, their rates and their accelerations: (3, n, 6).
    coordinates: Callable[[Array], Array]
    incline: float = 0.0  # of the frame that the coordinates are in

    def motion(self, times: Array) -> tuple[Array, Array, Array]:
        """The body's pose, its twist and the twist's derivative, in the level frame."""
        coordinates, tilt = self.coordinates(times), hinge(-self.incline)
        twist, twist_rate = apply(adjoint(tilt), open_joint_motion(*coordinates))
        return tilt @ open_joint(coordinates[0]), twist, twist_rate


def slope_route(rover: Rover) -> Route:
    """Straight up a slope, leaning steadily forward."""
    incline, speed = math.radians(rover.slope.incline_deg), rover.body.speed_mm_s * MM
    duration = rover.slope.distance_mm * MM / math.cos(incline) / speed

    def coordinates(times: Array) -> Array:
        values = _straight(rover, times)
        values[..., PITCH] = _ramp(times, math.radians(rover.slope.final_pitch_deg) / duration)
        return values

    return Route(Ground.plane(incline), duration, coordinates, incline)


def circle_route(rover: Rover) -> Route:
    """Once clockwise around what is a circle from above, on a slope, swaying once."""
    incline = math.radians(rover.circle.incline_deg)
    sway = math.radians(rover.circle.sway_deg)
    radius = rover.circle.radius_mm * MM
    frequency = rover.body.speed_mm_s * MM / radius

    def coordinates(times: Array) -> Array:
        waves = (1j * frequency) ** np.arange(4)[:, None] * np.exp(1j * frequency * times)
        place = radius * (waves.imag / math.cos(incline) + 1j * waves.real)
        values = _straight(rover, times)
        values[..., X], values[..., Y] = place[:3].real, place[:3].imag
        values[..., YAW] = _direction(place[1:])
        values[..., PITCH] = sway * waves[:3].real
        values[..., ROLL] = sway * waves[:3].imag
        return values

    return Route(Ground.plane(incline), 2 * math.pi / frequency, coordinates, incline)


def bumps_route(rover: Rover) -> Route:
    """At a steady height and roll, with round bumps under the right wheels only."""
    place, radius, height = np.transpose(rover.bumps.right_mm) * MM
    bumpy = Profile.through([[0, 0]], np.column_stack([place, height - radius, radius]))
    overhang = _overhang(rover)
    start, end = (place - radius).min() - overhang, (place + radius).max() + overhang

    def coordinates(times: Array) -> Array:
        values = _straight(rover, times, start)
        values[0, :, ROLL] = math.radians(rover.bumps.roll_deg)
        return values

    duration = (end - start) / (rover.body.speed_mm_s * MM)
    return Route(Ground(bumpy, Profile.plane()), duration, coordinates)


def terrain_route(rover: Rover) -> Route:
    """Along the user's profiles, with the body following their smoothed mean."""
    terrain = rover.terrain
    given = terrain.right_mm, terrain.left_mm
    sides = [np.array(own or terrain.profile_mm) * MM for own in given]
    start = min(side[0, 0] for side in sides) - _overhang(rover)
    end = max(side[-1, 0] for side in sides) + _overhang(rover)
    speed, width = rover.body.speed_mm_s * MM, rover.body.shoulder_spacing_mm * MM / 2

    def coordinates(times: Array) -> Array:
        values = _straight(rover, times, start)
        heights = np.mean([_smoothed(side, values[0, :, X], width) for side in sides], axis=0)
        heights *= speed ** np.arange(4)[:, None]
        slope = _direction(np.array([[speed], [0], [0]]) + 1j * heights[1:])
        turning = np.array([np.ones_like(times), 1j * slope[1], 1j * slope[2] - slope[1] ** 2])
        above = 1j * rover.body.height * np.exp(1j * slope[0]) * turning
        values[..., X] += above.real
        values[..., Z] = heights[:3] + above.imag
        values[..., PITCH] = -terrain.follow * slope
        values[0, :, ROLL] = math.radians(terrain.roll_deg)
        return values

    return Route(Ground(*map(Profile.through, sides)), (end - start) / speed, coordinates)


def _overhang(rover: Rover) -> float:
    """How far ahead of the body's centre, or behind it, a wheel can reach."""
    body = rover.body
    return (body.shoulder_spacing_mm + body.link_mm + body.wheel_radius_mm) * MM


def _ramp(times: Array, rate: float, start: float = 0.0) -> Array:
    return np.array([start + rate * times, np.full_like(times, rate), np.zeros_like(times)])


def _straight(rover: Rover, times: Array, start: float = 0.0) -> Array:
    values = np.zeros((3, len(times), 6))
    values[..., X] = _ramp(times, rover.body.speed_mm_s * MM, start)
    values[0, :, Z] = rover.body.height
    return values


def _direction(derivatives: np.ndarray) -> Array:
    """A heading and two derivatives, from a complex velocity and two derivatives."""
    velocity, acceleration, jerk = derivatives
    ratio = acceleration / velocity
    return np.array([np.angle(velocity), ratio.imag, (jerk / velocity - ratio**2).imag])


def _smoothed(points: Array, x: Array, width: float) -> Array:
    """A polyline's height and three derivatives, under logistic weights of scale `width`."""
    run, rise = np.diff(points, axis=0).T
    run = np.maximum(run, width * 1e-5)  # a vertical step is a very short ramp
    ends = (x[:, None] - np.array([points[:-1, 0], points[:-1, 0] + run])[:, None]) / width
    share = (1 + np.tanh(ends / 2)) / 2
    bend = share * (1 - share) / width
    ramps = np.array([width * np.logaddexp(0, ends), share, bend, bend * (1 - 2 * share) / width])
    heights = (ramps[:, 0] - ramps[:, 1]) @ (rise / run)
    heights[0] += points[0, 1]
    return heights
