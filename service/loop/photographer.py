"""Keep frames inside the loop, and develop them outside it, as the web process asks."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from typing import Any

from config.errors import HardwareError, InputError
from controller.estimate import State
from drivers.cameras.camera import Camera, Frame, Image
from planning.problem import Obstacle
from runtime.inspection.shots import Pose, Shot, ShotPicker
from runtime.inspection.survey import Photo, Survey
from runtime.inspection.views import View
from runtime.session import Session
from service.loop.place import Place
from vision.expected import Setup

STALE_S = 1.0  # an older frame is neither shown nor kept
MOST_WAITING = 16  # jobs that the web process has not taken, as while it restarts
CLEAR_VIEW_S = 10.0  # that a photograph on the way waits for the camera to settle
STEADY_RAD_S = 0.2
FINISHING_S = 10.0  # no longer, as a keeper takes over only afterwards

Picture = tuple[dict[str, Any], bytes]  # with no bytes if it showed no pole
Work = Callable[[], list[Picture]]


class Photographer:
    def __init__(self) -> None:
        self.trouble: str | None = None
        self.is_live = False
        self.turn_deg = 0
        self.every: float | None = None  # the distance between photographs
        self._camera: Camera | None = None
        self._picker: ShotPicker | None = None
        self._asked: deque[tuple[str, float]] = deque(maxlen=MOST_WAITING)
        self._photos: deque[Work] = deque(maxlen=MOST_WAITING)
        self._surveys: deque[Work] = deque(maxlen=MOST_WAITING)
        self._developed: deque[Picture] = deque()
        self._developing = threading.Lock()
        self._video: tuple[float, Image] | None = None
        self._video_wanted = False

    def open(self, session: Session) -> None:
        """A robot with no camera can still be mounted, follow a map, and come down."""
        self._clock = session.clock
        self.turn_deg = session.robot.camera.turn_deg
        with self.dispensable():
            self._camera, self._lens = session.camera
            self.trouble = None

    def close(self) -> None:
        self._camera = self._video = None
        self.is_live = False
        self._asked.clear()

    def finish(self) -> None:
        """Let the last pictures be stored, and begin no more."""
        deadline_s = time.monotonic() + FINISHING_S
        while self.waiting and time.monotonic() < deadline_s:
            time.sleep(0.05)
        # Python aborts at exit if a thread is still inside OpenCV.
        self._developing.acquire(timeout=FINISHING_S)

    @contextmanager
    def dispensable(self) -> Iterator[None]:
        """No failure to take a picture may end a flight, least of all a descent."""
        try:
            yield
        except Exception as error:
            self.close()
            self.trouble = f"The pictures have stopped: {in_words(error)}"

    def watch(self, place: Place | None) -> None:
        """Call it on every tick at rest."""
        with self.dispensable():
            frame = self._latest()
            if self._asked and frame and self.is_live and place and place.frames is not None:
                pose = Pose(0.0, place.frames, place.stance.lower, place.doubt)
                self._take(ShotPicker(place.header, self._lens).setup, frame, pose)

    def set_off(self, session: Session) -> None:
        if self._camera is None and session.header.lens:  # it has been plugged in since
            self.open(session)
        if self._camera:
            self._picker = ShotPicker(session.header, self._lens)

    def watch_flight(self, state: State, paused: bool) -> None:
        """With g1 below g2 the camera looks into the robot's arch, so it waits for a flip."""
        with self.dispensable():
            frame, picker = self._latest(), self._picker
            if picker is None:
                return
            picker.watch(frame, state)
            if self._asked and self.is_live and picker.newest:
                frame, pose = picker.newest
                is_due = paused or time.monotonic() > self._asked[0][1]
                is_clear = not (state.swinging or state.stance.upright)
                if is_due or (is_clear and pose.turn_rate < STEADY_RAD_S):
                    self._take(picker.setup, frame, pose)

    def land(self, obstacles: tuple[Obstacle, ...], came_home: bool) -> None:
        picker, self._picker = self._picker, None
        if picker:
            with self.dispensable():
                picker.flush()
            every = None if came_home else self.every
            self._surveys.append(partial(_survey, picker, obstacles, every))

    def ask(self) -> str:
        """From another thread, as are those below. Returns the photograph's id."""
        name = secrets.token_hex(8)
        self._asked.append((name, time.monotonic() + CLEAR_VIEW_S))
        return name

    def video(self) -> Image | None:
        """A simulated frame is drawn only if somebody is watching."""
        self._video_wanted = True
        if (video := self._video) is None or not self.is_live:
            return None
        return video[1] if time.monotonic() - video[0] < STALE_S else None

    @property
    def waiting(self) -> int:
        queues: list[Sized] = [self._photos, self._surveys, self._developed]
        return sum(len(queue) for queue in queues) + self._developing.locked()

    def next_picture(self, stored: str | None, at_rest: bool) -> Picture | None:
        """One is let go of only when it has been `stored`. A survey waits for rest."""
        with self._developing, self.dispensable():
            developed = self._developed
            if developed and developed[0][0]["id"] == stored:
                developed.popleft()
            while self._photos or (self._surveys and at_rest):
                developed += (self._photos or self._surveys).popleft()()
            return developed[0] if developed else None

    def _latest(self) -> Frame | None:
        frame = self._camera.latest() if self._camera else None
        self.is_live = frame is not None and self._clock.now() - frame.time_s < STALE_S
        if frame and self.is_live and self._video_wanted:
            self._video_wanted = False
            self._video = time.monotonic(), frame.image
        return frame

    def _take(self, setup: Setup, frame: Frame, pose: Pose) -> None:
        name, _ = self._asked.popleft()
        self._photos.append(partial(_photo, name, setup, Shot.of(frame, pose)))


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, InputError | HardwareError) else repr(error)


def _photo(name: str, setup: Setup, shot: Shot) -> list[Picture]:
    view = View(setup, shot)
    if not view.shows_pole:
        return [({"id": name}, b"")]
    photo = Photo.of(view, id=name, cause="request")
    return [(photo.tags, photo.jpeg)]


def _survey(
    picker: ShotPicker, obstacles: tuple[Obstacle, ...], every: float | None
) -> list[Picture]:
    survey = Survey(picker.setup, picker.shots, obstacles)
    photos = [survey.photo_of(obstacle) for obstacle in obstacles]
    photos += survey.photos_every(every) if every else []
    pictures = [(photo.tags, photo.jpeg) for photo in photos if photo]
    if face := survey.face():
        pictures.append(({"face": True}, face))
    return [(tags | {"id": secrets.token_hex(8)}, data) for tags, data in pictures]
