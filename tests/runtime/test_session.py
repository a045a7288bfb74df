import json

import pytest

from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.errors import InputError
from config.scenario import load_scenario
from controller.links.messages import Command, SpineMode
from planning.problem import Pace
from runtime.flight import Flight
from runtime.session import open_session
from simulation.build import TrueBuild


def tick(session, count=10):
    for _ in range(count):
        session.clock.sleep_until(session.clock.now() + 0.02)
        status = session.link.exchange(Command())
    return status


def test_it_starts_holding_on_the_pole_and_cold_on_the_bench(robot):
    with open_session(robot, sim=True, scenario=load_scenario("free-climb", robot)) as session:
        assert tick(session, 50).mode == SpineMode.ON_POLE
        assert session.simulation.world.truth().slip_mm < 0.1
    with open_session(robot, sim=True) as session:
        assert tick(session).mode == SpineMode.OFF


def test_the_seed_decides_every_byte(robot):
    def readings(seed):
        with open_session(robot, sim=True, seed=seed) as session:
            return tick(session).imus

    assert readings(1) == readings(1) != readings(2)


def test_a_world_outlives_a_crash(robot, tmp_path):
    world, pole = tmp_path / "world.json", load_scenario("paper-moving", robot)
    faults = ["horn-offset:j1", "imu-dead:a2@0.1"]
    with (
        pytest.raises(ZeroDivisionError),
        open_session(robot, sim=True, scenario=pole, seed=4, faults=faults, world=world) as first,
    ):
        before = tick(first)
        raise ZeroDivisionError
    with open_session(robot, sim=True, world=world) as second:
        assert second.clock.now() == pytest.approx(0.2)
        assert second.simulation.world.scenario == pole
        assert second.simulation.world.build == first.simulation.world.build
        assert second.calibration == first.calibration
        after = tick(second)
    assert (after.counts, after.imus[2]) == (before.counts, None)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda saved: {**saved, "format_version": 9}, {}, "format_version is 9"),
        (lambda saved: {**saved, "state": {}}, {}, "not a world"),
        (lambda saved: [], {}, "not a world"),
        (dict, {"faults": ["servo-dead"]}, "already built"),
        (dict, {"scenario": "wide"}, "another scenario"),
    ],
)
def test_a_world_that_does_not_fit_is_refused_and_kept(robot, tmp_path, change, options, words):
    world = tmp_path / "world.json"
    with open_session(robot, sim=True, scenario=load_scenario("free-climb", robot), world=world):
        pass
    world.write_text(text := json.dumps(change(json.loads(world.read_text()))))
    if "scenario" in options:
        options = {"scenario": load_scenario(options["scenario"], robot)}
    with (
        pytest.raises(InputError, match=words),
        open_session(robot, sim=True, world=world, **options),
    ):
        pass
    assert world.read_text() == text


def test_a_saved_calibration_belongs_to_one_simulated_robot(robot):
    def margin(**options):
        with open_session(robot, sim=True, **options) as session:
            return session.calibration.grip_margin_n.get("wood")

    with open_session(robot, sim=True, seed=3) as session:
        session.store.add(Calibration(grip_margin_n={"wood": 9}))
    others = [{}, {"seed": 3, "faults": ["clock-error"]}, {"seed": 3, "build": TrueBuild()}]
    assert margin(seed=3) == 9
    assert {margin(**options) for options in others} == {None}
    assert CalibrationStore.real().load() == Calibration()


def test_a_flight_can_be_taken_one_move_at_a_time(robot):
    scenario = load_scenario("paper-single-step", robot)
    with open_session(robot, sim=True, scenario=scenario) as session:
        session.start(Flight(robot, scenario, sim=True, pace=Pace.FAST, known_map=True))
        stance = session.step().report.state.stance
        assert (session.climber.mission.grips, session.outcome) == (1, None)
        assert stance.g2 == pytest.approx(0.5, abs=0.005)
        assert session.run().outcome == "reached"
