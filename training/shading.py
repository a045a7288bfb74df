"""Trace rays at solids on a pole, with cast shadows, dim corners, highlights and reflections.

A solid is a row of numbers: its form, centre, half sizes, axes and material. The first is the pole.
A material is a colour, the depth of its pattern, how metallic and how glossy it is.
"""

import math

import numpy as np
from numba import njit
from solids import BALL, BOX, CYLINDER, HEXAGON

FAR = 1e6
SKIN_FROM_MM = -120  # where the pole's picture begins; it has a row for each millimetre
SAMPLES = np.array([(-0.33, 0.0), (0.0, 0.33), (0.33, -0.33)])  # within a pixel
SPREAD = np.array([(1.0, -0.5, -0.5), (-0.5, 1.0, -0.5), (-0.5, -0.5, 1.0)])  # of their light
compiled = njit(cache=True, fastmath=True, error_model="numpy")


@compiled
def _dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _along(start, way, length):
    return start[0] + length * way[0], start[1] + length * way[1], start[2] + length * way[2]


@compiled
def _unit(way):
    return _along((0.0, 0.0, 0.0), way, 1 / math.sqrt(_dot(way, way) + 1e-12))


@compiled
def _own(solids, n, way):
    """`way` in the frame where solid `n` is of unit size."""
    return (
        (solids[n, 7] * way[0] + solids[n, 10] * way[1] + solids[n, 13] * way[2]) / solids[n, 4],
        (solids[n, 8] * way[0] + solids[n, 11] * way[1] + solids[n, 14] * way[2]) / solids[n, 5],
        (solids[n, 9] * way[0] + solids[n, 12] * way[1] + solids[n, 15] * way[2]) / solids[n, 6],
    )


@compiled
def _place(solids, n, at):
    return _own(solids, n, (at[0] - solids[n, 1], at[1] - solids[n, 2], at[2] - solids[n, 3]))


@compiled
def _slab(span, normal, start, way):
    """Narrow a ray's span (enters, leaves, normal) to where it is within 1 of a plane."""
    at, rate = _dot(normal, start), 1 / (_dot(normal, way) + 1e-12)
    enters, leaves = -at * rate - abs(rate), min(span[1], -at * rate + abs(rate))
    return (enters, leaves, normal) if enters > span[0] else (span[0], leaves, span[2])


@compiled
def _meet(solids, n, origin, ray):
    """The distance to solid `n`, and its normal there in its own frame."""
    start, way, form = _place(solids, n, origin), _own(solids, n, ray), solids[n, 0]
    span = -FAR, FAR, (0.0, 0.0, 1.0)
    if form in (CYLINDER, BALL):
        ball = 1.0 if form == BALL else 0.0
        p, d = (start[0], start[1], start[2] * ball), (way[0], way[1], way[2] * ball)
        a, b = _dot(d, d) + 1e-15, _dot(p, d)
        square = b * b - a * (_dot(p, p) - 1)
        if square < 0:
            return FAR, span[2]
        enters = (-b - math.sqrt(square)) / a
        span = enters, -2 * b / a - enters, _along(p, d, enters)
    else:
        span = _slab(span, (1.0, 0.0, 0.0), start, way)
    if form == BOX:
        span = _slab(span, (0.0, 1.0, 0.0), start, way)
    if form == HEXAGON:
        span = _slab(_slab(span, (0.5, 0.866, 0.0), start, way), (-0.5, 0.866, 0.0), start, way)
    span = _slab(span, (0.0, 0.0, 1.0), start, way)
    return (span[0] if 0.01 < span[0] < span[1] else FAR), span[2]


@compiled
def _first(solids, origin, ray, with_pole):
    """The nearest solid, its distance and its normal. The last row only bounds the others."""
    met, nearest, normal = -1, FAR, (0.0, 0.0, 1.0)
    bounds = len(solids) - 1
    start, way = _place(solids, bounds, origin), _own(solids, bounds, ray)
    span = _slab((0.0, FAR, normal), (1.0, 0.0, 0.0), start, way)
    span = _slab(_slab(span, (0.0, 1.0, 0.0), start, way), (0.0, 0.0, 1.0), start, way)
    for n in range(0 if with_pole else 1, bounds if span[0] < span[1] else 1):
        reach, facing = _meet(solids, n, origin, ray)
        if reach < nearest:
            met, nearest, normal = n, reach, facing
    return met, nearest, normal


@compiled
def _normal(solids, n, own, ray):
    a, b, c = own[0] / solids[n, 4], own[1] / solids[n, 5], own[2] / solids[n, 6]
    way = (
        solids[n, 7] * a + solids[n, 8] * b + solids[n, 9] * c,
        solids[n, 10] * a + solids[n, 11] * b + solids[n, 12] * c,
        solids[n, 13] * a + solids[n, 14] * b + solids[n, 15] * c,
    )
    return _unit(way if _dot(way, ray) < 0 else (-way[0], -way[1], -way[2]))


