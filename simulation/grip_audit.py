"""The physics' own check that only evidence lets go: each grip's margin, and its proof.

A release is unproved if the holder then carries more than it was seen to bear beforehand, whether
as a moment or as a pull along the pole.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import mujoco
import numpy as np

from config.parts import GRIPPERS
from config.robot import Robot
from simulation.grip_margin import MOST_MARGIN, GripStrength, PadForces, margin
from simulation.servos import Servo
from simulation.true_pole import TruePole
from simulation.world_format import Vector

# These count looks at the grips, which are 24 ms apart.
SMOOTHING_LOOKS = 5  # longer than the knock of a joint that crosses its play
PROOF_LOOKS = 3
SLIDING_M = 0.001  # over the smoothing
STILL_M = 0.0005  # over a proof
PROOF_LOST_M = 0.003  # a grip that has slid this far is on another seat
JUST_SLIDING = 0.99
SAME_LOAD = 0.97  # a robot that hangs still asks the same of its grip only on average


@dataclass
class Proof:
    """The most that one grip has borne on its present seat, while the other gripper held too."""

    at_m: float | None = None
    pull_off_n: float = 0.0
    slide: float = 0.0  # the friction that its pull along the pole needed
    is_exceeded: bool = False  # since the other gripper let go
    places: deque[Vector] = field(default_factory=lambda: deque(maxlen=SMOOTHING_LOOKS))
    loads: deque[Sequence[float]] = field(default_factory=lambda: deque(maxlen=SMOOTHING_LOOKS))

    def mean_load(self, looks: int) -> PadForces:
        sums = map(sum, zip(*list(self.loads)[-looks:], strict=True))
        return PadForces(*[total / looks for total in sums])


class GripAudit:
    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        jaws: Sequence[Servo],
        pole: TruePole,
        robot: Robot,
    ) -> None:
        self._jaws, self._pole = jaws, pole
        self._gripper, self._heel = robot.gripper, robot.heel_m
        self._parts = np.zeros((len(GRIPPERS), model.nbody))  # 1 for each body with a pad on it
        for side, name in enumerate(GRIPPERS):
            for part in "pads", "jaw1", "jaw-1":
                self._parts[side, model.body(f"{name}.{part}").id] = 1
        root = model.body(GRIPPERS[0])
        self._wrenches, self._centre = data.cfrc_ext, data.subtree_com[root.id]
        self._weight = model.opt.gravity * root.subtreemass
        self.proofs = [Proof(), Proof()]
        self.least_margin: float | None = None
        self.unproved_releases = 0

    def look(self, points: Sequence[Vector], gripping: Sequence[bool], guarded: bool) -> None:
        """While it is `guarded` by the user's hand, grips can be proved but nothing is at stake."""
        for side, point in enumerate(points):
            proof = self.proofs[side]
            alone = not gripping[1 - side] and not guarded
            slid = proof.at_m is not None and abs(point[0] - proof.at_m) > PROOF_LOST_M
            if not gripping[side] or (slid and not alone):
                self.proofs[side] = Proof() if proof.places or proof.at_m else proof
                continue
            proof.places.append(point)
            proof.loads.append(self._forces(side, point))
            if not alone:
                self._note_borne(side)
            elif len(proof.places) == SMOOTHING_LOOKS:
                self._note_carried(side)

    def _note_borne(self, side: int) -> None:
        proof = self.proofs[side]
        proof.is_exceeded = False
        places, place = proof.places, proof.places[-1][0]
        if len(places) >= PROOF_LOOKS and abs(place - places[-PROOF_LOOKS][0]) < STILL_M:
            load = proof.mean_load(PROOF_LOOKS)
            proof.at_m = place if proof.at_m is None else proof.at_m
            proof.pull_off_n = max(proof.pull_off_n, load.pull_off)
            proof.slide = max(proof.slide, self._slide(side, load))

    def _note_carried(self, side: int) -> None:
        proof = self.proofs[side]
        load = proof.mean_load(SMOOTHING_LOOKS)
        self.least_margin = self._margin(side, load)
        is_prised = SAME_LOAD * load.pull_off > proof.pull_off_n
        if is_prised or SAME_LOAD * self._slide(side, load) > proof.slide:
            self.unproved_releases += not proof.is_exceeded
            proof.is_exceeded = True

    def _slide(self, side: int, load: PadForces) -> float:
        squeeze = self._gripper.squeeze_n(self._jaws[side].law.stall_torque)
        return load.along / (squeeze + load.support + 1e-9)

    def _forces(self, side: int, point: Vector) -> tuple[float, float, float, float]:
        """Those of `PadForces`."""
        pole = self._pole
        # A moment about the robot's centre, and a force.
        wrench = self._parts[side].dot(self._wrenches).tolist()
        (twist, _, pitch), (along, out, aside) = pole.turned(wrench[:3]), pole.turned(wrench[3:])
        centre = pole.placed(self._centre.tolist())
        radius = pole.radius_m(point[0])
        twist += (centre[1] + radius) * aside - centre[2] * out
        # The jaws carry their share of the pull behind the pole's face, which is left out here.
        pitch += (centre[0] - point[0]) * out - centre[1] * along
        support = max(-pitch / self._heel, 0.0)
        return along, twist / radius * pole.is_round, support - out, support

    def _strength(self, side: int) -> GripStrength:
        jaw = self._jaws[side]
        torque = jaw.holding_torque()
        prising = torque * (1 + jaw.load_friction) + jaw.law.gear_friction
        return GripStrength(self._gripper, self._pole.frictions[side], torque, prising)

    def _margin(self, side: int, load: PadForces) -> float:
        """The least so far, with this moment's. Whether the grip slides has the last word."""
        places, strength = self.proofs[side].places, self._strength(side)
        least = MOST_MARGIN if self.least_margin is None else self.least_margin
        first, last = places[0], places[-1]
        if math.hypot(last[0] - first[0], last[2] - first[2]) < SLIDING_M:
            return min(max(margin(load, strength, least), 1.0), least)
        # Friction is then all that the grip can give, while what is asked is still the weight.
        weight_n = -self._pole.turned(self._weight)[0]
        asked = load._replace(along=max(abs(load.along), weight_n))
        return margin(asked, strength, min(least, JUST_SLIDING))
