"""Build the MuJoCo model of a robot on a pole, or in a vice on the bench."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from config.parts import BODIES, GRIPPERS, JOINTS, SERVOS
from config.robot import Robot
from config.scenario import Scenario
from simulation.build import TrueBuild
from simulation.contact_bits import BAR_BITS, GRIP_BITS, OBSTACLE_BIT, PART_BIT, POLE_BIT
from simulation.grippers import add_gripper, set_give
from simulation.hand import add_hand
from simulation.servo_law import ServoLaw
from simulation.springs import HALF_IMPEDANCE, JOINT_SPRING, TIMESTEP_S
from simulation.true_pole import add_pole

HALF_THICKNESS_M = 0.027  # paper: the robot is 54 mm across the plane of motion
LOOSE_ARMATURE = 5e-5  # kg·m² of the horn, or of a pair of jaws, that the play frees from the motor
GREASE_NM_S = 0.002  # drag within the play
LEAST_FLEX = math.radians(0.01)  # for each N·m
LEAST_HALF_PLAY = 1e-6  # MuJoCo wants a range to have some width

# Softer contacts, or the pyramidal friction cone, let a sound grip creep off the pole.
PHYSICS = f"""
<mujoco>
  <compiler angle="radian" inertiafromgeom="false" autolimits="false"/>
  <option timestep="{TIMESTEP_S}" integrator="implicitfast" cone="elliptic" impratio="100">
    <flag filterparent="disable" island="disable" midphase="disable"/>
  </option>
  <default>
    <geom solref=".004 1" solimp=".99 .999 .001"/>
    <joint solreffriction=".004 1" solimpfriction=".99 .999 .001"
           solreflimit=".004 1" solimplimit=".99 .999 .001"/>
  </default>
</mujoco>
"""


def build_model(
    robot: Robot,
    scenario: Scenario | None,
    build: TrueBuild,
    laws: Sequence[ServoLaw],
    seed: int,
    root: str = "g1",
) -> mujoco.MjModel:
    """`root` is the gripper that the other bodies hang from: on the bench, the one in the vice."""
    spec = mujoco.MjSpec.from_string(PHYSICS)
    law_of = dict(zip(SERVOS, laws, strict=True))
    _add_bodies(spec, robot, scenario, build, law_of, root)
    _add_imus(spec, robot, build, seed)
    _add_contact_counts(spec)
    for name, law in law_of.items():
        _add_motor(spec, name, law)
    if scenario:
        add_pole(spec, scenario, build.site)
        add_hand(spec)
    model = spec.compile()
    set_give(model, robot, build.gripper.pad_give_mm / 1e3)
    for name, law in law_of.items():
        if law.is_loose:
            _set_flex(model, name, law)
    return model


def link_lengths_m(robot: Robot, build: TrueBuild) -> list[float]:
    """Of a1, a2 and a3, as they were cut."""
    drawn = [body.length_mm for body in robot.bodies if body.length_mm]
    errors = build.body.link_error_mm
    return [max(mm + error, 1) / 1e3 for mm, error in zip(drawn, errors, strict=True)]


def _add_bodies(
    spec: mujoco.MjSpec,
    robot: Robot,
    scenario: Scenario | None,
    build: TrueBuild,
    law_of: dict[str, ServoLaw],
    root: str,
) -> None:
    armatures = {n: LOOSE_ARMATURE if law.is_loose else law.armature for n, law in law_of.items()}
    offsets = [0.0, 0.0, *link_lengths_m(robot, build)]
    seated = math.radians(robot.gait.tilt_deg - 90)
    parent, mass_scale = spec.worldbody, build.body.mass_scale
    way = 1 if root == BODIES[0] else -1
    for index, settings in list(enumerate(robot.bodies))[::way]:
        later = index if way > 0 else index + 1  # of it and its parent, the further from g1
        is_root = settings.name == root
        offset = 0.0 if is_root else offsets[later]
        body = parent.add_body(name=settings.name, pos=[way * offset, 0, 0])
        body.alt.type = mujoco.mjtOrientation.mjORIENTATION_EULER
        body.alt.euler = [0, 0, seated if is_root else math.pi * (later == 1)]
        body.explicitinertial = True
        body.mass = settings.mass_kg * mass_scale
        body.ipos = [*np.array(settings.centre_mm) / 1e3, 0]
        body.inertia = np.array([0.3, 1, 1]) * settings.inertia_kg_m2 * mass_scale
        if not is_root:
            joint, place = JOINTS[later - 1], [offset * (way < 0), 0, 0]
            body.add_joint(name=joint, pos=place, axis=[0, 0, way], armature=armatures[joint])
        elif scenario:
            body.add_freejoint(name="free")
        if settings.name in GRIPPERS:
            add_gripper(spec, body, robot, armatures[settings.name])
        for name, rectangle in settings.parts.items():
            _add_part(body, index, name, np.array(rectangle) / 1e3)
        parent = body


def _add_imus(spec: mujoco.MjSpec, robot: Robot, build: TrueBuild, seed: int) -> None:
    rng = np.random.default_rng([seed, *b"glue"])
    for name, place_mm in zip(BODIES, robot.imu.position_mm, strict=True):
        site = spec.body(name).add_site(name=name)
        site.pos = ([*place_mm, 0] + build.imu.place_error_mm * _within_unit_ball(rng)) / 1e3
        skew = math.radians(build.imu.skew_deg) * _within_unit_ball(rng)
        mujoco.mju_quatIntegrate(site.quat, skew, 1.0)
        for kind in (mujoco.mjtSensor.mjSENS_ACCELEROMETER, mujoco.mjtSensor.mjSENS_GYRO):
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=name)


def _add_contact_counts(spec: mujoco.MjSpec) -> None:
    """Of all the contacts, and then of those on each gripper's pads."""
    count = {"type": mujoco.mjtSensor.mjSENS_CONTACT, "intprm": [1, 0, 1]}  # one figure: "found"
    spec.add_sensor(**count)
    for name in GRIPPERS:
        spec.add_sensor(objtype=mujoco.mjtObj.mjOBJ_XBODY, objname=f"{name}.pads", **count)


