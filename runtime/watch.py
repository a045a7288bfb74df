"""An open robot at rest: its record is aged by the clock, and checked against its sensors."""

import math
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from config.calibration import Calibration
from config.physics import GRAVITY
from config.robot import Robot
from config.tuning.control import Arming, Supervision
from controller.links.counts import CountMap
from controller.links.imu import ImuScale, joint_angles, resting_headings
from controller.links.messages import Status
from controller.setpoints import JAWS, JOINTS
from drivers.clock import Clock
from planning.kinematics import Chain, wrapped
from runtime.account import Account, account_of
from runtime.resuming import Earlier
from runtime.status import recorded_status

# An unknown place strands the robot, so it takes more than any one fault or knock can give.
MISMATCH_TICKS = 10  # nearly in a row, as a falling robot scrapes; checks take longer
ASKEW_RAD = math.radians(30)  # a skipped horn and a stalled servo's sag, together
STRIDE_OUT_M = 0.03
LEAST_WEIGHT = 0.5 * GRAVITY  # in the plane of motion; less is falling, or lying flat


class Watch:
    """`earlier` and `budget` are None unless the robot is on a pole."""

    def __init__(self, robot: Robot, calibration: Calibration, clock: Clock, folder: Path) -> None:
        self._clock, self._folder = clock, folder
        self._counts = CountMap(robot, calibration)
        self._imus = ImuScale(robot, calibration)
        self._chain = Chain.of(robot)
        self._clock_s = clock.now()
        self._silent_ticks = self._blind_ticks = 0
        self._mismatch_ticks = 0.0
        self.earlier = Earlier.on_pole(folder)
        self.budget = self.earlier.budget(robot, self._clock_s) if self.earlier else None

    @property
    def is_silent(self) -> bool:
        return self._silent_ticks > Supervision.SILENT_TICKS

    @property
    def hold_s(self) -> float:
        if not (self.earlier and self.budget):
            return 0.0
        height = self.earlier.checkpoint.stance.upper
        return self.budget.hold_s(self.earlier.header.orders.way_down_s(height))

    @property
    def must_come_down(self) -> bool:
        """Even if it is stuck: with no time left, nothing is lost by trying."""
        is_due = self.earlier is not None and not self.is_silent and self.hold_s <= 0
        return is_due and self.account()["state"] == "holding"

    def account(self, kept: bool = False) -> Account:
        if self.earlier is None:
            return recorded_status(self._folder, own=True) | {"keeper": kept}
        record = self.earlier.stored
        if self.is_silent:
            record = replace(record, stuck="the servo driver is not answering; check its cable")
        elif self._blind_ticks > Supervision.LONGEST_PAUSE_TICKS:
            record = replace(record, stuck="two or more of its IMUs give no data")
        return account_of(record, kept=kept, hold_s=self.hold_s) | {"keeper": kept}

    def see(self, status: Status | None) -> None:
        earlier, budget = self.earlier, self.budget
        self._silent_ticks = 0 if status and status.pwm_ok else self._silent_ticks + 1
        if not (earlier and budget):
            return
        now_s = self._clock.now()
        budget.spend(now_s - self._clock_s, (True, True), status.battery_v if status else None)
        self._clock_s = now_s
        if status is None or not status.pwm_ok or earlier.stored.lost:
            return
        self._blind_ticks = self._blind_ticks + 1 if status.imus.count(None) > 1 else 0
        mismatch = self._mismatch(status, earlier)
        self._mismatch_ticks = max(0.0, self._mismatch_ticks + (1 if mismatch else -0.25))
        if self._mismatch_ticks >= MISMATCH_TICKS:
            self.earlier = earlier.amended(self._folder, lost=mismatch)

    def _mismatch(self, status: Status, earlier: Earlier) -> str | None:
        if not any(status.counts):
            return "its servos have been off, so nothing held it on the pole"
        pose = self._counts.pose(status.counts)
        stance, holder, landing = earlier.checkpoint.whereabouts(pose[JAWS])
        if not pose[JAWS][holder] >= Arming.JAW_CLOSED:
            return "neither of its jaws is closed"
        samples = self._imus.samples(status.imus)
        if not samples.valid.any():
            return None
        headings = resting_headings(samples.accel)
        turned = wrapped(headings - self._chain.frames(pose[JOINTS], holder, 0.0)[:, 2])
        steepest = np.radians(Arming.STEEPEST_DEG[0])
        lean = np.clip(median(turned[samples.valid]), -steepest, steepest)
        weightless = np.hypot(*samples.accel[:, :2].T) < LEAST_WEIGHT
        is_odd = weightless | (abs(turned - lean) > ASKEW_RAD)
        if np.count_nonzero(samples.valid & is_odd) > 2:
            return "its IMUs show that it is no longer upright on the pole"
        if landing or is_odd.any():  # a bad IMU would misplace a gripper
            return None
        by_pulses_and_imus = np.array([pose[JOINTS], joint_angles(headings)])
        places = self._chain.free_grip(by_pulses_and_imus, 0, stance.g1)[:, 0]
        if abs(places - stance.g2).min() > STRIDE_OUT_M:
            return "its grippers are not where its record has them"
        return None
