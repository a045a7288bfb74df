"""Signed gaps from the robot's parts to obstacles, the pole and one another, with their slopes."""

import math
from typing import Any

from native.kernel import kernel
from planning.kernels.layout import LOADS, MAX_CONTACTS, OBSTACLE, OWN, POLE, PULL, RESTING_MOMENT
from planning.kernels.mechanics import carry, place, turns_with

Witness = tuple[float, float, float, float, float]


@kernel
def survey(robot: Any, pieces: Any, poses: Any) -> None:
    """Measure each pose's least gaps and worst loads."""
    for index in range(len(poses)):
        pose = poses[index]
        for order in range(3):
            pose.gap[order] = robot.sight[order]
            for joint in range(4):
                robot.state[order, joint] = pose.state[order, joint]
        place(robot, pose.holder_at)
        find_contacts(robot, pieces, pose.time)
        pose.owner, pose.play = -1, math.pi
        for contact in range(robot.contact_count):
            kind = robot.contact_kind[contact]
            if kind == OWN and robot.contact_owner[contact] > 1:
                pose.play = min(pose.play, robot.contact_gap[contact] / leverage(robot, contact))
            if robot.contact_gap[contact] < pose.gap[kind]:
                pose.gap[kind] = robot.contact_gap[contact]
                if kind == OBSTACLE:
                    pose.owner = robot.contact_owner[contact]
        carry(robot)
        pose.force, pose.moment = robot.force, robot.moment
        pose.load = pose.holding = 0.0
        for load in range(PULL, RESTING_MOMENT):
            pose.load = max(pose.load, robot.loads[load])
        for load in range(RESTING_MOMENT, LOADS):
            pose.holding = max(pose.holding, robot.loads[load])
        for joint in range(4):
            effort, rate = robot.loads[joint], robot.state[1, joint] / robot.no_load_speed
            pose.load = max(max(pose.load, abs(effort + rate)), max(abs(effort), abs(rate)))
            pose.holding = max(pose.holding, abs(robot.loads[4 + joint]))
            pose.torque[joint] = effort * robot.stall_torque


@kernel
def find_contacts(robot: Any, pieces: Any, time: float) -> None:
    """List every gap within `sight`, for the pose in `frames`."""
    low, high = _place_parts(robot)
    robot.contact_count = 0
    held = 4 * robot.holder
    for part in range(robot.part_count):
        if robot.body[part] != held and not robot.straddles[part]:
            for corner in range(4):
                x, y = robot.corners[part, corner, 0], robot.corners[part, corner, 1]
                if y < robot.sight[POLE]:
                    note(robot, POLE, (y, x, y, 0.0, 1.0), robot.body[part], held, 0.0, -1)
    for pair in range(robot.pair_count):
        part, other = robot.pairs[pair, 0], robot.pairs[pair, 1]
        dx = robot.middles[part, 0] - robot.middles[other, 0]
        dy = robot.middles[part, 1] - robot.middles[other, 1]
        within = robot.box[part, 4] + robot.box[other, 4] + robot.sight[OWN]
        if dx * dx + dy * dy < within * within:
            body = robot.body[other]
            shape = robot.corners[other], robot.normals[body], 4
            found = _gap(robot, int(part), shape, 0.0, robot.sight[OWN])
            if found[0] < robot.sight[OWN]:
                note(robot, OWN, found, robot.body[part], body, 0.0, body - robot.body[part])
    for index in range(len(pieces)):
        piece = pieces[index]
        shift, sight = piece.speed * time, robot.sight[OBSTACLE] + piece.margin
        if piece.bottom + shift - sight > high or piece.top + shift + sight < low:
            continue
        for part in range(robot.part_count):
            x, within = robot.middles[part, 0] - shift, robot.box[part, 4] + sight
            beside = piece.bottom - within < x and x < piece.top + within
            tested = robot.bodies >> robot.body[part] & 1
            if tested and beside and robot.middles[part, 1] < piece.width + within:
                shape = piece.corners, piece.normals, piece.count
                gap, x, y, nx, ny = _gap(robot, part, shape, shift, sight)
                if gap < sight:
                    found = gap - piece.margin, x, y, nx, ny
                    note(robot, OBSTACLE, found, robot.body[part], held, piece.speed, piece.owner)


@kernel
def note(
    robot: Any, kind: int, found: Witness, body: int, other: int, speed: float, owner: int
) -> None:
    """Add a contact between two bodies. The holder stands in for whatever is not the robot."""
    gap, x, y, nx, ny = found
    contact = robot.contact_count
    if contact < MAX_CONTACTS:
        robot.contact_count += 1
    else:  # keep the nearest
        contact = 0
        for candidate in range(MAX_CONTACTS):
            if robot.contact_gap[candidate] > robot.contact_gap[contact]:
                contact = candidate
        if gap > robot.contact_gap[contact]:
            return
    robot.contact_kind[contact], robot.contact_owner[contact] = kind, owner
    robot.contact_gap[contact] = gap
    for joint in range(4):
        lever = (x - robot.frames[joint + 1, 0]) * ny - (y - robot.frames[joint + 1, 1]) * nx
        turn = turns_with(robot, body, joint) - turns_with(robot, other, joint)
        robot.contact_slope[contact, joint] = turn * lever
    robot.contact_slope[contact, 4] = -nx * speed


