"""The largest boxes that the robot can cross, by posture: the paper's Figure 24."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from planning import fit
from planning.motion import Move
from planning.moves import Mover, Step
from planning.planner import start_of
from planning.problem import Obstacle, Pace, Problem, Stance

PAPER_HEIGHT, PAPER_WIDTH = 0.135, 0.155  # the largest that the paper's robot crossed, singly
RESOLUTION = 0.001
BOTTOM = 10.0  # far from both ends of the pole


def crossable_height(problem: Problem, width: float, upright: bool) -> float:
    """The height of the tallest box this wide that can be crossed upward; 0 if none can.

    The posture is the one held with the box between the grips. The problem gives only the
    robot and its limits.
    """
    heights = range(round(problem.strides[1] / RESOLUTION))
    fits = _tallest_fit(problem, width, upright, heights, fit.ROUGH_STEP)
    fits = _tallest_fit(problem, width, upright, range(fits, fits + 4), fit.STEP)
    lower_by = 1
    while fits > 0 and not _can_cross(_with_box(problem, fits * RESOLUTION, width), upright):
        fits, lower_by = fits - lower_by, 2 * lower_by
    return max(fits, 0) * RESOLUTION


def _tallest_fit(problem: Problem, width: float, upright: bool, heights: range, step: float) -> int:
    """The last of `heights` that some stance on a grid of `step` spans, or else the first."""

    def is_too_tall(height: int) -> bool:
        trial = _with_box(problem, height * RESOLUTION, width)
        return fit.best_fit(trial, trial.obstacles[0], upright, step) is None

    return heights[bisect_left(heights, True, lo=1, key=is_too_tall) - 1]


def _with_box(problem: Problem, height: float, width: float) -> Problem:
    return replace(problem, obstacles=(Obstacle.box(BOTTOM, height, width),), highest=2 * BOTTOM)


def _can_cross(problem: Problem, upright: bool) -> bool:
    """Whether one flip gets into the best stance around the box, and another out of it."""
    across = fit.best_fit(problem, problem.obstacles[0], upright, fit.STEP)
    if across is None:
        return False
    mover = Mover(problem, Pace.PAPER, start_of(replace(problem, start=across)))
    upper = int(upright)
    strides = np.linspace(*problem.strides[::-1], 4)[:-1].tolist()

    def flips(before: Stance, gripper: int, target: float) -> bool:
        start = start_of(replace(problem, start=before))
        return isinstance(mover.make(start, Step(gripper, target)), Move)

    arrivals = [across.moved(upper, across.lower - stride) for stride in strides]
    if not any(flips(before, upper, across.upper) for before in arrivals):
        return False
    return any(flips(across, 1 - upper, across.upper + stride) for stride in strides)
