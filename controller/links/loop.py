"""The 50 Hz beat, and the tasks that run to it, such as playing rows through the spine's queue."""

import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TypeVar

from config.errors import HardwareError
from config.tuning.control import Supervision
from controller.links.messages import LOOKAHEAD_ROWS, TICK_S, Command, Link, Order, Row, Status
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


def next_path(status: Status) -> int:
    return status.path % 255 + 1  # 0 stands for none


def stream(
    status: Status, length: int, row_at: Callable[[int], Row], order: Order = Order.RUN
) -> Task[tuple[Status, bool]]:
    """Play `length` rows as a new path, asking for each only shortly before it is due.

    Returns at rest, with whether every row was played. If not, see the status's `stop`; a
    different `path` there means that the spine restarted or never took the path.
    """
    path = next_path(status)
    for _ in range(Supervision.BRAKING_TICKS):
        end = min(length, LOOKAHEAD_ROWS)
        status = yield Command(order, path, 0, tuple(map(row_at, range(end))), end == length)
        if status.path == path:
            break
    while status.path == path and not status.stop and (status.moving or status.played < length):
        end = min(length, status.played + LOOKAHEAD_ROWS)
        rows = tuple(map(row_at, range(status.queued, end)))
        status = yield Command(Order.RUN, path, status.queued, rows, end == length)
    status = yield from halt(status)
    return status, status.path == path and status.played == length and not status.stop


def play(status: Status, rows: Sequence[Row]) -> Task[tuple[Status, bool]]:
    return (yield from stream(status, len(rows), rows.__getitem__))


def halt(status: Status) -> Task[Status]:
    """Slow to a stop along the path, if moving."""
    while status.moving:
        status = yield Command(Order.HOLD)
    return status
