"""Watches that each joint keeps to its path, and learns from how it does."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from config.tuning.control import Headings, Landing, Learning, Tracking
from controller.estimate import Estimator
from controller.feedforward import Feedforward
from controller.links.messages import TICK_S
from controller.setpoints import JOINTS
from native.kernel import kernel, record
from native.library import bind
from planning.loads import joint_torques
from planning.motion import Array

BETWEEN_ROWS = 3  # times at which the path is compared, from one row to the next

# What one row of a path asks of the joints, and how far they may stray.
ROW = record(angles=(float, 4), speeds=(float, 4), allowed=(float, 4), stalled_after=(float, 4))
WATCH = record(
    compliance=(float, 4), nudge=(float, 4), tempo=float, owed=(float, 4), ahead=(float, 4)
)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A path of setpoints, with what the model says of each row."""

    path: Array
    speeds: Array
    torques: Array
    loads: Array  # the share of each servo's torque-speed line
    trims: Array  # filled in as each row is sent
    lag_rows: int  # from sending a row to the joints reaching it


class Tracker:
    """One is made for each trajectory."""

    def __init__(
        self, trajectory: Trajectory, estimator: Estimator, feedforward: Feedforward
    ) -> None:
        self._trajectory, self._estimator, self._feedforward = trajectory, estimator, feedforward
        doubts = feedforward.doubt(trajectory.torques, trajectory.speeds)
        doubts = _recent_peak(doubts, Tracking.RINGING_ROWS)
        # Near the end of its travel, a servo cannot be sent as far ahead as its load and trim need.
        leads = feedforward.lead(trajectory.torques, trajectory.speeds)
        sent = trajectory.path[:, JOINTS] + leads - estimator.model.experience.horns
        clipped = abs(sent) + Learning.LARGEST_TRIM_RAD - estimator.model.command_limit
        clipped = _recent_peak(clipped.clip(0), Tracking.RINGING_ROWS // 2)
        asked = trajectory.path[:, JOINTS], trajectory.torques, trajectory.speeds, clipped == 0
        self._asked = np.stack(asked, axis=-1).tolist()
        lost = estimator.model.lost_motion(trajectory.torques) - Tracking.STALLED_RAD
        lost = Tracking.LOST_MOTION_SHARE * lost.clip(0)
        rows, watch = np.zeros(len(doubts), ROW), np.zeros((), WATCH)
        rows["angles"], rows["speeds"] = trajectory.path[:, JOINTS], trajectory.speeds
        rows["allowed"] = Tracking.OFF_PATH_RAD + doubts + clipped
        rows["stalled_after"] = Tracking.STALLED_RAD + lost + clipped
        watch["compliance"] = estimator.model.each("compliance")
        self._nudge, self._tempo = watch["nudge"], watch["tempo"]
        self._laggard = bind(_laggard, watch, rows, estimator.pose)

    @staticmethod
    def load_kernels(estimator: Estimator) -> None:
        """Do it before the loop starts, since the first time they may have to be compiled."""
        joint_torques(estimator.model.seated, 0, *np.zeros((3, 4)))
        bind(_laggard, np.zeros((), WATCH), np.zeros(0, ROW), estimator.pose)

    def laggard(
        self, played: int, nudge: Array, braking: bool, lenient: bool, tempo: float
    ) -> int | None:
        """The joint that is not following, if any. Call it once for each tick.

        If `lenient`, a joint that keeps turning may trail its path by twice as much. A late
        computer may play the path at only this `tempo`.
        """
        row = played - self._trajectory.lag_rows
        if row < Tracking.TIMING_ROWS:
            return None
        landing = played >= len(self._trajectory.path) - 1  # the bump throws the estimate
        slack = math.inf if landing else 1 + lenient
        shaking = Tracking.SWAYING_NM_S_PER_M * self._estimator.pole.sway_speed
        self._nudge[:], self._tempo[...] = nudge, tempo
        if (joint := self._laggard(row, slack, shaking, braking)) >= 0:
            return joint
        if not braking:
            self._learn(row, nudge)
        return None

    def _learn(self, row: int, nudge: Array) -> None:
        estimator, trajectory = self._estimator, self._trajectory
        if row <= Tracking.BLEND_ROWS or estimator.free_grip()[1] <= Landing.LIFT_M:
            return
        strays = (estimator.angles - trajectory.trims[row] - nudge).tolist()
        for joint, (angle, torque, speed, is_free) in enumerate(self._asked[row]):
            is_telling = is_free and estimator.measured_joints.item(joint)
            doubt = estimator.angle_doubts.item(joint) if is_telling else math.inf
            self._feedforward.learn(joint, strays[joint] - angle, angle, torque, speed, doubt)


@kernel
def _laggard(
    watch: Any, rows: Any, pose: Any, row: int, slack: float, shaking: float, braking: bool
) -> int:
    """-1 for none. `shaking` is the torque that a swaying pole puts on a joint."""
    first, end = row - Tracking.TIMING_ROWS, min(row + Tracking.TIMING_ROWS, len(rows))
    joint = _off_path(watch, rows, pose, row, first, end, slack, shaking)
    if joint < 0 and not braking:  # which is at a speed of the spine's choosing
        return _stalled(watch, rows, pose, row, first, end, shaking)
    return joint


@kernel
def _off_path(
    watch: Any, rows: Any, pose: Any, row: int, first: int, end: int, slack: float, shaking: float
) -> int:
    """All four joints are late or early together, so they are compared at the best time."""
    times = range(first * BETWEEN_ROWS, (end - 1) * BETWEEN_ROWS)
    best, least = times.start, math.inf
    for time in times:
        misfit = 0.0
        for k in range(4):
            variance = (1.5 * pose.doubts[k]) ** 2 + Tracking.STALLED_RAD**2
            misfit += pose.measured[k] * _stray(watch, rows, pose, time, k) ** 2 / variance
        if misfit < least:
            best, least = time, misfit
    is_off, worst, most = False, 0, -math.inf
    for k in range(4):
        allowed = rows[row].allowed[k] + watch.compliance[k] * shaking
        allowed = allowed * (1 if pose.measured[k] else 2) * slack + 1.5 * pose.doubts[k]
        is_off |= _stray(watch, rows, pose, best, k) > allowed
        excess = _stray(watch, rows, pose, (times.start + times.stop) // 2, k) - allowed
        if excess > most:
            worst, most = k, excess
    return worst if is_off else -1


@kernel
def _stray(watch: Any, rows: Any, pose: Any, time: int, joint: int) -> float:
    row, share = time // BETWEEN_ROWS, time % BETWEEN_ROWS / BETWEEN_ROWS
    before, after = rows[row].angles[joint], rows[row + 1].angles[joint]
    return abs(pose.angles[joint] - before - share * (after - before) - watch.nudge[joint])


@kernel
def _stalled(
    watch: Any, rows: Any, pose: Any, row: int, first: int, end: int, shaking: float
) -> int:
    worst, most = -1, 0.0
    for k in range(4):
        speed, rate = rows[row].speeds[k], pose.rates[k + 1] - pose.rates[k]
        way, least = (speed > 0) - (speed < 0), math.inf
        for near in range(first, end):
            least = min(least, max(rows[near].speeds[k] * way, 0.0))
        # A joint that is only jolted backward is not stalled, so either direction counts.
        turning = abs(rate) + 2 * Headings.GYRO_DOUBTS[0] * abs(pose.rates[k + 1])
        shortfall = (Tracking.SLOWEST_SHARE * watch.tempo * least - turning) * TICK_S
        watch.owed[k] = max(0.0, watch.owed[k] + shortfall * pose.measured[k])
        # A joint that was jolted ahead waits for its servo to catch up.
        ahead = watch.ahead[k] + (rate * way - abs(speed)) * TICK_S
        watch.ahead[k] = min(max(ahead, 0.0), Tracking.AHEAD_RAD)
        allowed = rows[row].stalled_after[k] + watch.compliance[k] * shaking / 2
        excess = watch.owed[k] - watch.ahead[k] - allowed
        if excess > most:
            worst, most = k, excess
    return worst


def _recent_peak(values: Array, rows: int) -> Array:
    padded = np.pad(values, ((rows - 1, 0), (0, 0)))
    return np.lib.stride_tricks.sliding_window_view(padded, rows, axis=0).max(-1)
