"""Tuning for a climb by camera: what must have been seen, and where to look from."""

from math import radians
from typing import Final


class Sight:
    MOST_RISK: Final = 0.008  # of a fitting that is not on the map, under a landing at full speed
    MOST_FELT_RISK: Final = 0.5  # and under a slow one, if there is any choice; unseen, it is 0.2
    FOOTPRINT_M: Final = -0.05, 0.02  # the pole that a gripper covers, from its grip point
    SWEPT_M: Final = -0.05, 0.085  # and that it sweeps low over as it lands
    RETREAT_M: Final = 0.25  # below its start, about a stride, to make room for a look
    POLE_END_M: Final = 0.03  # the pole's last rows run into the background, and are never judged
    WORTH_SEEING_M: Final = 0.012  # of pole that may be bare, for one more look
    FAR_M: Final = 0.33  # above the robot; there will be a better view before it matters
    LOOKING_OVER_M: Final = 0.45  # above g2, beyond which an obstacle's top cannot be seen over
    SAME_VIEW_M: Final = 0.04  # a view this near to one that has been tried adds nothing
    M_PER_RAD: Final = 0.02  # of pole seen, that pays for turning the joints farther
    FARTHEST_BEARING_RAD: Final = radians(-28), radians(6)  # of a picture that g1 is held out for


class Looks:
    GRID: Final = 9, 23  # angles of each joint, with g1 and with g2 holding
    SPARE_RAD: Final = radians(6)  # from a joint's limit, so that its sag can still be made up
    OFF_POLE_M: Final = 0.09  # so that open jaws clear a bolt that has not been made out
    MOST_TORQUE: Final = 0.63  # of stall; a look may last, and a warm servo is weaker
    SWING_S: Final = 2.0  # to get there, at the fast pace
    STAY_S: Final = 1.0  # until it has been decided what to do next
    THINKING_S: Final = 3.0  # for a way past what slides, on a Pi 4
    # Where g2 holds, below what g1 must keep under, and below what it can swing over.
    BY_WALL_M: Final = 0.16, 0.09
    BY_FITTING_M: Final = 0.07, 0.025
