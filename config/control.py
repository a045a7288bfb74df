"""What the controller assumes about its computer, its battery and its jaws' heat."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from config.files import NonNegative, Positive, SettingError, Settings

Latency = Annotated[NonNegative, Field(le=10)]


class Control(Settings):
    planning_latency_s: Latency
    vision_latency_s: Latency
    mounted_at_mm: NonNegative
    end_margin_mm: NonNegative
    drift_mm_per_m: Annotated[NonNegative, Field(le=100)]


class Endurance(Settings):
    battery_s: Positive
    full_v: Positive
    empty_v: Positive
    jaw_squeeze_s: Positive
    jaw_cooling_s: Positive

    @model_validator(mode="after")
    def _full_is_above_empty(self) -> Self:
        if self.full_v <= self.empty_v:
            raise SettingError("full_v", f"is {self.full_v:g}; it must be more than empty_v.")
        return self
