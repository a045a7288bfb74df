import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from config.errors import InputError
from config.scenario import Goal, Obstacle, check_suits
from pcrobot.cli import app
from planning.problem import Pace
from reports.campaign import tally
from runtime.campaign import folder, runs
from runtime.campaign.folder import CampaignFolder, write_out
from runtime.campaign.results import Run
from runtime.campaign.runs import Runner, shrink
from runtime.campaign.trials import SURVIVABLE, Campaign
from simulation import hardware
from simulation.faults import parse_faults
from simulation.world import World


def runner_of(campaign):
    return Runner(campaign, CampaignFolder.of(campaign), mount=None)


def short(campaign, *faults):
    flight = campaign.flight(1)
    pole = {"material": "wood", "length_mm": 2500, "section_mm": (27, 17)}
    changes = {"pole": type(flight.scenario.pole)(**pole), "obstacles": (), "patches": ()}
    scenario = flight.scenario.model_copy(update=changes | {"goal": Goal(height_mm=900)})
    return replace(flight, scenario=scenario, link="i2c", pace=Pace.FAST, faults=faults)


def test_500_runs_vary_all_that_they_should(robot):
    flights = [Campaign(robot, seed=3).flight(number) for number in range(1, 501)]
    by_camera = [flight for flight in flights if not flight.known_map]
    assert (len(by_camera), sum(bool(flight.faults) for flight in by_camera)) == (50, 25)
    assert sum(bool(flight.faults) for flight in flights) == 250
    assert {len(flight.faults) for flight in flights} == {0, 1, 2}
    sighted = [Campaign(robot, camera_every=1).flight(number) for number in range(1, 201)]
    kinds = {fault.kind for each in flights + sighted for fault in parse_faults(each.faults)}
    assert kinds == set(SURVIVABLE)
    assert len({(flight.pace, flight.link, flight.and_back) for flight in flights}) == 8
    poles = [flight.scenario.pole for flight in flights]
    assert {pole.material for pole in poles} == robot.friction.keys()
    assert any(pole.top_diameter_mm for pole in poles)
    leans = np.array([np.add(f.scenario.pole.lean_deg, f.build.site.lean_deg) for f in flights])
    assert 27 < abs(leans[:, 0]).max() <= 30 and 4 < abs(leans[:, 1]).max() <= 6
    frictions = [patch.friction for flight in flights for patch in flight.scenario.patches]
    assert (min(frictions), max(frictions)) == pytest.approx((0.1, 0.4), abs=0.015)
    strengths = np.array([flight.build.servo.strength for flight in flights])
    assert (strengths.min(), strengths.max()) == pytest.approx((0.9, 1.1), abs=0.005)
    for flight in flights:
        check_suits(flight.scenario, robot, "a run")
    assert flights[7] == Campaign(robot, seed=3).flight(8) != Campaign(robot, seed=4).flight(8)


def test_runs_that_share_a_build_share_its_set_up_and_its_refusal(robot, monkeypatch):
    campaign = Campaign(robot, builds=True, runs_per_build=40)
    flights = [campaign.flight(number) for number in range(1, 42)]
    assert len({(flight.seed, flight.build.servo) for flight in flights[:40]}) == 1
    assert flights[40].build.servo != flights[0].build.servo
    bending = [flight for flight in flights if flight.build.site.pole_modulus_gpa]
    assert all(flight.scenario.pole.material == "wood" for flight in bending)

    class Refusal:
        ok, findings = False, ["j2 is too weak."]

    set_ups = []
    monkeypatch.setattr(folder, "set_up_simulated", lambda each, _: set_ups.append(each) or Refusal)
    flown = [runner_of(campaign).fly(number) for number in (1, 3)]
    assert [(run.outcome, run.reason) for run in flown] == [("refused", "j2 is too weak.")] * 2
    assert len(set_ups) == 1


def test_it_resumes_from_whole_lines_and_prints_the_command_that_repeats_a_failure(robot, tmp_path):
    kept = CampaignFolder.of(Campaign(robot, seed=5), tmp_path)
    kept.add(Run(2, False, "i2c", None, "error", "mended since"))
    with kept.results.open("a") as file:
        file.write('{"number": 9, "cam')
    kept.add(Run(2, False, "i2c", "slick@2", "fell", "from an earlier sitting"))
    kept.add(Run(3, False, "i2c", None, "reached", ""))
    assert kept.load().keys() == {2, 3}
    flags = ["--first", "2", "--runs", "2", "--seed", "5", "--folder", str(tmp_path), "--json"]
    done = CliRunner().invoke(app, ["campaign", *flags])
    counts = json.loads(done.stdout)
    assert (done.exit_code, counts["crashes"], counts["fault_free_reached"]) == (5, [2], 1)
    assert shlex.split(counts["failures"][0]["command"])[-2:] == ["--only", "2"]
    with pytest.raises(InputError, match="another campaign"):
        CampaignFolder.of(Campaign(robot, seed=6), tmp_path)


