"""All that a decision is made from, and the actions that it comes to."""

from dataclasses import dataclass, replace
from typing import Self

from planning.grip import NO_LOAD, GripLoad
from planning.model import RobotModel
from planning.motion import Array, Move, Rest
from planning.odometry import Odometry
from planning.problem import Obstacle, Pace, Point, Problem
from planning.pull import Pull


@dataclass(frozen=True, eq=False)
class Belief:
    problem: Problem  # the goal and the map
    pace: Pace
    model: RobotModel
    rest: Rest
    odometry: Odometry
    doubted: tuple[Point, ...] = ()  # stretches where the camera may have missed a fitting
    shunned: tuple[Point, ...] = ()  # and where it has seen signs of one
    suspects: tuple[Obstacle, ...] = ()  # refuted, or on the way down only glimpsed, with a core
    tries: float = 0.0  # that have got it no farther
    is_troubled: bool = False  # by a fault, so that it goes no higher with less than full room

    @property
    def is_astride(self) -> bool:
        """Something that slides is between its grips, and will hit it if it stays."""
        stance, sliding = self.rest.stance, (it for it in self.problem.obstacles if it.speed)
        return any(stance.lower < it.bottom(self.rest.time) < stance.upper for it in sliding)

    def doubts(self, place: float) -> bool:
        return any(low < place < high for low, high in self.doubted)

    def sigma_to(self, obstacle: Obstacle) -> float:
        """Of the robot's place against this obstacle's, by the time that it gets there."""
        return self.odometry.sigma_at(obstacle.bottom(self.rest.time))

    def placed(self, obstacle: Obstacle) -> Obstacle:
        """Where it was felt to be."""
        landmark, offset = self.odometry.felt or (None, 0.0)
        return obstacle.shifted(offset if landmark == obstacle.bottom(self.rest.time) else 0.0)

    def after(self, move: Move) -> Self:
        """If it goes just as planned."""
        rest = move.rest
        odometry, model = self.odometry, self.model.reseated(move.gripper)
        if not rest.aloft:
            odometry, _ = odometry.moved(rest.stance.middle, rest.time)
        elif isinstance(move, Action) and (touch := move.touch):
            odometry, _ = odometry.touched(touch.landmark, 0.0, touch.sigma)
        return replace(self, rest=rest, model=model, odometry=odometry)


@dataclass(frozen=True)
class Touch:
    """What a gripper is feeling for."""

    landmark: float  # the obstacle's foot, by the map
    way: int  # +1 is up the pole
    place: float  # of the gripper as it touches, by the map
    sigma: float  # of that
    resting_row: int  # of the path, to which it should have drawn back afterward


@dataclass(frozen=True, eq=False)
class Action(Move):
    """A move as it will be played. Unless it `lands`, it is a look or a touch."""

    path: Array  # the joints' angles at each tick, from the pose that it starts in
    caution: float  # with which it was checked
    lands: bool
    feeling_rows: int  # at the end of the path, which are slow enough to meet something
    asked: GripLoad = NO_LOAD  # of the holder
    pull: Pull | None = None  # None if the holder has been proved already
    proof: GripLoad | None = None  # that the holder should then have
    touch: Touch | None = None
    is_timed: bool = False  # an obstacle is moving, so it must keep to its timetable

    @property
    def holder(self) -> int:
        return self.swing.holder

    @property
    def rest(self) -> Rest:
        angles = self.path[self.touch.resting_row if self.touch else -1]
        return Rest(self.after, angles, self.end, self.holder, not self.lands, self.proof)
