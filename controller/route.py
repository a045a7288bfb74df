"""The navigator for a known map: plan once, and again only if the robot strays from the plan."""

import math
from collections import Counter, deque
from dataclasses import replace

import numpy as np

from config.robot import JOINTS
from config.tuning.control import Proving, Routing, Touch
from controller.faults import Fault
from controller.imu import GRAVITY
from controller.jobs import Job, Jobs
from controller.legs import Landmark, Leg, Survey, plan_leg
from controller.navigator import Arrived, Blocked, Feel, State, Step
from controller.regrip import regrip
from controller.touch_path import plan_feel
from planning.kinematics import Chain
from planning.model import Experience
from planning.motion import Move, NoPlan, Plan, as_angles
from planning.problem import Obstacle, Pace, Problem, Stance


class Route:
    """`problem` gives the goal, the limits and the map; its start is replaced by the robot's."""

    def __init__(self, problem: Problem, pace: Pace, jobs: Jobs) -> None:
        self._problem = replace(problem, upward=problem.direction > 0)
        self._pace, self._jobs = pace, jobs
        self._moves: deque[Move] = deque()
        self._landmark: Landmark | None = None  # to feel for, once those moves are made
        self._tries: Counter[Landmark] = Counter()
        self._job: Job[Leg | Plan | NoPlan | Feel | None] | None = None
        self._experience = Experience()  # that the moves were planned for
        self._later_s = 0.0  # allowed for planning beyond the settings, once a plan has come late
        self._setting_off = self._problem.direction > 0

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return self._problem.obstacles

    keep_out = obstacles

    def observe(self, state: State) -> Fault | None:
        return None

    def next_step(self, state: State) -> Step | None:
        if self._job:
            if not self._job.done():
                return None
            job, self._job = self._job, None
            if step := self._take_up(job.result(), state):
                return step
        unchanged = state.experience == self._experience
        if self._moves and unchanged and still_fits(self._moves[0], state, self.obstacles):
            return self._moves.popleft()
        if not state.swinging and self._problem.is_done(state.stance):
            return Arrived()
        self._job = self._submit(state, unchanged and not self._moves)
        self._experience = state.experience
        return None

    def _take_up(self, found: Leg | Plan | NoPlan | Feel | None, state: State) -> Step | None:
        if isinstance(found, NoPlan):
            return Blocked(found.reason)
        if not isinstance(found, Leg | Plan):
            assert self._landmark
            self._tries[self._landmark] += 1 if found else Touch.TRIES
            self._landmark = None
            return found
        leg = found if isinstance(found, Leg) else Leg(found)
        self._setting_off = False
        self._moves, self._landmark = deque(leg.plan.moves), leg.landmark
        if not self._moves:
            return None if leg.landmark else Arrived()
        if is_on_time(self._moves[0], state, self.obstacles):
            return self._moves.popleft()
        self._moves.clear()
        self._later_s = 2 * (self._later_s + state.time_s - leg.plan.start_time)
        return None

    def _submit(self, state: State, leg_is_done: bool) -> Job[Leg | Plan | NoPlan | Feel | None]:
        problem, jobs, odometry = self._problem, self._jobs, state.odometry
        if state.swinging:
            return submit_regrip(jobs, problem, self._pace, state, 1 - state.holder, self._later_s)
        here = from_here(problem, state)
        if (landmark := self._landmark) and leg_is_done:
            deviation = odometry.deviation_at(state.stance.middle)
            return jobs.submit(plan_feel, here, landmark.index, landmark.way, deviation)
        spent = frozenset(each for each, tries in self._tries.items() if tries >= Touch.TRIES)
        survey = Survey(odometry, overshoot(problem), spent, self._setting_off)
        testing_s = Routing.FIRST_TEST_S * any(each.speed for each in problem.obstacles)
        here = replace(here, start_time=here.start_time + self._later_s + testing_s)
        return jobs.submit(plan_leg, here, self._pace, survey)


def submit_regrip(
    jobs: Jobs, problem: Problem, pace: Pace, state: State, gripper: int, later_s: float = 0.0
) -> Job[Plan | NoPlan]:
    """Plan only as far as a new seat for one gripper."""
    here = from_here(problem, state)
    here = replace(here, start_time=here.start_time + later_s)
    return jobs.submit(regrip, here, pace, gripper, state.odometry)


