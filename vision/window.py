"""The window round a fitting: what each view shows of it, as the fitting network takes that in.

The window is a grid in the plane of motion. Each row of a view is a ray across it.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from planning.motion import Array
from vision.edges import PoleEdges
from vision.expected import Expected
from vision.lens import MIDDLE_COLUMN, ROWS, Image, Lens, Viewpoint
from vision.sightings import same_pose

CELL_M = 0.0025
ALONG = CELL_M * (np.arange(64) - 17.5)  # the middles of the cells, from the supposed foot
OUT = CELL_M * (np.arange(32) - 1.5)
CORNERS = ALONG[[0, 0, -1, -1]], OUT[[0, -1, 0, -1]]
VIEWS, CROP_ROWS, CROP_COLUMNS = 3, 128, 48
COLUMN_M = 0.00133  # about a cable tie's thickness
FOCUS_M, FARTHEST_M = 0.025, 0.55  # a column has that width this far out from the pole, or away
LOGS = np.log(np.arange(256, dtype=np.float32) + 25)  # with less added, a shadow's noise is great
FAINT = 0.06  # changes of this size are stretched, for a fitting of the pole's own colour


@dataclass(frozen=True, eq=False)
class Band:
    """The pole and what is beside it, in rows that run up the pole."""

    view: Viewpoint
    angles: Array  # of each row, from the camera's axis
    pixels: Image
    half_width: Array  # of the pole, in columns
    shown: NDArray[np.bool_]  # in the frame, and not hidden by the robot

    @classmethod
    def of(cls, lens: Lens, picture: Image, expected: Expected, edges: PoleEdges | None) -> Self:
        view, rows = expected.viewpoint, np.arange(ROWS, dtype=float)
        angles = expected.bearings - view.axis
        column_px = lens.focal * column_angles(view, expected.bearings) / np.cos(angles)
        middle = edges.columns(rows)[0] if edges else np.full(ROWS, MIDDLE_COLUMN)
        across = np.arange(0.25, CROP_COLUMNS, 0.5) - CROP_COLUMNS / 2
        columns = (middle[:, None] + np.outer(column_px, across)).astype(np.float32)
        down = np.repeat(rows.astype(np.float32)[:, None], len(across), axis=1)
        fine = cv2.remap(picture, columns, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        pixels = cv2.resize(fine[::-1], (CROP_COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        half_width, shown = expected.half_width / column_px, expected.unmasked
        return cls(view, angles[::-1], np.asarray(pixels, np.uint8), half_width[::-1], shown[::-1])

    def is_like(self, expected: Expected) -> bool:
        """Whether another frame is from the same pose, and shows no more of the pole."""
        more = expected.unmasked[::-1] & ~self.shown
        return same_pose(self.view, expected.viewpoint) and more.sum() < CROP_ROWS / 4

    def slant(self, place: float) -> float:
        """How much pole is hidden at `place` by each metre that something stands out."""
        return (place - self.view.x) / self.view.y

    def shows(self, low: float, high: float) -> bool:
        angles = self.view.bearing_to([low, high], 0.0) - self.view.axis
        return bool(np.interp(angles, self.angles, self.shown, left=0, right=0).all())

    def crop(self, angles: Array) -> Self:
        """Resampled at evenly spaced angles."""
        rows = np.interp(angles, self.angles, np.arange(len(self.angles)))
        pairs = rows[:, None] + np.outer(np.gradient(rows), (-0.25, 0.25))
        pixels = self.pixels[np.rint(pairs).astype(int).clip(0, len(self.angles) - 1)].mean(axis=1)
        shown = np.interp(angles, self.angles, self.shown, left=0, right=0) == 1
        half_width = np.interp(angles, self.angles, self.half_width)
        return type(self)(self.view, angles, np.rint(pixels).astype(np.uint8), half_width, shown)


def column_angles(view: Viewpoint, bearings: Array) -> Array:
    """The angle across one column, in each row."""
    reach = max(view.y - FOCUS_M, FOCUS_M) / np.maximum(-np.sin(bearings), 1e-6)
    return COLUMN_M / np.minimum(reach, FARTHEST_M)


def crop_bearings(view: Viewpoint) -> Array:
    """The rays that span the window, from a camera that is placed from the supposed foot."""
    corners = view.bearing_to(*CORNERS)
    return np.linspace(corners.min(), corners.max(), CROP_ROWS)


def rows_of_cells(view: Viewpoint, bearings: Array) -> NDArray[np.intp]:
    """The row whose ray passes through each cell, (out, along)."""
    rows = (view.bearing_to(ALONG, OUT[:, None]) - bearings[0]) / (bearings[1] - bearings[0])
    return np.rint(rows).astype(np.intp).clip(0, CROP_ROWS - 1)


def as_planes(crop: Band) -> NDArray[np.float32]:
    """(8, columns, rows): the colours and their changes, the pole, the rows shown, their slant."""
    planes = np.empty((8, CROP_COLUMNS, CROP_ROWS), np.float32)
    planes[:3] = cv2.LUT(crop.pixels, LOGS).T
    middle = planes[:3, CROP_COLUMNS // 2 - 4 : CROP_COLUMNS // 2 + 4].mean(axis=1)
    planes[:3] -= (middle @ crop.shown / max(crop.shown.sum(), 1))[:, None, None]
    grey = planes[:3].sum(axis=0)
    for plane, order in ((3, (1, 0)), (4, (0, 1))):
        planes[plane] = np.tanh(cv2.Sobel(grey, -1, *order, scale=1 / (24 * FAINT)))
    planes[:3] *= 2
    across = abs(np.arange(CROP_COLUMNS) - (CROP_COLUMNS - 1) / 2)
    planes[5] = np.clip(crop.half_width - across[:, None] + 0.5, 0, 1)
    planes[6] = 1.0
    planes[7] = 2 * np.cos(crop.angles + crop.view.axis) - 1
    planes[..., ~crop.shown] = 0.0
    return planes
