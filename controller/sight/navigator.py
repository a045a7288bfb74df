"""The navigator that knows only what the camera has shown it."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from config.tuning.sight import Frames, Navigation
from config.tuning.vision import Marks
from controller.faults import Fault, FaultCode
from controller.jobs import Job, Jobs
from controller.navigator import Arrived, Blocked, Look, State, Step
from controller.route import cautious, from_here
from controller.sight.decide import decide, stop_short
from controller.sight.mapper import Mapper, Memory, OnScan
from controller.sight.situation import Decision, Situation
from controller.sight.steps import Posture, least_gap
from drivers.cameras.camera import Camera
from planning.kinematics import Chain
from planning.model import Experience
from planning.motion import Move, Swing
from planning.planner import start_angles
from planning.problem import Obstacle, Pace, Problem
from vision.aim import is_knocked
from vision.expected import Setup
from vision.lens import Viewpoint
from vision.tracker import Belief, Map

DEAD = f"the camera has given no fresh frame for {Frames.LOST_S:g} s; check its cable"
UNFOUND = (
    "the camera does not show the pole where its calibration puts it: its focal length (a zoom, or "
    "a cropped sensor), its aim or the pole's size is wrong, or the pole is hidden; check "
    "--pole-size, and run pcrobot setup --again"
)
IN_THE_WAY = "the camera has seen an obstacle in the way of this swing"


class SightedNavigator:
    """Climbs toward `climb.goal`. Its obstacles are ignored: they must be seen."""

    def __init__(
        self,
        climb: Problem,
        pace: Pace,
        jobs: Jobs,
        setup: Setup,
        camera: Camera,
        now: Callable[[], float],
        on_scan: OnScan | None = None,
    ) -> None:
        start = climb.start.lower
        lowest = max(climb.lowest, start - Navigation.RETREAT_M, min(start, Navigation.FOOT_M))
        self._upward = climb.direction > 0
        bare = replace(climb, obstacles=(), lowest=lowest, start_angles=None, upward=True)
        self._climb, self._given = cautious(bare, Experience()), bare
        self._pace, self._jobs, self._setup = pace, jobs, setup
        self._mapper = Mapper(
            setup, camera, now, jobs, Map(_start_clearance(climb, setup)), on_scan
        )
        self._thinking: Job[Decision | Blocked] | None = None
        self._queue: deque[Move | Look] = deque()
        self._assumed: tuple[tuple[bool, bool], ...] = ()
        self._decision = Decision(())
        self._subject: Belief | None = None
        self._looks = 0
        self._swing: Swing | None = None
        self._checked: Map | None = None
        self._waiting_since: float | None = None
        self._viewed_from = math.inf
        self._best, self._decisions = -math.inf, 0
        self._asked_s = 0.0
        self._experience = Experience()  # as the steps were planned
        self._thought_s = setup.robot.control.planning_latency_s
        self._death = DEAD
        self._dead = self._stuck = self._stopped = False

    @property
    def memory(self) -> Memory:
        """All that the camera has shown. Set it before the first tick to take up a climb."""
        return self._mapper.memory

    @memory.setter
    def memory(self, memory: Memory) -> None:
        self._mapper.memory = memory

    @property
    def beliefs(self) -> tuple[Belief, ...]:
        """The obstacles that were measured or looked at. Far glimpses are left out."""
        subject = self._subject
        return tuple(
            belief
            for belief in self._mapper.map.beliefs
            if belief.shape or (subject and subject.is_at(belief.track))
        )

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return tuple(belief.likeliest for belief in self.beliefs)

    @property
    def keep_out(self) -> tuple[Obstacle, ...]:
        beliefs = self._mapper.map.beliefs
        return tuple(replace(each.keep_out, core=each.likeliest.outline) for each in beliefs)

    def doubts(self, place: float) -> bool:
        return any(abs(each - place) < Marks.HIDES_M for each in self._mapper.map.doubted)

    def note_felt(self, box: Obstacle) -> None:
        self._mapper.note_felt(box)

    def observe(self, state: State) -> Fault | None:
        self._mapper.observe(state)
        if self._mapper.blind_s > Frames.LOST_S and not self._dead:
            self._dead, self._death = True, self._mapper.flaw.value if self._mapper.flaw else DEAD
        if self._stopped:
            return Fault(FaultCode.CAMERA_DEAD, self._death)
        if self._swing is None or state.at_rest or self._checked is self._mapper.map:
            return None
        self._checked = self._mapper.map
        if self._rest_is_clear(self._swing, state):
            return None
        self._swing = None
        self._queue.clear()
        return Fault(FaultCode.OBSTACLE_IN_WAY, IN_THE_WAY)

    def next_step(self, state: State) -> Step | None:
        self._swing = None
        if not self._upward:
            return Blocked("the camera looks up the pole, so a descent needs a map of the way")
        if not state.swinging and self._climb.is_done(state.stance):
            return Arrived()
        if self._thinking is not None:
            return self._conclude(self._thinking, state) if self._thinking.done() else None
        if unfit := self._why_unfit():
            return self._think(state, stop_short) if state.swinging else Blocked(unfit, True)
        if self._blind:
            return self._while_blind(state)
        self._stuck = False
        if state.swinging and self._is_still_looking(state):
            return None
        if self._queue and (step := self._from_queue(state)):
            return step
        if self._is_still_looking(state):
            return None
        # If a side view has not found the pole either, more of them would be flown blind.
        lost = self._mapper.map.aim is None and self._looks > 0
        return self._think(state, stop_short if lost else None)

    def _conclude(self, thinking: Job[Decision | Blocked], state: State) -> Step | None:
        decision, self._thinking, took_s = thinking.result(), None, state.time_s - self._asked_s
        if state.experience != self._experience:
            return None
        if took_s > self._thought_s + Navigation.LATE_S and any(
            each.track.speed for each in self._map.ahead
        ):
            self._thought_s = took_s  # on a slow computer, the obstacles have moved on meanwhile
            return self._think(state)
        if isinstance(decision, Blocked):
            if unfit := self._why_unfit():
                return Blocked(unfit, by_sight=True)
            self._stuck = self._blind
            found = self._mapper.map.aim is not None
            return None if self._blind else decision if found else Blocked(UNFOUND, by_sight=True)
        self._decision, self._queue = decision, deque(decision.steps)
        return self._hand_out(self._queue.popleft())

    def _why_unfit(self) -> str | None:
        """What is wrong with the camera itself, if its pictures cannot be measured by."""
        aim = self._mapper.map.aim or 0.0
        if is_knocked(self._setup, aim):
            return (
                f"the pole shows the camera {abs(math.degrees(aim)):.0f} degrees from the aim that "
                "was measured, so it has been knocked or its focal length has changed; run "
                "pcrobot setup --again"
            )
        return self._setup.lens.complaint

    @property
    def _blind(self) -> bool:
        return self._dead or self._mapper.blind_s > 0

    def _while_blind(self, state: State) -> Step | None:
        """Wait for the camera, and hold on both grippers if it has died.

        An obstacle that is sliding down will not wait, so it is crossed if the map allows.
        """
        self._waiting_since = None
        pressed = any(
            each.shape
            and each.track.speed < 0
            and each.keep_out.top(state.time_s) > state.stance.lower
            for each in self._mapper.map.ahead
        )
        if not self._stuck and (pressed or (self._dead and state.swinging)):
            queued = pressed and self._queue and isinstance(self._queue[0], Move)
            step = self._from_queue(state) if queued else None
            return step or self._think(state, None if pressed else stop_short)
        self._stopped = self._dead
        return None

    def _from_queue(self, state: State) -> Step | None:
        if step := self._if_still_good(self._queue[0], state):
            self._queue.popleft()
        return step and self._hand_out(step)

    def _hand_out(self, step: Move | Look) -> Step:
        self._swing, self._waiting_since = step.swing, None
        if isinstance(step, Look) and self._decision.subject:
            self._subject, self._looks = self._decision.subject, self._decision.view + 1
        return step

    def _is_still_looking(self, state: State) -> bool:
        """Whether the camera has a view from here that it has not yet made the most of."""
        if self._waiting_since is None:
            self._waiting_since = state.time_s
        patient = state.time_s - self._waiting_since < Navigation.PATIENCE_S
        if self._mapper.resting_scans < Navigation.SCANS_PER_VIEW:
            return patient and (state.swinging or not state.stance.upright)
        if state.holder == 0 or not state.swinging:
            self._viewed_from = state.stance.g1
        # The next step may hide the obstacle for a while, so its speed had better be known.
        return patient and self._mapper.is_timing

    def _think(
        self, state: State, choose: Callable[[Situation], Decision | Blocked] | None = None
    ) -> Blocked | None:
        if state.stance.lower > self._best + Navigation.OFF_PLACE_M:
            self._best, self._decisions = state.stance.lower, 0
        self._decisions += 1
        if self._decisions > Navigation.MOST_DECISIONS and not state.swinging:
            return Blocked(f"no way on was found from {state.stance.upper * 1e3:.0f} mm")
        aloft = 1 - state.holder if state.swinging else None
        here, self._experience = from_here(self._given, state), state.experience
        self._climb = cautious(self._given, state.experience)
        at = Posture(state.time_s + self._thought_s, here.start, np.array(here.start_angles), aloft)
        viewed = (
            abs(self._viewed_from - state.stance.g1) < Navigation.OFF_PLACE_M or aloft is not None
        )
        half_field, looked = self._setup.lens.half_field, (self._subject, self._looks)
        now = Situation(
            self._climb, self._pace, self._map, at, half_field, viewed, *looked, self._blind
        )
        self._queue.clear()
        self._assumed, self._asked_s = self._outline_of_map(), state.time_s
        self._thinking = self._jobs.submit(choose or decide, now)
        return None

    @property
    def _map(self) -> Map:
        """It ends below any mark in doubt. Once the pole's top is seen, nothing can be higher."""
        seen = self._mapper.map
        top = self._setup.pole.length_mm / 1e3 - Navigation.POLE_END_M
        return replace(seen, known_to=math.inf if seen.trusted_to > top else seen.trusted_to)

    def _outline_of_map(self) -> tuple[tuple[bool, bool], ...]:
        """Which obstacles there are, as measured or not and moving or not."""
        return tuple(
            (bool(each.shape), bool(each.track.speed)) for each in self._mapper.map.beliefs
        )

    def _if_still_good(self, step: Move | Look, state: State) -> Move | Look | None:
        """A queued step, moved to where the robot really holds, unless it needs replanning."""
        if state.experience != self._experience:
            return None
        holder_at = state.stance[step.swing.holder]
        shift = holder_at - step.swing.holder_at
        off_course = (
            abs(np.subtract(step.swing.start_angles, state.angles)).max()
            > Navigation.OFF_COURSE_RAD
        )
        if (
            off_course
            or abs(shift) > Navigation.OFF_PLACE_M
            or self._outline_of_map() != self._assumed
        ):
            return None
        swing, lift_off_s = replace(step.swing, holder_at=holder_at), state.time_s
        spaces = tuple(belief.keep_out for belief in self._mapper.map.beliefs)
        problem = replace(self._climb, obstacles=spaces, ceiling=self._map.known_to)
        if isinstance(step, Look):
            step = replace(step, swing=swing)
        else:
            moving = any(obstacle.speed for obstacle in problem.obstacles)
            lift_off_s = step.phase("loosen").end + max(0.0, state.time_s - step.start)
            late = moving and state.time_s > step.phase("loosen").start + Navigation.LATE_S
            if late:
                return None
            origin = state.stance[step.gripper]
            step = replace(step, swing=swing, origin=origin, target=step.target + shift)
        return step if least_gap(problem, swing, lift_off_s) > 0 else None

    def _rest_is_clear(self, swing: Swing, state: State) -> bool:
        solids = tuple(
            replace(belief.likeliest if belief.shape else belief.keep_out, margin=-0.002)
            for belief in self._mapper.map.ahead
        )
        seconds = np.linspace(0.0, swing.duration, 60)
        done_s = seconds[np.square(swing.at(seconds)[0] - state.angles).sum(axis=1).argmin()]
        problem = replace(self._climb, obstacles=solids)
        return least_gap(problem, swing, state.time_s - done_s, done_s) > 0


def _start_clearance(climb: Problem, setup: Setup) -> float:
    """The top of the space around the starting pose, which the user has seen to be free.

    It takes in the robot itself and the few centimetres above g1 that are below the camera's view.
    """
    frames = Chain.of(climb.robot).frames(start_angles(climb), 0, climb.start.g1)
    view = Viewpoint.of(setup.camera, frames[0])
    nearest_seen = float(view.pole_at(view.axis - setup.lens.half_field + math.radians(1)))
    return max(float(setup.outline.corners(frames)[..., 0].max()) + 0.004, nearest_seen)
