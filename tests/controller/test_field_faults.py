"""A noisy button, a misread pack and a late computer, struck in each mode and on both links."""

import itertools

import pytest

from config.scenario import Goal, load_scenario
from controller.links.messages import TICK_S
from controller.modes import Mode
from tests.striking import LATER, striking
from tests.thorough import sampled

MODES = Mode.CHECKING, Mode.PLANNING, Mode.PROVING, Mode.RELEASING, Mode.SWINGING, Mode.LANDING
CASES = itertools.product(
    ("button-noise", "battery-misread", "host-stall"), MODES, ("i2c", "serial")
)
QUICK = (
    ("button-noise", Mode.SWINGING, "serial"),
    ("battery-misread", Mode.PROVING, "i2c"),
    ("host-stall", Mode.SWINGING, "i2c"),
)


@pytest.fixture(scope="module")
def short(robot):
    bare = load_scenario("free-climb", robot)
    return bare.model_copy(update={"goal": Goal(height_mm=bare.start.g2_mm + 100)})


def assert_sound(flown):
    assert flown.result.outcome == "reached", flown.result.reason
    assert flown.result.truth.unproved_releases == 0
    for blame in ("not following", "weak", "jammed", "IMU", "slipping", "did not hold"):
        assert blame not in flown.events, flown.events


@pytest.mark.parametrize(("kind", "mode", "link"), sampled(CASES, *QUICK))
def test_the_climb_goes_on_and_no_sound_part_is_blamed(climb, short, kind, mode, link):
    strike = striking(lambda _, report: report.mode == mode)
    flown = climb(
        "free-climb",
        f"{kind}@{LATER}",
        scenario=short,
        link=link,
        each_tick=lambda session, _, tick: strike(session, tick),
    )
    if (kind, mode) == ("battery-misread", Mode.CHECKING):
        assert not flown.result.armed and "as no pack can" in flown.result.reason
        return
    assert_sound(flown)
    assert ("computer is running late" in flown.events) == (kind == "host-stall")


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
