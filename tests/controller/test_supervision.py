"""Pre-arm checks, holds, and the budgets for jaw heat and battery."""

import numpy as np
import pytest

from config.scenario import load_scenario
from controller.budget import Budget
from controller.estimate import Estimator
from controller.links.i2c import I2cLink
from planning.grip import GripLoad
from planning.model import RobotModel
from planning.odometry import Odometry
from planning.problem import Pace, Stance
from simulation.build import with_hidden_flaws
from simulation.grippers import touching_angle


def with_endurance(robot, **changes):
    return robot.model_copy(update={"endurance": robot.endurance.model_copy(update=changes)})


def assert_refused(flown, check):
    assert f"pre-arm check '{check}' failed" in flown.result.reason
    assert flown.result.exit_status == 1
    assert not any(report.command.rows for report in flown.reports)


@pytest.mark.parametrize(
    ("faults", "changes", "check"),
    [
        (["uncalibrated"], {}, "calibration"),
        (["imu-dead:a2@0"], {}, "IMUs"),
        (
            [],
            {"build": with_hidden_flaws(servo={"horn_offset_deg": (0, 15, 0, 0, 0, 0)})},
            "joint angles",
        ),
    ],
)
def test_a_failed_check_is_named_and_nothing_moves(climb, faults, changes, check):
    assert_refused(climb("paper-single-step", *faults, **changes), check)


def test_a_pole_that_leans_more_than_the_robot_was_told_is_refused(climb, robot):
    told = load_scenario("paper-single-step", robot)
    told = told.model_copy(update={"pole": told.pole.model_copy(update={"lean_deg": (10.0, 0.0)})})
    build = with_hidden_flaws(site={"lean_deg": (25, 0)})
    assert_refused(climb(scenario=told, build=build), "upright")


def test_a_climb_with_no_reserve_for_the_way_down_is_refused(climb, robot):
    assert_refused(climb("free-climb", robot=with_endurance(robot, battery_s=90)), "battery")


def test_it_comes_down_when_the_packs_voltage_says_so(climb):
    def drain(session, climber, tick):
        session.simulation.pins.pack_mv = 7000 if climber.elapsed_s < 2 else 6000

    result = climb("free-climb", each_tick=drain).result
    assert result.outcome == "held"
    assert "battery" in result.reason
    assert result.grips >= 2
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 525


def test_it_comes_down_before_a_jaw_overheats(climb, robot):
    """Field failure 16: a gripper that squeezes for too long slackens."""
    hasty = with_endurance(robot, jaw_squeeze_s=16, jaw_cooling_s=8)
    result = climb("free-climb", robot=hasty).result
    assert result.outcome == "held"
    assert "overheating" in result.reason
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 525


def test_the_time_left_to_hold_runs_out_as_the_jaws_reach_their_limit(robot):
    budget = Budget(robot.endurance)
    allowed_s = budget.hold_s(way_down_s=30)
    budget.spend(allowed_s - 1, (True, True), None)
    assert budget.exhausted(30) is None
    budget.spend(2, (True, True), None)
    assert "overheating" in budget.exhausted(30).reason
    assert allowed_s < robot.endurance.jaw_squeeze_s - 1.5 * 30


def test_the_button_holds_it_in_mid_flip(climb):
    def press(session, climber, tick):
        session.simulation.pins.pressed |= tick.report.phase == "stride"

    result = climb(each_tick=press).result
    assert (result.outcome, result.grips) == ("held", 0)
    assert "button" in result.reason


def test_without_two_imus_it_holds(climb):
    result = climb("paper-single-step", "imu-dead:a1@1.5", "imu-frozen:a3@1.5").result
    assert (result.outcome, result.grips) == ("held", 0)
    assert "a1 gives no data" in result.reason
    assert "a3 is frozen" in result.reason


def test_a_bug_in_the_controller_ends_in_a_hold(climb, monkeypatch):
    def meddle(session, climber, tick):
        if tick.report.phase == "stride":
            monkeypatch.setattr("controller.feedforward.Feedforward.trim", lambda *_: 1 / 0)

    result = climb(each_tick=meddle).result
    assert result.outcome == "held"
    assert "ZeroDivisionError" in result.reason


