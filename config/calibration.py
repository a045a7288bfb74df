"""What has been measured about one particular robot. An absent entry has not been measured."""

import math
from typing import Annotated, Literal

from pydantic import Field

from config.files import Label, NonNegative, Number, SettingError, Settings, rule
from config.materials import GripMargin, Material
from config.parts import BODIES, GRIPPERS, JOINTS

Gain = Annotated[Number, Field(ge=0.5, le=2)]
Pulse = Annotated[Number, Field(ge=100, le=5000)]
Offset = Annotated[Number, Field(ge=-16, le=16)]  # g: the chip's widest range
Bias = Annotated[Number, Field(ge=-2000, le=2000)]  # deg/s: likewise
Cosine = Annotated[Number, Field(ge=-10, le=10)]
Axis = tuple[Cosine, Cosine, Cosine]
Pixels = Annotated[int, Field(ge=1, le=8192)]
Focal = Annotated[Number, Field(ge=1, le=1e6)]
Coefficient = Annotated[Number, Field(ge=-1e6, le=1e6)]
Millimetres = Annotated[Number, Field(ge=-2000, le=2000)]
Degrees = Annotated[Number, Field(ge=-360, le=360)]
Bend = Annotated[Number, Field(ge=-9, le=9)]  # so that a curve cannot turn back on itself

CURVE_STEP_DEG = 20.0
# These are wide, so that the fit to a broken servo can still be stored and reported.
Fit = Annotated[NonNegative, Field(le=1e6)]
PositiveFit = Annotated[Number, Field(ge=1e-6, le=1e6)]
Doubt = Annotated[NonNegative, Field(le=1e12)]


class JointCalibration(Settings):
    """The true pulse for an angle is centre_us + us_per_deg * (angle + curve(angle)).

    The curve joins the points of `curve_deg`, which lie 20 degrees apart with the middle one at 0.
    """

    centre_us: Pulse
    us_per_deg: Number  # negative for a reversed servo
    curve_deg: Annotated[tuple[Bend, ...], Field(max_length=19)] = ()

    @rule
    def _turns(self) -> None:
        if not 1 <= abs(self.us_per_deg) <= 100:
            raise SettingError("us_per_deg", f"is {self.us_per_deg:g}; a servo's is about ±7.")

    def bend_deg(self, angle_deg: float) -> float:
        """The curve at this angle. It is level beyond its ends."""
        if not self.curve_deg:
            return 0.0
        last = len(self.curve_deg) - 1
        place = min(max(angle_deg / CURVE_STEP_DEG + last / 2, 0), last)
        below, above = self.curve_deg[math.floor(place)], self.curve_deg[math.ceil(place)]
        return below + (above - below) * (place % 1)

    def pulse_us(self, angle_deg: float) -> float:
        return self.centre_us + self.us_per_deg * (angle_deg + self.bend_deg(angle_deg))

    def angle_deg(self, pulse_us: float) -> float:
        straight = angle = (pulse_us - self.centre_us) / self.us_per_deg
        for _ in range(3):
            angle = straight - self.bend_deg(angle)
        return angle


class JointDynamics(Settings):
    """How a joint follows its command, which is the angle by its JointCalibration line.

    With tau its torque in N.m and w its speed in deg/s:

        command(t - lag) - angle = sag * (tau + (friction + load_friction * |tau|) * sign(w))
                                   + drag * w + play / 2 * sign(tau)

    tau is from gravity and inertia, the armature's included, for masses scaled to `mass_kg`.
    """

    sag_deg_per_nm: PositiveFit  # the servo's and the flex's together
    play_deg: Fit  # end to end, with the dead band
    lag_ms: Fit  # from a pulse to the motor
    drag_ms: Fit  # how far it trails for each deg/s, from the motor's back-EMF
    friction_nm: Fit  # the gears' constant friction
    load_friction: Fit  # and their share of the load
    armature_kg_m2: Fit  # the rotor's inertia at the horn
    strength: PositiveFit  # stall torque, over the robot file's
    speed: PositiveFit  # free speed, over the robot file's
    doubt: dict[str, Doubt] = {}  # one standard deviation, by the names above

    @rule
    def _doubts_its_own_figures(self) -> None:
        figures = [name for name in type(self).model_fields if name != "doubt"]
        for name in self.doubt.keys() - figures:
            raise SettingError(f"doubt.{name}", f"is unknown; use {', '.join(figures)}.")


