"""Planning as the route's worker process does it."""

from dataclasses import replace

import numpy as np

from planning.kinematics import Chain
from planning.motion import Move, NoPlan, Phase, Plan
from planning.problem import Pace, Problem, Strategy

REGRIP_STEP_M = 0.02


def plan_route(problem: Problem, pace: Pace, overshoot: float, free: int | None) -> Plan | NoPlan:
    """The way to a little past the goal or, if gripper `free` is in the air, onto the pole."""
    # Imported here, so that only the worker pays for the planner's compiled kernels.
    from planning.planner import plan

    if free is not None:
        return _regrip(problem, pace, free)
    beyond = replace(problem, goal=problem.goal + problem.direction * overshoot)
    found = plan(beyond, pace, Strategy.OPTIMAL)
    return found if isinstance(found, Plan) else plan(problem, pace, Strategy.OPTIMAL)


def _regrip(problem: Problem, pace: Pace, free: int) -> Plan | NoPlan:
    """One move from the middle of a swing: back to the last grip, or else to the nearest."""
    from planning.planner import plan_swing

    holder, angles = 1 - free, problem.start_angles
    assert angles is not None
    holder_at, last = problem.start[holder], problem.start[free]
    strides = np.arange(problem.strides[1], problem.strides[0] - 1e-9, -REGRIP_STEP_M)
    hovering = Chain.of(problem.robot).free_grip(angles, holder, holder_at)[0]
    places = sorted(
        holder_at + np.concatenate([strides, -strides]), key=lambda x: abs(x - hovering)
    )
    span = np.copysign(np.clip(abs(last - holder_at), *problem.strides), last - holder_at)
    loosen_s, clamp_s = problem.jaw_times(pace)
    lift_s = problem.start_time + loosen_s
    for place in map(float, (holder_at + span, *places)):
        if not problem.lowest <= place <= problem.highest:
            continue
        swing = plan_swing(problem, holder, holder_at, angles, place, Pace.PAPER, lift_s)
        if not isinstance(swing, NoPlan):
            phases = (
                Phase("loosen", problem.start_time, loosen_s),
                Phase("curl", lift_s, swing.duration / 2),
                Phase("stride", lift_s + swing.duration / 2, swing.duration / 2),
                Phase("clamp", lift_s + swing.duration, clamp_s),
            )
            move = Move(free, last, place, phases, swing, problem.clearance)
            return Plan(problem.start, angles, problem.start_time, (move,))
    return NoPlan("the open gripper has no clear way back onto the pole")
