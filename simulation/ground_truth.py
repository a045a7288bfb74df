"""What really happened in the physics: grips, slip, collisions and falls."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import mujoco
import numpy as np

from config.parts import GRIPPERS
from config.robot import Robot
from simulation.grip_audit import GripAudit
from simulation.grippers import touching_angle
from simulation.servos import Servo
from simulation.true_pole import TruePole
from simulation.world_format import GripState, HistoryState, Vector

SEATED_M = 0.02  # closed jaws farther than this from the pole hold nothing
FALLEN_M = 0.1  # both grippers are this far from where they last took hold
PRIED_RAD = math.radians(8)  # a loaded gripper holds with its jaws forced this far apart
NEW_COLLISION_AFTER_S = 0.2
TOUCH_N, TOUCH_M_S = 10.0, 0.06
FORCE_MEAN_S, SPEED_MEAN_S = 0.02, 0.1
NEW_TOUCH_AFTER_S = 0.5


class Touches:
    """Tells a gentle touch from a collision.

    A touch is an open gripper's, on a still obstacle, within limits of speed and force, and it
    begins while the robot is feeling for one. A servo moves in steps, so the speed is a mean over
    0.1 s and the force over 20 ms.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, still: Collection[int]) -> None:
        """`still` are the bodies that may be touched."""
        self.count = 0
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
        return self._force_n <= TOUCH_N


@dataclass(frozen=True)
class Truth:
    g1_mm: float
    g2_mm: float
    holding: tuple[bool, ...]  # whether each has its jaws closed on the pole
    collisions: int
    slip_mm: float  # along the pole with the jaws closed, summed over every grip
    fell: bool
    first_collision: str
    crept_deg: float  # round the pole, since it was mounted
    # The rest start afresh when a world is made or reopened, so they are one command's.
    highest_mm: float  # of the lower gripper, while both hold
    grip_margin: float | None  # the least, while one gripper carried the robot; below 1 it slid
    unproved_releases: int
    touches: int


class GroundTruth:
    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        jaws: Sequence[Servo],
        robot: Robot,
        pole: TruePole | None,
        history: HistoryState | None = None,
    ) -> None:
        self._model, self._data, self._jaws, self._pole = model, data, jaws, pole
        self._sites = [data.site(f"{name}.grip").xpos for name in GRIPPERS]
        self._robot = robot
        self._touching_rad = cache(self._touching_angle)
        self._pads = {i for i in range(model.ngeom) if ".pad." in model.geom(i).name}
        self._audit = GripAudit(model, data, jaws, pole, robot) if pole else None
        self._touches = Touches(model, data, pole.still_obstacles if pole else ())
        self._normal, self._qpos = data.body(GRIPPERS[0]).xmat[2::3], data.qpos
        g1, g2 = self.grip_points()
        self._highest_m = min(g1[0], g2[0])
        self.history = history or HistoryState((GripState(g1), GripState(g2)))

    def grip_points(self) -> list[Vector]:
        """In the pole's frame."""
        points = [site.tolist() for site in self._sites]
        return list(map(self._pole.placed if self._pole else tuple, points))

    def is_seated(self, point: Vector) -> bool:
        """Whether a grip point is at the pole's surface, on any side of it."""
        along, out, sideways = point
        radius = self._pole.radius_m(along) if self._pole else 0.0
        return math.hypot(out + radius, sideways) < radius + SEATED_M

    def truth(self) -> Truth:
        history, (g1, g2) = self.history, self.grip_points()
        slip_m = history.earlier_slip_m + sum(grip.slip_m for grip in history.grips)
        return Truth(
            g1_mm=g1[0] * 1e3,
            g2_mm=g2[0] * 1e3,
            holding=tuple([grip.gripping for grip in history.grips]),
            collisions=history.collisions,
            slip_mm=slip_m * 1e3,
            fell=history.fell,
            first_collision=history.first_collision,
            crept_deg=math.degrees(history.crept_rad),
            highest_mm=self._highest_m * 1e3,
            grip_margin=self._audit.least_margin if self._audit else None,
            unproved_releases=self._audit.unproved_releases if self._audit else 0,
            touches=self._touches.count,
        )

    def note_contacts(self, seconds: float, expects_touch: bool) -> None:
        """Any contact without a pad in it is a collision, unless it is a gentle, expected touch."""
        pads, pairs = self._pads, self._data.contact.geom.tolist()
        bare = [index for index, pair in enumerate(pairs) if pads.isdisjoint(pair)]
        if bare and not self._touches.excuses(bare, seconds, expects_touch):
            self._note_collision(*pairs[bare[0]])

    def note_grips(self, points: list[Vector], on_pads: list[list[float]], guarded: bool) -> None:
        """Call it every 40 ms on the pole, with each gripper's mean wrench: the servos ripple."""
        assert self._audit and self._pole
        history = self.history
        grippers = zip(history.grips, self._jaws, GRIPPERS, points, strict=True)
        for grip, jaw, name, point in grippers:
            touching_rad = self._touching_rad(name, round(point[0], 1))
            closure = min(self._qpos.item(jaw.joint_qpos) + PRIED_RAD, jaw.goal)
            gripping = closure > touching_rad and self.is_seated(point)
            if gripping and not grip.gripping:
                history.earlier_slip_m += grip.slip_m
                grip.anchor_m = point
            if gripping:
                grip.slip_m = abs(point[0] - grip.anchor_m[0])
            grip.gripping = gripping
        anchors = [grip.anchor_m for grip in history.grips]
        history.fell |= min(map(math.dist, points, anchors)) > FALLEN_M
        holding = [grip.gripping for grip in history.grips]
        self._touches.note_grippers(points, holding)
        self._audit.look(points, history.grips, on_pads, guarded)
        if all(holding):
            self._highest_m = max(self._highest_m, min(point[0] for point in points))
        if any(holding):
            self._note_creep()
        elif history.fell:
            self._audit.least_margin = 0.0

    def _touching_angle(self, gripper: str, at_m: float) -> float:
        assert self._pole
        return touching_angle(self._robot, gripper, self._pole.section(at_m))

    def _note_creep(self) -> None:
        """Follow the normal to the plane of motion through whole turns."""
        assert self._pole
        _, out, sideways = self._pole.turned(self._normal.tolist())
        turned = math.atan2(-out, sideways) - self.history.crept_rad
        self.history.crept_rad += math.remainder(turned, math.tau)

    def _note_collision(self, *geoms: int) -> None:
        history, now = self.history, self._data.time
        if not history.collisions:
            part, other = sorted(map(self._name, geoms), key=lambda name: "." not in name)
            history.first_collision = f"{part} hit {other} at {now:.2f} s"
        history.collisions += now - history.last_contact_s > NEW_COLLISION_AFTER_S
        history.last_contact_s = now

    def _name(self, geom: int) -> str:
        model = self._model
        return model.geom(geom).name or model.body(model.geom_bodyid[geom]).name
