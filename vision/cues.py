"""Row-by-row evidence in a straightened picture. None of it depends on a known colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from planning.motion import Array
from vision.lens import COLUMNS, MIDDLE_COLUMN, ROWS, Image

Floats = NDArray[np.float32]

STRIP_PX = 14  # examined on each side of where an edge of the pole should be
SLACK_PX = 8  # how far from there the edge may really be
NOISE_FLOOR = 1.5  # grey levels a pixel; keeps ratios sane on plain surfaces
NARROWEST_BAND_PX = 9
BAND_SAMPLES = 16
CHANNEL_SUM = np.ones((1, 3), np.float32)


def sample(picture: Image, offsets: Array) -> Floats:
    """Each row's colours at `offsets` (rows, n) from the middle column."""
    columns = np.clip(offsets + MIDDLE_COLUMN, 0, COLUMNS - 1).astype(np.float32)
    rows = np.repeat(np.arange(ROWS, dtype=np.float32)[:, None], columns.shape[1], axis=1)
    return cv2.remap(picture, columns, rows, cv2.INTER_LINEAR).astype(np.float32)


def contrast(colours: Floats, across: bool) -> Floats:
    """How fast the colour changes from column to column, or else from row to row."""
    change = cv2.Sobel(colours, cv2.CV_32F, int(across), int(not across), ksize=1, scale=0.5)
    return np.sqrt(cv2.transform(change * change, CHANNEL_SUM))


def ridges(strip: Floats) -> Floats:
    """The log of the contrast across each column of a strip, over the mean contrast in its row."""
    change = contrast(np.asarray(cv2.blur(strip, (1, 5)), np.float32), across=True) + NOISE_FLOOR
    return np.log(change / row_means(change)[:, None])


def row_means(values: Floats) -> Floats:
    return np.asarray(cv2.reduce(values, 1, cv2.REDUCE_AVG), np.float32)[:, 0]


def pole_edge(picture: Image, offsets: Array, rows: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Find the straight edge near `offsets`; give its true offsets and its strength in each row."""
    strength = ridges(sample(picture, offsets[:, None] + np.arange(-STRIP_PX, STRIP_PX + 1)))
    used = np.flatnonzero(rows)
    share = np.clip((np.arange(ROWS) - used[0]) / max(used[-1] - used[0], 1), 0, 1)
    far, near = np.mgrid[-SLACK_PX : SLACK_PX + 1, -SLACK_PX : SLACK_PX + 1].reshape(2, -1, 1)
    some = used[:: 1 + len(used) // 80]
    lines = (far + STRIP_PX + 0.5 + (near - far) * share[some]).astype(int)
    fit = np.clip(strength[some], 0, 1.5)[np.arange(len(some)), lines].mean(axis=1)
    best = np.argmax(fit * (1 - 0.02 * (abs(far) + abs(near))[:, 0]))
    shift = far[best] + (near[best] - far[best]) * share
    every, column = np.arange(ROWS), np.floor(shift).astype(int) + STRIP_PX
    return offsets + shift, np.maximum(strength[every, column], strength[every, column + 1])


def appearance(band: Floats) -> Floats:
    """Each row's brightness, hue and roughness, scaled so that shadows count for little."""
    blue, green, red = np.log(row_means(band) + 10).T
    roughness = np.log(row_means(contrast(band, across=True)) + 2 * NOISE_FLOOR)
    roughness = np.asarray(cv2.blur(roughness[:, None], (1, 5)))[:, 0]
    return np.column_stack([0.4 * green, red - green, blue - green, 0.15 * roughness])


def strangeness(looks: Floats, examples: Floats) -> Array:
    """The log of how far each row's appearance is from the nearer of the `examples`."""
    squares = (looks**2).sum(axis=1)[:, None] - 2 * looks @ examples.T + (examples**2).sum(axis=1)
    rank = len(examples) // 10
    return np.log(np.sqrt(abs(np.partition(squares, rank, axis=1)[:, rank])) + 0.02)


def crosswise(band: Floats) -> Array:
    """How clearly an edge runs along each row for the whole width of `band`, as a log ratio."""
    logs = np.log(contrast(np.asarray(cv2.blur(band, (3, 1)), np.float32), False) + NOISE_FLOOR)
    level = row_means(logs)
    usual = np.asarray(cv2.blur(level[:, None], (1, 21)))[:, 0]
    return (level - usual).astype(float)


def peaks(strength: Array, least: float) -> tuple[Array, Array]:
    """The rows, to a fraction of a pixel, and the heights of the peaks above `least`."""
    before, here, after = strength[:-2], strength[1:-1], strength[2:]
    at = np.flatnonzero((here > before) & (here >= after) & (here > least))
    bend = before[at] - 2 * here[at] + after[at]
    return at + 1 + (before[at] - after[at]) / (2 * bend), here[at]
