"""Optimise one swing's path and duration together, from a rough path.

A trust-region Gauss-Newton method shortens the duration against penalties on the loads and
gaps at a few dozen instants. A much denser check follows; instants that fail it are added,
and the penalties stiffened, until it passes or hope runs out.
"""

import math
from dataclasses import replace

import numpy as np

from planning import self_clearance, spline
from planning.kernels.layout import MAX_ROWS, POLE, ROW, SHAPING, WATCHED
from planning.kernels.library import call
from planning.motion import Array, Swing
from planning.self_clearance import PREFERRED_JOINT_MARGIN, required_joint_margin
from planning.validation import Attempt, Task, validate

BENDING = 2e-6  # cost per (rad / share²)², which keeps joints that have time to spare smooth
GENTLENESS = 10.0  # times the weight of smoothness and light loads, if the pace fixes the time
EASY_HOLDING = 0.75  # of the load limit: what a swing prefers to bear, should it have to stop
COMFORT = 0.015  # the gap to obstacles that is wanted where there is room
COMFORT_WEIGHT = 2.5e3  # per metre squared
SPARE_GAP, SPARE_LOAD, SPARE_ANGLE = 0.001, 0.012, math.radians(2)  # aimed inside each limit
SPARE_JOINT_MARGIN = math.radians(0.3)
MAX_STEP = 0.6
REPAIRS = 4  # more tries for a swing that fails; half as many if it only dips near an obstacle
HOPELESS = 30.0  # in penalties


