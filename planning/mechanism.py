"""All that planning needs to know of the robot, as one value that can key a cache."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Self

import numpy as np

from config.parts import JOINTS
from config.physics import GRAVITY
from planning.kernels.layout import ROBOT
from planning.kinematics import Chain
from planning.outline import Outline
from planning.problem import Point, Problem


@dataclass(frozen=True)
class Mechanism:
    chain: Chain
    outline: Outline
    masses: tuple[float, ...]
    centres: tuple[Point, ...]
    inertias: tuple[float, ...]
    # The compiled loops have one motor for all four joints, so these are the worst of the four.
    armature: float
    stall_torque: float
    no_load_speed: float
    grip_margin: float
    load_limit: float
    strides: tuple[float, float]
    own_room: float
    pole_room: float
    lean: float
    heel: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        robot, bodies, servo = problem.robot, problem.robot.bodies, problem.robot.servo
        return cls(
            Chain.of(robot),
            Outline.of(robot),
            tuple(body.mass_kg for body in bodies),
            tuple((body.centre_mm[0] / 1e3, body.centre_mm[1] / 1e3) for body in bodies),
            tuple(body.inertia_kg_m2 for body in bodies),
            max(servo.each("armature_kg_m2", JOINTS)),
            min(servo.each("stall_torque_nm", JOINTS)),
            math.radians(min(servo.each("no_load_speed_deg_s", JOINTS))),
            *(problem.grip_margin, problem.load_limit, problem.strides),
            *(problem.own_room, problem.pole_room, problem.lean, robot.heel_m),
        )

    @property
    def length(self) -> float:
        """No part is ever farther than this from the holder's grip."""
        return sum(self.chain.links) + self.chain.reach + self.part_radius

    @cached_property
    def part_radius(self) -> float:
        """How far any corner of a part is from its body's origin."""
        return float(self.outline.virtual_links()[1].max())

    def record(self, apart: tuple[int, ...] = (1, 2, 3, 4)) -> np.ndarray:
        """A fresh record for the compiled loops, which tests bodies this many joints `apart`."""
        return np.ndarray((), ROBOT, bytearray(_record(self, apart)))


@lru_cache(maxsize=32)
def _record(mechanism: Mechanism, apart: tuple[int, ...]) -> bytes:
    """As bytes, since NumPy copies a record field by field."""
    chain, parts = mechanism.chain, mechanism.outline.parts
    record = np.zeros((), ROBOT)
    seated = chain.frames(np.zeros(4), 0, 0.0)[0]
    record["links"], record["seated_heading"] = chain.links, chain.seated_heading
    record["joint_offset"] = seated[:2]
    record["mass"], record["centre"] = mechanism.masses, mechanism.centres
    record["inertia"], record["armature"] = mechanism.inertias, mechanism.armature
    record["stall_torque"], record["grip_margin"] = mechanism.stall_torque, mechanism.grip_margin
    record["no_load_speed"] = mechanism.no_load_speed
    record["gravity"] = -GRAVITY * math.cos(mechanism.lean), GRAVITY * math.sin(mechanism.lean)
    record["heel"] = mechanism.heel
    record["part_count"], record["bodies"] = len(parts), 0b11111
    record["seat"][: len(parts)] = mechanism.outline.corners(np.tile(seated, (5, 1)))
    for index, part in enumerate(parts):
        u0, u1, v0, v1 = part.rectangle
        half = (u1 - u0) / 2, (v1 - v0) / 2
        record["box"][index] = (u0 + u1) / 2, (v0 + v1) / 2, *half, math.hypot(*half)
        record["body"][index], record["straddles"][index] = part.body, part.name == "jaws"
    for (i, one), (k, other) in combinations(enumerate(parts), 2):
        if other.body - one.body in apart and not one.may_overlap(other):
            record["pairs"][record["pair_count"]] = i, k
            record["pair_count"] += 1
    return record.tobytes()
