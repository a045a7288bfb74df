"""`climb --step`: ask before each move, while the loop goes on watching the robot."""

import sys
import threading
from concurrent.futures import Future

from config.robot import GRIPPERS
from controller.navigator import Alarm, Look, Navigator, State, Step
from controller.trouble import Response, Trouble
from pcrobot.output import messages
from planning.motion import Move
from planning.problem import Obstacle


class Stepping:
    """A navigator that holds back each move of another until the user allows it.

    A simulation waits for the answer, as its time would otherwise race on.
    """

    def __init__(self, navigator: Navigator, wait: bool) -> None:
        self._navigator, self._wait = navigator, wait
        self._step: Move | Look | None = None
        self._answer: Future[bool] = Future()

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
            self._step, self._answer = step, Future()
            self._asking = threading.Thread(target=self._ask, args=(step,), daemon=True)
            self._asking.start()
        if self._wait:
            self._asking.join(timeout=1)  # in slices, so that Ctrl-C is still noticed
        if not self._answer.done():
            return None
        if not self._answer.result():
            raise Trouble(Response.HOLD, "stopped at your request")
        step, self._step = self._step, None
        return step

    def _ask(self, step: Move | Look) -> None:
        name = GRIPPERS[1 - step.swing.holder]
        action = (
            f"Move {name} to {step.target * 1e3:.0f} mm"
            if isinstance(step, Move)
            else f"Swing {name} out to look"
        )
        messages.print(f"{action}? [Y/n] ", end="")
        line = ""
        try:
            line = sys.stdin.readline()
        finally:  # the end of the input, or a vanished terminal, is a no
            self._answer.set_result(bool(line) and line.strip().lower() in ("", "y", "yes"))
