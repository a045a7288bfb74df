"""pcrobot goto"""

from dataclasses import replace
from typing import Annotated

import typer

from pcrobot import options
from pcrobot.fault_option import Faults
from runtime.signals import outlive_terminal

app = typer.Typer()


@app.command()
def goto(
    context: typer.Context,
    length: Annotated[
        str, typer.Argument(help="Above the pole's foot, as in 2.4m.", show_default=False)
    ],
    known_map: Annotated[
        bool, typer.Option("--known-map", help="Trust the scenario's obstacles; use no camera.")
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
    """Take the lower gripper to a height, up or down from wherever the robot is, and hold there.

    The pace and --known-map are the last flight's, unless you give them.

    Example: pcrobot goto 1.2m --sim --world robot.json
    """
    outlive_terminal()

    from pcrobot.flying import amended, conclude, fly_and_report
    from pcrobot.through_service import fly_if_served
    from runtime.backends.simulated import read_build
    from runtime.lengths import millimetres
    from runtime.lock import kept_folder
    from runtime.resuming import Earlier

    height = millimetres(length, "LENGTH") / 1e3
    build = read_build(build_file, sim)
    request = {"do": "goto", "height_mm": height * 1e3, "known_map": known_map}
    fly_if_served(context, sim, world, request, json)
    earlier = Earlier.find(sim, world)
    flight = earlier.going_to(height, known_map or None)
    flight = amended(flight, context, robot_file, link=link, port=port, pace=pace)
    flight = replace(flight, faults=tuple(fault or ()), build=build, log=log)
    conclude(fly_and_report(flight, report, earlier), kept_folder(sim, world), json)
