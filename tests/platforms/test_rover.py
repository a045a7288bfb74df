import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from pcrobot import companions as api
from platforms import screws
from platforms.rover.cases import ROUTES

EXAMPLE = api.load_rover()
BODY = EXAMPLE.body


@pytest.mark.parametrize(
    ("pitch", "roll", "angles"),
    [
        (0, 10, (18.103, 36.540, 161.897, 143.460, 161.897, 143.460)),
        (5, 5, (3.941, 12.225, 153.210, 144.211, 139.104, 128.367)),
        (10, 0, np.repeat([-9.340, 143.987, 110.046], 2)),
    ],
)
def test_reference_angles(pitch, roll, angles):
    pose = api.open_joint([0, 0, BODY.height, 0, *np.radians([pitch, roll])])
    posture = api.rover_posture(BODY, api.Ground.plane(), pose)
    assert_allclose(np.degrees(posture.shoulder), angles, atol=0.002)


def test_the_papers_printed_angles():
    slope = np.degrees(api.run_rover_case(EXAMPLE, "slope").posture.shoulder)
    assert_allclose(slope[0], np.repeat([25.9, 154.1, 154.1], 2), atol=0.05)
    assert_allclose(slope[-1], np.repeat([-9.35, 143.97, 110.05], 2), atol=0.05)
    bumps = np.degrees(api.run_rover_case(EXAMPLE, "bumps").posture.shoulder)
    assert np.abs(bumps[:, 1::2] - [36.54, 143.46, 143.46]).max() < 0.002
    assert np.ptp(bumps[:, ::2], axis=0).min() > 20


@pytest.mark.parametrize("name", ROUTES)
def test_each_case_closes_its_loops_with_the_wheels_just_touching(name):
    run = api.run_rover_case(EXAMPLE, name)
    assert np.abs(run.posture.loop() - np.eye(4)).max() < 1e-9
    assert_touching(run.posture, run.route.ground)


def assert_touching(posture, ground):
    """Seen along y, each wheel meets the solid ground without entering it."""
    around = np.linspace(0, 2 * np.pi, 200)
    rim = (
        np.column_stack([np.cos(around), 0 * around, np.sin(around)])
        * posture.body.wheel_radius_mm
        / 1000
    )
    for leg, hubs in enumerate(np.swapaxes(posture.frames()[1], 0, 1)):
        profile = ground.under(leg)
        bumps = [
            shapely.Point(x, z).buffer(r, 128) for x, z, r in set(map(tuple, profile.arcs[:, :3]))
        ]
        solid = shapely.union_all(
            [shapely.Polygon([*profile.points, (1e5, -1e5), (-1e5, -1e5)]), *bumps]
        )
        wheels = shapely.polygons(screws.transform(hubs[:, None], rim)[..., ::2])
        assert shapely.distance(wheels, solid).max() < 1e-4
        assert shapely.distance(wheels, solid.buffer(-1e-4)).min() > 0
        assert (
            shapely.distance(shapely.points(posture.contact[:, leg, ::2]), solid.boundary).max()
            < 1e-4
        )


def random_scene(seed):
    """A random rover at 40 random poses over rough ground, and the open joint's derivatives."""
    rng = np.random.default_rng(seed)
    sizes = {key: size * rng.uniform(0.9, 1.2) for key, size in BODY.model_dump().items()}
    body, x = BODY.model_copy(update=sizes), np.linspace(-3, 3, 25)
    bumps = [(place, -0.22, 0.3) for place in rng.uniform(-2, 2, 4)]
    sides = [np.column_stack([x, rng.uniform(-0.03, 0.03, 25)]) for _ in range(2)]
    ground = api.Ground(*(api.Profile.through(side, bumps) for side in sides))
    coordinates = rng.uniform(-1, 1, (40, 6)) * [1, 1, 0.01, np.pi, 0.03, 0.08]
    coordinates[:, 2] += body.height
    return body, ground, coordinates, *rng.normal(size=(2, 40, 6)) * 0.3


