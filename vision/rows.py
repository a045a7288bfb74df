"""What each row of a picture shows, as judged by a small convolutional network.

The network was trained on rendered strips alone; docs/vision.md says how to train it again.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from planning.motion import Array
from vision.expected import Expected
from vision.lens import Image
from vision.strip import as_input, cut_strip

NETWORK = Path(__file__).with_name("rows.onnx")


class Surface(IntEnum):
    """What a ray in the plane of motion meets first."""

    POLE = 0
    UNDERSIDE = 1  # of an obstacle, square to the pole
    FACE = 2  # any other side of an obstacle
    NOTHING = 3  # the background


def judge_rows(picture: Image, expected: Expected) -> Array:
    """The probability of each `Surface` in each row of a straightened picture, (rows, 4)."""
    half_width = expected.half_width
    return judge_strip(cut_strip(picture, half_width), half_width, expected.unmasked)


def judge_strip(strip: Image, half_width: Array, unmasked: NDArray[np.bool_]) -> Array:
    network = _network()
    network.setInput(as_input(strip, half_width, unmasked)[None])
    # Each row of the strip is two of the picture's, and has a set of scores for each.
    scores = network.forward()[0, :, 0].T.reshape(-1, len(Surface)).astype(float)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _network() -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.fromfile(NETWORK, np.uint8))
