"""The physics' own check that only evidence lets go: each grip's margin, and its proof.

A release is unproved if the holder then carries more than it was seen to bear beforehand, whether
as a moment or as a pull along the pole.
"""

import math
from bisect import bisect
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import mujoco

from config.gripper import Gripper, vee_slope
from config.parts import GRIPPERS
from config.robot import Robot
from simulation.servos import Servo
from simulation.true_pole import TruePole
from simulation.world_format import GripState, Vector

# These count looks at the grips, which are 40 ms apart.
SMOOTHING_LOOKS = 3  # longer than the knock of a joint that crosses its play
PROOF_LOOKS = 2
SLIDING_M = 0.0008  # over the smoothing
STILL_M = 0.0004  # over a proof
PROOF_LOST_M = 0.003  # what a grip bore this far from where it now is, it bore on another seat
JUST_SLIDING = 0.99
SAME_LOAD = 0.97  # a robot that hangs still asks the same of its grip only on average
MOST_MARGIN = 10.0


class PadForces(NamedTuple):
    """The pole's forces on one gripper, in newtons."""

    along: float  # up the pole
    around: float  # the twist about a round pole, as a force at its surface
    pull_off: float  # holding the jaws and the throat to the pole
    support: float  # pushing the support out


class GripStrength(NamedTuple):
    gripper: Gripper
    friction: float
    jaw_torque: float  # its motor's alone, as a grip can slide before the gears turn
    prising_torque: float  # what forces the jaws open, against the gears' friction too


def holds(load: PadForces, strength: GripStrength, factor: float) -> bool:
    """Whether the grip would hold `factor` times this load, neither prised off nor sliding."""
    pull_off = max(factor * load.pull_off, 0.0)
    if _spare_friction(pull_off, strength, strength.prising_torque) < 0:
        return False
    on_jaws = max(_spare_friction(pull_off, strength, strength.jaw_torque), 0.0)
    pressed = factor * load.support / math.cos(vee_slope(strength.gripper.support_mm))
    return on_jaws + strength.friction * pressed >= factor * math.hypot(load.along, load.around)


def _spare_friction(pull_off: float, strength: GripStrength, torque: float) -> float:
    """What the jaws and the throat have left to hold the robot up with. Negative if prised off."""
    gripper = strength.gripper
    squeeze = torque / (gripper.lever_mm / 1e3)
    sin, cos = math.sin(gripper.slope), math.cos(gripper.slope)
    on_throat = max(squeeze * sin / cos - pull_off, 0.0)
    drawn = pull_off + on_throat
    normal, across = squeeze * cos + drawn * sin, drawn * cos - squeeze * sin
    spare_squared = (strength.friction * normal) ** 2 - across**2
    on_faces = math.copysign(math.sqrt(abs(spare_squared)), spare_squared)
    return on_faces + strength.friction * on_throat


def margin(load: PadForces, strength: GripStrength, at_most: float = MOST_MARGIN) -> float:
    """The factor by which the whole load, moments included, could grow before the grip slid.

    A gripper's moment presses its support onto the pole and draws its jaws off it. Their faces
    resist that by their slope, then by friction, which is no longer there to hold the robot up.
    """
    if holds(load, strength, at_most):
        return at_most
    factors = range(1, round(500 * at_most))
    return bisect(factors, False, key=lambda k: not holds(load, strength, k / 500)) / 500


class Looks:
    """The last few at one gripper, on its present seat."""

    def __init__(self) -> None:
        self.places: deque[Vector] = deque(maxlen=SMOOTHING_LOOKS)
        self.loads: deque[Sequence[float]] = deque(maxlen=SMOOTHING_LOOKS)
        self.borne: deque[Vector] = deque(maxlen=25)  # places, pull-offs and slides, while still
        self.is_unproved = False  # since the other gripper let go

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
        root = model.body(GRIPPERS[0])
        self._centre = data.subtree_com[root.id]
        self._weight = model.opt.gravity * root.subtreemass
        self._looks = [Looks(), Looks()]
        self.least_margin: float | None = None
        self.unproved_releases = 0

    def look(
        self,
        points: Sequence[Vector],
        grips: Sequence[GripState],
        wrenches: list[list[float]],
        guarded: bool,
    ) -> None:
        """While it is `guarded` by the user's hand, grips can be proved but nothing is at stake."""
        for side, (point, grip, looks) in enumerate(zip(points, grips, self._looks, strict=True)):
            alone = not grips[1 - side].gripping and not guarded
            if not grip.gripping:
                grip.proved_at_m, grip.proved = None, (0.0, 0.0)
                self._looks[side] = Looks()
                continue
            looks.places.append(point)
            looks.loads.append(self._forces(wrenches[side], point))
            if not alone:
                self._note_borne(side, grip, looks)
            elif len(looks.places) == SMOOTHING_LOOKS:
                self._note_carried(side, grip, looks)

    def _note_borne(self, side: int, grip: GripState, looks: Looks) -> None:
        looks.is_unproved = False
        places, place = looks.places, looks.places[-1][0]
        if len(places) >= PROOF_LOOKS and abs(place - places[-PROOF_LOOKS][0]) < STILL_M:
            load = looks.mean_load(PROOF_LOOKS)
            looks.borne.append((place, load.pull_off, self._slide(side, load)))
        proofs = (grip.proved_at_m or math.inf, *grip.proved), *looks.borne, (place, 0.0, 0.0)
        at, *loads = zip(*(it for it in proofs if abs(place - it[0]) < PROOF_LOST_M), strict=True)
        grip.proved_at_m, grip.proved = at[0], (max(loads[0]), max(loads[1]))

    def _note_carried(self, side: int, grip: GripState, looks: Looks) -> None:
        load, (pull_off, slide) = looks.mean_load(SMOOTHING_LOOKS), grip.proved
        self.least_margin = self._margin(side, load)
        if SAME_LOAD * load.pull_off > pull_off or SAME_LOAD * self._slide(side, load) > slide:
            self.unproved_releases += not looks.is_unproved
            looks.is_unproved = True

    def _slide(self, side: int, load: PadForces) -> float:
        squeeze = self._gripper.squeeze_n(self._jaws[side].law.stall_torque)
        seating = squeeze * math.tan(self._gripper.slope)  # which the support takes from the throat
        return load.along / (squeeze + max(load.support, seating) + 1e-9)

    def _forces(self, wrench: Sequence[float], point: Vector) -> tuple[float, float, float, float]:
        """Those of `PadForces`, from a moment about the robot's centre and a force."""
        pole = self._pole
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
        places, strength = self._looks[side].places, self._strength(side)
        least = MOST_MARGIN if self.least_margin is None else self.least_margin
        first, last = places[0], places[-1]
        if math.hypot(last[0] - first[0], last[2] - first[2]) < SLIDING_M:
            return min(max(margin(load, strength, least), 1.0), least)
        # Friction is then all that the grip can give, while what is asked is still the weight.
        weight_n = -self._pole.turned(self._weight)[0]
        asked = load._replace(along=max(abs(load.along), weight_n))
        return margin(asked, strength, min(least, JUST_SLIDING))
