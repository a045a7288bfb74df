"""The model of one servo that is fitted on the bench, set against one joint's measured motion.

A servo drives its motor in proportion to its error, up to a limit. At every instant that drive
must account for the load, the friction, the rotor's inertia and the back-EMF, all of which follow
from the measured motion. Both sides are written in degrees of error.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array, diags_array

from bringup.pulse_timing import MEAN_WAIT_S
from bringup.reconstruction import STEP_S, STEPS_PER_TICK, Motion
from config.servo import Motor
from controller.links.messages import TICK_S
from planning.motion import Array

SMOOTHING_S = 0.02
CURVE_TERMS = 6  # of a Legendre series in the pulse
CREEP_DEG_S, SLACK_NM = 6.0, 0.02  # below these, the way that friction or play acts is unknown
NOISE_DEG, CREEP_NOISE_DEG, SLACK_NOISE_DEG = 0.12, 0.6, 0.5


class ServoFigures(NamedTuple):
    give: float  # degrees of error for each N·m from the motor
    band: float  # degrees of error, beyond the dead band, for full drive
    drag_s: float
    lag_s: float
    armature: float  # kg·m²
    friction: float  # N·m
    load_friction: float
    flex: float  # degrees for each N·m
    half_play: float  # degrees; below 0 if the dead band is narrower than rated


def curve_terms(rated: Motor, pulses_us: Array) -> Array:
    """Times a curve's coefficients, these give the angle that each pulse asks for."""
    places = np.interp(pulses_us, rated.pulse_us, (-1, 1))
    return np.asarray(legendre.legvander(places, CURVE_TERMS - 1), float)


class TorqueBalance:
    """The motion is known at each step, and the balance is struck, smoothed, at each tick."""

    def __init__(self, rated: Motor, motions: Sequence[Motion], joint: int) -> None:
        self.rated = rated
        self.half_deadband = rated.deadband_us / rated.us_per_deg / 2
        self.angles = np.concatenate([motion.angles_deg[:, joint] for motion in motions])
        speeds = np.concatenate([motion.speeds_deg_s[:, joint] for motion in motions])
        torques = np.concatenate([motion.torques_nm[:, joint] for motion in motions])
        self.pulses_us = np.concatenate([each.recording.pulses_us[:, joint] for each in motions])
        self.terms = curve_terms(rated, self.pulses_us)
        self.waits_s = np.full(len(self.pulses_us), MEAN_WAIT_S)
        self.saturation = np.zeros(len(self.angles))  # ±1 at each step of full drive
        self.smooth = smooth = _smoother(len(self.angles))
        self._step_edges_s = STEP_S * (np.arange(len(self.angles) + 1) - 0.5)

        self.torques = gaussian_filter1d(torques, 2)
        pressing = gaussian_filter1d(torques, 4)
        self._sides = np.tanh(pressing / SLACK_NM)  # of the play, that the load rests against
        ways = np.tanh(speeds / CREEP_DEG_S)
        accelerations = np.gradient(np.radians(speeds), STEP_S)
        rotor_torques = rated.armature_kg_m2 * gaussian_filter1d(accelerations, 2)
        load_rates = np.gradient(torques, STEP_S)
        self._speeds = smooth @ speeds
        self._accelerations = smooth @ accelerations
        self._loads = smooth @ torques
        self._load_rates = smooth @ load_rates
        self._load_curvatures = smooth @ np.radians(np.gradient(load_rates, STEP_S))
        self._ways = smooth @ ways
        self._loaded_ways = smooth @ (abs(self.torques + rotor_torques) * ways)

        creeping = smooth @ (1 - ways**2)
        slack = smooth @ (1 - np.tanh(pressing / (2 * SLACK_NM)) ** 2)
        variances = NOISE_DEG**2 + creeping * CREEP_NOISE_DEG**2 + slack * SLACK_NOISE_DEG**2
        seen = np.concatenate([motion.recording.seen for motion in motions])
        self.weights = seen / np.sqrt(variances)

    def goals(self, curve: Array, lag_s: float) -> Array:
        """The mean goal that the motor had during each step."""
        goals = self.terms @ curve
        arrivals = np.maximum.accumulate(TICK_S * np.arange(len(goals)) + self.waits_s) + lag_s
        edges = np.concatenate([[arrivals[0] - 1], arrivals[1:], [arrivals[-1] + 1]])
        areas = np.concatenate([[0], np.cumsum(goals * np.diff(edges))])
        return np.diff(np.interp(self._step_edges_s, edges, areas)) / STEP_S

    def errors(self, servo: ServoFigures, curve: Array) -> Array:
        """What the amplifier sees at each step, less its dead band."""
        errors = self.goals(curve, servo.lag_s) - self.angles - self._windups(servo)
        return errors - errors.clip(-self.half_deadband, self.half_deadband)

    def misfits_deg(self, servo: ServoFigures, curve: Array) -> Array:
        """The drive, less what the motion needed, at each tick."""
        drives = np.where(self.saturation, self.saturation * servo.band, self.errors(servo, curve))
        speeds = self._speeds + servo.flex * self._load_rates
        accelerations = self._accelerations + servo.flex * self._load_curvatures
        friction = servo.friction * self._ways + servo.load_friction * self._loaded_ways
        torques = self._loads + servo.armature * accelerations + friction
        return self.smooth @ drives - servo.give * torques - servo.drag_s * speeds

    def simulate(self, servo: ServoFigures, curve: Array) -> Array:
        """The joint's angle at each step, from its pulses and its load alone."""
        windups = self._windups(servo)
        horn, speed, horns = float(self.angles[0]), 0.0, []
        inertia = servo.give * math.radians(servo.armature) / STEP_S  # error for each deg/s gained
        goals, loads = self.goals(curve, servo.lag_s).tolist(), self.torques.tolist()
        for goal, load in zip(goals, loads, strict=True):
            error = goal - horn
            felt = max(abs(error) - self.half_deadband, 0)
            drive = math.copysign(min(felt, servo.band), error)
            push = inertia * speed + drive - servo.give * load
            friction = servo.give * (servo.friction + servo.load_friction * abs(load))
            net = math.copysign(max(abs(push) - friction, 0), push)
            speed = net / (inertia + servo.drag_s)
            horns.append(horn + speed * STEP_S / 2)
            horn += speed * STEP_S
        return np.array(horns) - windups

    def _windups(self, servo: ServoFigures) -> Array:
        """How far the horn is ahead of the joint."""
        return servo.flex * self.torques + servo.half_play * self._sides


def _smoother(steps: int) -> csr_array:
    """The matrix that smooths a value at every step to one at every tick."""
    reach = round(3 * SMOOTHING_S / STEP_S)
    offsets = np.arange(-reach, reach + 1)
    bell = np.exp(-((offsets * STEP_S / SMOOTHING_S) ** 2) / 2)
    matrix = diags_array(bell / bell.sum(), offsets=offsets, shape=(steps, steps), format="csr")
    return matrix[::STEPS_PER_TICK]
