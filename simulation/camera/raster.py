"""A rasteriser for flat faces, which may be concave."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]

NEAR_M = 0.002


@njit(cache=True)
def nearest_faces(
    corners: Array, starts: NDArray[np.int64], planes: Array, focal: float, height: int, width: int
) -> NDArray[np.int32]:
    """The face seen at each pixel of a pinhole camera, or -1.

    Face f has `corners[starts[f]:starts[f + 1]]`, in the camera's frame, and `planes[f]` gives
    its inverse depth as a function of (column, row, 1).
    """
    seen = np.full((height, width), -1, np.int32)
    most = 2 * np.diff(starts).max()
    xs, ys, crossings = np.empty(most), np.empty(most), np.empty(most)
    for face in range(len(planes)):
        if planes[face, 0] == planes[face, 1] == planes[face, 2] == 0:
            continue
        count = _project(corners[starts[face] : starts[face + 1]], focal, xs, ys)
        if count < 3:
            continue
        xs[:count] += (width - 1) / 2
        ys[:count] += (height - 1) / 2
        if xs[:count].max() < 0 or xs[:count].min() > width:
            continue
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
                    old = seen[row, column]
                    if old < 0 or slope * column + start > (
                        planes[old, 0] * column + planes[old, 1] * row + planes[old, 2]
                    ):
                        seen[row, column] = face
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
