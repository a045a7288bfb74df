import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import pcrobot

HOBBY = {"servo": {"play_deg": 0.9, "horn_offset_deg": 6}}


@pytest.fixture
def make():
    made = []

    def new(**keywords):
        made.append(gymnasium.make("pcrobot.env:PoleClimb-v0", **keywords))
        return made[-1]

    yield new
    for env in made:
        env.close()


def hold(env, action, steps):
    for _ in range(steps):
        result = env.step(action)
        if result[2]:
            break
    return result


def episode(env, seed):
    observation, info = env.reset(seed=seed)
    action = observation["setpoints"] + np.float32([0, 0, 0, -0.05, 0, 0])
    return observation, info, hold(env, action, 10)


@pytest.mark.parametrize("keywords", [{}, {"scenario": "random"}])
def test_gymnasium_finds_nothing_to_warn_of(make, keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(make(**keywords).unwrapped)


def test_a_build_is_set_up_once_and_a_seed_repeats_whatever_came_before(make):
    env = make(build=HOBBY)
    first, other, again = (episode(env, seed) for seed in (1, 2, 1))
    assert data_equivalence(first, again, exact=True)
    assert not np.array_equal(first[0]["gyro"], other[0]["gyro"])
    believed_deg = 120 * first[0]["setpoints"][:4]
    assert believed_deg == pytest.approx(first[1]["angles_deg"], abs=2.5)


def test_poles_and_builds_are_drawn_at_each_reset(make):
    def build(rng):
        return {"precalibrated": True, "body": {"mass_scale": rng.uniform(1, 1.5)}}

    env, drawn = make(scenario="random", build=build), []
    for seed in 3, 4, 3:
        _, info = env.reset(seed=seed)
        drawn.append((env.unwrapped.scenario, info["slip_mm"]))
    assert drawn[0] == drawn[2] and drawn[0][0] != drawn[1][0]


@pytest.mark.thorough
def test_a_random_build_is_set_up_and_holds_the_pole(make):
    env = make(build="random")
    observation, _ = env.reset(seed=0)
    assert hold(env, observation["setpoints"], 50)[4]["holding"] == (True, True)


def test_the_spine_ramps_a_jump_and_refuses_to_open_both_grippers(make):
    env = make()
    held = env.reset(seed=0)[0]["setpoints"]
    *_, info = hold(env, np.float32([*held[:4], -1, -1]), 30)
    assert (info["refused"], info["holding"]) == ("both_open", (True, True))
    observation, *_, info = env.step(np.float32([*held[:3], held[3] + 1, 1, -1]))
    assert info["refused"] is None
    assert 120 * (observation["setpoints"][3] - held[3]) == pytest.approx(7.5, abs=0.7)


@pytest.mark.parametrize(
    ("faults", "j1", "outcome"),
    [(["servo-power@0.5"], 0, ("fell", "collided")), ([], -1, ("collided",))],
)
def test_a_crash_ends_the_episode_with_a_penalty(make, faults, j1, outcome):
    env = make(faults=faults)
    action = env.reset(seed=0)[0]["setpoints"]
    if j1:
        action[5] = -1
        hold(env, action, 20)
        action[:4] = 1, 1, 1, 1
    _, reward, terminated, _, info = hold(env, action, 200)
    assert terminated and reward < -0.9 and info["outcome"] in outcome


def test_the_camera_can_be_observed(make):
    observation, _ = make(camera=True).reset(seed=0)
    assert observation["camera"].shape == (480, 640, 3) and observation["camera"].std() > 10


@pytest.mark.parametrize("action", [[0] * 5, [np.nan] * 6])
def test_a_bad_action_is_refused(make, action):
    env = make().unwrapped
    env.reset(seed=0)
    with pytest.raises(pcrobot.InputError, match="six numbers"):
        env.step(action)
