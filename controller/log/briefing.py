"""All that a flight starts from. With the ticks that follow, it decides every command."""

from dataclasses import dataclass, fields
from typing import Any, Self

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from config.calibration import Calibration, CameraCalibration
from config.files import overlay
from config.robot import Robot, load_robot
from config.scenario import Scenario
from controller.checkpoint import Checkpoint, Orders
from controller.log.topics import Message
from controller.sight.watch import Memory
from planning.problem import Pace, Problem


def plain(value: Any) -> Any:
    """Dataclasses, settings and NumPy scalars as JSON's values, with every float exact."""
    return to_jsonable_python(
        value, by_alias=True, inf_nan_mode="strings", fallback=lambda scalar: scalar.tolist()
    )


def read_robot(settings: Message) -> Robot:
    """A setting that a later release adds takes its default."""
    return Robot.model_validate(overlay(plain(load_robot()), settings))


@dataclass(frozen=True)
class Briefing:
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
    memory: list[Any] | None = None  # what the camera had shown that flight

    @property
    def orders(self) -> Orders:
        return Orders(self.problem, self.pace, self.and_back)

    @property
    def remembered(self) -> Memory:
        return TypeAdapter(Memory).validate_python(self.memory)

    @classmethod
    def read(cls, message: Message) -> Self:
        """Raises ValueError, LookupError or TypeError if it is not a briefing."""
        problem = message["problem"] | {"robot": read_robot(message["problem"]["robot"])}
        known = {field.name: message[field.name] for field in fields(cls) if field.name in message}
        return TypeAdapter(cls).validate_python(known | {"problem": problem})
