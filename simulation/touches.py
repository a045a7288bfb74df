"""Tells a gentle touch from a collision.

A touch is an open gripper's, on a still obstacle, within limits of speed and force, and it begins
while the robot is feeling for one. A servo moves in steps, so the speed is a mean over 0.1 s and
the force over 20 ms.
"""

import math
from collections.abc import Collection, Sequence

import mujoco
import numpy as np

from config.parts import GRIPPERS
from simulation.world_format import Vector

TOUCH_N, TOUCH_M_S = 10.0, 0.06
FORCE_MEAN_S, SPEED_MEAN_S = 0.02, 0.1
NEW_TOUCH_AFTER_S = 0.5


class Touches:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, still: Collection[int]) -> None:
        """`still` are the bodies that may be touched."""
        self.count = 0
        self.hardest_n = 0.0
        self._model, self._data, self._still = model, data, still
        self._bodies = [model.body(name).id for name in GRIPPERS]
        self._gentle: set[int] = set()  # the grippers that are open and slow
        self._trailing = [0j, 0j]  # each grip point's recent mean, in the plane of motion
        self._seen_s = self._touched_s = -math.inf
        self._force_n = 0.0

    def note_grippers(self, points: Sequence[Vector], gripping: Sequence[bool]) -> None:
        now = self._data.time
        kept = math.exp((self._seen_s - now) / SPEED_MEAN_S)
        self._seen_s, self._gentle = now, set()
        for side, (along, out, _) in enumerate(points):
            place = complex(along, out)
            behind = (self._trailing[side] - place) * kept
            self._trailing[side] = place + behind
            if abs(behind) < TOUCH_M_S * SPEED_MEAN_S and not gripping[side]:
                self._gentle.add(self._bodies[side])

    def excuses(self, contacts: Sequence[int], seconds: float, expected: bool) -> bool:
        """Whether these contacts, which have lasted for a step of `seconds`, are only a touch."""
        model, data, wrench, force_n = self._model, self._data, np.empty(6), 0.0
        since_s = data.time - self._touched_s
        if since_s > NEW_TOUCH_AFTER_S and not expected:
            return False
        for contact in contacts:
            bodies = set(model.geom_bodyid[data.contact.geom[contact]].tolist())
            if bodies.isdisjoint(self._gentle) or bodies.isdisjoint(self._still):
                return False
            mujoco.mj_contactForce(model, data, contact, wrench)
            force_n += math.hypot(*wrench[:3])
        self._touched_s = data.time
        self.count += since_s > NEW_TOUCH_AFTER_S
        self._force_n *= math.exp(-since_s / FORCE_MEAN_S)
        self._force_n -= force_n * math.expm1(-seconds / FORCE_MEAN_S)
        self.hardest_n = max(self.hardest_n, self._force_n)
        return self._force_n <= TOUCH_N
