"""Tuning for the camera's own calibration, and for the checks on its pictures."""

from math import radians
from typing import Final


class Edges:
    BAND_ROWS: Final = 8  # averaged against noise; an edge keeps to its expected slope over so few
    FEWEST_BANDS: Final = 14  # a shorter stretch of edge says too little of its direction
    REACH_PX: Final = 28  # searched to each side: a camera 3 degrees askew, and a degree more
    FAINTEST: Final = 3.0  # grey levels across two pixels; a band's noise is less
    PLAIN: Final = 10.0  # more contrast counts for little, or a twig would outvote the pole
    CANDIDATES: Final = 6  # on each side, as the grain and the other edge are candidates too
    GATES_PX: Final = 2.0, 1.2, 1.0  # within which a band's peak belongs to a line, as it is fitted
    LEAST_SUPPORT: Final = 0.25  # clutter lines up by chance over less of the pole than this
    LEAST_SCATTER_PX: Final = 0.1  # of a peak's place, from interpolation alone
    # Blur moves a whole edge in or out by about this: more if it is round, and so shades off.
    SQUARE_BIAS_PX: Final = 0.15
    ROUND_BIAS_PX: Final = 0.4
    # Between pairs of lines that are seen alike, the one nearer to what was expected is chosen.
    USUAL_AIM_RAD: Final = radians(2.5)
    USUAL_SIZE: Final = 0.05
    SURPRISE_COST: Final = 0.04
    WORST_AIM_RAD: Final = radians(7)  # twice that of an ordinary build
    WORST_SIZE: Final = 0.2  # beyond it, the pole or the lens is not the one that was described
    VAGUEST_RAD: Final = radians(1.2)  # a vaguer aim would misplace an obstacle by centimetres


class Aim:
    """Standard deviations of the camera's aim on the pole, before the pole has shown it."""

    DRIFT_RAD: Final = radians(0.2)  # of g1's accelerometer, since the mount was measured
    UNMEASURED_RAD: Final = radians(2.5)  # an ordinary build is up to 3 degrees out
    OUTLYING: Final = 2.0  # standard deviations from the other views, past which one counts as less
    KNOCKED_RAD: Final = radians(4)  # the edges are never so far from a mount that was measured


class SelfCalibration:
    TRACKED_PX: Final = 640  # larger pictures are reduced to this; pixels below are of that size
    SPACING_PX: Final = 36  # up to two hundred corners to a picture; more only cost time
    WINDOW_PX: Final = 13, 13  # in a larger one, a corner drifts as its surroundings change scale
    BORDER_PX: Final = 10  # so that the window stays inside the picture
    FAINTEST_CORNER: Final = 3e-5  # OpenCV's least eigenvalue; a blank wall's noise gives less
    RETURN_PX: Final = 0.7  # a corner that is followed back farther from its start has slipped
    SHORTEST_TRACK: Final = 4  # sightings; its distance alone would explain two
    FEWEST_SIGHTINGS: Final = 300  # ten corners to a picture
    LEAST_TURN_RAD: Final = radians(2.5)  # a smaller one is lost in the IMU's noise
    LEAST_ZOOM: Final = 0.25  # no lens is this much wider than stated: the picture is not moving
    CORNER_PX: Final = 1.0  # a corner's error, allowing for its drift from picture to picture
    SHARED_ERROR: Final = 1.5  # corners drift alike, so the aim is this much worse than it seems
    OUTLYING: Final = 0.7  # of that, past which a sighting counts for less
    GATES_PX: Final = 2.5, 2.5  # after each round; where near hides far, a corner is no one thing
    # How far a camera may be from the robot file's, as standard deviations: the logarithm of the
    # focal length, the centre as a share of the picture, k1, k2, aim, skew, and place in metres.
    SPREADS: Final = 0.5, 0.015, 0.015, 0.15, 0.08, *[radians(3)] * 3, 0.002, 0.002
    POSE: Final = 0.0008, 0.0008, radians(0.25)  # of g1's x, y and heading, by accelerometers
    # A fit that is any worse would misplace an obstacle by more than the room that plans keep.
    WORST_ERROR_PX: Final = 1.0
    WORST_FOCAL_DOUBT: Final = 0.02
    WORST_AIM_DOUBT_RAD: Final = radians(1)


class Liveness:
    THUMBNAIL_PX: Final = 80, 60  # each pixel averages enough of a frame's to lose their noise
    LEAST_DETAIL: Final = 10  # grey levels between neighbours; noise and vignetting give less
    LEAST_CHANGE: Final = 8  # grey levels, somewhere; noise added to a frozen picture gives less
    TURN_RAD: Final = radians(10)  # which moves any picture by ten of those pixels
    REMEMBERED: Final = 3  # headings, so that one from mid-swing is still there on landing


class Quality:
    BLURRED_PX: Final = 2.6  # a standard deviation; the networks have learnt from up to 1.6
    PROBE_PX: Final = 3.0  # more blur of this size takes less from an edge that is blurred already
    LEAST_STEP: Final = 1.5  # grey levels for each pixel, after that, for an edge to be judged
    SHARPEST: Final = 0.25  # the quantile of the edges that counts, as shading is always soft
    WHITE: Final = 250
    MOST_WHITE: Final = 0.6  # of a picture; a lamp or the sun fills far less
    PALEST: Final = 170  # a picture with nothing darker is veiled by glare or mist


class Frames:
    STALE_S: Final = 0.4  # an older frame is dropped: a backlog no longer shows what is there
    LOST_S: Final = 3.5  # with no fresh frame, the camera is dead; a backlog clears sooner
    # A robot whose bodies turn less than this, in this time, is at rest: servos hunt by less.
    STEADY_RAD: Final = radians(0.7)
    STEADY_S: Final = 0.12
    SWINGING_RAD: Final = radians(1.8)  # in that time; beyond it, frames are blurred
    PATIENCE_S: Final = 1.5  # after a swing, for a view
    TIMING_S: Final = 3.0  # and for an obstacle's speed to be settled
    TIMED_RANGE_M: Final = 0.6  # from farther off, a second's sliding is lost in a pixel or two
    TIMED_M_S: Final = 0.003  # the doubt of its speed, at which it has been watched for long enough
    # Between scans: while an obstacle is being timed, while one slides, and otherwise.
    TIMING_PERIOD_S: Final = 0.12
    TRACKING_PERIOD_S: Final = 0.4
    IDLE_PERIOD_S: Final = 2.0
