"""One thing that a climb needs, against what the robot has of it."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Verdict(StrEnum):
    YES = "yes"
    MARGINAL = "marginal"
    NO = "no"


@dataclass(frozen=True)
class Margin:
    name: str
    have: float
    need: float
    unit: str
    fix: str
    comfortable: float = 1.1  # the least ratio that is not marginal
    hopeless: float = 1.0  # and the least that may yet do; lower where `have` is in doubt
    assumed: bool = False  # it rests on a figure that nobody has measured

    @property
    def ratio(self) -> float:
        return self.have / self.need if self.need > 0 else math.inf

    @property
    def verdict(self) -> Verdict:
        if self.ratio < self.hopeless - 1e-9:
            return Verdict.NO
        return Verdict.MARGINAL if self.ratio < self.comfortable - 1e-9 else Verdict.YES

    def as_json(self) -> dict[str, Any]:
        figures = {"have": round(float(self.have), 3), "need": round(float(self.need), 3)}
        words = {"unit": self.unit, "fix": self.fix, "verdict": self.verdict.value}
        return {"name": self.name, **figures, **words, "assumed": self.assumed}

    def __str__(self) -> str:
        have, need = (f"{figure:.4g} {self.unit}".strip() for figure in (self.have, self.need))
        return f"{self.name}: it has {have} and needs {need}. {self.fix}"
