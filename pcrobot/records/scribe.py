"""Whoever does a flight's disk writes: this process in a simulation, another one on a robot."""

import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from controller.log.briefing import plain
from controller.log.topics import Entry, Message
from controller.log.writer import LogWriter
from pcrobot.records.bookmark import BookmarkWriter

BACKLOG = 6000  # ticks that may wait for a stalled disk; later ones are dropped
FRAME_WEIGHT = 100  # a camera frame counts as this many
STARTING_S, CLOSING_S = 60.0, 10.0


@dataclass(frozen=True)
class Pages:
    """One tick's worth."""

    entries: list[Entry]
    bookmark: Message | None = None

    @property
    def weight(self) -> int:
        return 1 + FRAME_WEIGHT * sum(topic == "/camera" for topic, _, _ in self.entries)


class Scribe:
    """Writes at once, so only a simulation, whose time stands still meanwhile, may call it."""

    def __init__(
        self,
        log: Path,
        briefing: Message,
        folder: Path,
        is_full: Callable[[], bool] = lambda: False,
    ) -> None:
        self._briefing, self._bookmarks = briefing, BookmarkWriter(folder)
        self._log = LogWriter(log, briefing, is_full)

    def write(self, pages: Pages) -> None:
        if pages.bookmark:
            bookmark = plain(pages.bookmark)
            self._bookmarks.write(bookmark | {"briefing": self._briefing | bookmark["briefing"]})
        self._log.write(pages.entries)

    def close(self, killed: bool = False) -> list[str]:
        """Returns what could not be written."""
        if killed:
            self._log.abandon()
        else:
            self._log.finish()
        return [trouble for trouble in (self._log.trouble, self._bookmarks.trouble) if trouble]


class DistantScribe:
    """A scribe in a process of its own, which finishes the log even if this one is killed."""

    def __init__(self, log: Path, briefing: Message, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, log, briefing, folder))
        self._process.start()
        theirs.close()
        self._pipe.poll(STARTING_S)
        self._waiting: queue.SimpleQueue[Pages | None] = queue.SimpleQueue()
        self._bookmark: Message | None = None
        self._queued = self._sent = self._dropped = 0
        self._troubles = ["the flight log is unfinished: its writer stalled or died"]
        self._thread = threading.Thread(target=self._send, args=(briefing, folder), daemon=True)
        self._thread.start()

    def write(self, pages: Pages) -> None:
        """Never waits."""
        self._bookmark = pages.bookmark or self._bookmark  # it jumps the queue, and is not dropped
        if self._queued - self._sent > BACKLOG:
            self._dropped += 1
        else:
            self._queued += pages.weight
            self._waiting.put(pages)

    def close(self, killed: bool = False) -> list[str]:
        self._waiting.put(None)
        self._thread.join(CLOSING_S)
        self._process.kill()
        self._thread.join(CLOSING_S)  # if the other process had stalled, this one now takes over
        self._process.join(1)
        lost = f"the disk was too slow, and {self._dropped} ticks are missing from the flight log"
        return self._troubles + [lost] * bool(self._dropped)

    def _send(self, briefing: Message, folder: Path) -> None:
        pages = self._waiting_pages()
        try:
            self._pipe.recv()  # that it had started
            for page in pages:
                self._pipe.send(page)
            self._pipe.send(None)
            self._troubles = self._pipe.recv()
        except (OSError, EOFError):  # the log is lost, but an old bookmark would mislead `down`
            deputy = Scribe(Path(os.devnull), briefing, folder)
            deputy.write(Pages([], self._bookmark))
            for page in pages:
                deputy.write(Pages([], page.bookmark))
            deputy.close()

    def _waiting_pages(self) -> Iterator[Pages]:
        marked = None
        while True:
            pages = self._waiting.get()
            if (newest := self._bookmark) is not marked:
                yield Pages([], marked := newest)
            if pages is None:
                return
            yield Pages(pages.entries)
            self._sent += pages.weight


def _serve(pipe: Connection, log: Path, briefing: Message, folder: Path) -> None:
    os.setsid()  # out of reach of the terminal's signals
    os.nice(5)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    scribe = Scribe(log, briefing, folder)
    with suppress(OSError, EOFError):
        pipe.send(None)
        while pages := pipe.recv():
            scribe.write(pages)
    troubles = scribe.close()
    with suppress(OSError):
        pipe.send(troubles)
