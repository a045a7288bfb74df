"""A second folder for each robot, away from the disk that has its records.

It holds what must work although that disk is full or read-only, and is lost at a reboot.
"""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from config.saving import state_folder

# On a Pi this is in memory, and unlike /run/user it is there at boot and outlives a login.
IN_MEMORY = Path("/run/lock")
LINK = "records"


def real_folder() -> Path:
    return state_folder() / "robot"


def scratch_of(folder: Path) -> Path:
    """Of the robot whose records are in `folder`. Raises OSError if there can be none."""
    in_memory = folder == real_folder() and os.access(IN_MEMORY, os.W_OK)
    root = Path(IN_MEMORY if in_memory else tempfile.gettempdir(), f"pcrobot-{os.getuid()}")
    root.mkdir(mode=0o700, exist_ok=True)
    if root.lstat().st_uid != os.getuid():
        raise PermissionError(f"{root} belongs to another user")
    return root / name_of(folder)


def name_of(folder: Path) -> str:
    """Short enough for the path of a socket."""
    return hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:16]


def make_scratch(folder: Path) -> None:
    """Make it if possible, and delete those of robots that are gone."""
    with suppress(OSError):
        scratch = scratch_of(folder)
        for other in scratch.parent.iterdir():
            link = other / LINK
            if other != scratch and link.is_symlink() and not os.path.exists(link):
                shutil.rmtree(other, ignore_errors=True)
        scratch.mkdir(exist_ok=True)
        (scratch / LINK).symlink_to(os.path.realpath(folder))
