"""Gather the margins of one climb into a verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from config.calibration import Calibration
from config.origins import jaw_misfit, origins, stale_grip
from config.pole import Pole
from config.presets import Origin
from config.robot import GRIPPERS, JOINTS, Robot
from config.scenario import Scenario
from controller.budget import Budget
from controller.grip_capacity import grip_capacity
from planning.model import RobotModel
from planning.motion import NoPlan
from planning.problem import Pace, Problem
from runtime.check import margins
from runtime.check.forecast import Forecast, forecast, glance
from runtime.check.margin import Margin, Verdict
from runtime.flight import problem_of

GRAVEST_FIRST = Verdict.NO, Verdict.MARGINAL, Verdict.YES
IDENTIFIED = "stall_torque_nm", "no_load_speed_deg_s", "stall_error_deg"  # for a joint, by `setup`


@dataclass(frozen=True)
class Assessment:
    margins: tuple[Margin, ...]  # tightest first
    forecast: Forecast | None  # None if there is no route
    assumed: tuple[str, ...]  # keys of a robot file
    notes: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        return self.margins[0].verdict

    def as_json(self, and_back: bool = False) -> dict[str, Any]:
        one_way_s = self.forecast.duration_s if self.forecast else 0.0
        round_trip_s = self.forecast.round_trip_s if self.forecast else 0.0
        return {
            "verdict": self.verdict.value,
            "duration_s": round(round_trip_s if and_back else one_way_s, 1),
            "one_way_s": round(one_way_s, 1),
            "round_trip_s": round(round_trip_s, 1),
            "margins": [
                {
                    "name": margin.name,
                    "have": round(float(margin.have), 3),
                    "need": round(float(margin.need), 3),
                    "unit": margin.unit,
                    "fix": margin.fix,
                    "verdict": margin.verdict.value,
                    "assumed": margin.assumed,
                }
                for margin in self.margins
            ],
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
    pole = scenario.pole
    problem = problem_of(robot, scenario, calibration)
    assumed = tuple(_assumed(robot, scenario, calibration))
    model = RobotModel.of(problem.robot, calibration)
    problem, bare = _with_its_gait(model.posed(problem), model, pace)
    found = [*margins.of_the_pole(problem, pole), margins.of_the_ground(problem)]
    whole = bare if isinstance(bare, NoPlan) else forecast(problem, model, pace)
    swings = whole if isinstance(whole, Forecast) and whole.moves else bare
    found += _of_the_robot(problem, pole, model, calibration, pace, swings)
    if isinstance(whole, Forecast):
        found += margins.of_the_route(problem, whole)
        found += margins.of_the_reserves(problem, pace, budget or Budget(robot.endurance), whole)
    elif isinstance(bare, Forecast):
        found.append(margins.of_no_route(problem, whole))
    foretold = whole if isinstance(whole, Forecast) else None
    notes = *_warnings(robot, scenario, calibration), *_notes(problem, foretold)
    return Assessment(_tightest_first(found), foretold, assumed, notes)


def flight_s(robot: Robot, scenario: Scenario, pace: Pace) -> float | None:
    """The check's `duration_s` for the robot as its file has it. None if it would not fly."""
    model = RobotModel.of(robot)
    problem = model.posed(problem_of(robot, scenario, Calibration()))
    found = forecast(problem, model, pace, and_back=False)
    return round(found.duration_s, 1) if isinstance(found, Forecast) else None


def refusal(problem: Problem, pole: Pole, calibration: Calibration, pace: Pace) -> str | None:
    """Why a climb must not set off, if it must not. It looks at no obstacle.

    The controller plans the route before it moves, and watches the heat and the pack as it goes.
    """
    model = RobotModel.of(problem.robot, calibration)
    problem, bare = _with_its_gait(model.posed(problem), model, pace)
    found = [*margins.of_the_pole(problem, pole), margins.of_the_ground(problem)]
    found += _of_the_robot(problem, pole, model, calibration, pace, bare)
    lacking = [str(each) for each in _tightest_first(found) if each.verdict == Verdict.NO]
    return "\n".join(["The check refuses this climb.", *lacking]) if lacking else None


def _with_its_gait(
    problem: Problem, model: RobotModel, pace: Pace
) -> tuple[Problem, Forecast | NoPlan]:
    """And its first moves. A robot whose test pulls cannot prove a flip inches along instead."""
    flipping = glance(problem, model, pace)
    if isinstance(flipping, NoPlan) or all(move.provable >= 1 for move in flipping.moves):
        return problem, flipping
    inching = replace(problem, may_flip=False)
    found = glance(inching, model, pace)
    return (inching, found) if isinstance(found, Forecast) else (problem, flipping)


def _of_the_robot(
    problem: Problem,
    pole: Pole,
    model: RobotModel,
    calibration: Calibration,
    pace: Pace,
    swings: Forecast | NoPlan,
) -> Iterator[Margin]:
    yield from margins.of_the_jaws(problem, pole, calibration)
    if isinstance(swings, NoPlan):
        yield margins.of_no_swing(problem, model, pace, swings)
        return
    yield from margins.of_the_joints(model, swings.moves)
    capacity = grip_capacity(problem, pole, calibration)
    yield from margins.of_the_grip(problem, pole, capacity, swings.moves)


def _tightest_first(found: Iterable[Margin]) -> tuple[Margin, ...]:
    return tuple(sorted(found, key=lambda each: (GRAVEST_FIRST.index(each.verdict), each.ratio)))


def _assumed(robot: Robot, scenario: Scenario, calibration: Calibration) -> Iterator[str]:
    """What the verdict rests on that was neither measured nor given by the user."""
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


def _warnings(robot: Robot, scenario: Scenario, calibration: Calibration) -> Iterator[str]:
    section = scenario.start_section
    if stale := stale_grip(robot, section, scenario.pole.material, calibration):
        yield stale
    if not calibration.has_sized_jaws and (misfit := jaw_misfit(robot, section, calibration)):
        yield misfit


def _notes(problem: Problem, whole: Forecast | None) -> Iterator[str]:
    if not problem.may_flip:
        yield "Its test pulls cannot prove a flip, so it will inch along, and can cross little."
    if whole and not whole.is_routed:
        yield "The route was planned only part of the way; beyond that, each obstacle fits."
    if whole and whole.back.moves and any(obstacle.speed for obstacle in problem.obstacles):
        yield "The way back was planned without the moving obstacles."
