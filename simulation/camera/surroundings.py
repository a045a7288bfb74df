"""What is behind the pole, and its light: outdoors, a workshop, or a cluttered room.

Lengths are in metres, with x up the pole, y out from its face and z across.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from simulation.camera import textures
from simulation.camera.mesh import Array, Prism, rectangle
from simulation.camera.textures import Picture

CLUTTER_PER_M = 14
CLEAR_M = 0.12  # nothing but the pole's own obstacles comes this near the robot's plane
SKY_M = 400.0


@dataclass(frozen=True, eq=False)
class Surroundings:
    prisms: list[Prism]
    pictures: list[Picture]
    ambient: float  # the share of the light that comes from all around
    glare: float = 0.0  # the brightness of the sun in the lens


def outdoors(rng: Generator, length: float) -> Surroundings:
    """Sky and cloud, with buildings, trees, wires and other poles."""
    kinds = textures.clouds, textures.foliage, textures.windows, textures.masonry
    pictures = [kind(rng) for kind in kinds]
    pictures += [textures.paint(rng, [grey] * 3) for grey in (45, 175)]
    sky, leaves, windows, bricks, dark, light = range(6)
    far = -SKY_M, SKY_M
    dome = [_box((SKY_M, SKY_M + 1), far, far, sky, 2.5 * SKY_M)]
    dome += _walls(SKY_M, far, far, [sky] * 4, 2.5 * SKY_M)
    prisms = [replace(each, glow=1.0) for each in dome]
    prisms.append(_box((-1, 0), far, far, leaves, 2.0))
    for _ in range(rng.integers(3)):
        back, side, top = rng.uniform((3, -12, 3), (12, 4, 12 + length))
        wall, size = (windows, 9.0) if rng.random() < 0.5 else (bricks, 1.8)
        prisms.append(_box((0, top), (-back - 8, -back), (side, side + 8), wall, size))
    for _ in range(rng.integers(4)):
        crown = rng.uniform((4, -9, -5), (8 + length, -4, 5))
        prisms.append(_rod((crown[0] / 2, *crown[1:]), 0, crown[0], 0.15, dark))
        prisms += [_leaves(rng, rng.normal(crown, 0.7), leaves) for _ in range(24)]
    for _ in range(rng.integers(5)):
        place = rng.uniform((length + 1, -7, 0), (length + 6, -0.5, 0))
        prisms.append(_rod(place, 2, 60, 0.02, dark, rng.normal(0, 0.15, 3)))
    for _ in range(rng.integers(4)):
        place = rng.uniform((0, -4, -2), (0, -0.8, 2))
        tall = 2 * rng.uniform(2, length + 3)
        prisms.append(_rod(place, 0, tall, 0.025, light))
    if rng.random() < 0.3:  # overcast
        return Surroundings(prisms, pictures, rng.uniform(0.75, 0.95))
    return Surroundings(prisms, pictures, rng.uniform(0.2, 0.5), rng.uniform(0.3, 1))


def indoors(rng: Generator, length: float) -> Surroundings:
    """A workshop, with joists, strip lights, pipes and laden shelves."""
    plaster = textures.paint(rng, rng.uniform(130, 220) * rng.uniform(0.92, 1, 3))
    wall = plaster if rng.random() < 0.3 else textures.masonry(rng)
    pictures = [wall, textures.sheeting(rng), textures.paint(rng, [250] * 3)]
    pictures += [textures.paint(rng) for _ in range(6)]

    def paint() -> int:
        return int(rng.integers(3, len(pictures)))

    back, front, left, right = rng.uniform((0.6, 1.5, 1.5, 1.5), (2.5, 4, 4, 4))
    top, deep, wide = length + rng.uniform(0.1, 1.5), (-back, front), (-left, right)
    prisms = _walls(top, deep, wide, [0] * 4, rng.uniform(1.5, 3))
    prisms += [_box((-1, 0), deep, wide, 3), _box((top, top + 1), deep, wide, 1, 2)]
    for y in np.arange(-back, front, rng.uniform(0.4, 1.2)):
        prisms.append(_box((top - 0.12, top), (y, y + 0.06), wide, 4))
    for y, z in rng.uniform((-back, -1.5), (1, 1), (2, 2)):
        lamp = _box((top - 0.2, top - 0.15), (y, y + 0.15), (z, z + 1.2), 2)
        prisms.append(replace(lamp, glow=1.5))
    for _ in range(round(top)):
        x, z = rng.uniform(0.5, top), rng.uniform(-1.5, 0)
        prisms.append(_box((x - 0.03, x), (-back, 0.35 - back), (z, z + 1.6), paint()))
        for at in z + np.arange(0, 1.4, 0.3)[rng.random(5) < 0.7]:
            high, out, long = rng.uniform(0.1, 0.3, 3)
            size = (x, x + high), (-back, out - back), (at, at + long)
            prisms.append(_box(*size, paint()))
    for _ in range(round(2 * top)):
        place = rng.uniform((0, -back, -1.5), (top, 0.2 - back, 1.5))
        axis, radius = rng.choice([0, 2]), rng.uniform(0.008, 0.035)
        prisms.append(_rod(place, axis, 8, radius, paint()))
    return Surroundings(prisms, pictures, rng.uniform(0.4, 0.8))


def clutter(rng: Generator, length: float) -> Surroundings:
    """A room that is papered with photographs, and strewn with boxes and rods."""
    kinds = textures.photograph, textures.anything, textures.anything
    pictures = [kind(rng) for kind in kinds * 4]
    back, front, left, right = rng.uniform(0.5, 2.5, 4)
    top, deep, wide = length + rng.uniform(0.1, 1.5), (-back, front), (-left, right)
    papers, size = rng.choice([0, 3, 6, 9, 1, 2], 6).tolist(), rng.uniform(0.5, 2.5)
    prisms = _walls(top, deep, wide, papers[2:], size)
    for x, paper in zip((-1, top), papers, strict=False):
        prisms.append(_box((x, x + 1), deep, wide, paper, size))
    for _ in range(round(CLUTTER_PER_M * top)):
        half, frame = rng.uniform(0.02, 0.2, 3), np.eye(4)
        if rng.random() < 0.3:
            half = np.array([rng.uniform(0.3, 0.8), 0.012, 0.012])
        if rng.random() < 0.5:
            frame[:3, :3] = Rotation.from_quat(rng.standard_normal(4)).as_matrix()
        frame[:3, 3] = rng.uniform((0, -back, -0.7), (top, 0.4, 0.7))
        reach = abs(frame[:3, :3]) @ half + CLEAR_M
        if abs(frame[2, 3]) < reach[2]:
            frame[1, 3] = min(frame[1, 3], -reach[1] - CLEAR_M)
        outline = rectangle(-half[0], half[0], -half[1], half[1])
        look = int(rng.integers(len(pictures))), rng.uniform(0.2, 0.8)
        prisms.append(Prism(outline, (-half[2], half[2]), *look, frame))
    return Surroundings(prisms, pictures, rng.uniform(0.35, 0.7))


SCENERIES: dict[str, Callable[[Generator, float], Surroundings]] = {
    "outdoors": outdoors,
    "indoors": indoors,
    "clutter": clutter,
}
Range = tuple[float, float]


def _box(x: Range, y: Range, z: Range, texture: int, size: float = 1.0) -> Prism:
    """Drawn out up the pole, so that each wall's picture stands the same way."""
    return Prism(rectangle(*y, *z), x, texture, size, np.eye(4)[[2, 0, 1, 3]])


