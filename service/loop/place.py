"""Where the robot is and what it has found, in the same form in flight and at rest."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from controller.estimate import State
from controller.setpoints import JAWS, JOINTS
from planning.kinematics import GRIPPER_BODIES, Chain
from planning.motion import Array
from planning.problem import Obstacle, Stance
from runtime.formats.header import LogHeader
from runtime.inspection.survey import findings
from runtime.lengths import in_mm
from runtime.resuming import Earlier
from runtime.session import Session


@dataclass(frozen=True, eq=False)
class Place:
    header: LogHeader  # of the last flight, or of the mounting
    stance: Stance
    doubt: float  # about the stance
    frames: Array | None  # of the five bodies
    obstacles: tuple[Obstacle, ...]

    @classmethod
    def in_flight(cls, session: Session, state: State) -> "Place":
        obstacles = session.climber.mission.navigator.obstacles
        return cls(session.header, state.stance, state.odometry.doubt, state.frames, obstacles)

    @classmethod
    def at_rest(cls, earlier: Earlier, pose: tuple[float, ...] | None = None) -> "Place":
        """`pose` is what the servos are being sent."""
        header, last = earlier.header, earlier.checkpoint
        stance, frames = last.stance, None
        if pose:
            stance, holder, _ = last.whereabouts(pose[JAWS])
            frames = Chain.of(header.problem.robot).frames(pose[JOINTS], holder, stance[holder])
        return cls(header, stance, header.orders.odometry_from(last).doubt, frames, last.obstacles)

    def as_json(self, known_map: bool | None) -> dict[str, Any]:
        header, pole = self.header, self.header.scenario.pole
        lowest, highest = header.reach(header.trusts_map if known_map is None else known_map)
        return {
            "mounted_unix_s": header.mounted_unix_s or 0.0,
            "pole": {key: getattr(pole, key) for key in ("material", "length_mm", "size_mm")},
            "reach_mm": [math.ceil(lowest * 1e3), math.floor(highest * 1e3)],
            "home_mm": round(header.problem.start.lower * 1e3),
            "doubt_mm": in_mm(self.doubt),
            "skeleton_mm": self._skeleton_mm(),
            "by_map": header.trusts_map,
            "obstacles": findings(self.obstacles, header.trusts_map),
        }

    def _skeleton_mm(self) -> list[list[float]]:
        """Along and out: g1's grip, the four joints, and g2's grip."""
        if self.frames is None:
            return []
        ends = self.frames[list(GRIPPER_BODIES)]
        axes = np.column_stack([np.cos(ends[:, 2]), np.sin(ends[:, 2])])
        reach = self.header.problem.robot.gait.reach_mm / 1e3
        g1, g2 = ends[:, :2] + reach * axes
        points = np.vstack([g1, self.frames[1:, :2], g2])
        return list(np.round(points * 1e3).tolist())
