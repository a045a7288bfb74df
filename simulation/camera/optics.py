"""What a cheap lens and sensor do to an ideal picture."""

from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from config.calibration import CameraCalibration
from config.camera import Camera

Image = NDArray[np.uint8]

MEAN_GREY = 115  # what the automatic exposure aims for
NOISE_SHIFTS = 64
GRID_PX = 8


def mount_pose(camera: Camera) -> NDArray[np.float64]:
    """The camera's frame (x right, y down, z forward) in g1's, as a 4 x 4 matrix."""
    aim, turn = np.radians([camera.aim_deg, camera.turn_deg])
    forward = np.array([np.cos(aim), np.sin(aim), 0])
    right, down = np.array([0, 0, 1.0]), np.array([np.sin(aim), -np.cos(aim), 0])
    pose = np.eye(4)
    pose[:3, 0] = np.cos(turn) * right + np.sin(turn) * down
    pose[:3, 1] = np.cos(turn) * down - np.sin(turn) * right
    pose[:3, 2] = forward
    pose[:2, 3] = np.array(camera.position_mm) / 1e3
    return pose


class Optics:
    """One camera's distortion, vignetting, blur, rolling shutter and noise, drawn from `rng`.

    A `zoom` sets its focal length against the robot file's, and its calibration misses that.
    """

    def __init__(self, camera: Camera, rng: Generator, zoom: float | None = None) -> None:
        nominal, self._size = camera.nominal_lens, camera.size_px
        stated = nominal.focal_px[0]
        known_focal = self.focal = stated * rng.uniform(0.97, 1.03)
        if zoom is not None:
            known_focal, self.focal = stated, stated * zoom
        self._centre = nominal.centre_px + rng.uniform(-0.01, 0.01, 2) * self._size[0]
        k1 = rng.uniform(-0.18, 0.04)
        self._distortion = np.array([k1, -0.3 * k1, *rng.normal(0, 0.0005, 2), 0.0])
        self.exposure_s = rng.uniform(0.003, 0.012)
        self._defocus_px = rng.uniform(0.5, 1.2)
        self._falloff, self._tint = rng.uniform(0.1, 0.6), rng.uniform(0.85, 1, 3)
        self._grain, self._grain_seed = rng.uniform(1.5, 6), rng.integers(2**32)
        self.rolling_s = rng.uniform(0.015, 0.033)  # from its first row to its last

        # A chessboard calibration leaves errors of about this size.
        focal = known_focal * rng.normal(1, 0.001)
        x, y = (self._centre + rng.normal(0, 0.5, 2)).tolist()
        k1, k2, p1, p2, k3 = (self._distortion * rng.normal(1, 0.02)).tolist()
        self.calibration = CameraCalibration(
            size_px=camera.size_px,
            focal_px=(focal, focal),
            centre_px=(x, y),
            distortion=(k1, k2, p1, p2, k3),
        )

    @cached_property
    def ideal_size(self) -> tuple[int, int]:
        width, height = (int(abs(each).max() / 2 + 2) * 4 for each in self._offsets)
        return width, height

    def develop(self, ideal: Image, speed_px_s: NDArray[np.float64], rng: Generator) -> Image:
        """The frame that comes of `ideal` moving across the sensor as it is read."""
        width, height = self._size
        delays = np.linspace(-0.5, 0.5, height)[:, None] * self.rolling_s
        columns, rows = (
            offsets + ((size - 1) / 2 - speed * delays).astype(np.float32)
            for offsets, size, speed in zip(self._offsets, self.ideal_size, speed_px_s, strict=True)
        )
        image = cv2.remap(ideal, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        smear_px = speed_px_s * self.exposure_s
        blur_x, blur_y = np.sqrt(self._defocus_px**2 + smear_px**2 / 12).tolist()
        image = cv2.GaussianBlur(image, (0, 0), sigmaX=blur_x, sigmaY=blur_y)
        gain = np.clip(MEAN_GREY / (image[::16, ::16].mean() + 1), 0.7, 2.5)
        image = cv2.multiply(image, self._vignette, scale=gain / 235)
        down, across = rng.integers(NOISE_SHIFTS, size=2)
        noise = self._noise[down : down + height, across : across + width]
        return np.asarray(cv2.add(image, noise, dtype=cv2.CV_8U), np.uint8)

    @cached_property
    def _offsets(self) -> NDArray[np.float32]:
        """Each pixel's place in the ideal picture, from its middle: (2, height, width)."""
        (width, height), (x, y) = self._size, self._centre
        matrix = np.array([[self.focal, 0, x], [0, self.focal, y], [0, 0, 1]])
        xs, ys = (np.arange(-GRID_PX, size + 2 * GRID_PX, GRID_PX) for size in self._size)
        grid = np.stack(np.meshgrid(xs, ys), axis=-1).astype(np.float32) + (GRID_PX - 1) / 2
        coarse = cv2.undistortPoints(grid.reshape(-1, 1, 2), matrix, self._distortion)
        fine = cv2.resize(coarse.reshape(grid.shape), None, fx=GRID_PX, fy=GRID_PX)
        rays = fine[GRID_PX : GRID_PX + height, GRID_PX : GRID_PX + width]
        return np.ascontiguousarray(self.focal * rays.transpose(2, 0, 1), np.float32)

    @cached_property
    def _vignette(self) -> Image:
        spread = np.square(self._offsets / self.focal).sum(axis=0)[..., None]
        return np.asarray(255 * self._tint / (1 + self._falloff * spread), np.uint8)

    @cached_property
    def _noise(self) -> NDArray[np.int8]:
        shape = self._size[1] + NOISE_SHIFTS, self._size[0] + NOISE_SHIFTS, 3
        noise = np.random.default_rng(self._grain_seed).standard_normal(shape, np.float32)
        return np.asarray(np.rint(noise * self._grain), np.int8)
