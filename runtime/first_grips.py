"""Test both grips of a robot that has just been mounted, while the user's hand is under it."""

import math
from dataclasses import replace

from config.scenario import Scenario
from controller.links.loop import ticks
from controller.links.messages import Command
from controller.outcome import Ending
from runtime.assembly import assemble
from runtime.departure import first_header
from runtime.flight import problem_for
from runtime.log.inputs import InputRecorder
from runtime.session import Session


def prove_first_grips(session: Session, scenario: Scenario) -> str | None:
    """Returns what is wrong, if anything is. No jaw opens."""
    flight, backend = session.flight_on(scenario), session.backend
    problem = problem_for(flight, session.robot, backend, grip_margin=math.inf)
    standing = replace(problem, goal=problem.start.lower)
    header = first_header(flight, standing, backend, session.clock.now())
    inputs = InputRecorder(session.jobs, None)
    climber = assemble(header, inputs).climber
    climber.only_tests_grips = True
    command = Command()
    for _ in ticks(session.clock):
        command = climber.tick(session.link.exchange(command)).command
        inputs.take()
        if outcome := climber.outcome:
            return None if outcome.ending == Ending.REACHED else outcome.reason
    raise AssertionError("the beat never ends")
