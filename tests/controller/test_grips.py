"""Only evidence lets go: robots, poles and faults that have each ended in a fall or a collision."""

import itertools
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pcrobot
from benchmarks.check import flight_of
from config.errors import HardwareError
from config.robot import load_robot
from config.scenario import Goal, Patch, load_scenario
from config.tuning.control import Caution
from controller.faults import Fault
from controller.gait import Gait
from controller.links.serial import SerialLink
from controller.modes import Mode
from controller.trajectory import TrajectoryPlayer
from pcrobot.bench.rehearsal import mount
from planning.model import RobotModel
from planning.motion import TICK_S
from planning.problem import Pace
from planning.pull import Pulls
from runtime.flight import Flight
from runtime.resuming import Earlier
from runtime.session import fly
from simulation.build import TrueBuild, with_hidden_flaws
from tests.thorough import sampled

CASES = Path(__file__).parent / "cases"


@pytest.fixture(scope="module")
def bare(robot):
    return load_scenario(str(CASES / "bare.toml"), robot)


def on_pole(scenario, **changes):
    return scenario.model_copy(update={"pole": scenario.pole.model_copy(update=changes)})


def assert_safe(result):
    assert result.outcome in ("reached", "held", "blocked"), result.reason
    assert result.truth.collisions == result.truth.touches == 0


def test_a_pull_that_nobody_watched_proves_nothing(climb, bare):
    faults = "grip-miss@1", "serial-noise@2.3"
    flown = climb("tall", *faults, scenario=bare, link="serial", seed=7000)
    result = flown.result
    assert_safe(result)
    assert result.outcome == "held"
    assert result.truth.g1_mm == pytest.approx(500, abs=3)
    assert min(report.jaws[0] for report in flown.reports if report.state) > 0.96


@pytest.mark.parametrize(
    ("fault", "seed"), sampled([("slick@1", 0), ("slick@3", 1), ("grip-miss@1", 2)], "slick@1")
)
def test_a_bad_grip_is_found_while_every_other_status_is_lost(
    climb, bare, monkeypatch, fault, seed
):
    """So it is while the board's beat and the Pi's coincide."""
    exchange, kept = SerialLink.exchange, itertools.cycle((True, False))

    def lossy(link, command):
        status = exchange(link, command)
        return status if next(kept) else None

    monkeypatch.setattr(SerialLink, "exchange", lossy)
    flown = climb("tall", fault, scenario=bare, link="serial", seed=seed)
    assert_safe(flown.result)
    assert "did not hold" in flown.events and flown.result.truth.unproved_releases == 0
    jaw_is_broken = fault.startswith("grip-miss")
    assert flown.result.outcome == ("held" if jaw_is_broken else "reached"), flown.result.reason


def test_grips_that_cannot_carry_the_robot_are_found_with_a_hand_under_it(tmp_path):
    robot = load_robot(CASES / "weak-robot.toml")
    scenario = load_scenario(str(CASES / "pvc-bare.toml"), robot)
    with pytest.raises(HardwareError, match="Keep hold"):
        mount(Flight(robot, scenario, sim=True, world=tmp_path / "world.json"))


@pytest.mark.parametrize(
    ("which", "pole"), sampled([("weak", "pvc-bare"), ("heavy", "pvc-pipe")], "weak")
)
def test_a_robot_at_the_limit_of_its_grip_stays_on_and_ends_at_the_foot(climb, which, pole):
    robot = load_robot(CASES / f"{which}-robot.toml")
    scenario = load_scenario(str(CASES / f"{pole}.toml"), robot)
    result = climb(robot=robot, scenario=scenario, and_back=True).result
    assert_safe(result)
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 560


@pytest.mark.parametrize("friction", sampled([0.2, 0.3], 0.3))
def test_a_patch_that_only_just_holds_is_not_swung_from(climb, bare, friction):
    patch = Patch(bottom_mm=690, height_mm=80, friction=friction)
    flown = climb(scenario=bare.model_copy(update={"patches": (patch,)}))
    assert flown.result.outcome == "reached", flown.result.reason
    assert "did not hold at 7" in flown.events


@pytest.mark.thorough
def test_half_the_expected_friction_everywhere_drops_nothing(climb, bare):
    build = with_hidden_flaws(gripper={"friction_scale": 0.5})
    assert_safe(climb(scenario=bare, build=build).result)


@pytest.mark.parametrize("seed", [5151, 6262])
def test_grips_that_can_hang_but_not_step_fail_the_mounting(robot, bare, tmp_path, seed):
    build = with_hidden_flaws(gripper={"friction_scale": 0.3})
    with pytest.raises(HardwareError, match="Keep hold"):
        mount(Flight(robot, bare, True, seed=seed, world=tmp_path / "world.json", build=build))


