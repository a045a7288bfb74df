"""pcrobot down"""

from dataclasses import replace
from typing import Annotated

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.fault_option import Faults
from pcrobot.output import Exit, messages, print_json, results
from runtime.signals import outlive_terminal

app = typer.Typer()


@app.command()
def down(
    context: typer.Context,
    when_needed: Annotated[
        bool,
        typer.Option("--when-needed", help="First wait until the jaws or the battery require it."),
    ] = False,
    sim: options.Sim = False,
    link: options.Link = options.LinkName.I2C,
    port: options.Port = None,
    pace: options.Pace = options.PaceName.PAPER,
    fault: Faults = None,
    world: options.WorldFile = None,
    build_file: options.BuildFile = None,
    log: options.LogFile = None,
    report: options.ReportFile = None,
    robot_file: options.RobotFile = None,
    yes: options.Yes = False,
    json: options.Json = False,
) -> None:
    """Bring the robot back from where its last climb left it, by that climb's map.

    It uses no camera. The pace is that climb's, unless you give one.

    Example: pcrobot down --sim --world robot.json
    """
    outlive_terminal()

    from pcrobot.flying import amended, conclude, fly_and_report, print_account
    from pcrobot.through_service import fly_if_served
    from runtime import keeper
    from runtime.backends.simulated import read_build
    from runtime.lock import kept_folder
    from runtime.result import ClimbResult
    from runtime.resuming import Earlier
    from runtime.signals import StopRequest

    build = None
    try:
        build = read_build(build_file, sim)
    except InputError as error:
        if not sim:
            raise
        messages.print(f"Warning: the build is the one that the world remembers. {error}")
    fly_if_served(context, sim, world, {"do": "down"}, json)
    folder, stop = kept_folder(sim, world), StopRequest()

    def come_down() -> ClimbResult:
        earlier = Earlier.find(sim, world)
        flight = amended(earlier.descent, context, robot_file, link=link, port=port, pace=pace)
        flight = replace(
            flight, faults=tuple(fault or ()), build=build, log=log, when_needed=when_needed
        )
        return fly_and_report(flight, report, earlier, stop)

    if not when_needed:
        conclude(come_down(), folder, json)
    messages.print("Watching the robot until it must come down, or is unmounted. Ctrl-C ends that.")
    result = keeper.keep(folder, come_down, stop, messages.print)
    if result and not (sim or stop.reason):
        keeper.appoint(folder)  # its jaws are still closed
    if result:
        conclude(result, folder, json)
    reason = stop.reason or "no descent was due"
    if json:
        print_json({"outcome": "held" if stop.reason else "reached", "reason": reason})
    else:
        results.print(f"Nothing has moved: {reason}.")
        print_account(folder)
    raise typer.Exit(Exit.HELD if stop.reason else Exit.DONE)
