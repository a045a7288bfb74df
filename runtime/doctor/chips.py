"""The doctor's checks of the chips, as functions of what was found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from bringup.bench import imu_troubles
from config.calibration import Calibration
from config.physics import GRAVITY
from config.robot import BODIES, SERVOS, Robot
from config.wiring import ALL_CALL_ADDRESS
from controller.links.imu import ImuScale
from controller.links.loop import Task
from controller.links.messages import TICK_S, Command, Status, Survey
from drivers.portable.mpu6050 import IDENTITIES
from drivers.portable.pca9685 import NOMINAL_CLOCK_HZ
from firmware.wire import MOST_ROWS

GENUINE = 0x68
LOADED_TICKS, MOST_MISSED = 50, 5
LONGEST_WORK_S = 0.8 * TICK_S  # the board cannot count the time that reading a frame takes
PLAUSIBLE_G = (0.5, 1.5)  # cheap boards have been seen 0.4 g out
CLOCK_DRIFT, UNMEASURED_CLOCK_ERROR = 0.005, 0.02  # 1 and 4 degrees at mid-travel


class Verdict(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Verdict
    expected: str
    found: str
    fix: str = ""


def judged(name: str, passed: bool, expected: str, found: str, fix: str) -> Check:
    verdict = Verdict.OK if passed else Verdict.FAIL
    return Check(name, verdict, expected, found, "" if passed else fix)


def under_load(status: Status) -> Task[list[Status]]:
    """The statuses that answer a climb's longest commands. With no path number, nothing moves."""
    longest = Command(rows=(status.counts,) * MOST_ROWS)
    statuses = {}
    for _ in range(LOADED_TICKS):
        status = yield longest
        statuses[status.time_s] = status
    return list(statuses.values())


def tick_check(statuses: Sequence[Status]) -> Check:
    """Whether the board kept its beat `under_load`, with time to spare."""
    missed = LOADED_TICKS - len(statuses)
    # The first status tells of the tick before the load, which may have been a scan of the bus.
    worst_s = max((status.work_s or 0.0 for status in statuses[1:]), default=0.0)
    found = f"at worst {worst_s * 1e3:.1f} ms, {missed} of {LOADED_TICKS} statuses missed"
    fix = (
        "It would stall in a climb. Put MicroPython 1.23 or later on a Pico and run pcrobot flash; "
        "then check its cable, and for IMUs that fail."
    )
    kept_time = missed <= MOST_MISSED and worst_s < LONGEST_WORK_S
    return judged("board's tick", kept_time, f"under {LONGEST_WORK_S * 1e3:.0f} ms", found, fix)


def pca9685_check(robot: Robot, survey: Survey, statuses: Sequence[Status]) -> Check:
    address = robot.wiring.pca9685_address
    expected = f"{address:#x}, at 50 Hz"
    failed = partial(Check, "PCA9685", Verdict.FAIL, expected)
    if address not in survey.addresses:
        fix = "Check its VCC (3.3 V, never the battery), GND, SDA, SCL and address jumpers."
        return failed(_nothing_but(survey), fix)
    if restores := statuses[-1].pwm_restores - statuses[0].pwm_restores:
        fix = "Its supply dips: feed VCC from the logic supply, and not from the servos'."
        return failed(f"{restores} resets while watched", fix)
    if missed := sum(not status.pwm_ok for status in statuses):
        fix = "Shorten the I2C wires; check the plugs."
        return failed(f"{missed} of {len(statuses)} updates lost", fix)
    return Check("PCA9685", Verdict.OK, expected, expected)


def mux_check(robot: Robot, survey: Survey) -> Check:
    address = robot.wiring.mux_address
    expected = f"{address:#x}"
    if address in survey.addresses:
        return Check("TCA9548A", Verdict.OK, expected, expected)
    pins = ", ".join(f"A{n} {'high' if address >> n & 1 else 'low'}" for n in range(3))
    if ALL_CALL_ADDRESS in survey.addresses:
        found = "mux-clash: it is at 0x70, where the PCA9685 also answers after any reset"
        return Check("TCA9548A", Verdict.FAIL, expected, found, f"Tie its {pins}.")
    fix = f"Check its VIN, GND, SDA and SCL, keep its RESET high, and tie its {pins}."
    return Check("TCA9548A", Verdict.FAIL, expected, _nothing_but(survey), fix)


