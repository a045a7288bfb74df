"""Outvotes an IMU that is wrong, whatever way it is wrong.

A joint belongs to two bodies, so both of their IMUs must tell the same story about it: one force at
the hinge, one rate of tilt out of the plane, and a turn between them that keeps the two forces in
line. That holds however the pole leans, and whether the joint sags, jams or hangs limp. A bad IMU
spoils the story at each of its joints and at no other, which is how it is known.

The four commands show a bad gyro sooner, by the turning that it wrongly credits to its joints. But
joints can also be pushed, so the commands only cast doubt for a moment, and never convict.
"""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from config.robot import Robot
from config.tuning.control import Estimation
from config.tuning.control import ImuChecks as Tuning
from controller.links.imu import Samples
from controller.links.messages import TICK_S
from native.kernel import FLAG, kernel, record
from native.library import bind
from planning.kinematics import Chain

# In the body's own axes. Vectors in the plane of motion are complex numbers.
READING = record(
    present=bool, force=complex, side_force=float, tilt_rate=complex, rate=float, rate_change=float
)
JOINT = record(
    arms=(complex, 2),  # to the hinge, from the IMUs before and after it
    last_sent=float,
    steps=(float, Tuning.SMOOTHING_TICKS),
    commands=(float, Tuning.COMMAND_TICKS),  # the recent rates that it was sent
    turn=complex,  # from the outer body's axes to the inner's
    rate=float,
    last_spin=float,
    ticks=int,
    gaps=(complex, 3),
)
# A set of bodies is an integer with a bit for each. A joint's discord is in units of what a sound
# pair of IMUs may show, and NaN unless both have a vote.
VOTE = record(
    accel=(float, (5, 3)),
    gyro=(float, (5, 3)),
    voters=(FLAG, 5),
    sent=(float, 4),
    ticks=int,
    strays=(float, 4),
    sudden=(float, 4),
    lasting=(float, 4),
    last_odd=int,
    doubted_turn=float,
    turned=float,  # how far the robot has lately turned, which a gyro's gain error scales
    # The bodies whose IMUs are outvoted.
    doubted=int,  # this sample does not fit the commands
    wild=int,  # this sample does not fit its neighbours'
    drifting=int,  # its recent samples do not, taken together
)


class ImuVote:
    def __init__(self, robot: Robot) -> None:
        places = np.array(robot.imu.position_mm) @ (1e-3, 1e-3j)
        hinges = [0.0, *Chain.of(robot).links]  # of each joint, along the body before it
        vote, joints = np.zeros((), VOTE), np.zeros(4, JOINT)
        joints["arms"] = np.column_stack([hinges - places[:4], -places[1:]])
        joints["last_sent"] = math.nan
        self._accel, self._gyro, self._sent = vote["accel"], vote["gyro"], vote["sent"]
        self._voters, self._outvoted = vote["voters"], vote[["doubted", "wild", "drifting"]]
        self._count = bind(_count, vote, joints, np.zeros(5, READING), np.zeros(5, READING))
        self._time_s = -math.inf

    def count(
        self,
        time_s: float,
        samples: Samples,
        voters: Sequence[bool],
        sent: Sequence[float],
        holder: int,
        pulling: bool,
    ) -> Sequence[int]:
        """Gives the sets of bodies that are doubted, wild and drifting. `holder` is a body.

        `sent` is the joints' commands, which they do not follow while `pulling` on a grip.
        """
        seconds, self._time_s = max(time_s - self._time_s, TICK_S / 2), time_s
        self._accel[:], self._gyro[:] = samples.accel, samples.gyro
        self._voters[:], self._sent[:] = voters, sent
        self._count(seconds, holder, pulling)
        return self._outvoted.item()


