"""pcrobot mount and pcrobot unmount"""

from typing import Annotated

import typer

from pcrobot.bench.flags import RigFlags, with_rig_flags

app = typer.Typer()


@app.command()
@with_rig_flags
def mount(
    flags: RigFlags,
    scenario: Annotated[
        str | None,
        typer.Argument(help="Mount at this scenario's start; if left out, for climb --height."),
    ] = None,
) -> None:
    """Guide you in putting the robot on the pole, and leave it holding.

    Example: pcrobot mount paper-multistep --sim
    """
    from config.robot import load_robot
    from config.scenario import find_scenario, load_scenario
    from pcrobot.bench import pole
    from pcrobot.bench.session import conclude, open_session

    robot = load_robot(flags.robot_file)
    course = load_scenario(scenario, robot) if scenario else pole.bare_scenario(robot)
    with open_session(flags, robot) as session:
        pole.mount(session, course, find_scenario(scenario) if scenario else "the robot file")
    minutes = robot.endurance.jaw_squeeze_s / 60
    conclude(
        flags,
        {"mode": "on-pole", **course.start.model_dump()},
        f"The robot is holding the pole. Climb or unmount it soon: the jaw servos overheat in "
        f"about {minutes:.0f} min, and nothing watches them between commands.",
    )


@app.command()
@with_rig_flags
def unmount(flags: RigFlags) -> None:
    """Guide you in taking the robot off the pole and powering it down.

    Example: pcrobot unmount --sim --yes
    """
    from config.robot import load_robot
    from pcrobot.bench import pole
    from pcrobot.bench.session import conclude, open_session

    robot = load_robot(flags.robot_file)
    made_up = flags.sim and not flags.world  # then it starts on a pole, to have one to come off
    with open_session(flags, robot, pole.bare_scenario(robot) if made_up else None) as session:
        pole.unmount(session)
    conclude(
        flags,
        {"mode": "off"},
        "The robot is limp. To power down, run `sudo poweroff`, wait until the Pi's green light "
        "stays dark, and unplug the battery.",
    )
