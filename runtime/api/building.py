"""Robots, poles and scenarios built in code, with the keys and the checks of their files."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from config.errors import InputError
from config.files import MAX_DEPTH, Table, cleaned, overlay, read_versioned, unversioned, validate
from config.parts import BODIES
from config.pole import Pole
from config.robot import Robot, load_robot, robot_with
from config.scenario import Obstacle, Scenario, check_suits, find_scenario, load_scenario
from planning.problem import Problem
from runtime.api.arguments import File, checking_keywords, path, wrong
from runtime.flight import check_start

Keys = Mapping[str, Any]
RobotLike = Robot | Keys | File | None
ScenarioLike = Scenario | Keys | File


@checking_keywords
def make_robot(
    file: File | None = None,
    *,
    links_mm: Sequence[float] | None = None,
    masses_kg: Sequence[float] | None = None,
    servo: str | Keys | None = None,
    **tables: Any,
) -> Robot:
    """The default robot, or that of a robot file, with changes.

    `links_mm` are the lengths of a1, a2 and a3, and `masses_kg` the masses of g1, a1, a2, a3 and
    g2. `servo` is a model's name, or the `[servo]` table. Any other keyword is a table of the robot
    file, as in `gait={"clearance_mm": 6}`.
    """
    given = {"links_mm": links_mm, "masses_kg": masses_kg, "servo": servo}
    base = {} if file is None else read_versioned(path("file", file))
    return _robot_from(given | tables, base)


@checking_keywords
def make_pole(material: str = "wood", length_mm: float = 3000, **keys: Any) -> Pole:
    """Give `diameter_mm` or `section_mm`, and any other key of a scenario's `[pole]`."""
    given = {"material": material, "length_mm": length_mm, **keys}
    return validate(Pole, table_of(given, "pole"), "pole")


@checking_keywords
def make_obstacle(**keys: Any) -> Obstacle:
    """By the keys of an `[[obstacle]]`, such as `bottom_mm`, `height_mm` and `width_mm`."""
    return validate(Obstacle, table_of(keys, "obstacle"), "obstacle")


@checking_keywords
def make_scenario(
    pole: Pole | Keys,
    goal_mm: float,
    *,
    start_mm: Sequence[float] = (300, 500),
    obstacles: Sequence[Obstacle | Keys] = (),
    patches: Sequence[Keys] = (),
    marks: Sequence[Keys] = (),
) -> Scenario:
    """A climb from grips at `start_mm`, which are g1's and g2's, until both are past `goal_mm`."""
    g1_mm, g2_mm = _several("start_mm", _plain(start_mm, "scenario"), ("g1", "g2"))
    tables = {
        "pole": pole,
        "start": {"g1_mm": g1_mm, "g2_mm": g2_mm},
        "goal": {"height_mm": goal_mm},
        "obstacle": obstacles,
        "patch": patches,
        "mark": marks,
    }
    return validate(Scenario, table_of(tables, "scenario"), "scenario")


def as_robot(robot: object) -> Robot:
    if robot is None:
        return load_robot()
    if isinstance(robot, Robot):  # a copy with changes has not been checked
        return validate(Robot, table_of(robot, "robot"), "robot")
    if isinstance(robot, Mapping):
        return _robot_from(robot, {})
    return load_robot(path("robot", robot, "give a path, a dictionary or make_robot(...)"))


def as_climb(scenario: object, robot: object) -> tuple[Robot, Scenario]:
    """Both, checked against each other. A start that the robot could not be in is refused."""
    built, source = as_robot(robot), "scenario"
    if isinstance(scenario, Scenario | Mapping):
        course = validate(Scenario, unversioned(table_of(scenario, source), source), source)
        check_suits(course, built, source)
    else:
        fix = "give a bundled name, a path, a dictionary or make_scenario(...)"
        source = os.fspath(find_scenario(path("scenario", scenario, fix)))
        course = load_scenario(source, built)
    # Standing asks nothing of the grip margin, which the robot's calibration may yet supply.
    check_start(Problem.from_scenario(built, course, grip_margin=math.inf), source)
    return built, course


def table_of(value: object, source: str) -> Table:
    """As it would have been read from a file. A key whose value is None is left out."""
    return dict(cleaned(_plain(value, source), source))


def _plain(value: object, source: str, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise InputError(f"{source}: it is nested over the limit of {MAX_DEPTH} levels.")
    if isinstance(value, BaseModel):
        value = value.model_dump(by_alias=True, warnings=False)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        given = {str(key): item for key, item in value.items() if item is not None}
        return {key: _plain(item, source, depth + 1) for key, item in given.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, source, depth + 1) for item in value]
    return value


def _robot_from(given: Keys, base: Table) -> Robot:
    changes = unversioned(table_of(given, "robot"), "robot")
    if isinstance(changes.get("servo"), str):
        changes["servo"] = {"model": changes["servo"]}
    bodies = overlay(_by_name(base.get("body", [])), _by_name(changes.pop("body", [])))
    for keyword, key, names in (
        ("links_mm", "length_mm", BODIES[1:4]),
        ("masses_kg", "mass_kg", BODIES),
    ):
        if keyword in changes:
            values = _several(keyword, changes.pop(keyword), names)
            bodies = overlay(bodies, {n: {key: v} for n, v in zip(names, values, strict=True)})
    listed = [body | {"name": name} for name, body in bodies.items()]
    return robot_with(overlay(base, changes) | {"body": listed}, "robot")


def _by_name(bodies: Any) -> Table:
    """From a list, as the file has it, or from a dictionary by name."""
    tables = list(bodies.values()) if isinstance(bodies, dict) else bodies
    if isinstance(tables, list) and all(isinstance(each, dict) for each in tables):
        if isinstance(bodies, dict):
            return bodies
        named = {str(each.get("name", "")).strip().lower(): each for each in tables}
        if len(named) == len(tables):
            return named
    raise wrong("body", bodies, 'give each body once, as in {"a2": {"mass_kg": 0.3}}')


def _several(name: str, values: object, of: Sequence[str]) -> list[Any]:
    if not isinstance(values, list) or len(values) != len(of):
        raise wrong(name, values, f"give {len(of)} numbers, for {', '.join(of)}")
    return values