@compiled
def _openness(solids, met, at, normal):
    """How much of the sky is seen, judged by how near other solids are to a point just above."""
    above, seen = _along(at, normal, 4.0), 1.0
    for n in range(len(solids) - 1):
        if n != met and not (n == 0 and at[1] > 25):
            x, y, z = _place(solids, n, above)
            a, b = (abs(x) - 1) * solids[n, 4], (abs(y) - 1) * solids[n, 5]
            if solids[n, 0] != BOX:
                a = b = (math.sqrt(x * x + y * y) - 1) * solids[n, 4]
            gap = max(a, b, (abs(z) - 1) * solids[n, 6], 0.0)
            size = 0.2 * (solids[n, 4] + solids[n, 5] + min(solids[n, 6], 20))
            seen = min(seen, 1 - (size / (size + gap)) ** 2)
    return seen


@compiled
def _sky(sky, way):
    return int(15.9 + 15.9 * way[0]), int(15.9 + 10 * way[2] + 5.9 * way[1])


@compiled
def trace(image, eye, bearings, asides, solids, materials, skin, pattern, sky, light):
    """Draw over `image`, and return each row's share of rays that met anything but the pole.

    `asides` has each row's middle, column width and height, as angles. `light` is the sun's
    direction, strength and softness, the dimness of corners, and a far shadow's slopes and ends.
    """
    rows, columns = image.shape[:2]
    covered = np.zeros(rows)
    origin, sun = (eye[0], eye[1], eye[2]), (light[0], light[1], light[2])
    behind = image.copy()
    for row in range(rows):
        for k in range(len(SAMPLES)):
            bearing = bearings[row] + asides[row, 2] * SAMPLES[k, 0]
            cos, sin = math.cos(bearing), math.sin(bearing)
            spread = SPREAD[k, 0], SPREAD[k, 1], SPREAD[k, 2]
            lamp = _unit(_along(sun, spread, light[4]))
            for column in range(columns):
                aside = asides[row, 0] + asides[row, 1] * (
                    column + 0.5 - columns / 2 + SAMPLES[k, 1]
                )
                ray = cos, sin, aside
                met, reach, own = _first(solids, origin, ray, True)
                if met < 0:
                    continue
                covered[row] += (met > 0) / len(SAMPLES)
                at, normal = _along(origin, ray, reach), _normal(solids, met, own, ray)
                kind, ray = int(solids[met, 16]), _unit(ray)
                mirror = _along(ray, normal, -2 * _dot(ray, normal))
                lit = max(_dot(normal, lamp), 0.0) * light[3]
                if lit > 0 and _first(solids, at, lamp, met > 0)[0] >= 0:
                    lit = 0.0
                shade = at[0] + light[6] * at[2] + light[9] * at[1]
                lit *= min(max(max(light[7] - shade, shade - light[8]) / (20 * light[4]), 0.0), 1.0)
                seen = 1 - light[5] * (1 - _openness(solids, met, at, normal))
                metal, gloss = materials[kind, 4], materials[kind, 5]
                glint = lit * gloss * 8 / (1 + 60 * gloss * (1 - _dot(mirror, lamp))) ** 2
                sheen = gloss * (0.05 + 0.7 * (1 + _dot(ray, normal)) ** 5)
                rough = _unit(_along(mirror, spread, 0.25 * (1 - gloss)))
                other = _first(solids, at, rough, False)[0] if metal + sheen > 0.08 else -1
                (u, v), (i, j) = _sky(sky, rough), _sky(sky, normal)
                if met == 0:
                    down = int(at[0] - SKIN_FROM_MM) % len(skin)
                    across = int(32 + 1.2 * at[2] * (1 - 0.02 * at[1])) % 64
                else:
                    down, across = int(at[0] + at[1] + 512) % 128, int(at[2] + 512) % 128
                for c in range(3):
                    if met == 0:
                        albedo = skin[down, across, c]
                    else:
                        albedo = materials[kind, c] * (
                            1 + materials[kind, 3] * pattern[down, across, c]
                        )
                    mirrored = sky[0, u, v, c] * seen
                    if other >= 0:
                        mirrored = 0.6 * materials[int(solids[other, 16]), c]
                    diffuse = sky[1, i, j, c] * seen + lit
                    shown = albedo * (diffuse + metal * (mirrored + glint - diffuse))
                    shown += sheen * mirrored + 0.1 * glint
                    image[row, column, c] += (shown - behind[row, column, c]) / len(SAMPLES)
    return covered
