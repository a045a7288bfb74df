"""The colour of each pixel, given the face that it shows. Vectors are in the camera's frame."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simulation.camera.finishes import AROUND
from simulation.camera.mesh import Array

LEVELS = 7  # of each 256-pixel picture, halved in turn
DAPPLE_SIZE = 1024
PENUMBRA = 0.03  # the sun's width, in radians
SHADOW_PX = 3  # along a row, a shadow is worked out this often
CORNER_M = 0.004  # within about this of a fitting, less of the sky is seen
compiled = njit(cache=True, fastmath=True, error_model="numpy")
inlined = njit(forceinline=True, fastmath=True, error_model="numpy")

Vector = tuple[float, float, float]


class Light(NamedTuple):
    ambient: float
    sun: Vector
    up: Vector
    across: Vector
    dapple: NDArray[np.float32]
    dapple_map: Array  # (2, 4), from a point
    reflected: NDArray[np.float32]


class Solids(NamedTuple):
    """The pole, its fittings and the robot. All but the last two are by face."""

    planes: Array
    maps: Array  # to millimetres along and round a skin
    normals: Array  # each followed by the face's offset along it
    axes: Array  # of a round face: a point, and a direction; else zeros
    looks: Array  # its skin's first row and length, metal, gloss, and 1 if it is shadowed
    skins: NDArray[np.int32]  # summed down their rows
    casters: Array  # a bounding ball, a range of faces, and 1 if it darkens its corners


@inlined
def _mirror(index: int, size: int) -> int:
    index &= 2 * size - 1
    return index if index < size else 2 * size - 1 - index


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _row(table: Array, n: int, first: int) -> Vector:
    return table[n, first], table[n, first + 1], table[n, first + 2]


@inlined
def _plus(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inlined
def _unit(a: Vector) -> Vector:
    return _plus((0.0, 0.0, 0.0), a, 1 / math.sqrt(_dot(a, a)))


@inlined
def _dappled(dapple: NDArray[np.float32], dapple_map: Array, at: Vector) -> float:
    p = _dot(_row(dapple_map, 0, 0), at) + dapple_map[0, 3]
    q = _dot(_row(dapple_map, 1, 0), at) + dapple_map[1, 3]
    return float(dapple[_mirror(int(p), DAPPLE_SIZE), _mirror(int(q), DAPPLE_SIZE)])


@compiled
def shade_backdrop(
    seen: NDArray[np.int32],
    planes: Array,
    maps: Array,
    surfaces: Array,
    pyramids: NDArray[np.uint8],
) -> NDArray[np.uint8]:
    """`surfaces` are each face's picture, its light, and its texels to a pixel at unit depth.

    A pyramid's level n starts at row 512 - (512 >> n).
    """
    height, width = seen.shape
    image = np.zeros((height, width, 3), np.uint8)
    for row in range(height):
        for column in range(width):
            f, pixel = seen[row, column], (float(column), float(row), 1.0)
            if f < 0:
                continue
            depth = 1 / _dot(_row(planes, f, 0), pixel)
            s = 256 * depth * _dot(_row(maps, f, 0), pixel)
            t = 256 * depth * _dot(_row(maps, f, 3), pixel)
            footprint, level = surfaces[f, 2] * depth * math.sqrt(depth), 0
            while footprint > 1.5 and level < LEVELS - 1:
                footprint, s, t, level = footprint / 2, s / 2, t / 2, level + 1
            size, first, picture = 256 >> level, 512 - (512 >> level), int(surfaces[f, 0])
            i, j = math.floor(t - 0.5), math.floor(s - 0.5)
            down, across = t - 0.5 - i, s - 0.5 - j
            i0, i1 = first + _mirror(i, size), first + _mirror(i + 1, size)
            j0, j1 = _mirror(j, size), _mirror(j + 1, size)
            for c in range(3):
                upper = pyramids[picture, i0, j0, c] * (1 - across)
                upper += pyramids[picture, i0, j1, c] * across
                lower = pyramids[picture, i1, j0, c] * (1 - across)
                lower += pyramids[picture, i1, j1, c] * across
                colour = upper + down * (lower - upper)
                image[row, column, c] = min(colour * surfaces[f, 1], 255)
    return image


@inlined
def _shadow(
    casters: Array, normals: Array, face: int, at: Vector, sun: Vector
) -> tuple[float, float]:
    """The shares of the sun and of the sky that other solids leave to a point."""
    sunlit, openness = 1.0, 1.0
    for n in range(len(casters)):
        to_ball, radius = _plus(_row(casters, n, 0), at, -1.0), casters[n, 3]
        square, ahead = _dot(to_ball, to_ball), _dot(to_ball, sun)
        is_near = casters[n, 6] > 0 and square < (radius + 3 * CORNER_M) ** 2
        if not is_near and (square - ahead**2 > radius**2 or ahead < -radius):
            continue
        if casters[n, 4] <= face < casters[n, 5]:
            continue
        enters, leaves, gap = 1e-4, 1e9, 0.0
        for other in range(int(casters[n, 4]), int(casters[n, 5])):
            outside = _dot(_row(normals, other, 0), at) - normals[other, 3]
            closing = _dot(_row(normals, other, 0), sun) + 1e-12
            gap = max(gap, outside)
            if closing > 0:
                leaves = min(leaves, -outside / closing)
            else:
                enters = max(enters, -outside / closing)
            if leaves < enters and (gap > 3 * CORNER_M or not is_near):
                break
        sunlit *= leaves < enters
        if is_near:
            openness = min(openness, 1 - 0.35 * max(1 - gap / (3 * CORNER_M), 0) ** 3)
    return sunlit, openness


@compiled
def shade_solids(
    image: NDArray[np.uint8], seen: NDArray[np.int32], rays: Array, solids: Solids, light: Light
) -> None:
    """Draw over `image`. `seen` has four samples to a pixel, which smooth the edges."""
    planes, maps, normals, axes, looks, skins, casters = solids
    ambient, toward_sun, up, across, dapple, dapple_map, reflected = light
    for row in range(image.shape[0]):
        last_face, last_column, sunlit, openness = -1, 0, 1.0, 1.0
        for column in range(image.shape[1]):
            y, x = 2 * row, 2 * column
            if seen[y, x] & seen[y, x + 1] & seen[y + 1, x] & seen[y + 1, x + 1] < 0:
                continue
            faces = seen[y, x], seen[y, x + 1], seen[y + 1, x], seen[y + 1, x + 1]
            behind = image[row, column, 0], image[row, column, 1], image[row, column, 2]
            samples = 1 if min(faces) == max(faces) else 4
            colour = 0.0, 0.0, 0.0
            for sample in range(samples):
                f, middle = faces[sample], 0.5 * (samples == 1)
                if f < 0:
                    colour = _plus(colour, behind, 1 / samples)
                    continue
                pixel = x + sample % 2 + middle, y + sample // 2 + middle, 1.0
                ray = _dot(_row(rays, 0, 0), pixel), _dot(_row(rays, 1, 0), pixel), 1.0
                depth = 1 / _dot(_row(planes, f, 0), pixel)
                at, ray = _plus((0.0, 0.0, 0.0), ray, depth), _unit(ray)
                normal, axis = _row(normals, f, 0), _row(axes, f, 3)
                if _dot(axis, axis) > 0:
                    normal = _plus(at, _row(axes, f, 0), -1.0)
                    normal = _unit(_plus(normal, axis, -_dot(normal, axis)))

                sun = _plus(toward_sun, up, PENUMBRA * ((row + sample) % 2 - 0.5))
                lit, sky = max(_dot(normal, sun), 0.0) * 1.6 * (1 - ambient), ambient
                if looks[f, 4]:
                    if f != last_face or column >= last_column + SHADOW_PX:
                        sunlit, openness = _shadow(casters, normals, f, at, sun)
                        last_face, last_column = f, column
                    lit *= sunlit * _dappled(dapple, dapple_map, at)
                    sky *= openness
                mirror = _plus(ray, normal, -2 * _dot(ray, normal))
                i, j = 15.9 + 15.8 * _dot(mirror, up), 15.9 + 15.8 * _dot(mirror, across)
                metal, gloss = looks[f, 2], looks[f, 3]
                glint = lit * gloss * 5 / (1 + 50 * gloss * max(1 - _dot(mirror, sun), 0)) ** 2
                mirrored = sky * reflected[int(i), int(j)] + glint
                diffuse = sky * (1 + 0.4 * _dot(normal, up)) + lit
                tinted = diffuse + metal * (mirrored + 0.3 * lit - diffuse)
                sheen = gloss * (0.05 + 0.5 * (1 + _dot(ray, normal)) ** 5) * mirrored

                # A pixel takes in more of a skin the more aslant it is seen.
                along = depth * _dot(_row(maps, f, 0), pixel)
                reach = abs(maps[f, 0] - along * planes[f, 0])
                reach += abs(maps[f, 1] - along * planes[f, 1])
                count = int(min(2 * reach * depth + 1, 64))
                first = int(looks[f, 0]) + math.floor(along - count / 2) % int(looks[f, 1])
                round_it = math.floor(depth * _dot(_row(maps, f, 3), pixel)) % AROUND
                last, scale = first + count, tinted / (255.0 * count) ** 2
                blue = skins[last, round_it, 0] - skins[first, round_it, 0]
                green = skins[last, round_it, 1] - skins[first, round_it, 1]
                red = skins[last, round_it, 2] - skins[first, round_it, 2]
                shown = (
                    math.sqrt(scale * blue * blue + sheen),
                    math.sqrt(scale * green * green + sheen),
                    math.sqrt(scale * red * red + sheen),
                )
                colour = _plus(colour, shown, 255 / samples)
            for c in range(3):
                image[row, column, c] = min(colour[c], 255)
