from typing import TYPE_CHECKING

import typer

from config.errors import HardwareError, InputError
from pcrobot import options
from pcrobot.bench.flags import SessionFlags
from pcrobot.camera_calibration import camera
from pcrobot.options import switch, takes
from pcrobot.output import show

if TYPE_CHECKING:
    from config.calibration import Calibration
    from pcrobot.bench.context import BenchContext

group = typer.Typer(name="calibrate", no_args_is_help=True)


@group.callback()
def calibrate() -> None:
    """Measure one part of this robot. pcrobot setup does clock, imu and servos in one pass.

    Example: pcrobot calibrate imu --sim
    """


@group.command()
def clock(
    flags: SessionFlags,
    measured_hz: float | None = takes(
        "HZ", "The servo pulses' rate (about 50), from your own meter."
    ),
) -> None:
    """Measure the PCA9685's oscillator, from a spare channel wired back to a pin.

    Example: pcrobot calibrate clock --sim --fault clock-error
    """
    from bringup.chips import PLAUSIBLE_PULSE_HZ, calibrate_clock
    from pcrobot.bench.context import bench_context

    low, high = PLAUSIBLE_PULSE_HZ
    if measured_hz is not None and not low <= measured_hz <= high:
        raise InputError(
            f"--measured-hz is {measured_hz:g}; give the rate of the pulses on a servo's signal "
            f"pin after pcrobot servo center, which is between {low:g} and {high:g}."
        )
    with bench_context(flags) as context:
        measured = calibrate_clock(context.station, measured_hz)
    if measured is None:
        raise HardwareError(
            f"No servo pulses come back from channel {context.bench.robot.wiring.loopback_channel}."
            " Wire it to the pin in the robot file's wiring.pi.loopback_pin, or with --link serial"
            " wiring.board.loopback_pin; or run pcrobot servo center, measure any signal pin with"
            " a frequency meter, and give --measured-hz."
        )
    megahertz = (measured.clock_hz or 0) / 1e6
    line = f"The oscillator runs at {megahertz:.3f} MHz, {megahertz / 25 - 1:+.2%} from nominal."
    _report(flags, context, measured, [line])


@group.command()
def imu(flags: SessionFlags) -> None:
    """Measure the IMUs' offsets, gains and alignment, with the robot in six poses.

    Example: pcrobot calibrate imu --sim
    """
    from bringup.chips import calibrate_imus
    from pcrobot.bench.context import bench_context

    with bench_context(flags) as context:
        measured = calibrate_imus(context.station)
    line = (
        "{:2}  offset {:+.3f} {:+.3f} {:+.3f} g  gain {:.3f} {:.3f} {:.3f}  "
        "gyro {:+5.1f} {:+5.1f} {:+5.1f} °/s"
    )
    lines = [
        line.format(name, *chip.accel_offset_g, *chip.accel_gain, *chip.gyro_bias_deg_s)
        for name, chip in measured.imus.items()
    ]
    _report(flags, context, measured, lines)


@group.command()
def servos(
    flags: SessionFlags,
    names: list[str] | None = typer.Argument(None, help="All six if left out."),
    by_hand: bool = switch("--by-hand", "Steer each joint to two marks; needs no IMUs."),
    pole_size: options.OffcutSize = None,
) -> None:
    """Measure the joints with the IMUs, then the jaws against an offcut of a pole.

    Example: pcrobot calibrate servos --sim --fault horn-offset:all
    """
    from bringup.setup import calibrate_servos
    from config.robot import SERVOS
    from pcrobot.bench.context import bench_context
    from pcrobot.bench.servos import servo_named

    names = [servo_named(name) for name in names or SERVOS]
    with bench_context(flags, pole_size) as context:
        measured = calibrate_servos(context.station, names, by_hand)
    lines = []
    for name, joint in measured.joints.items():
        slope = f"{joint.us_per_deg:+.2f} µs a degree"
        lines.append(f"{name}  straight at {joint.centre_us:.0f} µs, {slope}")
    for name, jaw in measured.jaws.items():
        closed = f"closed at {jaw.closed_us:.0f} µs"
        lines.append(f"{name}  open at {jaw.open_us:.0f} µs, {closed}")
    _report(flags, context, measured, lines)


@group.command()
def grip(
    flags: SessionFlags,
    material: str | None = takes("NAME", "The pole's, if mount was not told."),
    pole_size: str | None = takes("SIZE", "Likewise, as in 25mm or 27x17mm."),
) -> None:
    """Measure the pull that slides each gripper on your pole. Mount the robot first.

    It counts only for poles of that material and size, and for the same pads and jaw servos.

    Example: pcrobot calibrate grip --material wood --sim
    """
    from config.calibration import Calibration
    from config.origins import grip_conditions, grip_margin
    from config.robot import load_robot
    from pcrobot.bench import pole
    from pcrobot.bench.context import open_context

    robot = load_robot(flags.robot_file)
    scenario = pole.scenario_in_hand(robot, material, pole_size, flags)
    name, section = scenario.pole.material, scenario.start_section
    made_up = flags.sim and not flags.world
    with open_context(flags, robot, scenario if made_up else None) as context:
        before = grip_margin(robot, section, name, context.bench.calibration).value
        pulls = pole.calibrate_grip(context)
        margin, conditions = min(pulls.values()), grip_conditions(robot, section)
        measured = Calibration(grip_margin_n={name: margin}, grip_conditions={name: conditions})
        context.station.save(measured)
    lines = [f"{gripper} slides at {newtons:.1f} N" for gripper, newtons in pulls.items()]
    replaced = f", in place of {before:g} N" if before else ""
    lines.append(f"Climbs on {section} {name} will allow for {margin:.1f} N{replaced}.")
    if name not in robot.friction:
        lines.append(f"To simulate {name}, also give it under [friction] in your robot file.")
    _report(flags, context, measured, lines)


group.command()(camera)


def _report(
    flags: SessionFlags, context: "BenchContext", measured: "Calibration", lines: list[str]
) -> None:
    path = context.session.store.path
    entries = {key: value for key, value in measured.model_dump().items() if value}
    show(flags.json, {**entries, "saved_to": str(path)}, [*lines, f"Saved to {path}"])
