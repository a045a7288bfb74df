"""Keeps count of what has gone wrong in a climb, and settles what is to follow each retreat."""

import math
from dataclasses import dataclass, replace

from config.tuning.control import Supervision
from controller.faults import Fault, Response
from controller.outcome import Ending, Outcome

BLOCKED = "the way is blocked"


@dataclass(frozen=True)
class Retreat:
    why: str
    outcome: Outcome | None = None  # None to plan again afterward
    then_home: bool = False
    attempts: int = 1


class Progress:
    """Tells when a climb is going round in circles."""

    def __init__(self) -> None:
        self.fault: Fault | None = None  # the latest since it last got farther
        self._farthest, self.tries = -math.inf, 0.0

    def note(self, reached: float, lands: bool, aloft: bool = False) -> None:
        """Call it before each action, with the robot's place along the way that it is going."""
        self.tries += 1 if lands else 0.5
        if not aloft and reached > self._farthest + Supervision.PROGRESS_M:
            self._farthest, self.tries, self.fault = reached, 0, None

    @property
    def stalled(self) -> str:
        why = f"{self.tries:.0f} tries got no farther than {abs(self._farthest) * 1e3:.0f} mm"
        return "" if self.tries < Supervision.IDLE_MOVES else f"it fails the progress check: {why}"


class Recovery:
    def __init__(self) -> None:
        self.retreat: Retreat | None = None  # the one under way
        self.progress = Progress()

    def reason_to_hold(self, fault: Fault, response: Response) -> Outcome | None:
        """How the climb ends, if there is to be no further retreat."""
        outcome, retreat = Outcome.held(fault), self.retreat
        if retreat and (response == Response.HOLD or retreat.attempts >= Supervision.ATTEMPTS):
            return replace(outcome, reason=f"{retreat.why}; then, backing out, {fault.reason}")
        return outcome if response == Response.HOLD else None

    def note_fault(self, fault: Fault, response: Response) -> None:
        self.progress.tries += 1
        if self.retreat and (self.retreat.outcome or response == Response.REPLAN):
            self.retreat = replace(self.retreat, attempts=self.retreat.attempts + 1)
        elif response == Response.REPLAN and not self.progress.stalled:
            self.progress.fault = fault
            self.retreat = Retreat(fault.reason)
        else:
            self.retreat = Retreat(fault.reason, Outcome.held(fault), response != Response.RETREAT)

    def note_blocked(self, reason: str, by_sight: bool, homeward: bool, and_back: bool) -> None:
        """Unless the camera is the cause, a fault that led to this is named first."""
        if (fault := self.progress.fault) and not by_sight:
            thwarted = Fault(fault.code, f"{fault.reason}; so {reason}")
            self.retreat = Retreat(BLOCKED, Outcome.held(thwarted), then_home=True)
        else:
            reason = f"there is no way down: {reason}" if homeward else reason
            self.retreat = Retreat(BLOCKED, Outcome(Ending.BLOCKED, reason), and_back)
