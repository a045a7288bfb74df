import sys
from pathlib import Path
from typing import Annotated

import typer

from pcrobot.options import Json, LinkName, RobotFile
from pcrobot.output import print_json


def deploy(
    host: Annotated[
        str | None,
        typer.Argument(metavar="[USER@HOST]", help="The Pi, over ssh; this computer if left out."),
    ] = None,
    root: Annotated[
        Path | None,
        typer.Option("--root", metavar="DIR", help="Write into DIR, such as a mounted SD card."),
    ] = None,
    user: Annotated[
        str | None, typer.Option("--user", help="Who runs the robot; at first, who logs in.")
    ] = None,
    link: Annotated[
        LinkName | None, typer.Option(case_sensitive=False, help="i2c or serial; at first, i2c.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the steps; change and contact nothing.")
    ] = False,
    robot_file: RobotFile = None,
    json: Json = False,
) -> None:
    """Set up a Raspberry Pi: its own environment, I2C at 400 kHz, and doctor and serve at boot.

    It keeps the calibration, and the link, user and robot of the last deploy unless given others.

    Example: pcrobot deploy pi@robot.local --link serial
    """
    from config.files import read_text
    from config.robot import load_robot
    from deploy import pi

    load_robot(robot_file)
    files = pi.bundled_files(read_text(robot_file) if robot_file else None)
    said: list[str] = []

    def say(text: str) -> None:
        said.append(text)
        print(text, end="", flush=True, file=sys.stderr if json else sys.stdout)

    pi.deploy(files, say, host=host, root=root, user=user, link=link, dry_run=dry_run)
    if json:
        target = host or str(root or "/")
        print_json({"target": target, "dry_run": dry_run, "steps": "".join(said).splitlines()})
