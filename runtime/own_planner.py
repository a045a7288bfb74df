"""Climb by a user's own function. It only proposes moves: each is checked, then flown as ours.

Its answers are logged, so a replay runs none of the user's code, and still checks each one again.
"""

import faulthandler
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from controller.jobs import Job
from controller.recovery import Progress
from planning.motion import Move, NoPlan, Plan, as_angles
from planning.moves import Mover
from planning.planner import start_of
from planning.problem import Pace, Problem
from planning.proposals import Grip, Refusal
from runtime.formats.topics import Message
from runtime.situation import Planner, Situation, as_grip

PATIENCE_S = 60.0  # for one answer, on a real robot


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
        stance = f"g1 at {grips['g1']:.0f} mm and g2 at {grips['g2']:.0f} mm"
        return Verdict(answer, NoPlan(f"at move {number}, with {stance}, your planner {answer}"))
    made = now.judge(answer)
    if isinstance(made, Move):
        return Verdict(answer, made)
    way = f"{answer.gripper} from {grips[answer.gripper]:.0f} to {answer.to_mm:.6g} mm"
    return Verdict(answer, NoPlan(f"your planner's move {number}, {way}, {made}"))


def plan_with(planner: Planner, problem: Problem, pace: Pace) -> Plan | NoPlan:
    """The whole climb, if every move went as planned."""
    problem = replace(problem, upward=problem.direction > 0)
    start = start_of(problem)
    now, progress = Situation(Mover(problem, pace, start)), Progress()
    moves: list[Move] = []
    while not now.is_done:
        stance = moves[-1].after if moves else start.stance
        progress.note(problem.direction * stance.middle, True)
        if progress.stalled:
            return NoPlan(progress.stalled)
        if isinstance(move := ask(planner, now).outcome, NoPlan):
            return move
        moves.append(move)
        now = now.after(move)
    return Plan(problem.start, as_angles(start.angles), tuple(moves))


def recorded(job: Job[Verdict], now: Situation, note: Callable[[Message], None]) -> Move | NoPlan:
    try:
        verdict = job.result()
    except BrokenExecutor:
        verdict = verdict_on(now, f"crashed its process, or took more than {PATIENCE_S:g} s")
    note(_message(verdict.answer))
    return verdict.outcome


def replayed(now: Situation, logged: Message) -> Move | NoPlan:
    return verdict_on(now, _read(logged)).outcome


def ask_in_worker(planner: Planner, now: Situation) -> Verdict:
    """A planner that hangs is ended with its process, after showing where it was."""
    faulthandler.dump_traceback_later(PATIENCE_S, exit=True, file=sys.__stderr__ or 2)
    try:
        with redirect_stdout(sys.stderr):  # --json has standard output to itself
            return ask(planner, now)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _message(answer: Grip | str) -> Message:
    if isinstance(answer, str):
        return {"failure": answer}
    message: Message = {"gripper": answer.gripper, "to_mm": answer.to_mm, "wait_s": answer.wait_s}
    if answer.via_deg:
        message["via"] = [{"angles_deg": pose} for pose in answer.via_deg]
    return message


def _read(message: Message) -> Grip | str:
    if "gripper" not in message:
        return str(message.get("failure", "has no answer in the log"))
    via = tuple(pose["angles_deg"] for pose in message.get("via", ())) or None
    grip = as_grip(Grip(message["gripper"], message["to_mm"], message["wait_s"], via))
    return grip if isinstance(grip, Grip) else str(grip)
