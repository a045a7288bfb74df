"""What the planner is asked: where the robot is, where it should go, and what is in the way.

Positions are in metres, x up the pole from its foot and y out from its surface.
"""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from config import scenario as settings
from config.robot import Robot

Point = tuple[float, float]
Angles = tuple[float, float, float, float]  # j0 to j3, in radians

PAPER_PHASE_S = 2.0  # the shortest phase that the paper's robot ran without shaking
END_INSET = 1e-4  # so that rounding never puts a grip off the end of the pole


class Pace(StrEnum):
    PAPER = "paper"
    FAST = "fast"


class Strategy(StrEnum):
    OPTIMAL = "optimal"
    PAPER = "paper"


@dataclass(frozen=True)
class Stance:
    """Where the two grippers hold the pole. Index it by gripper: 0 is g1 and 1 is g2."""

    g1: float
    g2: float

    def __getitem__(self, gripper: int) -> float:
        return (self.g1, self.g2)[gripper]

    @property
    def upright(self) -> bool:
        return self.g1 < self.g2

    @property
    def stride(self) -> float:
        return abs(self.g2 - self.g1)

    @property
    def lower(self) -> float:
        return min(self.g1, self.g2)

    @property
    def upper(self) -> float:
        return max(self.g1, self.g2)

    @property
    def middle(self) -> float:
        return (self.g1 + self.g2) / 2

    def moved(self, gripper: int, to: float) -> "Stance":
        return Stance(self.g1, to) if gripper else Stance(to, self.g2)


@dataclass(frozen=True)
class Obstacle:
    """A simple polygon where it is at t = 0, sliding up the pole at `speed`.

    `margin` is the doubt about its outline, and is added to the clearance. A `collar` has
    the same outline behind the pole. If the outline takes in space that was merely not seen,
    `core` is what most likely fills it. A `slender` fitting may fill little of that.
    """

    outline: tuple[Point, ...]
    speed: float = 0.0
    margin: float = 0.0
    collar: bool = False
    core: tuple[Point, ...] = ()
    slender: bool = False
    tightest: tuple[Point, ...] = ()  # an outline to keep out of where nothing else will do

    @classmethod
    def box(
        cls, bottom: float, height: float, width: float, speed: float = 0.0, margin: float = 0.0
    ) -> Self:
        top = bottom + height
        return cls(((bottom, 0.0), (bottom, width), (top, width), (top, 0.0)), speed, margin)

    @classmethod
    def from_settings(cls, obstacle: settings.Obstacle) -> Self:
        outline = tuple((x / 1e3, y / 1e3) for x, y in obstacle.outline_mm)
        slender = obstacle.kind not in ("box", "collar")
        return cls(outline, obstacle.speed_mm_s / 1e3, collar=obstacle.encircles, slender=slender)

    @property
    def likeliest(self) -> Self:
        return replace(self, outline=self.core or self.outline, core=())

    def shifted(self, rise: float) -> Self:
        shapes = self.outline, self.core, self.tightest
        outline, core, tightest = (tuple((x + rise, y) for x, y in each) for each in shapes)
        return replace(self, outline=outline, core=core, tightest=tightest)

    def bottom(self, time: float = 0.0) -> float:
        return min(x for x, _ in self.outline) + self.speed * time

    def top(self, time: float = 0.0) -> float:
        return max(x for x, _ in self.outline) + self.speed * time

    @property
    def height(self) -> float:
        """Its extent along the pole: the paper's h_k."""
        return self.top() - self.bottom()

    @property
    def width(self) -> float:
        """How far it stands out from the pole: the paper's w_k."""
        return max(y for _, y in self.outline)


@dataclass(frozen=True)
class Problem:
    """One climb. It is done when both grippers are past `goal`."""

    robot: Robot
    start: Stance
    goal: float
    grip_margin: float  # N: the added downward pull that slides one gripper
    obstacles: tuple[Obstacle, ...] = ()
    lowest: float = 0.0  # the range of allowed grips
    highest: float = settings.MAX_POLE_MM / 1e3
    ceiling: float = math.inf  # no part may rise above it
    load_limit: float = 0.8  # share of the servos' torque-speed line and of the grip margin
    handover_s: float = 0.0  # what the controller needs at each landing, besides closing the jaws
    own_room: float = 0.008  # the gap between its own parts that a swing prefers to keep
    pole_depth: float = 0.025  # front to back
    upward: bool | None = None  # left out, the goal's side of the starting grips decides
    pole_room: float = 0.007  # the gap to the pole that a swing prefers to keep, away from a seat
    within: float | None = None  # if given, it is done when the lower gripper is this near `goal`
    last: int | None = None  # or when this gripper is, and the other can swing on past it
    lean: float = 0.0  # of the pole's top toward the robot, in rad
    floor: float = -math.inf  # the ground: no part may touch it
    bad_seats: tuple[Point, ...] = ()  # stretches of pole that must not be gripped
    strategy: Strategy = Strategy.OPTIMAL

    @classmethod
    def from_scenario(cls, robot: Robot, scenario: settings.Scenario, **changes: Any) -> Self:
        """The scenario's climb with every obstacle known. `changes` replace any field."""
        pole = scenario.pole
        fields: dict[str, Any] = {
            "start": Stance(scenario.start.g1_mm / 1e3, scenario.start.g2_mm / 1e3),
            "goal": scenario.goal.height_mm / 1e3,
            "obstacles": tuple(map(Obstacle.from_settings, scenario.obstacles)),
            "lowest": END_INSET,
            "highest": pole.length_mm / 1e3 - END_INSET,
            "pole_depth": pole.size_mm[1] / 1e3,
            "lean": math.radians(pole.lean_deg[0]),
            "floor": 0.0,
        }
        if "grip_margin" not in changes:
            fields["grip_margin"] = robot.grip_margin_on(pole.material)
        return cls(robot, **{**fields, **changes})

    @property
    def direction(self) -> int:
        """+1 for a climb and -1 for a descent."""
        if self.upward is not None:
            return 1 if self.upward else -1
        return 1 if self.goal > self.start.middle + 1e-12 else -1

    @property
    def end(self) -> float:
        """The last grip that is allowed, in that direction."""
        return self.highest if self.direction > 0 else self.lowest

    @property
    def strides(self) -> tuple[float, float]:
        shortest, longest = self.robot.gait.stride_mm
        return shortest / 1e3, longest / 1e3

    @property
    def clearance(self) -> float:
        return self.robot.gait.clearance_mm / 1e3

    def may_grip(self, place: float) -> bool:
        on_pole = self.lowest - 1e-9 <= place <= self.highest + 1e-9
        return on_pole and not any(low < place < high for low, high in self.bad_seats)

    def is_done(self, stance: Stance) -> bool:
        if self.within is not None:
            place = stance.lower if self.last is None else stance[self.last]
            return abs(place - self.goal) < self.within + 1e-9
        return all(self.direction * (grip - self.goal) > -1e-9 for grip in (stance.g1, stance.g2))

    def jaw_times(self, pace: Pace) -> tuple[float, float]:
        """Seconds to loosen, and seconds to clamp and hand over, for the slower jaw."""
        travel, least = self.robot.servo.jaw_s, PAPER_PHASE_S * (pace == Pace.PAPER)
        return max(least, travel), max(least, travel + self.handover_s)
