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
LEAST_GIVE_M = 1e-5  # less than this is no softer than the contacts of a hard jaw
HARD_INVWEIGHT = 0.02  # about what MuJoCo gives the contacts of a hard jaw
MOST_STIFFENING = 30


def as_built(robot: Robot, build: GripperBuild) -> Robot:
    """With the jaws that were really made."""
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


def add_gripper(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, robot: Robot, armature: float, give_m: float
) -> None:
    """Give `body` its throat, its support, and two jaws that are geared to one horn."""
    name, gripper = body.name, robot.gripper
    bit = GRIP_BITS[GRIPPERS.index(name)]
    reach, lever = robot.gait.reach_mm / 1e3, gripper.lever_mm / 1e3
    # The seat's axes are the pole's when the gripper is seated, and its origin the grip point.
    upright = math.radians(90 - robot.gait.tilt_deg)
    seat = body.add_frame(pos=[reach, 0, 0], euler=[0, 0, upright])
    body.add_site(name=f"{name}.grip", pos=[reach, 0, 0])

    shut = _shut_angle(robot, name)
    on_offcut = touching_angle(robot, name, gripper.offcut)
    _light_body(body, f"{name}.horn", seat).add_joint(
        name=name,
        axis=[1, 0, 0],
        ref=shut,
        armature=armature / 3,
        range=[-math.pi, on_offcut],  # for a piece of pole, on the bench
        limited=False,
    )
    for side in SIDES:
        jaw = _light_body(body, f"{name}.jaw{side}", seat)
        jaw.add_joint(
            name=jaw.name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=[0, 0, side],
            armature=armature / 3 / lever**2,
        )
        gears = spec.add_equality(
            type=mujoco.mjtEq.mjEQ_JOINT,
            name1=jaw.name,
            name2=name,
            solref=[0.004, 1],
            solimp=[0.99, 0.999, 0.001, 0.5, 2],
        )
        gears.data[:5] = [0, -lever, 0, 0, 0]
        _add_face(jaw, name, side, gripper, give_m, bit)
        vees = ("throat", gripper.throat_mm, 0.0), ("support", gripper.support_mm, robot.heel_m)
        for part, vee, below in vees:
            slope = vee_slope(vee)
            face = np.array([[-below, 0, 0], [-below, -vee[1] / 1e3, side * vee[0] / 2e3]])
            normal = np.array([0, math.cos(slope), side * math.sin(slope)])
            pad = _add_pad(body, f"{name}.pad.{part}{side}", face, normal, PAD_RADIUS_M, bit)
            pad.set_frame(seat)


def soften_pads(model: mujoco.MjModel, robot: Robot, give_m: float) -> None:
    """Make each jaw give this far, along its closing direction, at the servo's stall torque."""
    if give_m < LEAST_GIVE_M:
        return
    gripper = robot.gripper
    for name in GRIPPERS:
        pressing_n = gripper.squeeze_n(robot.servo.of(name).stall_torque_nm) / 2
        invweight = PAD_SPRING.invweight(give_m * math.cos(gripper.slope) / pressing_n)
        for side in SIDES:
            model.body(f"{name}.jaw{side}").invweight0[0] = invweight
    # Friction is as soft as its contact over `impratio`, and soft friction creeps.
    model.opt.impratio *= min(max(invweight / HARD_INVWEIGHT, 1), MOST_STIFFENING)


def _shut_angle(robot: Robot, name: str) -> float:
    servo = robot.servo.of(name)
    return math.radians(servo.jaw_travel_deg / 2 - servo.jaw_squeeze_deg)


def _light_body(parent: mujoco.MjsBody, name: str, frame: mujoco.MjsFrame) -> mujoco.MjsBody:
    body = parent.add_body(name=name, mass=1e-4, inertia=[1e-8] * 3, explicitinertial=True)
    body.set_frame(frame)
    return body


def _add_face(
    jaw: mujoco.MjsBody, name: str, side: int, gripper: Gripper, give_m: float, bit: int
) -> None:
    """Where it is as it touches the thinnest pole."""
    back, inward = gripper.face_mm
    root = gripper.spread_mm(Section.round(gripper.thinnest_mm))
    face = np.array([[0, 0, side * root], [0, -back, side * (root - inward)]]) / 1e3
    normal = np.array([0, -math.sin(gripper.slope), side * math.cos(gripper.slope)])
    radius = max(PAD_RADIUS_M, 4 * give_m)  # so that the pole never sinks to a pad's axis
    pad = _add_pad(jaw, f"{name}.pad.jaw{side}", face, normal, radius, bit)
    if give_m >= LEAST_GIVE_M:
        pad.solref, pad.solimp = PAD_SPRING.solref, HALF_IMPEDANCE


def _add_pad(
    body: mujoco.MjsBody, name: str, face: np.ndarray, normal: np.ndarray, radius: float, bit: int
) -> mujoco.MjsGeom:
    """A capsule whose side runs between the two ends of `face`. `normal` points into it."""
    return body.add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        fromto=(face + radius * normal).ravel(),
        size=[radius, 0, 0],
        contype=0,
        conaffinity=bit,
        priority=1,  # its friction is the pair's
    )
