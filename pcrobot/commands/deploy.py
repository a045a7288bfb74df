import sys
from pathlib import Path

import typer

from pcrobot.options import Json, LinkName, RobotFile, switch, takes
from pcrobot.output import print_json


def deploy(
    host: str | None = typer.Argument(
        None, metavar="[USER@HOST]", help="The Pi, over ssh; this computer if left out."
    ),
    root: Path | None = takes("DIR", "Write into DIR, such as a mounted SD card."),
    user: str | None = typer.Option(None, help="Who runs the robot; at first, who logs in."),
    link: LinkName | None = typer.Option(
        None, case_sensitive=False, help="i2c or serial; at first, i2c."
    ),
    dry_run: bool = switch("--dry-run", "List the steps; change and contact nothing."),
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
