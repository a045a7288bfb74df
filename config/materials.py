"""A pole's material: its name, and the figures that go with it."""

from typing import Annotated

from pydantic import AfterValidator, Field

from config.files import Label, Number, plain_name
from config.presets import find_preset, material_presets


def material_name(typed: str) -> str:
    """The one spelling that a material is filed under."""
    preset = find_preset(material_presets(), typed)
    return preset.name if preset else plain_name(typed)


Material = Annotated[Label, AfterValidator(material_name)]
GripMargin = Annotated[Number, Field(ge=0.01, le=10_000)]
Friction = Annotated[Number, Field(ge=0.01, le=2)]
