"""`pcrobot analyze pole`: the statics of the robot on the pole."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from config.errors import InputError
from config.pole import THICKNESS_MM
from config.robot import GRIPPERS, JOINTS, Robot
from planning.kinematics import Chain
from planning.problem import Stance
from platforms.pole import statics
from reports.figures import drawing
from reports.tables import Description, Result, titled_table

POSTURES = ("upright", "inverted")
THINNEST_MM, THICKEST_MM = THICKNESS_MM


def study(robot: Robot, diameter_mm: float, stride_mm: float | None) -> Result:
    """Both postures at one stride, or at strides across the robot's range."""
    shortest, longest = robot.gait.stride_mm
    if not THINNEST_MM <= diameter_mm <= THICKEST_MM:
        raise InputError(f"--diameter-mm is {diameter_mm:g}; use {THINNEST_MM} to {THICKEST_MM}.")
    if stride_mm is not None and not shortest <= stride_mm <= longest:
        raise InputError(f"--stride-mm is {stride_mm:g}; use {shortest:g} to {longest:g}.")
    strides = np.linspace(shortest, longest, 6).tolist() if stride_mm is None else [stride_mm]
    found = (_stance(robot, diameter_mm, one, posture) for posture in POSTURES for one in strides)
    stances = [stance for stance in found if stance]
    if not stances:
        raise InputError("the robot's links cannot span that stride; change it, or the links.")
    return {
        "diameter_mm": diameter_mm,
        "mass_kg": robot.mass_kg,
        "stall_torque_nm": min(robot.servo.each("stall_torque_nm", JOINTS)),
        "grip_margin_n": robot.grip_margin_n,
        "stances": stances,
    }


def _stance(robot: Robot, diameter_mm: float, stride_mm: float, posture: str) -> Result | None:
    stance = Stance(0.0, stride_mm / 1e3 * (1 if posture == "upright" else -1))
    angles = Chain.of(robot).seated(stance)
    if np.isnan(angles).any():
        return None
    found = asdict(statics.standing(robot, angles, diameter_mm / 2e3))
    alone = [statics.on_one_grip(robot, angles, holder) for holder in (0, 1)]
    return {
        "posture": posture,
        "stride_mm": stride_mm,
        "angles_deg": np.degrees(angles).tolist(),
        "weight_n": found["weight"],
        "offset_mm": found["offset"] * 1e3,
        "grip_force_n": found["grip_force"],
        "support_force_n": found["support_force"],
        "friction": found["friction"],
        "moment_nm": alone[0].moment,
        "torques_nm": {name: list(one.torques) for name, one in zip(GRIPPERS, alone, strict=True)},
    }


def describe(result: Result) -> Description:
    stances = result["stances"]
    on_both, on_one = [], []
    for one in stances:
        stance = one["posture"], f"{one['stride_mm']:.1f}"
        figures = (f"{one[key]:.1f}" for key in ("offset_mm", "grip_force_n", "support_force_n"))
        on_both.append((*stance, *figures, f"{one['friction']:.3f}"))
        for holder, torques in one["torques_nm"].items():
            loads = (f"{torque:.2f}" for torque in (one["moment_nm"], *torques))
            on_one.append((*stance, holder, *loads))
    yield titled_table(
        f"On both grippers: {result['mass_kg']:.2f} kg on a {result['diameter_mm']:g} mm pole "
        "(the paper's equations 7-9)",
        ("posture", "stride mm", "offset d_G mm", "each grip N", "each support N", "μ"),
        on_both,
    )
    title = f"On one gripper, in N·m (the weakest joint stalls at {result['stall_torque_nm']:g})"
    headers = "posture", "stride mm", "holder", "at the grip", *JOINTS
    yield titled_table(title, headers, on_one)
    margins = ", ".join(f"{pull:g} N on {name}" for name, pull in result["grip_margin_n"].items())
    yield (
        "μ is equation 9 as printed, and understates the friction needed. Plans rely instead on "
        f"the added pull that slides one gripper: {margins}."
    )


def draw(result: Result, path: Path) -> None:
    with drawing(path, (9.0, 3.2)) as figure:
        forces, friction, torque = figure.subplots(1, 3)
        for posture, style in zip(POSTURES, ("o-", ".--"), strict=True):
            stances = [one for one in result["stances"] if one["posture"] == posture]
            strides = [one["stride_mm"] for one in stances]
            for name in ("grip", "support"):
                values = [one[f"{name}_force_n"] for one in stances]
                forces.plot(strides, values, style, label=f"{name}, {posture}")
            friction.plot(strides, [one["friction"] for one in stances], style, label=posture)
            for holder in GRIPPERS:
                worst = [max(map(abs, one["torques_nm"][holder])) for one in stances]
                torque.plot(strides, worst, style, label=f"{holder} holds, {posture}")
        titles = "Force on each, N", "μ by equation 9", "Largest joint torque, N·m"
        for axes, title in zip((forces, friction, torque), titles, strict=True):
            axes.set(title=title, xlabel="stride, mm")
            axes.legend()
