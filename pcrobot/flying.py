"""What `climb` and `down` share: the display, and the closing message."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import typer

from config.errors import InputError
from config.robot import Robot
from config.saving import Kind, check_output
from pcrobot.bench.flags import FlightFlags
from pcrobot.bench.rehearsal import rehearsed
from pcrobot.output import messages, show
from pcrobot.progress import ask_user, live_display
from planning.problem import Pace
from runtime.api.building import RobotLike, as_robot
from runtime.backends.simulated import read_build
from runtime.flight import Flight
from runtime.lock import robot_folder
from runtime.result import ClimbResult
from runtime.resuming import Earlier
from runtime.session import fly
from runtime.signals import StopRequest
from runtime.status import in_words, status_of
from runtime.strategies import check_flyable

CARRIED_OVER = "link", "port", "pace"  # from the last flight, unless they are typed
# What a mounting sets for itself, from its flags and the calibration.
SITE: dict[str, Any] = {
    "pole": True,
    "grip_margin_n": True,
    "control": {"mounted_at_mm"},
    "gait": {"joint_limit_deg"},
}


def was_typed(context: typer.Context, parameter: str) -> bool:
    source = context.get_parameter_source(parameter)
    return source is not None and source.name != "DEFAULT"


def amended(flight: Flight, flags: FlightFlags, context: typer.Context) -> Flight:
    """The flight, with the flags that the user has now typed."""
    typed = {name: getattr(flags, name) for name in CARRIED_OVER if was_typed(context, name)}
    typed["pace"] = Pace(typed.get("pace", flight.pace))
    build = None
    try:
        build = read_build(flags.build_file, flags.sim)
        if not flight.is_new_climb:
            settings_on_pole(flight.robot, flags.robot_file)
    except InputError as error:
        if not flight.comes_down:
            raise
        messages.print(f"Warning: it comes down with the settings that it climbed with. {error}")
    return replace(flight, faults=tuple(flags.fault or ()), build=build, log=flags.log, **typed)


def settings_on_pole(mounted: Robot, robot_file: RobotLike) -> Robot:
    """Those that it was `mounted` with. A file that says otherwise is refused."""
    robot = as_robot(robot_file)
    old, new = mounted.model_dump(exclude=SITE), robot.model_dump(exclude=SITE)
    changed = [table for table in old if old[table] != new[table]]
    if changed and robot_file:
        source = robot_file if isinstance(robot_file, str | Path) else "robot"
        raise InputError(
            f"{source}: its settings for {' and '.join(changed)} are not those that the robot "
            "was mounted with, which it keeps. Leave out --robot, or mount it again with this file."
        )
    return mounted if changed else robot


def fly_and_report(
    flight: Flight,
    report: Path | None,
    earlier: Earlier | None = None,
    stop: StopRequest | None = None,
    stepping: bool = False,
) -> ClimbResult:
    check_flyable(flight)
    if report:
        try:
            check_output(report, Kind.REPORT)
        except InputError as error:
            if not flight.comes_down:
                raise
            messages.print(f"Warning: there will be no report. {error}")
            report = None
    with rehearsed(flight, messages.print) as flight, live_display(bar=not stepping) as display:
        if stepping:
            flight = replace(flight, ask=partial(ask_user, wait=flight.sim, first=display.flush))
        with redirect_stdout(sys.stderr):  # whatever a user's planner prints
            result = fly(replace(flight, always_log=True), [display], earlier, stop)
    for trouble in result.unwritten:
        messages.print(f"Warning: {trouble}.")
    if report and result.log:
        from reports.flight.page import write_report

        try:
            write_report(report, result.log, ending=result.as_json())
        except InputError as error:  # the exit status is the robot's to set
            messages.print(f"Warning: there is no report. {error}")
    return result


def conclude(result: ClimbResult, flags: FlightFlags) -> NoReturn:
    """Print how a flight ended, and exit with its status."""
    lines = [describe_ending(result.as_json(), result.armed)]
    if folder := robot_folder(flags.sim, flags.world):
        lines.append(in_words(status_of(folder)))
    elif result.armed and result.outcome == "held":
        lines.append("With --world FILE, a simulated robot is kept for down and climb --resume.")
    show(flags.json, result.as_json(), lines)
    messages.print(f"Log: {result.log}")
    raise typer.Exit(result.exit_status)


def describe_ending(result: dict[str, Any], armed: bool) -> str:
    """`result` is what --json would print."""
    if not armed:
        return f"Nothing has moved.\n{result['reason']}"
    lines = [
        f"{result['outcome'].capitalize()} after {result['duration_s']:.1f} s and "
        f"{result['grips']} grips: {result['reason']}."
    ]
    truth = result.get("truth", {})
    if truth:
        lines.append(
            f"In the simulation g1 is at {truth['g1_mm']:.0f} mm and g2 at {truth['g2_mm']:.0f} "
            f"mm, with {truth['collisions']} collisions and {truth['slip_mm']:.1f} mm of slip."
        )
    if (margin := truth.get("grip_margin")) is not None:
        lines.append(f"The least grip margin was {margin:.2f}; below 1, a grip slides.")
    return "\n".join(lines)
