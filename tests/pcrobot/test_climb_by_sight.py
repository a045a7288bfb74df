"""Whole climbs by camera alone, in the physics."""

import csv

import cv2
import pytest

from config.scenario import Goal, Scenario, load_scenario
from planning.problem import Pace
from runtime.flight import Flight
from runtime.session import fly
from simulation.build import AS_DESIGNED, CameraBuild, with_hidden_flaws


def climb(robot, scenario, watchers=(), **options):
    course = load_scenario(scenario, robot) if isinstance(scenario, str) else scenario
    return fly(Flight(robot, course, sim=True, pace=Pace.FAST, **options), watchers)


def test_an_obstacle_is_measured_photographed_and_crossed_despite_a_backlog(pcrobot, tmp_path):
    flags = "--sim --pace fast --fault camera-stale@5 --inspect found --json"
    result = pcrobot("climb", "paper-multistep", *flags.split()).json
    assert result["outcome"] == "reached" and result["truth"]["collisions"] == 0
    assert min(result["truth"]["g1_mm"], result["truth"]["g2_mm"]) > 1050
    with (tmp_path / "found/obstacles.csv").open() as table:
        (row,) = csv.DictReader(table)
    for found in (*result["obstacles"], row):
        measured = [float(found[key]) for key in ("bottom_mm", "height_mm", "width_mm")]
        assert measured == pytest.approx([970, 40, 130], abs=6)
    assert cv2.imread(str(tmp_path / "found" / row["photograph"])).shape[1:] == (480, 3)


@pytest.mark.thorough
@pytest.mark.xfail(strict=True, reason="room for a slow slide costs this crossing three more moves")
def test_seeing_costs_less_than_half_as_much_time_again(robot):
    seeing, knowing = (climb(robot, "paper-multistep", known_map=known) for known in (False, True))
    assert seeing.outcome == knowing.outcome == "reached"
    assert seeing.duration_s < 1.5 * knowing.duration_s  # simulated seconds


@pytest.mark.thorough
def test_a_height_alone_takes_it_up_and_back(pcrobot):
    flags = "--sim --pace fast --height 0.75m --and-back --json"
    result = pcrobot("climb", *flags.split()).json
    assert result["outcome"] == "reached" and result["truth"]["collisions"] == 0
    assert result["obstacles"] and max(result["truth"]["g1_mm"], result["truth"]["g2_mm"]) < 530


@pytest.mark.thorough
def test_a_sliding_obstacle_is_timed_and_crossed(robot):
    result = climb(robot, "paper-moving")
    assert result.outcome == "reached"
    assert result.obstacles[0].speed == pytest.approx(-0.02, abs=0.003)


def round_pole(g1_mm, goal_mm, **obstacle):
    return Scenario(
        pole={"material": "wood", "length_mm": 2500, "diameter_mm": 25},
        start={"g1_mm": g1_mm, "g2_mm": 300},
        goal={"height_mm": goal_mm},
        obstacle=[obstacle],
    )


@pytest.mark.thorough
def test_an_obstacle_with_a_stripe_of_the_poles_colour_is_seen_and_crossed(robot):
    course = round_pole(453, 1056, bottom_mm=897, height_mm=80, width_mm=43)
    result = climb(robot, course, seed=393692021)  # which picks the colours
    assert result.outcome == "reached" and result.truth.collisions == 0
    assert result.obstacles[0].bottom() == pytest.approx(0.897, abs=0.008)


@pytest.mark.thorough
def test_a_large_correction_to_a_landing_is_not_taken_for_a_weak_servo(robot):
    course = round_pole(472, 900, bottom_mm=953, height_mm=72, width_mm=109)
    build = with_hidden_flaws(
        servo={"horn_offset_deg": (-0.47, -0.61, 0.64, -0.55, 0, 0)},
        site={"lean_deg": (-0.5, -2.1)},
    )
    assert climb(robot, course, seed=1269534883, build=build).outcome == "reached"


@pytest.mark.thorough
def test_it_stops_short_of_what_is_too_big(robot):
    result = climb(robot, "too-big")
    assert result.outcome == "blocked" and result.truth.collisions == 0
    assert result.obstacles[0].height == pytest.approx(0.25, abs=0.015)


def test_a_camera_that_dies_in_a_side_view_ends_in_a_hold_on_both_grippers(robot):
    states = []

    def watch(_, tick):
        states.append(tick.report.state)

    result = climb(robot, "paper-multistep", [watch], faults=("camera-dead@4.5",))
    assert result.outcome == "held" and "camera" in result.reason
    assert states[round(4.5 / 0.02)].swinging and not states[-1].swinging
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 970


@pytest.mark.parametrize(("fault", "outcome"), [("stale", "reached"), ("dead", "held")])
def test_a_camera_that_fails_before_the_first_look(robot, fault, outcome):
    bare = load_scenario("free-climb", robot).model_copy(update={"goal": Goal(height_mm=490)})
    result = climb(robot, bare, faults=(f"camera-{fault}@0",))
    assert result.outcome == outcome and result.obstacles == ()
    assert (result.grips == 0) == (outcome == "held")


@pytest.mark.parametrize(
    ("fault", "word"), [("camera-frozen@2.5", "frozen"), ("camera-covered@2.5", "covered")]
)
def test_a_picture_that_is_no_evidence_ends_in_a_hold(robot, fault, word):
    result = climb(robot, "paper-multistep", faults=(fault,))
    assert result.outcome == "held" and word in result.reason and result.truth.collisions == 0


def test_a_cropped_sensor_is_named_and_nothing_is_hit(robot):
    build = AS_DESIGNED.model_copy(update={"camera": CameraBuild(zoom=2.5)})
    result = climb(robot, "paper-single-step", build=build)
    assert result.outcome == "blocked" and "cropped sensor" in result.reason
    assert result.truth.collisions == 0


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--height 5m --sim", "keeping clear of the top"),
        ("--height 1m", "--pole-length"),
        ("--height tall --sim", "--height"),
    ],
)
def test_bad_requests_are_explained(pcrobot, flags, advice):
    done = pcrobot("climb", *flags.split())
    assert done.returncode == 2 and advice in " ".join(done.stderr.split())
