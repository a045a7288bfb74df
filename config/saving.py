"""No file is lost: an output replaces only a file of its own kind, and all at once."""

import errno
import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from pathlib import Path

from platformdirs import user_state_path

from config.errors import InputError

HEAD_BYTES = 1024
Use = tuple[str, Path]  # what a file is used as, such as "--report", and its path

_inputs: ContextVar[tuple[Use, ...]] = ContextVar("inputs", default=())


class Kind(Enum):
    """What a message calls each kind of output, and a pattern for how it starts."""

    LOG = "a flight log", rb"\x89MCAP"
    REPORT = "a flight report", rb"<!doctype html>.*<title>PCRobot flight"
    TABLE = "a flight's table", rb"time_s,mode,phase,"
    VIDEO = "a video", rb"....ftyp|\x1aE\xdf\xa3|RIFF....AVI|GIF8"
    PICTURE = "a picture", rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF|<\?xml.*<svg"
    URDF = "this robot's URDF", rb'(<\?xml[^>]*>\s*)?<robot name="pcrobot"'
    MJCF = "this robot's MJCF", rb'(<\?xml[^>]*>\s*)?<mujoco model="pcrobot"'
    BUNDLE = "a doctor's bundle", rb"PK.{28}findings\.json"


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Turn a failure to write the user's output file into a message, and spare any input."""
    check_not_an_input(path)
    try:
        yield path
    except OSError as error:
        cause = error.strerror or "it could not be written"
        raise InputError(f"{path}: {cause}; choose a place you can write to.") from None


def check_output(path: Path, kind: Kind) -> None:
    """Refuse another kind of file, or a place that cannot be written. Changes nothing.

    A full disk is let pass: it is no reason to leave a robot up a pole.
    """
    name, pattern = kind.value
    with writing(path):
        if _is_stream(path):
            return
        if path.is_dir():
            raise InputError(f"{path}: it is a folder; give a file's name.")
        head = b""
        with suppress(FileNotFoundError), path.open("r+b") as file:
            head = file.read(HEAD_BYTES)
        if head and not re.match(pattern, head, re.DOTALL):
            raise InputError(f"{path}: it exists and is not {name}; choose another name.")
        try:
            tempfile.TemporaryFile(dir=_target(path).parent).close()
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


@contextmanager
def replacing(path: Path, kind: Kind | None = None) -> Iterator[Path]:
    """A place to write, which replaces `path` only once the block has ended well.

    Give the `kind` of any file that the user has named. A power cut leaves the old or the new.
    """
    if kind:
        check_output(path, kind)
    target = _target(path)
    with writing(path):
        if _is_stream(path):
            yield path
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
            draft = Path(folder, path.name)
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            draft.replace(target)


def save_text(path: Path, text: str) -> None:
    """For a file that pcrobot keeps for itself. Its folder is made if need be."""
    with writing(path):
        _target(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def set_aside(path: Path) -> Path | None:
    """Make way for a file that grows in place, as a log does. Returns the old one's new name."""
    if not path.is_file():
        return None
    with writing(path):
        return _target(path).rename(numbered(_target(path)))


def put_back(old: Path, path: Path, elsewhere: Path) -> Path:
    """Undo `set_aside`, sending the new file `elsewhere`. Returns where the new file now is."""
    try:
        shutil.move(_target(path), elsewhere)
    except OSError:
        return path
    with suppress(OSError):
        old.rename(_target(path))
    return elsewhere


def numbered(path: Path) -> Path:
    """NAME.1.SUFFIX, or the next number that is free."""
    names = (path.with_suffix(f".{number}{path.suffix}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def state_folder() -> Path:
    """Where logs, checkpoints and inspections are kept. Only its user can enter it."""
    return make_private(user_state_path("pcrobot"))


def make_private(folder: Path) -> Path:
    """Make the folder, or close one that is there to other users, if the disk allows."""
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (mode := folder.stat().st_mode) & 0o077:
            folder.chmod(mode & 0o700)
    return folder


def _target(path: Path) -> Path:
    """What is replaced, so that a symbolic link stays a link."""
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    """A pipe or a device is written to, and never replaced."""
    return path.is_fifo() or path.is_char_device()


def check_outputs(outputs: Iterable[Use], inputs: Iterable[Use]) -> None:
    """Refuse an output that is the same file as an input, or as another output, by any link."""
    uses = {_identity(path): use for use, path in inputs}
    for use, path in outputs:
        identity = _identity(path)
        if identity in uses:
            raise InputError(
                f"{path}: it is both {uses[identity]} and {use}; give each its own file."
            )
        uses[identity] = use


@contextmanager
def protecting(inputs: Iterable[Use]) -> Iterator[None]:
    """Have `check_not_an_input` refuse these, for outputs whose names are not known in advance."""
    token = _inputs.set(tuple(inputs))
    try:
        yield
    finally:
        _inputs.reset(token)


def check_not_an_input(output: Path) -> None:
    identity = _identity(output)
    for use, path in _inputs.get():
        if _identity(path) == identity:
            raise InputError(
                f"{output}: writing it would replace {use}; send the output somewhere else."
            )


def _identity(path: Path) -> Hashable:
    """The same for every name of a file, whether or not it exists yet."""
    target = os.path.realpath(path)
    try:
        status = os.stat(target)
    except OSError:
        return target
    return status.st_dev, status.st_ino
