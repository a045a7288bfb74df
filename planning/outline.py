"""The robot's thick outline, by the paper's virtual links (equations 17-66).

Each corner of a part is the end of a virtual link: one more D-H row, from its body's frame.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from config.robot import BODIES, Robot
from planning.kinematics import dh_step
from planning.motion import Array


class Part(NamedTuple):
    body: int  # index into config.robot.BODIES
    name: str
    rectangle: tuple[float, float, float, float]  # u_min, u_max, v_min, v_max in metres

    @property
    def label(self) -> str:
        return f"{BODIES[self.body]}.{self.name}"

    def may_overlap(self, other: "Part") -> bool:
        """Parts of one body may, and so may the bars that meet at a joint."""
        apart = abs(self.body - other.body)
        return apart == 0 or (apart == 1 and self.name == other.name == "bar")


@dataclass(frozen=True)
class Outline:
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, robot: Robot) -> Self:
        parts = (
            Part(index, name, (u0 / 1e3, u1 / 1e3, v0 / 1e3, v1 / 1e3))
            for index, body in enumerate(robot.bodies)
            for name, (u0, u1, v0, v1) in body.parts.items()
        )
        return cls(tuple(parts))

    def virtual_links(self) -> tuple[Array, Array]:
        """θ and a, each (parts, 4), of the link to every corner, anticlockwise."""
        rectangles = np.array([part.rectangle for part in self.parts])
        u, v = rectangles[:, [0, 1, 1, 0]], rectangles[:, [2, 2, 3, 3]]
        return np.arctan2(v, u), np.hypot(u, v)

    def corners(self, frames: Array) -> Array:
        """Every part's corners, (..., parts, 4, 2), from body frames (..., 5, 3)."""
        own = frames[..., [part.body for part in self.parts], None, :]
        return dh_step(own, *self.virtual_links())[..., :2]
