"""The servos: what they share, and what one of them has to itself."""

from operator import truediv
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StrictInt

from config.calibration import JointCalibration
from config.files import Label, NonNegative, Number, SettingError, Settings, Table, rising, rule
from config.parts import GRIPPERS, SERVOS
from config.presets import find_preset, servo_presets

JAW_SPEED = 0.8  # of a servo's free speed, at which its jaws are opened and closed


def _channel(channel: int) -> int:
    if not 0 <= channel <= 15:
        raise ValueError("a PCA9685 has channels 0-15")
    return channel


Torque = Annotated[Number, Field(ge=0.01, le=1000)]
Speed = Annotated[Number, Field(ge=10, le=5000)]
Armature = Annotated[Number, Field(ge=1e-5, le=1)]
JawTravel = Annotated[Number, Field(ge=10, le=120)]
JawSqueeze = Annotated[Number, Field(ge=0.1, le=20)]
Pulse = Annotated[Number, Field(ge=200, le=3500)]
Pulses = Annotated[tuple[Pulse, Pulse], AfterValidator(rising)]
Travel = Annotated[Number, Field(ge=90, le=360)]
Deadband = Annotated[NonNegative, Field(le=50)]
StallError = Annotated[Number, Field(ge=0.5, le=45)]
LimpAfter = Annotated[Number, Field(ge=1, le=1e9)]  # some servos hold for good without pulses
GearFriction = Annotated[NonNegative, Field(le=100)]


class Motor(Settings):
    """The whole settings of one servo."""

    model: Label  # the preset that its figures started from
    stall_torque_nm: Torque
    no_load_speed_deg_s: Speed
    armature_kg_m2: Armature
    jaw_travel_deg: JawTravel
    jaw_squeeze_deg: JawSqueeze
    pulse_us: Pulses
    travel_deg: Travel
    deadband_us: Deadband
    stall_error_deg: StallError
    limp_after_ms: LimpAfter
    gear_friction_nm: GearFriction

    @property
    def centre_us(self) -> float:
        return sum(self.pulse_us) / 2

    @property
    def us_per_deg(self) -> float:
        return (self.pulse_us[1] - self.pulse_us[0]) / self.travel_deg

    def reach_deg(self, joint: JointCalibration) -> float:
        """How far a calibrated joint turns both ways before its servo runs out of travel."""
        low, high = sorted(map(joint.angle_deg, self.pulse_us))
        return min(-low, high)


class Output(Settings):
    """Where one servo is plugged in, and the settings in which it differs from the others."""

    # On the PCA9685, from 0 to 15. Any key of [servo] may stand beside it.
    channel: Annotated[StrictInt, AfterValidator(_channel)]
    model: Label | None = None
    stall_torque_nm: Torque | None = None
    no_load_speed_deg_s: Speed | None = None
    armature_kg_m2: Armature | None = None
    jaw_travel_deg: JawTravel | None = None
    jaw_squeeze_deg: JawSqueeze | None = None
    pulse_us: Pulses | None = None
    travel_deg: Travel | None = None
    deadband_us: Deadband | None = None
    stall_error_deg: StallError | None = None
    limp_after_ms: LimpAfter | None = None
    gear_friction_nm: GearFriction | None = None


class Servo(Motor):
    """A servo goes by its own keys, then its own model, the shared keys and the shared model."""

    j0: Output
    j1: Output
    j2: Output
    j3: Output
    g1: Output
    g2: Output

    @rule
    def _channels_differ(self) -> None:
        for name, channel in zip(SERVOS, self.channels, strict=True):
            first = SERVOS[self.channels.index(channel)]
            if first != name:
                raise SettingError(
                    f"{name}.channel", f"is {channel}, as is {first}'s; give each servo its own."
                )

    @rule
    def _pulses_span_the_travel(self) -> None:
        for name in SERVOS:
            us_per_deg = self.of(name).us_per_deg
            if us_per_deg < 2:
                raise SettingError(
                    self.key_of(name, "pulse_us"),
                    f"gives only {us_per_deg:.2g} µs for each degree of travel_deg; "
                    "give the pulses at the two ends of the travel, as in [500, 2500].",
                )

    @property
    def channels(self) -> tuple[int, ...]:
        return tuple(getattr(self, name).channel for name in SERVOS)

    def of(self, name: str) -> Motor:
        """The whole settings of one of `SERVOS`: its own, and otherwise the shared ones."""
        settings = {key: self._setting(name, key) for key in Motor.model_fields}
        return Motor.model_construct(**settings)

    def each(self, key: str, names: tuple[str, ...] = SERVOS) -> tuple[Any, ...]:
        """One setting, or a property of `Motor`, for each of these servos."""
        if key in Motor.model_fields:  # the planner asks often, and `of` is slow
            return tuple([self._setting(name, key) for name in names])
        return tuple(getattr(self.of(name), key) for name in names)

    def _setting(self, name: str, key: str) -> Any:
        own = getattr(getattr(self, name), key)
        return getattr(self, key) if own is None else own

    @property
    def jaw_s(self) -> float:
        """From open to closed, for the slower jaw."""
        figures = self.each("jaw_travel_deg", GRIPPERS), self.each("no_load_speed_deg_s", GRIPPERS)
        return float(max(map(truediv, *figures))) / JAW_SPEED

    def key_of(self, name: str, key: str) -> str:
        """The key under `[servo]` that decides this setting for this servo."""
        return key if getattr(getattr(self, name), key) is None else f"{name}.{key}"

    def slowed(self, share: float) -> Self:
        """With every servo's free speed cut to this share."""
        changes: Table = {}
        for name in SERVOS:
            own = getattr(self, name)
            if (speed := own.no_load_speed_deg_s) is not None:
                changes[name] = own.replaced(no_load_speed_deg_s=float(speed * share))
        shared = float(self.no_load_speed_deg_s * share)
        return self.replaced(no_load_speed_deg_s=shared, **changes)


def with_presets(table: Any, under: str = "servo") -> Any:
    """A `[servo]` table as typed, with each `model`'s figures put under the keys beside it.

    What is not a table is left for validation to refuse.
    """
    if not isinstance(table, dict):
        return table
    filled = dict(table)
    for name in table.keys() & set(SERVOS):
        filled[name] = with_presets(table[name], f"{under}.{name}")
    if "model" not in table:
        return filled
    preset = find_preset(servo_presets(), str(table["model"]))
    if preset is None:
        names = ", ".join(known.name for known in servo_presets())
        raise SettingError(
            f"{under}.model",
            f"is {table['model']!r:.60}; use one of {names}, with travel_deg = 180 beside it for "
            "a 180-degree version. For another servo, leave model out and give its figures.",
        )
    return preset.values | filled | {"model": preset.name}
