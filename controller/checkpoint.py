"""What a climb is for, and all that is needed to take it up again after the process has died."""

from dataclasses import dataclass, field, replace

from config.tuning.control import Arming, Routing
from controller.budget import travel_s
from controller.outcome import Outcome
from planning.model import Experience
from planning.odometry import Odometry
from planning.problem import Obstacle, Pace, Problem, Stance, Strategy


@dataclass(frozen=True)
class Orders:
    problem: Problem  # its start is where the robot was mounted
    pace: Pace
    and_back: bool
    home: float  # the robot is down once both grippers are below this
    by_camera: bool = False  # it makes its own map
    surveyed: bool = False  # the user has given one
    resuming: bool = False  # it is on its way already, so it is spared the checks for setting off

    def odometry_from(self, last: "Checkpoint | None") -> Odometry:
        """A record that has none was counted from where the robot was mounted."""
        start, drift = self.problem.start, self.problem.robot.control.drift_mm_per_m / 1e3
        mounted = Odometry.mounted(start.middle, 0.0, drift, not self.surveyed)
        odometry = last.odometry if last and last.odometry else mounted
        own_map = not self.surveyed and (odometry.own_map or self.by_camera)
        return replace(odometry, own_map=own_map)

    def way_down_s(self, height: float) -> float:
        return travel_s(self.problem, max(0.0, height - self.home), self.pace)

    @property
    def way_home(self) -> Problem:
        ours = replace(self.problem, strategy=Strategy.OPTIMAL)
        return replace(ours, goal=self.home, within=None, upward=False)


def home_of(problem: Problem) -> float:
    """For a robot that is mounted at this problem's start. A descent ends at home."""
    return problem.start.upper + Routing.HOME_M if problem.direction > 0 else problem.goal


@dataclass(frozen=True)
class Checkpoint:
    """Every flight takes up the last one. Good while it is less than one move old."""

    time_s: float
    stance: Stance
    holder: int
    target: float | None  # where the other gripper is bound, if it is on the move
    obstacles: tuple[Obstacle, ...]
    homeward: bool
    grips: int
    used_s: float
    heat: tuple[float, float]
    lean: float = 0.0  # the pole's, which cannot be measured from one gripper: that tips
    experience: Experience = field(default_factory=Experience)
    trims: tuple[tuple[float, ...], ...] = ()  # what each joint has learnt of its own errors
    odometry: Odometry | None = None
    once_home: Outcome | None = None  # how it is to end, if it has turned for home by itself
    untested: int | None = None  # a gripper that has landed, and has not been pulled on yet

    def whereabouts(self, jaws: tuple[float, ...]) -> tuple[Stance, int, bool]:
        """The stance, the holder, and whether the other gripper needs landing, given the jaws."""
        mover = 1 - self.holder
        closed = [jaw >= Arming.JAW_CLOSED for jaw in jaws]
        if closed[self.holder]:
            return self.stance, self.holder, self.target is not None or not closed[mover]
        # The holder has since let go, which it does only after the mover's grip is proven.
        landed = self.stance if self.target is None else self.stance.moved(mover, self.target)
        return landed, mover, True
