"""What a grip is asked to carry, and what the robot believes that it can.

A gripper fails in two ways. It slides if the pull along the pole is too much for the friction of
its jaws and its support, and the support presses harder the greater the moment is. And too great a
moment levers its jaws open. So a grip that has borne one pull's slide ratio, and another's moment,
can bear any load that exceeds neither.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from config.tuning.control import Grips

NORMAL = NormalDist()


class GripLoad(NamedTuple):
    moment: float  # N·m about the heel of the support
    slide: float  # the force along the pole, over that moment and the jaws' own

    def margin_over(self, asked: "GripLoad") -> float:
        """The factor by which `asked` could grow, and still be no more than this."""
        return min(self.moment / max(asked.moment, 1e-3), self.slide / max(asked.slide, 1e-3))

    def times(self, factors: ArrayLike) -> "GripLoad":
        return GripLoad(*np.multiply(self, factors).tolist())

    def at_most(self, other: "GripLoad") -> "GripLoad":
        return GripLoad(*map(min, self, other))

    def at_least(self, other: "GripLoad") -> "GripLoad":
        return GripLoad(*map(max, self, other))


NO_LOAD = GripLoad(0.0, 0.0)


class GripLimits(NamedTuple):
    most: GripLoad  # that a swing may ask of its holder
    own_moment: float  # whose support gives as much friction as the jaws' squeeze does
    seating_moment: float  # up to which the support takes only what the throat gives up
    twist: float  # N round the pole, for each N·m of the weight times its distance from the pole

    def worst(self, forces: np.ndarray, moments: np.ndarray) -> GripLoad:
        return GripLoad(float(np.max(moments)), float(np.max(self.slides(forces, moments))))

    def pressing(self, moments: np.ndarray) -> np.ndarray:
        return self.own_moment + np.maximum(moments, self.seating_moment)

    def slides(self, forces: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return np.asarray(forces / self.pressing(moments))


UNLIMITED = GripLimits(GripLoad(math.inf, math.inf), 1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Capacity:
    """The logarithm of what this pole's seats bear, over what the robot's figures say."""

    mean: float = 0.0
    variance: float = Grips.PRIOR_SIGMA**2

    def share(self, sigmas: float) -> float:
        """Caution allows for a poor seat too, but hope is only that the pole is better."""
        spread = math.sqrt(self.variance + Grips.SEAT_SIGMA**2 * (sigmas < 0))
        return math.exp(self.mean + sigmas * spread)

    def gave(self, borne: float) -> Self:
        """A seat that gives has shown just what it can bear."""
        spread = self.variance + Grips.SEAT_SIGMA**2
        gain, oddest = self.variance / spread, -2 * math.sqrt(spread)
        mean = self.mean + gain * max(math.log(max(borne, 1e-3)) - self.mean, oddest)
        return type(self)(mean, (1 - gain) * self.variance + Grips.DRIFT**2)

    def updated(self, share: float, held: bool) -> Self:
        """One seat has borne this share, or has failed under it. It may only be an odd seat."""
        sigma = math.sqrt(self.variance + Grips.SEAT_SIGMA**2)
        way = 1 if held else -1
        surprise = way * (math.log(max(share, 1e-3)) - self.mean) / sigma
        chance = NORMAL.cdf(-surprise) + Grips.ODD_SEATS
        shift = NORMAL.pdf(surprise) / chance
        gain = self.variance / sigma
        variance = self.variance - gain**2 * shift * (shift - surprise) + Grips.DRIFT**2
        return type(self)(self.mean + way * gain * shift, min(variance, Grips.PRIOR_SIGMA**2))


@dataclass(frozen=True)
class GripBelief:
    """It only guides planning: a gripper opens on what the other has been seen to bear."""

    moment: Capacity = Capacity()
    slide: Capacity = Capacity()

    def after_pull(self, rated: GripLoad, borne: GripLoad, gave: bool) -> Self:
        """It is the moment that makes a grip give, though that takes both loads off it."""
        share = borne.moment / rated.moment
        moment = self.moment.gave(share) if gave else self.moment.updated(share, held=True)
        return type(self)(moment, self.slide.updated(borne.slide / rated.slide, held=True))

    def after_failure(self, rated: GripLoad, tried: GripLoad) -> Self:
        """A grip that is levered also slides, so the load that was nearer its limit is blamed."""
        moment, slide = tried.moment / rated.moment, tried.slide / rated.slide
        if slide / self.slide.share(0) > moment / self.moment.share(0):
            return type(self)(self.moment, self.slide.updated(slide, held=False))
        return type(self)(self.moment.updated(moment, held=False), self.slide)
