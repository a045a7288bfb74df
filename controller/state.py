"""What the robot believes about itself on one tick."""

from dataclasses import dataclass

from planning.grip import GripLoad
from planning.model import RobotModel
from planning.motion import Array
from planning.odometry import Odometry
from planning.problem import Stance


@dataclass(frozen=True, eq=False)
class State:
    """In the pole's plane."""

    time_s: float  # when the IMUs were read, on the obstacles' clock
    frames: Array  # (5, 3): x, y and heading of each body
    angles: Array  # (4,)
    holder: int  # the gripper that carries the robot: 0 is g1 and 1 is g2
    stance: Stance  # for an open gripper, where it last held
    swinging: bool  # the other gripper is open
    at_rest: bool
    model: RobotModel
    odometry: Odometry
    proof: GripLoad | None  # what the holder has been seen to bear, on its present seat