def cautious(problem: Problem, experience: Experience) -> Problem:
    """Lower limits for a weak grip, and for joints that have lagged.

    A swing levers the holder's jaws open, with the torque at its joint and with the jolt of each
    servo step, which grows with speed. The grip margin, a steady pull, says nothing of either.
    No limit goes below what a slow flip needs: a way down is never lost to caution. Nor does a weak
    grip rule out the even arches, as unfolding any other levers the jaws as hard as a flip does.
    """
    problem = experience.applied_to(problem)
    robot = problem.robot
    weight = robot.mass_kg * GRAVITY
    firmness = min(1.0, problem.grip_margin / (Routing.FIRM_GRIP * weight))
    stall_torque = min(robot.servo.each("stall_torque_nm", JOINTS))
    lever = Routing.LEAST_LEVER_M + Routing.LEANING_LEVER_M * abs(math.sin(problem.lean))
    least_load = min(lever * weight / stall_torque, Routing.HEAVIEST_LOAD)
    standing_load = least_load + Routing.STANDING_LEVER_M * weight / stall_torque
    load = float(np.interp(firmness, (0, 1), (standing_load, problem.load_limit)))
    load_limit = round(max(least_load, min(load, experience.strength * problem.load_limit)), 3)
    speed_share = float(np.interp(firmness, (0, 1), (Routing.GENTLEST_SPEED, 1)))
    servo = robot.servo.slowed(min(speed_share, experience.strength))
    # Among moving obstacles a swing cannot be slowed afterward to what a test pull can prove.
    timed = any(obstacle.speed for obstacle in problem.obstacles)
    grip_margin = min(problem.grip_margin, Routing.TIMED_PULL * weight if timed else math.inf)
    leverage = Proving.HEEL_M + Routing.WIDE_STANCE_M2 * weight / stall_torque
    robot = robot.model_copy(update={"servo": servo})
    lowest_grip = min(problem.start.lower, problem.goal - problem.strides[0])
    ground_room = np.clip((lowest_grip - Routing.HANGING_M) / 2, 0, Routing.GROUND_ROOM_M)
    return replace(
        problem,
        robot=robot,
        load_limit=load_limit,
        grip_margin=grip_margin,
        pole_room=max(problem.pole_room, Routing.POLE_ROOM_M),
        frailty=0.0 if timed else round(1 - firmness, 2),
        floor=problem.floor + round(float(ground_room), 3),
        wide_stance=round(min(leverage, problem.strides[1] - Routing.ELBOW_ROOM_M), 3),
    )


def overshoot(problem: Problem) -> float:
    """How far past the goal to aim: grips are counted off, and each may slip unfelt."""
    if problem.within is not None:
        return 0.0
    distance = abs(problem.goal - problem.start.lower)
    return Routing.GOAL_MARGIN_M + distance * problem.robot.control.drift_mm_per_m / 1e3


def from_here(problem: Problem, state: State) -> Problem:
    """`problem`, begun from the robot's pose as soon as a plan for it can be ready."""
    stance, angles = state.stance, state.angles
    if not state.swinging:
        other = 1 - state.holder
        span = stance[other] - stance[state.holder]
        stride = float(np.clip(abs(span), *problem.strides))
        stance = stance.moved(other, stance[state.holder] + float(np.copysign(stride, span)))
        angles = Chain.of(problem.robot).reseat(angles, stance)
    ready_s = state.time_s + problem.robot.control.planning_latency_s + 0.06
    gentle = cautious(problem, state.experience)
    return replace(gentle, start=stance, start_angles=as_angles(angles), start_time=ready_s)


def still_fits(move: Move, state: State, obstacles: tuple[Obstacle, ...]) -> bool:
    """Whether the robot is where `move` begins, and soon enough for the obstacles that move."""
    holder = move.swing.holder
    return (
        _apart(move.before, state.stance) < Routing.STRAYED_M[1]
        and abs(state.stance[holder] - move.swing.holder_at)
        < max(Routing.STRAYED_M[0], move.clearance / 3)
        and bool(abs(state.angles - move.swing.start_angles).max() < Routing.STRAYED_RAD)
        and is_on_time(move, state, obstacles)
    )


def is_on_time(
    move: Move, state: State, obstacles: tuple[Obstacle, ...], share: float = 0.5
) -> bool:
    """Whether being late uses up no more than this share of the move's clearance."""
    late_s = state.time_s - move.phase("loosen").start
    return (
        late_s * max((abs(one.speed) for one in obstacles), default=0.0) <= share * move.clearance
    )


def _apart(a: Stance, b: Stance) -> float:
    return max(abs(a.g1 - b.g1), abs(a.g2 - b.g2))
