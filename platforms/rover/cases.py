"""Drive the rover along a route, and check that its legs can follow."""

import math
from dataclasses import dataclass

import numpy as np

from config.errors import InputError
from platforms.dimensions import MM
from platforms.rover.position import Posture, UnreachableLeg, rover_posture
from platforms.rover.robot import LEGS, Rover, RoverBody
from platforms.rover.routes import Route, bumps_route, circle_route, slope_route, terrain_route
from platforms.rover.velocity import LegRates, leg_accelerations, leg_rates
from platforms.screws import Array

ROUTES = {
    "slope": slope_route,
    "circle": circle_route,
    "bumps": bumps_route,
    "terrain": terrain_route,
}
_MOST_SAMPLES = 5000
_JUMP = math.radians(2)


@dataclass(frozen=True, eq=False)
class RoverRun:
    name: str
    route: Route
    times: Array
    posture: Posture
    rates: LegRates
    accelerations: LegRates


def run_rover_case(rover: Rover, name: str) -> RoverRun:
    """Run one of ROUTES. Raises UnreachableLeg if a leg cannot follow the ground."""
    if name not in ROUTES:
        raise InputError(f"There is no case called {name}; use {', '.join(ROUTES)}.")
    body, route = rover.body, ROUTES[name](rover)
    times = np.linspace(0, route.duration, _samples(body, route, name))
    pose, twist, twist_rate = route.motion(times)
    try:
        posture = rover_posture(body, route.ground, pose)
        _refuse_jumps(route, times, posture)
        _refuse_overlaps(posture)
    except UnreachableLeg as error:
        error.args = (f"Case {name}: {error}",)
        raise
    accelerations = leg_accelerations(posture, twist, twist_rate)
    return RoverRun(str(name), route, times, posture, leg_rates(posture, twist), accelerations)


def _samples(body: RoverBody, route: Route, name: str) -> int:
    """Enough that no edge can pass under a wheel unseen."""
    if name in ("slope", "circle"):
        return 201
    radii = route.duration * body.speed_mm_s / body.wheel_radius_mm
    if 2 * radii > _MOST_SAMPLES:
        raise InputError(
            f"Case {name}: the route is {radii:.0f} wheel radii long; the limit is "
            f"{_MOST_SAMPLES // 2}, so study it in parts."
        )
    return min(max(201, math.ceil(8 * radii)), _MOST_SAMPLES)


def _refuse_jumps(route: Route, times: Array, posture: Posture) -> None:
    """A wheel wedged against a steep face, or leaving a tall edge, has no smooth way on.

    Halving an interval shrinks a steep change of shoulder angle, but never a jump.
    """
    ends = np.column_stack([times[:-1], times[1:]])
    angles = np.stack([posture.shoulder[:-1], posture.shoulder[1:]], axis=1)
    for _ in range(16):
        jumps = np.abs(angles[:, 1] - angles[:, 0]) > _JUMP
        steep = jumps.any(axis=1)
        if not steep.any():
            return
        ends, angles, middle = ends[steep], angles[steep], ends[steep].mean(axis=1)
        poses = route.motion(middle)[0]
        halfway = rover_posture(posture.body, route.ground, poses).shoulder
        ends = np.column_stack([ends[:, 0], middle, middle, ends[:, 1]]).reshape(-1, 2)
        angles = np.stack([angles[:, 0], halfway, halfway, angles[:, 1]], axis=1).reshape(-1, 2, 6)
    raise UnreachableLeg(
        jumps[steep][0],
        poses[0],
        "cannot follow the ground: it is too steep there, and the shoulder would have to jump. "
        "Raise body.stance_deg or body.wheel_radius_mm, or ease the ground.",
    )


def _refuse_overlaps(posture: Posture) -> None:
    hubs = posture.frames()[1][..., :3, 3]
    apart = np.linalg.norm(hubs[:, 2:] - hubs[:, :-2], axis=-1)
    clashes = np.argwhere(apart < 2 * posture.body.wheel_radius_mm * MM)
    if len(clashes):
        sample, leg = clashes[0]
        raise UnreachableLeg(
            np.isin(np.arange(len(LEGS)), [leg, leg + 2]),
            posture.pose[sample],
            "would overlap their wheels. Raise body.shoulder_spacing_mm, or ease the ground.",
        )
