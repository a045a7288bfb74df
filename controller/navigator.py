"""Chooses each action, by a known map or by sight, up or down, from two grips or from one.

The thinking is done in a job, and as far as it can be, while the action before is under way.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from controller.estimate import State
from controller.faults import Fault
from controller.jobs import Job, Jobs
from controller.sight.scout import Scout, lowest_seen
from controller.sight.views import decide_by_sight, set_off_looking
from planning import navigation
from planning.belief import Action, Belief
from planning.feasibility import Feasibility
from planning.kinematics import Chain
from planning.mechanism import Mechanism
from planning.motion import Move, NoPlan, Rest
from planning.navigation import Leg, decide, land, recheck, set_off
from planning.problem import Obstacle, Pace, Problem
from planning.pull import Pull
from planning.self_clearance import joint_ranges
from vision.expected import Setup


@dataclass(frozen=True)
class Arrived:
    """Both grippers hold the pole, past the goal."""


@dataclass(frozen=True)
class Blocked:
    reason: str
    by_sight: bool = False  # the camera is unfit, whatever else has gone wrong


Step = Action | Arrived | Blocked


class Consultant(Protocol):
    def consult(self, mover: Feasibility, moves_made: int) -> Job[Move | NoPlan]:
        """Start asking the user's planner, off the loop's path."""


@dataclass(eq=False)
class Navigator:
    """`scout` makes the map if the problem has none. `_consultant` asks a user's own planner."""

    _problem: Problem
    _pace: Pace
    _jobs: Jobs
    scout: Scout | None = None
    _consultant: Consultant | None = None
    _inspector: Setup | None = None  # a camera that only takes pictures

    def __post_init__(self) -> None:
        self.tries, self.is_troubled = 0.0, False  # as a belief has them
        self._problem = replace(self._problem, upward=self._problem.direction > 0)
        self._planned: Leg = ()
        self._ahead: Job[Leg | NoPlan] | None = None  # for when those have been made
        self._job: Job[Any] | None = None
        self._asked: Belief | None = None
        self._asked_s = self._thinking_s = 0.0
        self._moves = 0

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return self.scout.map.obstacles if self.scout else self._problem.obstacles

    def head_for(self, goal: Problem) -> None:
        """From here on the choices are ours, even if they were a user's planner's."""
        self._problem = replace(goal, obstacles=self._problem.obstacles)
        self._consultant = None
        self.start_afresh()

    def start_afresh(self) -> None:
        self._planned, self._ahead, self._job = (), None, None

    def observe(self, state: State) -> Fault | None:
        """Call it every tick. It may raise an alarm."""
        return self.scout.observe(state, self._by_sight) if self.scout else None

    def next_step(self, state: State) -> Step | None:
        """Call it at rest, every tick until it answers."""
        if self._job:
            return self._answer(self._job.result(), state) if self._job.done() else None
        if self._ahead:
            if not self._ahead.done():
                return None
            found, self._ahead = self._ahead.result(), None
            self._planned = () if isinstance(found, NoPlan) else found
        if self.scout and self._problem.goal < lowest_seen(self._problem):
            return Blocked("the camera looks up the pole, so a descent needs a map of the way")
        if self.scout and self._by_sight:
            if unfit := self.scout.why_unfit():
                return Blocked(unfit, by_sight=True)
            if self.scout.is_looking:
                return None
        self._think(state)
        return None

    def landing(self, state: State) -> Job[Leg | NoPlan]:
        """A way onto the pole for the gripper that is in the air."""
        self.start_afresh()
        return self._jobs.submit(land, self.belief(state))

    def first_pull(self, state: State, gripper: int, to_step: bool) -> Job[Pull]:
        return self._jobs.submit(navigation.first_pull, self.belief(state), gripper, to_step)

    def belief(self, state: State) -> Belief:
        stance, angles = state.stance, state.angles
        chain = Chain.of(state.model.seated)
        if state.swinging:
            hovering = chain.free_grip(angles, state.holder, stance[state.holder])[0]
            stance = stance.moved(1 - state.holder, float(hovering))
        else:
            ranges = joint_ranges(Mechanism.of(state.model.posed(self._problem)))
            angles = chain.reseat(angles, stance).clip(*ranges)
        ready_s = state.time_s + state.model.handover_s * (not state.swinging)
        rest = Rest(stance, angles, ready_s, state.holder, state.swinging, state.proof)
        belief = Belief(self._problem, self._pace, state.model, rest, state.odometry)
        belief = replace(belief, tries=self.tries, is_troubled=self.is_troubled)
        return self.scout.informed(belief) if self.scout else belief

    @property
    def _by_sight(self) -> bool:
        """The camera looks up the pole, so the way down goes by the map that it has made."""
        return self.scout is not None and self._problem.direction > 0

    def _think(self, state: State) -> None:
        self._asked = belief = self.belief(state)
        self._asked_s = state.time_s
        if self._planned:
            self._job = self._jobs.submit(recheck, belief, self._planned[0])
            return
        rest = belief.rest
        rest = replace(rest, time=rest.time + self._thinking_s * (not belief.is_astride))
        belief = replace(belief, rest=rest)
        if rest.aloft and rest.proof is None:  # as after a kill, when any grip may be giving way
            self._job = self._jobs.submit(land, belief)
        elif self._consultant and not rest.aloft and not navigation.has_arrived(belief):
            self._job = self._consultant.consult(Feasibility(belief, 1.0), self._moves)
        elif self._inspector and not (self._moves or self.scout):
            self._job = self._jobs.submit(set_off_looking, belief, self._inspector)
        else:
            self._job = self._decision(decide if self._moves else set_off, belief)

    def _answer(self, found: Leg | NoPlan | Move | None, state: State) -> Step | None:
        was_recheck, self._job = bool(self._planned), None
        if was_recheck:
            if not isinstance(found, Action):
                self._planned = ()
                return None
            return self._hand_out((found, *self._planned[1:]))
        self._thinking_s = state.time_s - self._asked_s
        if isinstance(found, Move):  # a user's planner's
            found = navigation.actions([found])
        if isinstance(found, NoPlan):
            is_there = not state.swinging and self._problem.is_done(state.stance)
            unseen = self.scout.why_unseen() if self.scout and self._by_sight else None
            return Arrived() if is_there else Blocked(unseen or found.reason, bool(unseen))
        assert isinstance(found, tuple)
        if found and found[0].is_timed and found[0].phase("loosen").start < state.time_s:
            self._planned = found  # it took longer to think of than was allowed, but may still do
            return None
        return self._hand_out(found) if found else Arrived()

    def _hand_out(self, leg: Leg) -> Action:
        assert self._asked
        action, self._planned = leg[0], leg[1:]
        self._moves += 1
        if self.scout:
            self.scout.note_action(action, Chain.of(self._asked.model.seated))
        # With g2 above it the camera sees nothing new, so there is nothing to wait for.
        will_see = self._by_sight and not action.after.upright
        if action.lands and not (will_see or self._consultant or self._planned):
            self._ahead = self._decision(decide, self._asked.after(action))
        return action

    def _decision(self, by_map: Callable[[Belief], Leg | NoPlan], belief: Belief) -> Job[Any]:
        if self.scout and self._by_sight:
            return self._jobs.submit(decide_by_sight, belief, self.scout.outlook)
        return self._jobs.submit(by_map, belief)
