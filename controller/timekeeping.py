"""Tells how much time has passed, and whether the computer is keeping up with the 50 Hz beat."""

from config.tuning.control import Supervision
from controller.links.messages import TICK_S, Status


class Timekeeper:
    """It goes by the times in the statuses, so that a replay finds what its flight did."""

    def __init__(self) -> None:
        self.tempo = 1.0  # the share of the beat's ticks that the computer has lately made
        self.stall_s = 0.0  # the length of a stall that has only just ended
        self._ticks = 0
        self._stalled_at = 0
        self._offset_s: float | None = None  # of the clock from the count of ticks
        self._lost_s = 0.0

    @property
    def elapsed_s(self) -> float:
        return self._ticks * TICK_S + self._lost_s

    def tick(self, status: Status | None) -> float:
        """Returns the time that this tick stands for."""
        self._ticks += 1
        lost_s = self._newly_lost_s(status.time_s) if status else 0.0
        self._lost_s += lost_s
        if lost_s > Supervision.STALL_S:
            self.stall_s, self._stalled_at = lost_s, self._ticks
        else:
            period_s = TICK_S / self.tempo
            period_s += (TICK_S + lost_s - period_s) / Supervision.RECOVERED_TICKS
            self.tempo = TICK_S / period_s
        if self._ticks > self._stalled_at + Supervision.RECOVERED_TICKS:
            self.stall_s = 0.0
        return TICK_S + lost_s

    def _newly_lost_s(self, time_s: float) -> float:
        """A status can be old, and never early, so only a new greatest offset is lost time."""
        offset_s = time_s - self._ticks * TICK_S
        if self._offset_s is None:
            self._offset_s = offset_s
        lost_s = round(max(0.0, offset_s - self._offset_s), 6)
        self._offset_s += lost_s
        return lost_s
