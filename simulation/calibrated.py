"""The calibration of a sound simulated robot, with the small errors that measuring leaves."""

import numpy as np

from config.calibration import Calibration, ImuCalibration, JawCalibration, JointCalibration
from config.robot import BODIES, GRIPPERS, JOINTS, Robot
from simulation.chips.sensing import Sensing

CLOCK_ERROR = 1e-4
JOINT_ERROR_DEG, JOINT_GAIN_ERROR, JAW_ERROR_DEG = 0.2, 0.002, 0.1
ACCEL_ERROR_G, ACCEL_RESPONSE_ERROR, GYRO_ERROR_DEG_S = 0.002, 0.002, 0.1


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
