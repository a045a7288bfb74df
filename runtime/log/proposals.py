"""A user's planner is an input of the flight: its answers are logged, and a replay reads them.

So a replay runs none of the user's code, and still puts each answer to the checks again.
"""

import faulthandler
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass

from controller.jobs import Job
from planning.motion import Move, NoPlan
from planning.proposals import Grip
from runtime.formats.topics import Message
from runtime.own_planner import Verdict, ask, verdict_on
from runtime.situation import Planner, Situation, as_grip

PATIENCE_S = 60.0  # for one answer, on a real robot


@dataclass(frozen=True)
class RecordedVerdict:
    job: Job[Verdict]
    now: Situation
    note: Callable[[Message], None]

    def done(self) -> bool:
        return self.job.done()

    def result(self) -> Move | NoPlan:
        try:
            verdict = self.job.result()
        except BrokenExecutor:
            lost = f"crashed its process, or took more than {PATIENCE_S:g} s"
            verdict = verdict_on(self.now, lost)
        self.note(_message(verdict.answer))
        return verdict.outcome


@dataclass(frozen=True)
class ReplayedVerdict:
    job: Job[None]  # it finishes on the tick that the flight's did
    now: Situation
    logged: Callable[[], Message]

    def done(self) -> bool:
        return self.job.done()

    def result(self) -> Move | NoPlan:
        return verdict_on(self.now, _read(self.logged())).outcome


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
