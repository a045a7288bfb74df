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
    ],
)
def test_bad_input_is_an_input_error(wrong):
    with pytest.raises(api.InputError):
        api.climb("paper-single-step", sim=True, **wrong)


def test_missing_hardware_is_a_hardware_error():
    with pytest.raises(api.HardwareError):
        api.climb(
            "paper-single-step", sim=False, known_map=True, link="serial", port="no-such-port"
        )
