"""Frames and loads of the planar chain. Tests hold them to `kinematics` and `dynamics`."""

import math
from typing import Any

from native.kernel import kernel
from planning.kernels.layout import LOADS, MOMENT, PULL, RESTING_MOMENT, RESTING_SLIDE, SLIDE


@kernel
def place(robot: Any, holder_at: float) -> None:
    """Fill `frames` from the angles in `state`."""
    frames, q = robot.frames, robot.state[0]
    heading = robot.seated_heading
    if robot.holder == 1:
        heading += math.pi - q[0] - q[1] - q[2] - q[3]
    x = y = 0.0
    for body in range(5):
        cos, sin = math.cos(heading), math.sin(heading)
        frames[body, 0], frames[body, 1], frames[body, 2], frames[body, 3] = x, y, cos, sin
        if body < 4:
            heading += q[body] - (math.pi if body == 0 else 0.0)
        if 0 < body < 4:
            x += robot.links[body - 1] * cos
            y += robot.links[body - 1] * sin
    x = holder_at + robot.joint_offset[0] - frames[4 * robot.holder, 0]
    y = robot.joint_offset[1] - frames[4 * robot.holder, 1]
    for body in range(5):
        frames[body, 0] += x
        frames[body, 1] += y


@kernel
def carry(robot: Any) -> None:
    """Fill `loads` from `frames` and `state`, by Newton and Euler's equations."""
    frames, loads = robot.frames, robot.loads
    sign = 1.0 - 2.0 * robot.holder
    for i in range(LOADS):
        loads[i] = 0.0
    held = 4 * robot.holder
    heel = frames[held, 0] - robot.joint_offset[0] - robot.heel
    x, y = _centre(robot, held)
    resting_moment = robot.mass[held] * ((x - heel) * robot.gravity[1] - y * robot.gravity[0])
    weight, force, moment = -robot.mass[held] * robot.gravity[0], 0.0, 0.0
    standing_off = weight * y  # the moment that its weight would have on an upright pole
    spin = spin_rate = ax = ay = 0.0  # of the body, and of its joint nearer the holder
    for out in range(4):
        joint = 3 - out if robot.holder else out
        body = joint if robot.holder else joint + 1
        spin += sign * robot.state[1, joint]
        spin_rate += sign * robot.state[2, joint]
        x, y = _centre(robot, body)
        rx, ry = x - frames[joint + 1, 0], y - frames[joint + 1, 1]
        fx = robot.mass[body] * (ax - spin_rate * ry - spin * spin * rx)
        fy = robot.mass[body] * (ay + spin_rate * rx - spin * spin * ry)
        force += fx
        moment += y * fx - (x - heel) * fy - robot.inertia[body] * spin_rate
        weight -= robot.mass[body] * robot.gravity[0]
        resting_moment += robot.mass[body] * ((x - heel) * robot.gravity[1] - y * robot.gravity[0])
        standing_off -= robot.mass[body] * y * robot.gravity[0]
        for back in range(out + 1):
            bearer = 3 - back if robot.holder else back
            rx, ry = x - frames[bearer + 1, 0], y - frames[bearer + 1, 1]
            loads[bearer] += sign * (rx * fy - ry * fx + robot.inertia[body] * spin_rate)
            turning = ry * robot.gravity[0] - rx * robot.gravity[1]
            loads[4 + bearer] += sign * robot.mass[body] * turning
        if out < 3:
            ahead = joint if robot.holder else joint + 2
            rx = frames[ahead, 0] - frames[joint + 1, 0]
            ry = frames[ahead, 1] - frames[joint + 1, 1]
            ax -= spin_rate * ry + spin * spin * rx
            ay += spin_rate * rx - spin * spin * ry
    for joint in range(4):
        loads[joint] += loads[4 + joint] + robot.armature * robot.state[2, joint]
        loads[joint] /= robot.stall_torque
        loads[4 + joint] /= robot.stall_torque
    robot.moment = resting_moment + moment
    # A pole that leans sideways twists the grip, which on a round one uses up friction too.
    around = robot.grip[4] * standing_off
    robot.force = math.sqrt((weight + force) ** 2 + around**2)
    resting_force = math.sqrt(weight**2 + around**2)
    loads[PULL] = force / robot.grip_margin
    loads[MOMENT], loads[SLIDE] = _grip_shares(robot, robot.force, robot.moment)
    loads[RESTING_MOMENT], loads[RESTING_SLIDE] = _grip_shares(robot, resting_force, resting_moment)


@kernel
def _centre(robot: Any, body: int) -> tuple[float, float]:
    frames, u, v = robot.frames, robot.centre[body, 0], robot.centre[body, 1]
    cos, sin = frames[body, 2], frames[body, 3]
    return frames[body, 0] + cos * u - sin * v, frames[body, 1] + sin * u + cos * v


@kernel
def _grip_shares(robot: Any, force: float, moment: float) -> tuple[float, float]:
    pressing = robot.grip[2] + max(moment, robot.grip[3])
    return moment * robot.grip[0], force / pressing * robot.grip[1]


@kernel
def turns_with(robot: Any, body: int, joint: int) -> float:
    """How fast `body` turns for a unit speed of `joint`: 1, 0 or -1."""
    return (1.0 if body > joint else 0.0) - robot.holder
