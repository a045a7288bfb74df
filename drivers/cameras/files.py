"""Still pictures from files, and a lens as ROS's camera_calibration or OpenCV saved it."""

import re
from pathlib import Path

import cv2
import numpy as np

from config.calibration import CameraCalibration
from config.errors import InputError
from config.files import MAX_FILE_BYTES, read_bytes
from drivers.cameras.camera import Image

MOST_BYTES = 50_000_000
MOST_PIXELS = 8192  # along either side
SUFFIXES = ".yaml", ".yml", ".xml", ".json"
MOST_NESTING = 2000  # openings in a file; OpenCV's parser recurses, and has no limit of its own
MATRIX = "camera_matrix", "cameraMatrix", "K", "k", "mtx"
DISTORTION = "distortion_coefficients", "distCoeffs", "dist_coeffs", "D", "d", "dist"
WIDTH, HEIGHT = ("image_width", "width"), ("image_height", "height")


def read_picture(path: Path, as_shown: bool = False) -> Image:
    """The pixels as the sensor had them, or turned by the file's EXIF tag as a viewer would."""
    content = read_bytes(path, MOST_BYTES + 1)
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


def read_lens(path: Path) -> CameraCalibration:
    storage = _opened(path)

    def numbers(names: tuple[str, ...]) -> list[float]:
        nodes = (storage.getNode(name) for name in names)
        if found := next(filter(None, map(_numbers, nodes)), None):
            return found
        raise InputError(f"{path}: it has no numbers for {names[0]}; add them.")

    matrix, distortion = numbers(MATRIX), [*numbers(DISTORTION), 0.0]
    width, height = numbers(WIDTH)[0], numbers(HEIGHT)[0]
    model = storage.getNode("distortion_model").string().lower()
    is_fisheye = model in ("equidistant", "fisheye") or storage.getNode("fisheye_model").real()
    if is_fisheye or len(distortion) < 5 or any(distortion[5:]):
        raise InputError(
            f"{path}: its distortion is not k1, k2, p1, p2 and k3; calibrate again with "
            "the plumb_bob model, or give photographs of a chessboard."
        )
    try:
        fx, _, cx, _, fy, cy, _, _, _ = matrix
        size = round(width), round(height)
        figures = {"focal_px": (fx, fy), "centre_px": (cx, cy), "distortion": distortion[:5]}
        if 0 < cx < size[0] and 0 < cy < size[1]:
            return CameraCalibration.model_validate({"size_px": size, **figures})
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{path}: its matrix and size are not those of a lens; calibrate again.")


def _opened(path: Path) -> cv2.FileStorage:
    content = read_bytes(path, MAX_FILE_BYTES + 1)
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    text = content.decode(encoding, "replace").replace("\r\n", "\n").strip() + "\n"
    if len(content) > MAX_FILE_BYTES or len(re.findall(r"[\[{<:]|-(?![\d.])", text)) > MOST_NESTING:
        raise InputError(f"{path}: too long for a calibration; keep only the lens in it.")
    header = "" if text[0] in "%<{" else "%YAML:1.0\n"  # which ROS leaves out
    storage = cv2.FileStorage()
    try:
        storage.open(header + text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        if storage.root().isMap():
            return storage
    except cv2.error:
        pass
    raise InputError(f"{path}: not a calibration from ROS or OpenCV, in YAML, XML or JSON.")


def _numbers(node: cv2.FileNode) -> list[float]:
    if node.isMap():
        return _numbers(node.getNode("data"))
    if node.isSeq():
        return [each for n in range(node.size()) for each in _numbers(node.at(n))]
    return [node.real()] if node.isInt() or node.isReal() else []