def test_a_pole_on_which_both_grips_slide_is_given_up_and_remembered(robot, bare, tmp_path):
    """Every pull that fails takes the robot down it."""
    build = with_hidden_flaws(gripper={"friction_scale": 0.3})
    flight = Flight(robot, bare, True, known_map=True, pace=Pace.FAST, seed=5151)
    flight = replace(flight, world=tmp_path / "world.json")
    assert_safe(fly(replace(flight, build=build)))
    assert_safe(result := fly(flight))
    assert result.outcome != "reached" and result.truth.slip_mm < 100


def test_a_round_pole_that_leans_too_far_sideways_is_not_climbed(climb, bare):
    leaning = on_pole(bare, material="iron", diameter_mm=25, section_mm=(25, 25), lean_deg=(0, 8))
    result = climb(scenario=leaning).result
    assert_safe(result)
    assert result.outcome != "reached" and result.truth.highest_mm < 500


@pytest.mark.parametrize("lean_deg", [-25, 25])
def test_it_climbs_a_pole_that_leans_in_its_plane(climb, bare, lean_deg):
    result = climb(scenario=on_pole(bare, lean_deg=(lean_deg, 0))).result
    assert result.outcome == "reached", result.reason


def test_it_climbs_a_pole_that_thins(climb, bare):
    tapered = on_pole(bare, diameter_mm=32, section_mm=(32, 32), top_diameter_mm=16)
    flown = climb(scenario=tapered)
    assert flown.result.outcome == "reached" and "did not hold" not in flown.events


@pytest.mark.thorough
def test_a_swing_that_a_pause_has_made_late_is_planned_again(climb):
    flown = climb("paper-moving", "board-reset@9", link="serial", seed=7000)
    assert_safe(flown.result)
    assert "the obstacles have moved on" in flown.events


@pytest.mark.thorough
def test_a_seat_that_failed_is_remembered_by_the_next_flight(climb):
    result = climb("paper-single-step", "slick@1").result
    ((low, high),) = result.checkpoint.experience.bad_seats
    assert low < 0.73 < high


@pytest.mark.parametrize("case", sampled([53, 60], 53))
def test_jaws_at_their_limit_are_not_given_a_second_pull_to_pass_by_luck(case, tmp_path):
    flight, _ = flight_of(1, case, tmp_path)
    result = fly(flight)
    assert_safe(result)
    assert result.truth.unproved_releases == 0 and result.truth.grip_margin >= 1


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("seed", "run"), [(1, 35), (1, 50), (336, 81), (339, 49), (342, 50), (346, 26), (346, 116)]
)
def test_a_poor_grip_or_a_skipped_horn_neither_crashes_nor_strands_the_robot(seed, run, tmp_path):
    flags = [f"--seed={seed}", "--builds", "--runs-per-build=10", f"--only={run}", "--json"]
    command = [sys.executable, "-m", "pcrobot", "campaign", *flags, "--folder", tmp_path]
    counts = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    assert counts["runs"] == 1 and not counts["crashes"] and not counts["stranded"]


@pytest.mark.parametrize("seed", sampled([890171]))
def test_gyros_that_have_drifted_since_the_set_up_do_not_fail_a_sound_mounting(tmp_path, seed):
    (robot := tmp_path / "robot.toml").write_text(
        "friction.steel = 0.8\ngrip_margin_n.steel = 15\n"
    )
    (pole := tmp_path / "pole.toml").write_text(
        'pole = { material = "steel", diameter_mm = 48.3, length_mm = 6000 }\n'
        "start = { g1_mm = 500, g2_mm = 300 }\ngoal = { height_mm = 900 }\n"
    )
    usual = {"robot": robot, "sim": True, "world": tmp_path / "world.json"}
    assert pcrobot.setup(build=CASES / "drifting-gyros.toml", seed=seed, **usual).ok
    pcrobot.mount(pole, **usual)
    assert Earlier.find(True, usual["world"]).stored.outcome == "reached"


@pytest.mark.parametrize(("fault", "verdict"), [("slick@1", "slid"), ("grip-miss@1", "came away")])
def test_a_tug_tells_a_slippery_seat_from_open_jaws(climb, bare, monkeypatch, fault, verdict):
    to_prove = Pulls.to_prove
    monkeypatch.setattr(
        Pulls, "to_prove", lambda self, wanted, gently: to_prove(self, wanted, True)
    )
    flown = climb("tall", fault, scenario=bare)
    assert_safe(flown.result)
    assert set(re.findall(r"it (slid|came away) under", flown.events)) == {verdict}


