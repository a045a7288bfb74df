"""The clock that everything on the host is given, so that a simulator can supply its own."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Monotonic seconds."""

    def sleep_until(self, deadline_s: float) -> None:
        """Return at `deadline_s`, or at once if that has passed."""


class RealClock:
    def now(self) -> float:
        return time.monotonic()

    def sleep_until(self, deadline_s: float) -> None:
        time.sleep(max(0.0, deadline_s - time.monotonic()))
