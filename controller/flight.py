"""Runs a climb on a link at 50 Hz, and shows every tick to those who record or display it."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from controller.climber import BRAKING_TICKS, Climber, Report
from controller.links.messages import Command, Link, Order, Status
from controller.loop import ticks
from controller.mission import Ending, Outcome
from drivers.clock import Clock


@dataclass(frozen=True, eq=False)
class Tick:
    clock_s: float
    late_s: float
    status: Status | None
    stop: str | None
    report: Report
    busy_s: float = 0.0  # what the exchange and the controller took, by the wall's clock


Watcher = Callable[[Tick], None]  # must not wait


class StopRequest:
    """Set from a signal handler or another thread. The first reason stands."""

    reason: str | None = None

    def __call__(self, reason: str) -> None:
        self.reason = self.reason or reason


def fly(
    climber: Climber, link: Link, clock: Clock, stop: StopRequest, watchers: Iterable[Watcher] = ()
) -> Outcome:
    """Run until the climb ends. However it ends, the servos are left holding."""
    try:
        return _fly(climber, link, clock, stop, list(watchers))
    except Exception as error:  # the controller cannot be asked to brake, so the spine is told to
        for _ in zip(range(BRAKING_TICKS), ticks(clock), strict=False):
            with suppress(Exception):
                link.exchange(Command(Order.HOLD))
        return Outcome(Ending.HELD, f"a fault in the controller: {error!r}")


def _fly(
    climber: Climber, link: Link, clock: Clock, stop: StopRequest, watchers: list[Watcher]
) -> Outcome:
    command = Command()
    for late_s in ticks(clock):
        began_s = time.perf_counter()
        status, reason = link.exchange(command), stop.reason
        report = climber.tick(status, reason)
        command, busy_s = report.command, time.perf_counter() - began_s
        tick = Tick(clock.now(), late_s, status, reason, report, busy_s)
        for watcher in tuple(watchers):
            try:
                watcher(tick)
            except Exception as error:
                watchers.remove(watcher)
                stop(f"a fault in the controller: {error!r}")
        if climber.outcome:
            return climber.outcome
    raise AssertionError("the ticks never end")
