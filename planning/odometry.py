"""Where the robot is along the pole, as a Kalman filter that each touch corrects.

Strides are counted from the joints' angles and the links' lengths, so they share an error of scale,
and every grip slips a little unfelt. A map that the user surveyed has neither error, but each of
its obstacles is a little out. One that the camera made has the errors that the robot had as it
passed, so on the way down only the slip tells.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from config.tuning.control import Counting
from planning.grip import NORMAL
from planning.motion import Array

# The errors of the robot's place and of the map's near it, and what each metre adds to them.
PLACE, MAP, SCALE, SLIP = range(4)
Learnt = tuple["Odometry", float]  # with how far to shift the counted grips


@dataclass(frozen=True)
class Odometry:
    place: float  # midway between the grips, when it was last brought up to date
    time_s: float
    covariance: tuple[tuple[float, ...], ...]
    rates: tuple[float, float] = 0.0, 0.0  # the likeliest scale and slip
    own_map: bool = False
    felt: tuple[float, float] | None = None  # the last obstacle: by the map, and how far above that
    lost: float | None = None  # one that was not found, and is not to be felt for again

    @classmethod
    def mounted(cls, place: float, time_s: float, scale_sigma: float, own_map: bool) -> Self:
        sigmas = Counting.SURVEY_M, 0.0, scale_sigma, Counting.SLIP
        covariance = np.diag(np.square(sigmas))
        if own_map:
            covariance[:SCALE, :SCALE] = covariance[PLACE, PLACE]
        return cls(place, time_s, _stored(covariance), (0.0, Counting.SLIP), own_map)

    @property
    def doubt(self) -> float:
        """About its height: it is right to within this 19 times in 20."""
        return 2 * math.sqrt(self.covariance[PLACE][PLACE])

    def doubt_at(self, place: float) -> float:
        return self.moved(place, self.time_s)[0].doubt

    def sigma_at(self, landmark: float) -> float:
        """Of its place against the obstacle that the map has there, once it has got there."""
        is_near = abs(landmark - self.place) < Counting.MOVE_M
        there = self if is_near else self.moved(landmark, self.time_s)[0]
        return math.sqrt(_against_map(np.array(there._facing(landmark).covariance))[1])

    def moved(self, place: float, time_s: float, unseen: bool = False, strain: float = 0) -> Learnt:
        """A short move slips as much as a long one. `strain` is the holder's, 1 at its limit."""
        rise = place - self.place
        travel = max(abs(rise), Counting.MOVE_M) * (Counting.UNSEEN if unseen else 1)
        creep = np.interp(strain, *Counting.CREEP_M_S).item()
        wear = travel + creep * max(0.0, time_s - self.time_s)
        step, jitter = np.eye(4), np.array([1.0, 0.0, 0.0, 0.0])
        step[PLACE, SCALE:] = rise, wear
        if self.own_map:
            step[MAP, SCALE:], jitter[MAP] = (rise, wear if rise > 0 else rise), rise > 0
        noise = np.outer(jitter, jitter) * Counting.JITTER_M**2 * travel
        learnt = Counting.SLIP**2 - self.covariance[SLIP][SLIP]
        noise[SLIP, SLIP] = learnt * min(1.0, travel / Counting.SLIP_LASTS_M)
        covariance = step @ self.covariance @ step.T + noise
        shift = -float((step[PLACE] - step[MAP])[SCALE:] @ self.rates)
        shift -= step.item(MAP, SLIP) * Counting.SLIP  # which the map was made with, too
        later = replace(self, place=place + shift, time_s=time_s, covariance=_stored(covariance))
        return later, shift

    def touched(self, landmark: float, error: float, sigma: float, odd: float = 0.0) -> Learnt:
        """It has met that obstacle at a place that it counted `error` higher than it expected."""
        facing = self._facing(landmark)
        _, variance = _against_map(np.array(facing.covariance))
        gain = variance / (variance + sigma**2)
        # At a likelihood of `odd`, it may as well have been something else.
        likelihood = NORMAL.pdf(error / math.sqrt(variance + sigma**2))
        chance = likelihood / (likelihood + odd) if odd else 1.0
        either_way = chance * (1 - chance) * (gain * error) ** 2
        return facing._revised(chance * gain * error, (1 - chance * gain) * variance + either_way)

    def missed(self, landmark: float, way: int, past: float) -> Learnt:
        """Feeling up (+1) or down, it got this far `past` the expected place and met nothing."""
        facing = self._facing(landmark)
        _, variance = _against_map(np.array(facing.covariance))
        edge = past / math.sqrt(variance)
        mean = NORMAL.pdf(edge) / NORMAL.cdf(-edge)
        return facing._revised(way * mean * variance**0.5, variance * (1 + edge * mean - mean**2))

    def _facing(self, landmark: float) -> Self:
        """With the error of that obstacle, which on a surveyed map is its own."""
        if self.own_map or (self.felt and self.felt[0] == landmark):
            return self
        covariance = np.array(self.covariance)
        covariance[MAP] = covariance[:, MAP] = 0.0
        covariance[MAP, MAP] = Counting.SURVEY_M**2
        return replace(self, covariance=_stored(covariance), felt=(landmark, 0.0))

    def _revised(self, error: float, variance: float) -> Learnt:
        """Given the new mean and variance of the error against the map."""
        covariance = np.array(self.covariance)
        shared, before = _against_map(covariance)
        errors = (shared / before * error).tolist()
        covariance -= np.outer(shared, shared) * (before - variance) / before**2
        rates = self.rates[0] + errors[SCALE], self.rates[1] + errors[SLIP]
        felt, shift = None, -error
        if self.felt and not self.own_map:
            felt, shift = (self.felt[0], self.felt[1] - errors[MAP]), -errors[PLACE]
        later = replace(self, covariance=_stored(covariance), rates=rates, felt=felt)
        return replace(later, place=self.place + shift), shift


def _against_map(covariance: Array) -> tuple[Array, float]:
    """The covariances of the robot's error less the map's with each state, and its variance."""
    shared = covariance[PLACE] - covariance[MAP]
    return shared, max(float(shared[PLACE] - shared[MAP]), 1e-12)


def _stored(matrix: Array) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.tolist()))
