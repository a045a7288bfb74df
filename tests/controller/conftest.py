from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import pytest

from config.scenario import load_scenario
from pcrobot.climbing import Setup, run_climb
from planning.problem import Pace


@dataclass
class Flown:
    result: object = None
    world: object = None
    reports: list = field(default_factory=list)

    @property
    def events(self):
        return "\n".join(event for report in self.reports for event in report.events)

    def middle_of(self, phase, move=0):
        """When that move is part of the way through that phase."""
        spans = []
        for before, report in zip(self.reports, self.reports[1:], strict=False):
            if report.phase == phase:
                if before.phase != phase:
                    spans.append([])
                spans[-1].append(report.state.time_s)
        return spans[move][0 if phase == "clamp" else len(spans[move]) // 2]


@pytest.fixture(scope="session")
def climb(robot):
    """A climb by a known map, in physics. `each_tick(rig, climber, tick)` may meddle with it."""

    def run(name="paper-single-step", *faults, each_tick=None, **changes):
        flown = Flown()

        def attach(rig, climber, _):
            def watch(tick):
                flown.reports.append(tick.report)
                if each_tick:
                    each_tick(rig, climber, tick)

            flown.world = rig.simulation.world
            return nullcontext(watch)

        setup = Setup(robot, load_scenario(name, robot), True, pace=Pace.FAST, known_map=True)
        flown.result = run_climb(replace(setup, faults=faults, **changes), [attach])
        return flown

    return run
