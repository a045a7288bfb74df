"""How well each stretch of pole has been seen: the chance that a fitting was overlooked there.

Views from nearly one direction make the same mistakes. So each cell of the pole keeps
one piece of evidence for each range of directions, as the logarithm of a likelihood
ratio: negative for bare pole, and 0 for none.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from planning.motion import Array
from planning.problem import Point
from vision.lens import Viewpoint

CELL_M = 0.01
FITTINGS_PER_M = 1.5  # assumed, before anything is seen
# Between the ranges of directions, as the angle at which a ray meets the pole.
DIRECTIONS = np.radians([22, 34, 50])
COMPARED = len(DIRECTIONS) + 1  # the slot for what views say when they are compared
STEEP = COMPARED - 2  # the first slot of the views that show the pole behind an obstacle
SLOTS = COMPARED + 1
CERTAIN = -12.0
SUSPECT = -2.0  # with no better evidence than this, a place has not been cleared

# The logarithm of the chance that one view misses the smallest fitting is linear in the range.
# It is set above what benchmarks/vision_misses.py finds.
LOG_MISS, LOG_MISS_PER_M = -5.3, 6.0
LEAST_MISS = 0.01
SECOND_VIEW = 0.6  # the weight of every view but the best, as their misses go together
# The network's chances at which rows are plainly bare, and at which they say nothing.
BARE, SILENT = 0.025, 0.27
SUREST_VOTE = 1.5  # a plain sighting outweighs bare pole in a view as good, by this much


def miss_chance(view: Viewpoint, places: ArrayLike) -> Array:
    """That one view shows bare pole where the smallest fitting stands."""
    reach = np.hypot(np.subtract(places, view.x), view.y)
    log = LOG_MISS + LOG_MISS_PER_M * reach
    return np.asarray(np.exp(np.clip(log, math.log(LEAST_MISS), 0)))


def weight(view: Viewpoint, places: ArrayLike) -> Array:
    return -np.log(miss_chance(view, places))


def vote(suspicion: ArrayLike) -> Array:
    """From the network's chance of a fitting: -1 for plainly bare, up to `SUREST_VOTE`."""
    bare, silent = logit(BARE), logit(SILENT)
    return np.asarray(np.clip((logit(suspicion) - silent) / (silent - bare), -1, SUREST_VOTE))


def logit(chance: ArrayLike) -> Array:
    return np.asarray(np.log(np.add(chance, 1e-6) / np.subtract(1 + 1e-6, chance)))


def slots_of(view: Viewpoint, places: ArrayLike) -> NDArray[np.intp]:
    return np.asarray(np.digitize(-view.bearing_to(places, 0.0), DIRECTIONS))


def combined(slots: Array) -> Array:
    """The evidence of all the views together, from (slots, ...)."""
    best = np.minimum(slots.min(axis=0), 0)
    for_bare = best + SECOND_VIEW * (np.minimum(slots, 0).sum(axis=0) - best)
    return np.asarray(for_bare + np.maximum(slots, 0).sum(axis=0))


def _expected(evidence: Array) -> Array:
    """The number of fittings in each cell."""
    return FITTINGS_PER_M * CELL_M * np.exp(evidence)


def _stretches(values: Array, below: float, above: float, most: float) -> tuple[Point, ...]:
    """Of the places round which the cells add up to over `most`. Those beyond them are unseen."""
    first, count = math.floor(below / CELL_M), round((above - below) / CELL_M)
    padded = np.pad(values, (0, count), constant_values=FITTINGS_PER_M * CELL_M)
    is_over = np.convolve(padded, np.ones(count), "valid") > most
    limits = CELL_M * (np.flatnonzero(np.diff(is_over, prepend=False)) - first - 0.5)
    ends = [*limits.tolist(), math.inf]
    return tuple(zip(ends[::2], ends[1::2], strict=False))


def middles(low: float, high: float) -> Array:
    """Of the cells that have any part between these places."""
    first, end = max(math.floor(low / CELL_M), 0), math.ceil(high / CELL_M)
    return CELL_M * (np.arange(first, end) + 0.5)


@dataclass(frozen=True, eq=False)
class Coverage:
    cells: Array  # (slots, cells up from the pole's foot); beyond them nothing is seen

    @classmethod
    def bare_to(cls, place: float) -> Self:
        return cls(np.zeros((SLOTS, 0))).with_compared(0.0, place - CELL_M / 2, CERTAIN)

    def at(self, places: Array) -> Array:
        """The evidence, all told."""
        return combined(self._slots_at(places))

    def is_vouched_for(self, place: float) -> bool:
        return bool(self._slots_at(np.array([max(place, 0.0)]))[COMPARED] == CERTAIN)

    def is_bare_from_below(self, place: float) -> bool:
        """Whether a view along the pole, at a low angle, has shown it there."""
        return bool(self._slots_at(np.array([max(place, 0.0)]))[:STEEP].min() < SUSPECT / 2)

    def risk(self, low: float, high: float) -> float:
        """The chance that a fitting which is not on the map stands between these places."""
        return float(_expected(self.at(middles(low, high))).sum())

    def risk_after(self, views: Viewpoint, places: Array, shown: NDArray[np.bool_]) -> Array:
        """The same for each of a column of views, had it shown those of the places to be bare."""
        slots = self._slots_at(places)[:, None]
        is_own = np.arange(SLOTS)[:, None, None] == slots_of(views, places)
        after = np.where(is_own & shown, np.minimum(slots, -weight(views, places)), slots)
        return np.asarray(_expected(combined(after)).sum(axis=1))

    def doubted(self, below: float, above: float, most: float) -> tuple[Point, ...]:
        """The stretches of places round which, this far each way, the risk is over `most`."""
        return _stretches(_expected(combined(self.cells)), below, above, most)

    def suspected(self, below: float, above: float) -> tuple[Point, ...]:
        """The same for where some view has shown a little, and the others have not cleared it."""
        is_suspect = (self.cells.max(axis=0, initial=0.0) > 0) & (combined(self.cells) > SUSPECT)
        return _stretches(is_suspect.astype(float), below, above, 0.5)

    def _slots_at(self, places: Array) -> Array:
        numbers = (places / CELL_M).astype(int).clip(max=self.cells.shape[1])
        return np.pad(self.cells, ((0, 0), (0, 1)))[:, numbers]

    def with_view(self, view: Viewpoint, places: Array, suspicion: ArrayLike) -> Self:
        """A view takes the place of the last from its direction, unless it is much worse."""
        slots, weights = slots_of(view, places), weight(view, places)
        return self._with(slots, places, weights * vote(suspicion), weights * SUREST_VOTE)

    def with_compared(self, low: float, high: float, evidence: float) -> Self:
        """From views that were compared, or else `CERTAIN`, which nothing replaces."""
        return self._with(COMPARED, middles(low, high), evidence, -CERTAIN / 2)

    def _with(self, slots: ArrayLike, places: Array, new: ArrayLike, outweighs: ArrayLike) -> Self:
        numbers = (places / CELL_M).astype(int)
        more = max(numbers.max(initial=-1) + 1 - self.cells.shape[1], 0)
        cells = np.pad(self.cells, ((0, 0), (0, more)))
        index = np.asarray(slots), numbers
        cells[index] = np.where(abs(cells[index]) <= outweighs, new, cells[index])
        return type(self)(cells)
