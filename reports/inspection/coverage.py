"""Which stretches of a pole were examined, and why the others were not."""

import itertools
import math

from reports.inspection.record import Inspection

LEAST_MM = 5  # a shorter gap is a seam between two views
SHADOW_MM = 300  # the most that a fitting hides, above and below it

Stretch = tuple[float, float, str]


def stretches(inspection: Inspection) -> list[Stretch]:
    """The whole pole from its foot, each part with why it was not seen, or ""."""
    seen, length = inspection.seen_mm, inspection.pole.length_mm
    if seen is None:
        return []
    covered = [inspection.lowest_mm or 0.0, inspection.highest_mm, *itertools.chain(*seen)]
    ends = sorted({0.0, length, *covered})
    parts: list[Stretch] = []
    for low, high in itertools.pairwise(end for end in ends if 0 <= end <= length):
        is_seen = any(first <= low < last for first, last in seen)
        why = "" if is_seen else _why_unseen(inspection, low, high, covered)
        if parts and (why == parts[-1][2] or high - low < LEAST_MM):
            low, _, why = parts.pop()
        elif parts and parts[-1][1] < LEAST_MM:
            low, _, _ = parts.pop()
        parts.append((low, high, why))
    return parts


def unphotographed_mm(inspection: Inspection) -> list[float]:
    """The heights at which a photograph was asked for, and none shows."""
    shown = [photo.shows_mm for photo in inspection.photos if photo.shows_mm]
    marks = set()
    for flight in inspection.flights.values():
        if every := flight.photo_every_mm:
            first, end = (math.ceil(mm / every) for mm in (flight.lowest_mm, flight.highest_mm))
            marks |= {number * every for number in range(first, end)}
    return sorted(mm for mm in marks if not any(low <= mm <= high for low, high in shown))


def _why_unseen(inspection: Inspection, low: float, high: float, covered: list[float]) -> str:
    if high <= min(covered):
        return "The robot did not go this low"
    if low >= max(covered):
        return "The robot did not go this high"
    for number, found in enumerate(inspection.obstacles, 1):
        if found.bottom_mm - SHADOW_MM < low and high < found.bottom_mm + SHADOW_MM:
            return f"Hidden by obstacle {number}, or by the robot"
    if any(flight.camera_trouble for flight in inspection.flights.values()):
        return "The camera had failed"
    return "The camera had no clear view"
