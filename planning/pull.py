"""The test pull, which proves one grip while the other gripper still holds.

Two grippers on one pole share a load in no certain way: a tenth of a degree of tilt moves newtons
from one to the other. So a pull rocks the other gripper until its support lifts. That one is then a
hinge, and the tested grip's load follows from statics and the one force at that hinge.

The joints set that force twice: for a great moment, which a weak squeeze fails, and for a great
pull with little moment, which a slippery seat fails. The joints are springs, so a grip that gives
takes load off itself. How much, the IMUs show.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from config.tuning.control import Learning, Proving
from planning.grip import GripLimits, GripLoad
from planning.kinematics import lift
from planning.model import RobotModel
from planning.motion import Array
from planning.scene import Scene
from planning.self_clearance import joint_ranges

HINGE_FORCES = np.mgrid[-0.9:0:37j, -1.6:1.6:65j].reshape(2, -1)  # in weights: along, and out


@dataclass(frozen=True, eq=False)
class Pull:
    wanted: GripLoad
    limits: GripLimits
    pushes: Array  # (n, 4): joint torques, besides those that hang the robot from the tested grip
    loads: Array  # (n, 2): the force and the moment that each puts on it
    resisting: float  # the moment that the hinge's friction adds
    rock: Array  # joint turns for each radian by which the other gripper is rocked
    unrock: Array  # and for each by which the tested one comes back from having been rocked
    most_rock: float  # before a joint comes to the end of its range
    ranges: tuple[Array, Array]  # the least and the greatest angle of each joint
    softening: Array  # (2, 4): the change of force and moment, as each joint strays by a radian
    following: Array  # (4, 4): the change of command that makes good such a loss
    tug: Array | None  # joint turns that find open jaws gently, if a pull would throw them
    lasting: float = Proving.LASTING_SHARE  # of a load under which the grip gave, that is counted

    def borne(self, strays: Array) -> GripLoad:
        """By pushes under which the joints were this far from where they should be, (n, 4)."""
        moment, slide = self.limits.worst(*(self.loads + strays @ self.softening.T).T)
        return GripLoad(moment + self.resisting, slide)

    def within_range(self, arch: Array, turns: Array) -> Array:
        """All four joints stop short together, or the others would force one against its end."""
        room = (np.where(turns < 0, *self.ranges) - arch) * np.sign(turns + 1e-12)
        return np.asarray(arch + turns * (room / (abs(turns) + 1e-9)).min(1)[:, None].clip(0, 1))


class Pulls:
    """Every pull that the servos can put on the gripper `tested`, in this arch."""

    def __init__(self, scene: Scene, model: RobotModel, tested: int, angles: Array) -> None:
        self._model, self._limits, self._angles = model, scene.grip, angles
        self._tested, self._mechanism = tested, scene.mechanism
        mechanism, chain = scene.mechanism, scene.mechanism.chain
        hanging = Scene(mechanism).survey(angles, tested, 0.0, apart=())
        depth, span = model.grip.jaw_depth, chain.free_grip(angles, tested, 0.0)[0]
        self._jacobian = chain.jacobian(angles, tested)
        self._jacobian[0] += depth * self._jacobian[2]  # the hinge is where the jaws touch
        self._to_load = np.array([[-1.0, 0.0], [depth, span + mechanism.heel]])
        self._hanging, self._span = hanging["torque"], span
        self._before = Scene(mechanism).survey(angles, 1 - tested, 0.0, apart=())["torque"]

        forces = hanging["force"] * HINGE_FORCES
        pushes = -self._jacobian[:2].T @ forces
        loads = self._to_load @ forces + [[hanging["force"]], [hanging["moment"]]]
        friction = model.grip.rated.slide * model.grip.seating_moment  # at the hinge's throat
        self._resisting = Proving.HINGE_SHARE * friction * depth
        torques = self._hanging[:, None] + pushes
        efforts = abs(torques) / model.each("stall_torque")[:, None]
        # One that has lagged may be weaker still, and a pull would then fold it against its stop.
        efforts[list(model.experience.weak_joints)] /= model.experience.strength**2
        # One joint need only stand firm while the others push, and its gears then take nothing.
        firm = efforts.max(0)
        usable = (efforts >= Proving.SERVO_SHARE).sum(0) <= 1
        usable &= firm < 1 + model.each("load_friction").min()
        # A servo at the end of its travel cannot be sent any further, and so cannot push.
        sent = abs(angles[:, None] + 1.3 * model.each("compliance")[:, None] * torques).max(0)
        usable &= (sent < model.command_limit) & (loads[1] > model.grip.seating_moment)
        self._can_pull = bool(usable.any())
        usable[firm.argmin()] = True
        self._pushes, self._loads, self._efforts = pushes.T[usable], loads.T[usable], firm[usable]

    @cached_property
    def utmost(self) -> GripLoad:
        """The most that a pull can be counted on to prove."""
        moment, slide = self._limits.worst(*self._loads.T)
        return GripLoad(moment + self._resisting, slide).times(self._can_pull / Proving.AIMS[0])

    def to_prove(self, wanted: GripLoad, gently: bool) -> Pull:
        """Where the grip should bear it, it pulls harder, so as to have to pull only once."""
        forces, moments = self._loads.T
        least, most = (wanted.times(share) for share in Proving.AIMS)
        aim = self._model.allowed(0.0).at_most(most).at_least(least)
        slides = self._limits.slides(forces, moments)
        short = 1 - (moments + self._resisting) / aim.moment, 1 - slides / aim.slide
        harshness = forces / forces.min() + moments / 2 + self._efforts
        chosen = [int((100 * each.clip(0) + harshness).argmin()) for each in short]
        compliant = self._jacobian[:2] * self._model.each("compliance")
        to_force = np.linalg.solve(compliant @ self._jacobian[:2].T, self._jacobian[:2])
        # A joint keeps farther from the end of its range, the more it may stray under load.
        (lowest, highest), at = joint_ranges(self._mechanism), self._angles
        spare = Learning.MODEL_ERROR * self._model.each("stall_sag")
        ranges = np.minimum(lowest + spare, at), np.maximum(highest - spare, at)
        rock, unrock = -np.array([[0, 0, 1], [0, self._span, 1]]) @ np.linalg.pinv(self._jacobian).T
        most_rock = float((abs(np.where(rock < 0, *ranges) - at) / abs(rock).clip(1e-3)).min())
        loading = self._against_friction(self._pushes[chosen]), self._loads[chosen], self._resisting
        giving = self._to_load @ to_force, compliant.T @ to_force
        tug = lift(self._mechanism.chain, self._angles, 1 - self._tested) if gently else None
        return Pull(wanted, self._limits, *loading, rock, unrock, most_rock, ranges, *giving, tug)

    def throw(self, pull: Pull) -> Array:
        """The joint turns that this pull would cause, if the tested gripper held nothing."""
        turns = (self._hanging + pull.pushes[-1] - self._before) * self._model.each("compliance")
        jacobian = self._mechanism.chain.jacobian(self._angles, 1 - self._tested)
        into_pole = min(0.0, jacobian[1] @ turns)
        return np.asarray(turns - np.linalg.pinv(jacobian)[:, 1] * into_pole)

    def _against_friction(self, pushes: Array) -> Array:
        """The gears keep back some of each change of torque."""
        torques = self._hanging + pushes
        changes = np.diff(torques, axis=0, prepend=self._before[None])
        friction = self._model.friction(torques)
        return np.asarray(pushes + np.clip(changes, -friction, friction))
