"""What has been measured about one particular robot. An absent entry has not been measured."""

from typing import Literal

from config.files import Number, Positive, Settings, overlay

Triple = tuple[Number, Number, Number]


class JointCalibration(Settings):
    """The true pulse for an angle is centre_us + us_per_deg * angle."""

    centre_us: Positive
    us_per_deg: Number  # negative for a reversed servo


class JawCalibration(Settings):
    open_us: Positive
    closed_us: Positive  # squeezing the pole


class ImuCalibration(Settings):
    """True acceleration is accel_axes @ ((reading - accel_offset_g) / accel_gain)."""

    accel_offset_g: Triple
    accel_gain: Triple
    gyro_bias_deg_s: Triple
    accel_axes: tuple[Triple, Triple, Triple] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


class CameraCalibration(Settings):
    size_px: tuple[int, int]
    focal_px: tuple[Positive, Positive]
    centre_px: tuple[Number, Number]
    distortion: tuple[Number, Number, Number, Number, Number]  # OpenCV's k1, k2, p1, p2, k3


class Calibration(Settings):
    format_version: Literal[1] = 1
    clock_hz: Positive | None = None  # the PCA9685's oscillator
    joints: dict[str, JointCalibration] = {}
    jaws: dict[str, JawCalibration] = {}
    imus: dict[str, ImuCalibration] = {}
    grip_margin_n: dict[str, Positive] = {}
    camera: CameraCalibration | None = None

    def updated(self, newer: "Calibration") -> "Calibration":
        """This calibration, with whatever `newer` has measured taking its place."""
        entries = overlay(self.model_dump(exclude_none=True), newer.model_dump(exclude_none=True))
        return Calibration.model_validate(entries)
