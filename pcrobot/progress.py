"""A climb at the terminal: its live display, and the questions of `--step`."""

import io
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from config.robot import GRIPPERS
from controller.stepping import Answer
from pcrobot.output import messages
from planning.belief import Action
from planning.problem import Stance
from runtime.formats.topics import Tick
from runtime.session import Session

REDRAW_S = 0.1


def progress_bar(shown: bool = True) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=messages,
        transient=True,
        auto_refresh=False,  # a drawing thread would delay the ticks
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not shown,
    )


class Display:
    """A session's watcher. It only notes each tick, for another thread to draw."""

    def __init__(self) -> None:
        self._events: deque[str] = deque(maxlen=1000)
        self._printing = threading.Lock()
        self._newest: tuple[Session, Tick] | None = None
        self._from: Stance | None = None

    def __call__(self, session: Session, tick: Tick) -> None:
        self._newest = session, tick
        elapsed_s = session.climber.elapsed_s
        self._events.extend(f"{elapsed_s:7.2f} s  {event}" for event in tick.report.events)

    def flush(self) -> None:
        with self._printing:
            while self._events:
                messages.print(self._events.popleft())

    def progress(self) -> tuple[str, float]:
        """A line to show, and the share of the way that has been climbed."""
        if self._newest is None:
            return "", 0.0
        session, tick = self._newest
        if (state := tick.report.state) is None:
            return "", 0.0
        orders, height = session.climber.orders, state.stance.lower
        self._from = start = self._from or state.stance
        goal = orders.home if session.climber.mission.homeward else orders.problem.goal
        share = (height - start.lower) / ((goal - start.lower) or 1)
        line = f"{state.time_s:7.2f} s  {tick.report.phase:<8} {height * 1e3:6.0f} mm"
        return line, max(0, share)


@contextmanager
def live_display(bar: bool = True) -> Iterator[Display]:
    """Draws from its own thread, so that a slow or vanished terminal cannot delay the loop."""
    display, finished = Display(), threading.Event()

    def draw() -> None:
        progress = progress_bar(shown=bar and messages.is_terminal)
        with suppress(OSError), progress:
            task, last = progress.add_task("", total=1), False
            while not last:
                last = finished.wait(REDRAW_S)
                display.flush()
                line, share = display.progress()
                progress.update(task, description=line, completed=share, refresh=True)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield display
    finally:
        finished.set()
        thread.join(timeout=2)


def ask_user(step: Action, wait: bool, first: Callable[[], None]) -> Answer:
    """It does not hold up the loop, but a simulation must `wait`, or its time would race on.

    `first` prints whatever should come before the question.
    """
    name, lines = GRIPPERS[1 - step.swing.holder], []
    action = f"Swing {name} out to {'feel for an obstacle' if step.touch else 'look'}"
    if step.lands:
        action = f"Move {name} to {step.target * 1e3:.0f} mm"

    def read() -> None:
        first()
        messages.print(f"{action}? [Y/n] ", end="")
        # Unbuffered: Python aborts at exit if a thread is still inside sys.stdin.
        with suppress(OSError), io.FileIO(0, closefd=False) as keyboard:
            lines.append(keyboard.readline())

    def answer() -> bool | None:
        asking.join(timeout=0.25 if wait else 0)  # in slices, so that Ctrl-C is still noticed
        if asking.is_alive():
            return None
        # The end of the input, or a vanished terminal, is a no.
        return any(line and line.strip().lower() in (b"", b"y", b"yes") for line in lines)

    asking = threading.Thread(target=read, daemon=True)
    asking.start()
    return answer