@kernel
def leverage(robot: Any, contact: int) -> float:
    """The most that a radian of any one joint changes a contact's gap."""
    most = 1e-9
    for joint in range(4):
        most = max(most, abs(robot.contact_slope[contact, joint]))
    return most


@kernel
def _place_parts(robot: Any) -> tuple[float, float]:
    """Fill `middles`, `corners` and `normals`; return the robot's extent along the pole."""
    for body in range(5):
        nx, ny = robot.frames[body, 3], -robot.frames[body, 2]
        for side in range(4):
            robot.normals[body, side, 0], robot.normals[body, side, 1] = nx, ny
            nx, ny = -ny, nx
    low, high = math.inf, -math.inf
    for part in range(robot.part_count):
        body = robot.body[part]
        cos, sin = robot.frames[body, 2], robot.frames[body, 3]
        x = robot.frames[body, 0] + cos * robot.box[part, 0] - sin * robot.box[part, 1]
        y = robot.frames[body, 1] + sin * robot.box[part, 0] + cos * robot.box[part, 1]
        robot.middles[part, 0], robot.middles[part, 1] = x, y
        low, high = min(low, x - robot.box[part, 4]), max(high, x + robot.box[part, 4])
        for corner in range(4):
            u = robot.box[part, 2] if corner == 1 or corner == 2 else -robot.box[part, 2]
            v = robot.box[part, 3] if corner >= 2 else -robot.box[part, 3]
            robot.corners[part, corner, 0] = x + cos * u - sin * v
            robot.corners[part, corner, 1] = y + sin * u + cos * v
    return low, high


@kernel
def _gap(robot: Any, part: int, shape: tuple[Any, Any, int], shift: float, sight: float) -> Witness:
    """The gap from a convex polygon to a part, a point on it, and the direction that widens it.

    Where they overlap, the gap is minus the shortest way out.
    """
    corners, normals, count = shape
    body = robot.body[part]
    cos, sin = robot.frames[body, 2], robot.frames[body, 3]
    cx, cy = robot.middles[part, 0] - shift, robot.middles[part, 1]
    half_u, half_v = robot.box[part, 2], robot.box[part, 3]
    widest = (-math.inf, 0.0, 0.0, 0.0, 0.0)  # the best separating axis
    nearest = (math.inf, 0.0, 0.0, 0.0, 0.0)
    for edge in range(count):
        nx, ny = normals[edge, 0], normals[edge, 1]
        u = math.copysign(half_u, -(nx * cos + ny * sin))
        v = math.copysign(half_v, -(ny * cos - nx * sin))
        x, y = cx + cos * u - sin * v, cy + sin * u + cos * v
        dx, dy = x - corners[edge, 0], y - corners[edge, 1]
        found = (dx * nx + dy * ny, x + shift, y, nx, ny)
        if found[0] >= sight:
            return found
        if found[0] > widest[0]:
            widest = found
        end = edge + 1 if edge + 1 < count else 0
        past = (y - corners[end, 1]) * nx - (x - corners[end, 0]) * ny
        if found[0] > 0 and found[0] < nearest[0] and dy * nx - dx * ny >= 0 and past <= 0:
            nearest = found
    for side in range(4):
        nx, ny = robot.normals[body, side, 0], robot.normals[body, side, 1]
        least, deepest = math.inf, 0
        for corner in range(count):
            along = (corners[corner, 0] - cx) * nx + (corners[corner, 1] - cy) * ny
            if along < least:
                least, deepest = along, corner
        least -= half_u if side & 1 else half_v
        if least > widest[0]:
            widest = (least, corners[deepest, 0] + shift, corners[deepest, 1], -nx, -ny)
    if widest[0] <= 0 or widest[0] >= sight:
        return widest
    for corner in range(count):
        x, y = corners[corner, 0], corners[corner, 1]
        u, v = (x - cx) * cos + (y - cy) * sin, (y - cy) * cos - (x - cx) * sin
        u, v = min(max(u, -half_u), half_u) - u, min(max(v, -half_v), half_v) - v
        gap = math.sqrt(u * u + v * v)
        if gap > 0 and gap < nearest[0]:
            nearest = (gap, x + shift, y, (cos * u - sin * v) / gap, (sin * u + cos * v) / gap)
    return nearest
