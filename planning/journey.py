"""Search for a route, shape its swings, and route around any that fail."""

import math

from config.tuning.control import Routing
from planning import reasons
from planning.motion import Move, NoPlan, Rest
from planning.moves import Miss, Mover, Step
from planning.search import Router

MOST_ROWS = 12_000  # of a finer grid
DRIFT_S = 0.1  # how far a move may differ from its expected time before waits are chosen again


def grids(mover: Mover) -> tuple[float, ...]:
    """The search's step, and a finer one for when that fails."""
    return Routing.GRIDS_M[:2] if mover.scene.is_moving else Routing.GRIDS_M[1:]


def climb(mover: Mover, start: Rest) -> tuple[tuple[Move, ...], NoPlan | None]:
    """The optimal strategy: the moves made, and why they stop short of the goal if they do."""
    problem, (coarse, fine) = mover.problem, grids(mover)
    journey = Journey(mover, Router(mover, problem, coarse))
    if journey.run():
        return tuple(journey.moves), None
    is_short = abs(problem.goal - start.stance.g1) < MOST_ROWS * fine
    grid = fine if is_short and not journey.miss else coarse
    # Last of all, stand with the grippers close together.
    for cramped in (False, True) if grid == fine else (True,):
        retry = Journey(mover, Router(mover, problem, grid, cramped))
        if retry.run():
            return tuple(retry.moves), None
    return tuple(journey.moves), journey.why_not()


class Journey:
    def __init__(self, mover: Mover, router: Router) -> None:
        self.mover, self.router = mover, router
        self.moves: list[Move] = []
        self.miss: Miss | None = None  # the nearest thing to a success where it was last held up
        self._held_up_at = math.nan
        self._failures = 0
        self._made: dict[tuple[object, ...], Move | Miss] = {}

    @property
    def farthest(self) -> float:
        return self._held_up_at if self.miss else self.router.farthest()

    @property
    def rest(self) -> Rest:
        return self.moves[-1].rest if self.moves else self.mover.start

    @property
    def has_arrived(self) -> bool:
        return not self.rest.aloft and self.router.problem.is_done(self.rest.stance)

    def run(self, most_moves: float = math.inf) -> bool:
        """Add moves until enough have gained ground, or all among what moves. False if stuck."""
        moving = self.mover.scene.is_moving
        most_moves = math.inf if moving else most_moves
        steps: list[Step] | None = None
        while not self.has_arrived and (len(self.moves) < most_moves or not self._has_gained):
            if self._failures > self.mover.patience:
                return False
            self._failures += steps == []  # a route that ends short may be found again for ever
            steps = steps or self.router.route(self.rest)
            if steps is None and moving and self.moves:  # the last move took too long, say
                last = self.moves.pop()
                self._ban(Step(last.gripper, last.target, last.phase("loosen").start - last.start))
                continue
            if steps is None:
                return False
            step = steps.pop(0)
            move = self._make(step)
            if isinstance(move, Miss):
                self._note(step, move)
                self._ban(step)
                del self.moves[-Routing.MOVES :]  # the best route may part from the old one earlier
                steps = None
            else:
                self.moves.append(move)
                if moving and abs(move.end - move.start - step.duration) > DRIFT_S:
                    steps = None
        return True

    @property
    def _has_gained(self) -> bool:
        """Moves that only get ready for another may be undone by the next plan."""
        gain = self.rest.stance.middle - self.mover.start.stance.middle
        return self.router.problem.direction * gain > self.router.problem.strides[0] / 2

    def why_not(self) -> NoPlan:
        problem, passed = self.router.problem, self.router.passed()
        return reasons.explain(problem, self.mover.pace, self.farthest, self.miss, passed)

    def _make(self, step: Step) -> Move | Miss:
        rest = self.rest
        key = rest.stance, rest.time, rest.angles.tobytes(), step.gripper, step.target, step.wait
        if key not in self._made:
            self._made[key] = self.mover.make(rest, step)
        return self._made[key]

    def _note(self, step: Step, miss: Miss) -> None:
        problem, holder_at = self.router.problem, self.rest.stance[1 - step.gripper]
        if not problem.direction * (holder_at - self._held_up_at) < problem.strides[1]:
            self._held_up_at, self._failures, self.miss = holder_at, 0, None
        if self.miss is None or miss.excess < self.miss.excess:
            self.miss = miss

    def _ban(self, step: Step) -> None:
        """Rule out a step and those like it: the more widely, the more have failed."""
        rest, holder, near = self.rest, 1 - step.gripper, 0.004 + 0.004 * self._failures
        places = rest.stance[holder], rest.stance[step.gripper], step.target
        at, origin, target = ((place - near, place + near) for place in places)
        lift_off = rest.time + step.wait + self.router.problem.jaw_times(self.mover.pace)[0]
        usual_move_s = float(self.router.search["move_cost"])
        soon = usual_move_s / 15 if self.mover.scene.is_moving else math.inf
        self.router.ban(holder, at, origin, target, (lift_off - soon, lift_off + soon))
        self._failures += 1
