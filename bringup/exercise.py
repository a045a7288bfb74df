"""Move each servo in turn, and work out from the IMUs what is plugged in where and how it moves."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from bringup.bench import Bench
from bringup.hanging import measure_headings, rated_sag_deg
from config.robot import BODIES, JOINTS, SERVOS, Robot
from controller.links.imu import joint_angles
from controller.links.messages import TICK_S
from planning.kinematics import wrapped
from planning.motion import Array

JOINT_SWING_DEG, JAW_SWING_DEG = 35.0, 12.0  # safe even if reversed, swapped or 25 degrees off
SWING_DEG_S = 100.0
PROBE_DEG, PROBE_TICKS, RUNAWAY_SHARE = 8.0, 15, 1.7
STOPS = (1, 0, -1, 0)  # in swings
LEAD_IN_TICKS, STEP_TICKS = 2, 25
MOVED_SHARE = 0.15
LIKELY_GAINS = (0.5, 1.7)  # a 180-degree servo for a 270-degree one is 0.67, less its sag
MISFIT_PER_CHANGE = 0.02  # so that of two explanations the one with fewer mistakes wins


class Runaway(Exception):
    """With the name of the channel."""


@dataclass(frozen=True, eq=False)
class Trace:
    """What one servo's channel did to the five IMUs, in the order that they are wired."""

    commanded_deg: Array  # (stops,)
    headings: Array  # (stops, 5) in rad, at rest
    step_s: Array  # (n,) since a step of one swing was sent; empty for a jaw
    step_rates: Array  # (n, 5) in deg/s, about the joints' axis

    @property
    def response(self) -> Array:
        """How far each IMU turned for each degree asked for."""
        turned = np.degrees(wrapped(self.headings[0] - self.headings[2]))
        return turned / (self.commanded_deg[0] - self.commanded_deg[2])


@dataclass(frozen=True)
class Plugging:
    """The wiring that best explains the traces."""

    drives: dict[str, str]  # the joint that each servo's channel turns, if any
    imu_slots: tuple[int, ...]  # for each body, whose mux channel its IMU is on
    misfit: float  # near 0 if that explains everything


@dataclass(frozen=True, eq=False)
class JointFigures:
    gain: float  # degrees turned for each one asked for; negative if reversed
    offset_deg: float
    backlash_deg: float  # between arriving from above and from below, so with deadband and friction
    lag_s: float  # from sending a step to a tenth of top speed
    top_speed_deg_s: float
    commanded_deg: Array
    measured_deg: Array  # with the expected sag taken out
    step_s: Array
    step_deg_s: Array


Figures = dict[str, JointFigures]  # by joint


def exercise(bench: Bench, starting: Callable[[str], None]) -> dict[str, Trace]:
    bench.move(dict.fromkeys(SERVOS, 0.0))
    traces = {}
    for name in SERVOS:
        starting(name)
        swing = min(JOINT_SWING_DEG if name in JOINTS else JAW_SWING_DEG, bench.limit_deg(name))
        _probe(bench, name)
        commanded, headings = [], []
        for stop in STOPS:
            bench.move({name: stop * swing}, SWING_DEG_S)
            commanded.append(bench.angles()[name])
            headings.append(measure_headings(bench))
        step = _step(bench, name, swing) if name in JOINTS else (np.empty(0), np.empty((0, 5)))
        traces[name] = Trace(np.array(commanded), np.array(headings), *step)
    return traces


def _probe(bench: Bench, name: str) -> None:
    """A nudge, before a servo that does not stop can swing the robot into itself."""
    bias = bench.rest().gyro[:, 2]
    seen = bench.play([bench.row({name: PROBE_DEG})] * PROBE_TICKS)
    turned = TICK_S * (bench.samples(seen).gyro[:, :, 2] - bias).cumsum(axis=0)
    # On average, since a soft arm overshoots by as much again.
    if np.degrees(abs(turned.mean(axis=0))).max() > RUNAWAY_SHARE * PROBE_DEG:
        bench.play([bench.row({name: 0.0})])
        raise Runaway(name)


