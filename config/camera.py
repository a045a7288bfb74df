"""The camera and its mount."""

from typing import Annotated

from pydantic import Field, StrictInt

from config.files import Positive, Settings

Pixels = Annotated[StrictInt, Field(ge=64, le=8192)]


class Camera(Settings):
    size_px: tuple[Pixels, Pixels]
    frames_per_s: Positive
    field_of_view_deg: Annotated[Positive, Field(lt=170)]
