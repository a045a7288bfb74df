"""The three modes of motion: driving, inchworm stepping, and crossing an obstacle or a corner."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from config.errors import InputError
from platforms.dimensions import MM
from platforms.dynamics import loads
from platforms.screws import Array, adjoint, apply
from platforms.wall.clearance import Boxes, outline
from platforms.wall.kinematics import (
    IN_PLANE,
    free_seal_pose,
    from_other_end,
    joint_angles,
    planar_jacobian,
    planar_pose,
)
from platforms.wall.paths import JointPath, Seals, Sides, can_land, slide, swing
from platforms.wall.robot import WallClimber
from platforms.wall.suction import SealLoad

MOVES = ("drive", "inchworm", "obstacle", "inside", "outside")
_FOOTHOLDS = 10  # on each side of a crossing
_ATTEMPTS = 4  # pairs of footholds tried for each way of crossing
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
        transposed = planar_jacobian(robot, path.angles).mT
        support = np.zeros_like(found.base_wrench)
        support[:, IN_PLANE] = np.linalg.solve(transposed, torques[..., None])[..., 0]
        to_free_seal = adjoint(free_seal_pose(robot, path.angles)).mT
        wrenches[anchored] = found.base_wrench + support
        wrenches[1 - anchored] = apply(to_free_seal, -support)
        torques = np.zeros_like(torques)
    joints = np.array([path.angles, path.rates, path.accelerations, torques])
    angles, rates, accelerations, torques = from_other_end(joints) if anchored == UPPER else joints
    seal_loads = {
        MODULES[module]: SealLoad.from_wrench(wrench, module in driving)
        for module, wrench in wrenches.items()
    }
    parts = outline(robot, anchor, path.angles)
    return Phase(name, path.times, angles, rates, accelerations, torques, seal_loads, parts)


@dataclass(frozen=True, eq=False)
class Site:
    solids: Boxes  # the first surface is y = 0, and ends at x = 0
    far_side: Array  # the frame of the second surface, where it begins

    def beyond(self, distance: ArrayLike) -> Array:
        """The pose of a seal `distance` along the second surface."""
        return self.far_side @ planar_pose(distance)


def site(robot: WallClimber, name: str) -> Site:
    """An `obstacle`, an `inside` or `outside` corner, or for any other name a flat wall."""
    far = 10 * (robot.span + robot.module.half_length_mm * MM)
    wall = (-far, far, -far, 0.0)
    if name == "inside":
        return Site(Boxes.upright([wall, (0, far, 0, far)]), planar_pose(0, 0, math.pi / 2))
    if name == "outside":
        return Site(Boxes.upright([(-far, 0, -far, 0)]), planar_pose(0, 0, -math.pi / 2))
    if name == "obstacle":
        length, height = robot.wall.obstacle_length_mm * MM, robot.wall.obstacle_height_mm * MM
        return Site(Boxes.upright([wall, (0, length, 0, height)]), planar_pose(length))
    return Site(Boxes.upright([wall]), planar_pose(0))


@dataclass(frozen=True, eq=False)
class WallMove:
    name: str
    solids: Boxes
    phases: tuple[Phase, ...]

    @property
    def seal_loads(self) -> list[SealLoad]:
        return [load for phase in self.phases for load in phase.seal_loads.values()]


def plan_wall_move(robot: WallClimber, name: str) -> WallMove:
    """Plan one of MOVES. Raises InputError, with the cause, if the robot cannot make it."""
    if name not in MOVES:
        raise InputError(f"There is no move called {name}; use {', '.join(MOVES)}.")
    place, closed = site(robot, name), _closest_stance(robot)
    if name == "drive":
        phases: list[Phase] | None = [_drive(robot, closed)]
    elif name == "inchworm":
        phases = _inchworm(robot, place, closed)
    else:
        phases = _cross(robot, place, closed)
    if phases is None:
        smaller = "shrink the obstacle, " if name == "obstacle" else ""
        raise InputError(
            f"No collision-free {name} move was found: the links cannot carry a module across "
            f"within the joint limits. Try to {smaller}raise link.length_mm, module.joint_mm or "
            "joints.limit_deg, or choose other moves with --move."
        )
    return WallMove(str(name), place.solids, tuple(phases))


def _closest_stance(robot: WallClimber) -> float:
    """The least distance between seals on a flat wall from which a whole stride is possible."""
    touching = 2 * robot.module.half_length_mm * MM
    reach = 2 * robot.link.length_mm * MM
    if touching >= reach:
        raise InputError(
            f"link.length_mm is {robot.link.length_mm:g}; it must be more than "
            f"module.half_length_mm, {robot.module.half_length_mm:g}, for both modules to fit "
            "on the wall."
        )
    # Two clearances, so that a module does not begin its swing at the very edge of what is allowed.
    apart = np.linspace(touching + 2 * robot.gait.clearance_mm * MM, reach, 100)
    fits = can_land(robot, site(robot, "flat").solids, np.eye(4), planar_pose(apart), ahead=True)
    if not fits.any():
        raise InputError(
            "The modules cannot both stand on a flat wall and lift off: a link hits a housing, or "
            "a joint its limit. Raise joints.limit_deg, link.length_mm or module.joint_mm, or "
            "lower gait.lift_mm, gait.clearance_mm or link.thickness_mm."
        )
    closest, widest = apart[fits][[0, -1]]
    if closest + robot.gait.stride_mm * MM > widest:
        raise InputError(
            f"gait.stride_mm is {robot.gait.stride_mm:g}; these links allow at most "
            f"{math.floor((widest - closest) / MM)}."
        )
    return float(closest)


def _drive(robot: WallClimber, closed: float) -> Phase:
    """Both modules drive one stride at a steady speed."""
    travel = np.linspace(0, robot.gait.stride_mm * MM, 11)
    angles = np.tile(joint_angles(robot, planar_pose(closed), ahead=True), (len(travel), 1))
    path = JointPath(travel / (robot.belts.speed_mm_s * MM), angles, 0 * angles, 0 * angles)
    return load_phase(robot, "both drive", LOWER, planar_pose(travel), path, (LOWER, UPPER))


def _inchworm(robot: WallClimber, place: Site, closed: float) -> list[Phase] | None:
    stride = robot.gait.stride_mm * MM
    lower, upper, next_lower, next_upper = planar_pose([0, closed, stride, closed + stride])
    reach = _step(robot, place, UPPER, lower, (upper, next_upper), (True, True))
    follow = _step(robot, place, LOWER, next_upper, (lower, next_lower), (False, False))
    return [reach, follow] if reach and follow else None


def _cross(robot: WallClimber, place: Site, closed: float) -> list[Phase] | None:
    """Close up, then take one module across and then the other.

    In the paper the upper module goes first and the lower lands behind it. Where the links are too
    short for that, a module flips over the other instead.
    """
    nearest = (robot.module.half_length_mm + 2 * robot.gait.clearance_mm) * MM
    extra = np.linspace(0, 2 * robot.link.length_mm * MM - nearest, _FOOTHOLDS)
    pairs = nearest + np.array(sorted(itertools.product(extra, extra), key=sum))
    for first, flips in itertools.product((UPPER, LOWER), (False, True)):
        # Distances from the crossing, of the module that waits and of the one that goes first.
        waits = pairs[:, 0] + (closed if first == UPPER else 0)
        lands = pairs[:, 1] + (0 if flips else closed)
        anchors, landings = planar_pose(-waits), place.beyond(lands)
        usable = can_land(robot, place.solids, anchors, landings, ahead=True)
        usable[usable] = can_land(robot, place.solids, landings[usable], anchors[usable], False)
        for index in np.flatnonzero(usable)[:_ATTEMPTS]:
            anchor, landing = anchors[index], landings[index]
            leaves = anchor @ planar_pose(closed if first == UPPER else -closed)
            joins = landing @ planar_pose(closed if flips else -closed)
            lead = _step(robot, place, first, anchor, (leaves, landing), (first == UPPER, True))
            if lead is None:
                continue
            if follow := _step(robot, place, 1 - first, landing, (anchor, joins), (False, flips)):
                upper = leaves if first == UPPER else anchor
                return [_close_up(robot, upper, closed), lead, follow]
    return None


def _close_up(robot: WallClimber, upper: Array, closed: float) -> Phase:
    start, end = planar_pose([-closed - robot.gait.stride_mm * MM, -closed])
    path = slide(robot, start, end, ahead=False, speed=robot.belts.speed_mm_s * MM)
    return load_phase(robot, "lower drives up", UPPER, upper, path, driving=(LOWER,))


def _step(
    robot: WallClimber, place: Site, moving: int, anchor: Array, seals: Seals, ahead: Sides
) -> Phase | None:
    path = swing(robot, place.solids, anchor, seals, ahead)
    if path is None:
        return None
    name = f"{MODULES[moving]} {'swings' if ahead[0] == ahead[1] else 'flips over'}"
    return load_phase(robot, name, 1 - moving, anchor, path)
