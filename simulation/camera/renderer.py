"""Draw the scenery as an ideal pinhole camera sees it."""

import cv2
import numpy as np

from simulation.camera import shading, textures
from simulation.camera.mesh import ROUND_CORNERS, Array, Mesh, Prism
from simulation.camera.optics import Image
from simulation.camera.raster import nearest_faces
from simulation.camera.scenery import Scenery
from simulation.camera.surroundings import Surroundings

DAPPLE_PER_M = 400.0
# Shadows fall downward, so only what is from this far below the camera to this far above matters.
BELOW_M, SHADOWS_M = 0.05, 1.5
LONGEST_BLUR = 64  # rows of a skin, in one pixel
GLARE_PX = 16  # it is worked out on a grid this coarse

Size = tuple[int, int]  # width and height


class Backdrop:
    """The surroundings, which lie behind all else."""

    def __init__(self, around: Surroundings, toward_sun: Array) -> None:
        self._mesh = mesh = Mesh(around.prisms)
        self._frames = np.array([prism.frame for prism in around.prisms])
        self._pyramids = np.stack([_pyramid(each) for each in around.pictures])
        normals = mesh.place(self._frames, np.eye(3)).normals
        light = around.ambient * (1 + 0.25 * normals[:, 0])
        light += (1 - around.ambient) * np.maximum(normals @ toward_sun, 0)
        glow, texels = mesh.of_faces("glow"), textures.SIZE / mesh.of_faces("texture_m")
        light = np.where(glow, glow, np.sqrt(light))
        self._surfaces = np.column_stack([mesh.of_faces("texture"), light, texels])

    def draw(self, camera: Array, focal: float, size: Size) -> Image:
        mesh = self._mesh
        faces = mesh.place(np.linalg.inv(camera) @ self._frames, _rays(focal, size))
        seen = nearest_faces(faces.corners, mesh.first_corner, faces.planes, focal, *size[::-1])
        surfaces = self._surfaces.copy()
        surfaces[:, 2] /= focal * np.sqrt(abs(faces.offsets) + 1e-6)
        maps = faces.maps.reshape(-1, 6)
        return shading.shade_backdrop(seen, faces.planes, maps, surfaces, self._pyramids)


