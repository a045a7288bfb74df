"""Have the user steer a servo to a mark, and calibrate a joint that way, with no IMUs."""

import math
from collections.abc import Sequence
from functools import partial

from bringup.bench import Bench
from bringup.operator import Hands, Measure
from bringup.station import Station
from config.calibration import Calibration, JointCalibration
from config.errors import HardwareError, InputError
from config.robot import SERVOS

MARKS_DEG = (90.0, 60.0, 45.0, 30.0)  # the corners of drawing triangles
UNCALIBRATED_DEG = 25.0
SHOW_DEG = 15.0
PLAUSIBLE_GAIN = (0.6, 1.6)  # a 180-degree servo in place of a 270-degree one is 0.67
SETTLE_S = 0.1


def calibrate_joints_by_eye(station: Station, names: Sequence[str]) -> None:
    """Each joint is saved as soon as it is known."""
    station.operator.do(
        "Clamp g1 with the robot on its side, joints' axes upright, free to bend both ways.",
        lambda hands: hands.lay_flat(),
    )
    station.warn_of_jump(names)
    station.bench.move(dict.fromkeys(names, 0.0))
    for name in names:
        station.save(Calibration(joints={name: _joint_by_eye(station, name)}))
        station.bench.move({name: 0.0})


def _joint_by_eye(station: Station, name: str) -> JointCalibration:
    """Two marks, each reached from straight, so that the servo's slack cancels in the centre."""
    bench, hands = station.bench, station.operator.hands
    station.set_aside([name])
    mark = next((mark for mark in MARKS_DEG if _has_room(bench, name, mark)), MARKS_DEG[-1])
    bench.move({name: 0.0})
    before = hands.angle_deg(name) if hands else 0.0
    bench.move({name: SHOW_DEG})
    bench.watch(SETTLE_S)
    away = station.operator.sees(
        f"Did {name} bend the chain away from the battery's side?",
        lambda hands: hands.angle_deg(name) > before,
    )

    def short_deg(side: int, hands: Hands) -> float:
        return mark - side * hands.angle_deg(name)

    way, pulses = 1 if away else -1, {}
    for side, words in ((1, "away from"), (-1, "toward")):
        bench.move({name: way * side * (mark / 2)})
        instruction = f"Bend {name} {mark:g} degrees from straight, {words} the battery's side."
        pulses[side] = steer(station, name, instruction, way * side, partial(short_deg, side))
    us_per_deg = (pulses[1] - pulses[-1]) / (2 * mark)
    rated_us_per_deg = bench.robot.servo.of(name).us_per_deg
    gain = way * rated_us_per_deg / (us_per_deg or math.inf)
    if not PLAUSIBLE_GAIN[0] < gain < PLAUSIBLE_GAIN[1]:
        raise HardwareError(
            f"{name} would take {us_per_deg:.1f} µs a degree, which is far from the robot file's "
            f"{rated_us_per_deg:.1f}, so it was not saved; check both marks."
        )
    return JointCalibration(centre_us=(pulses[1] + pulses[-1]) / 2, us_per_deg=us_per_deg)


def _has_room(bench: Bench, name: str, mark: float) -> bool:
    try:
        for side in (-1, 1):
            bench.check({name: side * (mark + UNCALIBRATED_DEG)})
    except InputError:
        return False
    return True


def steer(station: Station, name: str, instruction: str, way: int, short_deg: Measure) -> float:
    """The pulse that stands for where the user steers a servo. Right moves its count by `way`."""
    bench, index = station.bench, SERVOS.index(name)
    rated, count_us = bench.robot.servo.of(name), bench.counts.count_us
    low, high = bench.ranges[index]
    count_deg, last_way = count_us / rated.us_per_deg, way

    def nudge(counts: int) -> None:
        nonlocal last_way
        row = list(bench.status.counts)
        row[index] = max(low, min(high, row[index] + way * counts))
        try:
            bench.glide(tuple(row))
        except InputError as refusal:
            station.operator.tell(str(refusal))
        bench.watch(SETTLE_S)
        last_way = way if counts > 0 else -way

    def wish(hands: Hands) -> int:
        """Nothing more at the end of the servo's travel, as a person would give up there."""
        counts = short_deg(hands) / count_deg
        at_the_end = bench.status.counts[index] == (high if way > 0 else low)
        return max(1, int(counts / 2)) if counts > 0.5 and not at_the_end else 0

    bench.watch(3 * SETTLE_S)
    station.operator.steers(instruction, nudge, wish)
    # A horn comes to rest anywhere between its goal and the edge of its dead band and friction.
    friction_deg = rated.stall_error_deg * rated.gear_friction_nm / rated.stall_torque_nm
    short_us = (rated.deadband_us / 2 + friction_deg * rated.us_per_deg) / 2
    return bench.status.counts[index] * count_us - last_way * short_us
