"""What a user's own planner is shown, and the checks that its answer must pass.

All of this is pure, and runs in a worker process. Here alone, lengths are in millimetres.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from config.parts import GRIPPERS
from config.robot import Robot
from planning.motion import Array, Move
from planning.moves import Mover
from planning.navigation import has_way_down, has_way_on
from planning.problem import Obstacle, Problem
from planning.proposals import Grip, Refusal, as_grip, checked_move

PATH_POSES = 21


@dataclass(frozen=True)
class SeenObstacle:
    """Where it is now, lengthened by the robot's doubt about its own position."""

    bottom_mm: float
    top_mm: float
    width_mm: float
    speed_mm_s: float
    outline_mm: tuple[tuple[float, float], ...]  # [along, out]


@dataclass(frozen=True)
class Situation:
    """The robot at rest on both grippers, as it believes itself to be."""

    _mover: Mover = field(repr=False)
    moves_made: int = 0

    @property
    def _problem(self) -> Problem:
        return self._mover.problem

    @property
    def robot(self) -> Robot:
        """With the limits that the controller allows on this pole."""
        return self._problem.robot

    @property
    def time_s(self) -> float:
        """When the move would begin."""
        return self._mover.start.time

    @property
    def grips_mm(self) -> dict[str, float]:
        return {name: self._mover.start.stance[k] * 1e3 for k, name in enumerate(GRIPPERS)}

    @property
    def direction(self) -> int:
        """+1 if the goal is above, and -1 if it is below."""
        return self._problem.direction

    @property
    def leading(self) -> str:
        """The gripper that is ahead."""
        return GRIPPERS[self._mover.start.stance.upright == (self.direction > 0)]

    @property
    def trailing(self) -> str:
        return GRIPPERS[1 - GRIPPERS.index(self.leading)]

    @property
    def angles_deg(self) -> Array:
        return np.degrees(self._mover.start.angles)

    @property
    def goal_mm(self) -> float:
        """Both grippers must pass this."""
        return self._problem.goal * 1e3

    @property
    def is_done(self) -> bool:
        return self._problem.is_done(self._mover.start.stance)

    @property
    def stride_mm(self) -> tuple[float, float]:
        """The least and the most between the grips."""
        return self.robot.gait.stride_mm

    @property
    def obstacles(self) -> tuple[SeenObstacle, ...]:
        return tuple(_seen(each, self.time_s) for each in self._problem.obstacles)

    def flip(self, stride_mm: float, wait_s: float = 0.0) -> Grip:
        """The move that takes the trailing gripper this far past the leading one."""
        return Grip(self.trailing, self.grips_mm[self.leading] + self.direction * stride_mm, wait_s)

    def preview(self, grip: Grip) -> "Preview":
        """Put a move to the checks without making it."""
        asked = as_grip(grip)
        made = asked if isinstance(asked, Refusal) else self.judge(asked)
        if isinstance(made, Refusal):
            return Preview(made)
        path = made.swing.at(np.linspace(0.0, made.swing.duration, PATH_POSES))[0]
        figures = made.end - made.start, made.clearance * 1e3, np.degrees(path)
        return Preview(None, *figures, self.after(made))

    def judge(self, grip: Grip) -> Move | Refusal:
        """The move is made as ours would be, and must not lead to a dead end."""
        for mover in self._mover.again(self._mover.given, self._mover.start):
            if isinstance(move := checked_move(mover, grip), Move):
                break
        if isinstance(move, Refusal):
            return move
        if mover.scene.is_moving and not has_way_on(mover, move.rest):
            return Refusal("escape", "with an obstacle on the move, there is no way on after it")
        if not has_way_down(mover, move.rest):
            return Refusal("way back", "there is no way back from where it ends")
        return move

    def after(self, move: Move) -> "Situation":
        return Situation(next(self._mover.again(self._mover.given, move.rest)), self.moves_made + 1)


@dataclass(frozen=True, eq=False)
class Preview:
    """It is true if the move would be allowed. Otherwise only `refusal` means anything."""

    refusal: Refusal | None
    duration_s: float = 0.0
    clearance_mm: float = 0.0  # from obstacles, up to about 50
    path_deg: Array = field(default_factory=lambda: np.zeros((0, 4)))  # from lift-off to landing
    then: Situation | None = None

    def __bool__(self) -> bool:
        return self.refusal is None


Planner = Callable[[Situation], Grip | tuple[str, float] | None]


def _seen(obstacle: Obstacle, time_s: float) -> SeenObstacle:
    slid = obstacle.speed * time_s
    outline = tuple(((along + slid) * 1e3, out * 1e3) for along, out in obstacle.outline)
    metres = obstacle.bottom(time_s), obstacle.top(time_s), obstacle.width, obstacle.speed
    bottom, top, width, speed = (each * 1e3 for each in metres)
    return SeenObstacle(bottom, top, width, speed, outline)