def assert_rates_are_derivatives(posture_at, twist, twist_rate, step):
    before, now, after = (posture_at(time) for time in (-step, 0, step))
    rates, accelerations = (
        api.leg_rates(now, twist(0)),
        api.leg_accelerations(now, twist(0), twist_rate),
    )
    assert_allclose(rates.shoulder, (after.shoulder - before.shoulder) / (2 * step), atol=1e-5)
    second = (after.shoulder - 2 * now.shoulder + before.shoulder) / step**2
    assert_allclose(accelerations.shoulder, second, rtol=1e-3, atol=0.02)

    # The point of the link's frame that is on the ground moves as fast as the wheel turns under it.
    links = [posture.frames()[0] for posture in (before, now, after)]
    fixed = screws.transform(screws.inverse(links[1]), now.contact)
    moving = (screws.transform(links[2], fixed) - screws.transform(links[0], fixed)) / (2 * step)
    rim = now.frames()[2][..., :3, :3]
    rolling, side, up = np.moveaxis(screws.apply(np.swapaxes(rim, -1, -2), moving), -1, 0)
    assert_allclose(rates.wheel * now.body.wheel_radius_mm / 1000, rolling, atol=1e-5)
    assert_allclose(rates.side_slip, side * np.cos(now.camber) - up * np.sin(now.camber), atol=1e-5)

    earlier, later = api.leg_rates(before, twist(-step)), api.leg_rates(after, twist(step))
    for part in ("shoulder", "wheel", "side_slip"):
        change = (getattr(later, part) - getattr(earlier, part)) / (2 * step)
        assert_allclose(getattr(accelerations, part), change, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_random_motion_matches_finite_differences_of_position(seed):
    body, ground, start, rates, accelerations = random_scene(seed)

    def state(time):
        return start + rates * time + accelerations * time**2 / 2, rates + accelerations * time

    def posture_at(time):
        return api.rover_posture(body, ground, api.open_joint(state(time)[0]))

    radii = posture_at(0).ground_radius
    assert set(radii.flat) == {0, 0.3, np.inf}
    assert_touching(posture_at(0), ground)
    assert_rates_are_derivatives(
        posture_at,
        lambda time: api.open_joint_motion(*state(time), accelerations)[0],
        api.open_joint_motion(start, rates, accelerations)[1],
        step=2e-6,
    )


@pytest.mark.parametrize("name", ROUTES)
def test_each_route_matches_finite_differences_of_position(name):
    route = ROUTES[name](EXAMPLE)
    times = np.random.default_rng(0).uniform(0, route.duration, 60)
    assert_rates_are_derivatives(
        lambda time: api.rover_posture(BODY, route.ground, route.motion(times + time)[0]),
        lambda time: route.motion(times + time)[1],
        route.motion(times)[2],
        step=1e-4,
    )


@pytest.mark.parametrize("seed", range(3))
def test_forward_kinematics_undoes_inverse(seed):
    body, ground, *motion = random_scene(seed)
    posture = api.rover_posture(body, ground, api.open_joint(motion[0]))
    twist, twist_rate = api.open_joint_motion(*motion)
    rates, changes = (
        api.leg_rates(posture, twist),
        api.leg_accelerations(posture, twist, twist_rate),
    )
    found = api.body_twist(posture, rates.shoulder, rates.wheel, rates.side_slip.mean(axis=1))
    assert_allclose(found, twist, atol=1e-8)
    found = api.body_twist_rate(
        posture, twist, changes.shoulder, changes.wheel, changes.side_slip.mean(axis=1)
    )
    assert_allclose(found, twist_rate, atol=1e-8)
    guess = motion[0][0] * [1, 1, 0, 1, 0, 0] + [0, 0, body.height, 0, 0, 0]
    coordinates, misfit = api.body_coordinates(body, ground, posture.shoulder[0], guess)
    assert_allclose([coordinates, misfit], [motion[0][0], np.zeros(6)], atol=1e-8)


def test_a_wheel_off_the_ground_shows_in_the_misfit():
    shoulder = np.radians([25.9, 25.9, 160, 154.1, 154.1, 154.1])
    _, misfit = api.body_coordinates(BODY, api.Ground.plane(), shoulder, [0, 0, 0.3, 0, 0, 0])
    assert np.abs(misfit).argmax() == 2


def test_unreachable_legs_are_named():
    with pytest.raises(api.UnreachableLeg, match=r"leg 5 \(rear right\), leg 6") as caught:
        api.rover_posture(BODY, api.Ground.plane(), api.open_joint([0, 0, BODY.height, 0, 0.3, 0]))
    assert caught.value.legs == (5, 6)


@pytest.mark.parametrize(
    ("left", "trouble"),
    [
        ([[0, 0], [0, 200], [900, 200]], "leg 2 .* too steep"),
        ([[0, 0], [0, -900], [700, -900], [700, 0]], "leg 2 .* cannot"),
        ([[0, 0], [0, 900], [5, 900], [5, 0]], "leg 2 .* cannot"),
    ],
)
def test_a_wall_or_a_pit_on_the_left_stops_the_front_left_leg(left, trouble, changed):
    rover = changed(EXAMPLE, terrain={"profile_mm": [[0, 0], [1, 0]], "left_mm": left, "follow": 0})
    with pytest.raises(api.UnreachableLeg, match=trouble):
        api.run_rover_case(rover, "terrain")


def test_wheels_that_would_overlap_are_named(changed):
    rover = changed(EXAMPLE, body={"shoulder_spacing_mm": 305})
    with pytest.raises(api.UnreachableLeg, match=r"leg 3 .* leg 5 .* overlap"):
        api.run_rover_case(rover, "bumps")
