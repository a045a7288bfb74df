"""How a plan crosses each obstacle, in the paper's terms."""

from dataclasses import dataclass

from planning import surmount
from planning.kinematics import Chain
from planning.motion import Move, Plan
from planning.problem import Obstacle, Problem


@dataclass(frozen=True)
class Crossing:
    obstacle: int  # its index in the problem
    move: int  # the index of the move that puts it between the grips
    single_step: bool  # whether that is the first move toward it
    first_gap: float  # d_k before the first move toward it
    gap: float  # d_k as the crossing move begins
    stride: float
    critical_distance: float
    speed_window: tuple[float, float] | None  # for a moving obstacle, before that first move


def crossings(problem: Problem, plan: Plan) -> list[Crossing]:
    """One for each obstacle that the plan brings between the grips, in the problem's order."""
    spanning: dict[int, int] = {}
    for number, obstacle in enumerate(problem.obstacles):
        for index, move in enumerate(plan.moves):
            if _spans(move, obstacle):
                spanning.setdefault(number, index)
    chain, results = Chain.of(problem.robot), []
    for number, index in spanning.items():
        obstacle, move = problem.obstacles[number], plan.moves[index]
        earlier = [other for other in spanning.values() if other < index]
        first = plan.moves[max(earlier, default=-1) + 1]  # the move after the last crossing
        direction = 1 if move.target > move.swing.holder_at else -1
        lead = first.before.upper if direction > 0 else first.before.lower
        first_gap = surmount.gap_ahead(obstacle, lead, direction, first.start)
        far_gap = first_gap + obstacle.height
        window = surmount.speed_window(far_gap, first.before.stride, problem.strides[0])
        crossing = Crossing(
            obstacle=number,
            move=index,
            single_step=move is first,
            first_gap=first_gap,
            gap=surmount.gap_ahead(obstacle, move.swing.holder_at, direction, move.start),
            stride=move.after.stride,
            critical_distance=surmount.critical_distance(chain, obstacle.width),
            speed_window=window if obstacle.speed else None,
        )
        results.append(crossing)
    return results


def _spans(move: Move, obstacle: Obstacle) -> bool:
    before = surmount.between_grips(obstacle, move.before, move.start)
    return before <= 0 < surmount.between_grips(obstacle, move.after, move.end)
