"""Where a flight's log goes, and which old ones make way for it."""

import itertools
import os
import time
from contextlib import suppress
from pathlib import Path

from config.saving import numbered, state_folder

MOST_LOGS, MOST_BYTES = 50, 10**9


def default_log(simulated: bool) -> Path:
    folder = logs_folder(simulated)
    with suppress(OSError):  # the flight goes ahead, and says at its end that it has no log
        folder.mkdir(parents=True, exist_ok=True)
        _prune(folder)
    first = folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.mcap"
    return numbered(first) if os.path.lexists(first) else first


def newest_log(simulated: bool) -> Path | None:
    return max(logs_folder(simulated).glob("*.mcap"), key=os.path.getmtime, default=None)


def logs_folder(simulated: bool) -> Path:
    """Simulated flights have a folder of their own, so that they never push out a real one."""
    return state_folder() / ("simulated-logs" if simulated else "logs")


def _prune(folder: Path) -> None:
    """The newest is always kept: it may be the one that shows what went wrong."""
    logs = sorted(folder.glob("*.mcap"), key=os.path.getmtime, reverse=True)
    totals = itertools.accumulate(map(os.path.getsize, logs))
    for number, (log, total) in enumerate(zip(logs, totals, strict=True), 1):
        if number > 1 and (number >= MOST_LOGS or total > MOST_BYTES):
            log.unlink(missing_ok=True)
