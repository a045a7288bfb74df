"""Six hobby servos, driving the model's motors by their `ServoLaw`, and their battery pack."""

import math
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from typing import Any

import mujoco
import numpy as np

from config.control import Endurance
from config.parts import GRIPPERS, JOINTS, SERVOS
from config.robot import Robot
from native.kernel import kernel, record
from simulation.servo_law import ServoLaw
from simulation.springs import STEP_S
from simulation.world_format import ServoState

JAMMED_NM = 50.0
FORCED_RAD = math.radians(1)
COOLED = 0.5  # the heat at which an overheated jaw servo comes back on
CUTOUT_ABOVE, CUTOUT_TO = 0.8, 0.2  # shares of stall torque
# A third of the load's friction fades as the gears get going. The curve is BAM's fit to an MX-64.
STRIBECK_SHARE, STRIBECK_RAD_S, STRIBECK_POWER = 1 / 3, 1.5, 1.33
SILENT = (None,) * len(SERVOS)
EVER_S = 1e7  # longer than any servo holds without pulses; JSON has no infinity
LINE_STEPS = 128  # longer than any latency that a build can have

MOTOR = record(
    goal=float,
    error=float,
    asked=float,  # by the last pulse; it becomes the goal after the latency
    unheard=int,  # steps until that pulse begins
    stalls=float,  # its current, as a share of that at stall
    line=(float, LINE_STEPS),  # what was asked in each recent step
    step=int,
    latency_steps=int,
    actuator=int,
    qpos=int,
    dof=int,
    joint_qpos=int,
    seen_play=float,  # half of it, if the potentiometer is beyond the play
    half_deadband=float,
    gear_friction=float,
    load_friction=float,
    stiffness=float,
    back_emf=float,
    most_torque=float,
    stalls_per_nm=float,
)
STEP = 0.02  # of the voltage; a smaller change is not worth rewriting six motors for
LOWEST_SHARE = 0.1


class Pack:
    """`share` is its voltage over that at which the servos are rated, with one of them stalled.

    Past `pack_max_a` it limits its current, as a regulator does, by letting the voltage fall.
    """

    def __init__(self, endurance: Endurance) -> None:
        self._endurance = endurance
        self._rated_v = self._under_load_v(endurance.servo_stall_a)
        self.amps = 0.0
        self.share = 1.0

    @property
    def volts(self) -> float:
        return min(self._under_load_v(self.amps), (self.share + STEP) * self._rated_v)

    def supply(self, stalls: float) -> bool:
        """Give the servos as much current as that many stalled ones draw. True if `share` moved."""
        self.amps = stalls * self._endurance.servo_stall_a
        sagged = self._under_load_v(self.amps) / self._rated_v
        limited = self.share * self._endurance.pack_max_a / max(self.amps, 1e-9)
        share = max(min(sagged, limited, 1.0), LOWEST_SHARE)
        if abs(share - self.share) < STEP and (share < 1 or self.share == 1):
            return False
        self.share = share
        return True

    def _under_load_v(self, amps: float) -> float:
        full_v = self._endurance.full_v
        return max(full_v - amps * self._endurance.pack_resistance_ohm, LOWEST_SHARE * full_v)


