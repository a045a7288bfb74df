from pathlib import Path
from typing import Annotated

import typer

from pcrobot.bench.flags import SessionFlags
from pcrobot.options import takes
from pcrobot.output import Exit, show

group = typer.Typer(name="servo", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="j0, j1, j2, j3, g1 or g2.")]
Speed = Annotated[float, typer.Option(metavar="DEG/S", help="The fastest that it turns.")]


@group.callback()
def servo() -> None:
    """Move and test the servos on the bench. Refused while the robot is on a pole.

    Example: pcrobot servo test --sim
    """


@group.command("list")
def list_servos(flags: SessionFlags) -> None:
    """Show each servo's channel, pulse and angle. Moves nothing, and works on the pole too.

    Example: pcrobot servo list --sim
    """
    from pcrobot.bench.context import open_context
    from pcrobot.bench.servos import show_servos

    with open_context(flags) as context:
        context.bench.require_pwm()
        show_servos(context, flags)


@group.command()
def center(
    flags: SessionFlags,
    names: list[str] | None = typer.Argument(None, help="All six if left out."),
) -> None:
    """Hold servos at the middle of their travel, for fitting the horns.

    Example: pcrobot servo center j0 j1 --sim
    """
    from config.robot import SERVOS
    from pcrobot.bench import servos

    names = [servos.servo_named(name) for name in names or SERVOS]
    with servos.moving(flags) as context:
        servos.centre(context, names)


@group.command("set", context_settings={"ignore_unknown_options": True})  # so that DEG may be -30
def set_servo(
    flags: SessionFlags,
    name: Name,
    deg: float = typer.Argument(help="0 is straight, or for a jaw half open."),
    speed: Speed = 60,
) -> None:
    """Ease one servo to an angle, and leave it holding there.

    Example: pcrobot servo set j1 -30 --sim
    """
    from pcrobot.bench import servos

    name = servos.servo_named(name)
    with servos.moving(flags) as context:
        servos.check_speed(context.bench, name, speed)
        context.bench.check({name: deg})
        context.station.warn_of_jump([name])
        context.bench.move({name: deg}, speed)


@group.command()
def sweep(
    flags: SessionFlags,
    name: Name,
    low: float | None = typer.Option(
        None, "--from", metavar="DEG", help="-45 unless set; a jaw: open."
    ),
    high: float | None = typer.Option(
        None, "--to", metavar="DEG", help="45 unless set; a jaw: closed."
    ),
    cycles: int = typer.Option(1, min=1, max=1000, help="How many times."),
    speed: Speed = 60,
) -> None:
    """Swing one servo between two angles, and bring it back.

    Example: pcrobot servo sweep j2 --from -60 --to 60 --sim
    """
    from pcrobot.bench import servos

    name = servos.servo_named(name)
    with servos.moving(flags) as context:
        servos.sweep(context, name, low, high, cycles, speed)


@group.command()
def jog(flags: SessionFlags, name: Name = "j0") -> None:
    """Turn the servos with the arrow keys.

    Example: pcrobot servo jog j1 --sim
    """
    from pcrobot.bench import servos

    name = servos.servo_named(name)
    with servos.moving(flags) as context:
        servos.jog(context, name)


@group.command()
def test(
    flags: SessionFlags,
    plot: Path | None = takes("FILE", "Draw each joint's response."),
) -> None:
    """Measure each joint with the IMUs, and name swapped, reversed or dead parts.

    Example: pcrobot servo test --sim --fault servo-reversed --plot servos.png
    """
    from bringup.joints import examine_servos
    from pcrobot.bench.context import bench_context
    from reports.bench import describe_servo_test, plot_servo_test
    from reports.figures import check_plot

    if plot:
        check_plot(plot)
    with bench_context(flags) as context:
        report = examine_servos(context.station)
    show(flags.json, report.as_json(), describe_servo_test(report))
    if plot:
        plot_servo_test(report, plot)
    raise typer.Exit(Exit.FAILED if report.findings else Exit.DONE)


@group.command()
def release(flags: SessionFlags) -> None:
    """Stop all pulses, after asking. A digital servo may stay stiff until its power is cut.

    Example: pcrobot servo release --sim --yes
    """
    from controller.links.messages import Order
    from pcrobot.bench import servos

    with servos.moving(flags) as context:
        context.operator.confirm("Every servo may go limp. Is the robot supported?")
        context.bench.order(Order.RELEASE)
        context.bench.require_pwm()
        context.operator.tell("If one stays stiff, unplug the servos' supply; never force it.")