class SwingOptimiser:
    """Improves one swing's control points and duration."""

    def __init__(self, task: Task, path: Array, duration: float) -> None:
        """Start from `path` (n, 4), which is evenly spaced in time."""
        self.task = task
        self.basis = spline.basis()
        self.samples = self.basis.samples(self.basis.spread(3))
        self.rows = [np.empty(MAX_ROWS, ROW), np.empty(MAX_ROWS, ROW)]

        mechanism = task.scene.mechanism
        own_range = max(self_clearance.self_gap_range(mechanism), mechanism.own_room + 0.01)
        sight = COMFORT + WATCHED, mechanism.pole_room + WATCHED, own_range
        self.robot = task.scene.record(task.holder, (2, 3, 4), sight)  # ranges part neighbours

        self.state = state = np.zeros((), SHAPING)
        state["count"] = self.basis.count
        state["holder_at"] = task.holder_at
        state["start_time"] = task.start_time
        state["log_duration"] = math.log(max(task.shortest, duration))
        self.controls = state["controls"][: self.basis.count]
        self.controls[:] = self.basis.through(path, np.linspace(0, 1, len(path)))
        self._set_limits()
        self._set_preferences()

    def _set_limits(self) -> None:
        """What the swing must keep to, each a little inside what validation will ask."""
        task, state = self.task, self.state
        mechanism = task.scene.mechanism
        ends = [task.start, task.end]
        state["stiffness"] = 1.0
        state["log_shortest"] = math.log(max(task.shortest, 0.05))
        state["load_limit"] = mechanism.load_limit - SPARE_LOAD
        lowest, highest = self_clearance.joint_ranges(mechanism)
        state["lowest"] = np.min([lowest + SPARE_ANGLE, *ends], axis=0)
        state["highest"] = np.max([highest - SPARE_ANGLE, *ends], axis=0)
        end_gaps = task.scene.survey(ends, task.holder, task.holder_at)["gap"]
        off_pole = min(end_gaps[:, POLE].min(), SPARE_GAP)
        state["least"] = task.scene.clearance + SPARE_GAP, off_pole, 2 * SPARE_GAP
        least_margin = required_joint_margin(mechanism, ends) + SPARE_JOINT_MARGIN
        state["play"] = least_margin, PREFERRED_JOINT_MARGIN

    def _set_preferences(self) -> None:
        """What it gives up a little time for: smoothness, light loads and room."""
        task, state = self.task, self.state
        mechanism, count = task.scene.mechanism, self.basis.count
        gentleness = GENTLENESS if task.shortest else 1.0
        state["bending"][:count, :count] = gentleness * BENDING * self.basis.bending
        state["easy_holding"] = mechanism.load_limit * EASY_HOLDING
        state["easy_weight"] = gentleness
        state["comfort"] = COMFORT, mechanism.pole_room, mechanism.own_room
        state["comfort_weight"] = COMFORT_WEIGHT
        grips = mechanism.chain.free_grip([task.start, task.end], task.holder, task.holder_at)
        at_the_pole = grips[:, 1] < 0.04
        seats = grips[at_the_pole, 0]
        state["seat_count"] = len(seats)
        state["seats"][: len(seats)] = seats

    @property
    def merit(self) -> float:
        return float(self.state["merit"])

    def improve(self, steps: int, tolerance: float = 5e-4) -> None:
        """Take up to `steps` damped steps, keeping those that lower the merit."""
        state = self.state
        inner = self.controls[spline.FIXED : -spline.FIXED]
        step = state["step"][: inner.size + 1]  # the controls' changes, then the log duration's
        damping = 0.1
        merit, row_count = self._linearise(self.rows[0])
        for _ in range(steps):
            state["damping"], state["row_count"], step[:] = damping, row_count, 0.0
            call("descend", state, self.rows[0])
            promised = float(state["promised"])
            size = abs(step).max()
            if not promised > tolerance * min(1.0, 0.3 / damping):
                break
            if size > 2 * MAX_STEP:
                damping *= max(4.0, size / MAX_STEP)
                continue
            before = inner.copy(), float(state["log_duration"])
            inner += step[:-1].reshape(-1, 4)
            state["log_duration"] += step[-1]
            trial_merit, trial_row_count = self._linearise(self.rows[1])
            gain = (merit - trial_merit) / promised
            if gain > 0:
                merit, row_count = trial_merit, trial_row_count
                self.rows.reverse()
                damping *= 0.35 if gain > 0.6 else 1.0 if gain > 0.25 else 2.0
                damping = max(damping, 0.003)
            else:
                inner[:], state["log_duration"] = before
                damping *= 5.0
        state["merit"] = merit

    def finish(self, steps: int = 30) -> Attempt:
        """Converge, then check densely and repair what the check finds."""
        self.improve(steps)
        if len(self.task.scene.pieces) and not self._is_hopeless():
            # A gripper moves several centimetres between samples, enough to cut a corner.
            between = self.basis.spread(9)
            between = between[np.arange(len(between)) % 3 != 2]
            self.samples = np.concatenate([self.samples, self.basis.samples(between, loaded=False)])
            self.samples["weight"] = 0.5
            self.improve(steps // 2)
        best = attempt = self._validate()
        for repair in range(REPAIRS):
            polished = repair >= REPAIRS // 2 or not len(attempt.critical_shares)
            if (polished and not attempt.fault) or self._is_hopeless():
                break
            self.state["stiffness"] *= 2.5 if attempt.fault else 1.0
            added = self.basis.samples(attempt.critical_shares, 0.5)
            self.samples = np.concatenate([self.samples, added])
            self.improve(steps // 2)
            attempt = self._validate()
            if best.fault or (not attempt.fault and attempt.clearance > best.clearance):
                best = attempt
        return best

    def _is_hopeless(self) -> bool:
        return self.merit > self.state["log_duration"] + HOPELESS

    def _linearise(self, rows: np.ndarray) -> tuple[float, int]:
        call("linearise", self.robot, self.task.scene.pieces, self.state, self.samples, rows)
        return self.merit, int(self.state["row_count"])

    def _validate(self) -> Attempt:
        task, log_duration = self.task, float(self.state["log_duration"])
        duration = max(task.shortest, math.exp(log_duration))
        coefficients = self.basis.coefficients(self.controls)
        swing = Swing(task.holder, task.holder_at, duration, self.basis.breaks, coefficients)
        return replace(validate(task, swing), penalty=self.merit - log_duration)
