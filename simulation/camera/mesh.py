"""Prisms, cut into flat faces that can be placed before a camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROUND_CORNERS = 12  # an outline with more stands for a smooth curve


@dataclass(frozen=True, eq=False)
class Prism:
    """An outline in a frame's x-y plane, drawn out along its z. In metres."""

    outline: Array  # (corners, 2)
    span: tuple[float, float]  # with no length, it is a sheet
    texture: int
    texture_m: float = 1.0  # the size of one copy of its picture
    frame: Array = field(default_factory=lambda: np.eye(4))
    body: int | None = None  # the robot's body whose frame it is in
    speed: float = 0.0  # up the pole
    taper: float = 1.0  # the outline's scale at the end of its span
    glow: float = 0.0  # its own brightness, if it is a source of light


@dataclass(frozen=True, eq=False)
class Placed:
    """Faces in a camera's frame. `planes` give inverse depth from a pixel."""

    frames: Array  # of each prism
    corners: Array
    normals: Array
    offsets: Array
    planes: Array  # zeros for a face that is turned away
    maps: Array  # depth times these times a pixel is a place in the texture


class Mesh:
    def __init__(self, prisms: Sequence[Prism]) -> None:
        self.prisms = prisms
        corners, normals, maps = zip(*map(_faces, prisms), strict=True)
        faces = [face for each in corners for face in each]
        counts = [len(each) for each in corners]
        self.owner = np.repeat(np.arange(len(prisms)), counts)
        self.first_face = np.cumsum([0, *counts])
        self.first_corner = np.cumsum([0, *map(len, faces)])
        self._corners = np.concatenate(faces)
        self._corner_owner = np.repeat(self.owner, np.diff(self.first_corner))
        self._normals, self._maps = np.vstack(normals), np.vstack(maps)

    def of_faces(self, name: str) -> NDArray:
        """Each face's prism's value of that field."""
        return np.array([getattr(each, name) for each in self.prisms])[self.owner]

    def place(self, frames: Array, rays: Array) -> Placed:
        """`frames` are in the camera's, and `rays` takes a pixel to its ray."""
        turns, shifts = frames[:, :3, :3], frames[:, :3, 3]
        owner = self._corner_owner
        corners = np.einsum("nij,nj->ni", turns[owner], self._corners)
        corners += shifts[owner]
        turns, shifts = turns[self.owner], shifts[self.owner]
        normals = np.einsum("nij,nj->ni", turns, self._normals)
        offsets = np.vecdot(normals, corners[self.first_corner[:-1]])
        nearness = np.where(offsets < -1e-6, 1 / np.minimum(offsets, -1e-6), 0)
        planes = (normals * nearness[:, None]) @ rays
        slopes = self._maps[..., :3] @ turns.mT
        starts = self._maps[..., 3] - np.vecdot(slopes, shifts[:, None])
        maps = slopes @ rays + starts[..., None] * planes[:, None]
        return Placed(frames, corners, normals, offsets, planes, maps)


def rectangle(x0: float, x1: float, y0: float, y1: float) -> Array:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])


def _faces(prism: Prism) -> tuple[list[Array], Array, Array]:
    """The faces' corners, outward normals, and maps to the texture. Ends first."""
    outline, (low, high) = prism.outline, prism.span
    following = np.arange(1, len(outline) + 1) % len(outline)
    x, y = outline.T
    if x @ y[following] < y @ x[following]:
        outline = outline[::-1]
    start, end = np.empty((2, len(outline), 3))
    start[:, :2], start[:, 2] = outline, low
    end[:, :2], end[:, 2] = prism.taper * outline, high
    normals = np.array([[0, 0, -1.0], [0, 0, 1.0]])
    maps = np.tile(np.eye(2, 4), (2, 1, 1))
    if low == high:
        return [start, end], normals, maps / prism.texture_m
    edges = start[following] - start
    lengths = np.linalg.norm(edges, axis=1)
    along = edges / lengths[:, None]
    outward = np.cross(along, end - start)
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    around = np.zeros((len(outline), 2, 4))
    around[:, 0, 2], around[:, 1, :3] = 1, along
    around[:, 1, 3] = np.cumsum(lengths) - np.vecdot(along, start[following])
    sides = np.stack([start, start[following], end[following], end], axis=1)
    maps = np.vstack([maps, around]) / prism.texture_m
    return [start, end, *sides], np.vstack([normals, outward]), maps
