from dataclasses import replace

import typer

from config.errors import HardwareError
from pcrobot import options
from pcrobot.bench.flags import SessionFlags
from pcrobot.options import switch
from pcrobot.output import show


def mount(
    flags: SessionFlags,
    scenario: str | None = typer.Argument(
        None, help="Mount at this scenario's start; if left out, for climb --height."
    ),
    fresh_pack: bool = switch("--fresh-pack", "The battery has been charged or changed."),
    pole_length: options.PoleLength = None,
    pole_size: options.PoleSize = None,
    material: options.Material = None,
    mounted_at: options.MountedAt = None,
) -> None:
    """Guide you in putting the robot on the pole, and leave it holding.

    Example: pcrobot mount paper-multistep --sim
    """
    from config.files import load
    from config.robot import load_robot
    from config.scenario import Scenario, check_mountable, find_scenario
    from pcrobot.bench import pole
    from pcrobot.bench.context import open_context
    from runtime.account import account_of
    from runtime.checkpoints import load as load_record
    from runtime.status import in_words
    from runtime.unknown_pole import PoleFlags

    pole_flags = PoleFlags(pole_length, pole_size, material, mounted_at)
    pole_flags.refuse_beside(scenario)
    robot = pole.told_of_pole(load_robot(flags.robot_file), pole_flags, flags.sim)
    source = find_scenario(scenario) if scenario else None
    if source:
        course = load(Scenario, source)
        check_mountable(course, robot, source)
    else:
        course = pole.bare_scenario(robot)
    with open_context(flags, robot) as context:
        budget = pole.mount(context, course, source or "the robot file", bool(source), fresh_pack)
        account = account_of(load_record(context.session.folder), kept=not flags.sim)
    battery = f"The pack has {max(0.0, budget.battery_s) / 60:.0f} min left"
    if budget.used_s:
        battery += ", by its use so far; after charging it, mount with --fresh-pack"
    show(flags.json, pole.as_json(course, budget), [in_words(account), f"{battery}."])


def unmount(flags: SessionFlags) -> None:
    """Guide you in taking the robot off the pole and powering it down.

    Example: pcrobot unmount --sim --yes
    """
    from config.robot import load_robot
    from pcrobot.bench import pole
    from pcrobot.bench.context import open_context
    from runtime.resuming import mounted_record

    if earlier := mounted_record(flags.sim, flags.world):
        header = earlier.header
        wired = replace(flags, link=options.LinkName(header.link), port=flags.port or header.port)
        opening = flags if flags.sim else wired, header.problem.robot, None, header.calibration
        try:
            with open_context(*opening) as context:
                pole.unmount(context)
        except HardwareError:
            if mounted_record(flags.sim, flags.world) is None:
                raise
            earlier = None  # it does not answer as it was mounted, so it may have been rewired
    if earlier is None:
        robot = load_robot(flags.robot_file)
        made_up = flags.sim and not flags.world  # it starts on a pole, to have one to come off
        scenario = pole.bare_scenario(robot) if made_up else None
        with open_context(flags, robot, scenario) as context:
            pole.unmount(context)
    show(
        flags.json,
        {"mode": "off"},
        "The servos get no pulses. To power down, run `sudo poweroff`, wait until the Pi's green "
        "light stays dark, and unplug the battery.",
    )
