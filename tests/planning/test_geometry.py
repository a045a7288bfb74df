"""Kinematics, outlines, gaps and torques against Pinocchio and Shapely, on random poses."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from planning import convex
from planning.kernels.layout import OBSTACLE, OWN, POLE
from planning.kinematics import Chain, wrapped
from planning.loads import joint_torques
from planning.outline import Outline
from planning.problem import Obstacle, Stance
from planning.scene import SIGHT, Scene
from tests.planning.oracle import HeldRobot

# No two links are alike, so that a swapped index shows.
LOPSIDED = """
gait = {tilt_deg = 20, reach_mm = 155}
body = [
    {name = "a1", length_mm = 70, centre_mm = [30, 4]},
    {name = "a2", length_mm = 110, mass_kg = 0.4},
    {name = "a3", length_mm = 95, mass_kg = 0.06},
]
"""


@pytest.fixture(params=["", LOPSIDED], ids=["default", "lopsided"])
def build(request, robot_with):
    return robot_with(request.param)


@pytest.fixture(params=[0, 1], ids=["g1 holds", "g2 holds"])
def holder(request):
    return request.param


def poses(count):
    return np.random.default_rng(0).uniform(-2.1, 2.1, (count, 4))


def star(rng, corners):
    """A simple polygon, usually concave."""
    turns = (np.arange(corners) + rng.uniform(0, 0.9, corners)) * 2 * np.pi / corners
    points = rng.uniform(0.02, 0.12, corners) * np.array([np.cos(turns), np.sin(turns)])
    return tuple(map(tuple, (points.T + np.array([1.2, 0.12])).tolist()))


def test_frames_and_corners(build, holder):
    angles, oracle = poses(100), HeldRobot(build, holder)
    frames, expected = Chain.of(build).frames(angles, holder, 0.7), oracle.transforms(angles, 0.7)
    assert_allclose(frames[..., :2], expected[..., :2, 3], atol=1e-12)
    assert_allclose(np.cos(frames[..., 2]), expected[..., 0, 0], atol=1e-12)
    assert_allclose(np.sin(frames[..., 2]), expected[..., 1, 0], atol=1e-12)
    assert_allclose(Outline.of(build).corners(frames), oracle.corners(angles, 0.7), atol=1e-12)


def test_the_free_grip_and_its_jacobian(build, holder):
    angles, oracle, chain = poses(30), HeldRobot(build, holder), Chain.of(build)
    grips = oracle.grips(angles)[:, 1 - holder]
    assert_allclose(chain.free_grip(angles, holder, 0.0), grips, atol=1e-12)
    nudged = [oracle.grips(angles + 1e-7 * joint)[:, 1 - holder] for joint in np.eye(4)]
    slopes = np.dstack([wrapped(one - grips) / 1e-7 for one in nudged])
    assert_allclose(chain.jacobian(angles, holder), slopes, atol=1e-6)


@pytest.mark.parametrize("span", [0.08, 0.15, 0.23, -0.08, -0.15, -0.23])
def test_inverse_kinematics_seats_both_grippers_in_either_posture(build, span):
    chain, stance = Chain.of(build), Stance(1.0, 1.0 + span)
    even, arches = chain.seated(stance), chain.arches(span, 25)
    arches = arches[np.isfinite(arches[:, 0])]
    assert len(arches) > 5
    angles = np.array([even, chain.reseat(even + 0.02, stance), *arches])
    seats = HeldRobot(build, 0).grips(angles, 1.0)[:, 1]
    assert_allclose(seats, np.tile([stance.g2, 0, 0], (len(angles), 1)), atol=1e-9)
    assert_allclose(angles.sum(axis=1), -np.pi if stance.upright else np.pi)


def test_a_stride_beyond_the_links_has_no_solution(robot):
    assert np.isnan(Chain.of(robot).seated(Stance(0.0, 0.25))).any()
    assert np.isnan(Chain.of(robot).arches(0.25, 25)).all()


def test_torques_by_both_methods(build, holder, climb):
    rng, angles, oracle = np.random.default_rng(1), poses(100), HeldRobot(build, holder)
    state = angles, rng.normal(0, 2, (100, 4)), rng.normal(0, 20, (100, 4))
    assert_allclose(joint_torques(build, holder, *state), oracle.loads(*state)[0], atol=1e-9)
    scene = Scene.of(climb(0.3, 0.5, 1.0, robot=build, grip_margin=3.2))
    compiled = scene.survey(angles, holder, 0.5, rates=state[1:])
    assert_allclose(compiled["load"], oracle.shares(*state, 3.2), atol=1e-9)
    assert_allclose(compiled["holding"], oracle.shares(angles, 0 * angles, 0 * angles, 3.2))


def test_the_battery_swung_straight_out_needs_more_than_a_servo_has(robot):
    still = np.zeros(4)
    torques = joint_torques(robot, 1, [0, 0, 0, np.radians(15)], still, still)
    assert abs(torques).max() / 0.0981 == pytest.approx(21.8, abs=0.1)  # kg·cm, of 15


@pytest.mark.parametrize("seed", range(4))
def test_gaps_to_a_moving_concave_obstacle(robot, holder, climb, seed):
    rng, angles = np.random.default_rng(seed), poses(300)
    outline, times = star(rng, 5 + 6 * seed), rng.uniform(0, 10, 300)
    scene = Scene.of(climb(0.3, 0.5, 2.0, Obstacle(outline, speed=-0.01)))
    found = scene.survey(angles, holder, 0.9, times)["gap"][:, OBSTACLE]
    parts = shapely.polygons(HeldRobot(robot, holder).corners(angles, 0.9))
    shapes = shapely.polygons(np.array(outline) + np.outer(times, (-0.01, 0))[:, None])
    expected = shapely.distance(parts, shapes[:, None]).min(axis=1)
    assert (expected == 0).any() and ((expected > 0) & (expected < SIGHT)).sum() > 5
    assert_allclose(found.clip(0), expected.clip(0, SIGHT), atol=1e-9)


def test_gaps_to_the_pole_and_to_itself(build, holder, climb):
    angles, oracle = poses(500), HeldRobot(build, holder)
    gaps = Scene.of(climb(0.3, 0.5, 1.0, robot=build)).survey(angles, holder, 0.5)["gap"]
    own = oracle.own_gaps(angles)
    assert 20 < (own == 0).sum() < 480
    assert_allclose(gaps[:, OWN].clip(0, 0.005), own, atol=1e-9)
    solid = [body != 4 * holder and name != "jaws" for body, name, _ in oracle.parts]
    lowest = oracle.corners(angles)[..., 1][:, solid].min(axis=(1, 2))
    assert_allclose(gaps[:, POLE], lowest.clip(None, SIGHT), atol=1e-9)


def test_a_collar_also_stands_behind_the_pole(robot, climb):
    arch, plate = Chain.of(robot).seated(Stance(0.3, 0.5)), Obstacle.box(0.53, 0.01, 0.01)
    gaps = [
        Scene.of(climb(0.3, 0.5, 1.0, one)).survey(arch, 0, 0.3)["gap"][OBSTACLE]
        for one in (plate, replace(plate, collar=True))
    ]
    robot_shape = shapely.multipolygons(HeldRobot(robot, 0).corners(arch, 0.3)[0])
    boxes = shapely.box(0.53, [0.0, -0.035], 0.54, 0.01)
    assert_allclose(gaps, shapely.distance(robot_shape, boxes))
    assert gaps[1] < gaps[0]


@pytest.mark.parametrize("corners", [3, 4, 7, 20, 200])
@pytest.mark.parametrize("way_round", [1, -1])
def test_convex_pieces_make_up_the_polygon_exactly(corners, way_round):
    outline = star(np.random.default_rng(corners), corners)[::way_round]
    whole, pieces = shapely.Polygon(outline), list(map(shapely.Polygon, convex.pieces(outline, 8)))
    assert shapely.union_all(pieces).symmetric_difference(whole).area < 1e-12
    for piece in pieces:
        assert piece.exterior.is_ccw and len(piece.exterior.coords) <= 9
        assert piece.area == pytest.approx(piece.convex_hull.area)
    assert shapely.Polygon(convex.hull(outline)).equals(whole.convex_hull)
