"""Runs a climb on a link at 50 Hz, and shows every tick to those who record or display it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from controller.climber import Climber, Report
from controller.links.messages import Command, Link, Status
from controller.loop import ticks
from controller.mission import Outcome
from drivers.clock import Clock


@dataclass(frozen=True, eq=False)
class Tick:
    clock_s: float
    late_s: float
    status: Status | None
    stop: str | None
    report: Report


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
    watchers, command = list(watchers), Command()
    for late_s in ticks(clock):
        status, reason = link.exchange(command), stop.reason
        report = climber.tick(status, reason)
        command, tick = report.command, Tick(clock.now(), late_s, status, reason, report)
        for watcher in tuple(watchers):
            try:
                watcher(tick)
            except Exception as error:
                watchers.remove(watcher)
                stop(f"a fault in the controller: {error!r}")
        if climber.outcome:
            return climber.outcome
    raise AssertionError("the ticks never end")
