"""What the controller needs of a camera, real or simulated."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # (height, width, 3), blue first


class Frame(Protocol):
    @property
    def time_s(self) -> float:
        """When it was captured, on the controller's clock."""

    @property
    def image(self) -> Image:
        """A simulated frame is drawn only when this is read."""


class Camera(Protocol):
    def latest(self) -> Frame | None:
        """The newest frame, however old, or None before the first. Never waits."""
