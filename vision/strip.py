"""The strip: the part of a picture that lies along the pole, as the row network takes it in."""

import cv2
import numpy as np
from numpy.typing import NDArray

from planning.motion import Array
from vision.lens import ROWS, Image

STRIP_ROWS, STRIP_COLUMNS = ROWS // 2, 48
SPARE_PX, HALF_WIDTHS = 22, 2.0  # the strip's reach on each side: so many pixels and half widths
FLATTEST = 12.0  # grey levels; a picture with less contrast is not stretched, or noise would be


def cut_strip(picture: Image, half_width: Array) -> Image:
    """Resample a straightened picture so that the strip widens and narrows with the pole."""
    across = np.linspace(-1, 1, 2 * STRIP_COLUMNS, dtype=np.float32)
    columns = np.outer(reach_of(half_width).astype(np.float32), across) + picture.shape[1] // 2
    rows = np.repeat(np.arange(ROWS, dtype=np.float32)[:, None], len(across), axis=1)
    fine = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    strip = cv2.resize(fine, (STRIP_COLUMNS, STRIP_ROWS), interpolation=cv2.INTER_AREA)
    return np.asarray(strip, np.uint8)


def as_input(strip: Image, half_width: Array, unmasked: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Four planes, (4, columns, rows): the colours, evened out for exposure, and the pole.

    The last is 1 where the pole should be, 0 beside it, and -1 in masked rows, which are blank.
    """
    shown = unmasked[::2] & unmasked[1::2]
    planes = np.empty((4, STRIP_ROWS, STRIP_COLUMNS), np.float32)
    mean, spread = cv2.meanStdDev(strip[shown])
    planes[:3] = strip.transpose(2, 0, 1)
    planes[:3] -= mean[..., None].astype(np.float32)
    planes[:3] *= (shown / (spread.mean() + FLATTEST)).astype(np.float32)[:, None]
    edge = (half_width / reach_of(half_width))[::2, None] * STRIP_COLUMNS / 2
    planes[3] = np.clip(edge - abs(np.arange(STRIP_COLUMNS) - (STRIP_COLUMNS - 1) / 2) + 0.5, 0, 1)
    planes[3, ~shown] = -1.0
    return np.ascontiguousarray(planes.transpose(0, 2, 1))  # convolutions are quickest along a row


def reach_of(half_width: Array) -> Array:
    return SPARE_PX + HALF_WIDTHS * half_width
