"""The service's loop: keep the robot open, do one task at a time, and be its keeper between them.

Other threads read its fields, and change only those that `lock` guards.
"""

import itertools
import os
import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

from bringup.bench import Interrupted
from config.errors import Exit, HardwareError, InputError
from controller.faults import FaultCode
from controller.links.counts import CountMap
from controller.links.loop import ticks
from controller.links.messages import TICK_S, Command
from runtime import keeper
from runtime.formats.topics import Tick
from runtime.lock import BusyError, Holder, Lock
from runtime.resuming import Earlier
from runtime.session import Session
from runtime.signals import StopRequest
from runtime.watch import Watch
from service.loop.guide import Guide
from service.loop.pacing import Pacer
from service.loop.photographer import Photographer, in_words
from service.loop.place import Place
from service.loop.tasks import Activity, Fly, Lend, Mount, Settings, Task, Unmount

RETRY_S, LOOK_S = 3.0, 0.05
BORROWER_S = 20.0  # that a command has to take the robot that it has asked for
SETTLING_TICKS = 10  # for a simulated camera to give its first frame
MOST_EVENTS, MOST_ENDINGS = 30, 20
BY_A_PERSON = (FaultCode.STOPPED, FaultCode.BUTTON)
# After any other ending, the link and the camera are opened afresh.
ORDINARY = ("reached", "blocked", "refused", *BY_A_PERSON)
OUT_OF_TIME = "it could stay up no longer"


