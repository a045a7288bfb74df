import os
import shlex
from pathlib import Path

import typer

from config.errors import InputError
from pcrobot import options
from pcrobot.file_arguments import check_files
from pcrobot.options import switch, takes
from pcrobot.output import show


def init(
    folder: Path = typer.Argument(Path(), help="Where to write the files."),
    lengths: str | None = takes("A1,A2,A3", "Each link from joint to joint, in mm."),
    masses: str | None = takes("G1,A1,A2,A3,G2", "Each body in grams; g1 has the battery."),
    servo: str | None = takes("MODEL", "The servos' model, as in DS3218."),
    pads: str | None = takes("none|rubber", "What the jaws are faced with."),
    force: bool = switch("--force", "Replace files that are there."),
    json: options.Json = False,
) -> None:
    """Write a commented robot.toml and scenario.toml, and draw the robot in robot.png.

    Example: pcrobot init my-robot --lengths 90,81,90 --servo DS3218 --pads rubber
    """
    from config.robot import load_robot
    from config.saving import save_text
    from reports.plans.pictures import draw_robot
    from runtime import starter_files as starter

    default = starter.chosen_robot(servo, pads)
    usual_mm = [body.length_mm for body in default.bodies if body.length_mm]
    usual_g = [body.mass_kg * 1e3 for body in default.bodies]
    lengths_mm = starter.measurements(lengths, "--lengths", usual_mm, starter.LINK_MM, "mm")
    masses_g = starter.measurements(masses, "--masses", usual_g, starter.MASS_G, "g")
    names = {"robot": "robot.toml", "scenario": "scenario.toml", "drawing": "robot.png"}
    paths = {key: folder / name for key, name in names.items()}
    check_files({f"new {key}": path for key, path in paths.items()})
    for path in paths.values():
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} is there already; choose another folder, or add --force.")
    save_text(paths["robot"], starter.robot_text(default, lengths_mm, masses_g))
    robot = load_robot(paths["robot"])
    save_text(paths["scenario"], starter.scenario_text(robot))
    draw_robot(robot, paths["drawing"])
    written = {key: str(path) for key, path in paths.items()}
    trial = ["pcrobot", "climb", str(paths["scenario"]), "--robot", str(paths["robot"]), "--sim"]
    words = f"Wrote {', '.join(written.values())}.\nTry: {shlex.join(trial)}"
    show(json, written | {"mass_kg": robot.mass_kg}, words)
