"""The camera model: where the camera is, and a straightened picture to measure in.

The camera moves and looks within the robot's plane of motion. Once the lens's distortion is
taken out and the pole stands upright, each row of a picture is therefore one bearing in that
plane, and a straight edge across the plane lies along one row.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from config.calibration import CameraCalibration
from config.camera import Camera
from planning.motion import Array
from planning.problem import Obstacle

ROWS, COLUMNS = 640, 321  # of the straightened picture
MIDDLE_ROW, MIDDLE_COLUMN = (ROWS - 1) / 2, COLUMNS // 2
NARROWEST_FIELD = math.radians(45)  # or a side view could not hold an obstacle and the pole
FEWEST_PX = 576  # along the pole; with fewer, a cable tie is lost
BORDER_PX = 2  # a frame's outermost pixels are not used

Image = NDArray[np.uint8]
Place = TypeVar("Place", float, Array)


@dataclass(frozen=True)
class Viewpoint:
    """The camera in the plane of motion. Bearings are 0 up the pole and negative toward it."""

    x: float
    y: float
    axis: float

    @classmethod
    def of(cls, camera: Camera, g1_frame: ArrayLike) -> Self:
        return cls(*viewpoints(camera, np.asarray(g1_frame, float)).tolist())

    def turned(self, angle: float) -> Self:
        return replace(self, axis=self.axis + angle)

    def bearing_to(self, x: ArrayLike, y: ArrayLike) -> Array:
        return np.arctan2(np.subtract(y, self.y), np.subtract(x, self.x))

    def pole_at(self, bearing: ArrayLike) -> Array:
        """Where a ray meets the pole's surface."""
        return self.x - self.y / np.tan(bearing)

    def is_hidden(self, place: float, boxes: Iterable[Obstacle], time_s: float) -> bool:
        corners = ((box.top(time_s), box.width) for box in boxes)
        bearing = self.bearing_to(place, 0.0)
        return any(self.x < x < place and bearing < self.bearing_to(x, y) for x, y in corners)

    def leverage(self, place: Place) -> Place:
        """How far along the pole a ray to `place` moves for each radian of error."""
        return ((place - self.x) ** 2 + self.y**2) / self.y


def viewpoints(camera: Camera, g1_frames: Array) -> Array:
    """The camera's x, y and axis, (..., 3), for g1's frames (..., 3)."""
    (u, v), (x, y, heading) = np.divide(camera.position_mm, 1e3), np.moveaxis(g1_frames, -1, 0)
    cos, sin = np.cos(heading), np.sin(heading)
    axis = (heading + math.radians(camera.aim_deg) + math.pi) % math.tau - math.pi
    return np.stack([x + u * cos - v * sin, y + u * sin + v * cos, axis], axis=-1)


@dataclass(frozen=True)
class Lens:
    """A camera's calibration, and the turn that stands its pictures upright."""

    calibration: CameraCalibration
    turn_deg: int

    @classmethod
    def of(cls, camera: Camera, calibration: CameraCalibration | None) -> Self:
        return cls(calibration or camera.nominal_lens, camera.turn_deg)

    @property
    def focal(self) -> float:
        """The straightened picture's focal length, in its own pixels."""
        along = 0 if self.turn_deg % 180 else 1
        return self.calibration.focal_px[along] * ROWS / self.calibration.size_px[along]

    @property
    def half_field(self) -> float:
        """Half the angle that the picture spans along the pole."""
        return math.atan(MIDDLE_ROW / self.focal)

    @property
    def complaint(self) -> str | None:
        """Why the robot cannot climb by this lens, if it cannot."""
        if small := self.too_small(self.calibration.size_px):
            return f"{small}; choose a larger camera.size_px, and run pcrobot setup --again"
        if 2 * self.half_field >= NARROWEST_FIELD:
            return None
        field, least = map(math.degrees, (2 * self.half_field, NARROWEST_FIELD))
        return (
            f"the camera's focal length is too long: it sees {field:.0f} degrees along the pole, "
            f"and needs {least:.0f}. Choose a camera.size_px that does not crop or zoom its "
            "sensor, or fit a wider lens, and run pcrobot setup --again"
        )

    def too_small(self, size_px: tuple[int, int]) -> str | None:
        """Why a picture of this size is no evidence, if it is not."""
        along = size_px[0 if self.turn_deg % 180 else 1]
        if along >= FEWEST_PX:
            return None
        return (
            f"the picture is too small to show a fitting: it has {along} pixels along "
            f"the pole, and needs {FEWEST_PX}"
        )

    def angle(self, row: ArrayLike) -> Array:
        """A row's bearing, less that of the camera's axis."""
        return np.arctan(np.subtract(MIDDLE_ROW, row) / self.focal)

    def row(self, angle: ArrayLike) -> Array:
        return MIDDLE_ROW - self.focal * np.tan(angle)

    def fits(self, size_px: tuple[int, int]) -> bool:
        """Whether this width and height have the shape that was calibrated, at any scale."""
        width, height = self.calibration.size_px
        return abs(size_px[0] * height / (size_px[1] * width) - 1) < 0.01

    def upright(self, image: Image) -> Image:
        """A whole frame, turned so that up the pole is up."""
        return np.ascontiguousarray(np.rot90(image, -self.turn_deg // 90))

    def straighten(self, image: Image) -> Image:
        """The middle of a frame, upright and without distortion."""
        height, width = image.shape[:2]
        if (scale := ROWS / (width if self.turn_deg % 180 else height)) < 0.75:
            width, height = round(width * scale), round(height * scale)
            image = np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
        whole, fraction, _ = _lookup(self, width, height)
        straight = cv2.remap(image, whole, fraction, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(straight, np.uint8)

    @property
    def rows_in_frame(self) -> NDArray[np.bool_]:
        return _lookup(self, *self.calibration.size_px)[2]


def righting(turn_deg: float, skew_deg: tuple[float, float]) -> Array:
    """The rotation from the sensor's axes to those of an upright camera in the plane of motion."""
    yaw, roll = np.radians(skew_deg)
    swung = cv2.Rodrigues(np.array([0, yaw, 0]))[0]
    rolled = cv2.Rodrigues(np.array([0, 0, math.radians(turn_deg) + roll]))[0]
    return np.asarray(swung @ rolled, float)


@lru_cache(maxsize=4)
def _lookup(lens: Lens, width: int, height: int) -> tuple[NDArray, NDArray, NDArray[np.bool_]]:
    """Where each straightened pixel comes from, and which rows come from inside the frame."""
    figures, scale = lens.calibration, width / lens.calibration.size_px[0]
    fx, fy = np.multiply(figures.focal_px, scale)
    cx, cy = np.add(figures.centre_px, 0.5) * scale - 0.5
    skew_deg = figures.mount.skew_deg if figures.mount else (0.0, 0.0)
    columns, rows = cv2.initUndistortRectifyMap(
        np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        np.array(figures.distortion),
        righting(lens.turn_deg, skew_deg),
        np.array([[lens.focal, 0, MIDDLE_COLUMN], [0, lens.focal, MIDDLE_ROW], [0, 0, 1]]),
        (COLUMNS, ROWS),
        cv2.CV_32FC1,
    )
    x, y = columns[:, MIDDLE_COLUMN], rows[:, MIDDLE_COLUMN]
    inside = np.minimum.reduce([x, y, width - 1 - x, height - 1 - y]) >= BORDER_PX
    return *cv2.convertMaps(columns, rows, cv2.CV_16SC2), inside
