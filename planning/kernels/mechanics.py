"""Frames and loads of the planar chain. Tests hold them to `kinematics` and `dynamics`."""

import math
from typing import Any

from native.kernel import kernel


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
    for i in range(9):
        loads[i] = 0.0
    spin = spin_rate = ax = ay = 0.0  # of the body, and of its joint nearer the holder
    for out in range(4):
        joint = 3 - out if robot.holder else out
        body = joint if robot.holder else joint + 1
        spin += sign * robot.state[1, joint]
        spin_rate += sign * robot.state[2, joint]
        x, y, cos, sin = frames[body, 0], frames[body, 1], frames[body, 2], frames[body, 3]
        x += cos * robot.centre[body, 0] - sin * robot.centre[body, 1]
        y += sin * robot.centre[body, 0] + cos * robot.centre[body, 1]
        rx, ry = x - frames[joint + 1, 0], y - frames[joint + 1, 1]
        fx = robot.mass[body] * (ax - spin_rate * ry - spin * spin * rx)
        fy = robot.mass[body] * (ay + spin_rate * rx - spin * spin * ry)
        loads[8] += fx / robot.grip_margin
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


@kernel
def turns_with(robot: Any, body: int, joint: int) -> float:
    """How fast `body` turns for a unit speed of `joint`: 1, 0 or -1."""
    return (1.0 if body > joint else 0.0) - robot.holder
