"""Six hobby servos: a proportional amplifier, a DC motor and a gearbox each."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from config.robot import SERVOS, Robot
from simulation.build import Build

JAMMED_NM = 50.0
COOLED = 0.5  # the heat at which an overheated jaw servo comes back on


class Servos:
    """Drives the model's actuators from pulse widths.

    The amplifier saturates at `stall_error_deg`, so a loaded horn sags. Back-EMF, as joint
    damping, makes the output fall along a line from stall torque to nothing at no-load speed.
    """

    def __init__(self, model: mujoco.MjModel, robot: Robot, build: Build) -> None:
        self._model, self._servo, self._endurance = model, robot.servo, robot.endurance
        joints = [model.joint(name) for name in SERVOS]
        self.positions = np.array([joint.qposadr[0] for joint in joints])
        self._dofs = np.array([joint.dofadr[0] for joint in joints])
        self._offset = np.radians(build.horn_offset_deg)
        self._rad_per_us = np.radians(build.gain) / robot.servo.us_per_deg
        deadband_deg = robot.servo.deadband_us / robot.servo.us_per_deg
        self._slack = np.radians(deadband_deg + np.array(build.backlash_deg)) / 2
        self._end_stops = abs(np.array(build.gain)) * math.radians(robot.servo.travel_deg) / 2
        self._pulses: Sequence[float | None] = ()
        self._quiet = False
        self.strength = np.array(build.strength)
        self.jammed = np.zeros(6, bool)
        self.target = np.zeros(6)
        self.heat = np.zeros(6)  # the jaws', from 0 when cold to 1 when their protection trips
        self.overheated = np.zeros(6, bool)
        self.silent_s = np.full(6, robot.servo.limp_after_ms)  # limp until first pulsed
        self.refit()

    def pulses_for(self, angles: np.ndarray) -> list[float]:
        return list(self._servo.centre_us + (angles - self._offset) / self._rad_per_us)

    def drive(self, data: mujoco.MjData, pulses_us: Sequence[float | None], seconds: float) -> None:
        """Set the motors for the next `seconds`."""
        if self._quiet or tuple(pulses_us) != self._pulses:
            self._listen(pulses_us, seconds)
        error = self.target - data.qpos[self.positions]
        data.ctrl = self.target - np.minimum(np.maximum(error, -self._slack), self._slack)

    def warm(self, data: mujoco.MjData, seconds: float) -> None:
        """A squeezing jaw is a stalled motor, and heats with the square of its current."""
        cooling_s, servo = self._endurance.jaw_cooling_s, self._servo
        hottest = 1 / -math.expm1(-self._endurance.jaw_squeeze_s / cooling_s)
        squeeze = min(servo.jaw_squeeze_deg, servo.stall_error_deg)
        for jaw in (4, 5):
            error = math.degrees(self.target[jaw] - data.qpos[self.positions[jaw]])
            current = min(abs(error), servo.stall_error_deg) / squeeze
            steady = hottest * current**2 if self._live[jaw] and not self.overheated[jaw] else 0
            self.heat[jaw] += (steady - self.heat[jaw]) * seconds / cooling_s
            if (hot := self.heat[jaw] > (COOLED if self.overheated[jaw] else 1)) != self.overheated[
                jaw
            ]:
                self.overheated[jaw] = hot
                self.refit()

    def refit(self) -> None:
        """Write each servo's strength, limpness and jamming into the model."""
        servo, model = self._servo, self._model
        self._live = self.silent_s * 1e3 <= servo.limp_after_ms
        stall = servo.stall_torque_nm * self.strength * (self._live & ~self.overheated)
        motor = stall + servo.gear_friction_nm * (stall > 0)  # ratings are taken after the gears
        gain = motor / np.maximum(math.radians(servo.stall_error_deg) - self._slack, 1e-3)
        model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 1] = gain, -gain
        model.actuator_forcerange[:] = np.outer(motor, [-1, 1])
        model.dof_damping[self._dofs] = stall / math.radians(servo.no_load_speed_deg_s)
        model.dof_frictionloss[self._dofs] = np.where(
            self.jammed, JAMMED_NM, servo.gear_friction_nm
        )

    def _listen(self, pulses_us: Sequence[float | None], seconds: float) -> None:
        self._pulses = tuple(pulses_us)
        pulses = np.array(pulses_us, float)
        silent = np.isnan(pulses)
        self._quiet = bool(silent.any())
        turn = (pulses - self._servo.centre_us) * self._rad_per_us
        turn = np.minimum(np.maximum(turn, -self._end_stops), self._end_stops)
        self.target = np.where(silent, self.target, turn + self._offset)
        self.silent_s = (self.silent_s + seconds) * silent
        if (self._live != (self.silent_s * 1e3 <= self._servo.limp_after_ms)).any():
            self.refit()
