"""Detection: reduce one frame to the bearings along which the pole can be seen, or cannot.

Whatever stands on the pole hides it. The pose says where the pole's two edges must be, so a run
of rows that lacks them, between two edges that cross the pole, is an obstacle of any colour.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from planning.motion import Array
from vision import cues
from vision.expected import Expected, Setup, expect
from vision.lens import ROWS, Image, Viewpoint

FEWEST_ROWS = 24  # of pole, for a frame to be worth scanning
FAINTEST_EDGE = 0.2
PLAIN_EDGES = 2.0  # the summed strength of the pole's two edges, in a row that is surely pole
FAINT_EDGES = 0.9  # the same, over a run of rows, below which no pole is there at all
# Log odds that a row shows the pole, from: its weaker edge, its stronger edge, how unlike the rest
# of the pole it looks, how unlike its surroundings it looks, and 1. A logistic fit to rendered
# rows, tilted toward seeing an obstacle.
CUE_WEIGHTS = np.array([1.5, 0.8, -3.5, 2.6, -3.9])
EDGES_WEIGHT = 4.0  # log odds from the edges alone, for each unit of strength over FAINT_EDGES
SUREST, ROW_WEIGHT = 3.0, 0.3  # neighbouring rows are far from independent
# The cost of passing between pole and obstacle, against the strength of the edge in that row.
SWITCH_STRENGTHS, SWITCH_COSTS = (0.0, 0.8, 3.0), (24.0, 1.6, 0.5)


@dataclass(frozen=True)
class Span:
    """A range of bearings. `low` is the one that meets the pole lower down."""

    low: float
    high: float
    bare: bool  # the pole is seen; otherwise something hides it


@dataclass(frozen=True)
class Scan:
    """All that is kept of a frame. Bearings in no span could not be judged."""

    time_s: float
    viewpoint: Viewpoint
    moving: bool  # the pose is then less sure
    spans: tuple[Span, ...]  # in order up the pole
    edges: tuple[tuple[float, float], ...]  # bearing and strength of each edge across the plane
    field: tuple[tuple[float, float], ...]  # the ranges of bearings searched for edges


def scan_frame(setup: Setup, image: Image, frames: Array, time_s: float, moving: bool) -> Scan:
    """Scan a frame that was taken with the five bodies at `frames`."""
    return scan_picture(setup, setup.lens.straighten(image), frames, time_s, moving)


def scan_picture(setup: Setup, picture: Image, frames: Array, time_s: float, moving: bool) -> Scan:
    """As `scan_frame`, for a picture that is already straightened."""
    expected = expect(setup, frames)
    view = expected.viewpoint
    if expected.on_pole.sum() < FEWEST_ROWS:
        return Scan(time_s, view, moving, (), (), ())
    signs, crossing, boundary = row_cues(picture, expected)
    outline = signs[:, :2].sum(axis=1) - FAINT_EDGES
    # A stripe on an obstacle can have the pole's colours, so the edges alone must agree.
    opinions = np.clip([signs @ CUE_WEIGHTS, outline * EDGES_WEIGHT], -SUREST, SUREST) * ROW_WEIGHT
    boundary_rows, _ = cues.peaks(boundary, FAINTEST_EDGE / 2)

    def bearing(row: float) -> float:
        return view.axis + float(setup.lens.angle(row))

    def sharpened(row: int) -> float:
        near = boundary_rows[abs(boundary_rows - row) <= 1.5]
        return float(near[0]) if len(near) else row

    spans = []
    costs = np.interp(boundary, SWITCH_STRENGTHS, SWITCH_COSTS)
    for first, end in _runs(expected.on_pole):
        by_all, by_edges = (_likeliest(each[first:end], costs[first:end]) for each in opinions)
        bare = by_all & by_edges
        # The other cues only compare rows, so noise alone would pass for an unbroken pole.
        for start, stop in _runs(bare, shortest=1):
            bare[start:stop] = outline[first + start : first + stop].mean() > 0
        changes = (np.flatnonzero(np.diff(bare)) + 1).tolist()
        limits = [first, *(sharpened(first + change) for change in changes), end - 1]
        for start, (top, bottom) in zip([0, *changes], pairwise(limits), strict=True):
            spans.append(Span(bearing(bottom), bearing(top), bool(bare[start])))
    rows, strengths = cues.peaks(np.where(expected.unmasked, crossing, 0), FAINTEST_EDGE)
    edges = zip((view.axis + setup.lens.angle(rows)).tolist(), strengths.tolist(), strict=True)
    field = [(bearing(end - 1), bearing(first)) for first, end in _runs(expected.unmasked)]
    return Scan(time_s, view, moving, tuple(reversed(spans)), tuple(edges), tuple(field))


def row_cues(picture: Image, expected: Expected) -> tuple[Array, Array, Array]:
    """For each row: the cues that the pole shows in it, (rows, 5), and how strongly an edge
    crosses the middle of the picture, and the pole together with what lies beside it.
    """
    left, left_edge = cues.pole_edge(picture, -expected.half_width, expected.on_pole)
    right, right_edge = cues.pole_edge(picture, expected.half_width, expected.on_pole)
    middle, half = (left + right)[:, None] / 2, np.maximum(right - left, 2)[:, None] / 2
    spread = np.linspace(-1, 1, cues.BAND_SAMPLES)
    inside = cues.sample(picture, middle + np.maximum(half - 2, 1) * spread)
    beside = cues.sample(picture, middle + np.sign(spread) * (half + 2) + (0.4 * half + 2) * spread)
    band = cues.sample(picture, middle + np.maximum(half, cues.NARROWEST_BAND_PX) * spread)

    weaker, stronger = np.minimum(left_edge, right_edge), np.maximum(left_edge, right_edge)
    # The rows in which both edges are plainest teach what this pole looks like in this light.
    plainness = np.convolve(weaker + stronger, np.ones(9) / 9, "same")
    rows = np.flatnonzero(expected.on_pole)
    plain = rows[plainness[rows] >= min(PLAIN_EDGES, np.quantile(plainness[rows], 0.85))]
    looks = cues.appearance(inside)
    strange = cues.strangeness(looks, looks[plain[:: 1 + len(plain) // 60]])
    around = cues.appearance(beside)
    unlike = np.log(np.linalg.norm(looks - around, axis=1) + 0.02)
    signs = np.column_stack([weaker, stronger, strange, unlike, np.ones(ROWS)])
    return signs, cues.crosswise(band), (cues.crosswise(inside) + cues.crosswise(beside)) / 2


def _likeliest(evidence: Array, costs: Array) -> NDArray[np.bool_]:
    """The two-state Viterbi path: whether each row is bare, given the cost of a change at it."""
    lead, leads = 0.0, []
    for gain, cost in zip(evidence.tolist(), costs.tolist(), strict=True):
        leads.append(lead)
        lead = max(-cost, min(cost, lead)) + gain
    bare, path = lead > 0, []
    for before, cost in zip(reversed(leads), costs[::-1].tolist(), strict=True):
        path.append(bare)
        if abs(before) > cost:
            bare = before > 0
    return np.array(path[::-1])


def _runs(rows: NDArray[np.bool_], shortest: int = ROWS // 80) -> list[tuple[int, int]]:
    """The first row and the end of each run of at least `shortest` rows."""
    limits = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2)
    return [(first, end) for first, end in limits.tolist() if end - first >= shortest]
