import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from pcrobot.companions import (
    load_caster_robot,
    swivel_angles,
    swivel_transient,
    tightest_turn,
    turning_radius,
)

PAPER = load_caster_robot()


@pytest.mark.parametrize(
    ("right", "left", "radius", "angles"),
    [
        (10, 10, None, (0, 0)),
        (13, 11, 3, (7.5781, -11.3465)),
        (10, 6, 1, (21.4335, -31.6966)),
        (15, 5, 0.5, (36.8699, -53.1301)),
        (10, 0, 0.25, (53.1301, -73.7398)),
        (10, -10, 0, (78.4630, -101.5370)),
        (6, 10, -1, (-21.4335, 31.6966)),
        (-10, -6, 1, (-148.3034, 158.5665)),
        (-10, -10, None, (180, 180)),
    ],
)
def test_reference_angles(right, left, radius, angles):
    assert turning_radius(PAPER, right, left) == pytest.approx(radius)
    assert_allclose(np.degrees(swivel_angles(PAPER, right, left)), angles, atol=1e-3)


def test_the_papers_equations_hold_in_forward_left_turns():
    track, pivot, trail = 0.5, 0.5, 0.1
    left, right = np.sort(np.random.default_rng(0).uniform(0, 20, (2, 100)), axis=0)
    total, difference = right + left, right - left
    radius = track * total / (2 * difference)
    rho = np.hypot(radius, pivot)
    front, rear = (swivel_angles(PAPER, right, left) * [1, -1]).T
    assert_allclose((pivot - trail / np.cos(front)) / np.tan(front), radius)
    assert_allclose(pivot / np.tan(rear) + trail / np.sin(rear), radius)
    assert_allclose(rear - front, 2 * np.arcsin(trail / rho))
    assert_allclose(np.cos(swivel_angles(PAPER.centred(), right, left)[:, 1]), radius / rho)
    root = track * total * np.sqrt((track * total) ** 2 + 4 * difference**2 * (pivot**2 - trail**2))
    below = (track * total) ** 2 + 4 * (pivot * difference) ** 2
    for sign, angle in ((1, front), (-1, rear)):
        assert_allclose(
            np.cos(angle), (radius * np.sqrt(rho**2 - trail**2) + sign * pivot * trail) / rho**2
        )
        assert_allclose(np.cos(angle), (sign * 4 * pivot * trail * difference**2 + root) / below)
    almost = PAPER.model_copy(update={"trail_mm": 500 - 1e-7})
    limit = (radius**2 - pivot**2) / rho**2
    assert_allclose(np.cos(swivel_angles(almost, right, left)[:, 1]), limit, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_a_random_robot_follows_the_integrated_no_slip_equation(seed):
    rng = np.random.default_rng(seed)
    track, pivot, wheel = rng.uniform(0.05, 1, 3)
    trail, (right, left) = pivot * rng.uniform(0.05, 0.95), rng.uniform(-20, 20, 2)
    sizes = {"track_mm": track, "pivot_mm": pivot, "trail_mm": trail, "wheel_radius_mm": wheel}
    robot = PAPER.model_copy(update={key: 1000 * size for key, size in sizes.items()})
    speed, turn = wheel * (right + left) / 2, wheel * (right - left) / track
    start = rng.uniform(-np.pi, np.pi, 2)

    def no_slip(_, angle):
        return (
            turn * np.array([pivot, -pivot]) * np.cos(angle) - speed * np.sin(angle)
        ) / trail - turn

    transient = swivel_transient(robot, right, left, start)
    times = np.linspace(0, 30 / transient.rate, 60)
    path = solve_ivp(
        no_slip, times[[0, -1]], start, "DOP853", rtol=1e-11, atol=1e-11, dense_output=True
    ).sol
    assert_allclose(transient.angles(times), path(times).T, atol=1e-7)
    settled = path(times[-1])
    assert_allclose(np.exp(1j * swivel_angles(robot, right, left)), np.exp(1j * settled), atol=1e-7)
    to_go = np.abs(np.diag(path(transient.settling_times())) - settled)
    assert_allclose(np.degrees(to_go), 1, atol=1e-4)


def test_casters_stay_put_at_rest_and_centred_ones_swing_at_once():
    for robot in (PAPER, PAPER.centred()):
        assert_allclose(swivel_transient(robot, 0, 0, (0.3, -1)).angles(5), (0.3, -1))
    centred = swivel_transient(PAPER.centred(), 10, -10)
    assert_allclose(np.degrees(centred.angles([0, 1e-6])), [[0, 0], [90, -90]], atol=1e-9)


def test_reversing_straight_leaves_an_aligned_caster_balanced():
    transient = swivel_transient(PAPER, -10, -10, (0, 0.01))
    assert np.isinf(transient.settling_times()).tolist() == [True, False]
    assert_allclose(transient.angles(100), [0, np.pi], atol=1e-9)


@pytest.mark.parametrize("limit", [1, 30, 90, 101])
def test_the_tightest_turn_just_meets_the_limit(limit):
    turn = tightest_turn(PAPER.model_copy(update={"swivel_limit_deg": limit}))
    peaks = np.abs(swivel_angles(PAPER, 1, np.linspace(turn.speed_ratio, 1))).max(axis=1)
    assert np.degrees(peaks.max()) == np.degrees(peaks[0]) == pytest.approx(limit)


@pytest.mark.parametrize("limit", [102, 180])
def test_a_wide_limit_allows_spinning(limit):
    assert tightest_turn(PAPER.model_copy(update={"swivel_limit_deg": limit})).speed_ratio == -1
