"""Touch is the last sense: a landing on pole that is in doubt is gentle enough to feel."""

import re

import pytest

from config.scenario import Goal, Obstacle, load_scenario
from controller.sight.views import Views
from controller.touch import TouchWatch
from planning.belief import Belief
from simulation.camera import scenery


@pytest.fixture
def past_an_unseen_clamp(climb, robot, monkeypatch):
    """The clamp is on g2's first seat, and is left out of the pictures."""
    bare = load_scenario("paper-multistep", robot).model_copy(
        update={"obstacles": (), "goal": Goal(height_mm=800)}
    )
    drawn = scenery.build_scenery
    monkeypatch.setattr(scenery, "build_scenery", lambda r, _, *rest: drawn(r, bare, *rest))

    monkeypatch.setattr(Views, "of_seat", lambda *_: None)

    def fly(in_doubt):
        monkeypatch.setattr(Belief, "doubts", lambda self, place: in_doubt)
        news = climb(scenario=bare, known_map=False).events
        seat_mm = int(re.search(r"g2 is moving from \d+ to (\d+)", news)[1])
        clamp = Obstacle(
            kind="hose-clamp", bottom_mm=seat_mm - 9, height_mm=12, width_mm=9, depth_mm=24
        )
        return climb(
            scenario=bare.model_copy(update={"obstacles": (clamp,)}), known_map=False
        ), clamp

    return fly


def test_what_a_gripper_meets_is_felt_mapped_and_passed(past_an_unseen_clamp):
    flown, clamp = past_an_unseen_clamp(in_doubt=True)
    result = flown.result
    assert (result.outcome, result.truth.collisions) == ("reached", 0), result.reason
    assert result.truth.touches and "g2 felt something" in flown.events
    assert any(each.bottom() < clamp.bottom_mm / 1e3 < each.top() for each in result.obstacles)


def test_at_full_speed_the_same_landing_is_a_collision(past_an_unseen_clamp):
    assert past_an_unseen_clamp(in_doubt=False)[0].result.outcome == "collided"


def test_a_gripper_that_stops_at_the_pole_itself_maps_nothing(climb, robot, monkeypatch):
    def stops_once(watch):
        monkeypatch.setattr(TouchWatch, "is_held_off", is_held_off)
        watch.touched = True
        return True

    is_held_off = TouchWatch.is_held_off
    monkeypatch.setattr(TouchWatch, "is_held_off", stops_once)
    monkeypatch.setattr(Belief, "doubts", lambda self, place: True)
    bare = load_scenario("paper-multistep", robot).model_copy(
        update={"obstacles": (), "goal": Goal(height_mm=800)}
    )
    flown = climb(scenario=bare, known_map=False)
    assert "felt something" in flown.events
    assert flown.result.outcome == "reached"
    reach_m = max(flown.result.truth.g1_mm, flown.result.truth.g2_mm) / 1e3 + 0.05
    assert not [each for each in flown.result.obstacles if each.bottom() < reach_m]
