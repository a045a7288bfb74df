"""A Kalman filter for the five bodies' headings from the vertical.

Gyros carry each heading from tick to tick. A heading that is wrong tips gravity into the
horizontal, so the speed summed from that body's accelerometer drifts from the speed that the
chain's turning gives it; the drift corrects the heading, even in mid-swing. A pole that sways
carries all five bodies alike, so its speed is one more state. Vectors in the plane of motion are
complex numbers, with the real axis pointing up.
"""

import cmath
import math
from typing import Any

import numpy as np

from config.physics import GRAVITY
from config.tuning.control import Estimation, Headings
from controller.links.imu import Samples, resting_headings
from native.kernel import FLAG, kernel, record
from native.library import bind
from planning.motion import Array

# Where each block of the state begins. A body has a heading, its gyro's gain error and bias, and
# a horizontal speed.
HEADING, GAIN, BIAS, SPEED, POLE_SPEED, STATES = 0, 5, 10, 15, 20, 21

FILTER = record(
    state=(float, STATES),
    covariance=(float, (STATES, STATES)),
    spread=(float, STATES),
    valid=(FLAG, 5),
    accel=(float, (5, 3)),
    gyro=(float, (5, 3)),
    last_gyro=(float, 5),
    last_force=(complex, 5),
    predicted=(float, 5),
    turning=(complex, 5),  # how fast each body's u axis moves
    rates=(float, 5),
)


class HeadingFilter:
    """`arms[holder] @ exp(1j * headings)` gives the IMUs' positions from where a holder pivots."""

    def __init__(self, arms: np.ndarray) -> None:
        self._kalman = kalman = np.zeros((), FILTER)
        self._state, self.covariance = kalman["state"], kalman["covariance"]
        self._valid, self._accel, self._gyro = kalman["valid"], kalman["accel"], kalman["gyro"]
        self.headings, self.rates = self._state[:5], kalman["rates"]
        self._update, self._observe = bind(_update, kalman, arms), bind(_observe, kalman)

    @property
    def pole_speed(self) -> float:
        """Horizontally, where the holder grips it."""
        return self._state.item(POLE_SPEED)

    def start(self, headings: Array) -> None:
        self._kalman[()] = 0
        self.headings[:], self._kalman["last_force"] = headings, GRAVITY
        doubts = Headings.UNKNOWN[0], *Headings.GYRO_DOUBTS, Headings.UNKNOWN[1]
        np.fill_diagonal(self.covariance, np.append(np.repeat(doubts, 5), 0.0) ** 2)

    def update(
        self, samples: Samples, valid: np.ndarray, seconds: float, holder: int, sway: float
    ) -> None:
        """`sway` is about how fast the pole may be moving at the holder."""
        self._accel[:], self._gyro[:], self._valid[:] = samples.accel, samples.gyro, valid
        self._update(seconds, holder, sway)

    def note_rest(self, mean_gyro: Array, variance: Array, valid: np.ndarray) -> None:
        """What the gyros read while the robot keeps still is their bias."""
        for body in np.flatnonzero(valid).tolist():
            self._observe(BIAS + body, 0.0, mean_gyro[body], variance[body])

    def restart(self, samples: Samples, valid: np.ndarray) -> None:
        """After a long gap, by when the robot has stopped, take the headings from gravity."""
        self.guess(valid, resting_headings(samples.accel), math.inf)
        self._kalman["last_gyro"] = samples.gyro[:, 2] * valid

    def guess(self, bodies: np.ndarray, headings: Array, seconds: float) -> None:
        """Take these bodies' headings from elsewhere, until their own IMUs speak again."""
        step = np.angle(np.exp(1j * (headings - self.headings)))[bodies]
        self.headings[bodies] += step
        self._kalman["last_gyro"][bodies] += step / seconds / 2
        self._kalman["last_force"][bodies] = GRAVITY  # a knock must not go on adding to its speed
        self._state[SPEED:POLE_SPEED][bodies] = 0
        for block, doubt in zip((HEADING, SPEED), Headings.UNKNOWN, strict=True):
            entries = block + np.flatnonzero(bodies)
            self.covariance[entries, :] = self.covariance[:, entries] = 0
            self.covariance[entries, entries] = doubt**2