class JawCalibration(Settings):
    open_us: Pulse
    closed_us: Pulse
    # Known once it has been tried for cutting out: how far past touching that is on a round pole
    # of `pole_mm`, and about what share of its stall torque the servo then gives. A jaw that gives
    # all of it does so on any thicker pole too.
    pole_mm: PositiveFit | None = None
    squeeze_deg: PositiveFit | None = None
    squeeze_share: Annotated[Number, Field(ge=1e-6, le=1)] | None = None

    @rule
    def _travels(self) -> None:
        if abs(self.closed_us - self.open_us) < 20:
            raise SettingError("closed_us", "is within 20 of open_us; calibrate that jaw again.")


class ImuCalibration(Settings):
    """True acceleration is accel_axes @ ((reading - accel_offset_g) / accel_gain).

    The true turning rate is gyro_axes @ (reading - gyro_bias_deg_s).
    """

    accel_offset_g: tuple[Offset, Offset, Offset]
    accel_gain: tuple[Gain, Gain, Gain]
    gyro_bias_deg_s: tuple[Bias, Bias, Bias]
    accel_axes: tuple[Axis, Axis, Axis] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    gyro_axes: tuple[Axis, Axis, Axis] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


class CameraMount(Settings):
    """Where the camera is on g1, in place of the robot file's figures."""

    position_mm: tuple[Millimetres, Millimetres]
    aim_deg: Degrees
    aim_doubt_deg: Annotated[NonNegative, Field(le=90)]  # one standard deviation
    skew_deg: tuple[Degrees, Degrees]  # out of the plane of motion, and about its own axis


class CameraCalibration(Settings):
    size_px: tuple[Pixels, Pixels]
    focal_px: tuple[Focal, Focal]
    centre_px: tuple[Coefficient, Coefficient]
    # OpenCV's k1, k2, p1, p2, k3
    distortion: tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient]
    mount: CameraMount | None = None  # it goes with this lens, whose centre it is measured from


class GripConditions(Settings):
    """What a grip margin was measured with. It says nothing of any other gripper or pole."""

    pole_mm: tuple[PositiveFit, PositiveFit]  # across the jaws, and front to back
    is_round: bool
    facing: Label  # what touched the pole: metal, plastic or rubber
    jaw_servos: tuple[Label, Label]  # their models
    jaw_torques_nm: tuple[PositiveFit, PositiveFit]


class Calibration(Settings):
    format_version: Literal[1] = 1
    clock_hz: Annotated[Number, Field(ge=15e6, le=35e6)] | None = None  # the PCA9685's oscillator
    mass_kg: PositiveFit | None = None  # the whole robot, as it climbs
    joints: dict[str, JointCalibration] = {}
    dynamics: dict[str, JointDynamics] = {}
    jaws: dict[str, JawCalibration] = {}
    imus: dict[str, ImuCalibration] = {}
    grip_margin_n: dict[Material, GripMargin] = {}
    grip_conditions: dict[Material, GripConditions] = {}
    camera: CameraCalibration | None = None

    @rule
    def _names_parts_of_the_robot(self) -> None:
        tables = {"joints": JOINTS, "dynamics": JOINTS, "jaws": GRIPPERS, "imus": BODIES}
        for table, names in tables.items():
            for name in getattr(self, table).keys() - names:
                raise SettingError(f"{table}.{name}", f"is unknown; use {', '.join(names)}.")

    @property
    def has_sized_jaws(self) -> bool:
        """Release 0.2.0 did not record the pole that the jaws were calibrated on."""
        return any(jaw.pole_mm for jaw in self.jaws.values())

    def updated(self, newer: "Calibration") -> "Calibration":
        """With whatever `newer` has measured laid over it."""
        entries = dict(self)
        for key, value in newer:
            if value is not None:
                entries[key] = entries[key] | value if isinstance(value, dict) else value
        return Calibration.model_validate(entries)

    def without(self, *keys: str) -> "Calibration":
        """This calibration, with these entries not measured."""
        return Calibration.model_validate({key: value for key, value in self if key not in keys})
