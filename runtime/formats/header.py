"""All that a flight starts from. With the ticks that follow, it decides every command."""

from dataclasses import dataclass
from typing import Any

from config.calibration import Calibration, CameraCalibration
from config.files import overlay
from config.robot import Robot, load_robot
from config.scenario import Scenario
from controller.checkpoint import Checkpoint, Orders, home_of
from planning.problem import Pace, Problem
from runtime.formats.records import PROBLEM, Schema, plain
from runtime.formats.topics import Message
from vision.map import Map

SUPPORT_M, JAWS_M = 0.05, 0.02  # of pole that a gripper needs below and above its grip point


@dataclass(frozen=True)
class LogHeader:
    version: str  # of pcrobot
    started_unix_s: float
    simulated: bool
    link: str
    port: str | None
    seed: int
    faults: tuple[str, ...]
    scenario: Scenario
    calibration: Calibration
    problem: Problem
    pace: Pace
    and_back: bool
    epoch_s: float  # the clock's reading at t = 0 on the obstacles' clock
    lens: CameraCalibration | None = None  # None if the camera is not used
    stepping: bool = False
    checkpoint: Checkpoint | None = None  # of the flight that this one takes up
    memory: list[Any] | None = None  # what the camera had shown that flight, as stored
    home: float | None = None  # left out, it follows from the problem's start
    setting_off: bool = False  # from the foot, although there is a checkpoint
    mapped: bool | None = None  # the user trusts the scenario's obstacles
    pole_known: bool = True  # False after a `mount` that was told of no pole
    planner: str | None = None  # the name of the user's own, which is never imported from here
    mounted_unix_s: float | None = None  # the same for every flight of one mounting
    inspecting: bool = False

    @property
    def orders(self) -> Orders:
        home = home_of(self.problem) if self.home is None else self.home
        resuming = self.checkpoint is not None and not self.setting_off
        by_camera, surveyed = self.lens is not None, self.trusts_map
        return Orders(self.problem, self.pace, self.and_back, home, by_camera, surveyed, resuming)

    @property
    def trusts_map(self) -> bool:
        if self.mapped is None:  # then a descent does not say how the robot had climbed
            return self.lens is None and not (self.checkpoint and self.checkpoint.homeward)
        return self.mapped

    @property
    def remembered(self) -> Map:
        return Map.loaded((self.memory or [])[0])

    def reach(self, known_map: bool) -> tuple[float, float]:
        """The lowest and highest that the lower gripper can be sent to."""
        problem, pole = self.problem, self.scenario.pole
        shortest, longest = problem.strides
        lowest, start = problem.lowest, problem.start.lower
        drift_per_m = problem.robot.control.drift_mm_per_m / 1e3
        drift = drift_per_m * (problem.highest - start)
        top = min(problem.highest, pole.length_mm / 1e3 - JAWS_M - drift)
        lowest = lowest if known_map else max(lowest, start - longest)
        return lowest, max(top - shortest, start)

    def stored(self) -> Message:
        return HEADER.store(self)

    @staticmethod
    def read(stored: Message) -> "LogHeader":
        """Raises ValueError, LookupError or TypeError if it is not a header."""
        # A setting that a later release adds takes its default.
        settings = overlay(plain(load_robot()), stored["problem"]["robot"])
        problem = stored["problem"] | {"robot": Robot.model_validate(settings)}
        return HEADER.read(stored | {"problem": problem})


HEADER = Schema[LogHeader](LogHeader, problem=PROBLEM)
