"""What stands on a short stretch of pole, as judged from three views by the fitting network.

The network is in two parts. The first describes each ray of each view. Those descriptions are laid
along their rays in the plane of motion, and the second reads the plane where they cross.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from planning.motion import Array
from vision.window import ALONG, CELL_M, OUT, VIEWS, Band, as_planes, crop_bearings, rows_of_cells

NETWORKS = tuple(Path(__file__).with_name(f"fitting_{part}.onnx") for part in ("rays", "plane"))
FEATURES = 24  # of a ray
HINTS = 3  # for training alone: whether a row shows a fitting, its first row and its last
# The views that the network has learnt from, by how far below the window the camera is.
BELOW_M = -0.04, 0.55
NEAR_M = 0.28  # the steepest is within this, and so are the others if there is a choice
SIDE_VIEW_M = 0.18  # a camera this far out from the pole is not on a grip
CUT_OFF_M = 0.006  # a picture may begin this far above the foot
LEAST_PARALLAX = 0.35  # of the difference in slant
JUDGED_M = 0.035  # to each side of a window's place, it has learnt to find any foot
STANDS = 0.9  # with this chance that something stands out, it is a fitting
# Within these a foot and a size are nearly right, and this chance of that outweighs the rays.
PLACE_M, SIZE_M, CONFIDENT = 0.005, 0.0075, 0.3
UTMOST = 0.9  # the quantile of each size that is kept out of


@dataclass(frozen=True)
class Extent:
    bottom: float
    top: float
    width: float


@dataclass(frozen=True)
class Verdict:
    """On the window about `place`. The extents mean nothing unless something stands there."""

    place: float
    stands: float  # the chance that something stands out from the pole
    likeliest: Extent
    confidence: float  # the chance that all of that is nearly right
    utmost: Extent  # it is unlikely to reach any farther

    @property
    def is_fitting(self) -> bool:
        """Whether something stands there, and ends within the window."""
        fits = self.likeliest.top < self.place + ALONG[-3] and self.likeliest.width < OUT[-3]
        return self.stands > STANDS and bool(fits)


def views_of(bands: Sequence[Band], place: float) -> list[Band]:
    """Three from the most aslant to the steepest, of which two may be the same; or none."""
    usable = [
        band
        for band in bands
        if BELOW_M[0] < place - band.view.x < BELOW_M[1]
        and band.shows(place + CUT_OFF_M, place + JUDGED_M)
    ]
    usable.sort(key=lambda band: -band.slant(place))
    while len(usable) > VIEWS and place - usable[0].view.x > NEAR_M:
        del usable[0]
    if len(usable) < 2:
        return []
    first, *between, last = usable
    slants = first.slant(place), last.slant(place)
    is_side_view = place - last.view.x < NEAR_M and last.view.y > SIDE_VIEW_M
    if not is_side_view or slants[0] - slants[1] < LEAST_PARALLAX:
        return []
    midway = sum(slants) / 2
    middle = min(between, key=lambda band: abs(band.slant(place) - midway), default=last)
    return [first, middle, last]


def judge_window(views: Sequence[Band], place: float) -> Verdict:
    crops, rows = [], []
    for band in views:
        view = replace(band.view, x=band.view.x - place)
        bearings = crop_bearings(view)
        crops.append(as_planes(band.crop(bearings - view.axis)))
        rows.append(rows_of_cells(view, bearings))
    rays, plane = _networks()
    rays.setInput(np.stack(crops))
    # Each of its rows is two of the crop's, with features for each place that a view may have.
    features = rays.forward()[:, :, 0].mT.reshape(VIEWS, -1, VIEWS * FEATURES + HINTS)
    cells = sum(features[n, :, n * FEATURES : (n + 1) * FEATURES][rows[n]] for n in range(VIEWS))
    plane.setInput(np.ascontiguousarray(np.transpose(cells, (2, 0, 1))[None]))
    ends, widths = (np.asarray(each, float) for each in plane.forward(["ends", "width"]))
    bottom, top, stands = ends[0, :, 0].T.reshape(-1, 3).T
    estimates = (
        _estimate(bottom, place + ALONG, PLACE_M, 1 - UTMOST),
        _estimate(top, place + ALONG, SIZE_M, UTMOST),
        _estimate(widths[0, :, :, 0].T.ravel(), OUT, SIZE_M, UTMOST),
    )
    likeliest, chances, utmost = zip(*estimates, strict=True)
    standing = float(1 + np.tanh(stands.max() / 2)) / 2
    confidence = float(np.prod(chances))
    return Verdict(place, standing, Extent(*likeliest), confidence, Extent(*utmost))


def _estimate(scores: Array, grid: Array, near: float, share: float) -> tuple[float, float, float]:
    """The value that the truth is likeliest to be `near`, the chance that it is, and a quantile."""
    chances = np.exp(scores - scores.max())
    chances /= chances.sum()
    neighbours = abs(grid[:, None] - grid) < near + CELL_M / 4
    totals = neighbours @ chances
    best = totals.argmax()
    value = neighbours[best] @ (chances * grid) / totals[best]
    quantile = np.interp(share, np.cumsum(chances), grid + CELL_M / 2)
    return float(value), float(totals[best]), float(quantile)


@cache
def _networks() -> list[cv2.dnn.Net]:
    return [cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8)) for path in NETWORKS]
