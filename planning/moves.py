"""Turn one step of a route into a checked, timed move."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from planning.kernels.layout import OBSTACLE
from planning.motion import Array, Move, Phase, Rest
from planning.problem import PAPER_PHASE_S, Pace, Problem
from planning.scene import Scene
from planning.stances import best_arch
from planning.swings import find_swing, open_flip
from planning.validation import SLIDE, Attempt, Task

RESEAT_SHARE = 0.6  # of the time of a flip

Finder = Callable[[Task], Attempt]


@dataclass(frozen=True, eq=False)
class Step:
    gripper: int
    target: float
    wait: float = 0.0
    duration: float = math.nan  # as expected, from the start of the wait to the end of the clamp
    pose: Array | None = None  # to stop in, with the gripper left in the air at `target`


@dataclass(frozen=True)
class Miss:
    """Why a move cannot be made, in the terms of `validation.Attempt`."""

    fault: str
    excess: float
    obstacle: int = -1

    @classmethod
    def of(cls, attempt: Attempt) -> "Miss":
        return cls(attempt.fault or "", attempt.excess, attempt.obstacle)


def shortest_swing(pace: Pace) -> float:
    return 2 * PAPER_PHASE_S if pace == Pace.PAPER else 0.0


class Mover:
    """The moves of a robot that does exactly as it is told, and whose grips need no test."""

    patience = 24  # failed swings that are allowed without getting any farther

    def __init__(self, problem: Problem, pace: Pace, start: Rest) -> None:
        self.given, self.pace, self.start = problem, pace, start

    @cached_property
    def problem(self) -> Problem:
        """What it plans by."""
        return self.given

    def again(self, problem: Problem, start: Rest) -> Iterator["Mover"]:
        """The same robot with another goal or start: at each level of caution, from the highest."""
        yield Mover(problem, self.pace, start)

    @cached_property
    def scene(self) -> Scene:
        """Its margins are cut where the robot starts within them, so that it can leave."""
        start = self.start
        holder_at = start.stance[start.holder]
        return Scene.of(self.problem).eased(start.angles, start.holder, holder_at, start.time)

    def swing_times(self, holder: int, spans: Array) -> Array:
        """The seconds that a step and a flip should take, (n, 2), from a gripper at `spans`."""
        flips = [open_flip(self.scene.mechanism, each) for each in (holder, 1 - holder)]
        times = [flip.swing.duration if flip and not flip.fault else math.inf for flip in flips]
        step = RESEAT_SHARE * min(times[0], 2 * times[1], 2 * PAPER_PHASE_S)
        return np.maximum(np.tile([step, times[0]], (len(spans), 1)), shortest_swing(self.pace))

    def first_times(self, rest: Rest, holder: int) -> Array:
        """The same, from the way that the robot stands."""
        span = rest.stance[1 - holder] - rest.stance[holder]
        return np.asarray(self.swing_times(holder, np.array([span]))[0])

    def make(self, rest: Rest, step: Step, find: Finder = find_swing) -> Move | Miss:
        return self._move(self.scene, rest, step, find)

    def _move(self, scene: Scene, rest: Rest, step: Step, find: Finder) -> Move | Miss:
        """Wait, loosen the gripper, swing it to its target and clamp it."""
        holder, after = 1 - step.gripper, rest.stance.moved(step.gripper, step.target)
        loosen, clamp = self.problem.jaw_times(self.pace)
        loosen *= not rest.aloft
        lift_off, shortest = rest.time + step.wait + loosen, shortest_swing(self.pace)
        gap, owner = held_gap(scene, rest.angles, holder, after[holder], rest.time, lift_off)
        if gap < scene.clearance:
            return Miss("obstacle", scene.clearance - gap, owner)
        landing = lift_off + max(shortest, 1.0)
        end = step.pose
        if end is None and (end := best_arch(scene, after, (landing, landing + clamp))) is None:
            return Miss("seat", after.stride)
        attempt = find(Task(scene, holder, after[holder], rest.angles, end, lift_off, shortest))
        if attempt.fault:
            return Miss.of(attempt)
        swing = attempt.swing
        landing = lift_off + swing.duration
        landed_gap, owner = held_gap(scene, end, holder, after[holder], landing, landing + clamp)
        if landed_gap < scene.clearance:
            return Miss("obstacle", scene.clearance - landed_gap, owner)
        phases = timetable(rest.time, step.wait, loosen, swing.duration, clamp)
        least = min(gap, attempt.clearance, landed_gap) + scene.padding
        return Move(step.gripper, rest.stance[step.gripper], step.target, phases, swing, least)


def timetable(
    start: float, wait: float, loosen: float, swing: float, clamp: float
) -> tuple[Phase, ...]:
    durations = {"loosen": loosen, "curl": swing / 2, "stride": swing / 2, "clamp": clamp}
    phases = []
    for name, duration in (({"wait": wait} if wait > 0 else {}) | durations).items():
        phases.append(Phase(name, start, duration))
        start += duration
    return tuple(phases)


def held_gap(
    scene: Scene, angles: Array, holder: int, holder_at: float, begin: float, end: float
) -> tuple[float, int]:
    """The least gap while the robot keeps still from `begin` to `end`, and to which obstacle."""
    scene = scene.near(holder_at, holder_at, begin, end)
    slide = abs(scene.pieces["speed"]).max(initial=0.0) * (end - begin)
    times = np.linspace(begin, end, 2 + int(3 * slide / SLIDE))
    poses = scene.survey(angles, holder, holder_at, times, apart=())
    nearest = poses[poses["gap"][:, OBSTACLE].argmin()]
    return float(nearest["gap"][OBSTACLE]), int(nearest["owner"])
