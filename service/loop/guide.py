"""Put the steps of mounting and unmounting to whoever has the page."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from bringup.bench import Interrupted
from drivers.clock import Clock
from runtime.signals import StopRequest
from service.loop.pacing import Pacer

LOOK_S = 0.05


@dataclass
class Prompt:
    id: str  # an answer must name it, so that none can be given early, late or twice
    words: str
    opens_jaws: bool
    answer: bool | None = None


class Guide:
    """It is the session's clock meanwhile, so that a stop reaches whatever is moving.

    It raises Interrupted if the user says no, or stops.
    """

    def __init__(self, tell: Callable[[str], None]) -> None:
        self.prompt: Prompt | None = None
        self.tell = tell

    def begin(self, clock: Clock, pacer: Pacer, stop: StopRequest) -> None:
        self._robots_clock = clock
        self._pacer = pacer
        self._stop = stop
        self._heeded = False

    def ask(self, words: str, opens_jaws: bool = False) -> None:
        prompt = self.prompt = Prompt(secrets.token_hex(8), words, opens_jaws)
        try:
            while prompt.answer is None:
                time.sleep(LOOK_S)
                self._keep_time()
        finally:
            self.prompt = None
        if not prompt.answer:
            raise Interrupted("you said no")

    def now(self) -> float:
        return self._robots_clock.now()

    def sleep_until(self, deadline_s: float) -> None:
        self._robots_clock.sleep_until(deadline_s)
        self._keep_time()

    def _keep_time(self) -> None:
        self._pacer.keep_time(self.now())
        if self._stop.reason and not self._heeded:
            self._heeded = True  # the braking that follows needs the clock too
            raise Interrupted(self._stop.reason)
