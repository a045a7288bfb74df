"""`init`: a robot file and a scenario to start from."""

import math
import re
from collections.abc import Sequence
from typing import Any

from config.calibration import Calibration
from config.errors import InputError
from config.origins import origins
from config.presets import Figure, find_preset, servo_presets
from config.robot import DEFAULTS, Body, Robot, robot_with, scaled_strides
from runtime.unknown_pole import mounted_stride_mm

HEADING = """\
# Your robot. Use it with: pcrobot COMMAND --robot robot.toml
# A line that starts with # shows a default; remove the # and edit the line to change it.
format_version = 1
"""
SERVO_NOTE = """\
# The other models are {others}. A figure that you give wins over
# the model's, so set travel_deg to 180 for a 180-degree version. Put a servo's name before any key
# to set it for that servo alone, as in: j3.model = "DS3225" or g1.stall_torque_nm = 1.2
# The figures below are the {default}'s."""
FRICTION_HEADING = """\
[friction]                     # of the jaws on the pole; these follow from [gripper]"""
MARGIN_HEADING = """\
[grip_margin_n]                # the added pull that slides a gripper; see `calibrate grip`"""
BODIES_HEADING = """\
# Outlines, centres and inertias follow from your lengths and masses, by taking each body to be
# built like the default one. Correct any that you know better, and check them in robot.png.
"""
SCENARIO = """\
# A climb. Try it with: pcrobot climb scenario.toml --robot robot.toml --sim
# Positions are along the pole from its foot.
format_version = 1

[pole]
material = "wood"            # or any other under [grip_margin_n] in the robot file
section_mm = [27, 17]        # across the jaws, then front to back; if round, diameter_mm instead
length_mm = 2000

[start]                      # where `pcrobot mount` has you put each gripper's jaws
g1_mm = 300
g2_mm = {g2_mm}

[goal]
height_mm = 1000             # reached when both grippers are past it

# Remove the # signs to add an obstacle, and repeat the block for more. Without --known-map the
# robot is not told of them, and has to see them.
# [[obstacle]]
# bottom_mm = 750
# height_mm = 40             # along the pole
# width_mm = 60              # out from its surface
"""
LINK_MM, MASS_G = (40, 400), (5, 5000)


def measurements(
    text: str | None, flag: str, defaults: Sequence[float], bounds: tuple[float, float], unit: str
) -> list[float]:
    """Numbers typed with commas or spaces between them, each with or without `unit`."""
    if text is None:
        return list(defaults)
    try:
        words = text.lower().replace(unit, " ").replace(",", " ").split()
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) != len(defaults) or not all(bounds[0] <= v <= bounds[1] for v in values):
        example = ",".join(f"{value:g}" for value in defaults)
        raise InputError(
            f"{flag} is {text!r:.60}; give {len(defaults)} numbers from {bounds[0]} to "
            f"{bounds[1]}, in {unit}, as in {flag} {example}."
        )
    return values


def chosen_robot(servo: str | None, pads: str | None) -> Robot:
    tables = {"servo": {"model": servo}, "gripper": {"pads": pads}}
    given = {name: keys for name, keys in tables.items() if None not in keys.values()}
    return robot_with(given, "--servo and --pads")


def robot_text(default: Robot, lengths_mm: Sequence[float], masses_g: Sequence[float]) -> str:
    named = {("servo", "model"): default.servo.model, ("gripper", "pads"): default.gripper.pads}
    lengths = (None, *lengths_mm, None)
    bodies = list(map(_resized, default.bodies, lengths, masses_g))
    scale = sum(lengths_mm) / sum(body.length_mm or 0 for body in default.bodies)
    places = zip(lengths, default.imu.position_mm, strict=True)
    positions = [(length / 2 if length else u, v) for length, (u, v) in places]
    derived = {
        ("gait", "stride_mm"): scaled_strides(default.gait.stride_mm, scale),
        ("imu", "position_mm"): positions,
    }
    lines = [HEADING]
    for path in sorted(DEFAULTS.glob("*.toml"), key=lambda path: path.stem != "mechanics"):
        table = ""
        for line in path.read_text(encoding="utf-8").splitlines():
            if heading := re.match(r"\[+([\w.]+)\]", line):
                table = heading[1]
            key = line.partition("=")[0].strip()
            if table == "body":
                continue
            if (table, key) in derived:
                lines.append(f"{key} = {_toml(derived[table, key])}  # from your link lengths")
            elif (name := named.get((table, key))) and f'= "{name}"' not in line:
                lines.append(f'{key} = "{name}"')
            else:
                lines.append(line if heading or line[:1] in "#" else f"# {line}")
            if (table, key) == ("servo", "model"):
                lines += _servo_lines(default)
        lines.append("")
    lines += _material_lines(default)
    return "\n".join([*lines, BODIES_HEADING + "\n".join(map(_body_text, bodies))])


def _servo_lines(default: Robot) -> list[str]:
    preset = find_preset(servo_presets(), default.servo.model)
    assert preset is not None
    others = ", ".join(other.name for other in servo_presets() if other is not preset)
    figures = map(_figure_line, preset.figures, preset.figures.values())
    return [SERVO_NOTE.format(others=others, default=preset.name), *figures]


def _material_lines(robot: Robot) -> list[str]:
    frictions, margins = [FRICTION_HEADING], [MARGIN_HEADING]
    for name in robot.friction:
        figures = origins(robot, robot.gripper.offcut, name, Calibration())
        frictions.append(_figure_line(name, figures[f"friction.{name}"]))
        margins.append(_figure_line(name, figures[f"grip_margin_n.{name}"]))
    return [*frictions, "", *margins, ""]


def _figure_line(key: str, figure: Figure) -> str:
    setting = f"{key} = {_toml(figure.value)}"
    remark = f"{figure.origin}: {figure.note}" if figure.note else figure.origin
    return f"# {setting:<28} # {remark}"


def scenario_text(robot: Robot) -> str:
    return SCENARIO.format(g2_mm=300 + round(mounted_stride_mm(robot)))


def _resized(body: Body, length_mm: float | None, mass_g: float) -> Body:
    """Inertia goes with mass and with the square of the bar's diagonal, as a uniform box's does."""
    extra = (length_mm or 0) - (body.length_mm or 0)
    u_min, u_max, v_min, v_max = body.parts["bar"]
    diagonals = [math.hypot(u_max - u_min + more, v_max - v_min) for more in (0, extra)]
    growth = mass_g / 1e3 / body.mass_kg * (diagonals[1] / diagonals[0]) ** 2
    return body.replaced(
        length_mm=length_mm,
        mass_kg=mass_g / 1e3,
        centre_mm=(body.centre_mm[0] + extra / 2, body.centre_mm[1]),
        inertia_kg_m2=body.inertia_kg_m2 * growth,
        parts=body.parts | {"bar": (u_min, u_max + extra, v_min, v_max)},
    )


def _body_text(body: Body) -> str:
    settings = body.model_dump(exclude={"name", "parts"}, exclude_none=True)
    settings |= {f"parts.{name}": rectangle for name, rectangle in body.parts.items()}
    lines = [f"{key} = {_toml(value)}" for key, value in settings.items()]
    return "\n".join(["[[body]]", f'name = "{body.name}"', *lines, ""])


def _toml(value: Any) -> str:
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_toml, value))}]"
    return f"{value:.5g}"