def _step(bench: Bench, name: str, swing: float) -> tuple[Array, Array]:
    """Ask for one swing at once, which the spine ramps at the servo's no-load speed."""
    bias, before = bench.rest().gyro[:, 2], bench.status.counts
    seen = bench.play([before] * LEAD_IN_TICKS + [bench.row({name: swing})] * STEP_TICKS)
    seen = [status for status in seen if status.path == bench.status.path]
    samples = bench.samples(seen)
    bench.move({name: 0.0}, SWING_DEG_S)
    # Timed by the spine's rows, because a busy host misses statuses, perhaps the first to move.
    times = TICK_S * (np.array([status.played for status in seen]) - LEAD_IN_TICKS - 1)
    return times[samples.valid], np.degrees(samples.gyro[:, :, 2] - bias)


def explain(traces: dict[str, Trace]) -> Plugging:
    """Try every order of the IMUs. A dead servo's joint flops about, so it is left out."""
    live = [name for name, trace in traces.items() if abs(trace.response).max() > MOVED_SHARE]
    responses = np.array([traces[name].response for name in live]).reshape(-1, len(BODIES))
    misplaced = np.array([[name != joint for joint in JOINTS] for name in live]).reshape(-1, 4)

    def assuming(slots: tuple[int, ...]) -> Plugging:
        turns = abs(np.diff(responses[:, slots], axis=1))
        unlikely = turns - np.clip(turns, *LIKELY_GAINS)
        costs = (2 * unlikely) ** 2 + MISFIT_PER_CHANGE * (turns - 1) ** 2
        costs += MISFIT_PER_CHANGE * misplaced
        channels, joints = linear_sum_assignment(costs)
        turns[channels, joints] = 0
        misfit = costs[channels, joints].sum() + (turns[:, joints] ** 2).sum()
        misfit += (responses[:, slots[0]] ** 2).sum()  # g1 is clamped
        misfit += MISFIT_PER_CHANGE * sum(body != slot for body, slot in enumerate(slots))
        drives = {live[c]: JOINTS[j] for c, j in zip(channels, joints, strict=True)}
        return Plugging(drives, slots, float(misfit))

    orders = itertools.permutations(range(len(BODIES)))
    return min(map(assuming, orders), key=lambda plugging: plugging.misfit)


def joint_figures(robot: Robot, trace: Trace, joint: str, plugging: Plugging) -> JointFigures:
    index, slots = JOINTS.index(joint), list(plugging.imu_slots)
    headings = trace.headings[:, slots]
    measured = (np.degrees(joint_angles(headings)) + rated_sag_deg(robot, headings))[:, index]
    # Every stop is reached moving outward or back, so a line through all four splits the slack.
    arrived_by = np.sign(np.diff(trace.commanded_deg, prepend=0))
    terms = np.column_stack([trace.commanded_deg, np.ones(len(STOPS)), arrived_by])
    gain, offset, slack = np.linalg.lstsq(terms, measured, rcond=None)[0]
    speeds = np.diff(trace.step_rates[:, slots], axis=1)[:, index] * np.sign(gain)
    rising = slice(speeds.argmax() + 1)
    fastest_yet = np.maximum.accumulate(speeds[rising])
    lag_s = np.interp(speeds.max() / 10, fastest_yet, trace.step_s[rising].clip(0))
    return JointFigures(
        gain=float(gain),
        offset_deg=float(offset),
        backlash_deg=max(0.0, float(-2 * slack * np.sign(gain))),
        lag_s=float(lag_s),
        top_speed_deg_s=float(speeds.max()),
        commanded_deg=trace.commanded_deg,
        measured_deg=measured,
        step_s=trace.step_s,
        step_deg_s=speeds,
    )
