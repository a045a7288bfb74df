"""The controller's inputs besides the status: jobs, camera, clock and the user's answers.

An `InputRecorder` stands between them and the controller, and notes what each tick was given. An
`InputPlayer` gives the same again.
"""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from controller.jobs import Job, Jobs
from controller.stepping import Answer, Ask
from drivers.cameras.camera import Camera, Frame, Image
from drivers.cameras.compression import Compressed, compressed
from planning.belief import Action
from planning.motion import Move, NoPlan
from planning.moves import Mover
from runtime.formats.topics import Draft, Message, detections_message
from runtime.jobs import Deferred
from runtime.own_planner import ask, ask_in_worker, recorded, replayed
from runtime.situation import Planner, Situation
from vision.scan import Scan

T = TypeVar("T")


@dataclass
class _Numbered(Generic[T]):
    number: int
    job: Job[T]
    is_done: Callable[["_Numbered[T]"], bool]
    polled: int = -1  # the tick on which it was last asked
    finished: bool = False

    def done(self) -> bool:
        self.finished = self.finished or self.is_done(self)
        return self.finished

    def result(self) -> T:
        return self.job.result()


@dataclass(frozen=True)
class _LazyFrame:
    time_s: float
    develop: Callable[[], Image]

    @property
    def image(self) -> Image:
        return self.develop()


class InputRecorder:
    """It is the controller's `Jobs` and, after `use_camera`, its `Camera` and clock."""

    def __init__(self, jobs: Jobs, ask: Ask | None) -> None:
        self._ask = ask
        self.stepping = ask is not None
        self.pause = False  # as the user last asked
        self.overdue = False  # the robot must come down, and waits for nobody any more
        self.standstill_s = 0.0  # this tick's share of the work that a simulation does in lockstep
        self._jobs, self._numbers, self._tick = jobs, itertools.count(), 0
        self._inputs: Message = {}
        self._others: list[tuple[str, Draft]] = []
        self._shown: Compressed | None = None

    def take(self) -> tuple[Message, list[tuple[str, Draft]]]:
        """End a tick. Returns its inputs, and the messages that belong on other topics."""
        taken = self._inputs, self._others
        self._inputs, self._others, self.standstill_s = {}, [], 0.0
        self._tick += 1
        return taken

    def submit(self, function: Callable[..., T], *arguments: Any) -> Job[T]:
        return self._numbered(lambda: self._jobs.submit(function, *arguments))

    def use_planner(self, planner: Planner, jobs: Jobs, lockstep: bool) -> None:
        """`jobs` are its own, so that whatever becomes of it, the way home can be planned."""
        self._planner_jobs = jobs
        self._ask_planner = partial(ask if lockstep else ask_in_worker, planner)

    def consult(self, mover: Mover, moves_made: int) -> Job[Move | NoPlan]:
        now = Situation(mover, moves_made)
        job = self._numbered(lambda: self._planner_jobs.submit(self._ask_planner, now))
        outcome = partial(recorded, job, now, lambda answer: self._inputs.update(proposal=answer))
        return Deferred(job.done, outcome)

    def use_camera(self, camera: Camera, now: Callable[[], float]) -> None:
        self._camera = camera
        self._now = now

    def now(self) -> float:
        self._inputs.setdefault("clock_s", []).append(reading := self._now())
        return reading

    def latest(self) -> Frame | None:
        if (frame := self._camera.latest()) is None:
            return None
        self._inputs["frame_s"] = frame.time_s
        return _LazyFrame(frame.time_s, lambda: self._develop(frame))

    def scanned(self, image: Image, scan: Scan) -> None:
        assert self._shown is not None  # frames are scanned one at a time
        self._others.append(("/detections", detections_message(self._shown.time_s, scan)))

    def ask(self, step: Action) -> Answer:
        assert self._ask
        answer = (lambda: True) if self.overdue else self._ask(step)
        return lambda: self._answered(self.overdue or answer())

    def wants_pause(self) -> bool:
        if wanted := self.pause and not self.overdue:
            self._inputs["pause"] = True
        return wanted

    def _numbered(self, submit: Callable[[], Job[T]]) -> Job[T]:
        return _Numbered(next(self._numbers), self._timed(submit), self._poll)

    def _answered(self, answer: bool | None) -> bool | None:
        if answer is not None:
            self._inputs["answer"] = answer
        return answer

    def _poll(self, job: _Numbered[Any]) -> bool:
        """A worker may finish at any instant, but a tick is given only one answer."""
        first, job.polled = job.polled != self._tick, self._tick
        if done := first and job.job.done():
            self._inputs.setdefault("jobs_done", []).append(job.number)
        return done

    def _develop(self, frame: Frame) -> Image:
        if self._shown is None or frame.time_s != self._shown.time_s:
            self._shown = self._timed(lambda: compressed(frame))
            self._others.append(("/camera", {"frame_s": frame.time_s, "jpeg": self._shown.jpeg}))
        return self._shown.image

    def _timed(self, work: Callable[[], T]) -> T:
        began = time.perf_counter()
        result = work()
        self.standstill_s += time.perf_counter() - began
        return result


class InputPlayer:
    """Jobs are run again, and finish on the ticks that they did. Call `cue` before each tick."""

    def __init__(self, lockstep: bool, stepping: bool) -> None:
        self.stepping = stepping
        self._lockstep, self._numbers = lockstep, itertools.count()
        self._tick: Message = {}
        self._done: set[int] = set()
        self._readings, self._now_s = iter(()), 0.0
        self._shown: _LazyFrame | None = None

    def show(self, frame_s: float, image: Image) -> None:
        self._shown = _LazyFrame(frame_s, lambda: image)

    def cue(self, tick: Message) -> None:
        self._tick, self._readings = tick, iter(tick.get("clock_s", ()))
        self._done.update(tick.get("jobs_done", ()))

    def submit(self, function: Callable[..., T], *arguments: Any) -> Job[T]:
        number, future = next(self._numbers), Future[T]()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            if self._lockstep:
                raise
            future.set_exception(error)  # a worker's comes out with its result
        return _Numbered(number, future, lambda job: job.number in self._done)

    def consult(self, mover: Mover, moves_made: int) -> Job[Move | NoPlan]:
        job, now = self.submit(lambda: None), Situation(mover, moves_made)
        return Deferred(job.done, lambda: replayed(now, self._tick.get("proposal", {})))

    def now(self) -> float:
        self._now_s = next(self._readings, self._now_s)
        return self._now_s

    def latest(self) -> Frame | None:
        """Only the frames that were scanned are kept. For another, the last of those stands in."""
        if "frame_s" not in self._tick:
            return None
        return _LazyFrame(self._tick["frame_s"], self._develop)

    def scanned(self, image: Image, scan: Scan) -> None:
        """The log has its detections already."""

    def ask(self, step: Action) -> Answer:
        return lambda: self._tick.get("answer")

    def wants_pause(self) -> bool:
        return bool(self._tick.get("pause"))

    def _develop(self) -> Image:
        if self._shown is None:
            raise LookupError("the log does not hold the frame that the controller asked for")
        return self._shown.image
