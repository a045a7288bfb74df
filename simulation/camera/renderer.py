"""Draw the scenery as an ideal pinhole camera sees it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from config.camera import Camera
from simulation.camera import raster, textures
from simulation.camera.scenery import Array, Prism, Scenery

DAPPLE_PER_M = 400.0
DAPPLE_SIZE = 1024


def mount_pose(camera: Camera) -> Array:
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


class Renderer:
    def __init__(self, scenery: Scenery) -> None:
        self._scenery = scenery
        faces = [(n, *face) for n, prism in enumerate(scenery.prisms) for face in _faces(prism)]
        owners, corners, normals, maps = zip(*faces, strict=True)
        self._owner = np.array(owners)
        self._starts = np.cumsum([0, *map(len, corners)])
        self._corner_owner = np.repeat(self._owner, np.diff(self._starts))
        self._corners = np.concatenate(corners)
        self._normals, self._maps = np.array(normals), np.array(maps)
        self._pictures = np.array([scenery.prisms[n].texture for n in owners])
        self._frames = np.array([prism.frame for prism in scenery.prisms])
        self._speeds = np.array([prism.speed for prism in scenery.prisms])
        self._pyramids = np.stack([_pyramid(picture) for picture in scenery.pictures])
        self._dapple = np.asarray(cv2.resize(scenery.dapple, (DAPPLE_SIZE,) * 2), np.float32)
        across_beam = np.linalg.svd(scenery.toward_lamp[None])[2][1:]
        self._dapple_map = np.pad(across_beam * DAPPLE_PER_M, ((0, 0), (0, 1)))

    def draw(
        self, camera: Array, bodies: Array, time_s: float, focal: float, size: tuple[int, int]
    ) -> NDArray[np.uint8]:
        """The picture of `size` (width, height) from pose `camera`, with the robot at `bodies`."""
        frames = self._frames.copy()
        frames[:, 0, 3] += self._speeds * time_s
        for number, prism in enumerate(self._scenery.prisms):
            if prism.body is not None:
                frames[number] = bodies[prism.body]
        local = np.linalg.inv(camera) @ frames
        placed = local[self._corner_owner]
        corners = np.einsum("nij,nj->ni", placed[:, :3, :3], self._corners) + placed[:, :3, 3]
        normals = np.einsum("nij,nj->ni", local[self._owner, :3, :3], self._normals)
        offsets = np.einsum("ni,ni->n", normals, corners[self._starts[:-1]])
        facing = offsets < -1e-6
        offsets[~facing] = -1.0

        width, height = size
        rays = np.array([[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, focal]]) / focal
        planes = (normals / offsets[:, None] * facing[:, None]) @ rays
        seen = raster.nearest_faces(corners, self._starts, planes, focal, height, width)

        texel_maps = self._maps @ np.linalg.inv(local)[self._owner]
        dapple_maps = np.broadcast_to(self._dapple_map @ camera, texel_maps.shape)
        maps = np.concatenate([texel_maps, dapple_maps], axis=1)
        maps = maps[..., :3] @ rays + maps[..., 3:] * planes[:, None]
        outward, ambient = normals @ camera[:3, :3].T, self._scenery.ambient
        surfaces = np.column_stack(
            [
                self._pictures,
                ambient * (1 + 0.25 * outward[:, 0]),
                (1 - ambient) * np.maximum(outward @ self._scenery.toward_lamp, 0),
                np.linalg.norm(self._maps[:, 0, :3], axis=1) / focal / np.sqrt(-offsets),
            ]
        )
        return raster.shade(seen, planes, maps, surfaces, self._pyramids, self._dapple)


def _faces(prism: Prism) -> list[tuple[Array, Array, Array]]:
    """Each face's corners, outward normal, and the 2 x 4 map from its points to texels."""
    outline = prism.outline
    x, y = outline.T
    if x @ np.roll(y, -1) < y @ np.roll(x, -1):
        outline = outline[::-1]
    (low, high), scale, z = prism.span, textures.SIZE / prism.texture_m, np.eye(3)[2]
    faces = [
        (np.pad(outline, ((0, 0), (0, 1))) + level * z, side * z, scale * np.eye(2, 4))
        for level, side in ((low, -1), (high, 1))
    ]
    around = 0.0
    for a, b in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        length = float(np.linalg.norm(b - a))
        along = (b - a) / length
        corners = np.array([[*a, low], [*b, low], [*b, high], [*a, high]])
        texels = scale * np.array([[0, 0, 1, prism.texture_m / 2], [*along, 0, around - along @ a]])
        faces.append((corners, np.array([along[1], -along[0], 0]), texels))
        around += length
    return faces


def _pyramid(picture: textures.Picture) -> textures.Picture:
    stacked = np.zeros((2 * textures.SIZE, textures.SIZE, 3), np.uint8)
    for level in range(raster.LEVELS):
        size = textures.SIZE >> level
        first = 2 * (textures.SIZE - size)
        reduced = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
        stacked[first : first + size, :size] = reduced
    return stacked
