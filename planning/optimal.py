"""The optimal strategy: search for a route, shape its swings, and search again around failures."""

import math
from dataclasses import dataclass

from planning.motion import Move
from planning.moves import Miss, Rest, make_move
from planning.problem import Pace, Problem
from planning.route import Router, Step
from planning.scene import Scene

GRID, FINE_GRID, MOVING_GRID = 0.0025, 0.001, 0.005
FINE_SPAN = 10.0  # the longest climb that is searched again on the fine grid
PATIENCE = 24  # failed swings allowed without getting any farther
DRIFT_S = 0.1  # how far a move may differ from its expected time before waits are chosen again


@dataclass(frozen=True)
class Outcome:
    moves: tuple[Move, ...]
    done: bool
    farthest: float  # the grip nearest the goal that seemed within reach
    miss: Miss | None = None  # the nearest failure there


def climb(problem: Problem, scene: Scene, pace: Pace, start: Rest) -> Outcome:
    moving = bool(scene.pieces["speed"].any())
    outcome = _follow(
        Router(problem, scene, pace, MOVING_GRID if moving else GRID), scene, pace, start
    )
    short = abs(problem.goal - problem.start.g1) < FINE_SPAN
    if outcome.done or outcome.miss or not short or problem.partial:
        return outcome
    return _follow(Router(problem, scene, pace, GRID if moving else FINE_GRID), scene, pace, start)


def _follow(router: Router, scene: Scene, pace: Pace, start: Rest) -> Outcome:
    problem, moving = router.problem, bool(scene.pieces["speed"].any())
    moves: list[Move] = []
    steps: list[Step] | None = None
    nearest: Miss | None = None
    failures, frontier = 0, -math.inf
    while True:
        rest = Rest.after(moves[-1]) if moves else start
        if problem.is_done(rest.stance):
            return Outcome(tuple(moves), True, problem.goal)
        if failures > PATIENCE:
            return Outcome(tuple(moves), False, problem.direction * frontier, nearest)
        if steps is None:
            steps = router.route(rest.stance, rest.time)
        if steps is None and moving and moves and not problem.partial:
            _ban(router, moves[-1], failures, moving)
            moves.pop()
            failures += 1
            continue
        if steps is None and problem.partial:
            steps = router.partial_route()
        if not steps:
            return Outcome(tuple(moves), False, router.farthest(), nearest)
        step = steps.pop(0)
        made = make_move(problem, scene, pace, rest, step.gripper, step.target, step.wait)
        if isinstance(made, Move):
            moves.append(made)
            if moving and abs(made.end - made.start - step.duration) > DRIFT_S:
                steps = None
            continue
        holder_at = rest.stance[1 - step.gripper]
        if problem.direction * holder_at > frontier + problem.strides[1]:
            frontier, failures, nearest = problem.direction * holder_at, 0, None
        if nearest is None or made.excess < nearest.excess:
            nearest = made
        lift_off = rest.time + step.wait + problem.jaw_times(pace)[0]
        _ban_around(
            router,
            1 - step.gripper,
            (holder_at, rest.stance[step.gripper], step.target),
            lift_off if moving else None,
            failures,
        )
        failures += 1
        # The best route may now part from this one earlier, so the last moves are taken back.
        del moves[-3:]
        steps = None


def _ban(router: Router, move: Move, failures: int, moving: bool) -> None:
    places = move.swing.holder_at, move.origin, move.target
    _ban_around(
        router, move.swing.holder, places, move.phase("loosen").end if moving else None, failures
    )


def _ban_around(
    router: Router,
    holder: int,
    places: tuple[float, float, float],
    lift_off: float | None,
    failures: int,
) -> None:
    """Rule out a move and those like it; more widely, the more have failed."""
    near = 0.004 + 0.002 * failures
    at, origin, target = ((place - near, place + near) for place in places)
    soon = float(router.search["move_cost"]) / 15
    when = (-math.inf, math.inf) if lift_off is None else (lift_off - soon, lift_off + soon)
    router.ban(holder, at, origin, target, when)
