from pathlib import Path

from pcrobot import options
from pcrobot.options import switch
from pcrobot.output import show


def status(
    sim: options.Sim = False,
    world: options.WorldFile = None,
    build_file: options.BuildFile = None,
    json: options.Json = False,
) -> None:
    """Show what the robot is doing, or where its last climb left it. Moves nothing.

    Example: pcrobot status
    """
    from runtime.status import describe, folders_meant, status_of

    _check_build(build_file, sim)
    found = [status_of(folder) for folder in folders_meant(sim, world)] or [status_of(None)]
    show(json, found[-1], "\n\n".join(map(describe, found)))


def stop(
    keeper: bool = switch("--keeper", "Also end the keeper: the robot will not come down alone."),
    sim: options.Sim = False,
    world: options.WorldFile = None,
    build_file: options.BuildFile = None,
    json: options.Json = False,
) -> None:
    """Make a running climb or bench command come to rest and hold. No servo is turned off.

    Example: pcrobot stop
    """
    from runtime.status import describe, folders_meant, status_of, stop_keeper, stop_robot

    _check_build(build_file, sim)
    folders, stopped = folders_meant(sim, world), False
    for folder in folders:
        stopped |= stop_robot(folder)
        if keeper:
            stopped |= stop_keeper(folder)
    after = status_of(folders[-1] if folders else None)
    lines = ["Stopped; the servos are holding." if stopped else "There was nothing to stop."]
    if after["state"] != "idle":
        lines.append(describe(after))
    show(json, {"stopped": stopped, **after}, lines)


def _check_build(path: Path | None, sim: bool) -> None:
    """These commands open no robot, but take the flag so that a script can give it to every one."""
    if path:
        from runtime.backends.simulated import read_build

        read_build(path, sim)
