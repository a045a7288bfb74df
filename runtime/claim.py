"""Take a robot for one command, and make it known to `status` and `stop`."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from config.errors import InputError
from runtime import checkpoints, control
from runtime.lock import Lock, robot_folder, simulations_folder
from runtime.scratch import name_of
from runtime.serving import borrow


def refuse_idle_flags(
    sim: bool, port: str | None, serial: bool, given: Mapping[str, object]
) -> None:
    """`given` has the values of the flags that only the simulator takes."""
    for flag, value in given.items():
        if value and not sim:
            raise InputError(f"{flag} is for the simulator; add --sim.")
    if port and (sim or not serial):
        raise InputError("--port names a real board; use it with --link serial and without --sim.")


@contextmanager
def claim(
    sim: bool, world: Path | None, stoppable: bool = True, handler: control.Handler | None = None
) -> Iterator[Path]:
    """Keep every other command away from this robot. Gives the folder of its records.

    With a `handler`, other commands send their requests to that, and never a signal.
    """
    with ExitStack() as stack:
        folder = robot_folder(sim, world)
        if folder is None:  # this robot ends with the command
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pcrobot-")))
        stack.enter_context(Lock.on_robot(folder, borrow).held(stoppable, handler is not None))
        if handler:
            with suppress(OSError):  # `stop` will say that it gets no answer
                stack.enter_context(control.listening(folder, control.FLIGHT, handler))
        if world and not world.exists():
            checkpoints.forget(folder)  # it is a new robot
        yield folder


@contextmanager
def listed(folder: Path, doing: str = "flight") -> Iterator[None]:
    """While the block lasts, a simulated robot can be found without naming its world."""
    entry = simulations_folder() / f"{name_of(folder)}-{doing}"
    with ExitStack() as stack:
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.unlink(missing_ok=True)
            entry.symlink_to(folder)
            stack.callback(entry.unlink, missing_ok=True)
        yield
