"""A depth-buffered rasteriser for flat, textured, possibly concave faces."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]

NEAR_M = 0.002
LEVELS = 7  # of each 256-pixel picture, halved in turn


@njit(cache=True)
def nearest_faces(
    corners: Array, starts: NDArray[np.int64], planes: Array, focal: float, height: int, width: int
) -> NDArray[np.int32]:
    """The face seen at each pixel of a pinhole camera, or -1.

    Face f has `corners[starts[f]:starts[f + 1]]`, in the camera's frame, and `planes[f]` gives
    its inverse depth as a function of (column, row, 1).
    """
    seen = np.full((height, width), -1, np.int32)
    nearness = np.zeros((height, width), np.float32)
    most = 2 * np.diff(starts).max()
    xs, ys, crossings = np.empty(most), np.empty(most), np.empty(most)
    for face in range(len(planes)):
        if not planes[face].any():
            continue
        count = _project(corners[starts[face] : starts[face + 1]], focal, xs, ys)
        if count < 3:
            continue
        xs[:count] += (width - 1) / 2
        ys[:count] += (height - 1) / 2
        top, bottom = np.ceil(ys[:count].min()), np.ceil(ys[:count].max())
        for row in range(int(max(top, 0)), int(min(bottom, height))):
            found = 0
            for a in range(count):
                b = (a + 1) % count
                if (ys[a] <= row) != (ys[b] <= row):
                    x = xs[a] + (row - ys[a]) * (xs[b] - xs[a]) / (ys[b] - ys[a])
                    place = found
                    while place and crossings[place - 1] > x:
                        crossings[place] = crossings[place - 1]
                        place -= 1
                    crossings[place] = x
                    found += 1
            slope, start = planes[face, 0], planes[face, 1] * row + planes[face, 2]
            for pair in range(0, found, 2):
                left, right = np.ceil(crossings[pair]), np.ceil(crossings[pair + 1])
                for column in range(int(max(left, 0)), int(min(right, width))):
                    near = slope * column + start
                    if near > nearness[row, column]:
                        nearness[row, column], seen[row, column] = near, face
    return seen


@njit(cache=True)
def _project(corners: Array, focal: float, xs: Array, ys: Array) -> int:
    """Write the image of the part of a face that is in front of the lens; give its corner count."""
    count = 0
    for index in range(len(corners)):
        a, b = corners[index], corners[(index + 1) % len(corners)]
        if a[2] >= NEAR_M:
            xs[count], ys[count] = focal * a[0] / a[2], focal * a[1] / a[2]
            count += 1
        if (a[2] >= NEAR_M) != (b[2] >= NEAR_M):
            share = (NEAR_M - a[2]) / (b[2] - a[2])
            xs[count] = focal * (a[0] + share * (b[0] - a[0])) / NEAR_M
            ys[count] = focal * (a[1] + share * (b[1] - a[1])) / NEAR_M
            count += 1
    return count


@njit(cache=True, fastmath=True)
def shade(
    seen: NDArray[np.int32],
    planes: Array,
    maps: Array,
    surfaces: Array,
    pyramids: NDArray[np.uint8],
    dapple: NDArray[np.float32],
) -> NDArray[np.uint8]:
    """Colour each pixel from its face's picture and the light that falls on it.

    `maps[f]` times (column, row, 1) times depth is the texel's two coordinates and then the
    dapple's. `surfaces[f]` is the picture's number, the ambient and the direct light, and the
    texels to a pixel at unit depth. A pyramid's level n starts at row 512 - (512 >> n).
    """
    height, width = seen.shape
    image = np.zeros((height, width, 3), np.uint8)
    for row in range(height):
        for column in range(width):
            f = seen[row, column]
            if f < 0:
                continue
            depth = 1 / (planes[f, 0] * column + planes[f, 1] * row + planes[f, 2])
            s = (maps[f, 0, 0] * column + maps[f, 0, 1] * row + maps[f, 0, 2]) * depth
            t = (maps[f, 1, 0] * column + maps[f, 1, 1] * row + maps[f, 1, 2]) * depth
            p = (maps[f, 2, 0] * column + maps[f, 2, 1] * row + maps[f, 2, 2]) * depth
            q = (maps[f, 3, 0] * column + maps[f, 3, 1] * row + maps[f, 3, 2]) * depth
            lit = dapple[_mirror(int(np.floor(p)), 1024), _mirror(int(np.floor(q)), 1024)]
            light = surfaces[f, 1] + surfaces[f, 2] * lit
            footprint, level = surfaces[f, 3] * depth * np.sqrt(depth), 0
            while footprint > 1.5 and level < LEVELS - 1:
                footprint, s, t, level = footprint / 2, s / 2, t / 2, level + 1
            size, first, picture = 256 >> level, 512 - (512 >> level), int(surfaces[f, 0])
            i, j = int(np.floor(t - 0.5)), int(np.floor(s - 0.5))
            down, across = t - 0.5 - i, s - 0.5 - j
            i0, i1 = first + _mirror(i, size), first + _mirror(i + 1, size)
            j0, j1 = _mirror(j, size), _mirror(j + 1, size)
            for c in range(3):
                upper = pyramids[picture, i0, j0, c] * (1 - across)
                upper += pyramids[picture, i0, j1, c] * across
                lower = pyramids[picture, i1, j0, c] * (1 - across)
                lower += pyramids[picture, i1, j1, c] * across
                image[row, column, c] = min(255.0, (upper + down * (lower - upper)) * light)
    return image


@njit(cache=True, inline="always")
def _mirror(index: int, size: int) -> int:
    """Tile by reflection, which leaves no seams. `size` is a power of two."""
    index &= 2 * size - 1
    return index if index < size else 2 * size - 1 - index
