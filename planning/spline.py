"""Cubic B-splines over the share of a swing, from 0 to 1."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from planning.kernels.layout import FIXED, SAMPLE
from planning.motion import Array, cubic

END_SPAN = 0.4  # the first and last pieces are this short, so that the start is not sluggish


@dataclass(frozen=True, eq=False)
class Basis:
    breaks: Array  # (pieces + 1,)
    powers: Array  # (pieces, power, 4): each piece's four functions, about its first break
    bending: Array  # (controls, controls): the integral of the squared second derivative

    @property
    def count(self) -> int:
        return len(self.bending)

    def samples(self, shares: Array, weight: float = 1.0, loaded: bool = True) -> np.ndarray:
        """`layout.SAMPLE` records."""
        samples = np.empty(len(shares), SAMPLE)
        piece, *orders = cubic(self.breaks, self.powers, shares)
        samples["share"], samples["first"], samples["weight"] = shares, piece, weight
        samples["loaded"] = loaded
        samples["basis"] = np.stack(orders, axis=1)
        return samples

    def spread(self, per_piece: int) -> Array:
        """Shares that cut every piece evenly, leaving out the two ends."""
        cuts = np.arange(1, (len(self.breaks) - 1) * per_piece) / per_piece
        return np.interp(cuts, np.arange(len(self.breaks)), self.breaks)

    def coefficients(self, controls: Array) -> Array:
        """The spline as `motion.Swing` holds it."""
        return self.powers @ controls[np.arange(len(self.powers))[:, None] + np.arange(4)]

    def through(self, path: Array, shares: Array) -> Array:
        """Control points that start and end as `path` (n, 4) does, and follow it between."""
        controls = np.empty((self.count, 4))
        controls[:FIXED], controls[-FIXED:] = path[0], path[-1]
        values = _matrix(self.samples(shares), 0, self.count)
        normal = values.T @ values + 1e-7 * len(shares) * self.bending
        inner, ends = slice(FIXED, -FIXED), np.r_[:FIXED, -FIXED:0]
        pull = (values.T @ path)[inner] - normal[inner][:, ends] @ controls[ends]
        controls[inner] = np.linalg.solve(normal[inner, inner], pull)
        return controls


@cache
def basis(pieces: int = 11) -> Basis:
    spans = np.array([END_SPAN, *np.ones(pieces - 2), END_SPAN])
    breaks = np.concatenate([[0.0], np.cumsum(spans)]) / spans.sum()
    knots = np.concatenate([np.zeros(3), breaks, np.ones(3)])
    powers = np.array([_powers(knots, piece + 3) for piece in range(pieces)])
    unbent = Basis(breaks, powers, np.zeros((pieces + 3, pieces + 3)))
    gauss = (breaks[:-1] + np.diff(breaks) * (0.5 + np.array([[-0.5], [0.5]]) / 3**0.5)).ravel()
    second = _matrix(unbent.samples(gauss), 2, pieces + 3)
    return Basis(breaks, powers, second.T @ (second * np.tile(np.diff(breaks) / 2, 2)[:, None]))


def _powers(knots: Array, span: int) -> Array:
    """De Boor's recursion on polynomials, for the piece that starts at `knots[span]`."""
    knots = knots - knots[span]
    functions = np.zeros((4, 5))  # power, function; a spare column of zeros ends the recursion
    functions[0, 3] = 1.0
    for degree in (1, 2, 3):
        lower, raised = functions.copy(), np.roll(functions, 1, axis=0)
        for k in range(3 - degree, 4):
            i = span - 3 + k
            rise, fall = knots[i + degree] - knots[i], knots[i + degree + 1] - knots[i + 1]
            left = (raised[:, k] - knots[i] * lower[:, k]) / (rise or 1.0)
            right = (knots[i + degree + 1] * lower[:, k + 1] - raised[:, k + 1]) / (fall or 1.0)
            functions[:, k] = left + right
    return functions[:, :4]


def _matrix(samples: np.ndarray, order: int, count: int) -> Array:
    matrix = np.zeros((len(samples), count))
    columns = samples["first"][:, None] + np.arange(4)
    np.put_along_axis(matrix, columns, samples["basis"][:, order], axis=1)
    return matrix