@kernel
def _update(kalman: Any, arms: Any, seconds: float, holder: int, sway: float) -> None:
    ripple = 0.0
    for body in range(5):
        if not kalman.valid[body]:
            kalman.gyro[body, 2] = kalman.last_gyro[body]
        if body:
            ripple = max(ripple, abs(kalman.gyro[body, 2] - kalman.gyro[body - 1, 2]))
    for body in range(5):
        _predict(kalman, body, seconds, ripple)
    kept = math.exp(-seconds / (Estimation.SWAY_PERIOD_S / 4))
    kalman.state[POLE_SPEED] *= kept
    _mix(kalman.covariance, POLE_SPEED, POLE_SPEED, kept - 1)
    kalman.covariance[POLE_SPEED, POLE_SPEED] += sway**2 * (1 - kept**2)

    for body in range(5):
        velocity = 0j
        for other in range(5):
            velocity += arms[holder, body, other] * kalman.turning[other]
        noise = Headings.SPEED_NOISE**2 + (Headings.ARM_DOUBT * abs(velocity)) ** 2
        if kalman.valid[body]:
            _observe(kalman, SPEED + body, 1.0, velocity.imag, noise)
    for body in range(5):
        correction = kalman.state[HEADING + body] - kalman.predicted[body]
        kalman.last_force[body] *= cmath.rect(1.0, correction)


@kernel
def _predict(kalman: Any, body: int, seconds: float, ripple: float) -> None:
    state, covariance, valid = kalman.state, kalman.covariance, kalman.valid[body]
    heading, speed = HEADING + body, SPEED + body
    gain, bias = 1 + state[GAIN + body], state[BIAS + body]
    gyro, last_gyro = kalman.gyro[body, 2], kalman.last_gyro[body]
    turn = (gyro + last_gyro) / 2 * seconds
    state[heading] += turn * gain - bias * seconds
    axis = cmath.rect(1.0, state[heading])
    last_force = kalman.last_force[body]
    force = axis * complex(kalman.accel[body, 0], kalman.accel[body, 1]) if valid else last_force
    push = (force + last_force) * (seconds / 2)
    state[speed] += push.imag
    kalman.rates[body] = gyro * gain - bias
    kalman.turning[body] = 1j * kalman.rates[body] * axis
    kalman.predicted[body] = state[heading]
    kalman.last_gyro[body], kalman.last_force[body] = gyro, force

    _mix(covariance, speed, heading, push.real)
    _mix(covariance, heading, GAIN + body, turn)
    _mix(covariance, heading, BIAS + body, -seconds)
    for block in range(4):
        covariance[5 * block + body, 5 * block + body] += Headings.DRIFT_PER_TICK[block] ** 2
    # What happened between two samples is unknown, the more so if one of them is missing.
    gap = max(0.0, seconds - 0.03) + (0.0 if valid else seconds)
    jerk = 0.1 * (gyro - last_gyro) * seconds
    jolt = 0.35 * abs(force - last_force) * seconds + 3 * gap
    rippled = Headings.RIPPLE[1] * min(ripple, abs(gyro))
    covariance[heading, heading] += jerk**2 + (10 * gap**2) ** 2 + rippled**2
    covariance[speed, speed] += jolt**2 + (Headings.RIPPLE[0] * ripple) ** 2


@kernel
def _mix(covariance: Any, into: int, source: int, share: float) -> None:
    """What adding a share of one state to another does to the covariance."""
    for i in range(STATES):
        covariance[into, i] += share * covariance[source, i]
    for i in range(STATES):
        covariance[i, into] += share * covariance[i, source]


@kernel
def _observe(kalman: Any, seen: int, pole: float, measured: float, variance: float) -> None:
    """Take in a measurement of one state, less `pole` times the pole's speed."""
    state, covariance, spread = kalman.state, kalman.covariance, kalman.spread
    for i in range(STATES):
        spread[i] = covariance[seen, i] - pole * covariance[POLE_SPEED, i]
    weight = 1 / (spread[seen] - pole * spread[POLE_SPEED] + variance)
    surprise = measured - state[seen] + pole * state[POLE_SPEED]
    for i in range(STATES):
        state[i] += spread[i] * weight * surprise
        for k in range(i + 1):
            covariance[i, k] = covariance[k, i] = covariance[i, k] - spread[i] * spread[k] * weight
