"""Build the MuJoCo model of a robot on a pole, or in a vice on the bench."""

import math
from collections.abc import Iterator
from itertools import pairwise

import mujoco
import numpy as np

from config.robot import GRIPPERS, JOINTS, SERVOS, Robot
from config.scenario import Obstacle, Point, Pole, Scenario
from simulation.build import Build
from simulation.grippers import POLE_BIT, add_gripper

TIMESTEP_S = 0.002
HALF_THICKNESS_M = 0.027  # paper: the robot is 54 mm across the plane of motion
BENCH_POLE = Pole(material="wood", length_mm=300, diameter_mm=25)  # only shapes the jaws

# What may touch what. Bars have a bit each, since neighbours overlap at their joint.
OBSTACLE_BIT, PART_BIT = 2, 4
BAR_BITS = (8, 16, 32, 64, 128)

# Softer contacts, or the pyramidal friction cone, let a sound grip creep off the pole.
PHYSICS = f"""
<mujoco>
  <compiler angle="radian" inertiafromgeom="false"/>
  <option timestep="{TIMESTEP_S}" integrator="implicitfast" cone="elliptic" impratio="100">
    <flag filterparent="disable"/>
  </option>
  <default>
    <geom solref=".004 1" solimp=".99 .999 .001"/>
    <joint solreffriction=".004 1" solimpfriction=".99 .999 .001"/>
  </default>
</mujoco>
"""


def build_model(robot: Robot, scenario: Scenario | None, build: Build) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_string(PHYSICS)
    _add_robot(spec, robot, scenario, build)
    if scenario:
        _add_pole(spec, scenario.pole)
        for number, obstacle in enumerate(scenario.obstacles, 1):
            _add_obstacle(spec, f"obstacle {number}", obstacle, scenario.pole)
    return spec.compile()


def _add_robot(spec: mujoco.MjSpec, robot: Robot, scenario: Scenario | None, build: Build) -> None:
    parent, length = spec.worldbody, 0.0
    seated = math.radians(robot.gait.tilt_deg - 90)
    for index, settings in enumerate(robot.bodies):
        body = parent.add_body(name=settings.name, pos=[length, 0, 0])
        body.alt.type = mujoco.mjtOrientation.mjORIENTATION_EULER
        body.alt.euler = [0, 0, {0: seated, 1: math.pi}.get(index, 0)]
        body.explicitinertial = True
        body.mass = settings.mass_kg * build.mass_scale
        body.ipos = [*np.array(settings.centre_mm) / 1e3, 0]
        body.inertia = np.array([0.3, 1, 1]) * settings.inertia_kg_m2 * build.mass_scale
        if index:
            body.add_joint(
                name=JOINTS[index - 1], axis=[0, 0, 1], armature=robot.servo.armature_kg_m2
            )
        elif scenario:
            body.add_freejoint()
        for name, rectangle in settings.parts.items():
            _add_part(body, index, name, np.array(rectangle) / 1e3)
        if settings.name in GRIPPERS:
            add_gripper(spec, body, robot, scenario.pole if scenario else BENCH_POLE)
        site = body.add_site(name=settings.name)
        site.pos = [*np.array(robot.imu.position_mm[index]) / 1e3, 0]
        for kind in (mujoco.mjtSensor.mjSENS_ACCELEROMETER, mujoco.mjtSensor.mjSENS_GYRO):
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site.name)
        parent, length = body, (settings.length_mm or 0) / 1e3
    for name in SERVOS:
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.set_to_position(kp=1)
        motor.forcelimited, motor.forcerange = True, [-1, 1]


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
    if name == "support":
        body.add_geom(
            name=f"{body.name}.pad.heel", contype=0, conaffinity=POLE_BIT, priority=1, **box
        )


def _add_pole(spec: mujoco.MjSpec, pole: Pole) -> None:
    width, depth = np.array(pole.size_mm) / 1e3
    length = pole.length_mm / 1e3
    geom = spec.worldbody.add_geom(name="the pole", contype=POLE_BIT, conaffinity=0)
    if pole.diameter_mm:
        geom.type, geom.size = mujoco.mjtGeom.mjGEOM_CAPSULE, [depth / 2, 0, 0]
        geom.fromto = [0, -depth / 2, 0, length, -depth / 2, 0]
    else:
        geom.type, geom.size = mujoco.mjtGeom.mjGEOM_BOX, [length / 2, depth / 2, width / 2]
        geom.pos = [length / 2, -depth / 2, 0]


def _add_obstacle(spec: mujoco.MjSpec, name: str, obstacle: Obstacle, pole: Pole) -> None:
    body = spec.worldbody.add_body(name=name, mocap=True)
    across, thickness = pole.size_mm
    depth = obstacle.depth_mm
    pieces = list(_trapezoids(obstacle.outline_mm))
    if obstacle.collar:
        depth = across + 2 * max(out for _, out in obstacle.outline_mm)
        pieces = [[*piece, *((x, -thickness - y) for x, y in piece)] for piece in pieces]
    for index, piece in enumerate(pieces):
        corners = np.array([(x, y, z) for x, y in piece for z in (-depth / 2, depth / 2)]) / 1e3
        centre = corners.mean(0)  # vertices are single precision, so keep them near zero
        mesh = spec.add_mesh(name=f"{name}.{index}", uservert=(corners - centre).ravel())
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=mesh.name,
            pos=centre,
            contype=OBSTACLE_BIT,
            conaffinity=0,
        )


def _trapezoids(outline: tuple[Point, ...]) -> Iterator[list[Point]]:
    """Cut a polygon into convex slices, since MuJoCo collides only convex shapes."""
    edges = [sorted(edge) for edge in pairwise((*outline, outline[0]))]
    for low, high in pairwise(sorted({x for x, _ in outline})):
        crossings = sorted(
            (
                [(x, y0 + (y1 - y0) * (x - x0) / (x1 - x0)) for x in (low, high)]
                for (x0, y0), (x1, y1) in edges
                if x0 <= low and high <= x1
            ),
            key=lambda ends: ends[0][1] + ends[1][1],
        )
        for inner, outer in zip(crossings[::2], crossings[1::2], strict=True):
            if high - low > 0.05:
                yield [*inner, *outer]