class Servo(ServoState):
    """The amplifier saturates at the law's `stall_error`, so a loaded horn sags.

    Back-EMF, as damping, makes the output fall along a line from stall to nothing at free speed.
    """

    def __init__(self, model: mujoco.MjModel, name: str, law: ServoLaw, motor: np.ndarray) -> None:
        self.law, self._model, self._motor = law, model, motor
        self.goal_for = cache(law.goal)
        self._live: Any = motor.view(float).data  # plain floats, far quicker than an array's
        self.actuator = model.actuator(name).id
        joint, rotor = model.joint(name), model.joint(model.actuator_trnid[self.actuator, 0])
        self.joint_qpos, self._joint_dof = int(joint.qposadr[0]), int(joint.dofadr[0])
        self.motor_qpos, self.motor_dof = int(rotor.qposadr[0]), int(rotor.dofadr[0])
        motor["actuator"], motor["joint_qpos"] = self.actuator, self.joint_qpos
        motor["qpos"], motor["dof"] = self.motor_qpos, self.motor_dof
        motor["seen_play"] = law.half_play * law.play_inside_loop
        motor["half_deadband"], motor["gear_friction"] = law.half_deadband, law.gear_friction
        motor["latency_steps"] = round(law.latency_s / STEP_S)
        self.restore(ServoState(goal_rad=0.0, silent_s=EVER_S))

    @property
    def goal(self) -> float:
        return self._live[0]

    @property
    def error(self) -> float:
        """What the amplifier sees, less its dead band."""
        return self._live[1]

    @property
    def duty_limit(self) -> float:
        if self.limp or self.overheated:
            return 0.0
        return CUTOUT_TO if self.cut_out else 1.0

    def ask(self, angle: float, at_once: bool = False) -> None:
        """It becomes the goal after the servo's latency, unless `at_once`."""
        self.goal_rad = self._live[2] = angle
        if at_once:
            self._motor["goal"] = self._motor["line"] = angle

    def refit(self) -> None:
        """Write its strength, limpness and jamming into the model."""
        law, model, actuator = self.law, self._model, self.actuator
        stall = law.stall_torque * self.health * self.supply * (self.duty_limit > 0)
        full_torque = stall + law.gear_friction * (stall > 0)  # ratings are after the gears
        self.most_torque = full_torque * self.duty_limit
        running_share = law.load_friction * (1 - STRIBECK_SHARE)
        spent_running_free = law.gear_friction / (1 - running_share)
        free_speed = law.free_speed * self.supply
        back_emf = max(full_torque - spent_running_free, stall / 2) / free_speed
        self.stiffness = full_torque / law.band
        model.actuator_gainprm[actuator, 0] = self.stiffness
        model.actuator_biasprm[actuator, 1] = -self.stiffness
        model.actuator_forcerange[actuator] = -self.most_torque, self.most_torque
        model.dof_damping[self.motor_dof] = back_emf
        held = self.jammed or self.tied
        self.load_friction = 0.0 if held else law.load_friction
        model.dof_frictionloss[self._joint_dof] = JAMMED_NM * self.tied
        model.dof_frictionloss[self.motor_dof] = JAMMED_NM if held else law.gear_friction
        motor = self._motor
        motor["stiffness"], motor["most_torque"] = self.stiffness, self.most_torque
        motor["back_emf"], motor["load_friction"] = back_emf, self.load_friction
        motor["stalls_per_nm"] = self.supply / full_torque if self.most_torque else 0.0

    def holding_torque(self) -> float:
        """What a jaw's motor puts up against being forced open a little."""
        if self.jammed:
            return JAMMED_NM
        return min(max((self.error + FORCED_RAD) * self.stiffness, 0.0), self.most_torque)

    def skip(self, angle: float) -> None:
        """Let the horn slip round the shaft, the way that its load is pushing it."""
        angle = math.copysign(angle, -self.error)
        self.skipped_rad += angle
        self._motor["line"] += angle
        self.ask(self.goal_rad + angle)

    def snapshot(self) -> ServoState:
        return ServoState(*(getattr(self, field.name) for field in fields(ServoState)))

    def restore(self, state: ServoState) -> None:
        vars(self).update(vars(state))
        self.ask(state.goal_rad, at_once=True)
        self.limp = state.silent_s > self.law.limp_after_s
        self.cut_out = state.straining_s > self.law.cutout_s
        self.refit()


