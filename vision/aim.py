"""The camera's aim on this climb: its calibration, corrected by what the pole has shown."""

import math
from collections.abc import Sequence

import numpy as np

from config.tuning.vision import Aim
from vision.expected import Setup


def aim_error(setup: Setup, shown: Sequence[tuple[float, float]]) -> float:
    """The camera's true axis less its calibration's, from each pose's value and doubt."""
    errors, doubts = np.transpose(shown)
    middle = errors[(abs(errors[:, None] - errors) @ doubts**-2).argmin()]
    weights = doubts**-2 / (1 + ((errors - middle) / (Aim.OUTLYING * doubts)) ** 2)
    seen = float(np.average(errors, weights=weights))
    scatter = np.average((errors - seen) ** 2, weights=doubts**-2)
    least = max(0.0, abs(seen) - doubts.min())  # a pole's shading can mislead every view alike
    if is_knocked(setup, least) and scatter < (seen / 4) ** 2:
        return seen
    # Every view is of one pole in one light, so many are little surer than the best.
    variance = max(1 / weights.sum(), doubts.min() ** 2 / 2, scatter)
    prior = Aim.UNMEASURED_RAD**2
    if mount := setup.lens.calibration.mount:
        prior = math.radians(mount.aim_doubt_deg) ** 2 + Aim.DRIFT_RAD**2
    return float(seen * prior / (prior + variance))


def is_knocked(setup: Setup, error: float) -> bool:
    """Whether the camera is no longer as it was measured, so that its lens is in doubt too."""
    return setup.lens.calibration.mount is not None and abs(error) > Aim.KNOCKED_RAD
