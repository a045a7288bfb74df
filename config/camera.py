"""The camera and its mount."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictInt, StrictStr

from config.calibration import CameraCalibration
from config.files import Number, Offset, Settings

Pixels = Annotated[StrictInt, Field(ge=64, le=8192)]


def _printable(source: str) -> str:
    if not source.isprintable():
        raise ValueError("remove its hidden characters")
    return source


class Camera(Settings):
    """A camera on g1, in the plane of motion and looking along that plane."""

    source: Annotated[StrictStr, Field(min_length=1, max_length=1000), AfterValidator(_printable)]
    size_px: tuple[Pixels, Pixels]
    frames_per_s: Annotated[Number, Field(ge=5, le=240)]
    field_of_view_deg: Annotated[Number, Field(ge=30, le=120)]
    position_mm: tuple[Offset, Offset]
    aim_deg: Annotated[Number, Field(ge=-180, le=180)]
    turn_deg: Literal[0, 90, 180, 270]
    # Where a ribbon camera with a motor in its lens is focused.
    focus_mm: Annotated[Number, Field(ge=100, le=10_000)] = 300.0

    @property
    def nominal_lens(self) -> CameraCalibration:
        """The distortion-free lens that the field of view implies."""
        width, height = self.size_px
        focal = max(width, height) / 2 / math.tan(math.radians(self.field_of_view_deg) / 2)
        return CameraCalibration(
            size_px=self.size_px,
            focal_px=(focal, focal),
            centre_px=((width - 1) / 2, (height - 1) / 2),
            distortion=(0.0, 0.0, 0.0, 0.0, 0.0),
        )
