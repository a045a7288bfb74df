"""The live display of a climb: its phase, height and progress, and events as they happen."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from controller.climber import Climber
from controller.flight import StopRequest, Tick, Watcher
from pcrobot.output import messages
from pcrobot.rig import Rig

REDRAW_S = 0.1


@contextmanager
def live_display(rig: Rig, climber: Climber, stop: StopRequest) -> Iterator[Watcher]:
    """Draws from its own thread, so that a slow or vanished terminal cannot delay the loop."""
    events: deque[str] = deque(maxlen=1000)
    newest: deque[Tick] = deque(maxlen=1)
    finished = threading.Event()

    def watch(tick: Tick) -> None:
        newest.append(tick)
        events.extend(f"{climber.elapsed_s:7.2f} s  {event}" for event in tick.report.events)

    def draw() -> None:
        text = TextColumn("{task.description}", markup=False)
        bar = Progress(
            text,
            BarColumn(),
            TaskProgressColumn(),
            console=messages,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not messages.is_terminal,
        )
        with suppress(OSError), bar:
            task, last = bar.add_task("", total=1), False
            while not last:
                last = finished.wait(REDRAW_S)
                while events:
                    messages.print(events.popleft())
                if newest and (state := newest[0].report.state):
                    problem, phase = climber.orders.problem, newest[0].report.phase
                    height, start = (
                        stance.lower if problem.direction > 0 else stance.upper
                        for stance in (state.stance, problem.start)
                    )
                    share = (height - start) / ((problem.goal - start) or 1)
                    line = f"{state.time_s:7.2f} s  {phase:<8} {height * 1e3:6.0f} mm"
                    bar.update(task, description=line, completed=max(0, share), refresh=True)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield watch
    finally:
        finished.set()
        thread.join(timeout=2)
