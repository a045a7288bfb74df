import itertools

import numpy as np
import pinocchio as pin
import pytest
import shapely
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from pcrobot.companions import SealLoad, load_wall_climber, loads, plan_wall_move, suction_window
from platforms.wall.gaits import MOVES

EXAMPLE = load_wall_climber()
REST = (0, 0, 0)


@pytest.mark.parametrize(
    ("angles", "rates", "accelerations", "expected"),
    [
        (REST, REST, REST, (-10.2024, -5.0522, -0.8829, 0, 37.278, 13.0473, 326.1825)),
        ((-30, -60, 0), REST, REST, (-4.4602, 0, 0, 0, 37.278, 7.3051, 182.6287)),
        (
            (-30, -60, 0),
            (1, -0.5, 0.5),
            (2, 1, -1),
            (-3.5229, 0.4588, 0.0933, -1.5253, 35.9099, 6.2310, 154.2499),
        ),
    ],
)
def test_reference_loads(angles, rates, accelerations, expected):
    found = loads(EXAMPLE.chain, np.radians(angles), rates, accelerations, EXAMPLE.gravity)
    load = SealLoad.from_wrench(found.base_wrench)
    window = suction_window(EXAMPLE, 0.1, [load])
    values = [*found.torques, load.pull_off, load.shear, load.moment, window.least]
    assert_allclose(values, expected, atol=1e-3)
    assert window.binding == "overturn"


def test_reference_driving_windows():
    load = SealLoad(0, 40, 2, driving=True)
    low, middle, high = (suction_window(EXAMPLE, friction, [load]) for friction in (0.1, 0.5, 1.3))
    bounds = [low.least, low.most, middle.least, middle.most]
    assert_allclose(bounds, [90.909, 1000, 142.857, 200], atol=1e-3)
    assert [low.empty, middle.empty, high.empty, low.binding] == [False, False, True, "slip"]


@pytest.mark.parametrize("seed", range(30))
def test_the_window_matches_a_linear_programme_over_contact_forces(seed, changed):
    rng = np.random.default_rng(seed)
    share, belt, seal, pull, shear, moment = rng.uniform(
        [0.2, 0.4, 0.05, -20, 0, 0], [0.9, 1, 1, 20, 70, 5]
    )
    robot, driving = changed(EXAMPLE, belts={"load_share": share, "friction": belt}), seed % 2
    window = suction_window(robot, seal, [SealLoad(pull, shear, moment, driving)])
    # Unknowns: suction; normal force on the belts and each edge; friction of the belts and seal.
    equal = [
        [1, -1, -1, -1, 0, 0],
        [0, 1 - share, -share, -share, 0, 0],
        [0, 0, 0.1, -0.1, 0, 0],
        [0, 0, 0, 0, 1, 1],
    ]
    totals, within = [pull, 0, moment, shear], [[0, -belt, 0, 0, 1, 0], [0, 0, -seal, -seal, 0, 1]]
    if driving:
        equal, totals = [*equal, [0, 0, seal, seal, 0, 1]], [*totals, 0]
    bounds = [(0, 1e9)] * 4 + [(0, 80 if driving else None), (None, None)]
    for sign, force in ((1, window.least), (-1, min(window.most, 1e9))):
        answer = linprog([sign, 0, 0, 0, 0, 0], within, [0, 0], equal, totals, bounds)
        assert answer.success != window.empty
        assert window.empty or answer.x[0] == pytest.approx(force, abs=1e-6)


def random_robot(seed, changed):
    rng = np.random.default_rng(seed)
    return changed(
        EXAMPLE,
        module={
            "mass_kg": rng.uniform(0.5, 3),
            "joint_mm": rng.uniform(90, 140),
            "half_length_mm": rng.uniform(70, 110),
        },
        link={"length_mm": rng.uniform(240, 350), "mass_kg": rng.uniform(0.1, 1)},
        wall={"incline_deg": rng.uniform(0, 180)},
    )


def pinocchio_model(robot):
    module, link, model = robot.module, robot.link, pin.Model()
    joint, length = module.joint_mm / 1000, link.length_mm / 1000
    rod = (link.mass_kg, length / 2, link.mass_kg * length**2 / 12)
    end = (module.mass_kg, joint - module.centre_mm / 1000, module.inertia_kg_m2)
    for parent, (mass, centre, inertia) in enumerate([rod, rod, end]):
        placement = pin.SE3(np.eye(3), np.array([0, length if parent else joint, 0]))
        model.addJoint(parent, pin.JointModelRZ(), placement, "joint")
        body = pin.Inertia(mass, np.array([0, centre, 0]), inertia * np.eye(3))
        model.appendBodyToJoint(parent + 1, body, pin.SE3.Identity())
    return model


