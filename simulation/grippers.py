"""One gripper in MuJoCo, built from the `[gripper]` table and the build's errors."""

import math

import mujoco
import numpy as np

from config.gripper import Gripper, vee_slope
from config.parts import GRIPPERS
from config.pole import Section
from config.robot import Robot
from simulation.build import GripperBuild
from simulation.contact_bits import GRIP_BITS
from simulation.springs import HALF_IMPEDANCE, PAD_SPRING

SIDES = (1, -1)
PAD_RADIUS_M = 0.002
LEAST_GIVE_M = 1e-5  # a spring needs some


def as_built(robot: Robot, build: GripperBuild) -> Robot:
    drawn = robot.gripper
    back = drawn.face_mm[0]
    slope = drawn.slope + math.radians(build.slope_error_deg)
    changes = {
        "face_mm": (back, back * math.tan(slope)),
        "lever_mm": max(drawn.lever_mm + build.lever_error_mm, 1.0),
    }
    return robot.model_copy(update={"gripper": drawn.model_copy(update=changes)})


def touching_angle(robot: Robot, name: str, section: Section) -> float:
    """The jaw servo's angle as its jaws meet this pole. Its travel is centred on zero."""
    return _shut_angle(robot, name) - robot.gripper.seat(section).jaw_turn


def jaw_positions(robot: Robot, name: str, angle: float) -> dict[str, float]:
    """Of each of a gripper's joints, with its servo at this angle."""
    opened = (_shut_angle(robot, name) - angle) * robot.gripper.lever_mm / 1e3
    return {name: angle} | {f"{name}.jaw{side}": opened for side in SIDES}


def add_gripper(spec: mujoco.MjSpec, body: mujoco.MjsBody, robot: Robot, armature: float) -> None:
    """Give `body` its throat, its support, and two jaws that one horn drives through springs."""
    name, gripper = body.name, robot.gripper
    bit = GRIP_BITS[GRIPPERS.index(name)]
    reach, lever = robot.gait.reach_mm / 1e3, gripper.lever_mm / 1e3
    # The seat's axes are the pole's when the gripper is seated, and its origin the grip point.
    upright = math.radians(90 - robot.gait.tilt_deg)
    pads = _light_body(body, f"{name}.pads")
    seat = pads.add_frame(pos=[reach, 0, 0], euler=[0, 0, upright])
    body.add_site(name=f"{name}.grip", pos=[reach, 0, 0])

    shut = _shut_angle(robot, name)
    on_offcut = touching_angle(robot, name, gripper.offcut)
    _light_body(pads, f"{name}.horn", seat).add_joint(
        name=name,
        axis=[1, 0, 0],
        ref=shut,
        armature=armature / 3,
        range=[-math.pi, on_offcut],  # for a piece of pole, on the bench
        limited=False,
    )
    for side in SIDES:
        jaw = _light_body(pads, f"{name}.jaw{side}", seat)
        jaw.add_joint(
            name=jaw.name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=[0, 0, side],
            armature=armature / 3 / lever**2,
        )
        give = spec.add_tendon(name=jaw.name)
        give.wrap_joint(jaw.name, 1)
        give.wrap_joint(name, lever)
        spring = spec.add_equality(type=mujoco.mjtEq.mjEQ_TENDON, name1=give.name)
        spring.solref, spring.solimp = PAD_SPRING.solref, HALF_IMPEDANCE
        spring.data[:5] = 0
        _add_face(jaw, name, side, gripper, bit)
        vees = ("throat", gripper.throat_mm, 0.0), ("support", gripper.support_mm, robot.heel_m)
        for part, vee, below in vees:
            slope = vee_slope(vee)
            face = np.array([[-below, 0, 0], [-below, -vee[1] / 1e3, side * vee[0] / 2e3]])
            normal = np.array([0, math.cos(slope), side * math.sin(slope)])
            pad = _add_pad(pads, f"{name}.pad.{part}{side}", face, normal, bit)
            pad.set_frame(seat)


def set_give(model: mujoco.MjModel, robot: Robot, give_m: float) -> None:
    """Make each jaw give this far at stall torque."""
    for name in GRIPPERS:
        closing_n = robot.servo.of(name).stall_torque_nm / 2 / (robot.gripper.lever_mm / 1e3)
        compliance = max(give_m, LEAST_GIVE_M) / closing_n
        for side in SIDES:
            spring = model.tendon(f"{name}.jaw{side}").id
            model.tendon_invweight0[spring] = PAD_SPRING.invweight(compliance)


def _shut_angle(robot: Robot, name: str) -> float:
    servo = robot.servo.of(name)
    return math.radians(servo.jaw_travel_deg / 2 - servo.jaw_squeeze_deg)


def _light_body(
    parent: mujoco.MjsBody, name: str, frame: mujoco.MjsFrame | None = None
) -> mujoco.MjsBody:
    body = parent.add_body(name=name, mass=1e-4, inertia=[1e-8] * 3, explicitinertial=True)
    if frame:
        body.set_frame(frame)
    return body


def _add_face(jaw: mujoco.MjsBody, name: str, side: int, gripper: Gripper, bit: int) -> None:
    """Where it is as it touches the thinnest pole."""
    back, inward = gripper.face_mm
    root = gripper.spread_mm(Section.round(gripper.thinnest_mm))
    face = np.array([[0, 0, side * root], [0, -back, side * (root - inward)]]) / 1e3
    normal = np.array([0, -math.sin(gripper.slope), side * math.cos(gripper.slope)])
    _add_pad(jaw, f"{name}.pad.jaw{side}", face, normal, bit)


def _add_pad(
    body: mujoco.MjsBody, name: str, face: np.ndarray, normal: np.ndarray, bit: int
) -> mujoco.MjsGeom:
    """A capsule whose side runs between the two ends of `face`. `normal` points into it."""
    return body.add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        fromto=(face + PAD_RADIUS_M * normal).ravel(),
        size=[PAD_RADIUS_M, 0, 0],
        contype=0,
        conaffinity=bit,
        priority=1,  # its friction is the pair's
    )
