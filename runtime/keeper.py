"""The keeper watches a robot's closed jaws, from `mount` to `unmount`.

When their time or the battery's is up, it brings the robot down. If it cannot, or the robot is
down already, it warns. It is a process of its own, so it outlives a killed climb and a closed
terminal. While it waits it only reads the checkpoint, and other commands may use the robot.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from config.errors import HardwareError
from config.saving import make_private
from controller.faults import FaultCode
from runtime import checkpoints
from runtime.account import Account, account_of, unknown_place
from runtime.lock import Lock
from runtime.scratch import real_folder
from runtime.signals import StopRequest, holding_on_signals

if TYPE_CHECKING:
    from runtime.result import ClimbResult

LOOK_S, RETRY_S = 0.5, 3.0
WARNING_S = 60.0  # between warnings
ATTEMPTS = 3  # holding on is no longer safe, so a descent that stops short is tried again
COMMAND = (sys.executable, "-P", "-m", "pcrobot", "down", "--when-needed")

Descent = Callable[[], "ClimbResult"]
Say = Callable[[str], None]


def appoint(folder: Path) -> None:
    """Start one for the real robot, unless it has one, or a service that does that job."""
    if not (Lock.on_keeper(folder).holder() or Lock.on_service(folder).holder()):
        _start(folder, COMMAND, subprocess.DEVNULL)


@contextmanager
def appointing_at_the_end(folder: Path) -> Iterator[None]:
    """One starts when the block ends, even by a kill. Until then it is only a waiting shell."""
    waiting = "sh", "-c", 'cat > /dev/null; exec "$@"', "sh", *COMMAND
    shell = _start(make_private(folder), waiting, subprocess.PIPE)
    assert shell.stdin
    with shell.stdin:
        yield


def is_due(account: Account) -> bool:
    return account["state"] not in ("idle", "running") and not account.get("hold_s")


def _start(folder: Path, command: Sequence[str], stdin: int) -> "subprocess.Popen[bytes]":
    with ExitStack() as stack:
        output: int = subprocess.DEVNULL
        with suppress(OSError):
            output = stack.enter_context((folder / "keeper.txt").open("ab")).fileno()
        return subprocess.Popen(
            command, stdin=stdin, stdout=output, stderr=output, start_new_session=True
        )


def keep(folder: Path, come_down: Descent, stop: StopRequest, say: Say) -> "ClimbResult | None":
    """Until it has brought the robot down, or that is unmounted. Returns its last attempt.

    A simulated robot's time passes only once it is opened, so that is neither waited for nor
    warned of.
    """
    result, attempts, warn_s = None, 0, 0.0
    simulated = folder != real_folder()
    with Lock.on_keeper(folder).held(), holding_on_signals(stop):
        while not stop.reason:
            in_use = Lock.on_robot(folder).holder() is not None
            account = _account(folder, in_use)
            state = account["state"]
            if state == "running":
                result, attempts = None, 0
            due = is_due(account)
            may_try = state == "holding" and attempts < ATTEMPTS
            if may_try and not in_use and (due or attempts or simulated):
                result = _attempt(come_down, say)
                if result and (result.armed or simulated):
                    attempts += 1
                if result and result.code == FaultCode.BUTTON:
                    attempts = ATTEMPTS
                if (account := _account(folder, False))["state"] == "down":
                    break
            elif not in_use and (state == "idle" or simulated):
                break
            if due and not simulated and time.monotonic() >= warn_s:
                warn_s = time.monotonic() + WARNING_S
                say(account["advice"])
                broadcast(f"PCRobot: {account['advice']}")
            time.sleep(LOOK_S)
    return result


def broadcast(warning: str) -> None:
    """To every open terminal, since the keeper has none."""
    with suppress(OSError):
        subprocess.run(["wall"], input=warning.encode(), capture_output=True, check=False)


def _attempt(come_down: Descent, say: Say) -> "ClimbResult | None":
    """One that moves nothing is not counted, as a cable may yet be plugged back in."""
    result = None
    try:
        if (result := come_down()).outcome != "reached":
            say(f"The descent stopped: {result.reason}.")
    except (HardwareError, OSError) as error:
        say(str(error))
    if not (result and result.armed):
        time.sleep(RETRY_S)
    return result


def _account(folder: Path, in_use: bool) -> Account:
    """A command that has the robot is not watching it unless it is flying it."""
    try:
        last = checkpoints.load(folder)
    except checkpoints.UnknownPlaceError as error:
        return unknown_place(error.why)
    is_flying = in_use and last is not None and last.outcome is None
    return account_of(last, running=is_flying)
