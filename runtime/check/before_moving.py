"""The check that a flight makes before it sets off."""

import logging

from config.origins import jaw_misfit
from controller.jobs import Jobs
from runtime.check.assessment import refusal
from runtime.flight import Flight
from runtime.formats.header import LogHeader

CODE = "check-refused"


def refusal_of(flight: Flight, header: LogHeader, jobs: Jobs) -> str | None:
    """No check may keep a robot up, nor stop one that is on its way from taking hold again."""
    if not flight.checked or flight.resume or flight.comes_down or header.problem.direction < 0:
        return None
    misfit = jaw_misfit(flight.robot, header.scenario.start_section, header.calibration)
    if misfit and not header.calibration.has_sized_jaws:
        logging.getLogger("pcrobot").warning(misfit)
    climb = header.problem, header.scenario.pole, header.calibration, header.pace
    return jobs.submit(refusal, *climb).result()
