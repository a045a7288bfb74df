"""Detection: reduce one frame to the bearings at which it shows bare pole, and obstacles.

The pose says where the pole must be, and a network judges each row along it. Here its
probabilities become runs of rows, whose ends are placed to a fraction of a row.
"""

import math
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from planning.motion import Array
from vision.coverage import logit
from vision.expected import Expected
from vision.lens import MIDDLE_COLUMN, ROWS, Image, Viewpoint
from vision.rows import Surface
from vision.sightings import MOVING_ERROR, RESTING_ERROR, Edge, Sighting

FEWEST_ROWS = 24  # of pole, for a frame to be worth scanning
SUREST = 4.0  # log odds, for one row
WARINESS = 0.7  # log odds by which a row must be likelier pole than not, to count as bare
SWITCH_COST = 3.0  # log odds, for a run of rows to end
BLUR_ROWS = 8  # on each side of a change, over which its place and its doubt are summed
MOST_DOUBT_ROWS = 3.0  # a change that is vaguer than this measures nothing
PLAIN = 0.7  # the least mean probability of an obstacle's rows, or of its underside's
SHORTEST_GAP_M = 0.03  # a shorter glimpse of pole between hidden stretches is not believed
BESIDE = math.radians(2.5)  # bare pole this near below an obstacle shows where that begins
WHITE = 250  # a row whose pole is all brighter than this would not show a slight fitting

Rows = NDArray[np.bool_]


@dataclass(frozen=True)
class Span:
    """A range of bearings. `low` is the one that meets the pole lower down."""

    low: float
    high: float
    bare: bool  # the pole is seen; otherwise it is hidden, or cannot be made out


@dataclass(frozen=True, eq=False)
class Scan:
    """What a frame shows, in order up the pole. Bearings in no span were not judged."""

    time_s: float
    viewpoint: Viewpoint
    moving: bool  # the pose is then less sure
    spans: tuple[Span, ...]
    sightings: tuple[Sighting, ...]
    bearings: Array  # of each row
    suspicion: Array  # the chance that each row shows a fitting; NaN if it cannot say

    @property
    def error(self) -> float:
        return MOVING_ERROR if self.moving else RESTING_ERROR

    def bare_stretches(self) -> list[tuple[float, float]]:
        """Each is cut short by what its end may be in error by."""
        ends = ((span.low, span.high - 2 * self.error) for span in self.spans if span.bare)
        return [tuple(self.viewpoint.pole_at(each).tolist()) for each in ends]

    def suspicion_at(self, places: Array, reach: float) -> Array:
        """The worst of the rows that could show the pole within `reach` of each place."""
        low = self.viewpoint.bearing_to(places - reach, 0.0) - self.error
        high = self.viewpoint.bearing_to(places + reach, 0.0) + self.error
        ends = np.searchsorted(self.bearings, np.column_stack([low, high]))
        ends[:, 1] += 1
        padded = np.pad(self.suspicion, (1, 2), constant_values=np.nan)
        return np.asarray(np.maximum.reduceat(padded, ends.ravel())[::2])

    def rows_of(self, sighting: Sighting) -> Rows:
        angles = self.bearings - self.viewpoint.axis
        low = sighting.low if sighting.under is None else sighting.under
        high = sighting.high if sighting.over is None else sighting.over
        return np.asarray((angles > min(low, sighting.low)) & (angles < max(high, sighting.high)))

    def explained_by(self, sighting: Sighting) -> Self:
        """The pole that a known obstacle hides is not suspect, but unseen."""
        return replace(self, suspicion=np.where(self.rows_of(sighting), np.nan, self.suspicion))


def scan_picture(
    picture: Image, chances: Array, expected: Expected, time_s: float, moving: bool
) -> Scan:
    """Scan a straightened picture, whose rows the network has judged."""
    scan = read_rows(chances, expected, time_s, moving)
    across = np.outer(expected.half_width, (-0.6, 0, 0.6)).astype(int) + MIDDLE_COLUMN
    pole = picture[np.arange(ROWS)[:, None], across.clip(0, 2 * MIDDLE_COLUMN)]
    is_white = pole.min(axis=(1, 2))[::-1] > WHITE
    return replace(scan, suspicion=np.where(is_white, np.nan, scan.suspicion))


