"""Touch is the last sense: a landing on pole that is in doubt is gentle enough to feel."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from config.scenario import Goal, Obstacle, Start, load_scenario
from controller.faults import Fault, FaultCode
from controller.mission import Mission
from controller.navigator import Navigator
from controller.sight.views import Views
from controller.touch import TouchWatch
from planning.belief import Belief
from planning.kinematics import Chain
from planning.model import RobotModel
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


@pytest.mark.parametrize(("out", "is_felt"), [(0.0, False), (0.03, True)])
def test_a_landing_that_stops_short_has_felt_something_unless_it_is_on_the_pole(
    robot, out, is_felt
):
    """A soft arm sags, and meets the pole before its seat."""
    model = RobotModel.of(robot)
    chain = SimpleNamespace(free_grip=lambda sent, *_: sent, reach=Chain.of(robot).reach)
    stuck = {"chain": chain, "holder": 0, "stance": (0.5, 0.7), "free_grip": lambda: (0.71, out)}
    watch = TouchWatch(
        SimpleNamespace(model=model, measured_joints=np.ones(4), **stuck),
        SimpleNamespace(target=0.73, lands=True, touch=None),
    )
    sent = np.linspace((0.71, out + 0.01), (0.73, out - 0.01), 40)
    assert any(map(watch.has_touched, sent)) == is_felt


@pytest.mark.parametrize("above_mm", [5, 20, 35])
def test_a_gripper_that_feels_a_long_bolt_meets_it_slowly_and_does_not_hook_on_it(
    climb, robot, monkeypatch, above_mm
):
    believed = Navigator.belief

    def blind(navigator, state):
        belief = believed(navigator, state)
        unmapped = replace(belief.problem, obstacles=())
        return replace(belief, problem=unmapped, doubted=((0.0, 9.0),))

    def stop(_):
        raise Fault(FaultCode.BUTTON, "it has drawn back")

    monkeypatch.setattr(Mission, "_retreat", stop)
    monkeypatch.setattr(Navigator, "belief", blind)
    start = Start(g1_mm=300, g2_mm=500)
    bolt = Obstacle(kind="bolt", bottom_mm=730 + above_mm, height_mm=16, width_mm=43, depth_mm=22)
    changes = {"obstacles": (bolt,), "start": start, "goal": Goal(height_mm=1600)}
    scenario = load_scenario("free-climb", robot).model_copy(update=changes)
    flown = climb(scenario=scenario)
    assert "g1 felt something" in flown.events
    assert flown.result.truth.touches and not flown.result.truth.collisions


def test_a_gripper_that_dives_as_it_stops_is_felt_sooner(robot):
    """It has been met at its bar, and is about to wedge against the pole."""

    def sent_on_mm(dive):
        seen = [0.7, 0.011]
        chain = SimpleNamespace(free_grip=lambda sent, *_: sent, reach=Chain.of(robot).reach)
        stuck = {"chain": chain, "holder": 0, "stance": (0.5, 0.7), "free_grip": lambda: seen}
        action = SimpleNamespace(target=0.73, lands=False, touch=None)
        watch = TouchWatch(
            SimpleNamespace(model=RobotModel.of(robot), measured_joints=np.ones(4), **stuck), action
        )
        for step in range(200):
            seen[1] = 0.011 - dive * min(step / 30, 1)
            if watch.has_touched((0.7 + step / 1e4, 0.011)):
                break
        return step / 10

    assert 0.6 * sent_on_mm(0.0) < sent_on_mm(0.009) < 0.8 * sent_on_mm(0.0)


@pytest.mark.parametrize(("measured", "is_felt"), [(True, False), (False, True)])
def test_a_touch_is_felt_though_a_joint_without_its_imu_seems_to_go_on(robot, measured, is_felt):
    seen = [0.7, 0.011]
    estimator = SimpleNamespace(
        model=RobotModel.of(robot),
        chain=SimpleNamespace(free_grip=lambda sent, *_: sent, reach=Chain.of(robot).reach),
        holder=0,
        stance=(0.5, 0.7),
        free_grip=lambda: seen,
        measured_joints=np.array([True, True, True, measured]),
    )
    watch = TouchWatch(estimator, SimpleNamespace(target=0.73, lands=False, touch=None))
    for sent in np.linspace(0, 0.015, 50):
        seen[0] = 0.7 + 0.4 * sent
        watch.has_touched((0.7 + sent, 0.011))
    assert watch.touched == is_felt
