"""One command at a time for each robot. The kernel frees a lock however its holder ends."""

import fcntl
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from config.errors import HardwareError, InputError
from config.saving import make_private, state_folder
from runtime.scratch import make_scratch, real_folder, scratch_of

RECORD_BYTES = 256  # always overwritten in place, which works on a full disk
PATIENCE_S = 0.3  # `status` holds a lock for an instant, to see whether it is free


@dataclass(frozen=True)
class Holder:
    pid: int | None = None  # None if it must not be stopped
    command: str = "another command"
    listens: bool = False  # it takes requests on a socket, and SIGTERM would end it


class BusyError(HardwareError):
    """Another process has the robot."""


def robot_folder(sim: bool, world: Path | None) -> Path | None:
    """Where a robot's locks and checkpoint are. A simulated robot with no world file has none."""
    if not sim:
        return real_folder()
    if world is None:
        return None
    if os.path.isdir(world):
        raise InputError(f"{world}: it is a folder; give --world a file name.")
    world = Path(os.path.realpath(world))
    return world.parent / f".{world.name}.pcrobot"


def kept_folder(sim: bool, world: Path | None) -> Path:
    """The folder of a robot that an earlier command has left somewhere."""
    if world and not sim:
        raise InputError("--world is for the simulator; add --sim.")
    if world and not world.is_file():
        raise InputError(f"{world}: no such world; give the file that the climb was given.")
    if (folder := robot_folder(sim, world)) is None:
        raise InputError(
            "A simulated robot lasts from one command to the next only in a file; give the same "
            "--world FILE to the climb and to this command."
        )
    return folder


def simulations_folder() -> Path:
    """It has an entry for each simulated flight, so that `status` and `stop` can find them."""
    return state_folder() / "flying"


@dataclass(frozen=True)
class Lock:
    """It is taken in several places, so that no damaged file or unwritable disk can defeat it."""

    folder: Path
    name: str
    refusal: str
    whole_folder: bool = False  # which can be locked without writing, and cannot be damaged
    ask: Callable[[Path], None] | None = None  # whoever holds it, to let go

    @classmethod
    def on_robot(cls, folder: Path, ask: Callable[[Path], None] | None = None) -> "Lock":
        refusal = (
            "The robot is in use by {}. pcrobot status shows what it is doing, and pcrobot stop "
            "makes it hold."
        )
        return cls(folder, "robot.lock", refusal, whole_folder=True, ask=ask)

    @classmethod
    def on_keeper(cls, folder: Path) -> "Lock":
        return cls(folder, "keeper.lock", "The robot already has a keeper; see pcrobot status.")

    @classmethod
    def on_service(cls, folder: Path) -> "Lock":
        return cls(folder, "service.lock", "pcrobot serve is running already; see pcrobot status.")

    @contextmanager
    def held(self, stoppable: bool = True, listens: bool = False) -> Iterator[None]:
        make_private(self.folder)
        make_scratch(self.folder)
        command = " ".join(["pcrobot", *sys.argv[1:2]])[:20]
        holder = Holder(os.getpid() if stoppable else None, command, listens)
        record = json.dumps(vars(holder)).encode().ljust(RECORD_BYTES)
        with ExitStack() as stack:
            descriptors = self._open(stack)
            for descriptor in descriptors:
                self._wait_for(descriptor)
                with suppress(OSError):
                    os.pwrite(descriptor, record, 0)
            if not descriptors:
                raise InputError(f"{self.folder}: pcrobot must be able to write there.")
            yield

    def require_free(self) -> None:
        if holder := self.holder():
            raise BusyError(self.refusal.format(holder.command))

    def holder(self, or_last: bool = False) -> Holder | None:
        holder = None
        for path in self._places():
            with ExitStack() as stack, suppress(OSError, ValueError, TypeError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                stack.callback(os.close, descriptor)
                if or_last or not try_lock(descriptor, fcntl.LOCK_SH):
                    holder = Holder()
                    return Holder(**json.loads(os.read(descriptor, RECORD_BYTES)))
        return holder

    def _places(self) -> list[Path]:
        places = [self.folder] * self.whole_folder + [self.folder / self.name]
        with suppress(OSError):
            places.append(scratch_of(self.folder) / self.name)
        return places

    def _open(self, stack: ExitStack) -> list[int]:
        descriptors = []
        for path in self._places():
            flags = os.O_RDONLY if path == self.folder else os.O_RDWR | os.O_CREAT
            with suppress(OSError):
                descriptor = os.open(path, flags, 0o666)
                stack.callback(os.close, descriptor)
                descriptors.append(descriptor)
        return descriptors

    def _wait_for(self, descriptor: int) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while not try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline_s:
                raise BusyError(self.refusal.format((self.holder() or Holder()).command))
            time.sleep(0.02)
            if self.ask:
                self.ask(self.folder)


def try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
