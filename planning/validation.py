"""The check that every swing must pass: all limits, over its whole sweep, in time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from planning import self_clearance
from planning.kernels.layout import OBSTACLE, OWN, POLE, WATCHED
from planning.motion import Array, Swing, interpolated, row_shares
from planning.scene import SIGHT, SOLID, Scene
from planning.self_clearance import END_TOLERANCE, required_joint_margin

SWEEP = math.radians(0.6)  # joint travel, summed, between the instants at which a swing is checked
SLIDE = 0.003  # and an obstacle's travel
SPARE_HOLDING = 0.004  # a pose held at the very limit could only be left infinitely slowly
MAX_CRITICAL_INSTANTS = 8


@dataclass(frozen=True, eq=False)
class Task:
    """One swing to be found."""

    scene: Scene
    holder: int
    holder_at: float
    start: Array
    end: Array
    start_time: float = 0.0
    shortest: float = 0.0  # the least duration that the pace allows


@dataclass(frozen=True, eq=False)
class Attempt:
    swing: Swing
    fault: str | None  # the worst limit that it breaks
    excess: float  # by how much: metres for a gap, a share for a load, radians for an angle
    obstacle: int  # the nearest one at that instant
    clearance: float
    critical_shares: Array  # shares of the swing at which it fails, or else dips toward an obstacle
    penalty: float = 0.0  # what optimising it had to give up, in units of log duration
    worst_share: float = 0.0  # of the swing, at which `excess` is found


def validate(task: Task, swing: Swing) -> Attempt:
    """Slow the swing until its loads are within the limit, and find its worst fault."""
    slide = abs(task.scene.pieces["speed"]).max(initial=0.0)
    shares = sweep_times(swing, slide) / swing.duration
    swing, loads = _slowed(task, swing, shares)
    seconds = shares * swing.duration
    angles = swing.at(seconds)[0]
    poses = _survey(task, angles, seconds)
    obstacle_gaps = poses["gap"][:, OBSTACLE]  # a view, so the finer gaps go into `poses`
    if task.scene.clearance < obstacle_gaps.min() < WATCHED:
        obstacle_gaps[:] = np.minimum(obstacle_gaps, _finer_gaps(task, swing, shares))

    excesses = _excesses(task, angles, poses, loads)
    scaled = np.array([excess / scale for excess, scale in excesses.values()])
    worst_limit, worst_instant = np.unravel_index(scaled.argmax(), scaled.shape)
    name = list(excesses)[worst_limit]
    passed = scaled.max() <= 0
    if passed:
        wanted_gap = min(WATCHED, obstacle_gaps[[0, -1]].min() - 0.0015)
        severity = wanted_gap - obstacle_gaps
    else:
        severity = scaled.max(axis=0)
    return Attempt(
        swing,
        fault=None if passed else name,
        excess=float(excesses[name][0][worst_instant]),
        obstacle=int(poses["owner"][worst_instant]),
        clearance=float(obstacle_gaps.min()),
        critical_shares=_around_peaks(shares, severity),
        worst_share=float(shares[worst_instant]),
    )


def sweep_times(swing: Swing, slide: float) -> Array:
    """Instants close enough to miss nothing between, among obstacles as fast as `slide`."""
    coarse = np.linspace(0.0, swing.duration, 101)
    travel = abs(np.diff(swing.at(coarse)[0], axis=0)).sum(axis=1)
    needed = np.maximum(travel / SWEEP + slide * coarse[1] / SLIDE, 2.0)
    steps = np.concatenate([[0.0], np.cumsum(needed)])
    even = np.interp(np.linspace(0.0, steps[-1], math.ceil(steps[-1]) + 1), steps, coarse)
    return np.sort([*even, *swing.breaks[1:-1] * swing.duration])  # accelerations peak at breaks


def _excesses(
    task: Task, angles: Array, poses: np.ndarray, loads: np.ndarray
) -> dict[str, tuple[Array, float]]:
    """By limit: how far each instant is past it, and the scale that makes limits comparable."""
    mechanism = task.scene.mechanism
    gaps = poses["gap"]
    # The robot may already be nearer the pole or itself than it should, and a seat may touch.
    at_the_ends = np.minimum(gaps[0], np.maximum(gaps[-1], -SOLID))
    floors = np.minimum(SOLID, at_the_ends - SOLID)
    holding = loads["holding"] - (mechanism.load_limit - SPARE_HOLDING)
    moving = np.where(holding.max() < 0, loads["load"] - mechanism.load_limit, -1.0)
    margins = poses["play"]
    lacking = required_joint_margin(mechanism, angles[[0, -1]]) - margins
    return {
        "obstacle": (task.scene.clearance - gaps[:, OBSTACLE], 0.01),
        "pole": (floors[POLE] - gaps[:, POLE], 0.01),
        "itself": (floors[OWN] - gaps[:, OWN], 0.01),
        "joint margin": (np.where(margins > 0, lacking, -1.0), 0.1),
        "joint limit": (_past_limits(task, angles), 0.1),
        "holding": (holding, 0.1),
        "load": (moving, 1.0),
    }


def _around_peaks(shares: Array, severity: Array) -> Array:
    """The shares at the first few positive peaks of `severity`, and to either side of each."""
    is_peak = (severity >= np.roll(severity, 1)) & (severity >= np.roll(severity, -1))
    peaks = np.flatnonzero(is_peak & (severity > 0))[:MAX_CRITICAL_INSTANTS]
    around = peaks[:, None] + (-6, 0, 6)
    inside = np.clip(around, 1, len(shares) - 2)
    return shares[inside.ravel()]


def _past_limits(task: Task, angles: Array) -> Array:
    """How far each pose is past a joint's limit, or past where its bodies would soon meet."""
    mechanism = task.scene.mechanism
    ends = np.array([task.start, task.end])
    limit = max(mechanism.chain.joint_limit, *abs(task.start) + END_TOLERANCE / 4) + 1e-9
    lowest, highest = self_clearance.joint_ranges(mechanism)
    lowest = np.minimum(lowest, ends.min(axis=0) - END_TOLERANCE)
    highest = np.maximum(highest, ends.max(axis=0) + END_TOLERANCE)
    return np.max([abs(angles) - limit, lowest - angles, angles - highest], axis=(0, 2))


