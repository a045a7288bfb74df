"""The robot as URDF and as MJCF: the rigid chain that the planner works with, rooted at g1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from config.parts import BODIES, GRIPPERS, JOINTS
from config.robot import Body, Robot
from planning.kinematics import Chain
from planning.model import JointModel
from planning.problem import Stance
from reports.plans.pictures import BODY_COLOURS
from runtime.unknown_pole import mounted_stride_mm

BASE = "base_link"
THICKNESS_M = 0.054  # paper: across the plane of motion
# Assumed, as in the simulator: the moments about u and v, as shares of that about the joints' axis.
MOMENT_SHARES = 0.3, 1.0, 1.0


@dataclass(frozen=True)
class _Frame:
    """A place in the plane of motion, on a body."""

    name: str
    u: float
    v: float = 0.0
    turn: float = 0.0

    @property
    def position(self) -> tuple[float, float, float]:
        return self.u, self.v, 0.0

    @property
    def angles(self) -> tuple[float, float, float]:
        return 0.0, 0.0, self.turn


def urdf(robot: Robot) -> str:
    root = Element("robot", name="pcrobot")
    _add(root, "link", name=BASE)  # KDL drops the mass of a root link
    _add_joint(root, _Frame(f"{BASE}_mount", 0.0), "fixed", BASE, BODIES[0])
    for index, body in enumerate(robot.bodies):
        _add_link(root, body, _rgba(index))
        if index:
            place = _joint_frame(robot, index)
            joint = _add_joint(root, place, "revolute", BODIES[index - 1], body.name)
            model = JointModel.rated(robot.servo.of(place.name))
            limit = Chain.of(robot).joint_limit
            bounds = {"effort": model.stall_torque, "velocity": model.free_speed}
            _add(joint, "axis", xyz=(0, 0, 1))
            _add(joint, "limit", lower=-limit, upper=limit, **bounds)
            _add(joint, "dynamics", damping=0, friction=model.friction)
        for frame in _fixed_frames(robot, index):
            _add(root, "link", name=frame.name)
            place = _Frame(f"{frame.name}_mount", frame.u, frame.v, frame.turn)
            _add_joint(root, place, "fixed", body.name, frame.name)
    return _text(root)


def mjcf(robot: Robot) -> str:
    """g1 is fixed, as if seated at the origin on a pole that stands along the world's z axis."""
    chain = Chain.of(robot)
    root = Element("mujoco", model="pcrobot")
    _add(root, "compiler", angle="radian")
    _add(root, "option", timestep=0.002, integrator="implicitfast")
    parent = _add(root, "worldbody")
    actuators = _add(root, "actuator")
    for index, body in enumerate(robot.bodies):
        if index:
            place = _joint_frame(robot, index)
            parent = _add(parent, "body", name=body.name, pos=place.position, euler=place.angles)
            _add_servo(parent, actuators, robot, place.name)
        else:
            along, out, heading = chain.frames(np.zeros(4), 0, 0.0)[0]
            sin, cos = math.sin(heading), math.cos(heading)
            axes = sin, 0, cos, cos, 0, -sin
            parent = _add(parent, "body", name=body.name, pos=(out, 0, along), xyaxes=axes)
        _add(parent, "inertial", pos=_centre(body), mass=body.mass_kg, diaginertia=_moments(body))
        for name, middle, size in _boxes(body):
            shape = {"type": "box", "pos": middle, "size": np.divide(size, 2)}
            _add(parent, "geom", name=name, rgba=_rgba(index), **shape)
        for frame in _fixed_frames(robot, index):
            _add(parent, "site", name=frame.name, pos=frame.position, euler=frame.angles)
    # MuJoCo lets neighbours overlap at their joint, unless one of them is fixed to the world.
    _add(_add(root, "contact"), "exclude", body1=BODIES[0], body2=BODIES[1])
    seated = chain.seated(Stance(0.0, mounted_stride_mm(robot) / 1e3))
    if np.isfinite(seated).all():
        _add(_add(root, "keyframe"), "key", name="seated", qpos=seated, ctrl=seated)
    return _text(root)


