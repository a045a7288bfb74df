"""An obstacle's width from one picture, taken from below with g1 on the pole."""

from dataclasses import dataclass

import cv2
import numpy as np

from vision import cues
from vision.lens import MIDDLE_COLUMN, ROWS, Image, Lens, Viewpoint

SIDE_M = 0.1  # its two sides are looked for this far from the plane of motion
SIDE_EDGE = 0.65  # the ridge strength at which a row counts for a side rather than against
SUREST = 0.5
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
    plane = cues.sample(picture, np.outer(scale / scale[rows[0]], columns))
    change = cues.contrast(np.asarray(cv2.blur(plane, (1, 7)), np.float32), True)[rows]
    across = np.maximum(change[:, 1:], change[:, :-1]) + cues.NOISE_FLOOR
    strength = np.log(across / cv2.blur(across, (19, 1)))
    runs = np.cumsum(np.clip(strength - SIDE_EDGE, -SUREST, SUREST), axis=0)
    left, right = runs[:, : reach - 3], runs[:, reach + 3 :]
    sides = left.max(axis=1) + right.max(axis=1)
    # An end must span the sides, so it is judged between the two that lead up to it.
    along = np.log(
        cues.contrast(np.asarray(cv2.blur(plane, (3, 1)), np.float32), False) + cues.NOISE_FLOOR
    )
    totals = np.cumsum(along - cv2.blur(along, (1, 21)), axis=1)[rows]
    every, first, last = np.arange(len(rows)), left.argmax(axis=1), right.argmax(axis=1) + reach + 3
    ends = np.clip((totals[every, last] - totals[every, first]) / (last - first), 0, 1)
    ends[:3], ends[-1] = 0.0, 0.5
    end = int(np.argmax(sides + END_WEIGHT * ends))
    return Underside(float(out[rows[end]]), end == len(rows) - 1) if sides[end] > 0 else None