@pytest.fixture(params=list(itertools.product([None, 1, 2, 3], MOVES)), ids=str)
def planned(request, changed):
    seed, name = request.param
    robot = EXAMPLE if seed is None else random_robot(seed, changed)
    return robot, plan_wall_move(robot, name)


def test_swing_torques_agree_with_pinocchio_and_standing_modules_share_the_weight(planned):
    robot, move = planned
    model = pinocchio_model(robot)
    data = model.createData()
    for phase in move.phases:
        if len(phase.seal_loads) == 2:
            weight = (2 * robot.module.mass_kg + 2 * robot.link.mass_kg) * robot.gravity[1]
            assert sum(load.pull_off[0] for load in phase.seal_loads.values()) == pytest.approx(
                weight
            )
            for load in phase.seal_loads.values():
                # With no torque at its joint, only that joint's force and its weight tip a module.
                own = robot.module.mass_kg * robot.gravity[0]
                joint, centre = robot.module.joint_mm / 1000, robot.module.centre_mm / 1000
                tips = [
                    abs((sign * load.shear[0] - own) * joint + own * centre) for sign in (1, -1)
                ]
                assert load.moment[0] in map(pytest.approx, tips)
            continue
        gravity = complex(*robot.gravity[:2]) / phase.outline.axis[0, 0]
        model.gravity.linear = np.array([gravity.real, gravity.imag, 0])
        joints = np.stack([phase.angles, phase.rates, phase.accelerations, phase.torques], axis=1)
        for *motion, torques in (joints if "lower" in phase.seal_loads else -joints[..., ::-1])[
            ::7
        ]:
            assert_allclose(torques, pin.rnea(model, data, *motion), atol=1e-9)


def test_a_move_is_continuous_and_within_the_joint_limits(planned):
    _, move = planned
    for phase in move.phases:
        step = np.diff(phase.times)[:, None]
        for value, slope in ((phase.angles, phase.rates), (phase.rates, phase.accelerations)):
            assert_allclose(np.diff(value, axis=0) / step, (slope[1:] + slope[:-1]) / 2, atol=0.02)
        for values, limit in ((phase.angles, 150), (phase.rates, 60), (phase.accelerations, 120)):
            assert np.degrees(np.abs(values).max()) <= limit + 1e-9
    for before, after in itertools.pairwise(move.phases):
        assert_allclose(before.angles[-1], after.angles[0], atol=1e-9)
        ended, began = before.outline.centre[-1], after.outline.centre[0]
        assert np.allclose(ended, began) or np.allclose(ended, began[::-1])


def test_nothing_collides_and_every_seal_lands_flat_beyond_the_crossing(planned):
    _, move = planned
    walls = shapely.union_all(shapely.polygons(move.solids.corners()))
    for phase in move.phases:
        corners = phase.outline.corners()
        parts = shapely.polygons(corners)
        assert shapely.area(shapely.intersection(parts[:, [0, 5]], walls)).max() < 1e-12
        assert shapely.distance(parts[:, 1:5], walls).min() >= 0.0025
        for first, second in itertools.combinations(range(6), 2):
            if second > first + 1:
                assert shapely.distance(parts[:, first], parts[:, second]).min() >= 0.0025
        seals = np.concatenate([corners[-1, 0, 2:], corners[-1, 5, :2]])
        assert shapely.distance(shapely.points(seals), walls.boundary).max() < 1e-9
    x, y = seals.T
    beyond = {"inside": y > 0.001, "outside": y < -0.001, "obstacle": x > 0.08}
    assert np.all(beyond.get(move.name, x.max() - np.ptp(x) > -0.05))


def test_the_papers_order_is_used_where_the_links_reach(changed):
    paper = ["lower drives up", "upper swings", "lower swings"]
    assert [phase.name for phase in plan_wall_move(EXAMPLE, "inside").phases] == paper
    long = changed(
        EXAMPLE, link={"length_mm": 600}, module={"joint_mm": 200}, joints={"limit_deg": 170}
    )
    assert [phase.name for phase in plan_wall_move(long, "outside").phases][:2] == paper[:2]
