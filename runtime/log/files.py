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
    logs = sorted(((log.stat(), log) for log in folder.glob("*.mcap")), key=_newest_first)
    totals = itertools.accumulate(status.st_size for status, _ in logs)
    for number, ((_, log), total) in enumerate(zip(logs, totals, strict=True), 1):
        if number > 1 and (number >= MOST_LOGS or total > MOST_BYTES):
            log.unlink(missing_ok=True)


def _newest_first(log: tuple[os.stat_result, Path]) -> float:
    return -log[0].st_mtime
