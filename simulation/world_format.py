"""The schema of a world file, format 3.

Every name here is stored. Change one only with a new format and a migration.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from config.files import Settings
from config.scenario import Scenario
from simulation.build import TrueBuild

FORMAT_VERSION = 3

Vector = tuple[float, float, float]


class JointState(Settings):
    """In SI units. The free joint has a place and a quaternion, and six speeds."""

    position: list[float]
    velocity: list[float]
    acceleration: list[float] | None = None  # the solver's first guess for the next step


# The simulator works on the next four as it runs, so they are plain classes.
@dataclass
class ServoState:
    goal_rad: float  # as the last pulse asked
    silent_s: float
    health: Annotated[float, Field(ge=0)] = 1.0  # the share of its torque that faults have left
    jammed: bool = False
    tied: bool = False
    heat: float = 0.0  # a jaw's, from 0 when cold to 1 when its protection trips
    overheated: bool = False
    straining_s: float = 0.0
    supply: Annotated[float, Field(gt=0, le=1)] = 1.0  # as a share of its rated voltage
    skipped_rad: float = 0.0  # how far its horn has slipped round the shaft


@dataclass
class GripState:
    anchor_m: Vector  # where it last took hold
    gripping: bool = True
    slip_m: float = 0.0
    proved_at_m: float | None = None  # where it first bore a load, in this grip
    proved: tuple[float, float] = (0.0, 0.0)  # the most pull-off, and the most friction, since


@dataclass
class HistoryState:
    grips: tuple[GripState, GripState]
    earlier_slip_m: float = 0.0
    collisions: int = 0
    first_collision: str = ""
    last_contact_s: float = -1.0
    fell: bool = False
    crept_rad: float = 0.0


@dataclass
class HandState:
    height_m: float
    caught: bool = False


class PhysicsState(Settings):
    time_s: float
    joints: dict[str, JointState]  # by their names in the model
    gravity: Vector
    servos: dict[str, ServoState]
    history: HistoryState
    slick_patches: list[tuple[float, float]]  # place and friction
    slick_next: dict[str, float]  # the friction that awaits a gripper
    hand: HandState | None = None
    clamped: str = Field(default="g1", pattern="^g[12]$")  # in the vice, on the bench
    pieces: list[str] = Field(default=[])  # the jaws with a piece of pole in them, on the bench


class HardwareState(Settings):
    """Each chip spells out its own registers and flags."""

    physics: PhysicsState
    servos_powered: bool
    pca9685: dict[str, Any]
    mux: int
    imus: list[dict[str, Any]]


class WorldFile(Settings):
    format_version: Literal[3] = 3
    seed: int = Field(ge=0)
    mistakes: list[str]
    build: TrueBuild  # the tables of a build file
    scenario: Scenario | None  # those of a scenario file; None on the bench
    state: HardwareState
