"""List, place, sweep and jog servos. None of this needs an IMU."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bringup.bench import Bench
from config.errors import InputError
from config.robot import JOINTS, SERVOS
from pcrobot.bench import keyboard
from pcrobot.bench.context import BenchContext, bench_context
from pcrobot.bench.flags import SessionFlags
from pcrobot.bench.operator import NUDGES
from pcrobot.output import messages, show
from reports.tables import titled_table

SLOWEST_DEG_S = 1.0
QUIT = {"q", "Q", "\x04"}


def servo_named(name: str) -> str:
    if name.strip().lower() not in SERVOS:
        raise InputError(f"There is no servo {name!r}; use one of {', '.join(SERVOS)}.")
    return name.strip().lower()


def check_speed(bench: Bench, name: str, deg_s: float) -> None:
    fastest = bench.robot.servo.of(name).no_load_speed_deg_s
    if not SLOWEST_DEG_S <= deg_s <= fastest:
        raise InputError(f"--speed is {deg_s:g}; use {SLOWEST_DEG_S:g} to {fastest:g} deg/s.")


@contextmanager
def moving(flags: SessionFlags) -> Iterator[BenchContext]:
    """The robot on the bench. Its servos are shown when the block ends."""
    with bench_context(flags) as context:
        yield context
        show_servos(context, flags)


def show_servos(context: BenchContext, flags: SessionFlags) -> None:
    bench = context.bench
    angles = bench.angles()
    measured = {*bench.calibration.joints, *bench.calibration.jaws}
    servos: list[dict[str, Any]] = [
        {
            "name": name,
            "channel": channel,
            "pulse_us": round(count * bench.counts.count_us, 1) or None,
            "angle_deg": round(angles[name], 1) + 0.0 if count else None,
            "limit_deg": bench.limit_deg(name),
            "calibrated": name in measured,
        }
        for name, channel, count in zip(
            SERVOS, bench.robot.servo.channels, bench.status.counts, strict=True
        )
    ]
    mode = "on-pole" if context.on_pole else "bench" if angles else "off"
    rows = [
        (
            servo["name"],
            servo["channel"],
            f"{servo['pulse_us']:.0f}" if servo["pulse_us"] else "off",
            f"{servo['angle_deg']:.1f}" if servo["pulse_us"] else "",
            f"±{servo['limit_deg']:g}",
            "yes" if servo["calibrated"] else "no",
        )
        for servo in servos
    ]
    headers = ("servo", "channel", "pulse (µs)", "angle (°)", "limit (°)", "calibrated")
    table = titled_table(f"Servos ({mode})", headers, rows)
    show(flags.json, {"mode": mode, "servos": servos}, [table])


def centre(context: BenchContext, names: list[str]) -> None:
    """The middle of the servo's own travel, whatever the calibration says of the present horn."""
    bench = context.bench
    middles = {name: bench.counts.count(bench.robot.servo.of(name).centre_us) for name in names}
    context.station.warn_of_jump(names)
    present = zip(SERVOS, bench.status.counts, strict=True)
    bench.glide(tuple(middles.get(name, count) for name, count in present))
    messages.print("Fit each joint's horn with its links in line, and each jaw's half open.")


def sweep(
    context: BenchContext,
    name: str,
    low: float | None,
    high: float | None,
    cycles: int,
    deg_s: float,
) -> None:
    bench = context.bench
    limit = bench.limit_deg(name)
    usual = min(45.0, limit) if name in JOINTS else limit
    ends = -usual if low is None else low, usual if high is None else high
    check_speed(bench, name, deg_s)
    for end in ends:
        bench.check({name: end})
    context.station.warn_of_jump([name])
    home = bench.angles().get(name, 0.0)
    for cycle in range(1, cycles + 1):
        messages.print(f"{name}: {ends[0]:g} to {ends[1]:g} degrees ({cycle} of {cycles})")
        for end in ends:
            bench.move({name: end}, deg_s)
    bench.glide(bench.row({name: home}), deg_s)


def jog(context: BenchContext, name: str) -> None:
    bench = context.bench
    context.station.warn_of_jump([name])
    messages.print(
        "Left and right turn 1 degree, [ and ] 10, 0 centres; up and down pick a servo; q quits. "
        "A servo that is off jumps to centre when first turned."
    )
    goals = {name: float(round(angle)) for name, angle in bench.angles().items()}
    with keyboard.single_keys():
        while True:
            place = f"{goals[name]:+.0f} degrees" if name in goals else "off"
            messages.file.write(f"\r{name}: {place:<16}")
            messages.file.flush()
            keys = keyboard.read_keys() or ["q"]
            wanted: dict[str, float] = {}
            for key in keys:  # all at once, so that a held key does not queue up moves
                if key in QUIT:
                    break
                if key in (keyboard.UP, keyboard.DOWN, "\t"):
                    turn = -1 if key == keyboard.UP else 1
                    name = SERVOS[(SERVOS.index(name) + turn) % len(SERVOS)]
                elif key in NUDGES or key == "0":
                    angle = 0 if key == "0" else (goals | wanted).get(name, 0.0) + NUDGES[key]
                    wanted[name] = max(-bench.limit_deg(name), min(bench.limit_deg(name), angle))
            try:
                bench.move(wanted, deg_s=120)
                goals |= wanted
            except InputError as refusal:
                messages.print(f"\n{refusal}")
            if QUIT.intersection(keys):
                messages.print()
                return
