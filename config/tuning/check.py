"""Tuning for `pcrobot check`: how much to plan, what a move takes, and what a grip bears."""

from typing import Final


class Sampling:
    """A long climb is planned in part, so that the answer comes within seconds."""

    GLANCE_M: Final = 0.22  # past the upper grip: enough for each gripper to hold through a swing
    TIMED_M: Final = 2.0  # over which each swing is timed as it would be played
    TIMED_OBSTACLES: Final = 4
    ROUTED_M: Final = 12.0  # over which a route is found; beyond it, each obstacle must only fit
    ROUTED_OBSTACLES: Final = 16
    STRONGER: Final = 1.25, 2.5  # servos tried, to tell weakness from size


class Timing:
    """What the plan does not show, from simulated climbs."""

    SETTLING_S: Final = 0.16  # for a gripper to come to rest on its seat, and be corrected
    LINK_S: Final = 0.15  # of each move, waiting for the spine to play out each of its paths


class Jaws:
    LETS_GO_AT: Final = 2.0  # times a grip margin that was not measured, which is a cautious figure
    PULLED_AT_M: Final = 0.2  # between the grips, when the grip margin is measured


class Limits:
    STEEPEST_DEG: Final = 30.0
    SIDEWAYS_DEG: Final = 15.0  # on a pole with corners
    COMFORTABLE: Final = 1.1  # times what is needed; less is marginal
    GRIP: Final = 1.2, 0.95  # comfortable and hopeless: it is known only to about a tenth
    LEAST_PROOF: Final = 0.8  # of a swing's load: the swing that is flown may be a lighter one