@pytest.mark.thorough
def test_a_held_robot_is_brought_down_and_its_commands_do_the_same(robot, tmp_path):
    campaign = Campaign(robot)
    flight = short(campaign, "host-crash@2.5")
    run = runner_of(campaign).fly_as(1, flight)
    assert (run.outcome, run.down, run.left_up, run.failure) == ("held", "reached", False, None)
    assert len(run.struck_in) == 1 and run.grip_margin >= 1

    commands = write_out(flight, tmp_path / "run", None, then_down=True)
    climb, down = (
        json.loads(CliRunner().invoke(app, [*shlex.split(command)[1:], "--json"]).stdout)
        for command in commands
    )
    assert (climb["duration_s"], down["reason"]) == (run.duration_s, run.down_reason)
    assert run.grip_margin == min(each["truth"]["grip_margin"] for each in (climb, down))


def test_a_run_that_breaks_is_a_failure_and_not_the_end(robot, monkeypatch):
    monkeypatch.setattr(runs, "fly", lambda *_: 1 / 0)
    run = runner_of(Campaign(robot)).fly(1)
    assert (run.outcome, run.failure) == ("error", "error")


def test_a_failure_shrinks_to_what_causes_it(robot):
    flights = (Campaign(robot).flight(number) for number in range(1, 500))
    flight = next(f for f in flights if len(f.faults) == 2 and f.scenario.patches and f.and_back)
    cause = flight.faults[1]
    smallest = shrink(flight, lambda simpler: cause in simpler.faults and simpler.and_back)
    assert (smallest.faults, smallest.and_back, smallest.build) == ((cause,), True, None)
    assert not smallest.scenario.obstacles and not smallest.scenario.patches


def test_a_robot_flies_on_after_a_collision_and_the_run_still_fails(robot):
    """The obstacle is on the true pole alone, as one that the camera missed would be."""
    campaign, hit_s, seen_s = Campaign(robot), [], []
    flight = short(campaign)
    clamp = Obstacle(bottom_mm=600, height_mm=250, width_mm=30)

    def watch(session, tick):
        seen_s.append(tick.clock_s)
        if session.simulation.world.collisions:
            hit_s.append(tick.clock_s)

    true = flight.scenario.model_copy(update={"obstacles": (clamp,)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "World", lambda own, _, *rest, **k: World(own, true, *rest, **k))
        run = runner_of(campaign).fly_as(1, flight, [watch])
    assert run.failure in ("collided", "fell") and seen_s[-1] > hit_s[0] + 0.1


def test_the_totals_keep_each_kind_of_ending_apart():
    def run(number, outcome, fault=None, **more):
        return Run(number, False, "i2c", fault, outcome, "", **more)

    left = {"down": "held", "left_up": True, "struck_in": ("swinging",)}
    flown = [
        run(1, "reached", grip_margin=1.3),
        run(2, "refused", code="check-refused"),
        run(3, "held", patched=True, down="reached"),
        run(4, "held", "servo-stall:j1@2", on_one_gripper=True, **left),
        run(5, "held", "imu-dead:a1@2 servo-stall:j1@60", **left),
        run(6, "held", "slick@2", down="fell", grip_margin=0.0),
        run(7, "fell", "servo-power@2"),
        run(8, "collided", down="reached"),
        run(9, "fell", "host-crash@2 pca-reset@2.5"),
    ]
    counts = tally(flown, str)
    assert (counts["crashes"], counts["beyond_software"]) == ([6, 8, 9], [7])
    assert (counts["to_come_down"], counts["came_down"]) == (7, 2)
    assert (counts["stranded"], counts["left_up_jammed"]) == ([5], [4])
    assert (counts["fault_free_reached"], counts["unpatched_reached"]) == (0.3333, 0.5)
    assert (counts["refused_by_check"], counts["least_grip_margin"]) == ([2], 1.3)
    failures = [each["failure"] for each in counts["failures"]]
    assert failures == ["stranded", "fell", "collided", "fell"]


def test_an_unknown_material_is_refused():
    done = CliRunner().invoke(app, ["campaign", "--material", "glass"])
    assert isinstance(done.exception, InputError) and "wood" in str(done.exception)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("seed", "number"), [*((317, n) for n in (10, 40, 72, 106, 126, 152, 154, 177, 282)), (320, 10)]
)
def test_hobby_builds_survive_these_faults(seed, number):
    """Dead IMUs at a touch, skipped horns, a weak joint, jaws that stay open, a patch, a stall."""
    flags = f"--seed {seed} --builds --runs-per-build 10 --camera-every 0 --json --only"
    counts = json.loads(CliRunner().invoke(app, ["campaign", *flags.split(), str(number)]).stdout)
    assert (counts["runs"], counts["crashes"], counts["stranded"]) == (1, [], [])
