"""Swing the robot from one clamped gripper, and record what its IMUs feel.

Slow sweeps between loaded poses show each joint's line, sag, play and friction. Every other
sweep goes in jerks, which show its lag and inertia. Kicks then ask for more than it can give.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bringup.bench import Bench, collisions
from bringup.hanging import hanging_heights, hanging_torques
from config.errors import HardwareError
from config.robot import JOINTS, Robot
from controller.links.messages import TICK_S, Row, Status
from planning.motion import Array

SWEEPS, CANDIDATES = 10, 3000
SWEEP_DEG_S = (110.0, 110.0, 170.0, 90.0)  # the fastest joint's, for each sweep in turn
LEAST_MOVE_DEG = 30.0
ROOM = 1.1  # a pose must still be clear when bent this much further
BELOW_VICE_M = 0.05  # nothing rises further than this above the clamped gripper's joint
HOLDING_SHARE, SWEEPING_SHARE = 0.6, 0.75  # of stall torque
JERK_TICKS = (3, 8)  # between jerks
JERK_DEG = 6.0  # at most
KICK_DEG, KICK_S, KICK_TICKS = (20.0, 45.0), 0.2, 15
PAUSE_TICKS = 4
# The PCA9685 sends each pulse up to 20 ms after it is told to. Starting each move this much off
# the beat tries every such wait, even if the chip's beat happens to match the controller's.
OFF_BEAT_S = 0.008
MOST_MISSED = 0.2


@dataclass(frozen=True, eq=False)
class Recording:
    """One row for each tick."""

    holder: int  # the clamped gripper
    times_s: Array  # (n,)
    pulses_us: Array  # (n, 4)
    accel: Array  # (n, 5, 3)
    gyro: Array  # (n, 5, 3)
    seen: np.ndarray  # (n,): False where the readings are filled in from their neighbours


def record_swings(
    bench: Bench, robot: Robot, holder: int, reach_share: float, advanced: Callable[[float], None]
) -> Recording:
    """Needs a rough calibration in use, and `robot` as weighed. Joints use that share of range."""
    bench.move(dict.fromkeys(JOINTS, 0.0))
    bench.rest()
    moves = choreograph(robot, holder, reach_share * bench.joint_ranges_deg())
    pieces = []
    for number, angles in enumerate(moves, 1):
        bench.pause(OFF_BEAT_S)
        rows = [bench.row(dict(zip(JOINTS, pose, strict=True))) for pose in angles.tolist()]
        pieces.append(_play(bench, rows))
        advanced(number / len(moves))
    bench.rest()
    return Recording(holder, *map(np.concatenate, zip(*pieces, strict=True)))


def choreograph(robot: Robot, holder: int, ranges_deg: Array) -> list[Array]:
    """The same moves every time, each (ticks, 4) in degrees. `ranges_deg` is (2, 4): low, high."""
    random = np.random.default_rng(holder)
    moves = [np.zeros((PAUSE_TICKS, len(JOINTS)))]
    for number, sweep in enumerate(_tour(robot, holder, ranges_deg, random)):
        moves.append(_in_jerks(sweep, random) if number % 2 else sweep)
    moves += [_kicks(robot, holder, joint, ranges_deg) for joint in range(len(JOINTS))]
    return [np.pad(move, ((0, PAUSE_TICKS), (0, 0)), mode="edge") for move in moves]


def _tour(robot: Robot, holder: int, ranges_deg: Array, random: np.random.Generator) -> list[Array]:
    """Sweeps from straight and back to it, each to the pose least like those before it."""
    low, high = ranges_deg
    phases = random.uniform(-np.pi / 2, np.pi / 2, (CANDIDATES, len(JOINTS)))
    shares = (1 + np.sin(phases)) / 2
    poses = low + shares * (high - low)  # most often near the ends
    loads = _stall_shares(robot, holder, poses)
    usable = (abs(loads).max(axis=1) < HOLDING_SHARE) & _below_vice(robot, holder, poses)
    poses, loads = poses[usable], loads[usable]
    traits = np.hstack([poses / (high - low), loads / (2 * HOLDING_SHARE)])
    visited = np.zeros((1, traits.shape[1]))
    here = straight = np.zeros(len(JOINTS))
    sweeps = []
    for number in range(SWEEPS):
        differences = abs(traits[:, None] - visited)
        novelty = differences.min(axis=1).sum(axis=1)
        novelty += np.linalg.norm(differences, axis=2).min(axis=1)
        for choice in np.argsort(-novelty):
            pose = poses[choice]
            far = abs(pose - here).min() > LEAST_MOVE_DEG * (high - low).min() / 240
            ends = (here, straight) if number == SWEEPS - 1 else (here,)
            if far and all(_is_clear(robot, holder, end, pose) for end in ends):
                break
        else:
            raise HardwareError("This robot's joints have too little room to move; use --by-hand.")
        sweeps.append(_sweep(robot, holder, here, pose, SWEEP_DEG_S[number % len(SWEEP_DEG_S)]))
        here, visited = pose, np.vstack([visited, traits[choice]])
    return [*sweeps, _sweep(robot, holder, here, straight, SWEEP_DEG_S[0])]


def _stall_shares(robot: Robot, holder: int, *motion_deg: Array) -> Array:
    """Each joint's load, for angles and any of their derivatives."""
    torques = hanging_torques(robot, holder, *np.radians(motion_deg))
    return torques / robot.servo.each("stall_torque_nm", JOINTS)


