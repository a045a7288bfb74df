"""The pole that is to be climbed."""

from typing import Annotated, NamedTuple

from pydantic import Field

from config.files import Number, SettingError, Settings, rule
from config.materials import Material

MAX_POLE_MM = 100_000
THICKNESS_MM = 5, 200

Length = Annotated[Number, Field(ge=0.1, le=MAX_POLE_MM)]
Thickness = Annotated[Number, Field(ge=THICKNESS_MM[0], le=THICKNESS_MM[1])]
Lean = Annotated[Number, Field(ge=-45, le=45)]


class Section(NamedTuple):
    across_mm: float
    depth_mm: float  # from front to back
    is_round: bool

    @classmethod
    def round(cls, diameter_mm: float) -> "Section":
        return cls(diameter_mm, diameter_mm, True)

    def __str__(self) -> str:
        sides = self[:1] if self.is_round else self[:2]
        return " x ".join(f"{side:.4g}" for side in sides) + " mm"


class Pole(Settings):
    """A round pole, or a rectangular one of [across the jaws, front to back]."""

    material: Material  # one of the materials, or a name of your own
    length_mm: Length
    diameter_mm: Thickness | None = None
    section_mm: tuple[Thickness, Thickness] | None = None  # give this or diameter_mm
    top_diameter_mm: Thickness | None = None  # of a tapered pole, whose foot has diameter_mm
    lean_deg: tuple[Lean, Lean] = (0.0, 0.0)  # of its top: toward the robot, sideways

    @rule
    def _has_one_shape(self) -> None:
        if (self.diameter_mm is None) == (self.section_mm is None):
            raise SettingError("diameter_mm", "or section_mm is needed; give exactly one of them.")
        if self.top_diameter_mm is not None and self.diameter_mm is None:
            raise SettingError(
                "top_diameter_mm", "is for a round pole; give diameter_mm, or leave it out."
            )

    @property
    def size_mm(self) -> tuple[float, float]:
        """At its foot: across the plane of motion, and from front to back within it."""
        if self.diameter_mm is not None:
            return self.diameter_mm, self.diameter_mm
        assert self.section_mm is not None
        return self.section_mm

    def section_at(self, height_mm: float) -> Section:
        return Section(*self.size_at(height_mm), self.diameter_mm is not None)

    def size_at(self, height_mm: float) -> tuple[float, float]:
        """`size_mm` at this distance from the foot."""
        if self.top_diameter_mm is None or self.diameter_mm is None:
            return self.size_mm
        share = min(max(height_mm / self.length_mm, 0.0), 1.0)
        diameter = self.diameter_mm + share * (self.top_diameter_mm - self.diameter_mm)
        return diameter, diameter
