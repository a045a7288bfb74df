"""How one simulated robot was put together, mistakes and all, and how it would measure."""

import random
from collections.abc import Iterable, MutableSequence
from dataclasses import replace
from typing import Any

import numpy as np

from config.calibration import Calibration, ImuCalibration, JawCalibration, JointCalibration
from config.robot import BODIES, GRIPPERS, JOINTS, SERVOS, Robot
from simulation.build import TrueBuild
from simulation.chips.mpu6050 import GENUINE
from simulation.chips.pca9685 import NOMINAL_HZ
from simulation.chips.sensing import Sensing
from simulation.faults import ALL, KINDS, InjectedFault

SOUND_CLOCK_ERROR, MISTAKEN_CLOCK_ERROR = 0.005, 0.06
HORN_OFFSET_DEG = (8, 10)
GAIN_ERROR = 0.05
CLONES = (0x70, 0x98)
UNJUMPERED_MUX = 0x70
_SERVO_ENTRIES = ("joints", "jaws")
_UNMEASURED = {
    "imu-clone": (),
    "clock-error": ("clock_hz", *_SERVO_ENTRIES),
    "imu-swapped": ("imus", *_SERVO_ENTRIES),
    "mux-clash": ("imus", *_SERVO_ENTRIES),
    "uncalibrated": ("clock_hz", "imus", *_SERVO_ENTRIES),
}
CLOCK_ERROR = 1e-4
JOINT_ERROR_DEG, JOINT_GAIN_ERROR, JAW_ERROR_DEG = 0.2, 0.002, 0.1
ACCEL_ERROR_G, ACCEL_RESPONSE_ERROR, GYRO_ERROR_DEG_S = 0.002, 0.002, 0.1


def aimed(fault: InjectedFault, seed: int) -> InjectedFault:
    """The fault with a target that the seed picks, if it needs one and has none.

    The pick is a joint or a body: a jaw fault is left to strike whichever jaw closes next.
    """
    targets = KINDS[fault.kind].targets
    if fault.target or targets in ((), GRIPPERS):
        return fault
    choices = JOINTS if JOINTS[0] in targets else BODIES
    return replace(fault, target=random.Random(f"{seed} {fault.kind}").choice(choices))


class Assembly:
    """The same seed and mistakes always give the same robot."""

    def __init__(
        self, robot: Robot, seed: int, mistakes: Iterable[InjectedFault], build: TrueBuild
    ) -> None:
        self.mistakes = tuple(sorted({aimed(m, seed) for m in mistakes}, key=str))
        self.name = "+".join([f"seed-{seed}", *map(str, self.mistakes)]).replace(":", ".")
        self.channels: list[int | None] = list(robot.servo.channels)  # by servo; None: unplugged
        self.branches = list(robot.imu.mux_channels)  # by body
        self.identities = [GENUINE] * len(BODIES)
        self.mux_address = robot.wiring.mux_address
        error = random.Random(f"{seed} clock").uniform(-SOUND_CLOCK_ERROR, SOUND_CLOCK_ERROR)
        self.oscillator_hz = NOMINAL_HZ * (1 + error)
        self._offsets = list(build.servo.horn_offset_deg)
        self._gains = list(build.servo.gain)
        for mistake in sorted(self.mistakes, key=lambda m: m.kind == "servo-dead"):
            every = [name for name in KINDS[mistake.kind].targets if name != ALL]
            for target in every if mistake.target == ALL else [mistake.target or ""]:
                self._make(mistake.kind, target, random.Random(f"{seed} {mistake.kind} {target}"))
        fitted = {"horn_offset_deg": tuple(self._offsets), "gain": tuple(self._gains)}
        self.build = build.model_copy(update={"servo": build.servo.model_copy(update=fitted)})

    @property
    def unmeasured(self) -> set[str]:
        """The entries of a calibration that its mistakes would have come to light in making."""
        return {entry for m in self.mistakes for entry in _UNMEASURED.get(m.kind, _SERVO_ENTRIES)}

    def _make(self, kind: str, target: str, draw: random.Random) -> None:
        sign = draw.choice((-1, 1))
        match kind:
            case "servo-reversed":
                self._gains[SERVOS.index(target)] *= -1
            case "servo-swapped":
                last = SERVOS.index(JOINTS[-1] if target in JOINTS else GRIPPERS[-1])
                _swap_with_neighbour(self.channels, SERVOS.index(target), last)
            case "servo-dead":
                self.channels[SERVOS.index(target)] = None
            case "servo-gain":
                self._gains[SERVOS.index(target)] *= 1 + sign * GAIN_ERROR
            case "horn-offset":
                self._offsets[SERVOS.index(target)] += sign * draw.uniform(*HORN_OFFSET_DEG)
            case "imu-swapped":
                _swap_with_neighbour(self.branches, BODIES.index(target), len(BODIES) - 1)
            case "imu-clone":
                self.identities[BODIES.index(target)] = draw.choice(CLONES)
            case "clock-error":
                self.oscillator_hz = NOMINAL_HZ * (1 + sign * MISTAKEN_CLOCK_ERROR)
            case "mux-clash":
                self.mux_address = UNJUMPERED_MUX


def _swap_with_neighbour(plugs: MutableSequence[Any], one: int, last: int) -> None:
    other = one - 1 if one == last else one + 1
    plugs[one], plugs[other] = plugs[other], plugs[one]


def sound_calibration(
    robot: Robot, oscillator_hz: float, sensing: Sensing, random: np.random.Generator
) -> Calibration:
    """It takes the servos to be as the robot file says, so a `TrueBuild` stays a secret."""
    servos = {name: robot.servo.of(name) for name in (*JOINTS, *GRIPPERS)}

    def pulse_us(name: str, degrees: float, error_deg: float) -> float:
        servo = servos[name]
        return servo.centre_us + servo.us_per_deg * (degrees + error_deg * random.uniform(-1, 1))

    def imu(body: int) -> ImuCalibration:
        errors = np.repeat([ACCEL_ERROR_G, GYRO_ERROR_DEG_S], 3) * random.uniform(-1, 1, 6)
        response_errors = ACCEL_RESPONSE_ERROR * random.uniform(-1, 1, (3, 3))
        offset = sensing.offset[body] + errors
        response = sensing.response[body, :3, :3] + response_errors
        gain = np.diag(response)
        return ImuCalibration(
            accel_offset_g=offset[:3].tolist(),
            accel_gain=gain.tolist(),
            gyro_bias_deg_s=offset[3:].tolist(),
            accel_axes=np.linalg.inv(response / gain[:, None]).tolist(),
        )

    return Calibration(
        clock_hz=oscillator_hz * (1 + CLOCK_ERROR * random.uniform(-1, 1)),
        joints={
            name: JointCalibration(
                centre_us=pulse_us(name, 0, JOINT_ERROR_DEG),
                us_per_deg=servos[name].us_per_deg * (1 + JOINT_GAIN_ERROR * random.uniform(-1, 1)),
            )
            for name in JOINTS
        },
        jaws={
            name: JawCalibration(
                open_us=pulse_us(name, -servos[name].jaw_travel_deg / 2, JAW_ERROR_DEG),
                closed_us=pulse_us(name, servos[name].jaw_travel_deg / 2, JAW_ERROR_DEG),
                pole_mm=robot.gripper.thinnest_mm,
            )
            for name in GRIPPERS
        },
        imus={name: imu(body) for body, name in enumerate(BODIES)},
    )
