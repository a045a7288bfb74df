"""Choose the frames that are worth keeping. This is all that the loop does."""

import bisect
import math
import time
from collections import deque
from dataclasses import dataclass

from controller.navigator import State
from drivers.cameras.camera import Frame
from drivers.cameras.compression import compressed
from planning.kinematics import wrapped
from planning.motion import Array
from runtime.formats.header import LogHeader
from vision.expected import Setup
from vision.lens import Lens, Viewpoint

HISTORY_TICKS = 200  # a frame that is older has no pose, and is passed over
IMU_LAG_S = 0.012  # the IMUs' filters make each pose this much older than its time
NEW_PLACE_M, NEW_AIM_RAD = 0.04, math.radians(12)


@dataclass(frozen=True, eq=False)
class Pose:
    """Of the robot, as a frame was taken."""

    time_s: float  # on the obstacles' clock
    frames: Array  # of the five bodies
    height: float  # of the lower gripper
    doubt: float  # about that
    turn_rate: float = 0.0  # of the camera
    swing_rate: float = 0.0  # of the fastest body

    @property
    def fault(self) -> float:
        """Least for a steady camera, with g2 lifted out of its way."""
        return float(self.turn_rate - 2 * self.frames[4, 1])


@dataclass(frozen=True, eq=False)
class Shot:
    jpeg: bytes
    pose: Pose
    unix_s: float

    @classmethod
    def of(cls, frame: Frame, pose: Pose) -> "Shot":
        return cls(compressed(frame).jpeg, pose, time.time())


class ShotPicker:
    """Keeps the steadiest frame of each view toward the pole."""

    def __init__(self, header: LogHeader, lens: Lens) -> None:
        self.setup = Setup(header.problem.robot, lens, header.scenario.pole)
        self.shots: list[Shot] = []
        self.newest: tuple[Frame, Pose] | None = None
        self._epoch_s = header.epoch_s
        self._states: deque[State] = deque(maxlen=HISTORY_TICKS)
        self._view: tuple[Viewpoint, bool] | None = None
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
        if self._is_new(view, state.swinging):
            self.flush()
            self._view = view, state.swinging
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

    def _is_new(self, view: Viewpoint, swinging: bool) -> bool:
        """When g2 lets go or lands, it uncovers another stretch."""
        if self._view is None:
            return True
        old, was_swinging = self._view
        moved = math.hypot(view.x - old.x, view.y - old.y) > NEW_PLACE_M
        turned = abs(view.axis - old.axis) > NEW_AIM_RAD
        return moved or turned or swinging != was_swinging

    def _pose_at(self, time_s: float) -> Pose | None:
        states = self._states
        later = bisect.bisect(states, time_s, key=lambda state: state.time_s)
        if not 0 < later < len(states):
            return None
        before, after = states[later - 1], states[later]
        change = after.frames - before.frames
        change[:, 2] = wrapped(change[:, 2])
        rates = change / (after.time_s - before.time_s)
        frames = before.frames + rates * (time_s - before.time_s)
        height, doubt = before.stance.lower, before.odometry.doubt
        return Pose(time_s, frames, height, doubt, abs(rates[0, 2]), abs(rates[:, 2]).max())
