"""Turn a trial swing into a cost and a list of linearised limits.

The cost is the log of the duration, plus a little for bending, plus the square of each excess.
A limit's weight says what its excess is worth: 0.01 of cost is 1% of the duration.
"""

import math
from typing import Any

from native.kernel import kernel
from planning.kernels.contacts import find_contacts, leverage, note
from planning.kernels.layout import FUNNEL, LOADS, OWN, POLE, PULL, RESTING_MOMENT, WATCHED
from planning.kernels.mechanics import carry, place

LOAD_WEIGHT = 30.0  # per share of a limit, squared
HOLDING_WEIGHT = 100.0
JOINT_WEIGHT = 600.0  # per radian squared
DURATION_WEIGHT = 1000.0
GAP_WEIGHT = 1e5  # per metre squared, under the least gap

JAW_SHARE = 0.4  # jaws may pass beside the pole, so they matter less than what would hit it
NEAR = 0.2  # a load or an angle that is this near to its limit is listed as well
NUDGE = 1e-6


@kernel
def linearise(robot: Any, pieces: Any, swing: Any, samples: Any, rows: Any) -> None:
    """Fill `rows`, `row_count` and `merit` for the swing's present controls and duration."""
    swing.merit, swing.row_count = swing.log_duration, 0
    for i in range(swing.count):
        for k in range(max(0, i - 3), min(swing.count, i + 4)):
            for joint in range(4):
                bend = swing.controls[i, joint] * swing.controls[k, joint]
                swing.merit += swing.bending[i, k] * bend / 2
    row = _add(swing, rows, samples[0], swing.log_shortest - swing.log_duration, DURATION_WEIGHT)
    row.slope[16] = -1.0
    duration = math.exp(swing.log_duration)
    for index in range(len(samples)):
        sample = samples[index]
        scale = 1.0
        for order in range(3):
            for joint in range(4):
                total = 0.0
                for k in range(4):
                    total += sample.basis[order, k] * swing.controls[sample.first + k, joint]
                robot.state[order, joint] = total * scale
            scale /= duration
        place(robot, swing.holder_at)
        _limit_gaps(robot, pieces, swing, sample, rows, duration)
        if sample.loaded:
            _limit_loads(robot, swing, sample, rows, duration)


@kernel
def _add(swing: Any, rows: Any, sample: Any, excess: float, weight: float) -> Any:
    """A new row with no slope yet. When the list is full, the last row is reused."""
    if excess > 0:
        swing.merit += weight * excess * excess / 2
    swing.row_count = min(swing.row_count + 1, len(rows))
    row = rows[swing.row_count - 1]
    row.value, row.weight, row.first = excess, weight, sample.first
    for i in range(17):
        row.slope[i] = 0.0
    return row


@kernel
def _lean(row: Any, sample: Any, joint: int, by_angle: float) -> None:
    """Make `row` depend on one joint's angle at this sample."""
    for k in range(4):
        row.slope[4 * k + joint] += by_angle * sample.basis[0, k]


@kernel
def _limit_gaps(
    robot: Any, pieces: Any, swing: Any, sample: Any, rows: Any, duration: float
) -> None:
    for joint in range(4):
        angle = robot.state[0, joint]
        over, under = angle - swing.highest[joint], swing.lowest[joint] - angle
        if max(over, under) > -NEAR:
            row = _add(swing, rows, sample, max(over, under), JOINT_WEIGHT * swing.stiffness)
            _lean(row, sample, joint, 1.0 if over > under else -1.0)
    elapsed = sample.share * duration
    find_contacts(robot, pieces, swing.start_time + elapsed)
    _find_funnel(robot, swing)
    for contact in range(robot.contact_count):
        kind, gap = robot.contact_kind[contact], robot.contact_gap[contact]
        for soft in range(2):
            stray = swing.play[soft] * leverage(robot, contact) if kind == OWN else -math.inf
            if kind == FUNNEL:
                excess, weight = -gap, swing.comfort_weight * soft
            elif not soft:
                excess, weight = max(swing.least[kind], stray) - gap, GAP_WEIGHT * swing.stiffness
            elif kind == POLE:  # the funnel keeps the gripper off it
                excess, weight = 0.0, 0.0
            else:
                excess, weight = max(swing.comfort[kind], stray) - gap, swing.comfort_weight
            if weight > 0 and excess > -WATCHED:
                row = _add(swing, rows, sample, excess, weight * sample.weight)
                for joint in range(4):
                    _lean(row, sample, joint, -robot.contact_slope[contact, joint])
                row.slope[16] = -robot.contact_slope[contact, 4] * elapsed


@kernel
def _find_funnel(robot: Any, swing: Any) -> None:
    """List corners that are near the pole, other than on their way straight into a seat."""
    held = 4 * robot.holder
    for part in range(robot.part_count):
        body = robot.body[part]
        if body == held:
            continue
        for corner in range(4):
            x, y = robot.corners[part, corner, 0], robot.corners[part, corner, 1]
            if y > swing.comfort[POLE] + WATCHED:
                continue
            gap, nx = y - swing.comfort[POLE], 0.0
            for seat in range(swing.seat_count if body == 4 - held else 0):
                aside = x - swing.seats[seat] - robot.seat[part, corner, 0]
                rounded = math.sqrt(aside * aside + 4e-6)  # so that the cone's tip is smooth
                inside = y - robot.seat[part, corner, 1] - (rounded - 2e-3)
                if inside > gap:
                    gap, nx = inside, -aside / rounded
            scale = JAW_SHARE if robot.straddles[part] else 1.0
            note(robot, FUNNEL, (gap * scale, x, y, nx * scale, scale), body, held, 0.0, -1)


@kernel
def _limit_loads(robot: Any, swing: Any, sample: Any, rows: Any, duration: float) -> None:
    carry(robot)
    for i in range(LOADS):
        robot.nominal[i] = robot.loads[i]
    for change in range(12):  # angles last, since only they move the frames
        order, joint = 2 - change // 4, change % 4
        robot.state[order, joint] += NUDGE
        if order == 0:
            place(robot, swing.holder_at)
        carry(robot)
        robot.state[order, joint] -= NUDGE
        for i in range(LOADS):
            robot.load_slope[i, order, joint] = (robot.loads[i] - robot.nominal[i]) / NUDGE
    for joint in range(4):
        for case in range(5 + LOADS - PULL if joint == 0 else 5):
            # Torque plus speed, torque, speed, and holding torque twice. Then the grip's loads.
            load = joint if case < 3 else 4 + joint if case < 5 else PULL + case - 5
            by_load = 0.0 if case == 2 else 1.0
            by_speed = 1 / robot.no_load_speed if case == 0 or case == 2 else 0.0
            value = by_load * robot.nominal[load] + by_speed * robot.state[1, joint]
            sign = 1.0 if value > 0 or load >= PULL else -1.0
            limit, weight = swing.load_limit, LOAD_WEIGHT
            if case == 3 or load >= RESTING_MOMENT:
                weight = HOLDING_WEIGHT * swing.stiffness
            elif case == 4:
                limit, weight = swing.easy_holding, swing.easy_weight
            if sign * value - limit < -NEAR:
                continue
            row = _add(swing, rows, sample, sign * value - limit, weight)
            scale = sign
            for order in range(3):
                for other in range(4):
                    slope = by_load * robot.load_slope[load, order, other]
                    if order == 1 and other == joint:
                        slope += by_speed
                    row.slope[16] -= sign * order * slope * robot.state[order, other]
                    for k in range(4):
                        row.slope[4 * k + other] += scale * slope * sample.basis[order, k]
                scale /= duration
