"""Keeps a robot's latest checkpoint: all that `status` and the next flight need.

It is kept apart from the log, in two files of a fixed size that are overwritten in turn. A full
disk cannot stop that, and a power cut spoils only one of them. A spare copy in the scratch folder
stands in if both are damaged, or if the disk will take no more.
"""

import json
import os
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from config.errors import HardwareError
from runtime.account import unknown_place
from runtime.formats import checkpoint as stored
from runtime.formats.checkpoint import FORMAT_VERSION, StoredCheckpoint
from runtime.scratch import scratch_of

if TYPE_CHECKING:
    from runtime.formats.header import LogHeader

SLOTS = ("bookmark-a", "bookmark-b")
SPARE = "bookmark"
OLD_MARK = "mounted"  # all that release 0.1.0 kept of a mounting
SLOT_BYTES = 2**20
BLANK = b"\n" * 64
LONGEST_PAGE = 16 * SLOT_BYTES
WORLD_LAG_S = 0.01  # a world file's clock is rounded to the physics' step

Page = dict[str, Any]


class UnknownPlaceError(HardwareError):
    """There was a record of where the robot is, and it cannot be used."""

    def __init__(self, why: str) -> None:
        super().__init__(f"Nothing has moved. {unknown_place(why)['advice']}")
        self.why = why


def load(folder: Path) -> StoredCheckpoint | None:
    """None if the robot has never been on a pole."""
    written = any(_was_written(folder / name) for name in SLOTS)  # first, as a flight may be on
    page = _newest(folder)
    if page is None and not written:
        return None
    if page and page["format_version"] != FORMAT_VERSION:
        raise UnknownPlaceError(
            f"its record has format_version {page['format_version']}, and this pcrobot reads "
            f"{FORMAT_VERSION}, so upgrade it"
        )
    try:
        record = stored.read_checkpoint(page or {})
    except (ValueError, LookupError, TypeError):
        raise UnknownPlaceError(f"its record in {folder} is damaged") from None
    if record.on_pole and record.header.get("version") != version("pcrobot"):
        header_of(record)  # or a descent could be promised, and then refused
    return record


def header_of(record: StoredCheckpoint) -> "LogHeader":
    from runtime.formats.header import LogHeader  # `stop` must not wait for it

    try:
        return LogHeader.read(record.header)
    except (ValueError, LookupError, TypeError):
        raise UnknownPlaceError(
            f"its record, made by pcrobot {record.header.get('version')}, "
            "is damaged or needs that release"
        ) from None


def is_on_pole(folder: Path) -> bool:
    """While it is, no reading of the PCA9685, however often repeated, can have that restarted."""
    try:
        last = load(folder)
    except UnknownPlaceError:  # a record that cannot be read is a record all the same
        return True
    return os.path.exists(folder / OLD_MARK) or bool(last and last.on_pole)


def check_spare(folder: Path, clock_s: float | None) -> None:
    """Drop a lone spare if another simulated robot has been copied over the one that it is of.

    `clock_s` is the present robot's clock, or None if it is not on a pole.
    """
    spare = None if _pages(folder) else _spare(folder)
    if spare and (clock_s is None or clock_s < spare.get("clock_s", 0) - WORLD_LAG_S):
        forget(folder)


def may_be_stale(folder: Path) -> bool:
    """Whether the robot could have moved with no way of writing that down."""
    writable = all(os.access(folder / name, os.W_OK, effective_ids=True) for name in SLOTS)
    return not writable and _spare(folder) is None


def reserve(folder: Path) -> None:
    """Make sure of the room for a climb's record, or refuse the climb."""
    try:
        for name in SLOTS:
            _fill_out(folder / name)
    except OSError as error:
        raise HardwareError(
            f"Nothing has moved. {folder}: {error.strerror}. A robot that cannot record where it "
            "is could not be brought back, so make that folder writable, with 2 MB free."
        ) from None