def test_a_pull_at_the_longest_stride_does_not_fling_the_joints(climb, bare, monkeypatch):
    speeds = []

    def watch(session, climber, tick):
        if tick.report.mode == Mode.PROVING and climber._player._playing:
            j0 = climber._player._playing.path[:, 0]
            speeds.append(-np.diff(j0).min() * (j0.min() < np.radians(-82)))

    monkeypatch.setattr(Caution, "ELBOW_ROOM", 0.0)  # as at a low caution
    assert_safe(climb("tall", scenario=bare, and_back=True, each_tick=watch).result)
    assert 0 < np.degrees(max(speeds)) / TICK_S < 150


@pytest.mark.parametrize(
    ("error", "faults", "is_taken"),
    [((0.02, 0, 0), (), True), ((0, 0.01, 0), (), False), ((0, 0.01, 0), ["imu-dead:a3@1"], True)],
)
def test_a_seat_is_refused_only_if_the_gripper_is_surely_off_the_pole(
    climb, bare, monkeypatch, error, faults, is_taken
):
    def settle(gait, *_):
        yield from gait.rest(TICK_S)
        return np.array(error, float)

    monkeypatch.setattr(Gait, "_settle", settle)
    flown = climb("tall", *faults, "host-crash@5", scenario=bare)
    assert ("g2 holds" in flown.events) == is_taken != ("cannot reach its seat" in flown.events)


def test_a_tug_does_not_take_a_swaying_pole_for_open_jaws(climb, bare, monkeypatch):
    to_prove = Pulls.to_prove
    monkeypatch.setattr(
        Pulls, "to_prove", lambda self, wanted, gently: to_prove(self, wanted, True)
    )
    build = TrueBuild(precalibrated=True, site={"pole_modulus_gpa": 10})
    flown = climb(
        "tall", scenario=bare.model_copy(update={"goal": Goal(height_mm=1400)}), build=build
    )
    assert_safe(flown.result)
    assert "came away" not in flown.events


def test_a_gripper_that_has_just_landed_is_tested_before_it_is_a_hinge(climb, bare, monkeypatch):
    """At the top the robot turns for home, so the same gripper moves twice running."""
    pulled, prove, land = [], Gait.prove, Gait.land

    def proving(gait, gripper, pull):
        pulled.append(("pulled", gripper))
        return prove(gait, gripper, pull)

    def landing(gait, action):
        pulled.append(("landed", action.gripper))
        yield from land(gait, action)
        gait.estimator.proof = None  # as when its jaws have crept

    monkeypatch.setattr(Gait, "prove", proving)
    monkeypatch.setattr(Gait, "land", landing)
    assert climb("tall", scenario=bare, and_back=True).result.outcome == "reached"
    landings = [gripper for what, gripper in pulled if what == "landed"]
    assert any(a == b for a, b in itertools.pairwise(landings))
    for (what, gripper), following in itertools.pairwise(pulled):
        assert what == "pulled" or following == ("pulled", gripper)


def stalled_player(robot, angle, lead, follow, lags=0):
    estimator = SimpleNamespace(
        angles=np.full(4, angle),
        rates=np.radians([0, 0, 0, 0, 0.8]),  # a gyro's drift
        swinging=True,
        model=RobotModel.of(robot),
        free_grip=lambda: (0.0, 0.3, 0.0),
    )
    return SimpleNamespace(
        _estimator=estimator,
        lags=lags,
        setpoint=np.full(11, angle + 0.05),
        status=SimpleNamespace(counts=None),
        _counts=SimpleNamespace(pose=lambda _: np.full(6, angle + 0.05 + lead)),
        follow=follow,
    )


def test_drift_does_not_hide_a_jam_from_a_second_test(robot):
    def follow(path, until, **_):
        return [any(until() for _ in path)]

    with pytest.raises(Fault, match="jammed"):
        list(TrajectoryPlayer.try_joint(stalled_player(robot, 1.7, 0.0, follow, lags=1), 3))


def test_a_stalled_joint_is_relieved_of_all_its_lead_before_it_is_called_jammed(robot):
    """Here a stall has had its trim raised, so that it is sent 11 degrees past its setpoint."""
    angle, lead, paths = 1.7, 0.19, []
    player = stalled_player(robot, angle, lead, lambda path, **_: paths.append(path) or ())
    with pytest.raises(Fault, match="jammed"):
        list(TrajectoryPlayer.try_joint(player, 3))
    assert paths[0][:, 3].min() + lead <= angle + 1e-9
