"""How near a pose or a swing comes to obstacles, the pole and the robot itself."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from planning.motion import Array, Swing
from planning.problem import Problem
from planning.scene import Scene

SWEEP = math.radians(0.6)  # joint travel, summed, between the instants at which a swing is checked
SLIDE = 0.003  # and an obstacle's travel


@dataclass(frozen=True)
class Clearance:
    """Least gaps in metres: negative for an overlap, and cut off at about 0.05."""

    obstacle: float  # beyond its margin
    pole: float  # of every part but the jaws and the holder's own
    own: float  # neighbouring bodies always come within about 2 mm at their joint


def pose_clearance(
    problem: Problem, angles: ArrayLike, holder: int, holder_at: float, time: ArrayLike = 0.0
) -> Clearance:
    """The least gaps over one pose (4,) or many (..., 4)."""
    scene = Scene.of(problem)
    gaps = scene.survey(angles, holder, holder_at, time)["gap"].reshape(-1, 3)
    obstacle, pole, own = gaps.min(axis=0).tolist()
    return Clearance(obstacle + scene.padding, pole, own)


def swing_clearance(problem: Problem, swing: Swing, start_time: float = 0.0) -> Clearance:
    """The least gaps over the whole sweep of a swing that lifts off at `start_time`."""
    seconds = sweep_times(swing, max((abs(one.speed) for one in problem.obstacles), default=0.0))
    angles = swing.at(seconds)[0]
    return pose_clearance(problem, angles, swing.holder, swing.holder_at, start_time + seconds)


def sweep_times(swing: Swing, slide: float) -> Array:
    """Instants close enough to miss nothing between, among obstacles as fast as `slide`."""
    coarse = np.linspace(0.0, swing.duration, 101)
    travel = abs(np.diff(swing.at(coarse)[0], axis=0)).sum(axis=1)
    steps = np.concatenate(
        [[0.0], np.cumsum(np.maximum(travel / SWEEP + slide * coarse[1] / SLIDE, 2.0))]
    )
    even = np.interp(np.linspace(0.0, steps[-1], math.ceil(steps[-1]) + 1), steps, coarse)
    return np.sort([*even, *swing.breaks[1:-1] * swing.duration])  # accelerations peak at breaks
