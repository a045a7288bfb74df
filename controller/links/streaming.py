"""Tasks that play rows of servo counts through the spine's queue."""

from collections.abc import Callable, Sequence

from config.tuning.control import Supervision
from controller.links.loop import Task
from controller.links.messages import LOOKAHEAD_ROWS, Command, Order, Row, Status


def next_path(status: Status) -> int:
    return status.path % 255 + 1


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
    """`stream` rows that are all known beforehand."""
    return (yield from stream(status, len(rows), rows.__getitem__))


def halt(status: Status) -> Task[Status]:
    """Slow to a stop along the path, if moving."""
    while status.moving:
        status = yield Command(Order.HOLD)
    return status
