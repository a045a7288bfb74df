"""The camera's part in a climb: it keeps the map, and tells the navigator what that allows."""

import math
from collections import deque
from dataclasses import astuple, replace

import numpy as np

from config.tuning.sight import Sight
from config.tuning.vision import Frames
from controller.estimate import Estimator, State
from controller.faults import Fault, FaultCode
from controller.sight.mapper import Mapper
from controller.sight.views import Outlook
from planning.belief import Action, Belief
from planning.kinematics import Chain
from planning.problem import Obstacle, Problem
from vision.aim import is_knocked
from vision.expected import Setup
from vision.lens import Viewpoint
from vision.map import Map

DEAD = f"the camera has given no fresh frame for {Frames.LOST_S:g} s; check its cable"
KNOCKED = (
    "the pole shows the camera {:.0f} degrees from the aim that was measured, so it has been "
    "knocked or its focal length has changed; run pcrobot setup --again"
)
UNFOUND = (
    "the camera does not show the pole where its calibration puts it: its focal length (a zoom, or "
    "a cropped sensor), its aim or the pole's size is wrong, or the pole is hidden; check "
    "--pole-size, and run pcrobot setup --again"
)


class Scout:
    def __init__(self, setup: Setup, mapper: Mapper) -> None:
        self._setup, self._mapper = setup, mapper
        self._known_at_first = mapper.map.known_to
        self._reached = 0.0
        self._tried: deque[tuple[float, float]] = deque(maxlen=16)

    @property
    def map(self) -> Map:
        return self._mapper.map

    @property
    def outlook(self) -> Outlook:
        """What slides is new from the same place."""
        tried = tuple(self._tried)
        slides = any(each.track.speed and not each.is_passed for each in self.map.beliefs)
        return Outlook(self._setup, self.map, tried[-1:] if slides else tried, self._reached)

    @property
    def is_looking(self) -> bool:
        """Whether to wait before deciding: for the view from here, or for the camera to recover."""
        return self._mapper.blind_s > 0 or self._mapper.is_looking

    def observe(self, state: State, climbing: bool) -> Fault | None:
        """The way down needs no camera, but is the surer of its place for one."""
        mapper = self._mapper
        mapper.observe(state, landmarks_only=not climbing)
        if climbing and mapper.blind_s > Frames.LOST_S:
            return Fault(FaultCode.CAMERA_DEAD, mapper.flaw.value if mapper.flaw else DEAD)
        return None

    def informed(self, belief: Belief) -> Belief:
        problem, seen = belief.problem, self.map
        # Until the pole has been found where the calibration puts it, no distance can be trusted.
        known_to = self._known_at_first if seen.aim is None else seen.known_to
        top = self._setup.pole.length_mm / 1e3 - Sight.POLE_END_M
        ahead = (each for each in seen.beliefs if not each.is_passed)
        if any(each.track.speed < 0 and each.is_measured for each in ahead):
            known_to = top  # it has come down a free pole, and cannot be waited out
        glimpsed = seen.glimpsed if problem.direction < 0 else ()  # it has got past them once
        problem = replace(
            problem,
            obstacles=tuple(each for each in seen.keep_out if each not in glimpsed),
            ceiling=known_to if known_to < top else math.inf,
            lowest=max(problem.lowest, lowest_seen(problem)),
        )
        below, above = Sight.SWEPT_M
        boxes = [Obstacle.box(*each) for each in seen.suspects]
        risky = *boxes, *glimpsed, *(each for each in problem.obstacles if each.tightest)
        doubted = seen.coverage.doubted(below, above, Sight.MOST_RISK)
        doubted += tuple((each.bottom() - above, each.top() - below) for each in risky)
        suspects = *glimpsed, *(each for each in boxes if each.height < problem.strides[1] / 2)
        shunned = seen.coverage.suspected(below, above)
        return replace(belief, problem=problem, doubted=doubted, shunned=shunned, suspects=suspects)

    def note_action(self, action: Action, chain: Chain) -> None:
        if action.lands:
            self._reached = max(self._reached, action.target)
        else:
            frames = chain.frames(action.path[-1], action.holder, action.swing.holder_at)
            view = Viewpoint.of(self._setup.camera, frames[0])
            self._tried.append((view.x, view.y))

    def note_felt(self, box: Obstacle) -> None:
        self._mapper.map = self.map.with_felt(box)

    def correct_count(self, estimator: Estimator) -> None:
        """By the last obstacle that has been seen again. Its grips correct the map in turn."""
        for grip in (estimator.stance.lower, estimator.stance.upper):
            self._mapper.map = self.map.held(*np.add(grip, Sight.FOOTPRINT_M).tolist())
        if fix := self._mapper.take_fix():
            estimator.correct(*estimator.odometry.touched(*astuple(fix)))

    def why_unfit(self) -> str | None:
        """What is wrong with the camera itself, if its pictures cannot be measured by."""
        aim = self.map.aim or 0.0
        if is_knocked(self._setup, aim):
            return KNOCKED.format(abs(math.degrees(aim)))
        return self._setup.lens.complaint

    def why_unseen(self) -> str | None:
        """What is wrong with its pictures, if that is why there is no way on."""
        flaw, is_unfound = self._mapper.flaw, self.map.bands and self.map.aim is None
        causes = flaw and flaw.value, UNFOUND if is_unfound else None
        return "; or ".join(filter(None, causes)) or None


def lowest_seen(problem: Problem) -> float:
    """The user vouches for a little of the pole below where the robot was mounted."""
    return problem.start.lower - Sight.RETREAT_M
