"""Gather the margins of one climb into a verdict."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from config.calibration import Calibration
from config.origins import jaw_misfit, origins, stale_grip
from config.pole import Pole
from config.presets import Origin
from config.robot import GRIPPERS, JOINTS, Robot
from config.scenario import Scenario
from controller.budget import Budget
from controller.checkpoint import Orders, home_of
from controller.jobs import Jobs
from planning.belief import Belief
from planning.model import RobotModel
from planning.motion import NoPlan
from planning.planner import start_of
from planning.problem import Pace, Problem
from planning.rehearsal import Way, rehearse
from runtime.check import margins
from runtime.check.margins import Margin, Verdict
from runtime.flight import Flight, problem_of
from runtime.formats.header import LogHeader

REFUSED = "check-refused"  # the `code` of a result
IDENTIFIED = "stall_torque_nm", "no_load_speed_deg_s", "stall_error_deg"  # for a joint, by `setup`
STARTING_S = 0.4  # for the pre-arm checks and the first plan


@dataclass(frozen=True)
class Assessment:
    margins: tuple[Margin, ...]  # tightest first
    one_way_s: float  # 0 if there is no route
    round_trip_s: float
    assumed: tuple[str, ...]  # keys of a robot file
    notes: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        return self.margins[0].verdict

    def as_json(self, and_back: bool = False) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "duration_s": round(self.round_trip_s if and_back else self.one_way_s, 1),
            "one_way_s": round(self.one_way_s, 1),
            "round_trip_s": round(self.round_trip_s, 1),
            "margins": [margin.as_json() for margin in self.margins],
            "assumed": list(self.assumed),
            "notes": list(self.notes),
        }


def assess_scenario(
    robot: Robot,
    scenario: Scenario,
    calibration: Calibration,
    pace: Pace,
    budget: Budget | None = None,
) -> Assessment:
    """The whole climb, and the way back. With no `budget`, the jaws are cold and the pack full."""
    pole, section = scenario.pole, scenario.start_section
    problem = problem_of(robot, scenario, calibration)
    belief, orders = _as_mounted(problem, pole, calibration, pace)
    found = _before_any_route(belief, pole, calibration)
    notes = [stale_grip(robot, section, pole.material, calibration)]
    out, back = Way(), Way()
    if all(each.verdict != Verdict.NO for each in found):
        ways = rehearse(belief, orders.way_home if problem.direction > 0 else None)
        if isinstance(ways, NoPlan):
            found.append(margins.of_no_route(problem, ways))
        else:
            out, back = ways
            found += margins.of_the_route(belief, out.actions + back.actions)
            found += margins.of_the_reserves(orders, budget or Budget(robot.endurance), out, back)
            notes += _notes(problem, out, back)
    one_way_s = out.seconds and STARTING_S + out.seconds
    assumed = tuple(_assumed(robot, scenario, calibration))
    times = one_way_s, one_way_s + back.seconds
    return Assessment(_tightest_first(found), *times, assumed, tuple(filter(None, notes)))


def flight_s(robot: Robot, scenario: Scenario, pace: Pace) -> float | None:
    """The check's `duration_s` for the robot as its file has it. None if it would not fly."""
    problem = problem_of(robot, scenario, Calibration())
    ways = rehearse(_as_mounted(problem, scenario.pole, Calibration(), pace)[0], None)
    return None if isinstance(ways, NoPlan) else round(STARTING_S + ways[0].seconds, 1)


def refusal_of(flight: Flight, header: LogHeader, jobs: Jobs) -> str | None:
    """No check may keep a robot up, nor stop one that is on its way from taking hold again."""
    if not flight.checked or flight.resume or flight.comes_down or header.problem.direction < 0:
        return None
    misfit = jaw_misfit(flight.robot, header.scenario.start_section, header.calibration)
    if misfit and not header.calibration.has_sized_jaws:
        logging.getLogger("pcrobot").warning(misfit)
    climb = header.problem, header.scenario.pole, header.calibration, header.pace
    return jobs.submit(refusal, *climb).result()


def refusal(problem: Problem, pole: Pole, calibration: Calibration, pace: Pace) -> str | None:
    """Why a climb must not set off, if it must not. It looks at no obstacle.

    The controller plans the route before it moves, and watches the heat and the pack as it goes.
    """
    found = _before_any_route(_as_mounted(problem, pole, calibration, pace)[0], pole, calibration)
    lacking = [str(each) for each in _tightest_first(found) if each.verdict == Verdict.NO]
    return "\n".join(["The check refuses this climb.", *lacking]) if lacking else None


def _as_mounted(
    problem: Problem, pole: Pole, calibration: Calibration, pace: Pace
) -> tuple[Belief, Orders]:
    """What the robot will believe at the foot, once it has measured the pole's lean."""
    model = RobotModel.of(problem.robot, calibration, pole, problem.start.middle)
    model = model.leaning(*map(math.radians, pole.lean_deg))
    orders = Orders(problem, pace, and_back=True, home=home_of(problem), surveyed=True)
    start = start_of(model.posed(problem))
    return Belief(problem, pace, model, start, orders.odometry_from(None)), orders


def _before_any_route(belief: Belief, pole: Pole, calibration: Calibration) -> list[Margin]:
    problem = belief.problem
    found = [*margins.of_the_pole(belief, pole), margins.of_the_ground(belief)]
    sections = (pole.section_at(at * 1e3) for at in (problem.start.lower, problem.goal))
    misfits = (jaw_misfit(problem.robot, section, calibration) for section in sections)
    if fix := next(filter(None, misfits), None):
        hopeless = float(calibration.has_sized_jaws)
        found.append(Margin("jaw calibration", 0, 1, "for this pole", fix, hopeless=hopeless))
    return found + list(margins.of_the_robot(belief, pole))


def _tightest_first(found: Iterable[Margin]) -> tuple[Margin, ...]:
    return tuple(sorted(found, key=lambda each: (list(Verdict).index(each.verdict), each.ratio)))


def _assumed(robot: Robot, scenario: Scenario, calibration: Calibration) -> Iterator[str]:
    """The figures behind the verdict that were neither measured nor given."""
    material = scenario.pole.material
    unmeasured = [name for name in JOINTS if name not in calibration.dynamics]
    used = [f"servo.{name}.{key}" for name in unmeasured for key in IDENTIFIED]
    used += [f"servo.{name}.stall_torque_nm" for name in GRIPPERS]
    used += [f"grip_margin_n.{material}", f"friction.{material}"]
    figures = origins(robot, scenario.start_section, material, calibration)
    for key in used:
        if key in figures and figures[key].origin not in (Origin.MEASURED, Origin.GIVEN):
            yield key
    if calibration.mass_kg is None:
        yield "body.mass_kg"
    yield from ("endurance.battery_s", "endurance.jaw_squeeze_s")


def _notes(problem: Problem, out: Way, back: Way) -> Iterator[str]:
    if len(out.actions) > 2 and not any(action.is_flip for action in out.actions):
        yield "Its test pulls cannot prove a flip, so it will inch along, and can cross little."
    if out.scale > 1:
        yield "The route was planned only part of the way."
    if back.actions and any(obstacle.speed for obstacle in problem.obstacles):
        yield "The way back was planned without the moving obstacles."
