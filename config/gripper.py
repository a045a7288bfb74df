"""The `[gripper]` table, and how a gripper of that shape meets a pole.

Two jaws close in parallel behind the pole. Their sloping faces draw it into the throat, which is a
shallow V between them. The support, a second V, rests on the pole lower down.
"""

import math
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from config.files import Number, SettingError, Settings, plain_name, rule
from config.pole import Section, Thickness

LOCKED_RAD = math.radians(72)  # of slope and friction together; any steeper, a jaw bends first
PASSING_MM = 1.0  # by which the open jaws must be wider than a pole
TIP_MM = 1.5  # of a face behind where it touches, so that a pole does not slip off its end

Word = BeforeValidator(lambda typed: plain_name(typed) if isinstance(typed, str) else typed)
Millimetres = Annotated[Number, Field(ge=1, le=500)]
Vee = tuple[Millimetres, Annotated[Number, Field(ge=0.5, le=100)]]


class Seat(NamedTuple):
    """How a gripper sits on a pole, in metres and radians."""

    throat_gap: float  # from the bottom of the throat to the pole's face
    support_gap: float
    jaw_turn: float  # how much sooner its servo meets this pole than the thinnest


class Gripper(Settings):
    pads: Annotated[Literal["none", "rubber"], Word]
    material: Annotated[Literal["metal", "plastic"], Word]
    face_mm: tuple[Millimetres, Millimetres]
    lever_mm: Millimetres
    thinnest_mm: Thickness
    throat_mm: Vee
    support_mm: Vee
    offcut_mm: Thickness | tuple[Thickness, Thickness]

    @rule
    def _faces_slope(self) -> None:
        if not 15 <= math.degrees(self.slope) <= 60:
            raise SettingError(
                "face_mm",
                f"gives a slope of {math.degrees(self.slope):.0f} degrees, and jaws hold at 15 to "
                "60; give how far a face runs back from the throat, then how far it comes inward.",
            )

    @property
    def facing(self) -> str:
        """What touches the pole."""
        return self.material if self.pads == "none" else self.pads

    @property
    def slope(self) -> float:
        """Of a jaw's face, from the line along which the pole would be drawn out."""
        back, inward = self.face_mm
        return math.atan2(inward, back)

    @property
    def offcut(self) -> Section:
        size = self.offcut_mm
        return Section(*size, False) if isinstance(size, tuple) else Section.round(size)

    def seat(self, section: Section) -> Seat:
        spread_mm = self.spread_mm(section) - self.spread_mm(Section.round(self.thinnest_mm))
        return Seat(
            _gap_mm(self.throat_mm, section) / 1e3,
            _gap_mm(self.support_mm, section) / 1e3,
            spread_mm / self.lever_mm,
        )

    def like_diameter_mm(self, section: Section) -> float:
        """Of the round pole that the jaws meet at the same angle."""
        return self.spread_mm(section) / self.spread_mm(Section.round(1.0))

    def contact_mm(self, section: Section) -> tuple[float, float]:
        """Where a jaw touches: back from the bottom of the throat, and to the side."""
        front = _gap_mm(self.throat_mm, section)
        if not section.is_round:
            return front + section.depth_mm, section.across_mm / 2
        radius = section.depth_mm / 2
        return front + radius * (1 + math.sin(self.slope)), radius * math.cos(self.slope)

    def face_needed_mm(self, section: Section) -> float:
        """How far back a face must run to hold this pole."""
        return self.contact_mm(section)[0] + TIP_MM

    def spread_mm(self, section: Section) -> float:
        """From the middle of the gripper to the root of a face that touches this pole."""
        back, aside = self.contact_mm(section)
        return aside + back * math.tan(self.slope)

    def turn_to_pass(self, across_mm: float) -> float:
        """From touching the thinnest pole, until the jaws' tips let this one in."""
        tip_mm = self.spread_mm(Section.round(self.thinnest_mm)) - self.face_mm[1]
        return ((across_mm + PASSING_MM) / 2 - tip_mm) / self.lever_mm

    def thickest_mm(self, opening: float) -> float:
        """For jaws that open by this angle from the thinnest pole."""
        passes = 2 * self.lever_mm * (opening - self.turn_to_pass(0.0))
        reaches = (self.face_mm[0] - TIP_MM) / self.contact_mm(Section.round(1.0))[0]
        return math.floor(min(passes, reaches))

    def pull_off_n(self, torque: float, friction: float) -> float:
        """The pull straight out from the pole that wedges the jaws open against this torque."""
        wedge = min(self.slope + math.atan(friction), LOCKED_RAD)
        return torque / (self.lever_mm / 1e3) * math.tan(wedge)

    def squeeze_n(self, torque: float) -> float:
        """With which both faces together press on the pole."""
        return torque / (self.lever_mm / 1e3) / math.cos(self.slope)


def vee_slope(vee: tuple[float, float]) -> float:
    width, depth = vee
    return math.atan2(2 * depth, width)


def _gap_mm(vee: tuple[float, float], section: Section) -> float:
    """From the bottom of a V to the face of a pole that lies in it, or rests on its rims."""
    slope, (width, depth) = vee_slope(vee), vee
    if not section.is_round:
        return min(section.across_mm / width, 1.0) * depth
    radius = section.depth_mm / 2
    if radius * math.sin(slope) < width / 2:
        return radius / math.cos(slope) - radius
    return depth + math.sqrt(radius**2 - width**2 / 4) - radius
