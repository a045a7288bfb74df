"""The push that tests a new grip while the other gripper still holds.

A gripper grips harder the farther out its load hangs, so the test is a pull of more than the
robot's weight, as close to the pole as the servos can put it. A sound grip stays on its seat. One
that missed, or that landed on a slick patch, slides or tips, and the IMUs see the joints give.
"""

import math

import numpy as np

from config.robot import Robot
from controller.imu import GRAVITY
from controller.setpoints import JOINTS, PUSH, SHARE, changed, ramp
from planning.kinematics import Chain
from planning.loads import joint_torques
from planning.motion import Array

PULL = 1.3  # times the robot's weight
SERVO_SHARE = 0.75  # of stall torque
LEVERS_M = np.arange(0.05, 0.2, 0.005)
LOAD_S, UNLOAD_S = 0.06, 0.04
QUICK_S, THOROUGH_S = 0.08, 0.5  # under load
# How far a sound grip gives: along the pole, out from it (m), and in tilt (rad).
GIVE = np.array([0.0025, 0.004, math.radians(2.5)])


def probe_path(robot: Robot, start: Array, holder: int, loaded_s: float) -> Array:
    """Setpoints that load the gripper that is not `holder`, then share the weight again."""
    angles, still = start[JOINTS], np.zeros(4)
    newtons = PULL * robot.mass_kg * GRAVITY
    wrenches = newtons * np.column_stack([np.ones_like(LEVERS_M), 0 * LEVERS_M, -LEVERS_M])
    pushes = -wrenches @ Chain.of(robot).jacobian(angles, holder)
    effort = abs(joint_torques(robot, holder, angles, still, still) + pushes).max(1)
    nearest = np.maximum(effort, SERVO_SHARE * robot.servo.stall_torque_nm).argmin()
    loaded = changed(changed(start, SHARE, holder), PUSH, pushes[nearest])
    return np.vstack(
        [
            ramp(start, loaded, LOAD_S),
            ramp(loaded, loaded, loaded_s),
            ramp(loaded, changed(start, SHARE, 0.5), UNLOAD_S),
        ]
    )
