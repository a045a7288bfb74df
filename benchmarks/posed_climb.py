"""A climb by sight with the physics left out, for trying perception on many scenes.

The robot follows each swing exactly. What it is told of its pose is wrong by about what the IMUs
get wrong: 0.2 degrees in each body at rest, and 1 degree more in motion. Shapely judges contact.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from controller.jobs import LockstepJobs
from controller.mission import HANDOVER_S
from controller.navigator import Arrived, Blocked, Look, State
from controller.sight.navigator import SightedNavigator
from planning.kinematics import Chain
from planning.motion import Move
from planning.outline import Outline
from planning.planner import start_angles
from planning.problem import Pace, Problem
from simulation.camera.device import SimulatedCamera
from vision.expected import Setup
from vision.lens import Lens

TICK_S = 0.02
RESTING, MOVING, JITTER = np.radians([0.2, 1.0, 0.04])
LONGEST_S = 600.0


@dataclass
class Result:
    outcome: str = "timed out"
    reason: str = ""
    duration_s: float = 0.0
    least_gap_m: float = math.inf
    steps: list = field(default_factory=list)
    # By true obstacle: the time, and the map, when a gripper first set off over it.
    crossings: dict = field(default_factory=dict)
    beliefs: tuple = ()

    @property
    def looks(self):
        return [step for _, step in self.steps if isinstance(step, Look)]


class PosedClimb:
    """It is also the camera's stage and the jobs' clock."""

    def __init__(self, robot, scenario, seed, pace=Pace.FAST, camera=SimulatedCamera, witness=None):
        self.scenario, self.time_s, self.result = scenario, 0.0, Result()
        self._problem = Problem.from_scenario(robot, scenario, handover_s=HANDOVER_S)
        self._chain, self._outline, self._pace = Chain.of(robot), Outline.of(robot), pace
        self._stance, self._angles = self._problem.start, np.array(start_angles(self._problem))
        self._holder, self._swinging, self._alarm = 0, False, None
        self._rng = np.random.default_rng([seed, 1])
        self._bias, self._wobble = self._rng.normal(0, RESTING, 5), np.zeros(5)
        self.camera = camera(robot, self, seed, self.now)
        self.setup = Setup(robot, Lens.of(robot.camera, self.camera.calibration), scenario.pole)
        climb = replace(self._problem, obstacles=(), lowest=0.05)
        self.navigator = SightedNavigator(
            climb, pace, LockstepJobs(self), self.setup, self.camera, self.now, witness
        )

    def now(self):
        return self.time_s

    def body_poses(self):
        x, y, heading = self._frames().T
        poses = np.tile(np.eye(4), (5, 1, 1))
        poses[:, 0, 0] = poses[:, 1, 1] = np.cos(heading)
        poses[:, 1, 0], poses[:, 0, 1] = np.sin(heading), -np.sin(heading)
        poses[:, 0, 3], poses[:, 1, 3] = x, y
        return poses

    def run(self):
        result = self.result
        while self.time_s < LONGEST_S and result.least_gap_m > 0:
            state = self._tick(moving=False)
            if self._alarm and self._alarm.lasting:
                result.outcome, result.reason = "held", self._alarm.reason
                break
            step, self._alarm = self.navigator.next_step(state), None
            if isinstance(step, Arrived | Blocked):
                result.outcome = "reached" if isinstance(step, Arrived) else "blocked"
                result.reason = getattr(step, "reason", "")
                break
            if step is not None:
                result.steps.append((self.time_s, step))
                self._make(step)
        if result.least_gap_m <= 0:
            result.outcome = "collided"
        result.duration_s, result.beliefs = self.time_s, self.navigator.beliefs
        return result

    def _make(self, step):
        loosen_s, clamp_s = self._problem.jaw_times(self._pace)
        if isinstance(step, Move):
            for index, obstacle in enumerate(self._problem.obstacles):
                if step.target > obstacle.top(step.end):
                    self.result.crossings.setdefault(index, (self.time_s, self.navigator.beliefs))
            if any(obstacle.speed for obstacle in self.navigator.obstacles):
                self._rest(step.phase("loosen").start - self.time_s)
        if not self._swinging:
            self._holder, self._swinging, self._trail = step.swing.holder, True, [self._angles]
            self._rest(loosen_s)
        path = step.swing.at(np.arange(TICK_S, step.swing.duration + TICK_S, TICK_S))[0]
        # As on the robot, the swing is bent to begin where the joints really are.
        path += np.linspace(1, 0, len(path))[:, None] * (self._angles - step.swing.start_angles)
        for angles in path:
            self._angles = angles
            self._trail.append(angles)
            self._tick(moving=True)
            if self._alarm:
                return self._back_out(clamp_s)
        if self._holder == 1:
            self._bias = self._rng.normal(0, RESTING, 5)
        if isinstance(step, Look):
            return self._rest(step.dwell_s)
        self._rest(clamp_s)
        self._holder, self._swinging = step.gripper, False
        self._stance = self._stance.moved(step.gripper, step.target)
        self._angles = self._chain.reseat(self._angles, self._stance)
        return None

    def _back_out(self, clamp_s):
        self.result.steps.append((self.time_s, self._alarm))
        for angles in self._trail[::-1]:
            self._angles = angles
            self._tick(moving=True)
        self._rest(clamp_s)
        self._swinging = False

    def _rest(self, seconds):
        for _ in range(round(seconds / TICK_S)):
            self._tick(moving=False)

    def _frames(self):
        return self._chain.frames(self._angles, self._holder, self._stance[self._holder])

    def _tick(self, moving):
        self.time_s += TICK_S
        frames = self._frames()
        if round(self.time_s / TICK_S) % 2:
            self._judge(frames)
        shake = self._rng.normal(0, MOVING * math.sqrt(1 - 0.95**2), 5)
        self._wobble = 0.95 * self._wobble + shake if moving else 0.6 * self._wobble
        errors = self._bias + self._wobble + self._rng.normal(0, JITTER, 5)
        angles = self._angles + np.diff(errors)
        told = self._chain.frames(angles, self._holder, self._stance[self._holder])
        # The holder's own IMU is as wrong as the rest, which turns the robot about its grip.
        grip, turn = self._stance[self._holder], errors[4 * self._holder]
        places = grip + (told[:, :2] @ (1, 1j) - grip) * np.exp(1j * turn)
        told = np.column_stack([places.real, places.imag, told[:, 2] + turn])
        state = State(
            self.time_s, told, angles, self._holder, self._stance, self._swinging, not moving
        )
        self._alarm = self.navigator.observe(state) or self._alarm
        return state

    def _judge(self, frames):
        parts = shapely.polygons(self._outline.corners(frames))
        for obstacle in self._problem.obstacles:
            solid = shapely.Polygon(np.add(obstacle.outline, (obstacle.speed * self.time_s, 0)))
            gap = float(shapely.distance(parts, solid).min())
            self.result.least_gap_m = min(self.result.least_gap_m, gap)