class Pilot:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.lock = threading.RLock()
        self.activity = Activity.CLOSED  # guarded, with the four below
        self.task: Task | None = None
        self.next_task: Task | None = None  # a flight under way gives way to it at its next grip
        self.stop = StopRequest()
        self.pause = False
        self.keeper_attempts = keeper.ATTEMPTS
        self.tickets = itertools.count(1)

        self.session: Session | None = None
        self.watch: Watch | None = None
        self.place: Place | None = None  # at rest
        self.tick: Tick | None = None  # the newest of the flight under way
        self.trouble: str | None = None
        self.turned_back: str | None = None  # why the last flight came down unasked
        self.events: deque[tuple[int, str]] = deque(maxlen=MOST_EVENTS)
        self.endings: deque[dict[str, Any]] = deque(maxlen=MOST_ENDINGS)
        self.ending: dict[str, Any] | None = None  # the last, unless another command came after
        self.pacer = Pacer(settings.time_scale if settings.simulated else None)
        self.photographer = Photographer()
        self.guide = Guide(self.tell)
        self._event_numbers = itertools.count(1)
        self._quitting = False

    def run(self) -> None:
        """Until `quit`. No error ends it, as it may be all that can bring the robot down."""
        while not self._quitting:
            try:
                with self.settings.open_session() as session:
                    borrower = self._serve(session)
            except BusyError:
                self._close(Activity.LENT)
                self._wait(0.5)
            except Exception as error:
                self._close(Activity.CLOSED, in_words(error))
                self._wait(RETRY_S)
            else:
                self._close(Activity.LENT if borrower else Activity.CLOSED)
                if borrower:
                    self._wait(BORROWER_S, borrower)

    def quit(self, reason: str) -> None:
        """From a signal handler, which must take no lock."""
        self._quitting = True
        self.stop(reason)

    def tell(self, news: str) -> None:
        self.events.append((next(self._event_numbers), news))

    def borrower(self, or_last: bool = False) -> Holder | None:
        """The other command that has the robot, if one has."""
        holder = Lock.on_robot(self.settings.folder).holder(or_last)
        return holder if holder and holder.pid != os.getpid() else None

    def note_refusal(self, task: Task, reason: str, code: str = "refused") -> None:
        result = {"outcome": "held", "reason": reason, "code": code, "duration_s": 0.0, "grips": 0}
        self._note_ending(task, result, Exit.FAILED if code == "refused" else Exit.HELD)

    def _serve(self, session: Session) -> Lend | None:
        """Until the robot must be closed: to be lent, or to be opened afresh."""
        self.session, self.trouble = session, None
        self.photographer.open(session)
        self._come_to_rest(session, Activity.WAITING)
        while task := self._rest(session):
            match task:
                case Lend():
                    return task
                case Fly():
                    if not self._fly(session, task):
                        return None
                case Mount() | Unmount():
                    self._do_by_hand(session, task)
                    return None  # a simulation's pole has changed, and its clock
        return None

    def _come_to_rest(self, session: Session, activity: Activity) -> None:
        watch = session.watch()
        place = Place.at_rest(watch.earlier) if watch.earlier else None
        with self.lock:
            self.watch, self.place, self.activity = watch, place, activity
            self.task = self.tick = None

    def _rest(self, session: Session) -> Task | None:
        """Watch the robot until there is a task."""
        watch, beat = self.watch, ticks(session.clock)
        assert watch
        counts = CountMap(session.robot, session.calibration)
        is_up = watch.account()["state"] == "holding"
        for number in itertools.count():
            if self._quitting:
                break
            if task := self._take_task(watch):
                return task
            # So that a simulation that is left open does not overheat, it waits at home unaged.
            if session.simulation and not is_up and number > SETTLING_TICKS:
                time.sleep(TICK_S)
            else:
                next(beat)
                watch.see(status := session.link.exchange(Command()))
                unposed = self.place and self.place.frames is None
                if unposed and watch.earlier and status and all(status.counts):
                    self.place = Place.at_rest(watch.earlier, counts.pose(status.counts))
            self.photographer.watch(self.place)
            self.pacer.keep_time(session.clock.now())
        return None

    def _take_task(self, watch: Watch) -> Task | None:
        with self.lock:
            if self.next_task is None and self.keeper_attempts and watch.must_come_down:
                self.keeper_attempts -= 1
                self.pause = False
                self.next_task = Fly(next(self.tickets), None, unasked=True)
                self.tell("it can stay up no longer, and is coming down")
            task, self.next_task = self.next_task, None
            if task:
                self.task, self.stop = task, StopRequest()
                self.activity = task.activity
                self.turned_back = OUT_OF_TIME if isinstance(task, Fly) and task.unasked else None
            return task

    def _fly(self, session: Session, task: Fly) -> bool:
        """Returns whether the session is fit for another flight."""
        if not task.unasked:
            self.keeper_attempts = keeper.ATTEMPTS
        session.stop = self.stop
        session.watchers[:] = [self._watch]
        session.pausing = False
        try:
            if (earlier := Earlier.on_pole(session.folder)) is None:
                raise HardwareError("The robot is not on a pole; mount it first.")
            session.start(task.flight(earlier))
        except (InputError, HardwareError) as error:
            self._come_to_rest(session, Activity.WAITING)
            self.note_refusal(task, str(error))
            return True
        self.photographer.set_off(session)
        result = session.run()
        self.photographer.land(result.obstacles, came_home=task.height is None)
        for trouble in result.unwritten:
            self.tell(f"warning: {trouble}")
        if task.unasked and result.code in BY_A_PERSON:
            self.keeper_attempts = 0
        is_fit = result.code in ORDINARY
        with self.lock:
            self._come_to_rest(session, Activity.WAITING if is_fit else Activity.CLOSED)
            self._note_ending(task, result.as_json(), result.exit_status)
        return is_fit

    def _watch(self, session: Session, tick: Tick) -> None:
        self.tick, climber = tick, session.climber
        for event in tick.report.events:
            self.tell(event)
        was_sent_home = isinstance(self.task, Fly) and self.task.height is None
        if climber.mission.homeward and not (self.turned_back or was_sent_home):
            self.turned_back = self.events[-1][1] if self.events else "it could go no farther"
        if self.pause and session.record and session.record.hold_s <= 0:
            self.pause = False
            self.tell("it can stay up no longer, so it will not pause")
        giving_way = self.next_task is not None
        session.pausing = self.pause or giving_way
        if self._quitting or (giving_way and climber.consent.paused):
            session.stop("it was given another goal" if giving_way else "the service was ended")
        if tick.report.state:
            self.photographer.watch_flight(tick.report.state, climber.consent.paused)
        self.pacer.keep_time(tick.clock_s)

    def _do_by_hand(self, session: Session, task: Mount | Unmount) -> None:
        guide = self.guide
        guide.begin(session.clock, self.pacer, self.stop)
        session.clock = guide
        self.watch = self.place = None
        try:
            self.settings.by_hand(session, guide, task)
        except Interrupted as stop:
            self.note_refusal(task, f"{stop}; the servos stay as they are", "stopped")
        except (InputError, HardwareError) as error:
            self.note_refusal(task, str(error))
        else:
            where = "holding" if isinstance(task, Mount) else "off"
            reason = f"the robot is {where} the pole"
            self._note_ending(task, {"outcome": "reached", "reason": reason, "code": "reached"})

    def _note_ending(self, task: Task, result: dict[str, Any], status: Exit = Exit.DONE) -> None:
        ticket = task.ticket if isinstance(task, Fly) else next(self.tickets)
        self.ending = {"ticket": ticket, "result": result, "exit_status": int(status)}
        self.endings.append(self.ending)

    def _close(self, activity: Activity, trouble: str | None = None) -> None:
        with self.lock:
            # A goal must not be acted on long after it was given.
            if self.next_task and (trouble or activity == Activity.LENT):
                self.note_refusal(self.next_task, trouble or "Another command has the robot.")
                self.next_task = None
            if trouble and isinstance(self.task, Fly):
                self.note_refusal(self.task, trouble)
            if activity == Activity.LENT:
                self.ending = self.turned_back = None
            self.activity, self.trouble = activity, trouble
            self.task = self.session = self.watch = self.place = self.tick = None
        self.photographer.close()

    def _wait(self, seconds: float, borrower: Lend | None = None) -> None:
        """At most until a `borrower` has taken the robot, however briefly, or has died."""
        deadline_s = time.monotonic() + seconds
        while time.monotonic() < deadline_s and not self._quitting:
            if borrower and (self.borrower(or_last=True) or not _is_alive(borrower.pid)):
                return
            time.sleep(LOOK_S)


def _is_alive(pid: int) -> bool:
    with suppress(OSError):
        os.kill(pid, 0)
        return True
    return False
