"""How each servo really behaves: the robot file's figures, with the build's laid over them.

The form follows Rhoban's BAM: a proportional amplifier that saturates at the supply voltage, a DC
motor with back-EMF, and gears whose friction grows with their load and falls off with speed.
"""

import math
from dataclasses import dataclass

from config.parts import SERVOS
from config.robot import Robot
from simulation.build import TrueBuild

GOLDEN_ANGLE_RAD = 2.4  # gives each servo's potentiometer a curve of its own
LEAST_BAND_RAD = math.radians(0.25)  # between the dead band's edge and saturation


@dataclass(frozen=True, slots=True)
class ServoLaw:
    """In SI units, at the horn."""

    stall_torque: float
    free_speed: float
    stall_error: float
    half_deadband: float
    armature: float
    gear_friction: float
    load_friction: float
    half_play: float
    play_inside_loop: bool
    flex: float  # rad for each N·m
    latency_s: float
    limp_after_s: float
    cutout_s: float
    centre_us: float
    half_range_us: float
    half_travel: float  # negative for a reversed servo
    horn_offset: float
    ripple: float  # the potentiometer's worst departure from a straight line
    ripple_phase: float

    @property
    def is_loose(self) -> bool:
        """Whether the joint can move while the motor stands still."""
        return self.half_play > 0 or self.flex > 0

    @property
    def band(self) -> float:
        """The error, beyond the dead band, at which the amplifier saturates."""
        return max(self.stall_error - self.half_deadband, LEAST_BAND_RAD)

    def goal(self, pulse_us: float) -> float:
        """The angle at which this pulse leaves an unloaded horn."""
        place = min(max((pulse_us - self.centre_us) / self.half_range_us, -1.0), 1.0)
        return self.horn_offset + self.half_travel * place + self._ripple_at(place)

    def pulse_us(self, angle: float) -> float:
        """The inverse of `goal`."""
        place = 0.0
        for _ in range(12):
            place = (angle - self.horn_offset - self._ripple_at(place)) / self.half_travel
        return self.centre_us + self.half_range_us * place

    def _ripple_at(self, place: float) -> float:
        return self.ripple * math.sin(math.pi * place + self.ripple_phase)


def servo_laws(robot: Robot, build: TrueBuild) -> tuple[ServoLaw, ...]:
    return tuple(_law(robot, build, index) for index in range(len(SERVOS)))


def _law(robot: Robot, build: TrueBuild, index: int) -> ServoLaw:
    rated, built = robot.servo.of(SERVOS[index]), build.servo

    def figure(values: tuple[float, ...] | None, otherwise: float) -> float:
        return otherwise if values is None else values[index]

    half_travel = math.radians(rated.travel_deg / 2) * built.gain[index]
    half_range_us = (rated.pulse_us[1] - rated.pulse_us[0]) / 2
    deadband_us = figure(built.deadband_us, rated.deadband_us)
    return ServoLaw(
        stall_torque=rated.stall_torque_nm * built.strength[index],
        free_speed=math.radians(rated.no_load_speed_deg_s) * built.speed[index],
        stall_error=math.radians(figure(built.stall_error_deg, rated.stall_error_deg)),
        half_deadband=abs(half_travel) * deadband_us / 2 / half_range_us,
        armature=figure(built.armature_kg_m2, rated.armature_kg_m2),
        gear_friction=figure(built.gear_friction_nm, rated.gear_friction_nm),
        load_friction=built.load_friction[index],
        half_play=math.radians(built.play_deg[index]) / 2,
        play_inside_loop=built.play_inside_loop[index],
        flex=math.radians(built.flex_deg_per_nm[index]),
        latency_s=built.latency_ms[index] / 1e3,
        limp_after_s=rated.limp_after_ms / 1e3 + 1e-9,
        cutout_s=figure(built.jaw_cutout_s, math.inf),
        centre_us=rated.centre_us,
        half_range_us=half_range_us,
        half_travel=half_travel,
        horn_offset=math.radians(built.horn_offset_deg[index]),
        ripple=2 * abs(half_travel) * built.nonlinearity_percent[index] / 100,
        ripple_phase=GOLDEN_ANGLE_RAD * index,
    )
