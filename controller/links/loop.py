"""The 50 Hz beat, and the tasks that run to it."""

import itertools
from collections.abc import Generator, Iterator
from typing import TypeVar

from config.errors import HardwareError
from controller.links.messages import TICK_S, Command, Link, Status
from drivers.clock import Clock

T = TypeVar("T")

# Each `status = yield command` is one tick. The status is the newest, and may be seen twice.
Task = Generator[Command, Status, T]

SILENT_TICKS = 100


def ticks(clock: Clock) -> Iterator[float]:
    """Wake every 20 ms, and say how late. Deadlines are absolute, so lateness does not add up."""
    deadline = clock.now()
    while True:
        clock.sleep_until(deadline)
        late = clock.now() - deadline
        yield late
        # After a long stall, catching up would play the queued rows too fast.
        deadline += TICK_S if late < TICK_S else TICK_S + late


def run(task: Task[T], link: Link, clock: Clock) -> T:
    """Run a bench task to its end. Raises HardwareError if the spine stays silent for 2 s."""
    command, silent = next(task), itertools.count(1)
    newest: Status | None = None
    try:
        for _ in ticks(clock):
            if status := link.exchange(command):
                newest, silent = status, itertools.count(1)
            elif next(silent) > SILENT_TICKS:
                break
            if newest:
                command = task.send(newest)
    except StopIteration as finished:
        clock.sleep_until(clock.now() + TICK_S)  # so that the next task keeps to the beat
        return finished.value
    raise HardwareError("The board has stopped answering; check its USB cable.")
