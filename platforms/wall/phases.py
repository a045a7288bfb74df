"""One phase of a move, with the torques and seal loads that it brings."""

from dataclasses import dataclass

import numpy as np

from platforms.dynamics import loads
from platforms.screws import Array, adjoint, apply
from platforms.wall.clearance import Boxes, outline
from platforms.wall.kinematics import IN_PLANE, free_seal_pose, from_other_end, planar_jacobian
from platforms.wall.paths import JointPath
from platforms.wall.robot import WallClimber
from platforms.wall.suction import SealLoad

MODULES = ("lower", "upper")  # as they stand when a move begins
LOWER, UPPER = range(2)


@dataclass(frozen=True, eq=False)
class Phase:
    """Joints are numbered from the lower module, whichever is anchored."""

    name: str
    times: Array
    angles: Array
    rates: Array
    accelerations: Array
    torques: Array
    seal_loads: dict[str, SealLoad]  # for each module that is sealed
    outline: Boxes  # in the first surface's frame, from the anchored module outward


def load_phase(
    robot: WallClimber,
    name: str,
    anchored: int,
    anchor: Array,
    path: JointPath,
    driving: tuple[int, ...] = (),
) -> Phase:
    """Work out the loads along `path`, whose joints count from the `anchored` module at `anchor`.

    The other module is in the air unless it is `driving`. With both on the wall the loop is
    statically indeterminate, so the servos are taken to carry no torque, as in a three-hinged arch.
    """
    gravity = robot.gravity @ anchor[..., :3, :3]
    found = loads(robot.chain, path.angles, path.rates, path.accelerations, gravity)
    torques, wrenches = found.torques, {anchored: found.base_wrench}
    if 1 - anchored in driving:
        transposed = np.swapaxes(planar_jacobian(robot, path.angles), -1, -2)
        support = np.zeros_like(found.base_wrench)
        support[:, IN_PLANE] = np.linalg.solve(transposed, torques[..., None])[..., 0]
        to_free_seal = np.swapaxes(adjoint(free_seal_pose(robot, path.angles)), -1, -2)
        wrenches = {
            anchored: found.base_wrench + support,
            1 - anchored: apply(to_free_seal, -support),
        }
        torques = np.zeros_like(torques)
    joints = np.array([path.angles, path.rates, path.accelerations, torques])
    angles, rates, accelerations, torques = from_other_end(joints) if anchored == UPPER else joints
    seal_loads = {
        MODULES[module]: SealLoad.from_wrench(wrench, module in driving)
        for module, wrench in wrenches.items()
    }
    parts = outline(robot, anchor, path.angles)
    return Phase(name, path.times, angles, rates, accelerations, torques, seal_loads, parts)