@kernel
def _count(
    vote: Any, joints: Any, now: Any, last: Any, seconds: float, holder: int, pulling: bool
) -> None:
    if seconds > Tuning.LONGEST_GAP_S:
        seconds = TICK_S
        for reading in last:
            reading.present = False
    for body in range(5):
        _read(vote, body, now[body], last[body], seconds)
    vote.ticks += 1
    for k in range(4):
        joint, inner, outer = joints[k], now[k], now[k + 1]
        _note_command(joint, vote.sent[k], vote.ticks, seconds)
        if not (last[k].present and last[k + 1].present):
            _restart(joint)
        vote.strays[k] = vote.sudden[k] = vote.lasting[k] = math.nan
        if inner.present and outer.present:
            vote.strays[k] = _excess(joint, inner, outer) / _rate_allowed(inner, outer)
            vote.sudden[k] = _sudden_discord(joint, inner, outer, seconds)
    vote.doubted = 0 if pulling else _doubted(vote, joints, now, holder, seconds)
    vote.wild = _outvoted(vote.sudden)

    # One odd sample is passed over. A second is followed, to see whether it holds together.
    odd, spin = vote.wild or vote.doubted, 0.0
    for body in range(5):
        if not (last[body].present and odd & ~vote.last_odd & 1 << body):
            last[body] = now[body]
        if last[body].present:
            spin = max(spin, abs(last[body].rate))
    vote.last_odd = odd
    # Every joint is allowed the same, so that a bad IMU shows alike at both of its own.
    vote.turned = vote.turned * math.exp(-seconds / Tuning.MEMORY_S) + spin * seconds
    motion = vote.turned + Tuning.MISPLACED_S2 * spin**2
    gross = 0  # with two bad IMUs there may be no majority, and none near them can be believed
    for k in range(4):
        if now[k].present and now[k + 1].present:
            _follow(joints[k], last[k], last[k + 1], seconds)
            vote.lasting[k] = _discord(joints[k].gaps, Tuning.LASTING, motion)
            gross |= 0b11 << k if vote.lasting[k] > Tuning.GROSS else 0
    vote.drifting = _outvoted(vote.lasting) or gross


@kernel
def _read(vote: Any, body: int, reading: Any, last: Any, seconds: float) -> None:
    accel, gyro = vote.accel[body], vote.gyro[body]
    reading.present = vote.voters[body]
    reading.force, reading.side_force = complex(accel[0], accel[1]), accel[2]
    reading.tilt_rate, reading.rate = complex(gyro[0], gyro[1]), gyro[2]
    since_s = seconds * (1 + (vote.last_odd >> body & 1))
    reading.rate_change = (reading.rate - last.rate) / since_s if last.present else 0.0


@kernel
def _outvoted(discords: Any) -> int:
    """The body at all of whose joints there is discord, and far more than at any other joint.

    A knock shakes every joint, and so outvotes nobody. With an IMU already missing, the two at
    one joint may have no other witness, and then both are given.
    """
    outvoted = 0
    for body in range(5):
        own, rest, witnesses = math.inf, -math.inf, 0
        for k in range(4):
            if math.isnan(discords[k]):
                continue
            witnesses += 1
            if k <= body <= k + 1:
                own = min(own, abs(discords[k]))
            else:
                rest = max(rest, abs(discords[k]))
        least = 4 / witnesses  # the fewer the witnesses, the plainer it must be
        if math.isfinite(own - rest) and own > max(least, Tuning.MAJORITY * rest):
            outvoted |= 1 << body
    return outvoted


@kernel
def _doubted(vote: Any, joints: Any, now: Any, holder: int, seconds: float) -> int:
    """A bad gyro adds to one of its joints what it takes from the other.

    A gripper has only one joint, which must then defy its command outright. The holder has the
    pole for a witness as well, and is not doubted for saying that it is still.
    """
    # Once it has turned far enough for the forces to judge, it is left to them.
    vote.doubted_turn *= math.exp(-seconds / Tuning.DOUBT_MEMORY_S)
    odd = _outvoted(vote.strays)
    for body in range(5):
        if odd != 1 << body:
            continue
        before, after = body > 0 and now[body - 1].present, body < 4 and now[body + 1].present
        k, neighbour = (body - 1, body - 1) if before else (body, body + 1)
        if before and after:
            suspect = vote.strays[k] * vote.strays[k + 1] < 0
        else:
            still = body == holder and abs(now[body].rate) < abs(now[neighbour].rate)
            suspect = _is_defiant(joints[k], now[k], now[k + 1]) and not still
        if suspect:
            vote.doubted_turn += abs(_excess(joints[k], now[k], now[k + 1])) * seconds
            return odd if vote.doubted_turn < Tuning.DOUBTED_RAD else 0
    return 0


@kernel
def _restart(joint: Any) -> None:
    joint.turn, joint.rate, joint.last_spin, joint.ticks = 1 + 0j, 0.0, math.inf, 0
    joint.gaps[0] = joint.gaps[1] = joint.gaps[2] = 0j


