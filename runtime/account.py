"""The one account of the robot: where it is, whether it can come down, and what to do now.

`status`, every closing message, the keeper and the page show this, and work nothing out themselves.
"""

from enum import StrEnum
from typing import Any

from config.parts import GRIPPERS
from controller.faults import FaultCode
from runtime.formats.checkpoint import MOUNTING, StoredCheckpoint

Account = dict[str, Any]  # the keys of `status --json`

# A flight that holds for any other reason has tried to go on, or to back out, and could not.
NO_HINDRANCE = FaultCode.STOPPED, FaultCode.BUTTON, FaultCode.HOST_CRASHED, FaultCode.CAMERA_DEAD


class Step(StrEnum):
    MOUNT = "mount"
    CLIMB = "climb"
    WAIT = "wait"
    DOWN = "down"
    UNMOUNT = "unmount"
    FETCH = "fetch"


def account_of(
    record: StoredCheckpoint | None,
    running: bool = False,
    kept: bool = False,
    hold_s: float | None = None,
) -> Account:
    """A command is `running`, or a keeper has it `kept`. `hold_s` is fresher than the record's."""
    if record is None or not record.on_pole:
        advice = "The robot is off the pole. Mount it before a climb."
        return _summary("idle", Step.MOUNT, advice, running)
    if record.lost:
        return unknown_place(record.lost, running)
    hold_s = record.hold_left_s() if hold_s is None else hold_s
    state = "fell" if record.outcome == "fell" else "down" if record.is_down else "holding"
    killed = record.outcome is None and not running
    fit = state != "fell" and record.phase != MOUNTING
    return _summary(state, *_advice(record, state, hold_s, kept), running) | {
        "simulated": record.simulated,
        "outcome": "held" if killed else record.outcome,
        "reason": "the climb was cut off without warning" if killed else record.reason,
        "code": FaultCode.HOST_CRASHED.value if killed else record.code,
        "phase": record.phase,
        "duration_s": round(record.elapsed_s, 2),
        "g1_mm": record.grips_mm[0],
        "g2_mm": record.grips_mm[1],
        "height_mm": record.height_mm,
        "open_gripper": None if record.open_gripper is None else GRIPPERS[record.open_gripper],
        "unproved_grippers": [GRIPPERS[each] for each in record.unproved_grippers],
        "can_come_down": fit and not hindrance(record),
        "grips": record.grips,
        "hold_s": round(hold_s),
        "log": record.log,
    }


def unknown_place(why: str, running: bool = False) -> Account:
    advice = (
        f"The robot's place is unknown: {why}. It will not move by itself. Fetch it now, and "
        "unmount it once you hold its weight."
    )
    return _summary("unknown", Step.FETCH, advice, running) | {"reason": why}


def hindrance(record: StoredCheckpoint) -> str | None:
    """What keeps the robot from coming down, if anything is known to."""
    if record.is_down:
        return None
    gave_up = record.outcome == "held" and record.code not in NO_HINDRANCE
    no_way = record.outcome == "blocked" and record.homeward
    failed = gave_up or no_way or record.outcome == "collided"
    return record.stuck or (record.reason if failed else None)


def _summary(state: str, step: Step, advice: str, running: bool) -> Account:
    if running:
        state, step, advice = "running", Step.WAIT, "Keep clear while it works, or stop it."
    return {
        "state": state,
        "running": running,
        "open_gripper": None,
        "can_come_down": False,
        "next_step": step.value,
        "advice": advice,
    }


def _advice(record: StoredCheckpoint, state: str, hold_s: float, kept: bool) -> tuple[Step, str]:
    left = f"{hold_s // 60:.0f} min" if hold_s >= 60 else f"{hold_s:.0f} s"
    soon = f"within {left}" if hold_s else "now"
    why = "before its jaws overheat or its battery runs out"
    if state == "fell":
        return Step.UNMOUNT, "The robot has fallen. Unmount it, and look it over."
    if record.phase == MOUNTING:
        return Step.UNMOUNT, f"Keep hold of the robot and unmount it: {record.reason}."
    if state == "down" and record.as_mounted and hold_s:
        return Step.CLIMB, f"Climb, or unmount it, {soon}, {why}."
    if state == "down":
        return Step.UNMOUNT, f"Its jaws are still squeezing, so unmount it {soon}, {why}."
    if cause := hindrance(record):
        return Step.FETCH, f"It cannot come down by itself: {cause}. Fetch it {soon}, {why}."
    if kept and hold_s:
        return Step.DOWN, f"Bring it down, or in {left} it will come down by itself, {why}."
    return Step.DOWN, f"Bring it down {soon}, {why}."
