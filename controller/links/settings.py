"""The wiring, as the plain table that the spine is built from."""

import json
import zlib
from typing import Any

from config.robot import Robot


def spine_settings(robot: Robot) -> dict[str, Any]:
    """Holds nothing from the calibration, so a board need not be flashed again after one."""
    wiring, imu = robot.wiring, robot.imu
    return {
        "pca9685_address": wiring.pca9685_address,
        "channels": list(robot.servo.channels),
        "loopback_channel": wiring.loopback_channel,
        "mux_address": wiring.mux_address,
        "mux_channels": list(imu.mux_channels),
        "imu_address": imu.address,
        "imu_setup": [imu.accel_range_g, imu.gyro_range_deg_s, imu.filter],
        "board": wiring.board.model_dump(),
    }


def settings_crc(robot: Robot) -> bytes:
    """What the handshake compares, to be sure that the board was flashed for this wiring."""
    text = json.dumps(spine_settings(robot), sort_keys=True)
    return zlib.crc32(text.encode()).to_bytes(4, "little")