@kernel
def _note_command(joint: Any, sent: float, tick: int, seconds: float) -> None:
    """A slow joint is sent one whole count now and then, which its servo smooths out."""
    step, joint.last_sent = sent - joint.last_sent, sent
    joint.steps[tick % Tuning.SMOOTHING_TICKS] = 0.0 if math.isnan(step) else step / seconds
    joint.commands[tick % Tuning.COMMAND_TICKS] = sum(joint.steps) / Tuning.SMOOTHING_TICKS


@kernel
def _excess(joint: Any, inner: Any, outer: Any) -> float:
    """How much faster or slower it turns than at any recent command."""
    least, most = min(joint.commands), max(joint.commands)
    rate = outer.rate - inner.rate
    return rate - min(max(rate, least), most)


@kernel
def _is_defiant(joint: Any, inner: Any, outer: Any) -> bool:
    """Whether it turns in a way that neither a jam nor catching up would explain."""
    least, most = min(joint.commands), max(joint.commands)
    rate = outer.rate - inner.rate
    beyond = max(Tuning.CATCH_UP * min(0.0, least) - rate, rate - Tuning.CATCH_UP * max(0.0, most))
    return beyond > _rate_allowed(inner, outer)


@kernel
def _rate_allowed(inner: Any, outer: Any) -> float:
    return Estimation.AT_REST_RAD_S + Tuning.RATE_SHARE * _spin(inner, outer)


@kernel
def _spin(inner: Any, outer: Any) -> float:
    return max(abs(inner.rate), abs(outer.rate))


@kernel
def _sudden_discord(joint: Any, inner: Any, outer: Any, seconds: float) -> float:
    force, side, tilt = _compare(joint, inner, outer, _turned(joint, inner, outer, seconds))
    if joint.ticks < Tuning.SETTLING_TICKS:  # the angle between them is not known yet
        force = abs(_force_at(inner, joint.arms[0])) - abs(_force_at(outer, joint.arms[1])) + 0j
        tilt = abs(inner.tilt_rate) - abs(outer.tilt_rate) + 0j
    # By the last sample too, or a wild rate would widen its own allowance.
    spin = min(_spin(inner, outer), joint.last_spin + Tuning.SPIN_STEP_RAD_S)
    return _discord((force, side, tilt), Tuning.SUDDEN, spin)


@kernel
def _follow(joint: Any, inner: Any, outer: Any, seconds: float) -> None:
    turn = _turned(joint, inner, outer, seconds)
    joint.rate, joint.last_spin = outer.rate - inner.rate, _spin(inner, outer)
    joint.ticks += 1
    if joint.ticks >= Tuning.SETTLING_TICKS:
        share = min(seconds / Tuning.AVERAGING_S, 1.0)
        for i, gap in enumerate(_compare(joint, inner, outer, turn)):
            joint.gaps[i] += share * (gap - joint.gaps[i])
    # The forces pull the angle back slowly, so that the gyros' ordinary drift does not add up.
    pull = max(1 / joint.ticks, min(seconds / Tuning.MEMORY_S, 1.0))
    between = _force_at(inner, joint.arms[0]) * (turn * _force_at(outer, joint.arms[1])).conjugate()
    joint.turn = turn * cmath.rect(1.0, pull * cmath.phase(between))


@kernel
def _turned(joint: Any, inner: Any, outer: Any, seconds: float) -> complex:
    return joint.turn * cmath.rect(1.0, (joint.rate + outer.rate - inner.rate) / 2 * seconds)


@kernel
def _compare(joint: Any, inner: Any, outer: Any, turn: complex) -> tuple[complex, complex, complex]:
    force = _force_at(inner, joint.arms[0]) - turn * _force_at(outer, joint.arms[1])
    return force, inner.side_force - outer.side_force + 0j, inner.tilt_rate - turn * outer.tilt_rate


@kernel
def _force_at(reading: Any, arm: complex) -> complex:
    return reading.force + complex(-(reading.rate**2), reading.rate_change) * arm


@kernel
def _discord(gaps: Any, allowed: Any, motion: float) -> float:
    worst = 0.0
    for i, (at_rest, growth) in enumerate(allowed):
        worst = max(worst, abs(gaps[i]) / (at_rest + growth * motion))
    return worst
