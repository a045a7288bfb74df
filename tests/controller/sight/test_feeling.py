"""Touch is the last sense: a landing on pole that is in doubt is gentle enough to feel."""

import re
from dataclasses import replace

import pytest

from config.scenario import Goal, Obstacle, Start, load_scenario
from controller.faults import Fault, FaultCode
from controller.mission import Mission
from controller.navigator import Navigator
from controller.sight.views import Views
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


def test_a_gripper_that_feels_a_long_bolt_seldom_meets_it_too_hard(climb, robot, monkeypatch):
    """Which places those are varies with every change, so it is the rate in docs/vision.md."""
    believed = Navigator.belief

    def blind(navigator, state):
        belief = believed(navigator, state)
        unmapped = replace(belief.problem, obstacles=())
        return replace(belief, problem=unmapped, doubted=((0.0, 9.0),))

    def stop(_):
        raise Fault(FaultCode.BUTTON, "it has drawn back")

    monkeypatch.setattr(Mission, "_retreat", stop)
    monkeypatch.setattr(Navigator, "belief", blind)
    changes = {"start": Start(g1_mm=300, g2_mm=500), "goal": Goal(height_mm=1600)}
    scenario, too_hard = load_scenario("free-climb", robot).model_copy(update=changes), 0
    for bottom_mm in range(735, 765, 3):
        bolt = Obstacle(kind="bolt", bottom_mm=bottom_mm, height_mm=16, width_mm=43, depth_mm=22)
        flown = climb(scenario=scenario.model_copy(update={"obstacles": (bolt,)}))
        assert "g1 felt something" in flown.events and flown.result.truth.touches
        too_hard += flown.result.truth.collisions > 0
    assert too_hard <= 3
