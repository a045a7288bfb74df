"""Paths for the loop to play: one setpoint for each tick.

A setpoint is four joint angles, two jaw closures, the share of the robot's weight that the joints
put on g2 (0 while g1 holds, 1 while g2 does), and four torques with which they push besides.
"""

import numpy as np
from numpy.typing import ArrayLike

from config.tuning.control import Tracking
from planning.motion import TICK_S, Array, ease, interpolated, tick_count

JOINTS, JAWS, SHARE, PUSH = slice(0, 4), slice(4, 6), 6, slice(7, 11)


def changed(setpoint: Array, column: int | slice, value: ArrayLike) -> Array:
    result = setpoint.copy()
    result[column] = value
    return result


def ramp(start: Array, end: Array, seconds: float) -> Array:
    """An even change. `start` itself is left out, having been played already."""
    return np.linspace(start, end, tick_count(seconds) + 1)[1:]


def cautious(path: Array) -> Array:
    """The same route from rest to rest, so slowly that only gravity loads the servos.

    A stretch that was slower still, as when the robot feels its way, keeps its own speed.
    """
    steps = abs(np.diff(path, axis=0)).max(1).clip(Tracking.CAUTIOUS_RAD_S * TICK_S)
    travel = np.concatenate([[0], np.cumsum(steps)])
    ticks = tick_count(2 * Tracking.EASING_S + travel[-1] / Tracking.CAUTIOUS_RAD_S)
    from_either_end = np.minimum(np.arange(ticks), np.arange(ticks)[::-1]) + 0.5
    speeds = ease(from_either_end * TICK_S / Tracking.EASING_S)
    along = travel[-1] * np.cumsum(speeds) / speeds.sum()
    return interpolated(along, travel, path)
