"""The figures of a build's joints, as `pcrobot setup` should find them."""

import math
from dataclasses import dataclass

from config.parts import JOINTS
from simulation.servo_law import servo_laws


@dataclass(frozen=True)
class JointFigures:
    sag_deg_per_nm: float  # the servo's and the flex's together
    play_deg: float  # the gap in the joint
    lost_motion_deg: float  # the dead band, and the gap unless the servo sees it and closes it
    lag_ms: float
    strength: float


def true_joint_figures(robot, build):
    figures = {}
    for index, name in enumerate(JOINTS):
        law = servo_laws(robot, build)[index]
        unseen_play = 0.0 if law.play_inside_loop else law.half_play
        figures[name] = JointFigures(
            math.degrees(law.band / (law.stall_torque + law.gear_friction) + law.flex),
            math.degrees(2 * law.half_play),
            math.degrees(2 * (law.half_deadband + unseen_play)),
            law.latency_s * 1e3,
            build.servo.strength[index],
        )
    return figures
