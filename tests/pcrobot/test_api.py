import copy
import json
import pickle

import numpy as np
import pytest

import pcrobot as api


def test_plan_returns_what_the_command_prints(pcrobot):
    printed = pcrobot("plan", "paper-multistep", "--pace", "fast", "--json").json
    assert api.plan("paper-multistep", pace="Fast") == printed


def test_no_plan_is_an_answer_and_not_an_error():
    answer = api.plan("too-big")
    assert not answer["feasible"]
    assert "obstacle 1" in answer["reason"]


def test_climb_tells_its_events_and_keeps_a_log(tmp_path):
    events, log = [], tmp_path / "climb.mcap"
    result = api.climb(
        "paper-single-step",
        sim=True,
        pace="fast",
        known_map=True,
        faults=["pca-reset@1.5"],
        log=str(log),
        on_event=lambda *event: events.append(event),
    )
    assert (result["outcome"], result["truth"]["collisions"]) == ("reached", 0)
    assert [time_s for time_s, words in events if "PCA9685" in words] == [
        pytest.approx(1.55, abs=0.05)
    ]
    assert log.stat().st_size > 10_000


@pytest.mark.parametrize(
    "wrong",
    [
        {"pace": "quick"},
        {"link": "usb"},
        {"seed": -1},
        {"faults": "gremlin@1"},
        {"robot": "none.toml"},
        {"robot": 3},
        {"robot": {"gait": {"stride": 3}}},
        {"robot": {"links_mm": [80, 80]}},
        {"robot": {"body": [1]}},
        {"robot": {"servo": "TBS2071"}},
        {"scenario": None},
        {"scenario": {"pole": {}}},
        {"sim": "no"},
        {"known_map": "yes"},
        {"seed": "1"},
        {"seed": 1.5},
        {"faults": 3},
        {"build": {"servo": {"play": 1}}},
        {"log": 7},
        {"log": "a\0b"},
        {"log": "a" * 300},
        {"on_event": "print"},
        {"knownmap": True},
    ],
)
def test_bad_input_is_an_input_error(wrong):
    with pytest.raises(api.InputError):
        api.climb(**{"scenario": "paper-single-step", "sim": True} | wrong)


def test_missing_hardware_is_a_hardware_error():
    with pytest.raises(api.HardwareError):
        api.climb(
            "paper-single-step", sim=False, known_map=True, link="serial", port="no-such-port"
        )


def test_every_public_name_loads():
    assert all(getattr(api, name) for name in api.__all__)


def test_what_is_built_in_code_is_what_its_file_gives(tmp_path):
    path = tmp_path / "robot.toml"
    path.write_text('servo.model = "DS3225"\n[[body]]\nname = "a2"\nlength_mm = 90\n')
    built = api.make_robot(links_mm=np.array([84, 90, 84]), servo="ds3225")
    assert built == api.make_robot(path) and built.gait.stride_mm == (83, 238)
    assert api.make_robot(path, body={"a2": {"mass_kg": 0.3}}).bodies[2].length_mm == 90
    pole = api.make_pole("wood", 3000, section_mm=(27, 17))
    block = {"bottom_mm": 540, "height_mm": 40, "width_mm": 130}
    scenario = api.make_scenario(pole, np.int64(620), obstacles=[block])
    from_files = api.plan("paper-single-step", robot=path)
    assert api.plan(scenario, robot=built) == from_files
    as_dictionary = {"servo": {"model": "DS3225"}, "body": [{"name": "a2", "length_mm": 90}]}
    assert api.plan(scenario.model_dump(by_alias=True), robot=as_dictionary) == from_files


def test_a_result_is_still_a_dictionary():
    plan = api.plan("paper-single-step")
    assert isinstance(plan, dict) and json.loads(json.dumps(plan)) == plan
    assert plan.moves[0].phases[0].name == plan["moves"][0]["phases"][0]["name"] == "loosen"
    assert plan.reason is None and "reason" not in plan and not hasattr(plan, "outcome")
    assert pickle.loads(pickle.dumps(plan)).moves == copy.deepcopy(plan).moves == plan.moves


def test_a_climb_left_in_mid_swing_brakes_and_holds():
    opening = api.start("paper-single-step", sim=True, pace="fast", known_map=True)
    with pytest.raises(KeyError), opening as climb:
        assert climb.truth.g1_mm == pytest.approx(300, abs=3) and climb.result is None
        for now in climb.ticks():
            if now.truth.g1_out_mm > 100:
                raise KeyError
    assert now.belief.swinging and now.belief.holder == "g2"
    assert now.belief.angles_deg == pytest.approx(now.truth.angles_deg, abs=6)
    assert (climb.result.outcome, climb.result.truth.collisions) == ("held", 0)
    assert climb.tick() is climb.now and climb.result.log.is_file()


def test_a_climb_that_the_check_refuses_never_takes_a_tick():
    weak = {"servo": {"stall_torque_nm": 0.3}}
    with api.start("free-climb", sim=True, known_map=True, robot=weak) as climb:
        assert climb.done and not list(climb.ticks()) and climb.move().time_s == 0
    assert (climb.result.code, climb.result.duration_s) == ("check-refused", 0)


def test_a_build_is_set_up_mounted_and_flown_in_one_world(tmp_path, capfd):
    robot, kept = {"gripper": {"pads": "rubber"}}, {"sim": True, "world": tmp_path / "robot.json"}
    hobby = {"servo": {"play_deg": 0.9, "stall_error_deg": 8}}
    with pytest.raises(api.HardwareError, match="calibrat"):
        api.mount("paper-single-step", build=hobby, robot=robot, **kept)
    measured = api.setup(robot=robot, pole_size="33mm", **kept)
    assert measured.ok and 0.6 < measured.dynamics["j1"].play_deg < 1.8
    assert api.mount("paper-single-step", robot=robot, **kept).mode == "on-pole"
    with pytest.raises(api.HardwareError, match="unmount"):
        api.setup(robot=robot, **kept)
    with pytest.raises(api.InputError, match="mounted with"):
        api.climb("paper-single-step", robot={"servo": "DS3225"}, **kept)
    assert api.climb("paper-single-step", known_map=True, pace="fast", **kept).reached
    assert capfd.readouterr() == ("", "")


def test_a_world_may_not_be_the_log(tmp_path):
    with pytest.raises(api.InputError):
        api.climb("paper-single-step", sim=True, world=tmp_path / "a", log=tmp_path / "a")
    assert not (tmp_path / "a").exists()


def test_envelope_draws_only_if_it_is_asked_to(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = api.envelope(step_mm=100)
    assert found.width_mm[0] == 100 and found.height_mm["upright"][0] > 0
    assert found.plot is None and not list(tmp_path.iterdir())
    with pytest.raises(api.InputError, match="step_mm"):
        api.envelope(step_mm=0)
