"""How much longer the robot can stay up: its battery, and the heat in its jaw servos."""

import math
from collections.abc import Sequence

import numpy as np

from config.control import Endurance
from config.robot import GRIPPERS
from config.tuning.control import Reserves
from controller.faults import Fault, FaultCode
from planning.problem import PAPER_PHASE_S, Pace, Problem

MOVE_S = {Pace.PAPER: 4 * PAPER_PHASE_S + 0.5, Pace.FAST: Reserves.FAST_MOVE_S}
OVERCHARGED = 1.05  # of a full pack's voltage: no pack reads more
# A lithium cell's charge, by how far its voltage is from empty (3.4 V) to full (4.2 V). It has
# about a tenth left at 3.57 V, and a fifth at 3.67 V.
DISCHARGE = (0.0, 0.21, 0.34, 1.0), (0.0, 0.1, 0.2, 1.0)


def travel_s(problem: Problem, distance: float, pace: Pace) -> float:
    """A generous guess at the time to cover `distance` on this problem's pole."""
    return MOVE_S[pace] * (2 + abs(distance) / (Reserves.STRIDE_SHARE * problem.strides[1]))


class Budget:
    """Heat is 0 when cold and 1 when a servo's protection would cut its torque.

    The pack is counted down by the clock, and corrected by its voltage where an ADC is wired.
    """

    def __init__(
        self, endurance: Endurance, used_s: float = 0.0, heat: Sequence[float] = (0.0, 0.0)
    ) -> None:
        self._endurance = endurance
        self._hottest = 1 / -math.expm1(-endurance.jaw_squeeze_s / endurance.jaw_cooling_s)
        self._readings = 0
        self.misread_v: float | None = None  # the latest reading, if no pack could give it
        self.used_s, self.heat = used_s, list(heat)

    def spend(self, seconds: float, squeezing: Sequence[bool], volts: float | None) -> None:
        self.used_s += seconds
        self.cool(seconds)
        gain = self._hottest * -math.expm1(-seconds / self._endurance.jaw_cooling_s)
        self.heat = [heat + gain * on for heat, on in zip(self.heat, squeezing, strict=True)]
        if volts is not None:
            self._read(volts, seconds)

    def cool(self, seconds: float) -> None:
        """Let time pass with the servos off."""
        kept = math.exp(-seconds / self._endurance.jaw_cooling_s)
        self.heat = [heat * kept for heat in self.heat]

    @property
    def battery_s(self) -> float:
        return self._endurance.battery_s - self.used_s

    def hold_s(self, way_down_s: float) -> float:
        """How long the robot may stay before it must start down."""
        battery_s = self.battery_s - Reserves.WAY_DOWN * way_down_s
        return max(0.0, min(self.jaws_s(way_down_s), battery_s))

    def jaws_s(self, way_down_s: float) -> float:
        """How long the jaws may squeeze before the robot must start down."""
        cooling_s, hottest = self._endurance.jaw_cooling_s, self._hottest
        spare, steady = hottest - max(self.heat), Reserves.SQUEEZING_SHARE * hottest
        warming = spare / (hottest - Reserves.TURN_BACK_HEAT)
        # Jaws that cool poorly go on warming on the way down, and must start it cooler.
        if (excess := steady - Reserves.HOTTEST_LANDING) > 0:
            kept = math.exp(-way_down_s / cooling_s)
            warming = min(warming, spare * kept / ((hottest - steady) * kept + excess))
        return cooling_s * math.log(max(1.0, warming))

    @property
    def cooling_s(self) -> float:
        """How long the jaws must be left limp to be fit for another climb."""
        excess = max(self.heat) / Reserves.COOLED_HEAT
        return self._endurance.jaw_cooling_s * math.log(max(1.0, excess))

    def exhausted(self, way_down_s: float) -> Fault | None:
        """Why the robot must start down now, if it must."""
        if self.battery_s < Reserves.WAY_DOWN * way_down_s:
            return Fault(FaultCode.BATTERY_LOW, "the battery has only enough left for the way down")
        if self.jaws_s(way_down_s) <= 0:
            name = GRIPPERS[self.heat.index(max(self.heat))]
            return Fault(FaultCode.JAWS_HOT, f"the jaw servo of {name} is close to overheating")
        return None

    def _read(self, volts: float, seconds: float) -> None:
        pack = self._endurance
        if not pack.empty_v / 2 < volts <= OVERCHARGED * pack.full_v:
            self.misread_v = volts
            return
        self.misread_v = None
        self._readings += 1
        charge = np.interp((volts - pack.empty_v) / (pack.full_v - pack.empty_v), *DISCHARGE)
        smoothing = -math.expm1(-seconds / Reserves.VOLTAGE_SMOOTHING_S)
        used_s = pack.battery_s * (1 - float(charge))
        self.used_s += max(1 / self._readings, smoothing) * (used_s - self.used_s)
