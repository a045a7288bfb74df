"""Whether any stance at all has an obstacle between its grips, and what it lacks if none does."""

from dataclasses import replace

import numpy as np

from config.tuning.control import Routing
from planning.kernels.layout import GAP_UNIT
from planning.problem import Obstacle, Problem, Stance
from planning.scene import Scene
from planning.stances import gap_table, gripper_gaps, stride_steps

_, ROUGH_STEP, STEP = Routing.GRIDS_M


def best_fit(problem: Problem, obstacle: Obstacle, upright: bool, step: float) -> Stance | None:
    """The clearest stance of one posture around `obstacle`, among the problem's obstacles."""
    scene = Scene.of(problem)
    step, strides = stride_steps(problem.strides, step)
    foot = min(obstacle.outline, key=lambda corner: corner[1])[0]
    origin = foot - strides[-1] * step
    gaps = gap_table(scene, origin, step, strides[-1], strides)[:, 0 if upright else 1] * GAP_UNIT
    lower = origin + step * np.arange(len(gaps))[:, None]
    upper = lower + step * np.array(strides)
    gaps[(upper <= foot) | (lower < problem.lowest) | (upper > problem.highest)] = 0.0
    row, column = np.unravel_index(gaps.argmax(), gaps.shape)
    if gaps[row, column] <= scene.clearance:
        return None
    grips = float(lower[row, 0]), float(upper[row, column])
    return Stance(*grips[:: 1 if upright else -1])


def has_fit(problem: Problem, obstacle: Obstacle, steps: tuple[float, ...]) -> bool:
    """Whether either posture fits, on grids of these steps in turn."""
    return any(best_fit(problem, obstacle, up, step) for step in steps for up in (False, True))


def stride_needed(problem: Problem, obstacle: Obstacle, upright: bool) -> float:
    """The shortest stride at which both grippers clear `obstacle` and whatever adjoins it."""
    scene = Scene.of(problem)
    foot = min(obstacle.outline, key=lambda corner: corner[1])[0]
    ends = []
    for gripper, side in ((0 if upright else 1, -1), (1 if upright else 0, 1)):
        place, clear = foot, np.zeros(1, bool)
        while not clear.any():
            places = place + side * STEP / 2 * np.arange(1, 2001)
            near = scene.near(places.min(), places.max(), 0.0, 0.0)
            clear, place = gripper_gaps(near, gripper, places) >= scene.clearance, places[-1]
        ends.append(places[clear.argmax()])
    return float(ends[1] - ends[0])


def widest_fit(problem: Problem, obstacle: Obstacle) -> float:
    """How far out from the pole an obstacle could stand and still fit under some arch."""
    fits, too_wide = 0.0, obstacle.width
    while too_wide - fits > 2 * STEP:
        width = (fits + too_wide) / 2
        squeezed = tuple((x, y * width / obstacle.width) for x, y in obstacle.outline)
        trial = replace(obstacle, outline=squeezed)
        is_fit = has_fit(replace(problem, obstacles=(trial,)), trial, (ROUGH_STEP,))
        fits, too_wide = (width, too_wide) if is_fit else (fits, width)
    return fits
