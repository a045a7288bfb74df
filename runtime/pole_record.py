"""Whether the robot is on record as being on a pole: from `mount` or a climb, until `unmount`.

While it is, no reading of the PCA9685, however often repeated, can make a command restart it.
"""

import os
from contextlib import suppress
from pathlib import Path

from runtime import checkpoints

MOUNTED = "mounted"  # all that release 0.1.0 kept of a mounting


def exists(folder: Path) -> bool:
    try:
        last = checkpoints.load(folder)
    except checkpoints.UnknownPlaceError:  # one that cannot be read is a record all the same
        return True
    return os.path.exists(folder / MOUNTED) or bool(last and last.on_pole)


def forget(folder: Path) -> None:
    with suppress(OSError):
        (folder / MOUNTED).unlink()
