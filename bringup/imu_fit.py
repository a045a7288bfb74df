"""Calibrate the IMUs from six poses of the robot, tied straight."""

from collections.abc import Sequence

import numpy as np

from bringup.bench import Rest
from bringup.findings import Finding, Refusal
from config.calibration import ImuCalibration
from config.robot import BODIES
from controller.links.imu import GRAVITY
from planning.motion import Array

# Which way is up, in g1's axes, and how to say so. g1's battery is on its +v side.
POSES = {
    "lay it on the table with the battery on top": (0, 1, 0),
    "roll it over, with the battery underneath": (0, -1, 0),
    "lay it with g1 to your right and the battery away from you": (0, 0, 1),
    "roll it over, with g1 to your right and the battery toward you": (0, 0, -1),
    "stand it against a wall with g1 at the top": (1, 0, 0),
    "stand it against the wall with g1 at the bottom": (-1, 0, 0),
}
# With the chain straight, every other body points the opposite way to g1.
_FROM_G1 = np.array([(1, 1, 1), *[(-1, -1, 1)] * 4])
NEAR_POSE_G = 0.55  # the next pose is 1.4 away, and a poor chip's offset 0.4
WORST_MISFIT_G = 0.04  # about 2 degrees of error in a pose
WORST_RESPONSE_ERROR = 0.15


def astray(rest: Rest, up: Sequence[int]) -> list[str]:
    """The bodies whose uncalibrated IMUs do not show this pose."""
    errors = np.linalg.norm(rest.accel / GRAVITY - _FROM_G1 * up, axis=1)
    return [name for name, error in zip(BODIES, errors, strict=True) if error > NEAR_POSE_G]


def fit_imus(rests: Sequence[Rest]) -> dict[str, ImuCalibration]:
    """From uncalibrated readings in each of POSES."""
    readings = np.array([rest.accel for rest in rests]) / GRAVITY
    biases = np.degrees(np.mean([rest.gyro for rest in rests], axis=0))
    ups = np.array(list(POSES.values()))
    return {
        name: _fit(name, ups * _FROM_G1[body], readings[:, body], biases[body])
        for body, name in enumerate(BODIES)
    }


def _fit(name: str, ups: Array, readings: Array, gyro_bias: Array) -> ImuCalibration:
    """A reading is response @ up + offset."""
    response = (ups.T @ readings / 2).T
    # A tilted pose leaks into the other axes but hardly changes the one that points up, so each
    # offset comes from its own two poses.
    offset = (abs(ups) * readings).sum(axis=0) / 2
    misfit = abs(ups @ response.T + offset - readings).max()
    if misfit > WORST_MISFIT_G or abs(response - np.eye(3)).max() > WORST_RESPONSE_ERROR:
        problem = f"the six poses do not agree for the IMU on {name}, so nothing was saved"
        fix = "check that it sits square and tight, the table is level and the robot stays straight"
        raise Refusal([Finding("imu-poses", (name,), problem, fix)])
    gain = np.diag(response)
    return ImuCalibration(
        accel_offset_g=offset.tolist(),
        accel_gain=gain.tolist(),
        gyro_bias_deg_s=gyro_bias.tolist(),
        accel_axes=np.linalg.inv(response / gain[:, None]).tolist(),
    )
