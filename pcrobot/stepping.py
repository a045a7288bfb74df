"""`climb --step`: ask before each move, while the loop goes on watching the robot."""

import io
import threading
from collections.abc import Callable
from contextlib import suppress

from config.robot import GRIPPERS
from controller.navigator import Alarm, Look, Navigator, State, Step
from controller.trouble import Response, Trouble
from pcrobot.output import messages
from planning.motion import Move
from planning.problem import Obstacle

Answer = Callable[[], bool | None]  # None until it has been given


class Stepping:
    """A navigator that holds back each move of another until it is allowed."""

    def __init__(self, navigator: Navigator, ask: Callable[[Move | Look], Answer]) -> None:
        self._navigator, self._ask = navigator, ask
        self._step: Move | Look | None = None

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return self._navigator.obstacles

    @property
    def keep_out(self) -> tuple[Obstacle, ...]:
        return self._navigator.keep_out

    def observe(self, state: State) -> Alarm | None:
        return self._navigator.observe(state)

    def next_step(self, state: State) -> Step | None:
        if self._step is None:
            step = self._navigator.next_step(state)
            if not isinstance(step, Move | Look):
                return step
            if any(obstacle.speed for obstacle in self.obstacles):
                raise Trouble(Response.HOLD, "an obstacle is moving, and will not wait for --step")
            self._step, self._answer = step, self._ask(step)
        if (allowed := self._answer()) is None:
            return None
        if not allowed:
            raise Trouble(Response.HOLD, "stopped at your request")
        step, self._step = self._step, None
        return step


def ask_user(step: Move | Look, wait: bool) -> Answer:
    """A simulation must `wait` for the answer, as its time would otherwise race on."""
    name, lines = GRIPPERS[1 - step.swing.holder], []
    action = (
        f"Move {name} to {step.target * 1e3:.0f} mm"
        if isinstance(step, Move)
        else f"Swing {name} out to look"
    )

    def read() -> None:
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
