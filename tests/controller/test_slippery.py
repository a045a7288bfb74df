"""A heavy build with slippery jaws and a tether, at the edge of the ordinary, comes to no harm."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import pcrobot
from config.scenario import load_scenario
from planning.problem import Pace
from runtime.flight import Flight
from runtime.resuming import Earlier
from runtime.session import fly
from tests.striking import LATER, striking
from tests.thorough import sampled

CASES = Path(__file__).parent / "cases"
BUILD = CASES / "slippery-build.toml"
FEW_MOVES_S = 12  # five of them


@pytest.fixture(scope="module")
def set_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slippery")
    assert pcrobot.setup(sim=True, build=BUILD, world=folder / "world.json").ok
    return folder


@pytest.fixture
def mounted(robot, set_up, tmp_path):
    def mount(name, wider_mm=0, **changes):
        world = shutil.copytree(set_up, tmp_path / "robot") / "world.json"
        scenario = load_scenario(str(CASES / name), robot)
        start = scenario.start.model_copy(update={"g2_mm": scenario.start.g2_mm + wider_mm})
        scenario = scenario.model_copy(update={"start": start})
        pcrobot.mount(scenario, sim=True, world=world)
        flight = Flight(robot, scenario, True, pace=Pace.FAST, known_map=True, world=world)
        return replace(flight, **changes)

    return mount


def assert_down(result):
    assert result.outcome in ("reached", "held", "blocked"), result.reason
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 540, result.reason


@pytest.mark.parametrize("tenths", sampled(range(40), 8, 16))
def test_a_kill_at_any_moment_of_a_flip_ends_safely(mounted, tenths):
    began = []

    def is_due(climber, report):
        if report.mode == "proving" and climber.mission.grips and not began:
            began.append(climber.elapsed_s)
        return began and climber.elapsed_s >= began[0] + tenths / 10

    flight = mounted("bare.toml", faults=(f"host-crash@{LATER}",))
    assert fly(flight, [striking(is_due)]).code == "host-crashed"
    earlier = Earlier.find(True, flight.world)
    assert_down(fly(earlier.descent, earlier=earlier))


@pytest.mark.parametrize("wider_mm", sampled(range(0, 18, 3), 0))
def test_a_failed_pull_costs_it_a_few_moves_and_not_its_flips(mounted, wider_mm):
    """How many pulls fail on this build is luck, so the time is judged for each that does."""
    flight, reports = mounted("short.toml", wider_mm, and_back=True), []
    foretold = pcrobot.check(
        flight.scenario, pace="fast", and_back=True, sim=True, world=flight.world
    )
    result = fly(flight, [lambda _, tick: reports.append(tick.report)])
    assert_down(result)
    assert result.outcome == "reached" and result.truth.unproved_releases == 0
    failed = [n for n, report in enumerate(reports) if "a test pull" in "".join(report.events)]
    assert result.duration_s < 1.15 * foretold.duration_s + FEW_MOVES_S * len(failed)
    assert len({report.state.stance.upright for report in reports[failed[0] :]}) == 2


@pytest.mark.parametrize("seed", sampled(range(4), 0))
def test_bare_jaws_on_pvc_never_let_go_of_a_grip_that_will_not_hold(tmp_path, seed):
    build = tmp_path / "build.toml"
    build.write_text("precalibrated = true\n" + BUILD.read_text())
    where = {"sim": True, "world": tmp_path / "world.json", "build": build, "seed": seed}
    try:
        pcrobot.mount(CASES / "pvc32.toml", **where)
    except pcrobot.HardwareError as refusal:
        assert "Keep hold" in str(refusal) or "refuses" in str(refusal)
        return
    result = pcrobot.climb(
        CASES / "pvc32.toml", pace="fast", known_map=True, and_back=True, **where
    )
    assert_down(result)


@pytest.mark.thorough
def test_a_joint_that_sinks_under_its_own_test_is_weak_and_has_not_skipped(tmp_path):
    where = {"sim": True, "world": tmp_path / "world.json", "seed": 455205372}
    pole = CASES / "leaning-shelf.toml"
    pcrobot.setup(build=CASES / "soft-build.toml", **where)
    pcrobot.mount(pole, **where)
    faults = ["pca-misread@8.76"]
    result = pcrobot.climb(pole, known_map=True, pace="fast", link="serial", faults=faults, **where)
    assert "horn" not in result.reason and result.truth.collisions == 0
