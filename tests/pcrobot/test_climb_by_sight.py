"""Whole climbs by camera alone, in the physics."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from config.scenario import Goal, Scenario, load_scenario
from planning.problem import Pace
from runtime.flight import Flight
from runtime.session import fly
from simulation.build import AS_DESIGNED, CameraBuild, with_hidden_flaws
from simulation.camera.optics import Optics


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


def test_a_block_just_above_the_start_is_found_and_crossed(robot):
    result = climb(robot, "paper-single-step")
    assert (result.outcome, result.truth.collisions) == ("reached", 0), result.reason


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
@pytest.mark.parametrize("kind", ["bracket", "bolt", "hose-clamp", "cable-tie"])
def test_a_fitting_on_g1s_seat_is_passed_without_backing_down(robot, kind):
    """From the start it is 460 mm off, and seen at a grazing angle."""
    size = (
        {"height_mm": 40, "width_mm": 50} if kind == "bracket" else {"height_mm": 9, "width_mm": 14}
    )
    places = []
    course = round_pole(500, 1100, kind=kind, bottom_mm=945, depth_mm=22, **size)
    result = climb(robot, course, [lambda _, tick: places.append(tick.report.state.stance.upper)])
    assert (result.outcome, result.truth.collisions, result.truth.touches) == ("reached", 0, 0)
    assert result.grips <= 7 and (np.maximum.accumulate(places) - places).max() < 0.1


def test_the_map_lasts_from_one_climb_to_the_next_and_a_pause_changes_nothing(robot, tmp_path):
    scenario, world = load_scenario("paper-multistep", robot), tmp_path / "world.json"
    flight, paused = Flight(robot, scenario, sim=True, pace=Pace.FAST, world=world), []

    def pause(session, tick):
        session.pausing = tick.report.state.stance.upper > 0.7 and sum(paused) < 300
        paused.append(session.climber.consent.paused)

    first = fly(flight, [pause])
    down = fly(replace(flight, homeward=True))
    second = fly(replace(flight, stop_at=1.2))
    assert [each.outcome for each in (first, down, second)] == ["reached"] * 3
    assert sum(paused) >= 300 and second.truth.collisions == 0
    assert second.duration_s < first.duration_s - 6
    (block,) = (each for each in second.obstacles if each.width > 0.1)
    assert (block.bottom(), block.speed) == pytest.approx((0.97, 0), abs=0.01)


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

    climb(robot, "paper-multistep", [watch], faults=("host-crash@15",))
    look_s = next(each.time_s for each in states if each.swinging and each.holder == 1)
    result = climb(robot, "paper-multistep", [watch], faults=(f"camera-dead@{look_s + 0.3}",))
    assert result.outcome == "held" and "camera" in result.reason
    assert not states[-1].swinging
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


def test_a_camera_that_is_upside_down_is_named_before_anything_moves(robot, monkeypatch):
    develop = Optics.develop
    monkeypatch.setattr(Optics, "develop", lambda *given: develop(*given)[::-1, ::-1].copy())
    result = climb(robot, "paper-multistep")
    assert (result.outcome, result.grips) == ("held", 0) and "upside down" in result.reason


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