def _slowed(task: Task, swing: Swing, shares: Array) -> tuple[Swing, np.ndarray]:
    bare = task.scene.bare
    limit = bare.mechanism.load_limit
    for tries_left in reversed(range(12)):
        angles, speeds, accelerations = swing.at(shares * swing.duration)
        loads = bare.survey(angles, task.holder, 0.0, 0.0, (speeds, accelerations), apart=())
        excess = loads["load"] - limit
        cannot_be_held = loads["holding"].max() > limit - SPARE_HOLDING
        if excess.max() <= 0 or cannot_be_held or not tries_left:
            break
        from_moving = np.maximum(loads["load"] - loads["holding"], 0.05)
        slower = 1.001 + min(0.5, 0.7 * (excess / from_moving).max())
        swing = replace(swing, duration=float(swing.duration * slower))
    return swing, loads


def _survey(task: Task, angles: Array, seconds: Array) -> np.ndarray:
    time = task.start_time + seconds
    sight = SIGHT, 0.002, self_clearance.self_gap_range(task.scene.mechanism)
    return task.scene.survey(angles, task.holder, task.holder_at, time, sight=sight)


def _finer_gaps(task: Task, swing: Swing, shares: Array) -> Array:
    """Gaps just after each share: on the curve, and on the chords that the servos are sent."""
    thirds = np.diff(shares, append=1.0) * np.arange(3)[:, None] / 3
    seconds = swing.duration * (shares + thirds)
    half = swing.duration / 2
    first_half = half * np.concatenate([[0.0], row_shares(half)])
    row_times = np.concatenate([first_half, half + first_half[1:]])
    on_chords = interpolated(seconds, row_times, swing.at(row_times)[0])
    on_curve = swing.at(seconds)[0]
    poses = _survey(task, np.array([on_curve, on_chords]), seconds)
    return poses["gap"][..., OBSTACLE].min(axis=(0, 1))
