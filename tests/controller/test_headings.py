"""The filter that turns the IMUs' samples into the five bodies' headings."""

import numpy as np

from controller.headings import GRAVITY, HeadingFilter
from controller.links.imu import Samples
from planning.motion import TICK_S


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
