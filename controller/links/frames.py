"""The host's end of firmware.wire: the wiring's settings, and messages to and from frames."""

import json
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from config.robot import Robot
from controller.links.messages import Command, SpineMode, Status, Stop, Survey
from drivers.portable.mpu6050 import SAMPLE_BYTES
from drivers.portable.pca9685 import STEPS
from firmware import codes, wire
from firmware.rows import unpack
from firmware.viper import ptr8, ptr16


@dataclass(frozen=True)
class Welcome:
    session: int  # 0 if the board offers none
    version: int
    pulsing: bool
    watchdog_armed: bool
    firmware: str


def header(payload: bytes) -> tuple[int, int, int]:
    """Kind, session and sequence number."""
    return payload[0], wire.get(payload, 1, 3), wire.get(payload, 4, 3)


def hello_body(settings_crc: bytes, limits: Sequence[int], recorded_on_pole: bool = False) -> bytes:
    flags = wire.RECORDED_ON_POLE if recorded_on_pole else 0
    return struct.pack(f"<B4s{len(limits)}HB", wire.VERSION, settings_crc, *limits, flags)


def sendable(counts: Iterable[int]) -> list[int]:
    """A count that overflowed its 12 bits could wrap into range, so it becomes one to refuse."""
    return [int(count) if 0 <= count < STEPS else STEPS - 1 for count in counts]


def command_body(command: Command) -> bytes:
    """Rows that do not fit in one frame are left for the next command."""
    rows = command.rows[: wire.MOST_ROWS]
    payload = bytearray(wire.C_ROWS + wire.ROW_BYTES * len(rows))
    payload[wire.C_ORDER] = command.order
    payload[wire.C_PATH] = command.path
    wire.put(payload, wire.C_FIRST_ROW, 3, command.first_row)
    payload[wire.C_COMPLETE] = command.complete and len(rows) == len(command.rows)
    for index, row in enumerate(rows):
        wire.put_row(payload, wire.C_ROWS + wire.ROW_BYTES * index, sendable(row))
    return bytes(payload[wire.HEADER_BYTES :])


def read_welcome(payload: bytes) -> Welcome | None:
    if payload[0] != wire.WELCOME or len(payload) < wire.W_TEXT:
        return None
    return Welcome(
        session=header(payload)[1],
        version=payload[wire.W_VERSION],
        pulsing=bool(payload[wire.W_FLAGS] & wire.PULSING),
        watchdog_armed=bool(payload[wire.W_FLAGS] & wire.WATCHDOG),
        firmware=payload[wire.W_TEXT :].decode(errors="replace"),
    )


def read_status(payload: bytes, sent_s: float) -> Status | None:
    """`sent_s` is when the command that it answers was sent, which dates it on the host's clock."""
    if (
        len(payload) != wire.STATUS_BYTES
        or payload[wire.S_MODE] > max(SpineMode)
        or payload[wire.S_STOP] > max(Stop)
    ):
        return None
    counts = [0] * codes.SERVOS
    unpack(ptr8(payload), wire.S_COUNTS, ptr16(counts), 1)
    flags, fresh, samples = payload[wire.S_FLAGS], payload[wire.S_FRESH], payload[wire.S_IMUS :]
    return Status(
        time_s=sent_s + _seconds(payload, wire.S_AGE),
        mode=SpineMode(payload[wire.S_MODE]),
        path=payload[wire.S_PATH],
        queued=wire.get(payload, wire.S_QUEUED, 3),
        played=wire.get(payload, wire.S_PLAYED, 3),
        moving=bool(flags & wire.MOVING),
        stop=Stop(payload[wire.S_STOP]),
        counts=tuple(counts),
        imus=tuple(
            samples[body * SAMPLE_BYTES :][:SAMPLE_BYTES] if fresh >> body & 1 else None
            for body in range(codes.BODIES)
        ),
        pwm_ok=bool(flags & wire.PWM_OK),
        pwm_restores=wire.get(payload, wire.S_RESTORES, 2),
        button=bool(flags & wire.BUTTON),
        battery_v=wire.get(payload, wire.S_BATTERY, 2) / 1000 or None,
        work_s=_seconds(payload, wire.S_WORK),
    )


def _seconds(payload: bytes, at: int) -> float:
    return wire.get(payload, at, 2) * wire.TIME_UNIT_US / 1e6


def read_survey(body: bytes, firmware: str) -> Survey:
    first_imu = 1 + body[0] if body else 0
    imus = [(body[at], body[at + 1], body[at + 2]) for at in range(first_imu, len(body) - 2, 3)]
    return Survey(firmware, tuple(body[1:first_imu]), tuple(imus))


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
