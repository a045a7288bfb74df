"""What was really put together, as against what the robot file says. Only the simulator reads it.

The classes here are the schema of a build file, so a field's name is a key that users have typed.
"""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import tomli_w
from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, TypeAdapter

from config.files import Number, Settings, load
from config.parts import SERVOS
from config.pole import Pole
from config.saving import save_text

LONGEST_BENDING_POLE_MM = 3000  # a longer wooden pole of a size that the jaws hold needs a stay


def _for_each_servo(kind: Any) -> BeforeValidator:
    """Takes one value for all six servos, or one for each."""

    def spread(value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return (TypeAdapter(kind).validate_python(value),) * len(SERVOS)
        if len(value) != len(SERVOS):
            raise ValueError(f"give one value, or six in the order {', '.join(SERVOS)}")
        return value

    return BeforeValidator(spread)


def _turns(gain: float) -> float:
    if abs(gain) < 0.2:
        raise ValueError("use 0.2 to 3, with a minus sign for a reversed servo")
    return gain


Scale = Annotated[Number, Field(ge=0.05, le=5)]
StallError = Annotated[Number, Field(ge=1, le=45)]
Gain = Annotated[Number, Field(ge=-3, le=3), AfterValidator(_turns)]
HornOffset = Annotated[Number, Field(ge=-90, le=90)]
Percent = Annotated[Number, Field(ge=0, le=5)]
Play = Annotated[Number, Field(ge=0, le=15)]
Flex = Annotated[Number, Field(ge=0, le=15)]
Latency = Annotated[Number, Field(ge=0, le=500)]
Deadband = Annotated[Number, Field(ge=0, le=50)]
Armature = Annotated[Number, Field(ge=0.0005, le=0.5)]
Torque = Annotated[Number, Field(ge=0, le=5)]
Share = Annotated[Number, Field(ge=0, le=0.8)]
Duration = Annotated[Number, Field(ge=0.05, le=1e6)]
Misplacement = Annotated[Number, Field(ge=-20, le=20)]
Lean = Annotated[Number, Field(ge=-30, le=30)]
Pull = Annotated[Number, Field(ge=-15, le=15)]

_ONES, _ZEROS = (1.0,) * len(SERVOS), (0.0,) * len(SERVOS)


class ServoBuild(Settings):
    """One value, or six for j0 to j3, g1 and g2. A key left out has the robot file's figure."""

    # The error at which the servo gives its stall torque.
    stall_error_deg: Annotated[tuple[StallError, ...], _for_each_servo(StallError)] | None = None
    # Stall torque, over the robot file's; `speed` is the same for free speed.
    strength: Annotated[tuple[Scale, ...], _for_each_servo(Scale)] = _ONES
    speed: Annotated[tuple[Scale, ...], _for_each_servo(Scale)] = _ONES
    # The turn for a pulse, over the robot file's; negative if reversed.
    gain: Annotated[tuple[Gain, ...], _for_each_servo(Gain)] = _ONES
    horn_offset_deg: Annotated[tuple[HornOffset, ...], _for_each_servo(HornOffset)] = _ZEROS
    # The worst departure from a straight line, as a share of the travel.
    nonlinearity_percent: Annotated[tuple[Percent, ...], _for_each_servo(Percent)] = _ZEROS
    play_deg: Annotated[tuple[Play, ...], _for_each_servo(Play)] = _ZEROS
    # Whether the servo's potentiometer sees the play.
    play_inside_loop: Annotated[tuple[StrictBool, ...], _for_each_servo(StrictBool)] = (False,) * 6
    # A spring between the servo and its joint.
    flex_deg_per_nm: Annotated[tuple[Flex, ...], _for_each_servo(Flex)] = _ZEROS
    # From a pulse to the motor.
    latency_ms: Annotated[tuple[Latency, ...], _for_each_servo(Latency)] = _ZEROS
    deadband_us: Annotated[tuple[Deadband, ...], _for_each_servo(Deadband)] | None = None
    armature_kg_m2: Annotated[tuple[Armature, ...], _for_each_servo(Armature)] | None = None
    gear_friction_nm: Annotated[tuple[Torque, ...], _for_each_servo(Torque)] | None = None
    # Further friction, as a share of the motor's torque.
    load_friction: Annotated[tuple[Share, ...], _for_each_servo(Share)] = _ZEROS
    # A jaw that squeezes hard for this long goes weak until it is eased.
    jaw_cutout_s: Annotated[tuple[Duration, ...], _for_each_servo(Duration)] | None = None


class GripperBuild(Settings):
    pad_give_mm: Annotated[Number, Field(ge=0, le=2)] = 0.0  # at stall torque
    # Over the material's friction.
    friction_scale: Annotated[Number, Field(ge=0.02, le=3)] = 1.0
    slope_error_deg: Annotated[Number, Field(ge=-10, le=10)] = 0.0
    lever_error_mm: Annotated[Number, Field(ge=-8, le=8)] = 0.0


class BodyBuild(Settings):
    mass_scale: Annotated[Number, Field(ge=0.5, le=5)] = 1.0
    # Added to the lengths of a1, a2 and a3.
    link_error_mm: tuple[Misplacement, Misplacement, Misplacement] = (0.0, 0.0, 0.0)


class ImuBuild(Settings):
    """The first four are bounds, within which the seed picks each chip's own error."""

    skew_deg: Annotated[Number, Field(ge=0, le=45)] = 0.0
    place_error_mm: Annotated[Number, Field(ge=0, le=50)] = 0.0
    # Its bias on the pole, less that on the bench; likewise the next.
    gyro_shift_deg_s: Annotated[Number, Field(ge=0, le=50)] = 0.0
    accel_shift_mg: Annotated[Number, Field(ge=0, le=500)] = 0.0
    # RMS after the chip's filter, while a servo works; likewise the next.
    gyro_noise_deg_s: Annotated[Number, Field(ge=0, le=50)] = 0.0
    accel_noise_g: Annotated[Number, Field(ge=0, le=1)] = 0.0


class CameraBuild(Settings):
    aim_error_deg: Annotated[Number, Field(ge=-45, le=45)] = 0.0
    place_error_mm: tuple[Misplacement, Misplacement] = (0.0, 0.0)
    # The true focal length, over the robot file's.
    zoom: Annotated[Number, Field(ge=0.6, le=4)] | None = None


class SiteBuild(Settings):
    lean_deg: tuple[Lean, Lean] = (0.0, 0.0)  # of the pole's top: toward the robot, sideways
    # The pole's thickness, less that of the offcut that set-up used.
    size_error_mm: Annotated[Number, Field(ge=-10, le=10)] = 0.0
    pole_modulus_gpa: Annotated[Number, Field(ge=0.5, le=1000)] | None = None  # rigid if left out
    tether_n: tuple[Pull, Pull, Pull] = (0.0, 0.0, 0.0)  # up, out, sideways
    # What --fault slick leaves.
    slick_friction: Annotated[Number, Field(ge=0.01, le=2)] = 0.1
    survey_error_mm: Annotated[Number, Field(ge=0, le=50)] = 0.0  # the seed picks each, within this
    scenery: Literal["outdoors", "indoors", "clutter"] = "outdoors"


class HostBuild(Settings):
    computer: Literal["pi5", "pi4"] = "pi5"


class TrueBuild(Settings):
    """What was really put together, which only the simulator knows.

    `precalibrated` gives it the calibration of a sound robot, which knows none of its flaws.
    """

    precalibrated: StrictBool = False
    servo: ServoBuild = ServoBuild()
    gripper: GripperBuild = GripperBuild()
    body: BodyBuild = BodyBuild()
    imu: ImuBuild = ImuBuild()
    camera: CameraBuild = CameraBuild()
    site: SiteBuild = SiteBuild()
    host: HostBuild = HostBuild()

    def as_table(self) -> dict[str, Any]:
        table = self.model_dump(mode="json", exclude_defaults=True)
        for key, values in table.get("servo", {}).items():
            if len(set(values)) == 1:
                table["servo"][key] = values[0]
        return table


def with_hidden_flaws(**tables: dict[str, Any]) -> TrueBuild:
    """A calibrated robot with flaws that calibration missed, as in `body={"mass_scale": 1.1}`."""
    return TrueBuild.model_validate({"precalibrated": True, **tables})


AS_DESIGNED = with_hidden_flaws()


def load_build(path: Path) -> TrueBuild:
    return load(TrueBuild, path)


def save_build(path: Path, build: TrueBuild) -> None:
    save_text(path, tomli_w.dumps(build.as_table()))


def draw_build(rng: np.random.Generator, pole: Pole | None = None) -> TrueBuild:
    """An ordinary hobby build. Half of all poles bend, unless `pole` is no short wooden one."""

    def draw(least: float, most: float, count: int | None = None) -> Any:
        return np.round(rng.uniform(least, most, count), 4).tolist()

    supply = draw(0.85, 1.05)
    servo = {
        "stall_error_deg": round(math.exp(draw(math.log(3.5), math.log(12))), 2),
        "strength": draw(0.93 * supply, 1.07 * supply, 6),
        "speed": supply,
        "gain": draw(0.95, 1.05, 6),
        "horn_offset_deg": draw(-7, 7, 6),
        "nonlinearity_percent": draw(0, 0.7),
        "play_deg": draw(0.3, 1.3),
        "play_inside_loop": draw(0, 1) < 0.5,
        "flex_deg_per_nm": draw(0.2, 1),
        "latency_ms": draw(0, 20),
        "deadband_us": draw(2, 6),
        "armature_kg_m2": draw(0.004, 0.012),
        "gear_friction_nm": draw(0.04, 0.12),
        "load_friction": draw(0.08, 0.25),
    }
    imu = {
        "skew_deg": draw(0, 3),
        "place_error_mm": draw(0, 4),
        "gyro_shift_deg_s": draw(0.2, 1.5),
        "accel_shift_mg": draw(2, 10),
        "gyro_noise_deg_s": draw(0.1, 0.5),
        "accel_noise_g": draw(0.005, 0.02),
    }
    is_wood = pole is not None and pole.material == "wood"
    may_bend = pole is None or (is_wood and pole.length_mm <= LONGEST_BENDING_POLE_MM)
    site = {
        "lean_deg": draw(-2, 2, 2),
        "size_error_mm": draw(-0.5, 0.5),
        "pole_modulus_gpa": 10 if draw(0, 1) < 0.5 and may_bend else None,
        "tether_n": [draw(-1, 0), 0, draw(-0.3, 0.3)],
    }
    camera = {
        "aim_error_deg": draw(-3, 3),
        "place_error_mm": draw(-3, 3, 2),
        "zoom": draw(0.95, 1.05),
    }
    gripper = {"pad_give_mm": draw(0.05, 0.5), "friction_scale": draw(0.75, 1.15)}
    body = {"mass_scale": draw(0.97, 1.12), "link_error_mm": draw(-1, 1, 3)}
    gripper |= {"slope_error_deg": draw(-3, 3), "lever_error_mm": draw(-2, 2)}
    site |= {"survey_error_mm": draw(0, 6), "scenery": str(rng.choice(["outdoors", "indoors"]))}
    host = {"computer": str(rng.choice(["pi4", "pi5"]))}
    parts = {"servo": servo, "gripper": gripper, "body": body, "imu": imu, "camera": camera}
    return TrueBuild.model_validate(parts | {"site": site, "host": host})
