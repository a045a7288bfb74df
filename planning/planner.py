"""The paper's problem: a whole climb for a robot that does exactly as it is told."""

from dataclasses import replace

from planning import journey, recipe, surmount
from planning.motion import NoPlan, Plan, Rest, as_angles
from planning.moves import Mover, standing
from planning.problem import Angles, Pace, Problem, Strategy
from planning.scene import Scene


def plan(
    problem: Problem, pace: Pace | str = Pace.PAPER, strategy: Strategy | str | None = None
) -> Plan | NoPlan:
    """Moves that take both grippers past the goal. The same problem always gives the same plan."""
    start = start_of(problem)
    if problem.is_done(problem.start):
        return Plan(problem.start, as_angles(start.angles), start.time, ())
    if Strategy(strategy or problem.strategy) == Strategy.PAPER:
        moves, failure = recipe.climb(Mover(surmount.hulled(problem), Pace(pace), start), start)
    else:
        moves, failure = journey.climb(Mover(problem, Pace(pace), start), start)
    return failure or Plan(problem.start, as_angles(start.angles), start.time, moves)


def start_of(problem: Problem) -> Rest:
    """In the problem's own arch, or else in the most even one with room."""
    scene = Scene.of(problem)
    start = standing(scene, problem.start, problem.start_time)
    if problem.start_angles is None:
        return start
    return replace(start, angles=scene.mechanism.chain.reseat(problem.start_angles, problem.start))


def start_angles(problem: Problem) -> Angles:
    return as_angles(start_of(problem).angles)
