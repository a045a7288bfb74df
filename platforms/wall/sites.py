"""The places that the wall climber crosses. The first surface is y = 0, and ends at x = 0."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from platforms.dimensions import MM
from platforms.screws import Array
from platforms.wall.clearance import Boxes
from platforms.wall.kinematics import planar_pose
from platforms.wall.robot import WallClimber


@dataclass(frozen=True, eq=False)
class Site:
    solids: Boxes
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
