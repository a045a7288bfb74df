"""Everything the camera can see: the pole, its fittings, the robot and the surroundings."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from config.pole import Pole
from config.robot import Robot
from config.scenario import Mark, Obstacle, Scenario
from simulation.camera import finishes, textures
from simulation.camera.finishes import Finish
from simulation.camera.mesh import Array, Prism, rectangle
from simulation.camera.surroundings import SCENERIES, Surroundings, clutter
from simulation.fittings import ALONG_POLE, solids_of
from simulation.model import HALF_THICKNESS_M

ROUND_POLE_SIDES = 32
VICE_M = 1.2, 0.1, 0.0  # where it stands in the room, clear of the clutter
MARK_SWELL = 1.005  # so that a mark is drawn in front of the pole
SKIN_MM = 4096  # after which the pole's look repeats
OWN_COLOUR = 0.4  # the share of fittings that have the pole's finish
PAPERED = 0.25  # the share of poles that are wrapped in a photograph, among clutter
BLACK, GREY, POLE = range(3)  # the first finishes


@dataclass(frozen=True, eq=False)
class Scenery:
    """The textures of `solids`, which cast shadows, and of `marks` are `finishes`."""

    solids: list[Prism]
    marks: list[Prism]
    finishes: list[Finish]
    surroundings: Surroundings
    toward_sun: Array
    dapple: textures.Shades
    reflected: textures.Shades  # the light from each direction, as dull metal shows it


def build_scenery(robot: Robot, scenario: Scenario | None, kind: str, rng: Generator) -> Scenery:
    """The scenario in a scenery of that `kind`. With none, the robot is on a bench."""
    looks = [finishes.papered(textures.paint(rng, [grey] * 3)) for grey in (45, 170)]
    solids, marks = _robot(robot), []
    if scenario:
        pole = scenario.pole
        around = SCENERIES[kind](rng, pole.length_mm / 1e3)
        looks += _finishes(rng, pole, kind == "clutter")
        solids.append(_stretch(pole, 0, pole.length_mm, POLE))
        for obstacle in scenario.obstacles:
            own = rng.random() < OWN_COLOUR
            look = POLE if own else int(rng.integers(len(looks)))
            solids += _obstacle(obstacle, pole, look)
        tapes = [len(looks) + number % 4 for number in range(len(scenario.marks))]
        looks += [finishes.tape(rng) for _ in set(tapes)]
        marks = [_mark(*each, pole) for each in zip(scenario.marks, tapes, strict=True)]
    else:
        around = _bench(robot, rng)
    sun = rng.normal((0.5, 0.4, 0), 0.8)
    sun[0] = abs(sun[0])
    skyward = np.linspace(0.35, 1.65, 32, dtype=np.float32)[:, None]
    reflected = skyward * np.exp(0.4 * textures.mottle(rng, 7, 5, (32, 32))[..., 0])
    light = sun / np.linalg.norm(sun), textures.dapple(rng), reflected
    return Scenery(solids, marks, looks, around, *light)


def _finishes(rng: Generator, pole: Pole, cluttered: bool) -> list[Finish]:
    """The pole's, and then some for its fittings."""
    looks = [finishes.weathered(rng, pole.material, SKIN_MM)]
    if not cluttered:
        return looks + [finishes.bare(rng, m) for m in rng.choice(finishes.MATERIALS, 4)]
    if rng.random() < PAPERED:
        looks = [finishes.papered(textures.photograph(rng))]
    return looks + [finishes.papered(textures.anything(rng)) for _ in range(4)]


def _bench(robot: Robot, rng: Generator) -> Surroundings:
    """The user is asked to put things with plenty of detail in view.

    The vice is at the origin, and holds a gripper at its seated heading, which is then up.
    """
    up = np.radians(robot.gait.tilt_deg - 90)
    frame = np.eye(4)
    frame[:2, :2] = [[np.cos(up), -np.sin(up)], [np.sin(up), np.cos(up)]]
    frame[:3, 3] = -frame[:3, :3] @ VICE_M
    room = clutter(rng, 2.0)
    room.pictures[1::3] = [textures.photograph(rng) for _ in room.pictures[1::3]]
    prisms = [replace(prism, frame=frame @ prism.frame) for prism in room.prisms]
    return replace(room, prisms=prisms)


def _robot(robot: Robot) -> list[Prism]:
    span = -HALF_THICKNESS_M, HALF_THICKNESS_M
    return [
        Prism(rectangle(*part) / 1e3, span, GREY if name == "bar" else BLACK, body=index)
        for index, body in enumerate(robot.bodies)
        for name, part in body.parts.items()
    ]


def _stretch(pole: Pole, low_mm: float, high_mm: float, finish: int) -> Prism:
    """A tapered pole's face is straight, and the rest of it draws in toward that."""
    across, depth = np.divide(pole.size_at(low_mm), 1e3)
    outline = rectangle(-depth, 0, -across / 2, across / 2)[[1, 2, 3, 0]]
    if pole.diameter_mm:
        turn = np.linspace(0, 2 * np.pi, ROUND_POLE_SIDES, endpoint=False)
        outline = np.column_stack([np.cos(turn) - 1, np.sin(turn)]) * depth / 2
    taper = pole.size_at(high_mm)[1] / 1e3 / depth
    span = low_mm / 1e3, high_mm / 1e3
    return Prism(outline, span, finish, frame=ALONG_POLE, taper=taper)


def _mark(mark: Mark, finish: int, pole: Pole) -> Prism:
    band = _stretch(pole, mark.bottom_mm, mark.bottom_mm + mark.height_mm, finish)
    middle = band.outline.mean(axis=0)
    return replace(band, outline=middle + MARK_SWELL * (band.outline - middle))


def _obstacle(obstacle: Obstacle, pole: Pole, finish: int) -> list[Prism]:
    speed = obstacle.speed_mm_s / 1e3
    if obstacle.kind != "box":
        return [
            Prism(solid.outline, solid.span, finish, frame=solid.frame, speed=speed)
            for solid in solids_of(obstacle, pole)
        ]
    outline, half = np.array(obstacle.outline_mm) / 1e3, obstacle.depth_mm / 2e3
    across, depth = np.divide(pole.size_at(outline[:, 0].min() * 1e3), 1e3)
    outlines = [outline]
    if obstacle.collar:
        along, half = outline[:, 0], across / 2 + outline[:, 1].max()
        outlines += outline * (1, -1) - (0, depth), rectangle(along.min(), along.max(), -depth, 0)
    return [Prism(each, (-half, half), finish, speed=speed) for each in outlines]
