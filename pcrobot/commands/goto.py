import typer

from pcrobot import options
from pcrobot.bench.flags import FlightFlags
from runtime.signals import outlive_terminal


def goto(
    flags: FlightFlags,
    context: typer.Context,
    length: str = typer.Argument(help="Above the pole's foot, as in 2.4m.", show_default=False),
    known_map: options.KnownMap = False,
) -> None:
    """Take the lower gripper to a height, up or down from wherever the robot is, and hold there.

    The pace and --known-map are the last flight's, unless you give them.

    Example: pcrobot goto 1.2m --sim --world robot.json
    """
    outlive_terminal()

    from pcrobot.flying import amended, conclude, fly_and_report
    from pcrobot.through_service import fly_if_served
    from runtime.lengths import millimetres
    from runtime.resuming import Earlier

    height_mm = millimetres(length, "LENGTH")
    fly_if_served(flags, context, {"do": "goto", "height_mm": height_mm, "known_map": known_map})
    earlier = Earlier.find(flags.sim, flags.world)
    flight = amended(earlier.going_to(height_mm / 1e3, known_map or None), flags, context)
    conclude(fly_and_report(flight, flags.report, earlier), flags)
