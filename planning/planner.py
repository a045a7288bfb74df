"""The paper's problem: a whole climb for a robot that does exactly as it is told."""

from planning import journey, reasons, recipe, surmount
from planning.motion import NoPlan, Plan, Rest, as_angles
from planning.moves import Mover
from planning.problem import Pace, Problem, Strategy
from planning.scene import Scene
from planning.stances import best_arch


def plan(
    problem: Problem, pace: Pace | str = Pace.PAPER, strategy: Strategy | str | None = None
) -> Plan | NoPlan:
    """Moves that take both grippers past the goal. The same problem always gives the same plan."""
    start = start_of(problem)
    if problem.is_done(problem.start):
        return Plan(problem.start, as_angles(start.angles), ())
    if no_room := reasons.past_the_end(problem):
        return no_room
    if Strategy(strategy or problem.strategy) == Strategy.PAPER:
        moves, failure = recipe.climb(Mover(surmount.hulled(problem), Pace(pace), start), start)
    else:
        moves, failure = journey.climb(Mover(problem, Pace(pace), start), start)
    return failure or Plan(problem.start, as_angles(start.angles), moves)


def start_of(problem: Problem) -> Rest:
    """In the most even arch that has room."""
    scene, stance = Scene.of(problem), problem.start
    arch = best_arch(scene, stance, (0.0,))
    return Rest(stance, scene.mechanism.chain.seated(stance) if arch is None else arch, 0.0)
