"""A noisy button, a misread pack, a late computer and a skipped horn, in each mode and link."""

import itertools

import numpy as np
import pytest

from config.scenario import Goal, Obstacle, load_scenario
from controller.faults import Fault, FaultCode
from controller.links.messages import TICK_S, Order
from controller.modes import Mode
from controller.setpoints import PUSH
from tests.striking import LATER, striking
from tests.thorough import KNOCKS, sampled

KINDS = "button-noise", "battery-misread", "host-stall", "horn-skip:j1"
MODES = [mode for mode in Mode if mode not in (Mode.HOLDING, Mode.IDLE)]
CASES = itertools.product(KINDS, MODES, ("i2c", "serial"))
QUICK = (
    ("button-noise", Mode.SWINGING, "serial"),
    ("battery-misread", Mode.PROVING, "i2c"),
    ("host-stall", Mode.SWINGING, "i2c"),
    ("horn-skip:j1", Mode.SWINGING, "serial"),
    ("button-noise", Mode.RETREATING, "i2c"),
)


@pytest.fixture(scope="module")
def short(robot):
    bare = load_scenario("free-climb", robot)
    return bare.model_copy(update={"goal": Goal(height_mm=bare.start.g2_mm + 100)})


@pytest.fixture(scope="module")
def far(short):
    """So far to its block that the robot must feel for it."""
    pole = short.pole.model_copy(update={"length_mm": 5000})
    block = Obstacle(bottom_mm=3800, height_mm=40, width_mm=130)
    return short.model_copy(
        update={"pole": pole, "obstacles": (block,), "goal": Goal(height_mm=4100)}
    )


def assert_sound(flown, since=Mode.CHECKING):
    assert flown.result.outcome == "reached", flown.result.reason
    assert flown.result.truth.unproved_releases == 0
    later = itertools.dropwhile(lambda report: report.mode != since, flown.reports)
    events = "\n".join(event for report in later for event in report.events)
    for blame in ("not following", "weak", "jammed", "IMU", "slipping", "did not hold"):
        assert blame not in events, events


@pytest.mark.parametrize(("kind", "mode", "link"), sampled(CASES, *QUICK))
def test_it_gets_there_or_down_with_a_true_reason(
    request, robot, climb, short, far, kind, mode, link
):
    if (kind, mode, link) == ("horn-skip:j1", Mode.PAUSED, "serial"):
        request.applymarker(KNOCKS)
    strike = striking(lambda _, report: report.mode == mode)
    faults = [f"{kind}@{LATER}"] + ["host-stall@0"] * (mode == Mode.PAUSED)
    alarms = [Fault(FaultCode.SWING_LATE, "a false alarm")] * (mode == Mode.RETREATING)
    misreads = []
    if kind == "battery-misread":  # a board reads no voltage unless its pin is named
        wiring = robot.wiring.replaced(board=robot.wiring.board.replaced(battery_pin=26))
        robot = robot.replaced(wiring=wiring)

    def meddle(session, climber, tick):
        strike(session, tick)
        misreads.append(climber.budget.misread_v)
        if alarms and tick.report.phase == "stride":
            climber._supervisor.alarm = alarms.pop()
        elif tick.report.mode == Mode.RETREATING:
            climber._supervisor.alarm = None

    scenario = far if mode == Mode.FEELING else short
    where = {"robot": robot, "scenario": scenario, "link": link}
    flown = climb("free-climb", *faults, each_tick=meddle, **where)
    result = flown.result
    assert any(report.mode == mode for report in flown.reports)
    assert any(misreads) == (kind == "battery-misread")
    if (kind, mode) == ("battery-misread", Mode.CHECKING) and not result.armed:
        assert "as no pack can" in result.reason
        return
    if kind != "horn-skip:j1":
        assert_sound(flown, since=mode)
    elif result.outcome != "reached":
        assert (result.outcome, result.code) == ("held", "horn-slipped"), result.reason
        assert "horn of j1" in result.reason
        assert max(result.truth.g1_mm, result.truth.g2_mm) < short.start.g2_mm + 60
    assert ("computer is running late" in flown.events) == ("host-stall" in str(faults))


@pytest.mark.parametrize("link", sampled(["i2c", "serial"], "i2c"))
def test_a_slow_computer_is_named_and_its_time_is_charged_by_the_clock(climb, short, link):
    times_s = []

    def dawdle(session, climber, tick):
        times_s.append(tick.clock_s)
        session.clock.sleep_until(tick.clock_s + 2 * TICK_S)

    flown = climb(scenario=short, link=link, each_tick=dawdle)
    assert_sound(flown)
    assert "computer is running late" in flown.events
    by_the_clock = pytest.approx(times_s[-1] - times_s[0], abs=0.2)
    assert flown.result.duration_s == by_the_clock
    assert flown.result.checkpoint.used_s == by_the_clock


@pytest.mark.parametrize("stalls_at_s", sampled([0.5, 0.75, 1.0], 0.75))
def test_a_test_pull_that_is_cut_short_leaves_no_push_on(climb, short, stalls_at_s):
    pushes = set()

    def watch(session, climber, tick):
        if tick.report.mode == Mode.SWINGING:
            pushes.update(climber._player.setpoint[PUSH])

    assert_sound(climb("free-climb", f"host-stall@{stalls_at_s}", scenario=short, each_tick=watch))
    assert max(map(abs, pushes)) < 1e-6


def test_with_an_imu_dead_it_knows_its_pose_as_it_draws_back_from_a_touch(climb, far):
    errors = []

    def compare(session, climber, tick):
        if tick.report.mode == Mode.FEELING:
            errors.append(abs(tick.report.state.angles - session.simulation.world.angles()[:4]))

    flown = climb("free-climb", "imu-dead:a1@20", scenario=far, each_tick=compare)
    assert (flown.result.outcome, flown.result.truth.collisions) == ("reached", 0)
    assert np.degrees(errors).max() < 6


def test_a_stall_as_it_draws_back_does_not_leave_it_pressing_on_the_obstacle(climb, far):
    stalled, pressing = [], []

    def stall(session, climber, tick):
        world = session.simulation.world
        if tick.report.command.order == Order.DIVERT and tick.report.feeling and not stalled:
            stalled.append(tick.clock_s)
        elif len(stalled) == 1 and tick.clock_s > stalled[0] + 3 * TICK_S:
            stalled.append(world.truth().g2_mm)
            session.clock.sleep_until(tick.clock_s + 0.3)
        if "felt an obstacle" in "".join(tick.report.events):
            pressing.append(stalled[1] - world.truth().g2_mm < 10)

    flown = climb("free-climb", scenario=far, each_tick=stall)
    assert (flown.result.outcome, flown.result.truth.collisions) == ("reached", 0)
    assert pressing == [False]


def test_a_horn_that_skips_as_the_other_gripper_lands_is_still_named(climb):
    flown = climb("free-climb", "horn-skip:j3@3.3", seed=26261)
    assert flown.result.code == "horn-slipped" and "slipping" not in flown.events
