"""Pair camera frames with the poses they were taken from, and keep the map up to date."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from config.tuning.sight import Frames
from controller.imu import FILTER_DELAY_S
from controller.jobs import Job, Jobs
from controller.navigator import State
from drivers.cameras.camera import Camera, Frame, Image
from planning.motion import Array
from planning.problem import Obstacle
from vision.expected import Setup, expect
from vision.face import Face
from vision.liveness import Flaw, Liveness
from vision.perception import Percept, Shot, corrected, perceive
from vision.scan import FEWEST_ROWS, Scan
from vision.tracker import SURE_SPEED, Map, remember, with_felt

UNSEEN_S = 1e-3  # until its first frame, it counts as having just gone blind

OnScan = Callable[[Image, Scan], None]
Memory = tuple[Map, tuple[Scan, ...]]


class Mapper:
    """`now` is the clock that stamps the frames. `on_scan` is shown every frame that is scanned."""

    def __init__(
        self,
        setup: Setup,
        camera: Camera,
        now: Callable[[], float],
        jobs: Jobs,
        start: Map,
        on_scan: OnScan | None = None,
    ) -> None:
        self.map = start
        self.resting_scans = 0  # taken since the robot last moved
        self._setup, self._camera, self._now, self._jobs = setup, camera, now, jobs
        self._on_scan = on_scan
        self._scans: tuple[Scan, ...] = ()
        self._faces: tuple[Face, ...] = ()
        self._history: deque[State] = deque(maxlen=64)
        self._pending: tuple[Job[Percept], Image] | None = None
        self._offset_s = math.inf  # the camera's clock less the states'
        self._liveness = Liveness()
        self.flaw: Flaw | None = None  # of the pictures that are coming
        self._flawed_s = math.inf  # since when
        self._judged_s = -math.inf
        self._tried_s = self._fresh_s = self._moved_s = self._scanned_s = -math.inf

    def observe(self, state: State) -> None:
        """Take in one tick."""
        if not self._history:
            self._fresh_s = state.time_s - Frames.STALE_S - UNSEEN_S
        self._history.append(state)
        self._offset_s = min(self._offset_s, self._now() - state.time_s)
        if self._turned(state.time_s).max() > Frames.STEADY_RAD:
            self._moved_s, self.resting_scans = state.time_s, 0
        self._collect(state)
        frame = self._camera.latest()
        if frame is not None and state.time_s - (frame.time_s - self._offset_s) < Frames.STALE_S:
            self._fresh_s = max(self._fresh_s, frame.time_s - self._offset_s)
            if self._pending is None:
                self._consider(frame, state)

    @property
    def blind_s(self) -> float:
        """For how long there has been no frame that is fresh and sound."""
        if not self._history:
            return UNSEEN_S
        blind_from_s = min(self._fresh_s + Frames.STALE_S, self._flawed_s)
        return max(0.0, self._history[-1].time_s - blind_from_s)

    @property
    def memory(self) -> Memory:
        return self.map, self._scans

    @memory.setter
    def memory(self, memory: Memory) -> None:
        self.map, self._scans = memory

    def note_felt(self, box: Obstacle) -> None:
        """A scan that is under way would bring back the map without it."""
        self.map, self._pending = with_felt(self.map, box, self._history[-1].time_s), None

    @property
    def _doubts_speed(self) -> bool:
        return any(nearest.track.speed_error > SURE_SPEED for nearest in self.map.ahead[:1])

    @property
    def is_timing(self) -> bool:
        """Whether more frames from here would settle the nearest obstacle's speed."""
        if not (self._doubts_speed and self._scans and self._scans[-1].time_s > self._moved_s):
            return False
        scan = self._scans[-1]
        feet = (each.foot.bearing for each in scan.silhouettes if each.foot)
        return any(
            scan.viewpoint.pole_at(foot) < scan.viewpoint.x + Frames.TIMED_RANGE_M for foot in feet
        )

    def _sees_ahead(self, frames: Array, state: State) -> bool:
        """Whether enough pole is in view, other than what lies between the two grips."""
        expected = expect(self._setup, frames, self.map.aim or 0.0)
        places = expected.viewpoint.pole_at(expected.bearings[expected.on_pole])
        return bool((places > state.stance.upper).sum() >= FEWEST_ROWS)

    def _collect(self, state: State) -> None:
        if self._pending is None or not self._pending[0].done():
            return
        (job, image), self._pending = self._pending, None
        seen = job.result()
        scan, self.map, self._faces = seen.scan, seen.map, seen.faces
        self._scans = remember(self._scans, scan, state.stance.lower)
        if not scan.moving and scan.time_s > self._moved_s:
            self.resting_scans += 1
        if self._on_scan:
            self._on_scan(image, corrected([scan], self.map)[0])

    def _consider(self, frame: Frame, state: State) -> None:
        taken_s = frame.time_s - self._offset_s
        if not max(self._tried_s + 1e-3, self._history[0].time_s) <= taken_s <= state.time_s:
            return
        self._tried_s = taken_s
        # The estimate lags a little, so a swing that has begun since may show in the frame.
        turned = np.maximum(self._turned(taken_s), self._turned(state.time_s))
        moving = bool(turned.max() > Frames.STEADY_RAD)
        wanted = Frames.EAGER_SCANS_TO_TIME if self._doubts_speed else Frames.EAGER_SCANS
        eager = not moving and self.resting_scans < wanted
        tracking = any(belief.track.speed for belief in self.map.ahead)
        due = eager or taken_s - self._scanned_s >= (
            Frames.TRACKING_PERIOD_S if tracking else Frames.IDLE_PERIOD_S
        )
        steady = turned[0] <= Frames.FASTEST_TURN_RAD_S * Frames.STEADY_S
        frames = self._frames_at(taken_s + FILTER_DELAY_S[self._setup.robot.imu.filter])
        if (due or self.flaw) and steady and self._sees_ahead(frames, state):
            self._scan(Shot(frame.image, frames, taken_s, moving), state)
        elif taken_s > self._judged_s + Frames.IDLE_PERIOD_S:
            self._witness(frame, frames[0, 2], taken_s)

    def _witness(self, frame: Frame, heading: float, taken_s: float) -> None:
        """Note a picture from in mid-swing, which a frozen camera will repeat on landing."""
        if self._liveness.has_turned(heading):
            self._liveness.judge(frame.image, heading)
            self._judged_s = taken_s

    def _scan(self, shot: Shot, state: State) -> None:
        flaw = self._liveness.judge(shot.image, shot.frames[0, 2])
        if flaw is None:
            self.flaw, self._flawed_s, self._scanned_s = None, math.inf, shot.time_s
            seen = self._setup, self.map, self._scans, self._faces, shot, state.stance
            self._pending = self._jobs.submit(perceive, *seen), shot.image
        elif not shot.moving:  # a swing may be on its way to where nothing could clear the doubt
            self.flaw, self._flawed_s = flaw, min(self._flawed_s, shot.time_s)

    def _turned(self, until_s: float) -> Array:
        """How far each body turned in the moments before `until_s`."""
        change = self._frames_at(until_s) - self._frames_at(until_s - Frames.STEADY_S)
        return abs((change[:, 2] + math.pi) % math.tau - math.pi)

    def _frames_at(self, time_s: float) -> Array:
        after = self._history[-1]
        for before in reversed(self._history):
            if before.time_s <= time_s:
                share = (time_s - before.time_s) / max(after.time_s - before.time_s, 1e-9)
                change = after.frames - before.frames
                change[:, 2] = (change[:, 2] + math.pi) % math.tau - math.pi
                return np.asarray(before.frames + min(share, 1.0) * change)
            after = before
        return after.frames
