"""Timed joint paths from rest to rest: straight slides of the free seal, and swings."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from platforms.dimensions import MM
from platforms.screws import Array, inverse, link_motion, spatial_jacobian
from platforms.wall.clearance import Boxes, spare_room
from platforms.wall.kinematics import IN_PLANE, joint_angles, planar_pose
from platforms.wall.robot import WallClimber

SLIDE_SAMPLES = 41
TURN_SAMPLES = 121
_VIA_POINTS = np.array(list(itertools.product(np.linspace(-0.9, 0.9, 7), repeat=3)))
_FINE_CHECKS = 12  # via points given the full check before the search gives up

Seals = tuple[Array, Array]  # the free module's world pose, before and after
Sides = tuple[bool, bool]  # whether it is then ahead of the other


@dataclass(frozen=True, eq=False)
class JointPath:
    times: Array
    angles: Array
    rates: Array
    accelerations: Array


def slide(
    robot: WallClimber, start: Array, end: Array, ahead: bool, speed: float = math.inf
) -> JointPath:
    """Move the free seal straight between two parallel poses, at no more than `speed` m/s."""
    share, rate, acceleration = _minimum_jerk(SLIDE_SAMPLES)
    angles = joint_angles(robot, start + share[..., None] * (end - start), ahead)
    jacobian = spatial_jacobian(robot.chain.twists, angles)
    twist = np.append((end - start)[:2, 3], 0.0)
    undo = np.linalg.inv(jacobian[:, IN_PLANE])
    rates = rate * (undo @ twist)
    drift = link_motion(jacobian.mT, rates, np.zeros(3))[1][:, -1, IN_PLANE]
    accelerations = np.einsum("nij,nj->ni", undo, acceleration * twist - drift)
    least_time = float(rate.max() * np.linalg.norm(twist)) / speed
    return _timed(robot, angles, rates, accelerations, least_time)


def can_land(
    robot: WallClimber, solids: Boxes, anchor: Array, seal: Array, ahead: bool
) -> NDArray[np.bool_]:
    """Whether the free module can go straight down to, or up from, each world pose `seal`."""
    lifted = np.linspace(0, robot.gait.lift_mm * MM, 6)
    poses = (inverse(anchor) @ seal)[..., None, :, :] @ planar_pose(0.0, lifted)
    angles = joint_angles(robot, poses, ahead)
    return spare_room(robot, solids, anchor[..., None, :, :], angles, lifted).min(axis=-1) >= 0


def swing(
    robot: WallClimber, solids: Boxes, anchor: Array, seals: Seals, ahead: Sides
) -> JointPath | None:
    """Lift the free module from the first of two world poses and set it down at the second.

    Returns None if no clear path is found.
    """
    start, end = (inverse(anchor) @ seal for seal in seals)
    raised = planar_pose(0.0, robot.gait.lift_mm * MM)
    up = slide(robot, start, start @ raised, ahead[0])
    down = slide(robot, end @ raised, end, ahead[1])
    lifted = _minimum_jerk(SLIDE_SAMPLES)[0][:, 0] * robot.gait.lift_mm * MM
    lifts = np.array([up.angles, down.angles[::-1]])
    if spare_room(robot, solids, anchor, lifts, lifted).min() < 0:
        return None
    route = _route(robot, solids, anchor, up.angles[-1], down.angles[0])
    if route is None:
        return None
    share, rate, acceleration = _minimum_jerk(TURN_SAMPLES)
    turns = [
        _timed(robot, a + share * (b - a), rate * (b - a), acceleration * (b - a))
        for a, b in itertools.pairwise(route)
    ]
    return _joined([up, *turns, down])


def _route(
    robot: WallClimber, solids: Boxes, anchor: Array, start: Array, end: Array
) -> list[Array] | None:
    """The shortest clear route that is straight in joint space, or bends at one lattice point."""

    def clear(a: Array, b: Array) -> bool:
        # No point moves more than the clearance between samples, so none can touch in between.
        reach = robot.span + robot.module.half_length_mm * MM
        count = math.ceil(np.abs(b - a).sum() * reach / (robot.gait.clearance_mm * MM)) + 1
        return bool(spare_room(robot, solids, anchor, np.linspace(a, b, count)).min() >= 0)

    if clear(start, end):
        return [start, end]
    vias = _VIA_POINTS * math.radians(robot.joints.limit_deg)
    for share in (0, 0.9, 0.5, 0.75, 0.25, 0.97, 0.82, 0.62, 0.37, 0.12):
        poses = vias + share * (np.array([start, end])[:, None] - vias)
        vias = vias[spare_room(robot, solids, anchor, poses).min(axis=0) >= 0]
    lengths = np.linalg.norm(vias - start, axis=1) + np.linalg.norm(vias - end, axis=1)
    for via in vias[np.argsort(lengths)[:_FINE_CHECKS]]:
        if clear(start, via) and clear(via, end):
            return [start, via, end]
    return None


def _minimum_jerk(samples: int) -> tuple[Array, Array, Array]:
    """Progress from 0 to 1 in unit time, and its two derivatives, as columns."""
    t = np.linspace(0, 1, samples)[:, None]
    return t**3 * (10 - 15 * t + 6 * t**2), 30 * (t * (1 - t)) ** 2, 60 * t * (1 - t) * (1 - 2 * t)


def _timed(
    robot: WallClimber, angles: Array, rates: Array, accelerations: Array, least_time: float = 1e-3
) -> JointPath:
    """Stretch a path of unit duration to the quickest that the joints allow."""
    for_speed = np.degrees(np.abs(rates).max()) / robot.joints.speed_deg_s
    squared = np.degrees(np.abs(accelerations).max()) / robot.joints.acceleration_deg_s2
    duration = max(least_time, for_speed, math.sqrt(squared))
    times = np.linspace(0, duration, len(angles))
    return JointPath(times, angles, rates / duration, accelerations / duration**2)


def _joined(paths: list[JointPath]) -> JointPath:
    starts = np.cumsum([0, *(path.times[-1] for path in paths[:-1])])
    blocks = [
        np.column_stack([start + path.times, path.angles, path.rates, path.accelerations])
        for start, path in zip(starts, paths, strict=True)
    ]
    rows = np.concatenate([blocks[0][:1], *(block[1:] for block in blocks)])
    return JointPath(rows[:, 0], *np.split(rows[:, 1:], 3, axis=1))
