"""Hold the next move back for the user, while the loop goes on watching the robot."""

from collections.abc import Callable
from typing import Protocol

from controller.estimate import State
from controller.faults import Fault, FaultCode
from controller.navigator import Navigator, Step
from planning.belief import Action
from planning.problem import Obstacle

Answer = Callable[[], bool | None]  # None until it has been given
Ask = Callable[[Action], Answer]


class User(Protocol):
    stepping: bool  # whether to ask before each move

    def ask(self, step: Action) -> Answer: ...

    def wants_pause(self) -> bool: ...


class Consent:
    """Stands between the mission and its navigator. `tell` records an event."""

    def __init__(self, user: User, tell: Callable[[str], None]) -> None:
        self.paused = False
        self._user = user
        self._tell = tell
        self._asked: Action | None = None

    def withdraw(self) -> None:
        """Cancel the action that the user was asked about."""
        self._asked = None

    def next_step(self, navigator: Navigator, state: State) -> Step | None:
        if self._pauses(navigator, state):
            return None
        if self._asked is None:
            step = navigator.next_step(state)
            if not (self._user.stepping and isinstance(step, Action)):
                return step
            if any(obstacle.speed for obstacle in navigator.obstacles):
                reason = "an obstacle is moving, and will not wait for --step"
                raise Fault(FaultCode.STOPPED, reason)
            self._asked = step
            self._answer = self._user.ask(step)
        if (allowed := self._answer()) is None:
            return None
        if not allowed:
            raise Fault(FaultCode.STOPPED, "stopped at your request")
        step, self._asked = self._asked, None
        return step

    def _pauses(self, navigator: Navigator, state: State) -> bool:
        """A pause waits until both grippers hold, and nothing is sliding toward them."""
        paused = self._user.wants_pause() and not state.swinging
        paused = paused and not any(_is_coming(each, state) for each in navigator.obstacles)
        if paused != self.paused:
            self._tell("paused, with both grippers holding" if paused else "carrying on")
        self.paused = paused
        return paused


def _is_coming(obstacle: Obstacle, state: State) -> bool:
    if obstacle.speed < 0:
        return obstacle.top(state.time_s) > state.stance.lower
    return obstacle.speed > 0 and obstacle.bottom(state.time_s) < state.stance.upper
