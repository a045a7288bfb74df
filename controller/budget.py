"""How much longer the robot can stay up: its battery, and the heat in its jaw servos."""

import math
from collections.abc import Sequence

from config.control import Endurance
from config.robot import GRIPPERS
from planning.problem import PAPER_PHASE_S, Pace, Problem

RESERVE = 1.5  # times the expected way down
TURN_BACK_HEAT = 0.75  # climbing down cools the jaws, since they take turns
MOVE_S = {Pace.PAPER: 4 * PAPER_PHASE_S + 0.5, Pace.FAST: 3.5}
VOLTAGE_SMOOTHING_S = 10.0  # a pack sags for a moment whenever the servos pull


def travel_s(problem: Problem, distance: float, pace: Pace) -> float:
    """A generous guess at the time to cover `distance` on this problem's pole."""
    return MOVE_S[pace] * (2 + abs(distance) / (0.7 * problem.strides[1]))


class Budget:
    """Heat is 0 when cold and 1 when a servo's protection would cut its torque."""

    def __init__(
        self, endurance: Endurance, used_s: float = 0.0, heat: Sequence[float] = (0.0, 0.0)
    ) -> None:
        self._endurance = endurance
        self._hottest = 1 / -math.expm1(-endurance.jaw_squeeze_s / endurance.jaw_cooling_s)
        self._volts: float | None = None
        self.used_s, self.heat = used_s, list(heat)

    def spend(self, seconds: float, squeezing: Sequence[bool], volts: float | None) -> None:
        self.used_s += seconds
        step = -math.expm1(-seconds / self._endurance.jaw_cooling_s)
        self.heat = [
            heat + step * (self._hottest * on - heat)
            for heat, on in zip(self.heat, squeezing, strict=True)
        ]
        if volts is not None:
            smooth = self._volts or volts
            self._volts = smooth - math.expm1(-seconds / VOLTAGE_SMOOTHING_S) * (volts - smooth)

    @property
    def battery_s(self) -> float:
        """By the pack's voltage where an ADC is wired, and otherwise by the time used."""
        pack = self._endurance
        if self._volts is None:
            return pack.battery_s - self.used_s
        return pack.battery_s * min(1, (self._volts - pack.empty_v) / (pack.full_v - pack.empty_v))

    def hold_s(self, way_down_s: float) -> float:
        """How long the robot may hold on where it is before it must start down."""
        warming = (self._hottest - max(self.heat)) / (self._hottest - TURN_BACK_HEAT)
        jaws_s = self._endurance.jaw_cooling_s * math.log(max(1.0, warming))
        return max(0.0, min(jaws_s, self.battery_s - RESERVE * way_down_s))

    def exhausted(self, way_down_s: float) -> str | None:
        """Why the robot must start down now, if it must."""
        if self.battery_s < RESERVE * way_down_s:
            return "the battery has only enough left for the way down"
        if (heat := max(self.heat)) >= TURN_BACK_HEAT:
            return f"the jaw servo of {GRIPPERS[self.heat.index(heat)]} is close to overheating"
        return None