def clash_check(robot: Robot, survey: Survey) -> Check:
    """Another chip at 0x70 would command the PCA9685, and an IMU before the mux masks all five."""
    wiring = robot.wiring
    clashes = set(survey.addresses) & {ALL_CALL_ADDRESS, robot.imu.address}
    clashes -= {wiring.pca9685_address, wiring.mux_address}
    found = ", ".join(f"a chip at {address:#x}" for address in sorted(clashes)) or "none"
    fix = "Move that chip to another address, or if it is an IMU, behind the mux."
    return judged("address clashes", not clashes, "none", found, fix)


def imu_checks(
    robot: Robot, calibration: Calibration, survey: Survey, statuses: Sequence[Status]
) -> Iterator[Check]:
    troubles, scale = imu_troubles(statuses), ImuScale(robot, calibration)
    address = robot.imu.address
    for body, name in enumerate(BODIES):
        branch = robot.imu.mux_channels[body]
        there = {at: kind for on, at, kind in survey.imus if on == branch}
        identity, verdict = there.get(address, 0), Verdict.FAIL
        chip = IDENTITIES.get(identity, "an unknown chip")
        if address not in there:
            found = "".join(f"one at {at:#x}" for at in there) or "nothing"
            level = "high" if address & 1 else "low"
            fix = f"Check its four wires to the mux's channel {branch}, and tie its AD0 {level}."
        elif name in troubles:
            found = f"{chip} that {troubles[name]}"
            fix = "Switch the power off and on; if it does it again, check its wires or replace it."
        else:
            heard = [status.imus for status in statuses if status.imus[body]]
            accel = [scale.samples(imus).accel[body] for imus in heard]
            g = float(np.linalg.norm(np.mean(accel, axis=0))) / GRAVITY
            found = f"{chip}, {g:.2f} g"
            if not PLAUSIBLE_G[0] < g < PLAUSIBLE_G[1]:
                fix = "Keep it still, or else replace it."
            elif identity == GENUINE:
                verdict, fix = Verdict.OK, ""
            else:
                found = f"imu-clone: {chip} ({identity:#x}), {g:.2f} g"
                verdict, fix = Verdict.WARN, "Its data is sound, so it will do."
        expected = f"MPU6050 on channel {branch}"
        yield Check(f"IMU {name}", verdict, expected, found, fix)


def clock_check(calibration: Calibration, measured_hz: float | None, on_pole: bool) -> Check:
    assumed_hz = calibration.clock_hz or NOMINAL_CLOCK_HZ
    expected = f"{assumed_hz / 1e6:.2f} MHz"
    if measured_hz is None:
        why = "not timed while the servos hold" if on_pole else "no loop-back wire"
        return Check("PCA9685 clock", Verdict.SKIP, expected, why)
    error = measured_hz / assumed_hz - 1
    sound = abs(error) <= (CLOCK_DRIFT if calibration.clock_hz else UNMEASURED_CLOCK_ERROR)
    found = f"{'' if sound else 'clock-error: '}{measured_hz / 1e6:.2f} MHz ({error:+.1%})"
    fix = "Run pcrobot calibrate clock, then pcrobot calibrate servos."
    return judged("PCA9685 clock", sound, expected, found, fix)


def calibration_check(calibration: Calibration) -> Check:
    measured = {
        "imu": [name in calibration.imus for name in BODIES],
        "servos": [name in (*calibration.joints, *calibration.jaws) for name in SERVOS],
    }
    lacking = [chore for chore, parts in measured.items() if not all(parts)]
    found = f"incomplete for {' and '.join(lacking)}" if lacking else "complete"
    fix = f"Run pcrobot calibrate {', then pcrobot calibrate '.join(lacking)}."
    return judged("calibration", not lacking, "complete", found, fix)


def battery_check(robot: Robot, volts: float | None) -> Check:
    empty, full = robot.endurance.empty_v, robot.endurance.full_v
    expected = f"{empty:g} to {full:g} V"
    if volts is None:
        return Check("battery", Verdict.SKIP, expected, "no divider wired")
    fix = "Charge it." if volts < empty else "Check wiring.board.battery_divider."
    return judged("battery", empty <= volts <= full * 1.05, expected, f"{volts:.1f} V", fix)


def _nothing_but(survey: Survey) -> str:
    others = ", ".join(f"{address:#x}" for address in survey.addresses)
    return f"nothing there; the bus has {others}" if others else "nothing on the bus"
