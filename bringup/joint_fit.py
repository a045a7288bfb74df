"""Fit each joint's line and dynamics to its motion in the swings, and say how sure they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from bringup.pulse_timing import MEAN_WAIT_S, Evidence, waits_s
from bringup.reconstruction import STEP_S, Motion
from bringup.torque_balance import CURVE_TERMS, ServoFigures, TorqueBalance, curve_terms
from config.calibration import CURVE_STEP_DEG, JointCalibration, JointDynamics
from config.robot import JOINTS, Robot
from config.servo import Motor
from controller.links.messages import TICK_S
from planning.motion import Array

TOLERANCES = (1e-2, 1e-2, 1e-2, 1e-3)  # one for each round of timing the pulses and fitting again
TRAILS_S = TICK_S * np.arange(1, 30) ** 1.5 / 4  # tried for the first guess
# How far an unknown servo may be from the robot file's, and what each figure cannot go below.
PRIOR_DOUBT = ServoFigures(10, 20, 0.05, 0.2, 0.01, 0.2, 0.2, 0.4, 2)
LEAST = ServoFigures(0.1, 0.5, 0.001, -0.02, 0, 0, 0, 0, -0.2)
CURVE_DOUBT_DEG = (100, 100, 1, 1, 0.3, 0.2)
# The servos' 50 Hz ripple aliases into the IMUs as slow errors of up to a degree, so the slow part
# of a misfit counts for less.
SLOW_TICKS, SLOW_DISCOUNT = 12, 0.8
# Where the error is this far past the limit, the drive is known whatever the angle's error.
SURELY_SATURATED_DEG, SURE_WEIGHT = 4.0, 4.0
KNOCK = 2.0  # standard deviations, beyond which a misfit counts for less and less
SHARED_MISFIT = 3.0  # neighbouring ticks share their misfit, so each counts this much less
BLOCK_TICKS = 75  # misfits this far apart are taken to be independent
SAMPLE_AGE_S = 0.0015  # of an IMU's sample when it is read, which would pass for lag
# What one fit's scatter does not show: how far this model leaves simulated builds out.
LEAST_DOUBT = {
    "sag_deg_per_nm": 0.17,
    "play_deg": 0.17,
    "lag_ms": 1.8,
    "drag_ms": 0.5,
    "friction_nm": 0.015,
    "load_friction": 0.025,
    "armature_kg_m2": 0.00045,
    "strength": 0.033,
    "speed": 0.009,
}

Lines = dict[str, JointCalibration]  # by joint


@dataclass(frozen=True, eq=False)
class JointFit:
    line: JointCalibration
    dynamics: JointDynamics
    # For each tick of the swings:
    commanded_deg: Array
    measured_deg: Array
    fitted_deg: Array  # of the fitted servo, simulated from the pulses and the measured load
    torques_nm: Array
    sags_deg: Array  # what is left of its error for the load to explain; NaN at full drive

    @property
    def scatter_deg(self) -> float:
        return math.sqrt(np.mean((self.fitted_deg - self.measured_deg) ** 2))


@dataclass(frozen=True, eq=False)
class Solution:
    servo: ServoFigures
    curve: Array
    covariance: Array  # of `servo`


def fit_joints(robot: Robot, motions: Sequence[Motion]) -> dict[str, JointFit]:
    balances = _balances(robot, motions)
    solutions = [_solve(balance, _first_guess(balance), TOLERANCES[0]) for balance in balances]
    for tolerance in TOLERANCES:
        _time_the_pulses(motions, balances, solutions)
        solutions = [_solve(*pair, tolerance) for pair in zip(balances, solutions, strict=True)]
    return {
        name: _describe(balance, found, robot.gait.joint_limit_deg)
        for name, balance, found in zip(JOINTS, balances, solutions, strict=True)
    }


def fit_lines(robot: Robot, motions: Sequence[Motion]) -> Lines:
    """Quickly, and straight: good to a degree or two."""
    lines = {}
    for name, balance in zip(JOINTS, _balances(robot, motions), strict=True):
        rated = balance.rated
        middle, slope = _first_guess(balance).curve[:2].tolist()
        us_per_deg = (rated.pulse_us[1] - rated.centre_us) / slope
        centre_us = rated.centre_us - middle * us_per_deg
        lines[name] = JointCalibration(centre_us=centre_us, us_per_deg=us_per_deg)
    return lines


def _balances(robot: Robot, motions: Sequence[Motion]) -> list[TorqueBalance]:
    return [TorqueBalance(robot.servo.of(name), motions, j) for j, name in enumerate(JOINTS)]


def _prior(rated: Motor) -> ServoFigures:
    return ServoFigures(
        give=rated.stall_error_deg / rated.stall_torque_nm,
        band=rated.stall_error_deg,
        drag_s=rated.stall_error_deg / rated.no_load_speed_deg_s,
        lag_s=0.01,
        armature=rated.armature_kg_m2,
        friction=rated.gear_friction_nm,
        load_friction=0.1,
        flex=0.5,
        half_play=0.3,
    )


def _first_guess(balance: TorqueBalance) -> Solution:
    """Find how long the joint trails its pulses, then fit a straight line and a sag at that."""
    rated = balance.rated
    angles, torques = balance.smooth @ balance.angles, balance.smooth @ balance.torques
    times_s = TICK_S * np.arange(len(angles))
    tries = []
    for trail_s in TRAILS_S:
        places = np.interp(times_s - trail_s, times_s, balance.terms[:, 1])
        terms = np.column_stack([np.ones_like(places), places, -torques])
        fitted = np.linalg.solve(terms.T @ terms, terms.T @ angles)
        tries.append((abs(terms @ fitted - angles).mean(), trail_s, *fitted))
    _, trail_s, middle, slope, sag = min(tries)
    give = max(sag - 1, 1.0)  # flex and play make up about a degree of it
    band = max(give * rated.stall_torque_nm, 1.0)
    drag_s = max(band / rated.no_load_speed_deg_s, 2 * LEAST.drag_s)
    lag_s = max(trail_s - drag_s - TICK_S, 0.0)
    servo = _prior(rated)._replace(give=give, band=band, drag_s=drag_s, lag_s=lag_s)
    curve = np.pad([middle, slope], (0, CURVE_TERMS - 2))
    return Solution(servo, curve, np.diag(np.square(PRIOR_DOUBT)))


def _solve(balance: TorqueBalance, start: Solution, tolerance: float) -> Solution:
    figures = len(ServoFigures._fields)
    prior = np.concatenate([_prior(balance.rated), start.curve[:2], np.zeros(CURVE_TERMS - 2)])
    doubts = np.concatenate([PRIOR_DOUBT, CURVE_DOUBT_DEG])
    least = np.concatenate([LEAST, np.full(CURVE_TERMS, -np.inf)])

    # Where the drive is at its limit is settled first, or shrinking the limit would hide misfits.
    errors = balance.errors(start.servo, start.curve)
    excess = abs(errors) - start.servo.band
    balance.saturation = np.sign(errors) * (excess > 0)
    saturated = balance.smooth @ (excess > 0)
    surely = balance.smooth @ (excess > SURELY_SATURATED_DEG)
    emphasis = (1 + (SURE_WEIGHT - 1) * surely**2) / SHARED_MISFIT
    trust = balance.weights**2 * (1 - saturated) + 1e-3
    discounts = SLOW_DISCOUNT * (1 - saturated) / gaussian_filter1d(trust, SLOW_TICKS)

    def costs(values: Array) -> Array:
        servo = ServoFigures(*values[:figures])
        misfits = balance.misfits_deg(servo, values[figures:])
        misfits -= discounts * gaussian_filter1d(misfits * trust, SLOW_TICKS)
        # At the limit a misfit is one of torque, which a stiffer servo must not make look smaller.
        misfits *= 1 + saturated * (start.servo.give / servo.give - 1)
        weighted = balance.weights * misfits
        tamed = weighted / (1 + (weighted / KNOCK) ** 2) ** 0.25
        return np.concatenate([emphasis * tamed, (values - prior) / doubts])

    values = np.concatenate([start.servo, start.curve])
    bounds = least, np.inf
    found = least_squares(costs, values, bounds=bounds, x_scale="jac", ftol=tolerance, max_nfev=25)
    # Misfits last for many ticks, so the doubt comes from how whole blocks of them disagree.
    ticks = len(balance.weights)
    pulls = found.jac * found.fun[:, None]
    blocks = np.add.reduceat(pulls[:ticks], np.arange(0, ticks, BLOCK_TICKS))
    inverse = np.linalg.inv(found.jac.T @ found.jac)
    covariance = inverse @ (blocks.T @ blocks + np.diag(doubts**-2.0)) @ inverse
    servo = ServoFigures(*found.x[:figures].tolist())
    return Solution(servo, found.x[figures:], covariance[:figures, :figures])


def _time_the_pulses(
    motions: Sequence[Motion], balances: Sequence[TorqueBalance], solutions: Sequence[Solution]
) -> None:
    """A pulse that waited longer leaves a misfit in proportion to how far it moved the goal."""
    lateness, weights = np.zeros((2, len(balances[0].weights)))
    ticks = np.arange(len(weights))
    for balance, found in zip(balances, solutions, strict=True):
        servo, curve = found.servo, found.curve
        later = balance.misfits_deg(servo._replace(lag_s=servo.lag_s + STEP_S), curve)
        sooner = balance.misfits_deg(servo._replace(lag_s=servo.lag_s - STEP_S), curve)
        slopes = (later - sooner) / (2 * STEP_S)
        trust = 1 / (balance.weights.clip(0.1) ** -2 + (STEP_S * slopes) ** 2)
        felt = ticks + (servo.lag_s + MEAN_WAIT_S) / TICK_S  # when each tick's pulse acted
        weight = np.interp(felt, ticks, trust * slopes**2)
        lateness += weight * (balance.waits_s - MEAN_WAIT_S)
        lateness -= np.interp(felt, ticks, trust * slopes * balance.misfits_deg(servo, curve))
        weights += weight
    times = [motion.recording.times_s for motion in motions]
    splits = np.cumsum([len(each) for each in times])[:-1]
    evidence = zip(times, np.split(lateness, splits), np.split(weights, splits), strict=True)
    waits = waits_s([Evidence(*each) for each in evidence])
    for balance in balances:
        balance.waits_s = waits


def _dynamics(balance: TorqueBalance, servo: ServoFigures) -> dict[str, float]:
    """The figures of a JointDynamics, whose friction and armature act through the whole sag."""
    sag = servo.give + servo.flex
    share = servo.give / sag
    # Load friction takes more from lifting than it gives back in lowering, which `give` averages.
    motor_nm = servo.band / (servo.give * (1 - min(servo.load_friction, 0.7) ** 2))
    free_deg_s = (servo.band - servo.give * servo.friction) / servo.drag_s
    return {
        "sag_deg_per_nm": sag,
        "play_deg": 2 * (servo.half_play + balance.half_deadband),
        "lag_ms": (servo.lag_s - SAMPLE_AGE_S) * 1e3,
        "drag_ms": servo.drag_s * 1e3,
        "friction_nm": servo.friction * share,
        "load_friction": servo.load_friction * share,
        "armature_kg_m2": servo.armature * share,
        "strength": (motor_nm - servo.friction) / balance.rated.stall_torque_nm,
        "speed": free_deg_s / balance.rated.no_load_speed_deg_s,
    }


def _with_doubts(balance: TorqueBalance, found: Solution) -> JointDynamics:
    figures = _dynamics(balance, found.servo)
    spreads, directions = np.linalg.eigh(found.covariance)
    nudges = (directions * np.sqrt(abs(spreads))).T
    nudged = [_dynamics(balance, ServoFigures(*(found.servo + nudge))) for nudge in nudges]
    doubt = {
        name: math.hypot(LEAST_DOUBT[name], *(each[name] - value for each in nudged))
        for name, value in figures.items()
    }
    positive = {name: max(value, 1e-4) for name, value in figures.items()}
    return JointDynamics(**positive, doubt=doubt)


def _describe(balance: TorqueBalance, found: Solution, limit_deg: float) -> JointFit:
    smooth, dynamics = balance.smooth, _with_doubts(balance, found)
    torques = smooth @ balance.torques
    fitted_sags = dynamics.sag_deg_per_nm * torques + dynamics.play_deg / 2 * np.sign(torques)
    sags = fitted_sags + balance.misfits_deg(found.servo, found.curve)
    saturated = smooth @ abs(balance.saturation) > 0.05
    return JointFit(
        line=_line(balance, found.curve, limit_deg),
        dynamics=dynamics,
        commanded_deg=smooth @ balance.goals(found.curve, 0.0),
        measured_deg=smooth @ balance.angles,
        fitted_deg=smooth @ balance.simulate(found.servo, found.curve),
        torques_nm=torques,
        sags_deg=np.where(saturated, np.nan, sags),
    )


def _line(balance: TorqueBalance, curve: Array, limit_deg: float) -> JointCalibration:
    """The best straight line, and the curve's departure from it where the joint has been."""
    pulses_us = np.linspace(balance.pulses_us.min(), balance.pulses_us.max(), 100)
    angles = curve_terms(balance.rated, pulses_us) @ curve
    us_per_deg, centre_us = np.polyfit(angles, pulses_us, 1).tolist()
    departures = (pulses_us - centre_us) / us_per_deg - angles
    side = math.ceil(limit_deg / CURVE_STEP_DEG)
    knots = CURVE_STEP_DEG * np.arange(-side, side + 1)
    order = np.argsort(angles)
    bends = np.interp(knots, angles[order], departures[order])
    curve_deg = bends.clip(-9, 9).round(3).tolist()
    return JointCalibration(centre_us=centre_us, us_per_deg=us_per_deg, curve_deg=curve_deg)
