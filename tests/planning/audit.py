"""Check a whole plan from its rows alone, with the oracle's kinematics and dynamics."""

from itertools import groupby

import numpy as np
import shapely

from tests.planning.oracle import HeldRobot

SEAT = 2e-4  # metres, and radians
CHECKED_EVERY = np.radians(1.5)  # of summed joint travel


def faults(problem, rows):
    """The names of the rules that rows of [t, j0..j3 in radians, g1, g2] break."""
    robot, rows, broken = problem.robot, np.asarray(rows), set()
    t, jaws, servo = rows[:, 0], rows[:, 5:], robot.servo
    held = [HeldRobot(robot, holder) for holder in (0, 1)]
    jaw_speed = abs(np.diff(jaws, axis=0)).max(axis=1) / np.diff(t) * servo.jaw_travel_deg
    rules = {
        "timing": np.diff(t).min() > 0 and np.diff(t).max() <= 0.02,
        "let go": ((jaws[1:] == 1) & (jaws[:-1] == 1)).any(axis=1).all(),
        "joint limit": np.degrees(abs(rows[:, 1:5])).max() <= robot.gait.joint_limit_deg + 1e-3,
        "jaw speed": jaw_speed.max() <= 0.801 * servo.no_load_speed_deg_s,
    }
    grips, first = [problem.start.g1, problem.start.g2], 0
    # Each run of rows has one holder; where both grip, g1 stands for them.
    for holder, run in groupby((np.minimum(jaws[1:, 0], jaws[:-1, 0]) < 1).astype(int)):
        last = first + len(list(run))
        part, first = rows[first : last + 1], last
        broken |= _seats(problem, held[holder], holder, grips, part)
        broken |= _contacts(problem, held[holder], grips[holder], part)
        broken |= _loads(problem, held[holder], part)
        grips = held[holder].grips(part[-1, 1:5], grips[holder])[0, :, 0].tolist()
    past = problem.direction * (np.array(grips) - problem.goal)
    rules["goal"] = past.min() > -SEAT and (jaws[-1] == 1).all()
    return broken | {name for name, kept in rules.items() if not kept}


def _seats(problem, held, holder, grips, rows):
    engaged = rows[:, 6 - holder] > 0
    x, y, tilt = held.grips(rows[:, 1:5], grips[holder])[:, 1 - holder].T
    stride, (shortest, longest) = abs(x - grips[holder])[engaged], problem.strides
    rules = {
        "start": abs(x[0] - grips[1 - holder]) < SEAT,
        "seat": max(abs(y[engaged]).max(), abs(tilt[engaged]).max()) < SEAT,
        "drag": (abs(np.diff(x))[engaged[1:] & engaged[:-1]] < SEAT).all(),
        "stride": shortest - SEAT < stride.min() and stride.max() < longest + SEAT,
        "off the pole": problem.lowest - SEAT < x[-1] < problem.highest + SEAT,
    }
    return {name for name, kept in rules.items() if not kept}


def _contacts(problem, held, at, rows):
    slide = max((abs(one.speed) for one in problem.obstacles), default=0.0)
    steps = abs(np.diff(rows[:, 1:5], axis=0)).sum(axis=1) / CHECKED_EVERY
    steps = np.r_[0, np.cumsum(steps + np.diff(rows[:, 0]) * (slide / 0.002 + 0.1))]
    even = np.linspace(0, steps[-1], int(steps[-1]) + 2)
    t, *angles = (np.interp(even, steps, column) for column in rows[:, :5].T)
    angles = np.transpose(angles)
    corners = held.corners(angles, at)
    solid = [name != "jaws" for _, name, _ in held.parts]
    broken = {"pole"} if corners[:, solid, :, 1].min() < -SEAT else set()
    broken |= {"itself"} if held.own_gaps(angles).min() <= 0 else set()
    for obstacle in problem.obstacles:
        shape = shapely.Polygon(obstacle.outline)
        shapely.prepare(shape)
        parts = shapely.polygons(corners - np.outer(t, (obstacle.speed, 0))[:, None, None])
        if shapely.dwithin(shape, parts, problem.clearance + obstacle.margin - SEAT).any():
            broken.add("obstacle")
    return broken


def _loads(problem, held, rows):
    t, q = rows[:, :1], rows[:, 1:5]
    slopes = np.diff(q, axis=0) / np.diff(t, axis=0)
    accelerations = 2 * np.diff(slopes, axis=0) / (t[2:] - t[:-2])
    speeds, loose = (slopes[1:] + slopes[:-1]) / 2, rows[1:-1, 5:].min(axis=1) < 1
    if not loose.any():
        return set()
    shares = held.shares(q[1:-1][loose], speeds[loose], accelerations[loose], problem.grip_margin)
    return {"load"} if shares.max() > problem.load_limit + 0.01 else set()
