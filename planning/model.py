"""The robot as the controller believes it to be. What was really built, it is never told."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from config.calibration import Calibration, JointDynamics
from config.pole import Pole
from config.robot import GRIPPERS, JOINTS, Robot
from config.servo import Motor
from config.tuning.control import Estimation, Learning, Swinging
from planning.grip import UNLIMITED, GripBelief, GripLimits, GripLoad
from planning.grip_rating import NO_POLE, Grip, rate_grip
from planning.problem import Angles, Point, Problem

# Of the servos that the planner's margins and the controller's waits were tuned on.
USUAL_DRAG_S = 0.0133
USUAL_SAG_DEG = 4.5  # at stall


@dataclass(frozen=True)
class JointModel:
    """A servo's torque grows with its error, so a loaded joint trails its command.

    For a torque τ at a speed ω, with s the sign of ω, the command of `lag` ago is ahead by
    compliance · (τ + s · (friction + load_friction · |τ|)) + drag · ω + slack · sign(τ).
    """

    stall_torque: float  # N·m that it can lift, after its gears have taken their share
    free_speed: float  # rad/s
    armature: float  # kg·m²
    compliance: float  # rad for each N·m
    slack: float  # rad
    friction: float  # N·m
    drag: float  # s
    load_friction: float = 0.0
    lag: float = 0.0  # s
    compliance_doubt: float = 0.0  # one standard deviation
    measured: bool = False

    @property
    def stall_sag(self) -> float:
        return self.compliance * self.stall_torque

    @classmethod
    def rated(cls, servo: Motor) -> Self:
        slack = math.radians(servo.deadband_us / servo.us_per_deg) / 2
        motor_torque = servo.stall_torque_nm + servo.gear_friction_nm
        compliance = (math.radians(servo.stall_error_deg) - slack) / motor_torque
        free_speed = math.radians(servo.no_load_speed_deg_s)
        drag = compliance * servo.stall_torque_nm / free_speed
        motor = servo.stall_torque_nm, free_speed, servo.armature_kg_m2
        return cls(*motor, compliance, slack, servo.gear_friction_nm, drag)

    @classmethod
    def identified(cls, servo: Motor, found: JointDynamics) -> Self:
        return cls(
            stall_torque=servo.stall_torque_nm * found.strength / (1 + found.load_friction),
            free_speed=math.radians(servo.no_load_speed_deg_s) * found.speed,
            armature=found.armature_kg_m2,
            compliance=math.radians(found.sag_deg_per_nm),
            slack=math.radians(found.play_deg) / 2,
            friction=found.friction_nm,
            drag=found.drag_ms / 1e3,
            load_friction=found.load_friction,
            lag=found.lag_ms / 1e3,
            compliance_doubt=math.radians(found.doubt.get("sag_deg_per_nm", 0.0)),
            measured=True,
        )


@dataclass(frozen=True)
class Experience:
    """What this pole has taught the robot, that plans must allow for."""

    strength: float = 1.0  # the share of the joints' torque and speed that can be relied on
    weak_joints: tuple[int, ...] = (0, 1, 2, 3)  # that have shown that
    grips: GripBelief = field(default_factory=GripBelief)
    bad_seats: tuple[Point, ...] = ()  # stretches where a grip has failed
    failed: tuple[int, ...] = ()  # the grippers that have, since they last landed
    gave_at: float | None = None  # the latest seat that a pull found the limit of
    loose: int | None = None  # a gripper that came away under its last pull
    lean: float = 0.0  # rad, as `Problem` has it; rounded, so that plans can be used again
    sideways: float = 0.0  # and across the plane of motion
    horns: Angles = 0.0, 0.0, 0.0, 0.0  # by how much each has slipped on its servo
    jammed: int | None = None  # a joint that did not turn when it was last tried

    def avoided(self, caution: float) -> tuple[Point, ...]:
        """The middles of the bad seats, and until the last level the pole between neighbours."""
        ends = np.reshape(sorted(self.bad_seats), (-1, 2))
        share = max(caution * abs(caution), 0.1)
        middles = ends + np.diff(ends) * [1, -1] * (1 - share) / 2
        is_patch = (ends[1:, 0] < ends[:-1, 1]) & (caution >= 0)
        middles[:-1][is_patch, 1] = middles[1:][is_patch, 1]
        return tuple(map(tuple, middles.tolist()))


@dataclass(frozen=True)
class RobotModel:
    robot: Robot = field(compare=False)  # its file, with the weight and servos that were measured
    joints: tuple[JointModel, ...]
    command_limit: float  # rad: the farthest that a joint's servo may be sent
    experience: Experience = field(default_factory=Experience)
    grip: Grip = NO_POLE

    @classmethod
    def of(
        cls,
        robot: Robot,
        calibration: Calibration | None = None,
        pole: Pole | None = None,
        at: float = 0.0,
    ) -> Self:
        """What the robot file says, wherever the calibration does not know better."""
        calibration = calibration or Calibration()
        joints, outputs = [], {}
        for name in JOINTS:
            servo, found = robot.servo.of(name), calibration.dynamics.get(name)
            joint = JointModel.identified(servo, found) if found else JointModel.rated(servo)
            joints.append(joint)
            if found:
                figures = {
                    "stall_torque_nm": joint.stall_torque,
                    "no_load_speed_deg_s": math.degrees(joint.free_speed),
                    "armature_kg_m2": joint.armature,
                }
                outputs[name] = getattr(robot.servo, name).model_copy(update=figures)
        for name in GRIPPERS:
            if jaw := calibration.jaws.get(name):
                travel_deg = abs(jaw.closed_us - jaw.open_us) / robot.servo.of(name).us_per_deg
                travel = {"jaw_travel_deg": round(travel_deg)}
                outputs[name] = getattr(robot.servo, name).model_copy(update=travel)
        # A soft servo must be sent well past its goal, so its goals keep further from the limit.
        limit_deg = robot.gait.joint_limit_deg
        sag_deg = math.degrees(max(joint.stall_sag for joint in joints))
        kept_clear_deg = round(max(0.0, sag_deg - USUAL_SAG_DEG))
        changes = {
            "servo": robot.servo.model_copy(update=outputs),
            "gait": robot.gait.model_copy(update={"joint_limit_deg": limit_deg - kept_clear_deg}),
        }
        believed = robot.model_copy(update=changes).weighing(calibration.mass_kg)
        grip = rate_grip(believed, pole, calibration, at * 1e3) if pole else NO_POLE
        return cls(believed, tuple(joints), math.radians(limit_deg), grip=grip)

    @property
    def lag(self) -> float:
        """Of the slowest joint, in seconds."""
        return max(joint.lag for joint in self.joints)

    @property
    def settling_s(self) -> float:
        """How much longer than usual these joints take to answer a command."""
        drag = max(joint.drag for joint in self.joints)
        return self.lag + 2 * max(0.0, drag - USUAL_DRAG_S)

    @property
    def handover_s(self) -> float:
        """What settling on a seat and a test pull usually take."""
        return Swinging.HANDOVER_S + 3 * self.settling_s

    @cached_property
    def seated(self) -> Robot:
        """As its grippers sit on the pole where it now is."""
        return self.robot.seated_on(self.grip.section)

    @property
    def unforeseen(self) -> np.ndarray:
        """How far each joint may be from its path, by play and by misjudged loads."""
        return self.each("slack") + Learning.STRAY_TORQUE_NM * self.each("compliance")

    @property
    def straying(self) -> float:
        """The same for a part, in metres."""
        return round(float(self.unforeseen.mean()) * self.robot.gait.reach_mm / 1e3, 4)

    def friction(self, torques: np.ndarray | float) -> np.ndarray:
        return self.each("friction") + self.each("load_friction") * abs(torques)

    def lost_motion(self, torques: np.ndarray | float) -> np.ndarray:
        """How far a servo's command may turn before the joint starts to."""
        return 2 * (self.each("slack") + self.each("compliance") * self.friction(torques))

    @property
    def fixed(self) -> Self:
        """Without what changes from grip to grip, as a key for what has been worked out from it."""
        known = self.experience
        return replace(self, experience=Experience(known.strength, known.weak_joints))

    def each(self, figure: str) -> np.ndarray:
        return np.array([getattr(joint, figure) for joint in self.joints])

    def having_learnt(self, **changes: Any) -> Self:
        return replace(self, experience=replace(self.experience, **changes))

    def reseated(self, *grippers: int) -> Self:
        failed = tuple(each for each in self.experience.failed if each not in grippers)
        return self.having_learnt(failed=failed)

    def leaning(self, lean: float, sideways: float) -> Self:
        """Plans are made for a lean that changes only by whole steps."""
        lean = _stepped(self.experience.lean, lean, Estimation.LEAN_STEP_RAD)
        sideways = _stepped(self.experience.sideways, sideways, Estimation.SIDEWAYS_STEP_RAD)
        return self.having_learnt(lean=lean, sideways=sideways)

    def allowed(self, sigmas: float) -> GripLoad:
        """What a grip should bear, plus so many standard deviations."""
        grips = self.experience.grips
        return self.grip.rated.times([grips.moment.share(sigmas), grips.slide.share(sigmas)])

    def grip_limits(self) -> GripLimits:
        section = self.grip.section  # one with corners needs no friction to resist a twist
        twist = section.is_round * abs(math.tan(self.experience.sideways)) * 2e3 / section.depth_mm
        return GripLimits(UNLIMITED.most, self.grip.own_moment, self.grip.seating_moment, twist)

    def posed(self, problem: Problem) -> Problem:
        """`problem`, for this robot. Test pulls take the place of its grip margin."""
        known, robot = self.experience, self.seated
        limit_deg = robot.gait.joint_limit_deg - round(math.degrees(max(map(abs, known.horns))))
        gait = robot.gait.model_copy(update={"joint_limit_deg": limit_deg})
        servo = robot.servo.slowed(known.strength)
        return replace(
            problem,
            robot=robot.model_copy(update={"servo": servo, "gait": gait}),
            grip_margin=math.inf,
            load_limit=problem.load_limit * known.strength,
            handover_s=self.handover_s,
            own_room=Swinging.OWN_ROOM_M,
            pole_room=Swinging.POLE_ROOM_M,
            lean=known.lean,
        )


def _stepped(old: float, new: float, step: float) -> float:
    return step * round(new / step) if abs(new - old) > step else old
