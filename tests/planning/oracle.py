"""The robot file as a Pinocchio model with Shapely outlines. It shares no code with the planner."""

from itertools import combinations

import numpy as np
import pinocchio as pin
import shapely


def planar(x=0.0, y=0.0, heading=0.0):
    return pin.SE3(pin.rpy.rpyToMatrix(0, 0, heading), np.array([x, y, 0.0]))


class HeldRobot:
    """The robot with one gripper seated at x = 0. Angles are always given as j0 to j3."""

    def __init__(self, robot, holder):
        self.robot, self.order = robot, slice(None, None, -1 if holder else 1)
        lengths = [(body.length_mm or 0) / 1e3 for body in robot.bodies]
        self.reach, self.seated = robot.gait.reach_mm / 1e3, np.radians(robot.gait.tilt_deg - 90)
        self.base = planar(heading=self.seated) * planar(-self.reach)
        self.model, self.placements = pin.Model(), []
        joint = self.base if holder else self.base * planar(heading=np.pi)
        for parent, index in enumerate((3, 2, 1, 0) if holder else (1, 2, 3, 4)):
            body = robot.bodies[index]
            axis = pin.JointModelRevoluteUnaligned(0, 0, -1 if holder else 1)
            self.model.addJoint(parent, axis, joint, body.name)
            joint = planar(-lengths[index] if holder else lengths[index])
            placement = (joint if index else planar(heading=np.pi)) if holder else planar()
            centre = np.array([*body.centre_mm, 0]) / 1e3
            inertia = pin.Inertia(body.mass_kg, centre, body.inertia_kg_m2 * np.eye(3))
            self.model.appendBodyToJoint(parent + 1, inertia, placement)
            self.placements.append(placement)
        self.model.armature = np.full(4, robot.servo.armature_kg_m2)
        self.model.gravity.linear = np.array([-9.81, 0, 0])
        self.data = self.model.createData()
        self.parts = [
            (index, name, np.array(box) / 1e3)
            for index, body in enumerate(robot.bodies)
            for name, box in body.parts.items()
        ]

    def transforms(self, angles, at=0.0):
        """Each body's 4 × 4 pose, (n, 5, 4, 4), with the holder moved up to `at`."""
        found = []
        for q in np.atleast_2d(angles):
            pin.forwardKinematics(self.model, self.data, q[self.order].copy())
            moving = [self.data.oMi[i + 1] * one for i, one in enumerate(self.placements)]
            found.append([one.homogeneous for one in (self.base, *moving)][self.order])
        found = np.array(found)
        found[..., 0, 3] += at
        return found

    def grips(self, angles, at=0.0):
        """Both grippers' grip points and tilts from seated, (n, 2, 3)."""
        ends = self.transforms(angles, at)[:, [0, 4]]
        tilt = np.angle((ends[..., 0, 0] + 1j * ends[..., 1, 0]) / np.exp(1j * self.seated))
        return np.dstack([(ends @ [self.reach, 0, 0, 1])[..., :2], tilt])

    def corners(self, angles, at=0.0):
        """(n, parts, 4, 2)"""
        poses = self.transforms(angles, at)[:, [index for index, *_ in self.parts]]
        points = [
            [(u0, v0, 0, 1), (u1, v0, 0, 1), (u1, v1, 0, 1), (u0, v1, 0, 1)]
            for *_, (u0, u1, v0, v1) in self.parts
        ]
        return np.einsum("npij,pcj->npci", poses, np.array(points))[..., :2]

    def own_gaps(self, angles):
        """The least gap between parts that must not meet, for each pose."""
        pairs = np.array(
            [
                (i, k)
                for (i, (a, one, _)), (k, (b, other, _)) in combinations(enumerate(self.parts), 2)
                if a != b and not (b - a == 1 and one == other == "bar")
            ]
        )
        corners = self.corners(angles)
        shapes = shapely.polygons(corners)
        # Only parts whose bounding boxes come near are worth measuring.
        low, high = corners.min(axis=2)[:, pairs], corners.max(axis=2)[:, pairs]
        pose, pair = np.nonzero((low.max(axis=2) - high.min(axis=2)).max(axis=-1) < 0.005)
        gaps = np.full(len(corners), 0.005)
        np.minimum.at(gaps, pose, shapely.distance(*shapes[pose, pairs[pair].T]))
        return gaps

    def loads(self, angles, speeds, accelerations):
        """Joint torques (n, 4), and the pull down the pole that moving adds to the weight (n,)."""
        torques, pulls = [], []
        weight = 9.81 * pin.computeTotalMass(self.model)
        for state in zip(angles, speeds, accelerations, strict=True):
            q, v, a = (one[self.order].copy() for one in state)
            torques.append(pin.rnea(self.model, self.data, q, v, a)[self.order].copy())
            pulls.append(self.data.liMi[1].act(self.data.f[1]).linear[0] - weight)
        return np.array(torques), np.array(pulls)

    def shares(self, angles, speeds, accelerations, grip_margin):
        """The worst share of a servo's torque-speed line or of the grip margin, for each state."""
        torques, pulls = self.loads(angles, speeds, accelerations)
        effort = torques / self.robot.servo.stall_torque_nm
        rate = np.degrees(speeds) / self.robot.servo.no_load_speed_deg_s
        servos = abs(np.hstack([effort, rate, effort + rate])).max(axis=1)
        return np.maximum(servos, pulls / grip_margin)
