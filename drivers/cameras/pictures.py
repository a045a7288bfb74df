"""Still pictures from files."""

from pathlib import Path

import cv2
import numpy as np

from config.errors import InputError
from drivers.cameras.camera import Image

MOST_BYTES = 50_000_000
MOST_PIXELS = 8192  # along either side


def read_picture(path: Path, as_shown: bool = False) -> Image:
    """The pixels as the sensor had them, or turned by the file's EXIF tag as a viewer would."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path}: the file is over the limit of 50 MB; use a smaller picture.")
    flags = cv2.IMREAD_COLOR | (0 if as_shown else cv2.IMREAD_IGNORE_ORIENTATION)
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path}: not a picture that can be read; use JPEG or PNG.")
    if max(image.shape) > MOST_PIXELS:
        raise InputError(f"{path}: over the limit of {MOST_PIXELS} pixels a side; reduce it.")
    return np.asarray(image, np.uint8)
