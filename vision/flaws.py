"""What can make a picture no evidence of a bare pole."""

from enum import Enum

import cv2
import numpy as np
from numpy.typing import NDArray

from config.tuning.vision import Edges, Liveness, Quality
from vision.expected import Expected
from vision.lens import COLUMNS, MIDDLE_COLUMN, Image


class Flaw(Enum):
    """The value says so to a user."""

    FROZEN = "the camera's picture is frozen: it keeps coming, but does not change; restart it"
    COVERED = "the camera's picture is blank: its lens is covered, or there is too little light"
    WASHED_OUT = "the camera's picture is washed out; shade its lens, or wipe off any mist"
    BLURRED = "the camera's picture is blurred; clean its lens, and focus it at about 300 mm"
    UPSIDE_DOWN = (
        "the camera's picture is upside down; turn the camera over, or change "
        "camera.turn_deg by 180 and run pcrobot setup --again"
    )


def thumbnail(image: Image) -> NDArray[np.int_]:
    return cv2.resize(image, Liveness.THUMBNAIL_PX, interpolation=cv2.INTER_AREA).astype(int)


def exposure_flaw(small: NDArray[np.int_]) -> Flaw | None:
    """Of a thumbnail."""
    darkest = small.min(axis=2)
    is_white = (darkest > Quality.WHITE).mean() > Quality.MOST_WHITE
    if is_white or darkest.min() > Quality.PALEST:
        return Flaw.WASHED_OUT
    detail = max(abs(np.diff(small, axis=axis)).max() for axis in (0, 1))
    return Flaw.COVERED if detail < Liveness.LEAST_DETAIL else None


def blur_px(picture: Image, expected: Expected) -> float:
    """How soft the pole's edges are in a straightened picture; 0 if it has none."""
    bands = expected.on_pole.reshape(-1, Edges.BAND_ROWS).all(axis=1)
    reach = expected.half_width[:: Edges.BAND_ROWS, None] + Edges.REACH_PX / 2
    is_near = abs(np.arange(1, COLUMNS - 1) - MIDDLE_COLUMN) < reach
    # Two rows of each band lose some noise, and too little of a slanting edge to matter.
    rows = picture[:: Edges.BAND_ROWS] / np.float32(2) + picture[1 :: Edges.BAND_ROWS] / 2
    steps = []
    for each in (rows, cv2.GaussianBlur(rows, (19, 1), Quality.PROBE_PX)):
        slopes = np.sqrt(np.square(each[:, 2:] - each[:, :-2]).mean(axis=2)) / 2
        steps.append((slopes * is_near).max(axis=1)[bands])
    sharp, soft = np.compress(steps[1] > Quality.LEAST_STEP, steps, axis=1)
    if len(sharp) < Edges.FEWEST_BANDS:
        return 0.0
    blurs = Quality.PROBE_PX / np.sqrt(np.maximum((sharp / soft) ** 2 - 1, 1e-3))
    return float(np.quantile(blurs, Quality.SHARPEST))