def read_rows(chances: Array, expected: Expected, time_s: float, moving: bool) -> Scan:
    """From each row's probabilities, (rows, surfaces)."""
    # From here on the rows run up the pole, and so up the picture.
    chances, bearings = chances[::-1], expected.bearings[::-1]
    on_pole, unmasked = expected.on_pole[::-1], expected.unmasked[::-1]
    pole, underside = chances[:, Surface.POLE], chances[:, Surface.UNDERSIDE]
    solid, view = underside + chances[:, Surface.FACE], expected.viewpoint

    def bearing(row: float) -> float:
        return float(np.interp(row, np.arange(ROWS), bearings))

    def edge(chance: Array, row: int) -> Edge | None:
        if not (2 < row < ROWS - 2 and unmasked[row - 3 : row + 2].all()):
            return None
        place, doubt = _change(chance, row)
        spread = bearing(place + doubt / 2) - bearing(place - doubt / 2)
        return Edge(bearing(place) - view.axis, spread) if doubt < MOST_DOUBT_ROWS else None

    spans = []
    for first, end in _runs(on_pole, shortest=ROWS // 80):
        bare = _likeliest(pole[first:end], WARINESS)
        changes = (np.flatnonzero(np.diff(bare)) + 1).tolist()
        limits = [first, *(_change(pole, first + change)[0] for change in changes), end - 1]
        for start, (low, high) in zip([0, *changes], pairwise(sorted(limits)), strict=True):
            spans.append(Span(bearing(low), bearing(high), bool(bare[start])))

    # The runs of solid rows between two stretches of bare pole are one obstacle.
    seen = [span for span in spans if span.bare]
    gaps = [s.low for s in seen if np.ptp(view.pole_at([s.low, s.high])) > SHORTEST_GAP_M]
    runs = _runs(_likeliest(solid * unmasked))
    runs = [run for run in runs if solid[slice(*run)].mean() > PLAIN and on_pole[run[0]]]
    # What only just shows from behind the robot's outline is the robot.
    runs = [run for run in runs if unmasked[run[0] : run[0] + 2 * BLUR_ROWS].all()]
    sightings = []
    for gap, parts in groupby(runs, lambda run: int(np.searchsorted(gaps, bearings[run[0]]))):
        first, *_, end = (row for part in parts for row in part)
        low, high = bearing(first - 0.5), bearing(end - 0.5)
        below = [s.high - view.axis for s in seen if s.low < low < s.high + BESIDE]
        under = min(below[-1], low - view.axis) if below else None
        over = max(gaps[gap], high) - view.axis if gap < len(gaps) else None
        # Looking back down the pole, an obstacle's outer corner hides its foot.
        foot = edge(solid, first) if below and low > -math.pi / 2 else None
        past = first + _leading(underside[first:end] - 0.5)
        level = first < past and underside[first : (first + past + 1) // 2].mean() > PLAIN
        top = edge(solid, end)
        is_plate = underside[past : end - BLUR_ROWS // 2].min(initial=1.0) > 0.2
        lip = edge(underside, past) or (top if is_plate else None)
        edges = foot, lip if level else None, top
        ends = low - view.axis, high - view.axis
        sightings.append(Sighting(time_s, view, moving, *ends, under, over, *edges))
    suspicion = np.where(on_pole & (pole + solid > 0.5), 1 - pole, np.nan)
    return Scan(time_s, view, moving, tuple(spans), tuple(sightings), bearings, suspicion)


def _change(chance: Array, row: int) -> tuple[float, float]:
    """Where `chance` crosses a half, between `row` and the row before, and the doubt of that."""
    before, after = chance[max(row - BLUR_ROWS, 0) : row], chance[row : row + BLUR_ROWS]
    if before[-2:].sum() > after[:2].sum():
        before, after = 1 - before, 1 - after
    # Running minima keep the other end of a short run out of the sums.
    early = np.minimum.accumulate(before[::-1]).sum()
    late = np.minimum.accumulate(1 - after).sum()
    return float(row - 0.5 - early + late), float(early + late)


def _leading(gains: Array) -> int:
    """How many rows from the start make the first worthwhile run of `gains`."""
    totals = np.concatenate([[0.0], np.cumsum(gains)])
    fallen = np.flatnonzero(np.maximum.accumulate(totals) - totals > SWITCH_COST / 2)
    return int(totals[: fallen[0] if len(fallen) else None].argmax())


def _likeliest(chances: Array, wariness: float = 0.0) -> Rows:
    """The two-state Viterbi path: in which rows a thing is so, given its chance in each."""
    lead, leads = 0.0, []
    for gain in (logit(chances).clip(-SUREST, SUREST) - wariness).tolist():
        leads.append(lead)
        lead = max(-SWITCH_COST, min(SWITCH_COST, lead)) + gain
    state, path = lead > 0, []
    for before in reversed(leads):
        path.append(state)
        if abs(before) > SWITCH_COST:
            state = before > 0
    return np.array(path[::-1])


def _runs(rows: Rows, shortest: int = 1) -> list[tuple[int, int]]:
    """The first row and the end of each run of at least `shortest` rows."""
    limits = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2)
    return [(first, end) for first, end in limits.tolist() if end - first >= shortest]