def _within_unit_ball(rng: np.random.Generator) -> np.ndarray:
    direction = rng.standard_normal(3)
    return direction / np.linalg.norm(direction) * rng.random() ** (1 / 3)


def _add_motor(spec: mujoco.MjSpec, name: str, law: ServoLaw) -> None:
    driven = _add_rotor(spec, name, law) if law.is_loose else name
    motor = spec.add_actuator(name=name, target=driven, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    motor.set_to_position(kp=1)
    motor.forcelimited, motor.forcerange = True, [-1, 1]


def _add_rotor(spec: mujoco.MjSpec, name: str, law: ServoLaw) -> str:
    """A motor that turns its joint through a gap and a spring: the limits of their difference.

    The rotor is all armature, which no motion of its housing affects, so it can stand anywhere.
    """
    joint = spec.joint(name)
    rotor = spec.worldbody.add_body(mass=1e-6, inertia=[1e-9] * 3, explicitinertial=True)
    motor = rotor.add_joint(name=f"{name}.motor", armature=law.armature, ref=joint.ref)
    half_play = max(law.half_play, LEAST_HALF_PLAY)
    gap = spec.add_tendon(name=name, limited=True, range=[-half_play, half_play])
    gap.solref_limit, gap.solimp_limit = JOINT_SPRING.solref, HALF_IMPEDANCE
    gap.wrap_joint(name, 1)
    gap.wrap_joint(motor.name, -1)
    return motor.name


def _set_flex(model: mujoco.MjModel, name: str, law: ServoLaw) -> None:
    gap = model.tendon(name).id
    model.tendon_invweight0[gap] = JOINT_SPRING.invweight(max(law.flex, LEAST_FLEX))
    model.joint(name).damping = GREASE_NM_S
    # MuJoCo softens what holds a light part. An offcut and a tie are as firm as without play.
    model.joint(name).invweight0[0] = 1 / law.armature


def _add_part(body: mujoco.MjsBody, index: int, name: str, rectangle: np.ndarray) -> None:
    low, high = rectangle[::2], rectangle[1::2]
    meets = OBSTACLE_BIT | PART_BIT
    meets |= sum(bit for i, bit in enumerate(BAR_BITS) if name != "bar" or abs(i - index) > 1)
    # Open jaws straddle the pole, and a support rests on it; their pads do the touching.
    if name not in ("jaws", "support"):
        meets |= POLE_BIT
    box = {
        "type": mujoco.mjtGeom.mjGEOM_BOX,
        "pos": [*(low + high) / 2, 0],
        "size": [*(high - low) / 2, HALF_THICKNESS_M],
    }
    kind = BAR_BITS[index] if name == "bar" else PART_BIT
    body.add_geom(name=f"{body.name}.{name}", contype=kind, conaffinity=meets, **box)
    if name == "support" and body.name in GRIPPERS:
        bit, pads = GRIP_BITS[GRIPPERS.index(body.name)], body.first_body()
        pads.add_geom(name=f"{body.name}.pad.heel", contype=0, conaffinity=bit, priority=1, **box)


def arch_rad(robot: Robot, build: TrueBuild, stride: float) -> np.ndarray:
    """Joint angles with both grippers seated, g2 `stride` above g1, and a2 along the pole."""
    first, middle, last = link_lengths_m(robot, build)
    span = abs(stride) - middle  # what the two outer links bridge
    span = math.copysign(max(abs(span), abs(first - last), 1e-9), span)
    rise = math.acos(np.clip((span**2 + first**2 - last**2) / (2 * span * first), -1, 1))
    fall = math.atan2(first * math.sin(rise), span - first * math.cos(rise))
    links = np.array([rise, 0, -fall]) if stride > 0 else np.pi + np.array([-rise, 0, fall])
    seated = math.radians(robot.gait.tilt_deg - 90)
    turns = np.diff([seated + math.pi, *links, seated])
    return (turns + math.pi) % math.tau - math.pi