def _walls(top: float, y: Range, z: Range, papers: list[int], size: float) -> list[Prism]:
    sides = [((at, at + 1), z) for at in (y[0] - 1, y[1])]
    sides += [(y, (at, at + 1)) for at in (z[0] - 1, z[1])]
    papered = zip(sides, papers, strict=True)
    return [_box((0, top), *side, paper, size) for side, paper in papered]


def _rod(
    middle: ArrayLike,
    axis: int,
    length: float,
    radius: float,
    texture: int,
    turn: ArrayLike = (0, 0, 0),
) -> Prism:
    frame, angles = np.eye(4), np.arange(6) * np.pi / 3
    frame[:3, :3] = np.roll(np.eye(3), axis + 1, axis=0)
    frame[:3, :3] = Rotation.from_rotvec(turn).as_matrix() @ frame[:3, :3]
    frame[:3, 3] = middle
    outline = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return Prism(outline, (-length / 2, length / 2), texture, 1.0, frame)


def _leaves(rng: Generator, middle: Array, texture: int) -> Prism:
    frame, angles = np.eye(4), np.arange(30) * np.pi / 15
    frame[:3, :3] = Rotation.from_quat(rng.standard_normal(4)).as_matrix()
    frame[:3, 3] = middle
    ragged = rng.uniform(0.2, 0.7, (30, 1))
    outline = ragged * np.column_stack([np.cos(angles), np.sin(angles)])
    return Prism(outline, (0, 0), texture, 3.0, frame)
