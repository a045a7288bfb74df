"""Calibrate a lens from photographs of a chessboard."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from config.calibration import CameraCalibration
from vision.lens import Image

SEARCH_PX = 1280  # larger pictures are reduced to this for the search, though not for measuring

Corners = NDArray[np.float32]


@dataclass(frozen=True)
class LensFit:
    calibration: CameraCalibration
    error_px: float  # root mean square, of the corners about where the fit puts them
    focal_doubt: float  # one standard deviation, as a share of the focal length
    tilt_spread: float  # radians between the two boards that are most differently tilted


def find_corners(image: Image, board: tuple[int, int]) -> Corners | None:
    """The board's inner corners, (n, 2), or None unless all are seen."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = min(1.0, SEARCH_PX / max(grey.shape))
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if min(small.shape) < 4 * min(board):
        return None
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, rough = cv2.findChessboardCorners(small, board, flags=flags)
    if not found:
        return None
    grid = (rough.reshape(board[1], board[0], 2) / scale).astype(np.float32)
    square = min(np.linalg.norm(np.diff(grid, axis=axis), axis=-1).min() for axis in (0, 1))
    window = max(2, int(square / 4))
    until = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 40, 0.001
    corners = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2), (window, window), (-1, -1), until)
    return np.asarray(corners, np.float32).reshape(-1, 2)


def fit_lens(views: Sequence[Corners], board: tuple[int, int], size_px: tuple[int, int]) -> LensFit:
    """Zhang's method. The squares' size does not matter, since no distance is wanted."""
    columns, rows = board
    model = np.array([(x, y, 0) for y in range(rows) for x in range(columns)], np.float32)
    # Left free, k3 fits the middle of the picture at the cost of its ends, where the pole is.
    error, matrix, distortion, turns, _, doubts, _, _ = cv2.calibrateCameraExtended(
        [model] * len(views), list(views), size_px, np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3
    )
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    k1, k2, p1, p2, k3 = np.ravel(distortion).tolist()
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    return LensFit(
        CameraCalibration.model_construct(
            size_px=size_px, focal_px=(fx, fy), centre_px=(cx, cy), distortion=(k1, k2, p1, p2, k3)
        ),
        float(error),
        float(np.ravel(doubts)[0] / abs(fx)),
        float(np.arccos(min(1.0, abs(normals @ normals.T).min()))),
    )
