"""What a user's own planner is shown, and the form of its answer. `planning.proposals` judges it.

All of this is pure, and runs in a worker process.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from config.parts import GRIPPERS
from config.robot import Robot
from planning.motion import Array, Move
from planning.moves import Mover
from planning.problem import Obstacle, Problem
from planning.proposals import Grip, Refusal, judge

PATH_POSES = 21
MOST_POSES = 200
LONGEST_WAIT_S = 600.0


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
        return judge(self._mover, grip)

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


def as_grip(answer: object) -> Grip | Refusal:
    """What a planner returned, in plain numbers that a log can hold."""
    if isinstance(answer, tuple) and len(answer) == 2:
        answer = Grip(*answer)
    if not isinstance(answer, Grip):
        return Refusal("answer", f"it is {answer!r:.60}; return a pcrobot.Grip, or None to give up")
    if (gripper := str(answer.gripper).lower()) not in GRIPPERS:
        return Refusal("answer", f"gripper is {answer.gripper!r:.60}; use 'g1' or 'g2'")
    to_mm, wait_s = _numbers(answer.to_mm), _numbers(answer.wait_s)
    if to_mm is None or to_mm.ndim:
        return Refusal("answer", f"to_mm is {answer.to_mm!r:.60}; give a finite number")
    if wait_s is None or wait_s.ndim or not 0 <= wait_s <= LONGEST_WAIT_S:
        return Refusal("answer", f"wait_s is {answer.wait_s!r:.60}; use 0 to {LONGEST_WAIT_S:g}")
    if answer.via_deg is None:
        return Grip(gripper, float(to_mm), float(wait_s))
    via = _numbers(answer.via_deg)
    if via is None or via.shape[1:] != (4,) or not 0 < len(via) <= MOST_POSES:
        return Refusal("answer", f"via_deg needs 1 to {MOST_POSES} poses of four finite angles")
    return Grip(gripper, float(to_mm), float(wait_s), tuple(map(tuple, via.tolist())))


def _numbers(value: object) -> Array | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float) if array.dtype.kind in "iuf" and np.isfinite(array).all() else None


def _seen(obstacle: Obstacle, time_s: float) -> SeenObstacle:
    slid = obstacle.speed * time_s
    outline = tuple(((along + slid) * 1e3, out * 1e3) for along, out in obstacle.outline)
    metres = obstacle.bottom(time_s), obstacle.top(time_s), obstacle.width, obstacle.speed
    bottom, top, width, speed = (each * 1e3 for each in metres)
    return SeenObstacle(bottom, top, width, speed, outline)
