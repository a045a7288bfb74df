"""Which of a robot's figures hold on a pole, and whether each is assumed, sourced or measured."""

import math
import shlex
from typing import Any

from config.calibration import Calibration, GripConditions
from config.calibration_store import real_calibration
from config.errors import InputError
from config.parts import GRIPPERS, SERVOS
from config.pole import Section
from config.presets import Figure, Origin, Preset, find_preset, material_presets, servo_presets
from config.robot import Robot
from config.scenario import Scenario

SAME_SIZE_MM = 1.0
SAME_SQUEEZE = 0.25  # the share by which a jaw's squeeze may differ from the calibrated one
RECALIBRATE = "run pcrobot calibrate servos g1 g2 --pole-size with an offcut of this pole"


def origins(
    robot: Robot, section: Section, material: str, calibration: Calibration
) -> dict[str, Figure]:
    """The figures of each servo and of the pole's material, by their keys in a robot file.

    The keys are like `servo.j1.stall_torque_nm` and `grip_margin_n.pvc`. A figure that the user
    gave but that equals its preset's counts as the preset's.
    """
    figures = {f"grip_margin_n.{material}": grip_margin(robot, section, material, calibration)}
    for name in SERVOS:
        motor = robot.servo.of(name)
        preset = find_preset(servo_presets(), motor.model)
        for key in servo_presets()[0].figures:
            figures[f"servo.{name}.{key}"] = _traced(getattr(motor, key), preset, key)
    if material in robot.friction:
        preset = find_preset(material_presets(), material)
        friction = robot.friction[material]
        figures[f"friction.{material}"] = _traced(friction, preset, robot.gripper.facing)
    return figures


def grip_margin(robot: Robot, section: Section, material: str, calibration: Calibration) -> Figure:
    """A measurement with these jaws on such a pole, or else the robot file's figure.

    One that does not say what it was made with may lower that figure, but not raise it.
    Its value is None for a material that has neither.
    """
    stale = stale_grip(robot, section, material, calibration)
    filed = robot.grip_margin_n.get(material)
    if measured := calibration.grip_margin_n.get(material):
        is_unlabelled = material not in calibration.grip_conditions
        if not stale or (is_unlabelled and measured <= (filed or math.inf)):
            return Figure(measured, Origin.MEASURED)
    if filed is None:
        return Figure(None, Origin.ASSUMED)
    preset = find_preset(material_presets(), material)
    if not preset or filed != robot.usual_grip_margin(preset):
        return Figure(filed, Origin.GIVEN)
    usual = preset.figures["grip_margin_n"]
    return usual if usual.value == filed else Figure(filed, Origin.ASSUMED)


def climbing_margin_n(robot: Robot, scenario: Scenario, calibration: Calibration) -> float:
    """`grip_margin` at the start. A robot may be mounted without one, but not climb."""
    site = robot, scenario.start_section, scenario.pole.material, calibration
    margin_n: float | None = grip_margin(*site).value
    if margin_n is None and (stale := stale_grip(*site)):
        raise InputError(stale)
    return margin_n or robot.grip_margin_on(scenario.pole.material)


def stale_grip(
    robot: Robot, section: Section, material: str, calibration: Calibration
) -> str | None:
    """Why the grip margin that was measured on this material may not hold here, if it may not."""
    if material not in calibration.grip_margin_n:
        return None
    measured = f"The grip on {material} was measured"
    again = f"Measure it again with pcrobot calibrate grip --material {shlex.quote(material)}."
    then = calibration.grip_conditions.get(material)
    now = grip_conditions(robot, section)
    if then is None:
        return (
            f"{measured} with no record of the pole, pads or servos, so it counts only if it is "
            f"the lower figure. {again}"
        )
    sides = zip(then.pole_mm, now.pole_mm, strict=True)
    if then.is_round != now.is_round or any(abs(a - b) > SAME_SIZE_MM for a, b in sides):
        how = f"on a {Section(*then.pole_mm, then.is_round)} pole"
    elif then.facing != now.facing:
        how = f"with {then.facing} on the jaws"
    elif (then.jaw_servos, then.jaw_torques_nm) != (now.jaw_servos, now.jaw_torques_nm):
        how = "with other jaw servos"
    else:
        return None
    return f"{measured} {how}, so it is not used. {again}"


def grip_conditions(robot: Robot, section: Section) -> GripConditions:
    return GripConditions(
        pole_mm=section[:2],
        is_round=section.is_round,
        facing=robot.gripper.facing,
        jaw_servos=robot.servo.each("model", GRIPPERS),
        jaw_torques_nm=robot.servo.each("stall_torque_nm", GRIPPERS),
    )


def with_real_grip(robot: Robot, scenario: Scenario) -> Robot:
    """For a plan, which opens no robot: with the margin that the real one has on this pole."""
    margin = {scenario.pole.material: climbing_margin_n(robot, scenario, real_calibration())}
    return robot.replaced(grip_margin_n=robot.grip_margin_n | margin)


def jaw_misfit(robot: Robot, section: Section, calibration: Calibration) -> str | None:
    """Why the calibrated jaws may not squeeze this pole properly.

    It is a reason to refuse the pole if `calibration.has_sized_jaws`, and otherwise a warning.
    """
    gripper = robot.gripper
    for name, jaw in calibration.jaws.items():
        if jaw.pole_mm is None:
            return (
                f"The calibration of {name}'s jaws does not say what size of pole it is for, and "
                f"they may not touch a thinner one; {RECALIBRATE}."
            )
        calibrated = Section.round(round(jaw.pole_mm, 1))
        turn = gripper.seat(section).jaw_turn - gripper.seat(calibrated).jaw_turn
        added = math.degrees(turn) / (jaw.squeeze_deg or robot.servo.of(name).jaw_squeeze_deg)
        set_for = f"The jaws of {name} are calibrated for a {calibrated} pole"
        if added < -SAME_SQUEEZE:
            return f"{set_for}, and would not grip one of {section}; {RECALIBRATE}."
        if added > SAME_SQUEEZE and (jaw.squeeze_share or 1) < 1:
            return (
                f"{set_for} and must squeeze lightly. On one of {section} their servo may "
                f"overheat or cut out; {RECALIBRATE}."
            )
    return None


def _traced(value: Any, preset: Preset | None, key: str) -> Figure:
    if preset and preset.figures[key].value == value:
        return preset.figures[key]
    return Figure(value, Origin.GIVEN)
