"""The keeper of a real robot, whose descents are stood in for, and the clock that it goes by."""

from types import SimpleNamespace

import pytest

from controller.budget import Budget
from runtime import checkpoints, keeper
from runtime.resuming import Earlier
from runtime.signals import StopRequest
from tests.striking import in_the_air


@pytest.fixture
def keep(world, monkeypatch):
    """Returns how often it tried to come down in the time of six warnings, and the last one."""
    world.killed(in_the_air)
    Earlier.on_pole(world.folder).amended(world.folder, hold_s=0.0)
    monkeypatch.setattr(keeper, "real_folder", lambda: world.folder)
    for pause in ("LOOK_S", "RETRY_S", "WARNING_S"):
        monkeypatch.setattr(keeper, pause, 0.0)

    def run(code="grip-failed", armed=True):
        stop, attempts, warnings = StopRequest(), [], []
        held = SimpleNamespace(outcome="held", reason="it held", code=code, armed=armed)

        def warn(words):
            warnings.append(words)
            if len(warnings) == 6:
                stop("enough")

        monkeypatch.setattr(keeper, "broadcast", warn)
        keeper.keep(world.folder, lambda: attempts.append(1) or held, stop, print)
        assert stop.reason, "nothing else may end its watch"
        return len(attempts), warnings[-1]

    return run


def test_it_tries_again_unless_a_person_stopped_it_and_then_goes_on_warning(keep):
    assert keep()[0] == keeper.ATTEMPTS
    assert keep(code="button")[0] == 1
    assert keep(armed=False)[0] == 6  # a cable may yet be plugged back in


def test_it_warns_at_the_foot_and_of_a_damaged_record(keep, world):
    Earlier.on_pole(world.folder).amended(world.folder, is_down=True)
    attempts, warning = keep()
    assert attempts == 0 and "unmount it now" in warning
    checkpoints.forget(world.folder)
    (world.folder / checkpoints.SLOTS[0]).write_text("junk")
    attempts, warning = keep()
    assert attempts == 0 and "place is unknown" in warning


def test_a_reading_that_no_pack_gives_leaves_the_clock_to_count(robot):
    budget = Budget(robot.endurance)
    budget.spend(0.0, (True, True), 2 * 3.57)
    assert budget.battery_s == pytest.approx(0.1 * robot.endurance.battery_s, rel=0.03)
    left_s = budget.battery_s
    for volts in (13.2, 0.001):
        budget.spend(50, (True, True), volts)
    assert budget.battery_s == pytest.approx(left_s - 100)


def test_no_climb_sets_off_on_such_a_reading_but_it_keeps_no_robot_up(world):
    refused = world.climb("--fault", "battery-misread@0")
    assert refused.exit_code == 1 and "reads 13.2 V" in refused.json["reason"]
    assert world.climb("--and-back", "--fault", "battery-misread@1").json["outcome"] == "reached"
