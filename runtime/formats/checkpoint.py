"""Where a flight has left the robot, as it is stored."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from runtime.formats.records import CHECKPOINT, Schema
from runtime.lengths import in_mm

FORMAT_VERSION = 1
MOUNTED = "mounted"  # the phase of a robot that has made no flight since
MOUNTING = "mounting"  # and of one whose jaws have closed, with their grips not yet proved


@cache
def boot_id() -> str | None:
    """What Linux changes each time it starts, which is also when the monotonic clock restarts."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None


@dataclass(frozen=True)
class StoredCheckpoint:
    header: dict[str, Any]  # as stored, for a flight that takes this one up, checkpoint and all
    clock_s: float
    unix_s: float
    elapsed_s: float
    phase: str
    hold_s: float  # how long the robot could then stay where it was
    is_down: bool
    log: str | None
    outcome: str | None = None  # None if the flight has not ended, or was killed
    reason: str | None = None
    code: str | None = None
    on_pole: bool = True  # off it, the record is kept for the robot's heat, battery and joints
    boot: str | None = None
    open_gripper: int | None = None
    stuck: str | None = None  # what kept it from coming down, if it has made no grip since
    lost: str | None = None  # how its sensors contradicted this record, if they have

    @property
    def as_mounted(self) -> bool:
        return self.phase == MOUNTED

    @property
    def homeward(self) -> bool:
        return bool(self.header["checkpoint"]["homeward"])

    @property
    def grips_mm(self) -> tuple[float, float]:
        """Where each gripper holds or, if it is open, where it last held."""
        checkpoint = self.header["checkpoint"]
        places = [checkpoint["stance"]["g1"], checkpoint["stance"]["g2"]]
        if self.open_gripper is None and checkpoint["target"] is not None:
            places[1 - checkpoint["holder"]] = checkpoint["target"]
        return in_mm(places[0]), in_mm(places[1])

    @property
    def unproved_grippers(self) -> list[int]:
        """Those whose jaws have been sent shut, perhaps on nothing, or whose last pull failed."""
        checkpoint = self.header["checkpoint"]
        is_landing = checkpoint["target"] is not None
        landed = 1 - checkpoint["holder"] if is_landing else checkpoint.get("untested")
        doubted = *checkpoint.get("experience", {}).get("failed", ()), landed
        return [k for k in (0, 1) if k in doubted and self.open_gripper is None]

    @property
    def height_mm(self) -> float:
        """Of the lower one that holds. Loose jaws below fail pull after pull."""
        failed = self.header["checkpoint"].get("experience", {}).get("failed", [])
        grips, opened = self.grips_mm, self.open_gripper
        is_loose = grips.index(min(grips)) in failed and len(set(failed)) < len(failed)
        return (max if is_loose else min)(grips) if opened is None else grips[1 - opened]

    @property
    def grips(self) -> int:
        return int(self.header["checkpoint"]["grips"])

    @property
    def simulated(self) -> bool:
        return bool(self.header["simulated"])

    def age_s(self) -> float:
        """By the monotonic clock, since the time of day jumps on a Pi, which has no clock battery.

        After a reboot nothing tells how long the robot has held on, so all of its time is taken
        to be spent. A simulated robot does not age between commands.
        """
        if self.simulated:
            return 0.0
        since_s = time.monotonic() - self.clock_s
        if since_s < 0 or self.boot not in (None, boot_id()):
            return max(self.hold_s, time.monotonic())
        if self.boot is None:  # it may be of another boot, so whichever clock says more is believed
            return max(since_s, time.time() - self.unix_s)
        return since_s

    def rested_s(self) -> float:
        """The age of the record of a robot whose servos are off. A Pi's date only runs behind."""
        if self.boot == boot_id() and time.monotonic() >= self.clock_s:
            return time.monotonic() - self.clock_s
        return max(time.monotonic(), time.time() - self.unix_s)

    def hold_left_s(self) -> float:
        return max(0.0, self.hold_s - self.age_s())


STORED_CHECKPOINT = Schema[StoredCheckpoint](StoredCheckpoint, header="briefing")


def read_checkpoint(page: dict[str, Any]) -> StoredCheckpoint:
    """Raises ValueError, LookupError or TypeError if it is not one."""
    checkpoint = CHECKPOINT.read(page["briefing"]["checkpoint"])
    # Releases up to 0.2.0 stored only where a gripper was bound, and not whether it was open.
    open_gripper = None if checkpoint.target is None else 1 - checkpoint.holder
    if "simulated" not in page["briefing"]:
        raise LookupError("simulated")
    return STORED_CHECKPOINT.read({"open_gripper": open_gripper} | page)
