"""The robot among obstacles, in the form that the compiled loops measure."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from planning import convex
from planning.grip import UNLIMITED, GripLimits
from planning.kernels.layout import MAX_CORNERS, PIECE, POSE
from planning.kernels.library import call
from planning.mechanism import Mechanism
from planning.problem import Obstacle, Problem

SIGHT = 0.05  # larger gaps are reported as this
CLEARANCE = 0.003  # the search is tuned to this; a robot that asks for more sees larger obstacles
CEILING = -2  # the owner of the piece that stands for the problem's ceiling
FLOOR = -3
SLAB_REACH = 2.0  # each way from the pole, of the ceiling and the floor
SOLID = 1e-4  # the least gap to the pole or between parts that counts as not touching


@dataclass(frozen=True, eq=False)
class Scene:
    mechanism: Mechanism
    clearance: float = 0.0  # the least gap allowed to a piece, beyond its margin
    pieces: np.ndarray = field(default_factory=lambda: np.zeros(0, PIECE))
    padding: float = 0.0  # the rest of the robot's clearance, which is counted in the margins
    grip: GripLimits = UNLIMITED

    @classmethod
    def of(cls, problem: Problem) -> Self:
        found = [np.zeros(0, PIECE)]
        for index, obstacle in enumerate(problem.obstacles):
            found.append(_pieces(obstacle, index, problem.pole_depth))
        slabs = (
            (CEILING, problem.ceiling, 10.0, 0.0, -problem.clearance),
            (FLOOR, problem.floor, -10.0, math.tan(problem.lean), 0.0),  # the ground is level
        )
        for owner, face, depth, slope, margin in slabs:
            if math.isfinite(face):
                edge = [(face + slope * y, y) for y in (-SLAB_REACH, SLAB_REACH)]
                slab = convex.hull(edge + [(face + depth, y) for _, y in edge])
                found.append(_pieces(Obstacle(slab, margin=margin), owner, 0.0))
        pieces, padding = np.concatenate(found), max(0.0, problem.clearance - CLEARANCE)
        pieces["margin"] += padding
        return cls(Mechanism.of(problem), problem.clearance - padding, pieces, padding)

    def only(self, chosen: ArrayLike) -> Self:
        """The scene with only the pieces picked by a mask."""
        return replace(self, pieces=self.pieces[np.asarray(chosen, bool)])

    def near(self, low: float, high: float, begin: float, end: float) -> Self:
        """The scene with only what a robot holding between `low` and `high` could meet."""
        pieces = self.pieces
        travel = np.multiply.outer(pieces["speed"], (begin, end))
        reach = self.mechanism.length + SIGHT + pieces["margin"]
        above = pieces["bottom"] + travel.min(axis=1) - reach > high
        return self.only(~above & (pieces["top"] + travel.max(axis=1) + reach >= low))

    def survey(
        self,
        angles: ArrayLike,
        holder: int,
        holder_at: ArrayLike,
        time: ArrayLike = 0.0,
        rates: tuple[ArrayLike, ArrayLike] = (0.0, 0.0),
        *,
        apart: tuple[int, ...] = (1, 2, 3, 4),
        bodies: int = 0b11111,
        sight: tuple[float, float, float] = (SIGHT, SIGHT, SIGHT),
    ) -> np.ndarray:
        """`layout.POSE` records for angles (..., 4); the other arguments broadcast with them."""
        shape = np.broadcast(np.asarray(angles)[..., 0], holder_at, time).shape
        poses = np.empty(shape, POSE)
        for order, values in enumerate((angles, *rates)):
            poses["state"][..., order, :] = values
        poses["holder_at"], poses["time"] = holder_at, time
        robot = self.record(holder, apart, sight)
        robot["bodies"] = bodies
        call("survey", robot, self.pieces, poses)
        return poses

    def record(self, holder: int, apart: tuple[int, ...], sight: ArrayLike) -> np.ndarray:
        """The robot for the compiled loops. A grip at its limit counts as a servo at its own."""
        robot, limit, grip = self.mechanism.record(apart), self.mechanism.load_limit, self.grip
        robot["holder"], robot["sight"] = holder, sight
        robot["grip"] = limit / grip.most.moment, limit / grip.most.slide, *grip[1:]
        return robot

    @property
    def bare(self) -> "Scene":
        return Scene(self.mechanism, grip=self.grip)

    @property
    def is_moving(self) -> bool:
        return bool(self.pieces["speed"].any())

    def eased(self, angles: ArrayLike, holder: int, holder_at: float, time: float) -> Self:
        """The scene with margins cut so that this pose, which the robot is in, counts as clear.

        Otherwise a robot that finds itself too near an obstacle could not plan to leave it.
        """
        scene = replace(self, pieces=self.pieces.copy())
        for _ in range(len(self.pieces)):
            pose = scene.survey(angles, holder, holder_at, time)
            lack = self.clearance - pose["gap"][0]
            if lack <= 0 or pose["owner"] == -1:
                break
            scene.pieces["margin"][scene.pieces["owner"] == pose["owner"]] -= lack + 0.0005
        return scene


@lru_cache(maxsize=512)
def _pieces(obstacle: Obstacle, owner: int, pole_depth: float) -> np.ndarray:
    polygons = convex.pieces(obstacle.outline, MAX_CORNERS)
    if obstacle.collar:
        polygons += [tuple((x, -pole_depth - y) for x, y in shape[::-1]) for shape in polygons]
        foot = min(y for _, y in obstacle.outline) + 1e-6
        band = [
            (x, side) for x, y in obstacle.outline if y <= foot for side in (y, -pole_depth - y)
        ]
        polygons += convex.pieces(convex.hull(band), MAX_CORNERS)
    pieces = np.zeros(len(polygons), PIECE)
    for piece, polygon in zip(pieces, polygons, strict=True):
        corners = np.array(polygon)
        dx, dy = (np.roll(corners, -1, axis=0) - corners).T
        piece["count"] = len(corners)
        piece["corners"][: len(corners)] = corners
        piece["normals"][: len(corners)] = (np.array([dy, -dx]) / np.hypot(dx, dy)).T
        piece["bottom"], (piece["top"], piece["width"]) = corners[:, 0].min(), corners.max(axis=0)
    pieces["owner"], pieces["speed"], pieces["margin"] = owner, obstacle.speed, obstacle.margin
    return pieces
