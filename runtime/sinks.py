"""Where a flight's disk writes are done: in this process for a simulation, else in another."""

import multiprocessing
import os
import queue
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, Protocol

from runtime.checkpoints import SLOTS, CheckpointWriter
from runtime.formats.topics import DraftEntry, Message, finished
from runtime.log.writer import LogWriter

BACKLOG = 6000  # ticks that may wait for a stalled disk; later ones are dropped
FRAME_WEIGHT = 100  # a camera frame counts as this many
STARTING_S, CLOSING_S = 60.0, 10.0
SAVE_EVERY_S = 0.8


class Batch(NamedTuple):
    """One tick's worth."""

    entries: list[DraftEntry]
    checkpoint: Message | None = None

    @property
    def weight(self) -> int:
        return 1 + FRAME_WEIGHT * sum(topic == "/camera" for topic, _, _ in self.entries)


class Sink(Protocol):
    def write(self, batch: Batch) -> None: ...

    def close(self, killed: bool = False) -> list[str]:
        """Returns what could not be written."""


class LogSink:
    """Writes at once, so only a simulation, whose time stands still meanwhile, may call it."""

    def __init__(
        self,
        log: Path | None,
        header: Message,
        folder: Path,
        is_full: Callable[[], bool] = lambda: False,
    ) -> None:
        self._header, self._checkpoints = header, CheckpointWriter(folder)
        self._log = LogWriter(log or Path(os.devnull), header, is_full)

    def write(self, batch: Batch) -> None:
        if batch.checkpoint:
            header = self._header | batch.checkpoint["briefing"]
            self._checkpoints.write(batch.checkpoint | {"briefing": header})
        if batch.entries:
            self._log.write(batch.entries)

    def close(self, killed: bool = False) -> list[str]:
        if killed:
            self._log.abandon()
        else:
            self._log.finish()
        return [trouble for trouble in (self._log.trouble, self._checkpoints.trouble) if trouble]


class SimulatedSink:
    """A real robot outlives a killed process, so a simulated one is saved as it goes.

    A kill comes by the wall's clock, and so do the saves. Each has the world and its checkpoint.
    A kill may part those two, so every swing begins with a save: a record may be one move old.
    """

    def __init__(self, sink: Sink, save_world: Callable[[], None]) -> None:
        self._sink = sink
        self._save_world = save_world
        self._unsaved: deque[Message] = deque(maxlen=len(SLOTS))
        self._due_s = 0.0
        self._target: float | None = None  # of the latest swing

    def write(self, batch: Batch) -> None:
        self._sink.write(Batch(batch.entries))
        if batch.checkpoint:
            self._unsaved.append(batch.checkpoint)
            target = batch.checkpoint["briefing"]["checkpoint"]["target"]
            if target not in (None, self._target):
                self._target, self._due_s = target, 0.0
        if self._unsaved and time.monotonic() >= self._due_s:
            self._save()
            self._due_s = time.monotonic() + SAVE_EVERY_S

    def close(self, killed: bool = False) -> list[str]:
        self._save()
        return self._sink.close(killed)

    def _save(self) -> None:
        self._save_world()
        while self._unsaved:
            self._sink.write(Batch([], self._unsaved.popleft()))


class ProcessLogSink:
    """A sink in a process of its own, which finishes the log even if this one is killed."""

    def __init__(self, log: Path | None, header: Message, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, log, header, folder))
        self._process.start()
        theirs.close()
        self._pipe.poll(STARTING_S)
        self._waiting: queue.SimpleQueue[Batch | None] = queue.SimpleQueue()
        self._checkpoint: Message | None = None
        self._queued = self._sent = self._dropped = 0
        self._troubles = ["the flight log is unfinished: its writer stalled or died"]
        self._thread = threading.Thread(target=self._send, args=(header, folder), daemon=True)
        self._thread.start()

    def write(self, batch: Batch) -> None:
        """Never waits."""
        # A checkpoint jumps the queue, and is never dropped.
        self._checkpoint = batch.checkpoint or self._checkpoint
        if self._queued - self._sent > BACKLOG:
            self._dropped += 1
        else:
            self._queued += batch.weight
            self._waiting.put(batch)

    def close(self, killed: bool = False) -> list[str]:
        self._waiting.put(None)
        self._thread.join(CLOSING_S)
        self._process.kill()
        self._thread.join(CLOSING_S)  # if the other process had stalled, this one now takes over
        self._process.join(1)
        lost = f"the disk was too slow, and {self._dropped} ticks are missing from the flight log"
        return self._troubles + [lost] * bool(self._dropped)

    def _send(self, header: Message, folder: Path) -> None:
        batches = self._waiting_batches()
        try:
            self._pipe.recv()  # that it had started
            for batch in batches:
                self._pipe.send(batch)
            self._pipe.send(None)
            self._troubles = self._pipe.recv()
        except (OSError, EOFError):  # the log is lost, but an old checkpoint would mislead `down`
            deputy = LogSink(None, header, folder)
            deputy.write(Batch([], self._checkpoint))
            for batch in batches:
                deputy.write(Batch([], batch.checkpoint))
            deputy.close()

    def _waiting_batches(self) -> Iterator[Batch]:
        marked = None
        while True:
            batch = self._waiting.get()
            if (newest := self._checkpoint) is not marked:
                yield Batch([], marked := newest)
            if batch is None:
                return
            entries = batch.entries
            yield Batch([(topic, at_s, finished(draft)) for topic, at_s, draft in entries])
            self._sent += batch.weight


def _serve(pipe: Connection, log: Path | None, header: Message, folder: Path) -> None:
    os.setsid()  # out of reach of the terminal's signals
    os.nice(5)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sink = LogSink(log, header, folder)
    with suppress(OSError, EOFError):
        pipe.send(None)
        while batch := pipe.recv():
            sink.write(batch)
    troubles = sink.close()
    with suppress(OSError):
        pipe.send(troubles)
