import numpy as np
import pytest

from planning.odometry import Odometry


def mounted(own_map=False):
    return Odometry.mounted(0.4, 0.0, 0.005, own_map)


def test_doubt_grows_with_the_climb_and_with_waiting():
    up, _ = mounted().moved(5.4, 60)
    waited, _ = up.moved(5.4, 660)
    assert mounted().doubt < 0.006 and 0.05 < up.doubt < waited.doubt < 0.07


def test_a_surprising_sighting_is_believed_in_part_and_the_doubt_takes_in_the_rest():
    down = mounted(own_map=True).moved(5.4, 100)[0].moved(3.4, 130)[0]
    before = down.sigma_at(3.4)
    usual, _ = down.touched(3.4, before, 0.003, odd=0.006)
    surprised, shift = down.touched(3.4, 3.2 * before, 0.003, odd=0.006)
    assert usual.sigma_at(3.4) < before / 2 < before < surprised.sigma_at(3.4)
    assert 0 < -shift < 2 * surprised.sigma_at(3.4)


def test_a_map_of_its_own_is_in_doubt_only_on_the_way_down():
    top, _ = mounted(own_map=True).moved(10.4, 100)
    assert top.sigma_at(10.4) == pytest.approx(0, abs=1e-5) and top.doubt > 0.1
    assert top.sigma_at(0.4) == pytest.approx(0.0013 * 20, rel=0.1)  # it slips both up and down


@pytest.mark.parametrize("own_map", [False, True])
def test_the_usual_slip_is_taken_off_the_count_both_ways(own_map):
    top, up = mounted(own_map).moved(10.4, 0)
    assert (up, top.moved(0.4, 0)[1]) == pytest.approx((-0.013, -0.013), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_touches_teach_the_scale_and_the_error_stays_within_the_doubt(seed):
    rng, odometry, error = np.random.default_rng(seed), mounted(), 0.0
    scale = rng.normal(0, 0.005)
    for metre in range(1, 11):
        odometry, shift = odometry.moved(odometry.place + 1, 10.0 * metre)
        error += scale + shift + rng.normal(0, 0.0015)
        assert abs(error) < 1.5 * odometry.doubt
        if metre in (2, 5):
            odometry, shift = odometry.touched(odometry.place, error + rng.normal(0, 0.003), 0.002)
            error += shift
    assert odometry.doubt < 0.04


@pytest.mark.parametrize("way", [1, -1])
def test_feeling_nothing_puts_the_obstacle_farther_off(way):
    before, _ = mounted().moved(6.4, 60)
    after, shift = before.missed(6.4, way, 0.0)
    assert way * shift < -0.02 and after.doubt < 0.7 * before.doubt


def test_what_was_learnt_of_the_slip_fades():
    odometry, _ = mounted(own_map=True).moved(10.4, 0)
    odometry, _ = odometry.moved(7.4, 0)[0].touched(7.4, 0.0, 0.002)
    for place in np.arange(7.2, 2.3, -0.2):
        odometry, _ = odometry.moved(place, 0)
    assert 0.01 < odometry.sigma_at(2.4) < 0.015
