"""Caster angles of a differential drive, after Radkevich, Yang, Zaretski, Velchenko, Pauliukavets.

Body x points forward and y left. A caster's angle ψ is its rolling direction, anticlockwise from x.
Wheel speeds are in rad/s, angles in radians, and pairs are (front, rear).
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from config.files import Number, SettingError, Settings, rule
from platforms.dimensions import MM, Gap, Length, load_over_example
from platforms.screws import Array, apply, hat, prismatic, revolute

SETTLED = math.radians(1)


class CasterRobot(Settings):
    track_mm: Length
    pivot_mm: Length
    trail_mm: Gap
    top_speed_rad_s: Annotated[Number, Field(ge=0.01, le=10_000)]
    wheel_radius_mm: Length
    swivel_limit_deg: Annotated[Number, Field(ge=0.01, le=180)]

    @rule
    def _casters_can_settle(self) -> None:
        if self.trail_mm >= self.pivot_mm:
            raise SettingError(
                "trail_mm",
                f"is {self.trail_mm:g}; it must be less than pivot_mm, {self.pivot_mm:g}, or the "
                "casters never settle in a tight turn.",
            )
        if 0 < self.trail_mm < 0.01:
            raise SettingError("trail_mm", "is under 0.01; write 0 for centred casters.")

    def centred(self) -> "CasterRobot":
        return self.replaced(trail_mm=0.0)


def load_caster_robot(path: Path | str | None = None) -> CasterRobot:
    """The paper's robot, with the settings in `path` laid over it."""
    return load_over_example(CasterRobot, "caster", path)


def turning_radius(robot: CasterRobot, right: float, left: float) -> float | None:
    """Equation 1, in metres to the left of the axle's midpoint; None when not turning."""
    if right == left:
        return None
    return robot.track_mm * MM * (right + left) / (2 * (right - left))


def swivel_angles(
    robot: CasterRobot, right: ArrayLike, left: ArrayLike, start: ArrayLike = (0.0, 0.0)
) -> Array:
    """The angles the casters settle at, (..., 2), in (−π, π]. At rest they stay at `start`."""
    heading, speed, lag = _pivot_motion(robot, right, left)
    return _wrap(np.where(speed > 0, heading - lag, np.asarray(start, dtype=float)))


@dataclass(frozen=True, eq=False)
class Transient:
    """The exact solution of the no-slip equation ψ̇ = (Ωx cos ψ − v sin ψ)/l2 − Ω.

    With e the angle still to go, cot(e/2) + tan(lag) grows exponentially at `rate`.
    """

    start: Array
    settled: Array
    rate: float  # 1/s; infinite for centred casters, which nothing delays, and 0 at rest
    lag: float  # of a settled caster behind its pivot's direction of travel

    def angles(self, times: ArrayLike) -> Array:
        """The casters' angles at `times` seconds, (..., 2), continuous from the start."""
        times = np.asarray(times, dtype=float)[..., None]
        at_once = np.where(times > 0, 0.0, 1.0)
        left = at_once if math.isinf(self.rate) else np.exp(-self.rate * times)
        sine, cosine, lead = self._half_error()
        error = 2 * np.arctan2(sine * left, lead - (lead - cosine) * left)
        swung = error - _wrap(self.start - self.settled)
        return self.start + np.where(self._balanced(), 0.0, swung)

    def settling_times(self) -> Array:
        """Seconds to come within 1°; infinite for a caster balanced the wrong way round."""
        times = np.where(self._balanced(), np.inf, 0.0)
        if 0 < self.rate < math.inf:
            moving = ~self._balanced() & (np.abs(_wrap(self.start - self.settled)) > SETTLED)
            sine, _, lead = (part[moving] for part in self._half_error())
            near = np.sign(sine * lead) * math.tan(SETTLED / 2)
            left = near * lead / (sine * (1 + near * math.tan(self.lag)))
            times[moving] = -np.log(left) / self.rate
        return times

    def _half_error(self) -> tuple[Array, Array, Array]:
        half = _wrap(self.start - self.settled) / 2
        sine, cosine = np.sin(half), np.cos(half)
        return sine, cosine, cosine + sine * math.tan(self.lag)

    def _balanced(self) -> NDArray[np.bool_]:
        return (abs(self._half_error()[2]) < 1e-12) & math.isfinite(self.rate)


def swivel_transient(
    robot: CasterRobot, right: float, left: float, start: ArrayLike = (0.0, 0.0)
) -> Transient:
    """How the casters swing from `start` once the wheels take up these speeds."""
    _, speeds, lags = _pivot_motion(robot, right, left)
    speed, lag = float(speeds[0]), float(lags[0])
    trail = robot.trail_mm * MM
    rate = speed * math.cos(lag) / trail if trail else math.inf
    start = np.asarray(start, dtype=float)
    return Transient(start, swivel_angles(robot, right, left, start), rate if speed else 0.0, lag)


@dataclass(frozen=True)
class TightestTurn:
    radius: float  # m
    speed_ratio: float  # the inner wheel's speed over the outer's; any ratio up to 1 is allowed


def tightest_turn(robot: CasterRobot) -> TightestTurn:
    """The tightest forward turn within the swivel limit. The rear caster binds: equation 3."""
    limit = math.radians(robot.swivel_limit_deg)
    radius = max(0.0, (robot.pivot_mm * math.cos(limit) + robot.trail_mm) / math.sin(limit))
    return TightestTurn(radius * MM, (2 * radius - robot.track_mm) / (2 * radius + robot.track_mm))


def _pivot_motion(robot: CasterRobot, right: ArrayLike, left: ArrayLike) -> tuple[Array, ...]:
    """Each pivot's direction of travel and speed, and its caster's steady lag; each (..., 2)."""
    forward = robot.wheel_radius_mm * MM * np.add(right, left)[..., None] / 2
    turn = robot.wheel_radius_mm * np.subtract(right, left)[..., None] / robot.track_mm
    twist = forward * prismatic([1, 0, 0]) + turn * revolute([0, 0, 1])
    pivots = [[side * robot.pivot_mm * MM, 0, 0, 1] for side in (1, -1)]
    velocity = apply(hat(twist)[..., None, :, :], pivots)
    along, across = velocity[..., 0], velocity[..., 1]
    speed = np.hypot(along, across)
    lag = np.arcsin(turn * robot.trail_mm * MM / np.where(speed > 0, speed, 1.0))
    return np.arctan2(across, along), speed, lag


def _wrap(angle: Array) -> Array:
    return np.pi - (np.pi - angle) % (2 * np.pi)
