"""Convex hulls of obstacles, and exact convex pieces of concave ones."""

from collections.abc import Sequence

from planning.problem import Point

Polygon = tuple[Point, ...]
_FLAT = 1e-12  # m², under which three corners lie in line


def turn(a: Point, b: Point, c: Point) -> float:
    """Twice the area of a triangle, positive if its corners run anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def hull(points: Sequence[Point]) -> Polygon:
    """The paper's K: the convex hull, anticlockwise."""
    ordered, corners = sorted(set(points)), []
    for sweep in (ordered, ordered[::-1]):
        side: list[Point] = []
        for point in sweep:
            while len(side) > 1 and turn(side[-2], side[-1], point) <= _FLAT:
                side.pop()
            side.append(point)
        corners += side[:-1]
    return tuple(corners)


def pieces(outline: Polygon, most_corners: int) -> list[Polygon]:
    """Anticlockwise convex polygons that together make up a simple polygon.

    Ears are clipped off, and each joins the ones beside it while the result stays convex.
    """
    ring = list(outline)
    if sum(turn(ring[0], a, b) for a, b in _edges(outline)) < 0:
        ring.reverse()
    by_edge: dict[tuple[Point, Point], Polygon] = {}
    at = tried = 0
    while len(ring) > 2 and tried < len(ring):
        at %= len(ring)
        ear = ring[at - 1], ring[at], ring[(at + 1) % len(ring)]
        flat = abs(turn(*ear)) <= _FLAT
        if flat or (turn(*ear) > 0 and not any(_is_within(point, ear) for point in ring)):
            if not flat:
                _join(ear, by_edge, most_corners)
            del ring[at]
            tried = 0
        else:
            at, tried = at + 1, tried + 1
    found = list(dict.fromkeys(by_edge.values()))
    if len(ring) > 2:  # an outline that touches itself has no ear left; its hull errs safely
        found += pieces(hull(ring), most_corners)
    return found


def _edges(polygon: Polygon) -> list[tuple[Point, Point]]:
    return list(zip(polygon, polygon[1:] + polygon[:1], strict=True))


def _is_within(point: Point, triangle: Polygon) -> bool:
    a, b, c = triangle
    inside = turn(a, b, point) >= 0 and turn(b, c, point) >= 0 and turn(c, a, point) >= 0
    return inside and point not in triangle


def _join(piece: Polygon, by_edge: dict[tuple[Point, Point], Polygon], most_corners: int) -> None:
    for a, b in _edges(piece):
        neighbour = by_edge.get((b, a), ())
        both = hull(piece + neighbour)
        if neighbour and len(both) == len(piece) + len(neighbour) - 2 <= most_corners:
            for edge in _edges(neighbour):
                by_edge.pop(edge, None)
            piece = both
    by_edge.update(dict.fromkeys(_edges(piece), piece))