class Servos:
    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, robot: Robot, laws: Sequence[ServoLaw]
    ) -> None:
        motors = np.zeros((len(SERVOS), 1), MOTOR)
        self.by_name = {
            name: Servo(model, name, law, motor)
            for name, law, motor in zip(SERVOS, laws, motors, strict=True)
        }
        self.all = list(self.by_name.values())
        self.joints = [self.by_name[name] for name in JOINTS]
        self.jaws = [self.by_name[name] for name in GRIPPERS]
        self._qpos = data.qpos
        self.motors, self._stalls = motors.ravel(), motors.ravel()["stalls"]
        self._cooling_s = robot.endurance.jaw_cooling_s
        rated_heat = 1 / -math.expm1(-robot.endurance.jaw_squeeze_s / self._cooling_s)
        self._heats_at_stall = [
            rated_heat / min(rated.jaw_squeeze_deg / rated.stall_error_deg, 1.0) ** 2
            for rated in map(robot.servo.of, GRIPPERS)
        ]
        self._pulses: Sequence[float | None] = SILENT
        self._is_fading = False
        self.pack = Pack(robot.endurance)
        self.any_working = False

    def listen(self, pulses_us: Sequence[float | None], after_steps: int = 0) -> bool:
        """Take the next steps' pulses. True if a servo is going limp, so that one step is all."""
        pulses_us, is_fading = tuple(pulses_us), False
        if pulses_us != self._pulses:
            self.motors["unheard"] = after_steps
        elif not self._is_fading:
            return False
        for servo, pulse, before in zip(self.all, pulses_us, self._pulses, strict=True):
            if pulse is not None and pulse != before:
                if servo.limp:  # it has no earlier goal to head for meanwhile
                    servo.ask(float(self._qpos[servo.motor_qpos]), at_once=True)
                servo.ask(servo.goal_for(pulse) + servo.skipped_rad)
            servo.silent_s = servo.silent_s + STEP_S if pulse is None else 0.0
            if servo.limp != (servo.silent_s > servo.law.limp_after_s):
                servo.limp = not servo.limp
                servo.refit()
            is_fading |= pulse is None and not servo.limp
        self._pulses, self._is_fading = pulses_us, is_fading
        self.any_working = is_fading or pulses_us != SILENT
        return is_fading

    def obey_at_once(self, pulses_us: Sequence[float | None]) -> None:
        self.listen(pulses_us)
        for servo in self.all:
            servo.ask(servo.goal_rad, at_once=True)

    def watch_jaws(self, seconds: float) -> None:
        """A squeezing jaw is a stalled motor: it heats with the square of its current."""
        for jaw, heat_at_stall in zip(self.jaws, self._heats_at_stall, strict=True):
            asked = min(abs(jaw.error) / jaw.law.band, 1.0)
            steady = heat_at_stall * min(asked, jaw.duty_limit) ** 2
            jaw.heat += (steady - jaw.heat) * min(seconds / self._cooling_s, 1.0)
            straining = asked > CUTOUT_ABOVE and not jaw.limp
            jaw.straining_s = jaw.straining_s + seconds if straining else 0.0
            overheated = jaw.heat > (COOLED if jaw.overheated else 1)
            cut_out = jaw.straining_s > jaw.law.cutout_s
            if (overheated, cut_out) != (jaw.overheated, jaw.cut_out):
                jaw.overheated, jaw.cut_out = overheated, cut_out
                jaw.refit()

    def draw_on_pack(self) -> None:
        """A motor's current goes with its torque, and a sag weakens and slows all six."""
        if self.pack.supply(sum(self._stalls.tolist())):
            for servo in self.all:
                servo.supply = self.pack.share
                servo.refit()

    def snapshot(self) -> dict[str, ServoState]:
        return {name: servo.snapshot() for name, servo in self.by_name.items()}

    def restore(self, states: dict[str, ServoState]) -> None:
        for name, servo in self.by_name.items():
            servo.restore(states[name])
        self.pack.share = self.all[0].supply
        self._pulses, self._is_fading = SILENT, True


@kernel
def drive_motors(motors: Any, qpos: Any, qvel: Any, ctrl: Any, frictionloss: Any) -> None:
    """Set each motor's error and its gears' friction, for one step."""
    for motor in motors:
        motor.step += 1
        motor.unheard -= 1
        heard = motor.line[(motor.step - 1) % LINE_STEPS] if motor.unheard >= 0 else motor.asked
        motor.line[motor.step % LINE_STEPS] = heard
        motor.goal = motor.line[(motor.step - motor.latency_steps) % LINE_STEPS]
        angle, speed = qpos[motor.qpos], qvel[motor.dof]
        error = motor.goal - angle - _within(qpos[motor.joint_qpos] - angle, motor.seen_play)
        motor.error = error - _within(error, motor.half_deadband)
        ctrl[motor.actuator] = angle + motor.error
        driving = _within(motor.error * motor.stiffness, motor.most_torque)
        torque = abs(driving - motor.back_emf * speed)
        if motor.load_friction:
            running = -math.expm1(-((abs(speed) / STRIBECK_RAD_S) ** STRIBECK_POWER))
            share = motor.load_friction * (1 - STRIBECK_SHARE * running)
            frictionloss[motor.dof] = motor.gear_friction + share * torque
        motor.stalls = motor.stalls_per_nm * torque


@kernel
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
