"""Write a flight log as MCAP, so that all but its last moment outlives a kill."""

import errno
import io
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from mcap.writer import Writer
from pydantic_core import to_json

from runtime.formats import topics
from runtime.formats.topics import FORMAT_VERSION, METADATA, TOPICS, DraftEntry, Message

FLUSH_S = 0.5


class _Disk(io.FileIO):
    """A file on a disk that the simulator can fill."""

    is_full: Callable[[], bool]

    def write(self, data: object, /) -> int:
        if self.is_full():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().write(data)  # type: ignore[arg-type]


class LogWriter:
    """Never raises for the disk's sake. The log ends at the first failure, which is `trouble`."""

    def __init__(
        self, path: Path, header: Message, is_full: Callable[[], bool] = lambda: False
    ) -> None:
        self.trouble: str | None = None
        self._start_ns = round(header["started_unix_s"] * 1e9)
        self._flushed_s = 0.0
        self._waiting: list[DraftEntry] = []
        self._disk: _Disk | None = None
        self._attempt(lambda: self._begin(path, header, is_full))

    def write(self, entries: Iterable[DraftEntry]) -> None:
        """They are encoded together when a flush is due, which is quicker than one by one."""
        self._waiting += entries
        if self._waiting and self._waiting[-1][1] - self._flushed_s >= FLUSH_S - 1e-6:
            self._attempt(self._flush)
            self._waiting.clear()

    def finish(self) -> None:
        """Add the summary and the index."""
        self._attempt(self._finish)
        self.abandon()

    def abandon(self) -> None:
        """Leave the file as a kill would."""
        if self._disk:
            with suppress(OSError):
                self._disk.close()  # under the buffer, which is then never written

    def _attempt(self, step: Callable[[], None]) -> None:
        if self.trouble is None:
            try:
                step()
            except OSError as error:
                self.trouble = f"the flight log ends at {self._flushed_s:.1f} s: {error.strerror}"
                self.abandon()

    def _begin(self, path: Path, header: Message, is_full: Callable[[], bool]) -> None:
        self._disk = _Disk(path, "w")
        self._disk.is_full = is_full
        self._durable = path.is_file() and not header["simulated"]  # a robot may lose its power
        self._file = io.BufferedWriter(self._disk)
        self._mcap = mcap = Writer(self._file)
        mcap.start()
        metadata = {"format_version": str(FORMAT_VERSION), "briefing": to_json(header).decode()}
        mcap.add_metadata(METADATA, metadata)
        self._channels = {}
        for topic, (name, shape) in TOPICS.items():
            schema = mcap.register_schema(name, "jsonschema", to_json(topics.json_schema(shape)))
            self._channels[topic] = mcap.register_channel(topic, "json", schema)
        self._file.flush()

    def _add_waiting(self) -> None:
        for topic, time_s, draft in self._waiting:
            message = topics.finished(draft)
            time_ns = self._start_ns + round(time_s * 1e9)
            if topic == "/camera":
                message = topics.camera_message(**message)
            if "timestamp" in TOPICS[topic][1]:
                seconds, rest_ns = divmod(time_ns, 10**9)
                message = message | {"timestamp": {"sec": seconds, "nsec": rest_ns}}
            data = to_json(message, fallback=lambda scalar: scalar.tolist())
            self._mcap.add_message(self._channels[topic], time_ns, data, time_ns)

    def _flush(self) -> None:
        self._add_waiting()
        self._mcap.flush()
        if self._durable:
            os.fsync(self._file.fileno())
        self._flushed_s = self._waiting[-1][1]

    def _finish(self) -> None:
        self._add_waiting()
        self._mcap.finish()
        self._file.flush()