def test_a_holder_that_is_levered_open_backs_out_and_tries_again(climb):
    squeeze = [1.0]

    def slacken(session, climber, tick):
        world = session.simulation.world
        touching = touching_angle(world.robot, "g2", world.scenario.start_section)
        pried = np.degrees(touching - world.angles()[5]) > 2.9
        if len(squeeze) == 1 and tick.report.phase == "curl":
            squeeze.append(0.25)
        elif len(squeeze) == 2 and pried:
            squeeze.append(4.0)
        else:
            return
        world.weaken("g2", squeeze[-1])

    flown = climb(pace=Pace.PAPER, each_tick=slacken)
    assert "g2 is slipping" in flown.events
    assert flown.result.outcome == "reached", flown.result.reason


def test_a_swing_that_the_spine_cut_short_goes_on_from_where_it_stopped(climb):
    """When the host goes quiet, the spine brakes along its queue, some rows past the last heard."""
    worst = []

    def go_quiet(session, climber, tick):
        if tick.report.phase == "stride" and not worst:
            for _ in range(20):
                session.link._spine.tick()
                session.clock.sleep_until(session.clock.now() + 0.02)
                if session.link._spine.motion.path.stop:
                    break
            worst.append(0)
        elif worst and tick.report.state.at_rest:
            worst.append(
                abs(tick.report.expected_angles - session.simulation.world.angles()[:4]).max()
            )

    flown = climb(each_tick=go_quiet)
    assert "the computer stalled" in flown.events
    assert flown.result.outcome == "reached"
    assert np.degrees(max(worst)) < 4


def test_a_swing_that_began_unheard_goes_on_from_where_it_stopped(climb, monkeypatch):
    exchange, unheard = I2cLink.exchange, []

    def lose_statuses(link, command):
        status = exchange(link, command)
        if unheard or (command.rows and not command.complete):  # the first swing's first rows
            unheard.append(status)
        return None if 0 < len(unheard) < 40 else status

    monkeypatch.setattr(I2cLink, "exchange", lose_statuses)
    flown = climb()
    assert unheard[39].played > 4
    assert "not answering" in flown.events
    assert "not following" not in flown.events
    assert flown.result.outcome == "reached", flown.result.reason
    resumed = next(
        r for r in flown.reports[60:] if r.command.rows and r.command.path != unheard[39].path
    )
    assert abs(np.subtract(resumed.command.rows[5], unheard[39].counts)).max() <= 3


def test_a_gripper_that_sticks_near_its_seat_is_not_pushed_ever_harder(climb, monkeypatch):
    seen, nudges = Estimator.free_grip, []

    def stuck(estimator):
        grip = seen(estimator)
        return (
            np.array([0.73, 0.005, 0.0]) if abs(grip[0] - 0.73) < 0.03 and grip[1] < 0.02 else grip
        )

    monkeypatch.setattr(Estimator, "free_grip", stuck)
    flown = climb(each_tick=lambda session, climber, tick: nudges.append(climber._player.nudge))
    assert "g1 holds at 730 mm" in flown.events
    assert np.degrees(abs(np.array(nudges)).max()) < 3


@pytest.mark.parametrize(("tilt_deg", "is_trusted"), [(4.2, True), (4.8, False)])
def test_a_holder_that_has_crept_far_over_is_not_relied_on_again(robot, tilt_deg, is_trusted):
    odometry = Odometry.mounted(0.4, 0.0, 0.005, own_map=False)
    estimator = Estimator(RobotModel.of(robot), Stance(0.3, 0.5), odometry)
    estimator.proof, estimator.seat_tilt = GripLoad(2, 5), np.radians(3)
    estimator.pose["headings"][0] = estimator.chain.seated_heading + np.radians(tilt_deg)
    estimator.note_landing()
    assert bool(estimator.proof) == is_trusted == (not estimator.model.experience.failed)
