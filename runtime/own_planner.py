"""Climb by a user's own function. It only proposes moves: each is checked, then flown as ours."""

import traceback
from dataclasses import dataclass, replace
from pathlib import Path

from controller.recovery import Progress
from planning.motion import Move, NoPlan, Plan, as_angles
from planning.moves import Mover
from planning.planner import start_of
from planning.problem import Pace, Problem
from planning.proposals import Grip, Refusal
from runtime.situation import Planner, Situation, as_grip


@dataclass(frozen=True)
class Verdict:
    answer: Grip | str  # the move that was asked for, or why there was none
    outcome: Move | NoPlan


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
    made = now.judge(answer)
    if isinstance(made, Move):
        return Verdict(answer, made)
    way = f"{answer.gripper} from {grips[answer.gripper]:.0f} to {answer.to_mm:.6g} mm"
    return Verdict(answer, NoPlan(f"your planner's move {number}, {way}, {made}"))


def plan_with(planner: Planner, problem: Problem, pace: Pace) -> Plan | NoPlan:
    """The whole climb, if every move went as planned."""
    problem, start = replace(problem, upward=problem.direction > 0), start_of(problem)
    now, progress = Situation(Mover(problem, pace, start)), Progress()
    moves: list[Move] = []
    while not now.is_done:
        progress.note(problem.direction * (moves[-1].after if moves else start.stance).middle, True)
        move = NoPlan(progress.stalled) if progress.stalled else ask(planner, now).outcome
        if isinstance(move, NoPlan):
            return move
        moves.append(move)
        now = now.after(move)
    return Plan(problem.start, as_angles(start.angles), tuple(moves))
