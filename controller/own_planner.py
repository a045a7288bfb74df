"""Climb by a user's own function. It only proposes moves: each is checked, then flown as ours."""

import math
import traceback
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from controller.faults import Fault
from controller.jobs import Job
from controller.legs import lengthened, stretch_for
from controller.navigator import Arrived, Blocked, State, Step
from controller.route import Route, from_here, is_on_time, overshoot
from controller.situation import Planner, Situation, after, judge
from planning.motion import Move, NoPlan, Plan
from planning.planner import start_angles
from planning.problem import Obstacle, Pace, Problem, Stance
from planning.proposals import Grip, Refusal, as_grip

MOST_IDLE_MOVES = 20  # in a row that get no farther
PROGRESS_M = 0.01


@dataclass(frozen=True)
class Verdict:
    answer: Grip | str  # the move that was asked for, or why there was none
    outcome: Move | NoPlan


class Consultant(Protocol):
    def consult(self, now: Situation) -> Job[Verdict]:
        """Start asking the user's planner, off the loop's path."""


def ask(planner: Planner, now: Situation) -> Verdict:
    try:
        answer = planner(now)
        grip = None if answer is None else as_grip(answer)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = frames[min(1, len(frames) - 1)]
        place = f"{Path(theirs.filename).name} line {theirs.lineno}"
        return verdict_on(now, f"raised {error!r:.200} at {place}")
    if grip is None:
        return verdict_on(now, "gave up")
    return verdict_on(now, f"gave an answer that {grip}" if isinstance(grip, Refusal) else grip)


def verdict_on(now: Situation, answer: Grip | str) -> Verdict:
    number, grips = now.moves_made + 1, now.grips_mm
    if isinstance(answer, str):
        stance = " and ".join(f"{name} at {place:.0f} mm" for name, place in grips.items())
        return Verdict(answer, NoPlan(f"at move {number}, with {stance}, your planner {answer}"))
    made = judge(now, answer)
    if isinstance(made, Move):
        return Verdict(answer, made)
    way = f"{answer.gripper} from {grips[answer.gripper]:.0f} to {answer.to_mm:.6g} mm"
    return Verdict(answer, NoPlan(f"your planner's move {number}, {way}, {made}"))


class _Progress:
    """Ends a climb whose planner goes round in circles."""

    def __init__(self, direction: int) -> None:
        self._direction = direction
        self._farthest = -math.inf
        self._idle = 0

    def stalled(self, stance: Stance) -> str | None:
        """Call it once before each move."""
        self._idle += 1
        if (reached := self._direction * stance.middle) > self._farthest + PROGRESS_M:
            self._farthest, self._idle = reached, 0
        if self._idle < MOST_IDLE_MOVES:
            return None
        where = f"{self._direction * self._farthest * 1e3:.0f} mm"
        return (
            f"your planner fails the progress check: {self._idle} moves got no farther than {where}"
        )


def plan_with(planner: Planner, problem: Problem, pace: Pace) -> Plan | NoPlan:
    """The whole climb, if every move went as planned."""
    now, progress = Situation(problem, pace), _Progress(problem.direction)
    moves: list[Move] = []
    while not now.is_done:
        if stalled := progress.stalled(moves[-1].after if moves else problem.start):
            return NoPlan(stalled)
        move = ask(planner, now).outcome
        if isinstance(move, NoPlan):
            return move
        moves.append(move)
        now = after(now, move)
    return Plan(problem.start, start_angles(problem), problem.start_time, tuple(moves))


class OwnPlanner:
    """The navigator that asks before each move. `ours` lands a gripper that is found in the air."""

    def __init__(self, problem: Problem, pace: Pace, consultant: Consultant, ours: Route) -> None:
        self._problem = replace(problem, upward=problem.direction > 0)
        self._aim = replace(
            self._problem, goal=problem.goal + problem.direction * overshoot(problem)
        )
        self._pace = pace
        self._consultant = consultant
        self._ours = ours
        self._job: Job[Verdict] | None = None
        self._progress = _Progress(problem.direction)
        self._moves = 0
        self._later_s = 0.0  # allowed for the planner beyond the settings, once it has been late

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return self._problem.obstacles

    keep_out = obstacles

    def observe(self, state: State) -> Fault | None:
        return None

    def next_step(self, state: State) -> Step | None:
        if state.swinging:
            return self._ours.next_step(state)
        if self._job is None:
            return self._ask(state)
        if not self._job.done():
            return None
        move, self._job = self._job.result().outcome, None
        if isinstance(move, NoPlan):
            return Arrived() if self._problem.is_done(state.stance) else Blocked(move.reason)
        if not is_on_time(move, state, self.obstacles):
            self._later_s = 2 * (self._later_s + state.time_s - move.start)
            return None
        self._moves += 1
        return move

    def _ask(self, state: State) -> Step | None:
        if self._aim.is_done(state.stance):
            return Arrived()
        if stalled := self._progress.stalled(state.stance):
            return Blocked(stalled)
        here = from_here(self._aim, state)
        stretch = stretch_for(state.odometry.deviation_at(state.stance.middle))
        obstacles = tuple(lengthened(each, stretch) for each in here.obstacles)
        here = replace(here, obstacles=obstacles, start_time=here.start_time + self._later_s)
        self._job = self._consultant.consult(Situation(here, self._pace, self._moves))
        return None
