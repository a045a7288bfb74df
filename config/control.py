"""What the controller assumes about its computer, its battery and its jaws' heat."""

from typing import Annotated

from pydantic import Field

from config.files import NonNegative, Number, SettingError, Settings, rule
from config.pole import MAX_POLE_MM

Latency = Annotated[NonNegative, Field(le=10)]
AlongPole = Annotated[NonNegative, Field(le=MAX_POLE_MM)]
Seconds = Annotated[Number, Field(ge=1, le=1e9)]  # the top is for a supply that never runs out
Volts = Annotated[Number, Field(ge=1, le=100)]
Amps = Annotated[Number, Field(ge=0.1, le=1000)]


class Control(Settings):
    planning_latency_s: Latency
    vision_latency_s: Latency | None = None  # ignored: a picture now costs its counted work
    mounted_at_mm: AlongPole
    end_margin_mm: AlongPole
    drift_mm_per_m: Annotated[NonNegative, Field(le=100)]


class Endurance(Settings):
    battery_s: Seconds
    full_v: Volts
    empty_v: Volts
    jaw_squeeze_s: Seconds
    jaw_cooling_s: Seconds
    servo_stall_a: Amps
    pack_max_a: Amps
    pack_resistance_ohm: Annotated[Number, Field(ge=0.001, le=10)]
    most_sag_v: Annotated[Number, Field(ge=0.01, le=100)]

    @rule
    def _full_is_above_empty(self) -> None:
        if self.full_v <= self.empty_v:
            raise SettingError("full_v", f"is {self.full_v:g}; it must be more than empty_v.")
