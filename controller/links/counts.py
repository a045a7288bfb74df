"""Between angles and the PCA9685 counts that the spine deals in."""

import math
from bisect import bisect
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from statistics import linear_regression

from config.calibration import CURVE_STEP_DEG, Calibration
from config.robot import GRIPPERS, JOINTS, SERVOS, Robot
from controller.links.messages import TICK_S, Row
from drivers.portable.pca9685 import NOMINAL_CLOCK_HZ, PRESCALE, STEPS

CLOSED_WITHIN_COUNTS = 2  # about 1.3 degrees, well inside the jaws' squeeze


def oscillator_hz(period_s: float) -> float:
    """The PCA9685's clock, from the measured period of its pulses."""
    return STEPS * (PRESCALE + 1) / period_s


class CountMap:
    """A pose is four joint angles in rad, then two jaw closures from 0 (open) to 1 (closed).

    Whatever has not been calibrated is taken to be as the robot file describes it.
    """

    def __init__(self, robot: Robot, calibration: Calibration) -> None:
        self._robot = robot
        self.count_us = (PRESCALE + 1) * 1e6 / (calibration.clock_hz or NOMINAL_CLOCK_HZ)
        lines_us = []
        for name in JOINTS:
            joint = calibration.joints.get(name, robot.servo.of(name))
            lines_us.append((joint.centre_us, math.degrees(joint.us_per_deg)))
        for name in GRIPPERS:
            if jaw := calibration.jaws.get(name):
                lines_us.append((jaw.open_us, jaw.closed_us - jaw.open_us))
            else:
                servo = robot.servo.of(name)
                travel_us = servo.jaw_travel_deg * servo.us_per_deg
                lines_us.append((servo.centre_us - travel_us / 2, travel_us))
        self._lines = [(zero / self.count_us, slope / self.count_us) for zero, slope in lines_us]
        self._curved = {
            JOINTS.index(name): joint
            for name, joint in calibration.joints.items()
            if joint.curve_deg
        }
        self._pieces = list(map(self._straight_pieces, range(len(SERVOS))))
        self._values = [cache(partial(self._value, servo)) for servo in range(len(SERVOS))]

    def row(self, pose: Sequence[float | None]) -> Row:
        """The nearest counts. None switches a servo off."""
        counts = []
        for (knots, lines), value in zip(self._pieces, pose, strict=True):
            zero, slope = lines[bisect(knots, value or 0.0)]
            counts.append(0 if value is None else _count(zero + slope * value))
        return tuple(counts)

    def pose(self, row: Row) -> tuple[float, ...]:
        """What `row` asks for, with NaN for a servo that is off."""
        return tuple([value(count) for value, count in zip(self._values, row, strict=True)])

    def count(self, pulse_us: float) -> int:
        """The count nearest to a true pulse width."""
        return _count(pulse_us / self.count_us)

    def ranges(self) -> list[tuple[int, int]]:
        """The lowest and highest count that the spine will accept for each servo."""
        pulses = self._robot.servo.each("pulse_us")
        whole = [(self.count(shortest), self.count(longest)) for shortest, longest in pulses]
        limit = math.radians(self._robot.gait.joint_limit_deg)
        joints = []
        for servo, (shortest, longest) in enumerate(whole[: len(JOINTS)]):
            low, high = sorted(self._exact_count(servo, end) for end in (-limit, limit))
            joints.append((max(shortest, math.floor(low)), min(longest, math.ceil(high))))
        return joints + whole[len(JOINTS) :]  # a jaw is calibrated by jogging it

    def limits(self) -> list[int]:
        """For firmware.motion.Motion. A step is what an unloaded servo turns in a tick."""
        steps = [
            math.ceil(servo.no_load_speed_deg_s * TICK_S * servo.us_per_deg / self.count_us)
            for servo in map(self._robot.servo.of, SERVOS)
        ]
        low, high = zip(*self.ranges(), strict=True)
        jaws = self._lines[len(JOINTS) :]
        opened = [_count(zero) for zero, _ in jaws]
        closed = []
        for zero, travel in jaws:
            short = min(CLOSED_WITHIN_COUNTS, abs(travel) / 4)
            closed.append(_count(zero + travel - math.copysign(short, travel)))
        return [*low, *high, *steps, *opened, *closed]

    def _value(self, servo: int, count: int) -> float:
        if not count:
            return math.nan
        if joint := self._curved.get(servo):
            return math.radians(joint.angle_deg(count * self.count_us))
        zero, slope = self._lines[servo]
        return (count - zero) / slope

    def _straight_pieces(self, servo: int) -> tuple[list[float], list[tuple[float, float]]]:
        """The values at which its curve bends, and the lines before, between and after them."""
        bends = len(self._curved[servo].curve_deg) if servo in self._curved else 0
        step = math.radians(CURVE_STEP_DEG)
        places = [step * (k - (bends - 1) / 2) for k in range(-1, bends + 1)]
        counts = [self._exact_count(servo, place) for place in places]
        lines = map(linear_regression, pairwise(places), pairwise(counts))
        return places[1:-1], [(zero, slope) for slope, zero in lines]

    def _exact_count(self, servo: int, value: float) -> float:
        if joint := self._curved.get(servo):
            return joint.pulse_us(math.degrees(value)) / self.count_us
        zero, slope = self._lines[servo]
        return zero + slope * value


def _count(exact: float) -> int:
    """Never 0, which would switch the servo off; the spine refuses what is out of its range."""
    count = round(exact)
    return count if 0 < count < STEPS else min(max(count, 1), STEPS - 1)
