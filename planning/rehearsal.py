"""The navigator's whole climb, if every action went as planned."""

from dataclasses import dataclass, replace

from config.tuning.control import Routing, Supervision
from planning.belief import Action, Belief
from planning.motion import NoPlan
from planning.navigation import decide, set_off
from planning.problem import Problem


@dataclass(frozen=True)
class Way:
    """Up, or down again. A long one is rehearsed in part, and `scale` times as long in all."""

    actions: tuple[Action, ...] = ()
    scale: float = 1.0

    @property
    def seconds(self) -> float:
        return self.scale * sum(action.end - action.start for action in self.actions)


def rehearse(belief: Belief, way_home: Problem | None) -> tuple[Way, Way] | NoPlan:
    """Moving obstacles are left out of the way back: where they will be cannot be said."""
    problem, here = belief.problem, belief.rest.stance.lower
    scale = max(1.0, abs(problem.goal - here) / Routing.FORESEEN_M)
    nearer = replace(problem, goal=here + (problem.goal - here) / scale)
    belief, out = _go(replace(belief, problem=nearer))
    if isinstance(out, NoPlan):
        return out
    if way_home is None:
        return Way(out, scale), Way()
    still = tuple(each for each in problem.obstacles if not each.speed)
    _, back = _go(replace(belief, problem=replace(way_home, obstacles=still)))
    if isinstance(back, NoPlan):
        return replace(back, reason=f"there is no way down: {back.reason}")
    return Way(out, scale), Way(back, scale)


def _go(belief: Belief) -> tuple[Belief, tuple[Action, ...] | NoPlan]:
    made: list[Action] = []
    way, leg = belief.problem.direction, set_off(belief)
    while leg and not isinstance(leg, NoPlan):
        for action in leg:
            belief = belief.after(action)
        made += leg
        earlier = made[-Supervision.IDLE_MOVES - 1 : -Supervision.IDLE_MOVES]
        if earlier and way * (made[-1].after.middle - earlier[0].after.middle) <= 0:
            return belief, NoPlan(f"it goes round in circles at {made[-1].target * 1e3:.0f} mm")
        leg = decide(belief)
    has_arrived = not belief.rest.aloft and belief.problem.is_done(belief.rest.stance)
    return belief, leg if isinstance(leg, NoPlan) and not has_arrived else tuple(made)
