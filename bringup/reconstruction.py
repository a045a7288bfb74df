"""From the IMUs' recordings of the swings to each joint's motion and load.

A gyro follows quick motion but drifts, and has a gain of its own. An accelerometer shows the way
up, once the swing's own acceleration is taken out. Fitting the first to the second gives smooth
headings, and calibrates the gyros on the way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import block_diag
from scipy.ndimage import gaussian_filter1d

from bringup.hanging import hanging_torques
from bringup.swings import PAUSE_TICKS, Recording
from config.physics import GRAVITY
from config.robot import BODIES, Robot
from controller.links.imu import FILTER_DELAY_S, joint_angles, resting_headings
from controller.links.messages import TICK_S
from planning.kinematics import GRIPPER_BODIES, Chain
from planning.motion import Array
from platforms.pole.chain import held_chain

STEPS_PER_TICK = 4
STEP_S = TICK_S / STEPS_PER_TICK
DRIFT_TICKS = 25  # a gyro's drift is taken to be straight for this long
DRIFT_RAD = math.radians(0.12)  # and to wander about this far meanwhile
LEAST_NOISE_RAD = math.radians(0.7)  # of one heading by an accelerometer
SMOOTHING_TICKS = 2.0
SHAKEN_M_S2 = 3.0  # an accelerometer counts for half when its body is shaken this hard
PASSES = 3
GAIN_DOUBT = 0.1


@dataclass(frozen=True, eq=False)
class Motion:
    """A recording's joints, (n * STEPS_PER_TICK, 4), with the IMUs' filter delay taken out."""

    recording: Recording
    angles_deg: Array
    speeds_deg_s: Array
    torques_nm: Array  # for the bodies alone, without the armature


def reconstruct(robot: Robot, recordings: Sequence[Recording]) -> tuple[list[Motion], Array]:
    """Each recording's motion, and what each gyro reads, (5, 3), for a unit turn of its body."""
    turns = [_integral(recording.gyro[:, :, 2]) for recording in recordings]
    headings = [
        turned + resting_headings(recording.accel[:PAUSE_TICKS].mean(axis=0))
        for recording, turned in zip(recordings, turns, strict=True)
    ]
    bases, wanderings = zip(*[_drift_model(len(turned)) for turned in turns], strict=True)
    drifts = block_diag(*bases)
    prior = block_diag(GAIN_DOUBT**-2, *wanderings)
    splits = np.cumsum([len(turned) for turned in turns])[:-1]
    turned, scales = np.vstack(turns), np.ones(len(BODIES))
    by_gyros = np.vstack(headings)
    for _ in range(PASSES):
        checks = [_heading_errors(robot, *pair) for pair in zip(recordings, headings, strict=True)]
        errors, weights = map(np.vstack, zip(*checks, strict=True))
        joined = np.vstack(headings)
        for body in range(len(BODIES)):
            terms = np.column_stack([turned[:, body], drifts])
            weighted = terms.T * weights[:, body]
            target = errors[:, body] + by_gyros[:, body] - joined[:, body]
            fitted = np.linalg.solve(weighted @ terms + prior, weighted @ target)
            joined[:, body] = by_gyros[:, body] - terms @ fitted
            scales[body] = 1 - fitted[0]
        headings = np.split(joined, splits)
    motions = [
        _motion(robot, recording, heading, scales)
        for recording, heading in zip(recordings, headings, strict=True)
    ]
    return motions, _gyro_responses(recordings, scales)


def _integral(rates: Array) -> Array:
    times = TICK_S * np.arange(len(rates))
    return CubicSpline(times, rates).antiderivative()(times)


def _drift_model(ticks: int) -> tuple[Array, Array]:
    """A gyro's drift is a steady bias and a random walk: their basis, and the walk's prior."""
    knots = max(2, round(ticks / DRIFT_TICKS) + 1)
    places = np.linspace(0, knots - 1, ticks)
    tents = np.maximum(0, 1 - abs(places[:, None] - np.arange(knots)))
    strides = np.diff(np.eye(knots), axis=0) / DRIFT_RAD
    return np.column_stack([places, tents]), block_diag(0, strides.T @ strides)


def _heading_errors(robot: Robot, recording: Recording, headings: Array) -> tuple[Array, Array]:
    """How far the accelerometers say each heading is out, and how much that counts."""
    axes = np.exp(1j * headings)  # the real part is up
    origins = np.zeros_like(axes)
    origins[:, 2:] = np.cumsum(Chain.of(robot).links * axes[:, 1:4], axis=1)
    origins -= origins[:, [GRIPPER_BODIES[recording.holder]]]
    places = origins + axes * (np.array(robot.imu.position_mm) @ (1e-3, 1e-3j))
    shaking = np.pad(np.diff(places, 2, axis=0), ((1, 1), (0, 0))) / TICK_S**2
    sensed = axes * (recording.accel[:, :, :2] @ (1, 1j))
    expected = _smoothed(GRAVITY + shaking)
    errors = np.angle(_smoothed(sensed) / expected)
    shaken = _smoothed(abs(shaking) ** 2) / SHAKEN_M_S2**2
    clamped = recording.accel[:, GRIPPER_BODIES[recording.holder], 1]
    noise_rad = math.hypot(clamped.std() / GRAVITY, LEAST_NOISE_RAD)
    return errors, recording.seen[:, None] / (1 + shaken) / noise_rad**2


def _smoothed(values: Array) -> Array:
    return gaussian_filter1d(values, SMOOTHING_TICKS, axis=0)


def _motion(robot: Robot, recording: Recording, headings: Array, scales: Array) -> Motion:
    ticks = TICK_S * np.arange(len(headings))
    steps = STEP_S * np.arange(len(headings) * STEPS_PER_TICK)
    rates = CubicSpline(ticks, np.diff(recording.gyro[:, :, 2] * scales, axis=1))
    turned = rates.antiderivative()
    angles = joint_angles(headings)
    tilts = headings[:, GRIPPER_BODIES[recording.holder]]
    tilt = float(np.median(tilts))
    torques = hanging_torques(robot, recording.holder, angles, rates(ticks), rates(ticks, 1), tilt)
    torques -= held_chain(robot, 0).armature * rates(ticks, 1)
    delay_s = FILTER_DELAY_S[robot.imu.filter]

    def unfiltered(curve: CubicSpline) -> Array:
        """The chip's filter is taken to be one pole."""
        return curve(steps) + delay_s * curve(steps, 1)

    drift = CubicSpline(ticks, angles - turned(ticks))
    return Motion(
        recording,
        np.degrees(unfiltered(turned) + drift(steps)),
        np.degrees(unfiltered(rates)),
        unfiltered(CubicSpline(ticks, torques)),
    )


def _gyro_responses(recordings: Sequence[Recording], scales: Array) -> Array:
    """The bodies turn only about the joints' axis, so what x and y read of it is a leak."""
    rates = np.vstack([recording.gyro - recording.gyro.mean(axis=0) for recording in recordings])
    about_joints = rates[:, :, 2:]
    leaks = (rates * about_joints).sum(axis=0) / (about_joints**2).sum(axis=0)
    return leaks / scales[:, None]
