"""Which way the pole points where the robot holds it: its lean, its sway, and creep round it."""

import math

from config.physics import GRAVITY
from config.tuning.control import Estimation


class PoleAttitude:
    """Angles are from the vertical, and positive where the top leans toward the robot."""

    def __init__(self) -> None:
        self.lean = 0.0  # in the plane of motion, with the pole at rest
        self.sway = 0.0  # about that
        self.sway_rate = 0.0
        self.sway_speed = 0.0  # its recent peak, in m/s
        self.sideways = 0.0
        self._first_bearing: float | None = None
        self._lean_weight = 0.0
        self._sideways_weight = 0
        self._liveliness = 0.0  # the holder's recent peak rate of turn
        self._sways = 0.0  # from 0 for a rigid pole to 1
        self._speed_bias = 0.0
        self._means = [0.0, 0.0, 0.0]  # of the pole's speed squared, times that rate, and the rate

    @property
    def heading(self) -> float:
        return self.lean + self.sway

    @property
    def is_known(self) -> bool:
        return self._lean_weight > 0

    def crept(self) -> float:
        """How far round the pole the robot has gone since this was first asked and could tell."""
        if math.hypot(self.lean, self.sideways) < Estimation.TELLING_LEAN_RAD:
            return 0.0  # an upright pole cannot say
        bearing = math.atan2(self.sideways, self.lean)  # from the pole's underside
        if self._first_bearing is None:
            self._first_bearing = bearing
        return abs(math.remainder(bearing - self._first_bearing, math.tau))

    def possible_speed(self, height: float) -> float:
        """How fast the pole would be moving if all the holder's turning were the pole's."""
        # How far a pole that is fixed at its foot moves, for each radian that it turns by.
        arm = min(max(height, 0.2), Estimation.TALLEST_SWAYING_M) / 1.85
        return self._liveliness * arm

    def recall(self, lean: float) -> None:
        """Go by an earlier flight's lean until it can be measured: the pole may have moved."""
        self.lean = lean
        self._lean_weight = 1e-6

    def note_heading(self, heading: float, weight: float) -> None:
        """Take in one measurement of the pole, which is worth `weight` ticks of watching it."""
        self._lean_weight = min(self._lean_weight + weight, Estimation.LEAN_MEMORY_TICKS)
        self.lean += math.remainder(heading - self.heading, math.tau) * weight / self._lean_weight

    def note_motion(self, holder_rate: float | None, speed: float, seconds: float) -> None:
        """A holder turns with a swaying pole, and also as it tips, but only a sway moves it.

        Once the pole's speed has been seen to keep step with that turning, the quick part of the
        turning is taken for sway. The speed stands in while the holder cannot say.
        """
        fading = math.exp(-seconds / (2 * Estimation.SWAY_PERIOD_S))
        self._speed_bias = speed + fading * (self._speed_bias - speed)
        speed -= self._speed_bias
        self._liveliness *= fading
        if holder_rate is None:
            speeds, both, _ = self._means
            rate = speed * max(both, 0.0) / (speeds + Estimation.STILL_POLE_M_S**2)
        else:
            fastest = Estimation.FASTEST_SWAY_RAD_S
            rate = max(-fastest, min(fastest, holder_rate))
            self._liveliness = max(abs(rate), self._liveliness)
            self._compare(rate, speed, fading)
        self.sway_rate = self._sways * rate
        kept = math.exp(-seconds / Estimation.SWAY_PERIOD_S)
        self.sway = self.sway * kept + self.sway_rate * seconds
        self.sway_speed = max(self._sways * abs(speed), self.sway_speed * fading)

    def _compare(self, rate: float, speed: float, fading: float) -> None:
        products = speed * speed, speed * rate, rate * rate
        pairs = zip(self._means, products, strict=True)
        self._means = speeds, both, rates = [new + fading * (old - new) for old, new in pairs]
        agreement = both / math.sqrt((speeds + Estimation.STILL_POLE_M_S**2) * rates + 1e-12)
        low, high = Estimation.SWAY_AGREEMENT
        sways = min(1.0, (agreement - low) / (high - low))
        self._sways = max(sways, self._sways * fading**Estimation.SWAY_FORGOTTEN)

    def note_sideways(self, accelerations: list[float]) -> None:
        """The robot moves in a plane, so any force across that plane is gravity's."""
        if accelerations:
            self._sideways_weight = min(self._sideways_weight + 1, Estimation.LEAN_MEMORY_TICKS)
            share = -sum(accelerations) / len(accelerations) / GRAVITY
            sideways = math.asin(max(-1.0, min(1.0, share)))
            self.sideways += (sideways - self.sideways) / self._sideways_weight
