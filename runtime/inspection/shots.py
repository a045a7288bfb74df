"""Choose the frames that are worth keeping. This is all that the loop does."""

import bisect
import math
import time
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from controller.navigator import State
from controller.sight.mapper import frames_at
from drivers.cameras.camera import Frame
from drivers.cameras.compression import compressed
from planning.motion import Array
from runtime.formats.header import LogHeader
from vision.expected import Setup
from vision.lens import Image, Lens, Viewpoint

HISTORY_TICKS = 200  # a frame that is older has no pose, and is passed over
IMU_LAG_S = 0.012  # the IMUs' filters make each pose this much older than its time
NEW_PLACE_M, NEW_AIM_RAD = 0.04, math.radians(12)
LET_GO_RAD_S = 0.5  # an arm that turns so fast no longer leans on g2's opening jaws


@dataclass(frozen=True, eq=False)
class Pose:
    """Of the robot, as a frame was taken."""

    time_s: float  # on the obstacles' clock
    frames: Array  # of the five bodies
    height: float  # of the lower gripper
    doubt: float  # about that
    turn_rate: float = 0.0  # of the camera
    swing_rate: float = 0.0  # of the fastest body
    carrier: int | None = None  # the gripper that held alone

    @property
    def fault(self) -> float:
        """Least for a steady camera, with g2 lifted out of its way or else well behind it."""
        return float(self.turn_rate - 2 * self.frames[4, 1] * (1 if self.is_upright else -1))

    @property
    def is_upright(self) -> bool:
        return bool(self.frames[4, 0] > self.frames[0, 0])


@dataclass(frozen=True, eq=False)
class Shot:
    jpeg: bytes
    pose: Pose
    unix_s: float

    @classmethod
    def of(cls, frame: Frame, pose: Pose) -> "Shot":
        return cls(compressed(frame).jpeg, pose, time.time())

    @property
    def image(self) -> Image:
        jpeg = np.frombuffer(self.jpeg, np.uint8)
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


class ShotPicker:
    """Keeps the steadiest frame of each view toward the pole."""

    def __init__(self, header: LogHeader, lens: Lens) -> None:
        self.setup = Setup(header.problem.robot, lens, header.scenario.pole)
        self.shots: list[Shot] = []
        self.newest: tuple[Frame, Pose] | None = None
        self._epoch_s = header.epoch_s
        self._states: deque[State] = deque(maxlen=HISTORY_TICKS)
        self._view: tuple[Viewpoint, object] | None = None
        self._best: tuple[Frame, Pose] | None = None
        self._last_jpeg = b""

    def watch(self, frame: Frame | None, state: State) -> None:
        """Call it on every tick."""
        self._states.append(state)
        if frame is None or (self.newest and frame is self.newest[0]):
            return
        pose = self._pose_at(frame.time_s - self._epoch_s + IMU_LAG_S)
        if pose is None:
            return
        self.newest = frame, pose
        view = Viewpoint.of(self.setup.camera, pose.frames[0])
        if self._is_new(view, posture := (pose.carrier, pose.is_upright)):
            self.flush()
            self._view = view, posture
        if (not self._best or pose.fault < self._best[1].fault) and math.sin(view.axis) < 0:
            self._best = frame, pose

    def flush(self) -> None:
        """Keep the present view. A frozen camera shows one picture from two."""
        if self._best is None:
            return
        shot, self._best = Shot.of(*self._best), None
        if shot.jpeg != self._last_jpeg:
            self.shots.append(shot)
        elif self.shots and self.shots[-1].jpeg == shot.jpeg:
            self.shots.pop()
        self._last_jpeg = shot.jpeg

    def _is_new(self, view: Viewpoint, posture: object) -> bool:
        """When g2 lets go, passes or lands, it uncovers another stretch."""
        if self._view is None:
            return True
        old, old_posture = self._view
        moved = math.hypot(view.x - old.x, view.y - old.y) > NEW_PLACE_M
        turned = abs(view.axis - old.axis) > NEW_AIM_RAD
        return moved or turned or posture != old_posture

    def _pose_at(self, time_s: float) -> Pose | None:
        states = self._states
        later = bisect.bisect(states, time_s, key=lambda state: state.time_s)
        if not 0 < later < len(states):
            return None
        before = states[later - 1]
        frames, rates = frames_at(states, time_s)
        height, doubt = before.stance.lower, before.odometry.doubt
        spins = abs(rates[:, 2])
        has_let_go = spins.max() > LET_GO_RAD_S + 20 * spins[0]  # and g1 has stopped rocking
        is_alone = before.swinging and (before.holder == 1 or has_let_go)
        carrier = before.holder if is_alone else None
        return Pose(time_s, frames, height, doubt, spins[0], spins.max(), carrier)
