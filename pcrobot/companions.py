"""The wall climber, the articulated rover and the caster model, for use from Python.

Settings carry their units in their names. Everything else is in SI units, with angles in radians.
"""

from platforms.caster import (
    load_caster_robot,
    swivel_angles,
    swivel_transient,
    tightest_turn,
    turning_radius,
)
from platforms.dynamics import coriolis_matrix, gravity_torques, loads, mass_matrix
from platforms.rover.cases import run_rover_case
from platforms.rover.forward import body_coordinates, body_twist, body_twist_rate
from platforms.rover.ground import Ground, Profile
from platforms.rover.joints import (
    contact_joint,
    hinge,
    open_joint,
    open_joint_motion,
    shape_matrices,
)
from platforms.rover.position import UnreachableLeg, rover_posture
from platforms.rover.robot import load_rover
from platforms.rover.velocity import leg_accelerations, leg_jacobians, leg_rates
from platforms.screws import spatial_jacobian
from platforms.wall.gaits import plan_wall_move
from platforms.wall.kinematics import free_seal_pose
from platforms.wall.robot import load_wall_climber
from platforms.wall.suction import SealLoad, suction_window

__all__ = [name for name in dir() if not name.startswith("_")]
