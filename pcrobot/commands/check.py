import typer

from pcrobot import options
from pcrobot.options import switch
from pcrobot.output import Exit, messages, show


def check(
    scenario: options.Scenario = None,
    pace: options.Pace = options.PaceName.PAPER,
    and_back: bool = switch("--and-back", "Count the way back in duration_s."),
    height: options.Height = None,
    pole_length: options.PoleLength = None,
    pole_size: options.PoleSize = None,
    material: options.Material = None,
    mounted_at: options.MountedAt = None,
    sim: options.Sim = False,
    seed: options.Seed = 0,
    world: options.WorldFile = None,
    build_file: options.BuildFile = None,
    robot_file: options.RobotFile = None,
    json: options.Json = False,
) -> None:
    """Will this robot climb this pole, and come back? Nothing moves. Exit status 3 means no.

    With no scenario and no --height, it checks the robot file's pole, to the top.

    Example: pcrobot check --height 2m --pole-length 3m --pole-size 32mm --material pvc
    """
    from config.robot import load_robot
    from pcrobot.checking import check_climb, with_any_jaws
    from planning.problem import Pace
    from reports.check import describe_check
    from runtime.api.building import as_climb
    from runtime.backends.simulated import read_build
    from runtime.flight import Flight
    from runtime.unknown_pole import PoleFlags, bare_climb, describe_pole

    robot = load_robot(robot_file)
    flags = PoleFlags(pole_length, pole_size, material, mounted_at)
    flags.refuse_beside(scenario, height)
    if scenario:
        course = as_climb(scenario, with_any_jaws(robot))[1]
    else:
        pole = describe_pole(robot, flags, sim or flags == PoleFlags())
        course = bare_climb(with_any_jaws(robot), pole, height, mounted_at)
        if not json:
            size = " x ".join(f"{side:g}" for side in dict.fromkeys(pole.size_mm))
            goal = f"{course.goal.height_mm:.0f} mm"
            messages.print(f"Checking a bare {size} mm pole of {pole.material}, up to {goal}.")
    flight = Flight(
        robot,
        course,
        sim=sim,
        pace=Pace(pace),
        and_back=and_back,
        seed=seed,
        world=world,
        build=read_build(build_file, sim),
    )
    answer = check_climb(flight, messages.print)
    show(json, answer, describe_check(answer))
    raise typer.Exit(Exit.UNREACHABLE if answer["verdict"] == "no" else Exit.DONE)
