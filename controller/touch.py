"""Tells when an open gripper that is moving slowly has met something, and what that shows."""

import math
from collections import deque
from dataclasses import replace

from config.tuning.control import Counting, Landing, Touch
from controller.estimate import Estimator
from planning import belief
from planning.motion import Array
from planning.problem import Obstacle


class TouchWatch:
    """A gripper has met something once it stays put while its servos are sent well on.

    One that is met far out from the pole turns about that point instead, so its jaws go backward,
    or dive. They would soon wedge against the pole, so a shorter stroke must then do.
    """

    def __init__(self, estimator: Estimator, action: belief.Action) -> None:
        self.touched = False
        self.place = complex(action.target)  # where it stopped, or else the farthest that it got
        self._estimator, self._lands = estimator, action.lands
        # Play and stiction also stop a gripper for a while.
        lost = estimator.model.lost_motion(0.0).max()
        self._stroke = Landing.PRESS_M + float(lost) * estimator.chain.reach
        self._due, self._sigma = action.target, math.inf  # where it should meet something
        if touch := action.touch:
            self._due = touch.place
            self._sigma = math.hypot(estimator.odometry.sigma_at(touch.landmark), touch.sigma)
        # Where it was sent and where it was seen: up the pole, plus i times out from it.
        self._history: deque[tuple[complex, complex]] = deque()

    def has_touched(self, expected: Array) -> bool:
        estimator, history, holder = self._estimator, self._history, self._estimator.holder
        wanted = estimator.chain.free_grip(expected, holder, estimator.stance[holder])
        sent, self.place = complex(*wanted[:2]), complex(*estimator.free_grip()[:2])
        history.append((sent, self.place))
        # Where the obstacle is not likely to be, it takes more to show that it is there.
        unlikely = max(1.0, abs(self.place.real - self._due) / (1.5 * self._sigma))
        dived = max(0.0, history[0][1].imag - self.place.imag) * (not self._lands)
        needed = self._stroke * unlikely - min(dived, self._stroke) / 3
        while len(history) > 1 and abs(sent - history[1][0]) >= needed:
            history.popleft()
        if abs(stroke := sent - history[0][0]) < needed:
            return False
        way = stroke / abs(stroke)
        gains = [(each / way).real for _, each in history]
        farthest, lag = max(gains), ((sent - self.place) / way).real
        unseen = 1 if estimator.measured_joints.all() else 2  # an unmeasured joint seems to move
        stayed = farthest - min(gains) < unseen * Touch.STOPPED_SHARE * needed
        recoiled = gains[-1] < gains[0] and lag > needed and not self._lands  # whose arm may ring
        # A landing also pauses as its sag is made good, but is then not behind where it was sent.
        is_held_back = min(lag, self.place.imag) > Landing.REACH[1]  # and not by the pole itself
        if (stayed and (is_held_back or not self._lands)) or recoiled:
            self.touched, self.place = True, history[gains.index(farthest)][1]
        return self.touched

    def is_held_off(self) -> bool:
        """At the end of a gentle landing: a low fitting leaves too little stroke to be felt."""
        _, out, tilt = self._estimator.free_grip()
        out = max(out, out - self._estimator.model.robot.heel_m * tilt)  # its jaws, or its heel
        if not self.touched and out > Landing.REACH[1]:
            self.touched, self.place = True, complex(self.place.real, out)
        return self.touched

    def footprint(self) -> Obstacle:
        """Which part of the gripper met it is not known, so it is mapped under all of them."""
        heel = self._estimator.model.robot.heel_m
        return Obstacle.box(self.place.real - heel, 1.5 * heel, self.place.imag)

    def correct_count(self, touch: belief.Touch) -> str:
        """Returns what it found, in words. What the camera put where nothing is may be a mark."""
        estimator, odometry = self._estimator, self._estimator.odometry
        error, at_mm = self.place.real - touch.place, self.place.real * 1e3
        if self.touched and abs(error) < Counting.GATE * self._sigma:
            estimator.correct(*odometry.touched(touch.landmark, error, touch.sigma))
            return f"felt an obstacle {abs(error) * 1e3:.0f} mm from where it was expected"
        past = touch.way * error - self._stroke
        if not self.touched and past < Counting.GATE / 2 * self._sigma * (not odometry.own_map):
            estimator.correct(*odometry.missed(touch.landmark, touch.way, past))
        else:
            estimator.correct(replace(odometry, lost=touch.landmark), 0.0)
        if self.touched:
            return f"was stopped at {at_mm:.0f} mm, which cannot be by the obstacle that it sought"
        return f"felt nothing as far as {at_mm:.0f} mm"