def _add_link(root: Element, body: Body, rgba: ArrayLike) -> None:
    link = _add(root, "link", name=body.name)
    inertial = _add(link, "inertial")
    _add(inertial, "origin", xyz=_centre(body), rpy=(0, 0, 0))
    _add(inertial, "mass", value=body.mass_kg)
    ixx, iyy, izz = _moments(body)
    _add(inertial, "inertia", ixx=ixx, iyy=iyy, izz=izz, ixy=0, ixz=0, iyz=0)
    for name, middle, size in _boxes(body):
        for use in ("visual", "collision"):
            shape = _add(link, use, name=f"{name}.{use}")
            _add(shape, "origin", xyz=middle, rpy=(0, 0, 0))
            _add(_add(shape, "geometry"), "box", size=size)
            if use == "visual":
                _add(_add(shape, "material", name=body.name), "color", rgba=rgba)


def _add_joint(root: Element, place: _Frame, kind: str, parent: str, child: str) -> Element:
    joint = _add(root, "joint", name=place.name, type=kind)
    _add(joint, "parent", link=parent)
    _add(joint, "child", link=child)
    _add(joint, "origin", xyz=place.position, rpy=place.angles)
    return joint


def _add_servo(body: Element, actuators: Element, robot: Robot, name: str) -> None:
    """A position servo whose torque falls to nothing at its free speed, as a motor's does."""
    model = JointModel.rated(robot.servo.of(name))
    limit = Chain.of(robot).joint_limit
    travel = -limit, limit
    motor_torque = model.stall_torque + model.friction
    drive = {
        "armature": model.armature,
        "frictionloss": model.friction,
        "damping": model.stall_torque / model.free_speed,
    }
    _add(body, "joint", name=name, axis=(0, 0, 1), range=travel, **drive)
    limits = {"ctrlrange": travel, "forcerange": (-motor_torque, motor_torque)}
    _add(actuators, "position", name=name, joint=name, kp=1 / model.compliance, **limits)


def _joint_frame(robot: Robot, index: int) -> _Frame:
    """Of the joint that carries this body, on the one before. g1 points away from the chain."""
    length_mm = robot.bodies[index - 1].length_mm or 0.0
    return _Frame(JOINTS[index - 1], length_mm / 1e3, turn=math.pi if index == 1 else 0.0)


def _fixed_frames(robot: Robot, index: int) -> Iterator[_Frame]:
    name = BODIES[index]
    u, v = robot.imu.position_mm[index]
    yield _Frame(f"{name}_imu", u / 1e3, v / 1e3)
    if name in GRIPPERS:
        yield _Frame(f"{name}_grip", robot.gait.reach_mm / 1e3)
    if index == 0:
        u, v = robot.camera.position_mm
        yield _Frame("camera", u / 1e3, v / 1e3, math.radians(robot.camera.aim_deg))


def _boxes(body: Body) -> Iterator[tuple[str, ArrayLike, ArrayLike]]:
    """Each part's name, middle and size."""
    for name, rectangle in body.parts.items():
        u_min, u_max, v_min, v_max = (each / 1e3 for each in rectangle)
        middle = (u_min + u_max) / 2, (v_min + v_max) / 2, 0.0
        yield f"{body.name}.{name}", middle, (u_max - u_min, v_max - v_min, THICKNESS_M)


def _centre(body: Body) -> tuple[float, float, float]:
    return body.centre_mm[0] / 1e3, body.centre_mm[1] / 1e3, 0.0


def _moments(body: Body) -> list[float]:
    return [share * body.inertia_kg_m2 for share in MOMENT_SHARES]


def _rgba(index: int) -> list[float]:
    return [round(byte / 255, 3) for byte in bytes.fromhex(BODY_COLOURS[index][1:] + "ff")]


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {key: _words(value) for key, value in attributes.items()})


def _words(value: object) -> str:
    if isinstance(value, str):
        return value
    return " ".join(f"{number:.12g}" for number in np.ravel(np.asarray(value, float)))


def _text(root: Element) -> str:
    indent(root)
    # Some of ROS's readers refuse a declaration of the encoding, so this is ASCII without one.
    return tostring(root).decode() + "\n"
