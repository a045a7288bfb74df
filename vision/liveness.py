"""Whether a frame is any evidence: a camera can repeat one picture, or have its lens covered."""

import math
from collections import deque

import numpy as np

from config.tuning.vision import Liveness as Tuning
from vision.flaws import Flaw, exposure_flaw, thumbnail
from vision.lens import Image


class Liveness:
    """Compares each picture with the last, and with the last from a few other headings."""

    def __init__(self) -> None:
        self._last: Image | None = None
        self._earlier: deque[tuple[float, np.ndarray]] = deque(maxlen=Tuning.REMEMBERED)

    def has_turned(self, heading: float) -> bool:
        """Whether a picture from this heading must differ from the last one."""
        return bool(self._earlier) and _are_apart(heading, self._earlier[-1][0])

    def judge(self, image: Image, heading: float) -> Flaw | None:
        """`heading` is the camera's, or that of the body which carries it."""
        # Noise keeps a working sensor from giving the same bytes twice.
        repeated = self._last is not None and np.array_equal(image, self._last)
        self._last = image
        small = thumbnail(image)
        if flaw := exposure_flaw(small):
            return flaw
        elsewhere = [other for at, other in self._earlier if _are_apart(heading, at)]
        if self._earlier and not self.has_turned(heading):
            self._earlier.pop()
        self._earlier.append((heading, small))
        if repeated or any(abs(small - other).max() < Tuning.LEAST_CHANGE for other in elsewhere):
            return Flaw.FROZEN
        return None


def _are_apart(heading: float, other: float) -> bool:
    return abs(math.remainder(heading - other, math.tau)) > Tuning.TURN_RAD
