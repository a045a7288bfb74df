"""Paths for the loop to play: one setpoint for each tick.

A setpoint is four joint angles, two jaw closures, the share of the robot's weight that the joints
put on g2 (0 while g1 holds, 1 while g2 does), and four torques with which they push besides.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from config.tuning.control import Tracking
from controller.links.messages import TICK_S
from planning.motion import Array, Swing

JOINTS, JAWS, SHARE, PUSH = slice(0, 4), slice(4, 6), 6, slice(7, 11)


def tick_count(seconds: float) -> int:
    return max(1, math.ceil(seconds / TICK_S - 1e-6))


def ease(share: Array) -> Array:
    """From 0 to 1, starting and ending at rest."""
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def changed(setpoint: Array, column: int | slice, value: ArrayLike) -> Array:
    result = setpoint.copy()
    result[column] = value
    return result


def ramp(start: Array, end: Array, seconds: float) -> Array:
    """An even change. `start` itself is left out, having been played already."""
    return np.linspace(start, end, tick_count(seconds) + 1)[1:]


def swung(start: Array, swing: Swing, end_angles: Array, seconds: Array) -> Array:
    """A planned swing at each of its own `seconds`, bent to run from `start` to `end_angles`."""
    done = seconds[:, None] / swing.duration
    path = np.tile(start, (len(done), 1))
    path[:, JOINTS] = (
        swing.at(seconds)[0]
        + (start[JOINTS] - swing.start_angles) * (1 - ease(2 * done))
        + (end_angles - swing.end_angles) * ease(2 * done - 1)
    )
    return path


def cautious(path: Array) -> Array:
    """The same route from rest to rest, so slowly that only gravity loads the servos."""
    travel = np.concatenate([[0], np.cumsum(abs(np.diff(path, axis=0)).max(1) + 1e-9)])
    ticks = tick_count(2 * Tracking.EASING_S + travel[-1] / Tracking.CAUTIOUS_RAD_S)
    from_either_end = np.minimum(np.arange(ticks), np.arange(ticks)[::-1]) + 0.5
    speeds = ease(from_either_end * TICK_S / Tracking.EASING_S)
    along = travel[-1] * np.cumsum(speeds) / speeds.sum()
    return np.column_stack([np.interp(along, travel, column) for column in path.T])
