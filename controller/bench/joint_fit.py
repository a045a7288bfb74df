"""Calibrate the four joints against the IMUs, from a tour of poses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from config.calibration import JointCalibration
from config.errors import HardwareError
from config.robot import JOINTS, Robot
from controller.bench.bench import Bench
from controller.bench.exercise import JointFigures
from controller.bench.hanging import measure_headings, sag_deg
from controller.bench.self_collision import collisions
from controller.imu import joint_angles
from planning.motion import Array

POSES = 16
REACH_DEG = 75.0  # for each joint, and for each body from hanging straight down
LEAST_MOVE_DEG = 15.0
RUN_UP_DEG, ARRIVAL_DEG_S = 4.0, 20.0
ROOM = 1.1  # a pose must still be clear when bent this much further
SAG_TRUST_DEG = 1.0  # how firmly the fit holds to the robot file's stiffness
WORST_SCATTER_DEG = 1.0


@dataclass(frozen=True)
class JointFit:
    calibration: JointCalibration
    scatter_deg: float  # root mean square, about the fitted line


def rough_calibration(bench: Bench, name: str, figures: JointFigures) -> JointCalibration:
    """The joint's present line, corrected by what exercising it showed."""
    line = bench.calibration.joints.get(name, bench.robot.servo)
    us_per_deg = line.us_per_deg / figures.gain
    centre_us = line.centre_us - us_per_deg * figures.offset_deg
    return JointCalibration(centre_us=centre_us, us_per_deg=us_per_deg)


def tour(robot: Robot) -> Array:
    """The same poses every time, (n, 4) in degrees. Every joint moves between each two."""
    random, poses = np.random.default_rng(0), [np.zeros(4)]
    reach = min(REACH_DEG, robot.gait.joint_limit_deg - RUN_UP_DEG)
    for _ in range(10_000):
        pose = reach * np.sin(random.uniform(-np.pi / 2, np.pi / 2, 4))  # most often near the ends
        if abs(pose.cumsum()).max() > reach or abs(pose - poses[-1]).min() < LEAST_MOVE_DEG:
            continue
        if not any(collisions(robot, np.radians(np.linspace(poses[-1], pose, 20) * ROOM))):
            poses.append(pose)
        if len(poses) > POSES:
            return np.array(poses[1:])
    raise HardwareError("This robot's joints have too little room to move; use --by-hand.")


def fit_joints(bench: Bench, reached: Callable[[int], None]) -> dict[str, JointFit]:
    """Needs a rough calibration in use, so that the poses are near enough to be safe.

    Each pose is reached gently from both sides. A joint sent far out otherwise always arrives
    moving outward, and its slack is taken for a smaller gain.
    """
    bench.move(dict.fromkeys(JOINTS, 0.0))
    counts, headings, ways = [], [], np.tile([1.0, -1.0], POSES)
    for number, pose in enumerate(tour(bench.robot), 1):
        for way in ways[:2]:
            for place, deg_s in ((pose - way * RUN_UP_DEG, 120), (pose, ARRIVAL_DEG_S)):
                bench.move(dict(zip(JOINTS, place.tolist(), strict=True)), deg_s)
            counts.append(bench.status.counts)
            headings.append(measure_headings(bench))
        reached(number)
    bench.move(dict.fromkeys(JOINTS, 0.0))
    pulses = np.array(counts) * bench.counts.count_us
    angles = np.degrees(joint_angles(np.array(headings)))
    sags = sag_deg(bench.robot, np.array(headings), ways[:, None])
    return {
        name: _fit(name, pulses[:, j], angles[:, j], sags[:, j], ways)
        for j, name in enumerate(JOINTS)
    }


def _fit(name: str, pulses_us: Array, angles_deg: Array, sags_deg: Array, ways: Array) -> JointFit:
    """An angle is a line in the pulse, less its sag under load, less slack toward where it was."""
    terms = np.column_stack([pulses_us, np.ones_like(angles_deg), ways, sags_deg])
    unloaded = angles_deg + sags_deg
    prior = [0, 0, 0, SAG_TRUST_DEG]
    fitted = np.linalg.lstsq(np.vstack([terms, prior]), np.append(unloaded, 0), rcond=None)[0]
    scatter = float(np.sqrt(np.mean((terms @ fitted - unloaded) ** 2)))
    if scatter > WORST_SCATTER_DEG:
        raise HardwareError(
            f"{name}'s angles scatter by {scatter:.1f} degrees, so the joints were not saved; "
            "check that its horn and IMUs are tight and that nothing is in the robot's way."
        )
    deg_per_us, zero = fitted[:2].tolist()
    return JointFit(
        JointCalibration(centre_us=-zero / deg_per_us, us_per_deg=1 / deg_per_us), scatter
    )
