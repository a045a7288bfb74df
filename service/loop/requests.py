"""Answer the web process and the other commands. This runs in threads beside the loop."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from config.errors import HardwareError, InputError
from planning.motion import NoPlan
from planning.planner import plan
from planning.problem import Obstacle, Pace
from runtime.account import Step
from runtime.control import Message
from runtime.departure import header_for
from runtime.flight import Flight
from runtime.formats.header import SUPPORT_M
from runtime.lock import Lock
from runtime.resuming import Earlier
from runtime.session import Session
from runtime.status import stop_holder
from service.loop.pilot import Pilot
from service.loop.tasks import Activity, Fly, Lend, Mount, Task, Unmount
from service.loop.view import view_of

MOST_KEYS = 256  # of requests whose answers are remembered
OPENING_S = 10.0
STOPPED = "stopped on request"
STEP_M, MOST_STEPS = 0.03, 10  # each way, in the search for another height


class Conflict(HardwareError):
    """The request is sound, but not now."""


class Requests:
    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self._one_at_a_time = threading.Lock()
        self._answers: OrderedDict[tuple[str, str], Message] = OrderedDict()
        self._stopped_s = time.monotonic()  # as one may have come before a restart
        self._questions: dict[str, Callable[[Message], Message]] = {
            "view": lambda _: view_of(pilot),
            "stop": self._stop,
            "frame": self._frame,
            "next-picture": self._next_picture,
            "ending": self._ending,
        }
        self._commands: dict[str, Callable[[Message], Message]] = {
            "goto": self._goto,
            "down": self._down,
            "pause": lambda _: self._set_pause(True),
            "continue": lambda _: self._set_pause(False),
            "photo": self._photo,
            "photo-interval": self._set_interval,
            "mount": lambda asked: self._begin(Mount(bool(asked.get("fresh_pack"))), asked),
            "unmount": self._unmount,
            "answer": self._answer,
            "lend": lambda asked: self._begin(Lend(asked["pid"]), asked),
            "dismiss-keeper": self._dismiss_keeper,
        }

    def __call__(self, request: Message) -> Message:
        """A command that repeats an earlier one's `key` gets that one's answer, and is not done.

        Its `given_s` is on this computer's monotonic clock, and it `lasts_s` from then.
        """
        name = request["do"]
        if name in self._questions:  # a stop among them, as it must wait for nothing
            return self._questions[name](request)
        request = {"given_s": time.monotonic()} | request
        key = name, request.get("key", "")
        self._await_opening()
        with self._one_at_a_time:
            if key in self._answers:
                return self._answers[key]
            try:
                self._require_fresh(request, request.get("lasts_s", math.inf))
                answer = self._commands[name](request)
            except HardwareError as error:
                return {"error": "conflict", "detail": str(error)}
            except InputError as error:
                return {"error": "unreachable", "detail": str(error)} | vars(error)
            if request.get("key"):
                self._answers[key] = answer
            if len(self._answers) > MOST_KEYS:
                self._answers.popitem(last=False)
            return answer

    def _require_fresh(self, request: Message, lasts_s: float = math.inf) -> None:
        if request["given_s"] <= self._stopped_s:
            raise Conflict("A Stop came after this command, so it was not done.")
        if abs(time.monotonic() - request["given_s"]) > lasts_s:
            raise Conflict("This command took too long to arrive, so it was not done.")

    def _await_opening(self) -> None:
        """A command that comes while the robot is being opened waits for that."""
        pilot, deadline_s = self._pilot, time.monotonic() + OPENING_S
        while pilot.activity in (Activity.CLOSED, Activity.LENT) and not pilot.trouble:
            if time.monotonic() > deadline_s or pilot.borrower():
                return
            time.sleep(0.02)

    def _stop(self, _: Message) -> Message:
        pilot = self._pilot
        with pilot.lock:
            self._stopped_s = time.monotonic()
            pilot.stop(STOPPED)
            stopped = bool(pilot.task or pilot.next_task)
            if pilot.next_task and not isinstance(pilot.next_task, Lend):
                pilot.note_refusal(pilot.next_task, STOPPED, "stopped")
                pilot.next_task = None
            if pilot.next_task or pilot.activity == Activity.LENT:
                threading.Thread(target=self._stop_borrower, daemon=True).start()
        return {"stopped": stopped}

    def _stop_borrower(self) -> None:
        """It may not have taken the robot yet."""
        pilot = self._pilot
        while isinstance(pilot.next_task, Lend) or pilot.activity == Activity.LENT:
            if pilot.borrower():
                with suppress(HardwareError):
                    stop_holder(Lock.on_robot(pilot.settings.folder))
                return
            time.sleep(0.02)

    def _goto(self, request: Message) -> Message:
        pilot = self._pilot
        known_map = request.get("known_map") or pilot.settings.known_map
        task = Fly(next(pilot.tickets), request["height_mm"] / 1e3, self._pace(request), known_map)
        earlier = self._on_pole()
        flight, status = task.flight(earlier), view_of(pilot)["status"]
        if status["moving"]:
            raise Conflict("The robot is moving; pause or stop it first.")
        if not status["can_come_down"]:
            raise Conflict(status["advice"])
        if request.get("try_plan") and pilot.session and pilot.activity == Activity.WAITING:
            check_way(pilot.session, flight, earlier)
        return self._begin(task, request) | self._set_interval(request)

    def _pace(self, request: Message) -> Pace | None:
        return Pace(request["pace"]) if request.get("pace") else self._pilot.settings.pace

    def _down(self, request: Message) -> Message:
        pilot = self._pilot
        self._on_pole()
        with pilot.lock:
            task = pilot.next_task or (None if pilot.stop.reason else pilot.task)
            if isinstance(task, Fly) and task.height is None:
                pilot.pause = False
                return {"ticket": task.ticket}
            return self._begin(Fly(next(pilot.tickets), None, self._pace(request)), request)

    def _begin(self, task: Task, request: Message) -> Message:
        pilot = self._pilot
        with pilot.lock:
            self._require_fresh(request)
            self._require_open()
            if pilot.activity != Activity.WAITING and not isinstance(task, Fly):
                raise Conflict("The robot is moving; stop it first.")
            if replaced := pilot.next_task:
                if not (isinstance(task, Fly) and isinstance(replaced, Fly)):
                    raise Conflict("The robot has just been given another command.")
                pilot.note_refusal(replaced, "it was given another goal", "stopped")
            pilot.next_task, pilot.pause = task, False
        return {"ticket": task.ticket} if isinstance(task, Fly) else {}

    def _require_open(self) -> None:
        pilot = self._pilot
        if pilot.activity == Activity.LENT:
            raise Conflict("Another pcrobot command has the robot.")
        if pilot.activity == Activity.CLOSED:
            raise Conflict(pilot.trouble or "The robot is being opened; try again in a moment.")
        if pilot.activity in (Activity.MOUNTING, Activity.UNMOUNTING):
            raise Conflict(f"Finish {pilot.activity} the robot first, or stop.")

    def _on_pole(self) -> Earlier:
        self._require_open()
        watch = self._pilot.watch
        assert watch
        if watch.earlier is None or watch.earlier.stored.lost:
            raise Conflict(watch.account()["advice"])
        return watch.earlier

    def _set_pause(self, pause: bool) -> Message:
        with self._pilot.lock:
            self._pilot.pause = pause
        return {}

    def _set_interval(self, request: Message) -> Message:
        every_mm = request.get("photo_every_mm")
        self._pilot.photographer.every = every_mm and every_mm / 1e3
        return {}

    def _photo(self, _: Message) -> Message:
        self._on_pole()
        if trouble := view_of(self._pilot)["camera"]["trouble"]:
            raise Conflict(trouble)
        return {"id": self._pilot.photographer.ask()}

    def _unmount(self, request: Message) -> Message:
        with self._pilot.lock:
            watch = self._pilot.watch
            if watch and watch.account()["next_step"] == Step.DOWN:
                raise Conflict("The robot is up the pole, so its jaws stay shut. Bring it down.")
            return self._begin(Unmount(), request)

    def _answer(self, request: Message) -> Message:
        prompt = self._pilot.guide.prompt
        if prompt is None or prompt.id != request["id"] or prompt.answer is not None:
            raise Conflict("That question is no longer being asked.")
        prompt.answer = bool(request["yes"])
        return {}

    def _dismiss_keeper(self, _: Message) -> Message:
        self._pilot.keeper_attempts = 0
        return {}

    def _ending(self, request: Message) -> Message:
        endings = tuple(self._pilot.endings)
        ending = next((each for each in endings if each["ticket"] == request["ticket"]), None)
        return {"ending": ending, "events": list(self._pilot.events)}

    def _frame(self, _: Message) -> Message:
        photographer = self._pilot.photographer
        if (image := photographer.video()) is None:
            return {}
        pixels = np.ascontiguousarray(image).data.cast("B")
        return {"size": image.shape[1::-1], "turn_deg": photographer.turn_deg, "payload": pixels}

    def _next_picture(self, request: Message) -> Message:
        at_rest = self._pilot.activity != Activity.FLYING
        picture = self._pilot.photographer.next_picture(request.get("stored"), at_rest)
        return {"tags": picture[0], "payload": picture[1]} if picture else {}


class NoWay(InputError):
    def __init__(self, words: str, nearest_mm: int | None = None) -> None:
        super().__init__(words)
        self.nearest_mm = nearest_mm


def check_way(session: Session, flight: Flight, earlier: Earlier) -> None:
    """Only a map can rule out a way beforehand, and only one on which nothing moves."""
    height, last = flight.stop_at, earlier.checkpoint
    assert height is not None
    problem = header_for(flight, session.robot, session.backend, None, earlier).problem
    if flight.uses_camera:  # which may yet find a way past what it has seen
        seen = (each.likeliest for each in last.obstacles)
        problem = replace(problem, obstacles=tuple(it for it in seen if _covers(it, height)))
    fittings = [each.likeliest for each in problem.obstacles]
    if not fittings or any(each.speed for each in fittings) or last.target is not None:
        return
    stance = last.stance
    span = math.copysign(np.clip(stance.stride, *problem.strides), stance.g2 - stance.g1)
    problem = replace(problem, start=stance.moved(1, stance.g1 + span))

    def why_not(goal: float) -> str | None:
        going = replace(problem, goal=goal, upward=goal >= stance.lower)
        if flight.sim:  # a wait would step the physics from this thread too
            found = plan(going, flight.pace)
        else:
            found = session.jobs.submit(plan, going, flight.pace).result()
        return found.reason if isinstance(found, NoPlan) else None

    if (reason := why_not(height)) is None:
        return
    fitting = min(fittings, key=lambda each: abs(each.bottom() - height))
    lowest, highest = earlier.header.reach(flight.known_map)
    for steps in sorted(range(-MOST_STEPS, MOST_STEPS + 1), key=abs)[1:]:
        other = round(height + steps * STEP_M, 2)
        if lowest <= other <= highest and not _covers(fitting, other) and not why_not(other):
            raise NoWay(
                f"There is no way to {height * 1e3:.0f} mm, because of the obstacle from "
                f"{fitting.bottom() * 1e3:.0f} mm to {fitting.top() * 1e3:.0f} mm. The nearest "
                f"height that it can reach is {other * 1e3:.0f} mm.",
                round(other * 1e3),
            )
    raise NoWay(f"There is no way to that height: {reason}.")


def _covers(fitting: Obstacle, height: float) -> bool:
    return fitting.bottom() - SUPPORT_M < height < fitting.top() + SUPPORT_M
