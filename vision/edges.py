"""The pole's two edges in a picture, and what they say of where the camera points.

The edges are parallel, so in the picture they meet in the direction of the pole itself. So does
any other line along it, such as its grain or a highlight: to mistake one for an edge costs only
precision.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from config.tuning.vision import Edges
from planning.motion import Array
from vision.expected import Expected, Setup
from vision.lens import MIDDLE_COLUMN, MIDDLE_ROW, ROWS, Image, Lens

Line = tuple[float, float]  # a column at the picture's middle row, and its change for each row


@dataclass(frozen=True)
class PoleEdges:
    left: Line
    right: Line
    aim_error: float  # the camera's true axis, less the expected one
    doubt: float  # one standard deviation of that
    size: float  # the pole's width, over what was expected

    def columns(self, rows: Array) -> tuple[Array, Array]:
        """The pole's middle and its half width in these rows."""
        left, right = (at + slope * (rows - MIDDLE_ROW) for at, slope in (self.left, self.right))
        return (left + right) / 2, (right - left) / 2


def find_edges(setup: Setup, picture: Image, expected: Expected) -> PoleEdges | None:
    """The edges in a straightened picture, if they are plain and near where they are expected."""
    usable = expected.on_pole.reshape(-1, Edges.BAND_ROWS).all(axis=1)
    if np.count_nonzero(usable) < Edges.FEWEST_BANDS:
        return None
    rows = np.arange(ROWS).reshape(-1, Edges.BAND_ROWS)[usable]
    half_width, middles = expected.half_width[rows], rows.mean(axis=1)
    sides = []
    for side in (-1, 1):
        columns = MIDDLE_COLUMN + side * half_width
        contrast = _contrast(picture, rows, columns)
        sides.append(_candidates(contrast, middles, columns.mean(axis=1)))
    slope, at = np.polyfit(middles - MIDDLE_ROW, half_width.mean(axis=1), 1)
    foreseen = complex(slope, at / setup.lens.focal)
    bias_px = Edges.ROUND_BIAS_PX if setup.pole.diameter_mm else Edges.SQUARE_BIAS_PX
    best, best_score = None, -math.inf
    for left in sides[0]:
        for right in sides[1]:
            # A short or broken line may be the shading's, and not the outline's.
            shown = min(1.0, 3 * usable.mean() * min(left.support, right.support))
            edges = _pair(left, right, setup.lens, foreseen, bias_px / shown)
            surprise = (edges.aim_error / Edges.USUAL_AIM_RAD) ** 2
            surprise += ((edges.size - 1) / Edges.USUAL_SIZE) ** 2
            score = left.support + right.support - Edges.SURPRISE_COST * surprise
            near = abs(edges.aim_error) < Edges.WORST_AIM_RAD
            near &= abs(edges.size - 1) < Edges.WORST_SIZE
            if near and edges.doubt < Edges.VAGUEST_RAD and score > best_score:
                best, best_score = edges, score
    return best


@dataclass(frozen=True, eq=False)
class _Candidate:
    line: Line
    covariance: Array
    support: float  # the share of the bands that show it, weighted by how plainly


def _contrast(picture: Image, rows: np.ndarray, columns: Array) -> Array:
    """The change of colour across each band, (bands, offsets), at offsets from `columns`."""
    offsets = np.arange(-Edges.REACH_PX - 1, Edges.REACH_PX + 2)
    across = (columns.reshape(-1, 1) + offsets).astype(np.float32)
    down = np.broadcast_to(rows.reshape(-1, 1), across.shape).astype(np.float32)
    patch = cv2.remap(picture, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    bands = patch.reshape(*rows.shape, -1, 3).mean(axis=1, dtype=np.float32)
    change = bands[:, 2:] - bands[:, :-2]
    return np.sqrt(np.square(change).mean(axis=-1))


def _candidates(contrast: Array, rows: Array, columns: Array) -> list[_Candidate]:
    """The straight lines along which the contrast peaks in the most bands."""
    before, here, after = contrast[:, :-2], contrast[:, 1:-1], contrast[:, 2:]
    bands, pixels = np.nonzero((here >= before) & (here > after) & (here > Edges.FAINTEST))
    before, here, after = (each[bands, pixels] for each in (before, here, after))
    offsets = pixels + 1 - Edges.REACH_PX + (before - after) / (2 * (before - 2 * here + after))
    plain = min(Edges.PLAIN, np.median(contrast.max(axis=1)))  # as for grey against a grey sky
    weights = here / (here + plain) / len(rows)

    # A Hough transform, over each line's offset midway along the pole and its tilt.
    along = (rows[bands] - rows.mean()) / np.ptp(rows)
    tilts = np.arange(-Edges.REACH_PX, Edges.REACH_PX + 1)
    cells = np.rint(offsets - tilts[:, None] * along).astype(int) + 2 * Edges.REACH_PX
    width = 4 * Edges.REACH_PX + 1
    cells += width * np.arange(len(tilts))[:, None]
    counts = np.bincount(cells.ravel(), np.tile(weights, len(tilts)), width * len(tilts))
    votes = cv2.GaussianBlur(counts.reshape(-1, width).astype(float), (3, 3), 0.6)
    peaks = np.argwhere(votes == cv2.dilate(votes, np.ones((7, 3))))
    peaks = peaks[np.argsort(-votes[tuple(peaks.T)])[: Edges.CANDIDATES]]

    design = np.column_stack([np.ones(len(bands)), rows[bands] - MIDDLE_ROW])
    seen, found = columns[bands] + offsets, []
    for tilt, cell in peaks:
        misses = offsets - tilts[tilt] * along - (cell - 2 * Edges.REACH_PX)
        for gate in Edges.GATES_PX:
            shares = weights * np.maximum(1 - (misses / gate) ** 2, 0) ** 2
            if np.count_nonzero(shares) < Edges.FEWEST_BANDS / 2:
                break
            inverse = np.linalg.inv(design.T * shares @ design)
            line = inverse @ (design.T @ (shares * seen))
            misses = seen - design @ line
        else:
            if (support := float(shares.sum())) > Edges.LEAST_SUPPORT:
                scatter = shares @ misses**2 / support + Edges.LEAST_SCATTER_PX**2
                covariance = inverse * scatter * support / np.count_nonzero(shares)
                found.append(_Candidate((line[0], line[1]), covariance, support))
    return found


def _pair(
    left: _Candidate, right: _Candidate, lens: Lens, foreseen: complex, bias_px: float
) -> PoleEdges:
    """As slope + i * half width / focal length, the pole has the phase of the camera's dip."""
    at, slope = np.subtract(right.line, left.line) / 2
    seen = complex(slope, at / lens.focal)
    gradient = np.array([slope, -at]) / lens.focal / max(abs(seen), 1e-6) ** 2
    variance = gradient @ (left.covariance + right.covariance) @ gradient / 4
    doubt = math.sqrt(variance + (gradient[0] * bias_px) ** 2)
    ratio = seen / foreseen
    return PoleEdges(left.line, right.line, -float(np.angle(ratio)), doubt, abs(ratio))
