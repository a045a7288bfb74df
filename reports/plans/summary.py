"""A plan as the JSON object and the tables that `pcrobot plan` prints."""

import numpy as np

from config.robot import GRIPPERS
from config.scenario import Scenario
from planning.motion import Move, NoPlan, Plan
from planning.problem import Pace, Problem, Strategy
from planning.scene import SIGHT
from platforms.pole.crossings import Crossing, crossings
from reports.tables import Description, Result, titled_table
from runtime.check.assessment import flight_s


def as_json(problem: Problem, plan: Plan | NoPlan) -> Result:
    if isinstance(plan, NoPlan):
        return {
            "feasible": False,
            "reason": plan.reason,
            "obstacle": None if plan.obstacle is None else plan.obstacle + 1,
            "duration_s": 0.0,
            "moves": [],
            "crossings": [],
            "trajectory": [],
        }
    rows = plan.rows()
    rows[:, 1:5] = np.degrees(rows[:, 1:5])
    return {
        "feasible": True,
        "duration_s": round(plan.duration, 6),
        "speed_mm_s": _mm(climb_speed(plan)),
        "moves": [_move(move) for move in plan.moves],
        "crossings": list(map(_crossing, crossings(problem, plan))),
        "trajectory": rows.round(6).tolist(),
    }


def with_flight_time(
    problem: Problem, plan: Plan | NoPlan, scenario: Scenario, pace: Pace, strategy: object
) -> Result:
    """The controller keeps more room than a bare plan does, slows swings, and tests each grip."""
    is_foreseeable = isinstance(plan, Plan) and strategy == Strategy.OPTIMAL
    seconds = flight_s(problem.robot, scenario, pace) if is_foreseeable else None
    return as_json(problem, plan) | {"flight_s": seconds}


def climb_speed(plan: Plan) -> float:
    """How fast the upper grip moves along the pole, on average."""
    return abs(plan.end.upper - plan.start.upper) / plan.duration if plan.moves else 0.0


def describe(problem: Problem, plan: Plan) -> Description:
    if not plan.moves:
        yield "Both grippers are past the goal already."
        return
    yield titled_table(
        "Moves",
        ("move", "gripper", "from mm", "to mm", "starts s", "waits s", "swings s", "clears mm"),
        (
            (
                f"{number} {'flip' if move.is_flip else 're-seat'}",
                GRIPPERS[move.gripper],
                f"{move.origin * 1e3:.1f}",
                f"{move.target * 1e3:.1f}",
                f"{move.start:.2f}",
                f"{move.phase('loosen').start - move.start:.2f}",
                f"{move.swing.duration:.2f}",
                f"{move.clearance * 1e3:.0f}" + ("+" if move.clearance >= SIGHT else ""),
            )
            for number, move in enumerate(plan.moves, 1)
        ),
    )
    if found := [_crossing(crossing) for crossing in crossings(problem, plan)]:
        crossed = []
        for one in found:
            names = (one[key] for key in ("obstacle", "move", "mode"))
            sizes = (f"{one[key]:.1f}" for key in ("gap_mm", "stride_mm", "critical_distance_mm"))
            window = " to ".join(f"{speed:.1f}" for speed in one.get("speed_window_mm_s", ()))
            crossed.append((*names, *sizes, window))
        titles = "obstacle", "move", "mode", "gap mm", "stride mm", "critical mm", "window mm/s"
        yield titled_table("Crossings", titles, crossed)
    count = f"{len(plan.moves)} move{'s' if len(plan.moves) > 1 else ''}"
    yield f"{count} in {plan.duration:.1f} s: {climb_speed(plan) * 1e3:.1f} mm/s."


def _move(move: Move) -> Result:
    return {
        "gripper": GRIPPERS[move.gripper],
        "kind": "flip" if move.is_flip else "re-seat",
        "from_mm": _mm(move.origin),
        "to_mm": _mm(move.target),
        "clearance_mm": _mm(move.clearance),
        "phases": [
            {
                "name": phase.name,
                "start_s": round(phase.start, 6),
                "duration_s": round(phase.duration, 6),
            }
            for phase in move.phases
        ],
    }


def _crossing(crossing: Crossing) -> Result:
    table: Result = {
        "obstacle": crossing.obstacle + 1,
        "move": crossing.move + 1,
        "mode": "single-step" if crossing.single_step else "multistep",
        "first_gap_mm": _mm(crossing.first_gap),
        "gap_mm": _mm(crossing.gap),
        "stride_mm": _mm(crossing.stride),
        "critical_distance_mm": _mm(crossing.critical_distance),
    }
    if crossing.speed_window:
        table["speed_window_mm_s"] = list(map(_mm, crossing.speed_window))
    return table


def _mm(metres: float) -> float:
    return round(metres * 1e3, 2)
