"""The schema of a world file, format 2, and the migration to it from format 1.

Every name here is stored. Change one only with a new format and a migration.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from config.parts import GRIPPERS, JOINTS, SERVOS
from config.scenario import Scenario
from simulation.build import TrueBuild

FORMAT_VERSION = 2

Vector = tuple[float, float, float]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class JointState(Stored):
    """In SI units. The free joint has a place and a quaternion, and six speeds."""

    position: list[float]
    velocity: list[float]
    acceleration: list[float] | None = None  # the solver's first guess for the next step


class ServoState(Stored):
    goal_rad: float
    silent_s: float
    health: float = Field(ge=0)
    jammed: bool
    tied: bool
    heat: float
    overheated: bool
    straining_s: float = 0.0
    supply: float = Field(default=1.0, gt=0, le=1)
    skipped_rad: float = 0.0


class GripState(Stored):
    anchor_m: Vector  # where it last took hold
    gripping: bool
    slip_m: float
    proved_at_m: float | None = None  # where it last carried the robot's weight, in this grip


class HistoryState(Stored):
    grips: tuple[GripState, GripState]
    earlier_slip_m: float
    collisions: int
    first_collision: str
    last_contact_s: float
    fell: bool
    crept_rad: float = 0.0


class HandState(Stored):
    height_m: float
    caught: bool


class PhysicsState(Stored):
    time_s: float
    joints: dict[str, JointState]  # by their names in the model
    gravity: Vector
    servos: dict[str, ServoState]
    history: HistoryState
    slick_patches: list[tuple[float, float]]  # place and friction
    slick_next: dict[str, float]  # the friction that awaits a gripper
    hand: HandState | None = None
    clamped: str = Field(default="g1", pattern="^g[12]$")  # in the vice, on the bench
    pieces: list[str] = []  # the jaws that have a piece of pole in them, on the bench


class HardwareState(Stored):
    """Each chip spells out its own registers and flags."""

    physics: PhysicsState
    servos_powered: bool
    pca9685: dict[str, Any]
    mux: int
    imus: list[dict[str, Any]]


class WorldFile(Stored):
    format_version: Literal[2] = 2
    seed: int = Field(ge=0)
    mistakes: list[str]
    build: TrueBuild  # the tables of a build file
    scenario: Scenario | None  # those of a scenario file; None on the bench
    state: HardwareState


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew only calibrated robots with rigid joints, and stored MuJoCo's own vector."""
    old, on_pole = saved["build"], saved["scenario"] is not None
    servo = {key: old[key] for key in ("horn_offset_deg", "gain", "strength")}
    build = {
        "precalibrated": True,
        "servo": servo | {"play_deg": old["backlash_deg"]},
        "gripper": {"friction_scale": old["friction_scale"]},
        "body": {"mass_scale": old["mass_scale"]},
        "site": {"lean_deg": old["lean_deg"]},
    }
    physics = saved["state"]["physics"]
    time_s, *vector = physics["physics"]
    new_physics = {
        "time_s": time_s,
        "joints": _joints_from_format_1(vector, on_pole),
        "gravity": physics["gravity"],
        "servos": _servos_from_format_1(physics["servos"], old["strength"], on_pole),
        "history": _history_from_format_1(physics["record"]),
        "slick_patches": physics["slick_patches"],
        "slick_next": physics["slick_next"],
    }
    state = saved["state"] | {"physics": new_physics}
    return saved | {"format_version": 2, "build": build, "state": state}


def _joints_from_format_1(vector: list[float], on_pole: bool) -> dict[str, Any]:
    g1, g2 = ([name, f"{name}.geared"] for name in GRIPPERS)
    hinges = [*g1, *JOINTS, *g2]
    sizes = ({"free": (7, 6)} if on_pole else {}) | dict.fromkeys(hinges, (1, 1))
    values = iter(vector)
    joints: dict[str, Any] = {name: {} for name in sizes}
    for column, key in enumerate(("position", "velocity")):
        for name, size in sizes.items():
            joints[name][key] = [next(values, None) for _ in range(size[column])]
    return joints


def _servos_from_format_1(old: dict[str, Any], built: list[float], on_pole: bool) -> dict[str, Any]:
    all_tied = not on_pole and all(old["jammed"][: len(JOINTS)])
    return {
        name: {
            "goal_rad": old["target"][index],
            "silent_s": old["silent_s"][index],
            "health": old["strength"][index] / built[index],
            "jammed": old["jammed"][index] and not (all_tied and name in JOINTS),
            "tied": all_tied and name in JOINTS,
            "heat": old["heat"][index],
            "overheated": old["overheated"][index],
        }
        for index, name in enumerate(SERVOS)
    }


def _history_from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    columns = zip(record["anchors"], record["gripping"], record["slips_m"], strict=True)
    grips = [{"anchor_m": at, "gripping": held, "slip_m": slip} for at, held, slip in columns]
    kept = ("earlier_slip_m", "collisions", "first_collision", "last_contact_s", "fell")
    return {"grips": grips} | {key: record[key] for key in kept}
