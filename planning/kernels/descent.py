"""The best step for a swing under its linearised limits.

The model is convex and piecewise quadratic, so Newton's method with a line search ends in a
few rounds. Three control points at each end are fixed; the last unknown is the log duration.
"""

import math
from typing import Any

from native.kernel import kernel
from planning.kernels.layout import FIXED

BAND = 15  # a sample touches four control points of four joints
ROUNDS = 8


@kernel
def descend(swing: Any, rows: Any) -> None:
    """Fill a zeroed `step`, and `promised` with the fall in merit that the model expects of it."""
    last = 4 * (swing.count - 2 * FIXED)
    for index in range(swing.row_count):
        rows[index].now = rows[index].value
    swing.promised = 0.0
    for _ in range(ROUNDS):
        _smooth_terms(swing, last)
        for i in range(last + 1):
            swing.turn[i] = swing.push[i]
        _limit_terms(swing, rows, last)
        _solve(swing.matrix, swing.turn, last)
        fall = _advance(swing, rows, last)
        swing.promised += fall
        if fall < 0.01 * swing.promised:
            break


@kernel
def _smooth_terms(swing: Any, last: int) -> None:
    """The matrix, and in `push` the downhill slope, of duration, bending and damping."""
    for i in range(last + 1):
        for k in range(0 if i == last else max(0, i - BAND), i):
            swing.matrix[i, k] = 0.0
        swing.matrix[i, i] = swing.damping
        swing.push[i] = -swing.damping * swing.step[i]
    swing.push[last] -= 1.0
    for i in range(last):
        control, joint = FIXED + i // 4, i % 4
        for other in range(control - 3, control + 4):
            k, bending = 4 * (other - FIXED) + joint, swing.bending[control, other]
            moved = swing.step[k] if k >= 0 and k < last else 0.0
            swing.push[i] -= bending * (swing.controls[other, joint] + moved)
            if k >= 0 and k <= i:
                swing.matrix[i, k] += bending


@kernel
def _limit_terms(swing: Any, rows: Any, last: int) -> None:
    """Add the limits that are exceeded to the matrix, and to the downhill slope in `turn`."""
    for index in range(swing.row_count):
        row = rows[index]
        if row.now <= 0:
            continue
        base = 4 * (row.first - FIXED)
        begin, end = max(0, -base), min(16, last - base)
        for a in range(begin, end):
            weighted = row.weight * row.slope[a]
            swing.turn[base + a] -= weighted * row.now
            swing.matrix[last, base + a] += weighted * row.slope[16]
            for b in range(begin, a + 1):
                swing.matrix[base + a, base + b] += weighted * row.slope[b]
        swing.turn[last] -= row.weight * row.slope[16] * row.now
        swing.matrix[last, last] += row.weight * row.slope[16] * row.slope[16]


@kernel
def _solve(matrix: Any, vector: Any, last: int) -> None:
    """Cholesky's method, in place, for a band matrix with one full last row."""
    for i in range(last + 1):
        begin = 0 if i == last else max(0, i - BAND)
        for k in range(begin, i + 1):
            total = matrix[i, k]
            for j in range(begin if k == i else max(begin, k - BAND), k):
                total -= matrix[i, j] * matrix[k, j]
            matrix[i, k] = math.sqrt(max(total, 1e-12)) if k == i else total / matrix[k, k]
        for k in range(begin, i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
    for back in range(last + 1):
        i = last - back
        vector[i] /= matrix[i, i]
        for k in range(0 if i == last else max(0, i - BAND), i):
            vector[k] -= matrix[i, k] * vector[i]


@kernel
def _advance(swing: Any, rows: Any, last: int) -> float:
    """Move `step` along `turn` to the model's lowest point, and return how far the model fell."""
    slope = curvature = 0.0  # of the smooth terms
    for i in range(last + 1):
        slope -= swing.push[i] * swing.turn[i]
        curvature += swing.damping * swing.turn[i] * swing.turn[i]
    for i in range(last):
        for other in range(max(0, i // 4 - 3), min(last // 4, i // 4 + 4)):
            bending = swing.bending[FIXED + i // 4, FIXED + other]
            curvature += bending * swing.turn[i] * swing.turn[4 * other + i % 4]
    for index in range(swing.row_count):
        row = rows[index]
        base, rate = 4 * (row.first - FIXED), row.slope[16] * swing.turn[last]
        for a in range(max(0, -base), min(16, last - base)):
            rate += row.slope[a] * swing.turn[base + a]
        row.rate = rate
    length = 1.0
    for _ in range(10):
        first, second = slope + curvature * length, curvature
        for index in range(swing.row_count):
            row = rows[index]
            excess = row.now + length * row.rate
            if excess > 0:
                first += row.weight * excess * row.rate
                second += row.weight * row.rate * row.rate
        change = first / (second + 1e-18)
        length = max(length - change, length / 10)
        if abs(change) < 0.02 * length:
            break
    fall = -length * (slope + curvature * length / 2)
    for index in range(swing.row_count):
        row = rows[index]
        before = max(row.now, 0.0)
        row.now += length * row.rate
        after = max(row.now, 0.0)
        fall += row.weight * (before * before - after * after) / 2
    for i in range(last + 1):
        swing.step[i] += length * swing.turn[i]
    return fall
