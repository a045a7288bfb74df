"""Each fault in each phase of the move that crosses an obstacle.

The serial link's faults are in tests/firmware, and the camera's in tests/pcrobot.
"""

from itertools import product

import pytest

from tests.thorough import KNOCKS, sampled

PHASES = ["loosen", "curl", "stride", "clamp"]
JOINTS, BODIES = ["j0", "j1", "j2", "j3"], ["g1", "a1", "a3", "g2"]


@pytest.fixture(scope="module")
def clean(climb):
    return climb()


@pytest.mark.parametrize("phase", sampled(PHASES, "stride", "clamp"))
@pytest.mark.parametrize("kind", ["i2c-nack", "i2c-stuck", "pca-reset", "imu-reset"])
def test_a_passing_fault_does_not_stop_the_climb(climb, clean, kind, phase):
    flown = climb("paper-single-step", f"{kind}@{clean.middle_of(phase)}", seed=PHASES.index(phase))
    assert flown.result.outcome == "reached", flown.result.reason
    if kind == "pca-reset":
        assert "PCA9685 had been reset" in flown.events


@pytest.mark.parametrize(
    ("phase", "body"), sampled(zip(PHASES, BODIES, strict=True), "loosen", "stride")
)
@pytest.mark.parametrize(("kind", "words"), [("imu-frozen", "is frozen"), ("imu-dead", "gives no")])
def test_it_carries_on_without_one_imu(climb, clean, kind, words, phase, body):
    flown = climb("paper-single-step", f"{kind}:{body}@{clean.middle_of(phase)}")
    assert flown.result.outcome == "reached", flown.result.reason
    assert f"the IMU on {body} {words}" in flown.events


@pytest.mark.parametrize(("phase", "joint"), list(zip(PHASES, JOINTS, strict=True)))
def test_a_jammed_joint_is_named_and_hits_nothing(climb, clean, phase, joint):
    result = climb("paper-single-step", f"servo-stall:{joint}@{clean.middle_of(phase)}").result
    assert result.outcome == "held", result.reason
    assert f"{joint} is jammed" in result.reason


@pytest.mark.parametrize(
    ("phase", "joint"), sampled(zip(PHASES, JOINTS[::-1], strict=True), "curl", "stride")
)
def test_a_weak_joint_gets_there_or_is_named(climb, clean, phase, joint):
    result = climb("paper-single-step", f"servo-weak:{joint}@{clean.middle_of(phase)}").result
    assert result.outcome == "reached" or (result.outcome == "held" and joint in result.reason)


@pytest.mark.parametrize(
    ("phase", "joint"), sampled(product(PHASES, JOINTS), ("curl", "j1"), ("stride", "j3"))
)
def test_a_horn_that_skips_is_named_and_the_robot_comes_down(request, climb, clean, phase, joint):
    if (phase, joint) in (("curl", "j2"), ("clamp", "j0")):
        request.applymarker(KNOCKS)
    result = climb("free-climb", f"horn-skip:{joint}@{clean.middle_of(phase)}").result
    assert (result.outcome, result.code) == ("held", "horn-slipped"), result.reason
    assert f"the horn of {joint}" in result.reason
    assert max(result.truth.g1_mm, result.truth.g2_mm) < 530


@pytest.mark.parametrize("phase", sampled(PHASES, "loosen"))
def test_a_jaw_that_stays_open_is_never_trusted(climb, clean, phase):
    result = climb("paper-single-step", f"grip-miss@{clean.middle_of(phase)}").result
    assert result.outcome == "held", result.reason
    assert "g1 did not hold" in result.reason
    assert result.truth.g2_mm == pytest.approx(500, abs=3)  # it never let go
    assert "its jaws do not close" in result.reason


def test_the_last_grip_of_a_climb_is_tested_too(climb, clean):
    result = climb("paper-single-step", f"grip-miss@{clean.middle_of('curl', -1)}").result
    assert result.outcome == "held" and "g2 did not hold" in result.reason


@pytest.mark.parametrize("phase", sampled(PHASES, "stride"))
def test_a_slick_seat_is_never_trusted_and_is_planned_around(climb, clean, phase):
    flown = climb("paper-single-step", f"slick@{clean.middle_of(phase)}")
    assert flown.result.outcome == "reached", flown.result.reason
    assert "g1 did not hold at 7" in flown.events
    assert flown.result.truth.unproved_releases == 0


@pytest.mark.parametrize("phase", PHASES)
def test_the_servos_hold_when_the_host_dies(climb, clean, phase):
    result = climb("paper-single-step", f"host-crash@{clean.middle_of(phase)}").result
    assert result.outcome == "held"
    assert "host crashed" in result.reason


def test_nothing_survives_losing_servo_power(climb, clean):
    result = climb("paper-single-step", f"servo-power@{clean.middle_of('curl')}").result
    assert (result.outcome, result.exit_status) == ("fell", 5)


def test_nothing_survives_losing_the_only_closed_gripper(climb):
    def fail_the_holder(session, climber, tick):
        if tick.report.phase == "stride":
            session.simulation.world.weaken("g2", 0)

    assert climb("free-climb", each_tick=fail_the_holder).result.outcome == "fell"


def test_it_does_not_retreat_onto_the_slick_patch(climb):
    def spare_the_servos(session, climber, tick):  # which otherwise makes it take the nearest seat
        if tick.report.phase == "clamp":
            climber.estimator.model = climber.estimator.model.having_learnt(strength=0.9)

    flown = climb("paper-single-step", "slick@1", each_tick=spare_the_servos)
    assert flown.result.outcome == "reached", flown.result.reason
    assert flown.events.count("did not hold") == 1
