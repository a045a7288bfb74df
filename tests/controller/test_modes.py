"""The tables of modes and responses."""

import runpy
from itertools import pairwise
from pathlib import Path

import pytest

from controller.faults import FaultCode, Response
from controller.gait import Gait
from controller.modes import TRANSITIONS, Event, Mode

DOCS = Path(__file__).parents[2] / "docs"
EVENTS = {Response.PAUSE: Event.PAUSE, Response.HOLD: Event.HOLD}


@pytest.mark.parametrize("mode", Mode)
def test_every_fault_has_a_response_that_the_mode_can_make(mode):
    for code in FaultCode:
        response = code.responses[mode]
        if response != Response.CONTINUE:
            event = EVENTS.get(response, Event.RETREAT)
            assert (mode, event) in TRANSITIONS, code


def test_releasing_is_reached_only_by_way_of_proving():
    assert {mode for (mode, _), to in TRANSITIONS.items() if to == Mode.RELEASING} == {Mode.PROVING}


def test_a_gripper_stays_shut_while_the_other_is_unproven(climb, monkeypatch):
    monkeypatch.setattr(Gait, "prove", lambda *_: iter(()))
    flown = climb()
    assert (flown.result.outcome, flown.result.code) == ("held", "holder-unproven")
    assert min(min(report.jaws) for report in flown.reports) > 0.96


@pytest.mark.thorough
def test_a_pause_returns_to_the_mode_that_it_interrupted(climb):
    modes = [
        report.mode
        for report in climb("paper-single-step", "serial-noise@1.6", link="serial").reports
    ]
    changes = [after for before, after in pairwise(modes) if before != after]
    pause = changes.index(Mode.PAUSED)
    assert changes[pause - 1] == changes[pause + 1]
    assert changes[-3:] == [Mode.LANDING, Mode.PLANNING, Mode.IDLE]


def test_the_manuals_page_is_made_from_the_tables():
    page = runpy.run_path(str(DOCS / "modes_page.py"))["page"]()
    assert (DOCS / "modes.md").read_text(encoding="utf-8") == page, "run docs/modes_page.py"