def save(folder: Path, record: StoredCheckpoint) -> str | None:
    """Write it to both files, outside a flight. Returns what went wrong, if anything."""
    with suppress(OSError):
        (folder / OLD_MARK).unlink()
    writer = CheckpointWriter(folder)
    for _ in SLOTS:
        writer.write(stored.STORED_CHECKPOINT.store(record))
    return writer.trouble


def forget(folder: Path) -> None:
    """The record is of no use, or of another robot."""
    for name in (*SLOTS, OLD_MARK):
        with suppress(OSError):
            (folder / name).unlink()
    with suppress(OSError):
        (scratch_of(folder) / SPARE).unlink()


class CheckpointWriter:
    def __init__(self, folder: Path) -> None:
        self.trouble: str | None = None
        self._folder = folder
        self._serial = (_newest(folder) or {}).get("serial", 0)
        for name in SLOTS:
            with suppress(OSError):
                _fill_out(folder / name)

    def write(self, checkpoint: Page) -> None:
        self._serial += 1
        page = {"format_version": FORMAT_VERSION, "serial": self._serial, **checkpoint}
        line = _line(page)
        try:
            path = self._folder / SLOTS[self._serial % 2]
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as slot:
                slot.write(line)
                slot.flush()
                if not checkpoint["briefing"]["simulated"]:
                    os.fsync(slot.fileno())
        except OSError as error:
            self._do_without_disk(_line(page | {"alone": True}), error)
        else:
            self.trouble = None
            with suppress(OSError):
                _write_whole(scratch_of(self._folder) / SPARE, line)

    def _do_without_disk(self, line: bytes, error: OSError) -> None:
        try:
            _write_whole(scratch_of(self._folder) / SPARE, line)
            self.trouble = f"the robot's place is saved only until a reboot: {error.strerror}"
        except OSError:
            self.trouble = f"the robot's place could not be saved: {error.strerror}"
            for name in SLOTS:
                with suppress(OSError):
                    os.truncate(self._folder / name, 0)  # an old place is worse than an unknown one
            with suppress(OSError):
                (scratch_of(self._folder) / SPARE).unlink()


def _line(page: Page) -> bytes:
    text = json.dumps(page).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def _fill_out(path: Path) -> None:
    if not os.path.lexists(path):
        _write_whole(path, b"\n" * SLOT_BYTES)  # an empty one would pass for a damaged record
    with path.open("ab") as slot:
        if not slot.tell():
            slot.write(b"lost")  # an emptied record must not pass for one never written
        slot.write(b"\n" * max(0, SLOT_BYTES - slot.tell()))


def _write_whole(path: Path, data: bytes) -> None:
    """Unlike `config.saving`, it raises a plain OSError, which a flight can outlive."""
    draft = path.with_name(f"{path.name}.new")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def _newest(folder: Path) -> Page | None:
    """The files outrank the spare, as a user may have put back a copy of a world's folder."""
    pages, spare = _pages(folder), _spare(folder)
    if spare and (not pages or (spare.get("alone") and spare["serial"] > pages[-1]["serial"])):
        return spare
    return pages[-1] if pages else None


def _pages(folder: Path) -> list[Page]:
    """Those that are whole, the newest last."""
    pages = filter(None, (_page(folder / name) for name in SLOTS))
    return sorted(pages, key=lambda page: page["serial"])


def _spare(folder: Path) -> Page | None:
    with suppress(OSError):
        return _page(scratch_of(folder) / SPARE)
    return None


def _page(path: Path) -> Page | None:
    with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as slot:
        checksum, _, text = slot.readline(LONGEST_PAGE).rstrip().partition(b" ")
        if text and checksum == b"%08x" % zlib.crc32(text):
            page = dict(json.loads(text))
            return page | {key: int(page[key]) for key in ("format_version", "serial")}
    return None


def _was_written(path: Path) -> bool:
    """One that has been made ready, and never written, holds only line ends."""
    try:
        with path.open("rb") as slot:
            return slot.read(len(BLANK)) != BLANK
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
