"""Plans and ticks cost simulated time, by their counted work and the build's computer."""

import pytest

from native import work
from simulation.build import with_hidden_flaws


def test_a_slower_computer_waits_longer_for_its_plan_and_a_seed_repeats(climb):
    def waited_s(computer):
        flown = climb(build=with_hidden_flaws(host={"computer": computer}))
        assert flown.result.outcome == "reached"
        return next(report.state.time_s for report in flown.reports if report.command.rows)

    quick, slow, again = map(waited_s, ("pi5", "pi4", "pi5"))
    assert quick == again and slow > quick + 0.2


def test_work_inside_a_tick_makes_the_next_one_late(climb):
    late_s = []

    def burden(session, climber, tick):
        late_s.append(tick.late_s)
        if len(late_s) == 5:
            climber.budget.spend = lambda *_: work.count(0.02)
        if len(late_s) == 6:
            session.stop("that is enough")

    climb(each_tick=burden)
    assert max(late_s[:6]) < 1e-9 and late_s[6] == pytest.approx(0.014, abs=0.002)
