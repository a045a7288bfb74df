from dataclasses import asdict

from pcrobot.options import BuildFile, Json, Port, RobotFile, Sim, WorldFile, switch
from pcrobot.output import messages, show


def flash(
    port: Port = None,
    dry_run: bool = switch("--dry-run", "Compile and list the files; open no port."),
    sim: Sim = False,
    world: WorldFile = None,
    build_file: BuildFile = None,
    robot_file: RobotFile = None,
    json: Json = False,
) -> None:
    """Compile the firmware, copy it to the MicroPython board, verify it and check that it answers.

    The wiring in the robot file goes with it. It is refused while a servo is powered.

    Example: pcrobot flash
    """
    from config.robot import load_robot
    from deploy import flash as flasher
    from deploy.image import build_name, pico_file_sizes
    from runtime.backends.simulated import read_build
    from runtime.flashing import board_to_flash

    robot = load_robot(robot_file)
    build = read_build(build_file, sim)
    result: dict[str, object] = {"build": build_name(), "dry_run": dry_run}
    if dry_run:
        sizes = result["files"] = pico_file_sizes(robot)
        lines = [f"{size:6} {name}" for name, size in sizes.items()]
        lines.append(f"Would copy {len(sizes)} files, {sum(sizes.values())} bytes in all.")
    else:
        with board_to_flash(robot, sim=sim, world=world, build=build, port=port) as (board, clock):
            flashed = flasher.flash(robot, board, clock, messages.print)
        result |= {"port": board.name, "simulated": sim, **asdict(flashed)}
        lines = [f"The {'simulated ' if sim else ''}board now runs {flashed.firmware}."]
        if flashed.backup:
            lines.append(f"The main.py that was on it is kept there as {flashed.backup}.")
    show(json, result, lines)
