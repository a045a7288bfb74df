"""The filter that turns the IMUs' samples into the five bodies' headings."""

import numpy as np

from controller.estimate import Estimator
from controller.headings import GRAVITY, HeadingFilter
from controller.links.imu import Samples
from planning.model import RobotModel
from planning.motion import TICK_S
from planning.odometry import Odometry
from planning.problem import Stance


def test_an_imu_that_was_lost_in_a_knock_comes_back_without_a_jump():
    kalman, lost = HeadingFilter(np.zeros((2, 5, 5), complex)), np.arange(5) == 0

    def feed(valid, knock=0.0):
        accel = np.tile([GRAVITY, 0.0, 0.0], (5, 1))
        accel[0, 1] = knock
        kalman.update(Samples(accel, np.zeros((5, 3)), valid), valid, TICK_S, 0, 0.0)

    kalman.start(np.zeros(5))
    for _ in range(50):
        feed(np.ones(5, bool))
    feed(np.ones(5, bool), knock=6.0)
    for _ in range(50):
        feed(~lost)
        kalman.guess(lost, np.zeros(5), TICK_S)
    feed(np.ones(5, bool))
    assert abs(np.degrees(kalman.headings[0])) < 0.5


def test_a_short_stance_says_less_of_the_lean_than_a_long_one(robot):
    def lean_deg(stride):
        stance = Stance(0.3, 0.3 + stride)
        estimator = Estimator(RobotModel.of(robot), stance, Odometry.mounted(0.4, 0, 0.005, False))
        estimator.pole.note_heading(0.0, 100)
        headings = estimator.chain.frames(estimator.chain.seated(stance), 0, 0.3)[:, 2]
        estimator._note_chord(headings + np.radians(2), 30)
        return np.degrees(estimator.pole.lean)

    assert 0 < lean_deg(0.09) < 0.15 and 0.5 < lean_deg(0.23) < 0.7
