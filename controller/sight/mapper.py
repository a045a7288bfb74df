"""Pair camera frames with the poses they were taken from, and keep the map up to date."""

import math
from bisect import bisect
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from config.tuning.vision import Frames
from controller.estimate import State
from controller.jobs import Job, Jobs
from controller.links.imu import FILTER_DELAY_S
from drivers.cameras.camera import Camera, Frame, Image
from planning.kinematics import wrapped
from planning.motion import TICK_S, Array
from vision.expected import Setup, expect
from vision.flaws import Flaw
from vision.liveness import Liveness
from vision.map import Map
from vision.perception import Fix, Percept, Shot, perceive
from vision.scan import FEWEST_ROWS, Scan
from vision.shape import UNSEEN_M


@dataclass(eq=False)
class Mapper:
    """`_now` is the clock that stamps the frames. `_on_scan` is shown each one that is scanned."""

    _setup: Setup
    _camera: Camera | None
    _now: Callable[[], float]
    _jobs: Jobs
    map: Map
    _on_scan: Callable[[Image, Scan], None] | None = None

    def __post_init__(self) -> None:
        self.flaw: Flaw | None = None  # of the pictures that are coming
        self._liveness = Liveness()
        self._history: deque[State] = deque(maxlen=64)
        self._pending: tuple[Job[Percept], Shot, Map] | None = None
        self._fix: Fix | None = None
        self._offset_s = math.inf  # the camera's clock less the states'
        self._flawed_s = math.inf  # since when
        # When a body last moved at all, and last swung.
        self._moved_s = self._swung_s = -math.inf
        # The times of the last frames that came, were considered, were checked for life at
        # rest and in a swing, were sent to be scanned, and were taken in at rest.
        self._fresh_s = self._tried_s = self._checked_s = self._witnessed_s = -math.inf
        self._scanned_s = self._viewed_s = -math.inf

    def observe(self, state: State, landmarks_only: bool = False) -> None:
        """Take in one tick."""
        if self._camera is None:
            return
        if not self._history:
            self._moved_s = self._swung_s = state.time_s - TICK_S
            self._fresh_s = self._moved_s - Frames.STALE_S  # as if it had just gone blind
        self._history.append(state)
        self._offset_s = min(self._offset_s, self._now() - state.time_s)
        if (turned := self._turned(state.time_s).max()) > Frames.STEADY_RAD:
            self._moved_s = state.time_s
        if turned > Frames.SWINGING_RAD or self.blind_s:
            self._swung_s = state.time_s
        self._collect()
        frame = self._camera.latest()
        if frame is not None and state.time_s - (frame.time_s - self._offset_s) < Frames.STALE_S:
            self._fresh_s = max(self._fresh_s, frame.time_s - self._offset_s)
            if self._pending is None and (not landmarks_only or self._is_by_landmark(state)):
                self._consider(frame, state)

    @property
    def blind_s(self) -> float:
        """For how long there has been no frame that is fresh and sound."""
        if not self._history:
            return TICK_S
        blind_from_s = min(self._fresh_s + Frames.STALE_S, self._flawed_s)
        return max(0.0, self._history[-1].time_s - blind_from_s)

    @property
    def is_looking(self) -> bool:
        """Whether the view from this pose is not yet in, or an obstacle is being timed."""
        if not self._history:
            return True
        state = self._history[-1]
        is_viewed = self._viewed_s > self._moved_s
        if self._pending and not is_viewed:
            return True
        waited_s = state.time_s - self._swung_s
        is_timing = waited_s < Frames.TIMING_S and self._is_timing(state)
        is_wanted = is_timing or (waited_s < Frames.PATIENCE_S and not is_viewed)
        return is_wanted and self._sees_ahead(state.frames, state)

    def take_fix(self) -> Fix | None:
        fix, self._fix = self._fix, None
        return fix

    def _is_by_landmark(self, state: State) -> bool:
        """Whether g1 is seated a little below an obstacle that would correct the count."""
        feet = (each.track.place for each in self.map.beliefs if each.is_landmark)
        is_seated = state.holder == 0 or not state.swinging
        return is_seated and any(0 < foot - state.stance.g1 < Frames.TIMED_RANGE_M for foot in feet)

    def _is_timing(self, state: State) -> bool:
        """Whether more frames from here would settle the speed of an obstacle that is in view."""
        return any(
            each.track.speed_error >= Frames.TIMED_M_S
            and each.seen_s >= self._viewed_s > self._moved_s
            and each.track.at(state.time_s) - state.frames[0, 0]
            < Frames.TIMED_RANGE_M * (1.0 if each.likeliest.width > UNSEEN_M else 0.5)
            for each in self.map.beliefs
        )

    def _sees_ahead(self, frames: Array, state: State) -> bool:
        """Whether enough pole is in view, other than what lies between two grips."""
        expected = expect(self._setup, frames, self.map.aim or 0.0)
        places = expected.viewpoint.pole_at(expected.bearings[expected.on_pole])
        held = state.stance[state.holder] if state.swinging else state.stance.upper
        return bool((places > held).sum() >= FEWEST_ROWS)

    def _collect(self) -> None:
        if self._pending is None or not self._pending[0].done():
            return
        (job, shot, before), self._pending = self._pending, None
        seen = job.result()
        if before is not self.map:  # it was changed meanwhile, and the result would undo that
            return
        self.map, self._fix = seen.map, seen.fix or self._fix
        if not shot.moving:
            self._note(seen.flaw, shot.time_s)
        if seen.scan and self._on_scan:
            self._on_scan(shot.image, seen.scan)

    def _note(self, flaw: Flaw | None, time_s: float) -> None:
        """A picture that is merely poor may be better from elsewhere, so it counts as the view."""
        self.flaw = flaw
        if flaw in (Flaw.FROZEN, Flaw.COVERED) or (flaw == Flaw.UPSIDE_DOWN and not self.map.bands):
            self._flawed_s = min(self._flawed_s, time_s)
        else:
            self._flawed_s, self._viewed_s = math.inf, time_s

    def _consider(self, frame: Frame, state: State) -> None:
        """A frame's pixels are asked for only if they are needed."""
        taken_s = frame.time_s - self._offset_s
        if not max(self._tried_s + 1e-3, self._history[0].time_s) <= taken_s <= state.time_s:
            return
        self._tried_s = taken_s
        # The estimate lags a little, so a swing that has begun since may show in the frame.
        turned = np.maximum(self._turned(taken_s), self._turned(state.time_s))
        moving = bool(turned.max() > Frames.STEADY_RAD)
        frames, _ = frames_at(self._history, taken_s + FILTER_DELAY_S[self._setup.robot.imu.filter])
        heading = frames[0, 2]
        if turned[0] > Frames.SWINGING_RAD:
            # A frozen camera will repeat this picture on landing.
            if self._witnessed_s < self._checked_s and self._liveness.has_turned(heading):
                self._liveness.judge(frame.image, heading)
                self._witnessed_s = taken_s
            return
        is_due = taken_s - self._scanned_s >= self._period_s(moving, state)
        if not (is_due and self._sees_ahead(frames, state)):
            return
        flaw, is_first = self._liveness.judge(frame.image, heading), self._checked_s < self._moved_s
        if not moving:
            self._checked_s = taken_s
        if flaw and not moving:  # a swing may be on its way to where nothing could clear it
            self._note(flaw, taken_s)
        # Only a second frame from a pose shows that the camera is not frozen.
        elif not flaw and (moving or not is_first):
            shot, self._scanned_s = Shot(frame.image, frames, taken_s, moving), taken_s
            job = self._jobs.submit(perceive, self._setup, self.map, shot)
            self._pending = job, shot, self.map

    def _period_s(self, moving: bool, state: State) -> float:
        """Between scans."""
        if not moving and (self._viewed_s < self._moved_s or self.blind_s):
            return 0.0
        if not moving and self._is_timing(state) and self.is_looking:
            return Frames.TIMING_PERIOD_S
        if any(each.track.speed and not each.is_passed for each in self.map.beliefs):
            return Frames.TRACKING_PERIOD_S
        return math.inf if moving else Frames.IDLE_PERIOD_S

    def _turned(self, until_s: float) -> Array:
        """How far each body turned in the moments before `until_s`."""
        now, then = (frames_at(self._history, until_s - ago)[0] for ago in (0, Frames.STEADY_S))
        return abs(wrapped((now - then)[:, 2]))


def frames_at(states: Sequence[State], time_s: float) -> tuple[Array, Array]:
    """The bodies' frames between the states on each side of a time, and their rates."""
    later = bisect(states, time_s, key=lambda state: state.time_s)
    before, after = states[max(later - 1, 0)], states[min(later, len(states) - 1)]
    span_s = max(after.time_s - before.time_s, 1e-9)
    change = after.frames - before.frames
    change[:, 2] = wrapped(change[:, 2])
    share = min((time_s - before.time_s) / span_s, 1.0)
    return before.frames + share * change, change / span_s