def _below_vice(robot: Robot, holder: int, poses_deg: Array) -> np.ndarray:
    return hanging_heights(robot, holder, np.radians(poses_deg)) < BELOW_VICE_M


def _is_clear(robot: Robot, holder: int, start: Array, end: Array) -> bool:
    path = np.linspace(start, end, 16)
    return bool(
        abs(_stall_shares(robot, holder, path)).max() < HOLDING_SHARE
        and _below_vice(robot, holder, path).all()
        and not any(collisions(robot, np.radians(path * ROOM)))
    )


def _sweep(robot: Robot, holder: int, start: Array, end: Array, deg_s: float) -> Array:
    """Eased at both ends, and slowed until the servos can follow it."""
    travel = end - start
    seconds = math.pi / 2 * abs(travel).max() / deg_s
    while True:
        phase = np.linspace(0, math.pi, math.ceil(seconds / TICK_S) + 1)[:, None]
        rate = math.pi / seconds
        angles = start + travel * (1 - np.cos(phase)) / 2
        speeds = travel * np.sin(phase) * rate / 2
        accelerations = travel * np.cos(phase) * rate**2 / 2
        loads = _stall_shares(robot, holder, angles, speeds, accelerations)
        if abs(loads).max() < SWEEPING_SHARE:
            return angles[1:]
        seconds *= 1.15


def _in_jerks(sweep: Array, random: np.random.Generator) -> Array:
    """Each joint waits and then catches up, at times of its own."""
    ticks = np.arange(len(sweep))
    jerky = np.empty_like(sweep)
    for joint in range(len(JOINTS)):
        jerks = np.cumsum([0, *random.integers(*JERK_TICKS, len(sweep))])
        latest = jerks[np.searchsorted(jerks, ticks, side="right") - 1]
        jerky[:, joint] = sweep[latest, joint]
    return np.vstack([sweep + np.clip(jerky - sweep, -JERK_DEG, JERK_DEG), sweep[-1]])


def _kicks(robot: Robot, holder: int, joint: int, ranges_deg: Array) -> Array:
    """One joint is sent to each side and back, at once. One with more to swing goes less far."""
    still, unit = np.zeros(len(JOINTS)), np.eye(len(JOINTS))[joint]
    resting = hanging_torques(robot, holder, still)
    inertia = (hanging_torques(robot, holder, still, still, unit) - resting)[joint]
    stall_nm = robot.servo.of(JOINTS[joint]).stall_torque_nm
    covered = math.degrees(stall_nm / inertia * KICK_S**2 / 2)
    size = min(np.clip(covered, *KICK_DEG), abs(ranges_deg[:, joint]).min() / 2)
    return np.outer(np.repeat([size, 0, -size, 0], KICK_TICKS), unit)


def _play(bench: Bench, rows: list[Row]) -> tuple[np.ndarray, ...]:
    """The fields of a Recording. Ticks are the spine's rows, as a busy host misses statuses."""
    by_row: dict[int, Status] = {}
    for status in bench.play(rows):
        if status.path == bench.status.path and status.played and all(status.imus):
            by_row.setdefault(status.played - 1, status)
    if len(by_row) < (1 - MOST_MISSED) * len(rows):
        raise HardwareError("The IMUs drop out when the robot moves; check their wires and plugs.")
    ticks, statuses = np.arange(len(rows)), list(by_row.values())
    samples = bench.samples(statuses)

    def filled(values: Array) -> Array:
        return np.apply_along_axis(lambda known: np.interp(ticks, list(by_row), known), 0, values)

    start_s = np.median([status.time_s - row * TICK_S for row, status in by_row.items()])
    counts = filled(np.array([status.counts[: len(JOINTS)] for status in statuses]))
    return (
        start_s + ticks * TICK_S,
        counts * bench.counts.count_us,
        filled(samples.accel),
        filled(samples.gyro),
        np.isin(ticks, list(by_row)),
    )