class Renderer:
    """The backdrop is drawn at `sharpness` times the picture's resolution."""

    def __init__(self, scenery: Scenery, sharpness: float = 0.5) -> None:
        self._scenery, self._sharpness = scenery, sharpness
        self._backdrop = Backdrop(scenery.surroundings, scenery.toward_sun)
        self._mesh = mesh = Mesh(prisms := scenery.solids + scenery.marks)
        self._frames = np.array([prism.frame for prism in prisms])
        self._speeds = np.array([prism.speed for prism in prisms])
        self._balls = np.array([_ball(prism) for prism in prisms])
        is_fixed = np.array([prism.body is None for prism in prisms])
        is_small = is_fixed & (self._balls[:, 3] < SHADOWS_M / 4)
        casters = mesh.first_face[:-1], mesh.first_face[1:], is_small
        self._casters = np.column_stack(casters)[: len(scenery.solids)]
        is_side = np.arange(len(mesh.owner)) >= mesh.first_face[mesh.owner] + 2
        is_round = np.array([len(prism.outline) > ROUND_CORNERS for prism in prisms])
        self._is_round = is_side & is_round[mesh.owner]

        skins = [finish.skin for finish in scenery.finishes]
        wrapped = [np.vstack([skin, skin[:LONGEST_BLUR]]) for skin in skins]
        self._skins = np.vstack(wrapped).cumsum(axis=0, dtype=np.int32)
        firsts = np.cumsum([0, *map(len, wrapped)])
        looks = [(len(each.skin), each.metal, each.gloss) for each in scenery.finishes]
        by_face = np.column_stack([firsts[:-1], looks])[mesh.of_faces("texture")]
        self._looks = np.column_stack([by_face, is_fixed[mesh.owner]])
        across_beam = np.linalg.svd(scenery.toward_sun[None])[2][1:]
        self._dapple_map = np.pad(across_beam * DAPPLE_PER_M, ((0, 0), (0, 1)))

    def draw(self, camera: Array, bodies: Array, time_s: float, focal: float, size: Size) -> Image:
        """The picture from pose `camera`, with the robot at `bodies`. Its sides are even."""
        share = self._sharpness
        reduced = round(size[0] * share), round(size[1] * share)
        backdrop = self._backdrop.draw(camera, focal * share, reduced)
        image = np.asarray(cv2.resize(backdrop, size), np.uint8)

        frames = self._frames.copy()
        frames[:, 0, 3] += self._speeds * time_s
        for number, prism in enumerate(self._mesh.prisms):
            if prism.body is not None:
                frames[number] = bodies[prism.body]
        frames = np.linalg.inv(camera) @ frames
        self._draw_solids(image, frames, self._light(camera), 2 * focal)
        return self._with_glare(image, camera, focal)

    def _draw_solids(self, image: Image, frames: Array, light: shading.Light, focal: float) -> None:
        mesh, height, width = self._mesh, 2 * len(image), 2 * image.shape[1]
        rays = _rays(focal, (width, height))
        faces = mesh.place(frames, rays)
        seen = nearest_faces(faces.corners, mesh.first_corner, faces.planes, focal, height, width)
        centres = np.vecdot(frames[:, :3, :3], self._balls[:, None, :3]) + frames[:, :3, 3]
        axes = np.hstack([centres, frames[:, :3, 2]])[mesh.owner] * self._is_round[:, None]
        balls = np.column_stack([centres, self._balls[:, 3]])[: len(self._casters)]
        rise = balls[:, :3] @ light.up
        near = (rise - balls[:, 3] < SHADOWS_M) & (rise + balls[:, 3] > -BELOW_M)
        solids = shading.Solids(
            faces.planes,
            1e3 * faces.maps.reshape(-1, 6),
            np.column_stack([faces.normals, faces.offsets]),
            axes,
            self._looks,
            self._skins,
            np.hstack([balls, self._casters])[near],
        )
        shading.shade_solids(image, seen, rays, solids, light)

    def _light(self, camera: Array) -> shading.Light:
        scenery, turn = self._scenery, camera[:3, :3]
        sun, up, across = map(tuple, (scenery.toward_sun @ turn, turn[0], turn[2]))
        maps = scenery.dapple, self._dapple_map @ camera, scenery.reflected
        return shading.Light(scenery.surroundings.ambient, sun, up, across, *maps)

    def _with_glare(self, image: Image, camera: Array, focal: float) -> Image:
        """The sun's disc and halo, and the veil that it throws across the lens."""
        sun = self._scenery.toward_sun @ camera[:3, :3]
        glare = self._scenery.surroundings.glare
        if not glare or sun[2] < 0.3:
            return image
        size = image.shape[1], image.shape[0]
        xs, ys = (np.linspace(-n, n, n // GLARE_PX) / 2 / focal for n in size)
        cosines = sun[0] * xs + sun[1] * ys[:, None] + sun[2]
        apart = 1 - cosines / np.sqrt(xs**2 + ys[:, None] ** 2 + 1)
        veil = glare * (400 / (1 + apart / 0.002) + 45 / (1 + apart / 0.1))
        colour = (veil[..., None] * (0.9, 0.97, 1)).clip(0, 255).astype(np.uint8)
        return np.asarray(cv2.add(image, cv2.resize(colour, size)), np.uint8)


def _rays(focal: float, size: Size) -> Array:
    """The matrix that takes (column, row, 1) to a ray of unit depth."""
    x, y = (1 - size[0]) / 2, (1 - size[1]) / 2
    return np.array([[1, 0, x], [0, 1, y], [0, 0, focal]]) / focal


def _ball(prism: Prism) -> list[float]:
    """The centre and radius of one that holds the prism, in its own frame."""
    middle = prism.outline.mean(axis=0)
    radius = np.linalg.norm(prism.outline - middle, axis=1).max()
    centre = middle * (1 + prism.taper) / 2
    return [*centre, sum(prism.span) / 2, np.hypot(radius, np.ptp(prism.span) / 2)]


def _pyramid(picture: textures.Picture) -> textures.Picture:
    stacked = np.zeros((2 * textures.SIZE, textures.SIZE, 3), np.uint8)
    for level in range(shading.LEVELS):
        size = textures.SIZE >> level
        first = 2 * (textures.SIZE - size)
        reduced = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
        stacked[first : first + size, :size] = reduced
    return stacked
