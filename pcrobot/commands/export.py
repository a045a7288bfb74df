from pathlib import Path

import typer

from pcrobot import options
from pcrobot.options import takes
from pcrobot.output import messages, show


def export(
    flight_log: Path | None = typer.Argument(
        None, metavar="[LOG]", help="A flight log.", show_default=False
    ),
    csv: Path | None = takes("FILE", "Each tick: commanded, estimated and, if simulated, true."),
    video: Path | None = takes("FILE", "The flight: .mp4, .webm, .avi, .gif."),
    speed: float = takes("N", "From 0.1 to 1000 times as fast.", default=1.0),
    urdf: Path | None = takes("FILE", "The robot, for ROS or Pinocchio."),
    mjcf: Path | None = takes("FILE", "The robot, for MuJoCo."),
    robot_file: options.RobotFile = None,
    json: options.Json = False,
) -> None:
    """Write a flight as a table or a video, and the robot as a model for other tools.

    Example: pcrobot export climb.mcap --csv climb.csv --video climb.mp4 --urdf robot.urdf
    """
    from config.robot import load_robot
    from reports.export import files

    robot = load_robot(robot_file) if robot_file else None
    done = files.export(flight_log, robot, speed, csv=csv, video=video, urdf=urdf, mjcf=mjcf)
    if done.get("complete") is False:
        messages.print("The log is cut off or damaged, so it was exported as far as it goes.")
    if done.get("has_truth") is False:
        messages.print("The log holds no truth from a simulator, so there are no true columns.")
    if done.get("speed", 0) > round(speed, 2):
        messages.print(f"To keep the GIF short, it plays {done['speed']:g} times as fast.")
    show(json, done, f"Wrote {', '.join(done['files'].values())}.")
