import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

from platforms import screws


@pytest.mark.parametrize("spin", [0, 1e-3, 1, 7])
def test_exponential_is_the_matrix_exponential(spin):
    rng = np.random.default_rng(0)
    twists = rng.normal(size=(20, 6)) * [1, 1, 1, spin, spin, spin]
    amounts = rng.normal(size=20)
    expected = expm(screws.hat(twists) * amounts[:, None, None])
    assert_allclose(screws.exponential(twists, amounts), expected, atol=1e-9)


def test_a_revolute_twist_turns_anticlockwise_about_its_point():
    quarter = screws.exponential(screws.revolute([0, 0, 1], [1, 0, 0]), np.pi / 2)
    assert_allclose(screws.transform(quarter, [2, 0, 5]), [1, 1, 5], atol=1e-12)


def test_a_prismatic_twist_slides():
    assert_allclose(
        screws.exponential(screws.prismatic([0, 1, 0]), 3), screws.translation([0, 3, 0])
    )


def test_adjoint_and_bracket_match_their_matrix_definitions():
    first, second, third = np.random.default_rng(1).normal(size=(3, 10, 6))
    pose, a, b = screws.exponential(third, 1), screws.hat(first), screws.hat(second)
    moved = screws.apply(screws.adjoint(pose), first)
    assert_allclose(screws.hat(moved), pose @ a @ screws.inverse(pose), atol=1e-12)
    crossed = screws.apply(screws.bracket(first), second)
    assert_allclose(screws.hat(crossed), a @ b - b @ a, atol=1e-12)
