"""A scenario: the pole, where the robot starts, its goal, and what is in the way."""

import os
from itertools import combinations
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from config.calibration_store import real_calibration
from config.errors import InputError
from config.files import Name, Number, SettingError, Settings, load, rule
from config.materials import Friction
from config.pole import MAX_POLE_MM, Length, Pole, Section
from config.robot import Robot

MAX_OBSTACLES = 200
MAX_CORNERS = 200
MAX_PATCHES = 200
KINDS = "box", "collar", "bracket", "bolt", "hose-clamp", "cable-tie"
ENCIRCLING = "collar", "hose-clamp", "cable-tie"
BUNDLED = Path(__file__).with_name("scenarios")

Position = Annotated[Number, Field(ge=-MAX_POLE_MM, le=2 * MAX_POLE_MM)]
Point = tuple[float, float]
Corners = tuple[tuple[Position, Position], ...]
Polygon = Annotated[Corners, Field(min_length=3, max_length=MAX_CORNERS)]


class Start(Settings):
    g1_mm: Number  # where the gripper with the battery holds
    g2_mm: Number  # within gait.stride_mm of g1


class Goal(Settings):
    height_mm: Number  # met when both grippers are past it, up or down


class Obstacle(Settings):
    """A box or a polygon of [along, out] points, where it is at t = 0.

    A `collar` goes all the way round the pole, as far behind it as it reaches in front. A `kind`
    gives it its true shape in the simulator, within its box.
    """

    bottom_mm: Position | None = None
    height_mm: Length | None = None  # along the pole
    width_mm: Length | None = None  # out from its surface
    polygon_mm: Polygon | None = None
    speed_mm_s: Annotated[Number, Field(ge=-1000, le=1000)] = 0.0  # upward
    depth_mm: Length = 60.0  # across the plane of motion
    collar: bool = False
    kind: Name = "box"  # or collar, bracket, bolt, hose-clamp, cable-tie

    @rule
    def _has_one_shape(self) -> None:
        if self.kind not in KINDS:
            raise SettingError("kind", f"is {self.kind!r}; use one of {', '.join(KINDS)}.")
        if self.kind != "box" and self.polygon_mm is not None:
            raise SettingError("kind", "cannot go with polygon_mm; give a box, or leave it out.")
        for key in ("bottom_mm", "height_mm", "width_mm"):
            if self.polygon_mm is None and getattr(self, key) is None:
                raise SettingError(key, "is missing; add it, or give polygon_mm instead of a box.")
            if self.polygon_mm is not None and getattr(self, key) is not None:
                raise SettingError(key, "cannot go with polygon_mm; give a box or a polygon.")
        if self.polygon_mm is not None and not _is_simple(self.outline_mm):
            raise SettingError(
                "polygon_mm", "crosses itself or has no area; list its corners in order around it."
            )

    @property
    def encircles(self) -> bool:
        return self.collar or self.kind in ENCIRCLING

    @property
    def outline_mm(self) -> tuple[Point, ...]:
        """Its corners in order, none repeated."""
        if corners := self.polygon_mm:
            return tuple(a for a, b in _edges(corners) if a != b)
        assert self.bottom_mm is not None and self.height_mm and self.width_mm
        low, high = self.bottom_mm, self.bottom_mm + self.height_mm
        return (low, 0.0), (low, self.width_mm), (high, self.width_mm), (high, 0.0)

    def moved(self, up_mm: float) -> Self:
        if self.bottom_mm is not None:
            return self.replaced(bottom_mm=self.bottom_mm + up_mm)
        corners = tuple((along + up_mm, out) for along, out in self.outline_mm)
        return self.replaced(polygon_mm=corners)


class Patch(Settings):
    """A stretch of the pole with a friction of its own, of which only the simulator knows."""

    bottom_mm: Position
    height_mm: Length
    friction: Friction


class Mark(Settings):
    """A band of paint or tape round the pole. It is flat, and only the simulated camera has it."""

    bottom_mm: Position
    height_mm: Length


class Scenario(Settings):
    """One climb. Positions are along the pole from its foot."""

    pole: Pole
    start: Start
    goal: Goal
    obstacles: tuple[Obstacle, ...] = Field(default=(), alias="obstacle", max_length=MAX_OBSTACLES)
    patches: tuple[Patch, ...] = Field(default=(), alias="patch", max_length=MAX_PATCHES)
    marks: tuple[Mark, ...] = Field(default=(), alias="mark", max_length=MAX_PATCHES)

    @rule
    def _is_on_the_pole(self) -> None:
        length = self.pole.length_mm
        for table in ("start", "goal"):
            for key, place in getattr(self, table):
                if not 0 <= place <= length:
                    complaint = f"is {place:g}, off the pole; use 0 to {length:g}."
                    raise SettingError(f"{table}.{key}", complaint)

    @property
    def start_section(self) -> Section:
        return self.pole.section_at(self.start.g1_mm)


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def find_scenario(name: str | Path) -> Path:
    """The file that a path or a bundled name stands for."""
    path = Path(name)
    if str(name).lower() in bundled_names() and not os.path.isfile(path):
        return BUNDLED / f"{str(name).lower()}.toml"
    if not os.path.exists(path):  # Path.exists raises an error for a name that is too long
        names = ", ".join(bundled_names())
        raise InputError(f"{name}: no such file; give a scenario's path or one of {names}.")
    return path


def load_scenario(name: str | Path, robot: Robot) -> Scenario:
    """Read a scenario and check that it suits `robot`."""
    path = find_scenario(name)
    scenario = load(Scenario, path)
    check_suits(scenario, robot, path)
    return scenario


def check_suits(scenario: Scenario, robot: Robot, source: object) -> None:
    """Refuse a material that the robot has no figures for, or a pole or start it cannot hold."""
    material = scenario.pole.material
    # One with only a friction may have been measured in the simulator, which is not yet open.
    if material not in robot.grip_margin_n | robot.friction | real_calibration().grip_margin_n:
        raise InputError(f"{source}: pole.material is {material!r}; {robot.advise_on(material)}")
    check_mountable(scenario, robot, source)


def check_mountable(scenario: Scenario, robot: Robot, source: object) -> None:
    """Refuse a pole or start that the robot cannot hold. A new material is measured once on it."""
    check_jaws_fit(scenario, robot, source)
    shortest, longest = robot.gait.stride_mm
    stride = abs(scenario.start.g2_mm - scenario.start.g1_mm)
    if not shortest - 1e-6 <= stride <= longest + 1e-6:
        raise InputError(
            f"{source}: start.g1_mm and start.g2_mm are {stride:g} mm apart; "
            f"put them {shortest:g} to {longest:g} mm apart."
        )


def check_jaws_fit(scenario: Scenario, robot: Robot, source: object) -> None:
    """Refuse a pole that is too thick or too thin for the jaws, between the start and the goal."""
    pole, start = scenario.pole, scenario.start
    for height in (start.g1_mm, start.g2_mm, scenario.goal.height_mm):
        where = "" if pole.top_diameter_mm is None else f" at a height of {height:g} mm"
        robot.check_holds(pole.section_at(height), source, where)


def _edges(corners: tuple[Point, ...]) -> list[tuple[Point, Point]]:
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def _is_simple(corners: tuple[Point, ...]) -> bool:
    def turn(a: Point, b: Point, c: Point) -> float:
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    edges = _edges(corners)
    has_area = abs(sum(turn(corners[0], a, b) for a, b in edges)) > 1e-9
    return has_area and not any(
        turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0
        for (a, b), (c, d) in combinations(edges, 2)
    )
