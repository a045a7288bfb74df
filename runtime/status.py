"""What a robot is doing, and stopping it, from another shell. Neither opens the hardware."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from config.errors import HardwareError
from runtime import checkpoints, control
from runtime.account import Account, Step, account_of, unknown_place
from runtime.lock import Holder, Lock, kept_folder, simulations_folder
from runtime.serving import ask_service, service_has_robot

STOPPING_S = 30.0  # a simulation plans in lockstep, and hears nothing meanwhile
COMMANDS = {
    Step.MOUNT: "pcrobot mount puts it on one.",
    Step.CLIMB: "pcrobot climb or pcrobot goto sets off, and pcrobot unmount takes it off.",
    Step.WAIT: "pcrobot stop makes it hold.",
    Step.DOWN: "pcrobot down brings it back now.",
    Step.UNMOUNT: "pcrobot unmount opens its jaws.",
    Step.FETCH: "If the fault clears, try pcrobot down. Hold its weight before pcrobot unmount.",
}


def folders_meant(sim: bool, world: Path | None) -> list[Path]:
    """With no flag it is the real robot or, if that has nothing to show, a running simulation."""
    if world:
        return [kept_folder(True, world)]
    real = kept_folder(False, None)
    if not sim and (Lock.on_service(real).holder() or status_of(real)["state"] != "idle"):
        return [real]
    flying = []
    for entry in sorted(simulations_folder().glob("*")):
        if Lock.on_robot(entry).holder() or Lock.on_service(entry).holder():
            flying.append(entry.resolve())
        else:
            with suppress(OSError):
                entry.unlink()  # its flight was killed
    return list(dict.fromkeys(flying)) or ([] if sim else [real])


def status_of(folder: Path | None) -> Account:
    if folder and (view := ask_service(folder, {"do": "view"})):
        return dict(view["status"])
    return recorded_status(folder)


def recorded_status(folder: Path | None, own: bool = False) -> Account:
    """From the locks and the checkpoint. The robot's lock is passed over if it is our `own`."""
    if folder is None:
        return account_of(None) | {"keeper": False}
    holder = None if own else Lock.on_robot(folder).holder()
    kept = bool(Lock.on_keeper(folder).holder())
    try:
        last = checkpoints.load(folder)
        # No climb starts unless it can be recorded, but a descent does.
        if last and not (last.is_down and last.outcome) and checkpoints.may_be_stale(folder):
            raise checkpoints.UnknownPlaceError(
                f"it last held at {min(last.grips_mm):.0f} mm, but {folder} cannot be written, "
                "so it may have moved since"
            )
        account = account_of(last, bool(holder), kept)
    except checkpoints.UnknownPlaceError as error:
        account = unknown_place(error.why, bool(holder))
    command = {"command": holder.command, "pid": holder.pid} if holder else {}
    return account | command | {"keeper": kept}


def describe(status: Account) -> str:
    lines = []
    if status["running"]:
        process = f", as process {status['pid']}" if status["pid"] else ""
        lines.append(f"Running: {status['command']}{process}.")
    elif status.get("serving"):
        lines.append("pcrobot serve is waiting for a command.")
    if status.get("outcome") and status["log"]:
        lines.append(f"The last climb ended as {status['outcome']}: {status['reason']}.")
    lines.append(in_words(status))
    if status.get("log"):
        lines.append(f"Log: {status['log']}")
    return "\n".join(lines)


def in_words(account: Account) -> str:
    """Where the robot is, what to do about it, and the command for that."""
    lines = [account["advice"], COMMANDS[account["next_step"]]]
    if account["next_step"] == Step.DOWN and account["outcome"] == "held":
        lines.append("pcrobot climb --resume carries on.")
    if "height_mm" in account and account["state"] != "fell":
        robot = "The simulated robot" if account["simulated"] else "The robot"
        doing = {"down": "is down", "running": "is at work"}.get(account["state"], "is holding")
        grips = f"g1 at {account['g1_mm']:.0f} mm and g2 at {account['g2_mm']:.0f} mm"
        if name := account["open_gripper"]:
            grips = f"{name} open: it hangs by one gripper, at {account['height_mm']:.0f} mm"
        if names := " and ".join(account["unproved_grippers"]):
            grips += f". The grip of {names} is not proved, so it may hang by one gripper"
        lines.insert(0, f"{robot} {doing}, with {grips}.")
    return "\n".join(lines)


def stop_robot(folder: Path) -> bool:
    """Bring it to rest, whichever command has it. A service holds, and goes on running."""
    if not service_has_robot(folder):
        return stop_holder(Lock.on_robot(folder))
    answer = ask_service(folder, {"do": "stop"})
    deadline_s = time.monotonic() + STOPPING_S
    while answer and status_of(folder)["running"] and time.monotonic() < deadline_s:
        time.sleep(0.05)
    if answer is None or time.monotonic() > deadline_s:
        raise HardwareError("pcrobot serve does not answer. Press the hold button, or end it.")
    return bool(answer["stopped"])


def stop_keeper(folder: Path) -> bool:
    """A service is a keeper too, and is one again from its next flight."""
    dismissed = ask_service(folder, {"do": "dismiss-keeper"}) is not None
    return stop_holder(Lock.on_keeper(folder)) or dismissed


def stop_holder(lock: Lock) -> bool:
    """Ask whoever has the lock to hold and end, and wait for that. False if no one has it."""
    deadline_s = time.monotonic() + STOPPING_S
    holder = lock.holder()
    if holder == Holder():  # it has only just taken the lock, and is about to sign it
        time.sleep(0.1)
        holder = lock.holder()
    if holder is None:
        return False
    if holder.pid is None:
        raise HardwareError(f"{holder.command} is running and moves nothing; let it finish.")
    told = False
    while lock.holder() == holder:
        told = told or _tell_to_stop(lock.folder, holder)
        if time.monotonic() > deadline_s:
            raise HardwareError(
                f"{holder.command} does not answer. `kill -9 {holder.pid}` ends it, and the "
                "servos keep their last pulses."
            )
        time.sleep(0.05)
    return True


def _tell_to_stop(folder: Path, holder: Holder) -> bool:
    assert holder.pid
    try:
        if holder.listens:
            control.ask(folder, control.FLIGHT, {"do": "stop"})
        else:
            os.kill(holder.pid, signal.SIGTERM)
    except PermissionError:
        raise HardwareError(f"{holder.command} belongs to another user; use sudo.") from None
    except OSError:
        return False
    return True
