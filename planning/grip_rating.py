"""What one gripper should bear on a pole, before any test pull has shown it."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from config.calibration import Calibration
from config.origins import grip_margin
from config.physics import GRAVITY
from config.pole import Pole, Section
from config.presets import Origin
from config.robot import GRIPPERS, Robot
from config.tuning.control import Grips
from planning.grip import GripLoad
from planning.kinematics import Chain
from planning.loads import centres_of_mass
from planning.problem import Stance


@dataclass(frozen=True)
class Grip:
    section: Section
    rated: GripLoad
    own_moment: float  # these two as in `GripLimits`
    seating_moment: float
    jaw_depth: float  # behind the pole's face, of where the jaws touch
    is_measured: bool


NO_POLE = Grip(Section.round(25.0), GripLoad(1.0, 1.0), 1.0, 0.0, 0.0, False)


def rate_grip(robot: Robot, pole: Pole, calibration: Calibration, at_mm: float = 0.0) -> Grip:
    """A measurement has the last word. A preset's grip margin is of another robot, and has none."""
    gripper, heel, section = robot.gripper, robot.heel_m, pole.section_at(at_mm)
    torque = min(_jaw_torque(robot, name, calibration) for name in GRIPPERS)
    friction = robot.friction.get(pole.material, Grips.UNKNOWN_FRICTION)
    moment = heel * gripper.pull_off_n(torque, friction)
    margin = grip_margin(robot, section, pole.material, calibration)
    is_measured = margin.origin == Origin.MEASURED
    if is_measured:
        moment = _moment_borne(robot, margin.value)
    elif margin.origin == Origin.GIVEN:  # a cautious figure, as the paper's are
        moment = min(moment, _moment_borne(robot, 2 * margin.value))
    rated = GripLoad(moment, friction / heel)
    depth = gripper.contact_mm(section)[0] / 1e3
    own = heel * gripper.squeeze_n(torque)
    return Grip(section, rated, own, own * math.sin(gripper.slope), depth, is_measured)


def _jaw_torque(robot: Robot, name: str, calibration: Calibration) -> float:
    """No IMU sees a jaw, but a joint's servo of the same model shares its supply and its gears."""
    servo, jaw = robot.servo.of(name), calibration.jaws.get(name)
    share = (jaw and jaw.squeeze_share) or servo.jaw_squeeze_deg / servo.stall_error_deg
    measured, of = calibration.dynamics, robot.servo.of
    alike = [measured[k].strength for k in measured if of(k).model == servo.model]
    return min(1.0, share) * servo.stall_torque_nm * fmean(alike or [1.0])


def _moment_borne(robot: Robot, pull_n: float) -> float:
    """As the robot hangs from one gripper, with `pull_n` more on its middle link."""
    chain = Chain.of(robot)
    arch = chain.seated(Stance(0.0, float(np.interp(0.8, (0, 1), robot.gait.stride_mm)) / 1e3))
    frames = chain.frames(arch, 0, 0.0)
    weights = [GRAVITY * body.mass_kg for body in robot.bodies]
    return float(centres_of_mass(robot, frames)[:, 1] @ weights + pull_n * frames[2:4, 1].mean())
