"""Refuse a start that the robot cannot be in."""

import numpy as np

from config.errors import InputError
from planning.moves import held_gap
from planning.planner import start_of
from planning.problem import Problem
from planning.scene import Scene


def check_start(problem: Problem, source: object) -> None:
    """Raise InputError, blaming the scenario file `source`, if the start is impossible."""
    start, angles = problem.start, start_of(problem).angles
    grips = f"start.g1_mm = {start.g1 * 1e3:g} and start.g2_mm = {start.g2 * 1e3:g}"
    limit = np.radians(problem.robot.gait.joint_limit_deg)
    if not (abs(angles) <= limit).all():
        raise InputError(
            f"{source}: the robot's links and joints cannot seat both grippers at {grips}; "
            "change the stride between them."
        )
    gap, owner = held_gap(Scene.of(problem), angles, 0, start.g1, 0.0, 0.0)
    if gap < problem.clearance - 1e-9 and owner >= 0:
        where = f"{-gap * 1e3:.1f} mm inside" if gap < 0 else f"only {gap * 1e3:.1f} mm from"
        raise InputError(
            f"{source}: {grips} put the robot {where} obstacle[{owner + 1}]; move the start or "
            f"the obstacle until they are {problem.clearance * 1e3:g} mm apart."
        )
