"""What one gripper can bear on a pole, before any test pull has shown it."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from config.calibration import Calibration
from config.origins import grip_margin
from config.pole import Pole
from config.presets import Origin
from config.robot import GRIPPERS, JOINTS, Robot
from config.tuning.check import Jaws
from controller.grip_load import carried
from planning.kinematics import Chain
from planning.problem import Problem, Stance

STILL = np.zeros(4)


@dataclass(frozen=True)
class GripCapacity:
    moment: float  # N·m that lever its jaws open
    friction: float | None  # None for a material that has only a grip margin
    is_measured: bool


def grip_capacity(problem: Problem, pole: Pole, calibration: Calibration) -> GripCapacity:
    """A measurement has the last word. A preset's grip margin is of another robot, and has none."""
    robot, material, section = problem.robot, pole.material, pole.section_at(problem.start.g1 * 1e3)
    margin = grip_margin(robot, section, material, calibration)
    margin_n = margin.value or min(robot.grip_margin_n.values())  # mounted, to be measured
    friction = robot.friction.get(material)
    if margin.origin == Origin.MEASURED:
        return GripCapacity(_moment_borne(robot, margin_n), friction, True)
    torque = min(_jaw_torque(robot, name, calibration) for name in GRIPPERS)
    estimates = [robot.heel_m * robot.gripper.pull_off_n(torque, friction)] if friction else []
    if margin.origin == Origin.GIVEN or not friction:
        estimates.append(_moment_borne(robot, Jaws.LETS_GO_AT * margin_n))
    return GripCapacity(min(estimates), friction, False)


def _jaw_torque(robot: Robot, name: str, calibration: Calibration) -> float:
    """That forces a squeezing jaw back."""
    servo, jaw = robot.servo.of(name), calibration.jaws.get(name)
    share = (jaw and jaw.squeeze_share) or servo.jaw_squeeze_deg / servo.stall_error_deg
    # No IMU sees a jaw move, but a joint's servo of the same model shares its supply and its gears.
    alike = [
        joint.strength * (1 + joint.load_friction)
        for other, joint in calibration.dynamics.items()
        if other in JOINTS and robot.servo.of(other).model == servo.model
    ]
    return min(1.0, share) * servo.stall_torque_nm * fmean(alike or [1.0])


def _moment_borne(robot: Robot, pull_n: float) -> float:
    """As the robot hangs from one gripper, with `pull_n` more on its middle link."""
    stance = Stance(0.0, float(np.clip(Jaws.PULLED_AT_M, *np.divide(robot.gait.stride_mm, 1e3))))
    problem = Problem(robot, stance, 0.0, pull_n)
    chain = Chain.of(robot)
    arch = chain.seated(stance)
    hanging = max(float(carried(problem, holder, arch, STILL, STILL)[1]) for holder in (0, 1))
    lever = float(chain.frames(arch, 0, 0.0)[2:4, 1].mean())
    return hanging + pull_n * lever
