"""The keeper brings a robot down before its jaws overheat or its battery runs out.

It is a process of its own, so it outlives a killed climb and a closed terminal. While it waits it
only reads the bookmark, and other commands may use the robot.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from config.errors import HardwareError
from controller.flight import StopRequest
from pcrobot.output import messages
from pcrobot.records import bookmark
from pcrobot.records.lock import Lock
from pcrobot.signals import holding_on_signals

LOOK_S, RETRY_S = 0.5, 3.0
COMMAND = (sys.executable, "-P", "-m", "pcrobot", "down", "--when-needed")


def appoint(folder: Path) -> None:
    """Start one for the real robot, unless it has one."""
    if Lock.on_keeper(folder).holder():
        return
    with ExitStack() as stack:
        output: int = subprocess.DEVNULL
        with suppress(OSError):
            output = stack.enter_context((folder / "keeper.txt").open("wb")).fileno()
        subprocess.Popen(
            COMMAND, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )


def keep(folder: Path, come_down: Callable[[], None], stop: StopRequest) -> None:
    """Call `come_down` when it is needed, if ever."""
    with Lock.on_keeper(folder).held(), holding_on_signals(stop):
        while _wait_until_needed(folder, stop):
            try:
                return come_down()
            except HardwareError as error:  # it is in use, or a cable may yet be plugged back in
                messages.print(f"{error} Trying again.")
                time.sleep(RETRY_S)
    return None


def _wait_until_needed(folder: Path, stop: StopRequest) -> bool:
    """False if it never will be: the robot is down or unmounted, or the wait was cancelled.

    A simulated robot's time passes only once it is opened, so it is not waited for here.
    """
    while not stop.reason:
        if Lock.on_robot(folder).holder() is None:
            last = bookmark.load(folder)
            if last is None or last.is_down or last.outcome == "fell":
                return False
            if last.briefing["simulated"] or last.hold_left_s() == 0:
                return True
        time.sleep(LOOK_S)
    return False
