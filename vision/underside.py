"""An obstacle's width from one picture, taken from below with g1 on the pole."""

from dataclasses import dataclass

import numpy as np

from vision import cues
from vision.lens import MIDDLE_COLUMN, ROWS, Image, Lens, Viewpoint

SIDE_M = 0.1  # its two sides are looked for this far from the plane of motion
SIDE_EDGE = 0.65  # the ridge strength at which a row counts for a side rather than against
END_WEIGHT = 20.0  # of an edge across the end, in rows of side


@dataclass(frozen=True)
class Underside:
    width: float  # out from the pole
    cut_off: bool  # it runs out of the picture, so it is at least that wide


def measure_underside(lens: Lens, picture: Image, view: Viewpoint, foot: float) -> Underside | None:
    """Follow the two sides of a level underside at `foot` outward, until both end at one edge.

    Any of the outer face that shows beyond the underside is counted, so this errs wide.
    """
    angles = lens.angle(np.arange(ROWS))
    bearings, distance = view.axis + angles, foot - view.x
    out = view.y + distance * np.tan(bearings)
    rows = np.flatnonzero((out > 0) & lens.rows_in_frame)[::-1]
    if distance <= 0 or len(rows) < 3:
        return None
    scale = lens.focal * np.cos(bearings) / (distance * np.cos(angles))  # pixels to the metre
    reach = int(min(SIDE_M * scale[rows[0]], MIDDLE_COLUMN))
    columns = np.arange(-reach, reach + 1)
    strength = cues.ridges(cues.sample(picture, np.outer(scale / scale[rows[0]], columns)))[rows]
    strength = np.maximum(strength[:, 1:], strength[:, :-1])
    runs = np.cumsum(np.clip(strength - SIDE_EDGE, -0.6, 0.6), axis=0)
    sides = runs[:, : reach - 3].max(axis=1) + runs[:, reach + 3 :].max(axis=1)
    band = np.outer(scale * 0.015, np.linspace(-1, 1, cues.BAND_SAMPLES))
    ends = np.clip(cues.crosswise(cues.sample(picture, band))[rows], 0, 1)
    ends[:3], ends[-1] = 0.0, 0.6
    last = int(np.argmax(sides + END_WEIGHT * ends))
    return Underside(float(out[rows[last]]), last == len(rows) - 1) if sides[last] > 0 else None
