"""Where the robot is: body headings from the IMUs, and grips counted off along the pole."""

import cmath
import math
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from config.tuning.control import Estimation, Landing, Proving, Routing, Supervision
from controller.headings import HeadingFilter
from controller.links.imu import Samples, resting_headings
from controller.links.messages import TICK_S
from controller.pole_attitude import PoleAttitude
from native.kernel import FLAG, kernel, record
from native.library import bind
from planning.grip import GripLoad
from planning.kinematics import GRIPPER_BODIES, Chain, origins, wrapped
from planning.model import RobotModel
from planning.motion import Array
from planning.odometry import Odometry
from planning.problem import Stance

# The bodies in the pole's frame.
POSE = record(
    missed=(int, 5),  # ticks in a row with no reading
    headings=(float, 5),
    axes=(complex, 5),
    rates=(float, 5),
    angles=(float, 4),
    doubts=(float, 4),
    measured=(FLAG, 4),
    frames=(float, (5, 3)),
)


class State(NamedTuple):
    """What the robot believes on one tick, in the pole's plane."""

    time_s: float  # when the IMUs were read, on the obstacles' clock
    frames: Array  # (5, 3): x, y and heading of each body
    angles: Array  # (4,)
    holder: int  # the gripper that carries the robot: 0 is g1 and 1 is g2
    stance: Stance  # for an open gripper, where it last held
    swinging: bool  # the other gripper is open
    at_rest: bool
    model: RobotModel
    odometry: Odometry
    proof: GripLoad | None  # what the holder has been seen to bear, on its present seat


class Estimator:
    """The gait says which gripper holds and where; the IMUs say the rest."""

    def __init__(self, model: RobotModel, stance: Stance, odometry: Odometry) -> None:
        robot = model.seated
        self.model = model
        self.chain = Chain.of(robot)
        self.stance = stance
        self.holder = 0
        self.swinging = False
        self.proof: GripLoad | None = None  # what the holder has been seen to bear
        self.untested: int | None = None  # the gripper that has landed, until it is pulled on
        self.rocking = False  # a test pull is tipping the holder
        self.pole = PoleAttitude()
        self.seat_tilt = 0.0  # of the gripper that was last proved, at that time
        self.odometry = odometry
        self.time_s = 0.0
        self._started = False
        self._resting_gyros: list[Array] = []
        self.pose = pose = np.zeros((), POSE)
        self._missed, self._headings, self._axes = pose["missed"], pose["headings"], pose["axes"]
        self._missed[:] = Estimation.BRIDGED_TICKS
        self._angles, self._frames = pose["angles"], pose["frames"]
        # Each tick overwrites these three.
        self.rates, self.angle_doubts = pose["rates"], pose["doubts"]
        self.measured_joints = pose["measured"].view(bool)  # with a working IMU on both sides
        # Under load a gripper's jaws give a little, and it tips about the heel of its support.
        heels = [complex(*robot.bodies[b].parts["support"][1:3]) / 1e3 for b in GRIPPER_BODIES]
        seated = cmath.exp(1j * self.chain.seated_heading)
        self._pivots = [seated * (heel - self.chain.reach) for heel in heels]
        self._heels = heels
        self._origins = np.array([origins(self.chain, side, heels[side]) for side in (0, 1)])
        self._heel_to_heel = self._origins[0, 4] + heels[1] * np.eye(5)[4]
        imus = np.diag(np.array(robot.imu.position_mm) @ (1e-3, 1e-3j))
        self._filter = kalman = HeadingFilter(self._origins[:, :5] + imus)
        self._turn = bind(_turn, pose, kalman.headings, kalman.rates, kalman.covariance)
        self._place = bind(_place, pose, self._origins)

    def update(
        self, time_s: float, samples: Samples, valid: np.ndarray, expected: Array, resting: bool
    ) -> State:
        """`expected` joint angles stand in for any IMU that is not `valid`.

        The robot is `resting` while no servo's pulses are changing.
        """
        kalman, pole, seen = self._filter, self.pole, valid.tolist()
        missed = [0 if seen[body] else n + 1 for body, n in enumerate(self._missed.tolist())]
        self._missed[:] = missed
        if not self._started:
            by_gravity = resting_headings(samples.accel)
            inferred = self._infer(by_gravity, ~valid, expected)
            kalman.start(np.where(valid, by_gravity, inferred))  # a later jump would seem a spin
            self.time_s, self._started = time_s - TICK_S, any(seen)
        seconds = max(time_s - self.time_s, 1e-3)
        self.time_s = time_s
        # The rates from before a long gap could put a heading half a turn out.
        if seconds > Estimation.LONGEST_GAP_S:
            kalman.restart(samples, valid)
            seconds = TICK_S
        sway = pole.possible_speed(self.stance[self.holder])
        kalman.update(samples, valid, seconds, self.holder, sway)
        self._follow_biases(samples.gyro[:, 2], valid, resting)
        holding = GRIPPER_BODIES[self.holder]
        telling = seen[holding] and not self.rocking
        holder_rate = kalman.rates.item(holding) if telling else None
        pole.note_motion(holder_rate, kalman.pole_speed, seconds)
        pole.note_sideways(list(compress(samples.accel[:, 2].tolist(), seen)))
        self._follow_lean(kalman.headings, seen)
        if max(missed) > Estimation.BRIDGED_TICKS:
            lost = self._missed > Estimation.BRIDGED_TICKS
            kalman.guess(lost, self._infer(kalman.headings, lost, expected), seconds)
        self._turn(pole.heading, pole.sway_rate)
        self.angles = self._angles.copy()
        return self.state()

    def note_landing(self) -> None:
        """Both grippers are on the pole, so the line through them is the pole."""
        self.swinging, self.untested = False, 1 - self.holder
        self.model = self.model.reseated(1 - self.holder)
        if self.tilt(self.holder) > self.seat_tilt + Proving.ROCK_RAD:  # its jaws are creeping open
            self.proof = None
        if self.tilt(self.holder) > Supervision.SLIPPING_RAD + Proving.ROCK_RAD / 2:
            self.distrust(self.holder)  # it would not last another swing
        if not self._missed.any():
            self._note_chord(self._filter.headings, Estimation.GRIP_WORTH_TICKS)
            self._turn(self.pole.heading, self.pole.sway_rate)
        self.note_lean()
        self.count_free_grip()
        unseen = not (self.sees(0) and self.sees(1))
        strain = self.proof.moment / self.model.allowed(0.0).moment if self.proof else 1.0
        self.correct(*self.odometry.moved(self.stance.middle, self.time_s, unseen, strain))

    def distrust(self, gripper: int) -> None:
        self.note_bad_seat(self.stance[gripper])
        self.model = self.model.having_learnt(failed=(*self.model.experience.failed, gripper))
        self.proof = None if gripper == self.holder else self.proof

    def note_bad_seat(self, place: float) -> None:
        seat = float(place) - Routing.BAD_SEAT_M, float(place) + Routing.BAD_SEAT_M
        self.model = self.model.having_learnt(bad_seats=(*self.model.experience.bad_seats, seat))

    def count_free_grip(self) -> None:
        self.stance = self.stance.moved(1 - self.holder, float(self.free_grip()[0]))

    def count_slide(self) -> None:
        """Nothing slides up the pole. If the free gripper seems to, a failed holder has sunk."""
        before = self.stance[1 - self.holder]
        self.count_free_grip()
        if self.holder in self.model.experience.failed[:1]:
            self.correct(self.odometry, min(0.0, before - self.stance[1 - self.holder]))

    def correct(self, odometry: Odometry, shift: float) -> None:
        self.odometry = odometry
        self.stance = Stance(self.stance.g1 + shift, self.stance.g2 + shift)

    def note_lean(self) -> None:
        self.model = self.model.leaning(self.pole.lean, self.pole.sideways)

    def state(self) -> State:
        base = self.holder if self.swinging else 0  # g1's own seat places its camera best
        pivot = self.stance[base] + self._pivots[base]
        at_rest = self._place(base, pivot.real, pivot.imag) < Estimation.AT_REST_RAD_S
        pose = self.time_s, self._frames.copy(), self.angles
        grips = self.holder, self.stance, self.swinging
        return State(*pose, *grips, at_rest, self.model, self.odometry, self.proof)

    @property
    def sees_enough(self) -> bool:
        """Whether this tick had readings from all the IMUs, or all but one."""
        return bool(np.count_nonzero(self._missed) <= 1)

    def sees(self, gripper: int) -> bool:
        return not self._missed[GRIPPER_BODIES[gripper]]

    def tilt(self, gripper: int) -> float:
        """How far a gripper is from its seated heading."""
        heading = self._headings.item(GRIPPER_BODIES[gripper])
        return math.remainder(heading - self.chain.seated_heading, math.tau)

    def free_grip(self) -> Array:
        """The grip point and tilt of the gripper that is not the holder. Seated, (x, 0, 0)."""
        pivot = self.stance[self.holder] + self._pivots[self.holder]
        grip = pivot + complex(self._origins[self.holder, 5].dot(self._axes))
        return np.array([grip.real, grip.imag, self.tilt(1 - self.holder)])

    def free_heel_velocity(self) -> complex:
        """Up plus i times out, by the gyros alone: the filter's corrections do not show in it.

        A link with no IMU is taken to turn so as to keep the heel as still as it can.
        """
        free = 1 - self.holder
        body, axes = GRIPPER_BODIES[free], 1j * self._axes
        per_rate = self._origins[self.holder][body] * axes
        per_rate[body] += self._heels[free] * axes[body]
        measured = self._missed == 0
        velocity = complex(per_rate @ (self.rates * measured))
        for unknown in per_rate[1:4][~measured[1:4]].tolist():
            velocity -= unknown * (velocity / unknown).real
        return velocity

    def tilt_rate(self, gripper: int) -> float:
        return self.rates.item(GRIPPER_BODIES[gripper]) * self.sees(gripper)

    def _follow_biases(self, gyros: Array, valid: np.ndarray, resting: bool) -> None:
        """A pole that sways slowly would pass for a bias, so any trend counts as doubt."""
        if not resting:
            self._resting_gyros.clear()
            return
        self._resting_gyros.append(np.where(valid, gyros, np.nan))
        if len(self._resting_gyros) == Estimation.RESTING_TICKS:
            quarters = np.reshape(self._resting_gyros, (4, -1, 5)).mean(1)
            doubt = 2 * np.ptp(quarters, axis=0) + Estimation.RESTING_DOUBT_RAD_S
            self._filter.note_rest(quarters.mean(0), doubt**2, np.isfinite(doubt))
            self._resting_gyros.clear()

    def _follow_lean(self, headings: Array, valid: list[bool]) -> None:
        """One gripper alone tips under its load, so it serves only for a first guess."""
        body = GRIPPER_BODIES[self.holder]
        if not (valid[body] or self.swinging):
            body = GRIPPER_BODIES[1 - self.holder]
        if not self.swinging and all(valid):
            self._note_chord(headings, 1)
        elif not self.pole.is_known and valid[body]:
            self.pole.note_heading(headings[body] - self.chain.seated_heading, 1)

    def _note_chord(self, headings: Array, ticks: int) -> None:
        """The heels stay on the pole as grippers tip. Close ones say less."""
        chord = complex(self._heel_to_heel.dot(np.exp(1j * headings)))
        share = abs(chord) * 1e3 / self.model.robot.gait.stride_mm[1]
        self.pole.note_heading(cmath.phase(chord if chord.real > 0 else -chord), ticks * share**2)

    def _infer(self, headings: Array, lost: np.ndarray, expected: Array) -> Array:
        """Headings as commanded, bent by as much as the neighbouring bodies are."""
        modelled = self.chain.frames(expected, self.holder, 0.0)[:, 2] + self.pole.heading
        strayed = wrapped(headings - modelled) * ~lost
        known = ~lost
        known[GRIPPER_BODIES[self.holder]] = True
        inferred = modelled + np.interp(np.arange(5), np.flatnonzero(known), strayed[known])
        if not self.swinging and self._started and lost[::4].sum() == lost.sum() == 1:
            inferred[lost] += self._closing_turn(inferred - self.pole.heading, lost)
        return inferred

    def _closing_turn(self, headings: Array, gripper: np.ndarray) -> float:
        """On the pole, a gripper that has no IMU must be turned so as to stay on its seat."""
        parts = self._heel_to_heel * np.exp(1j * headings)
        short = self.stance.g2 - self.stance.g1 - parts.sum().real
        most = 2 * Landing.REACH[2]
        return float(np.clip(short / -parts[gripper].sum().imag, -most, most))


@kernel
def _turn(
    pose: Any, headings: Any, rates: Any, covariance: Any, pole_heading: float, pole_rate: float
) -> None:
    """Take the filter's figures into the pole's frame."""
    for body in range(5):
        pose.headings[body] = headings[body] - pole_heading
        pose.axes[body] = cmath.rect(1.0, pose.headings[body])
        pose.rates[body] = rates[body] - pole_rate
    for k in range(4):
        turn = headings[k + 1] - headings[k] + (math.pi if k == 0 else 0.0)  # g1 points away
        pose.angles[k] = (turn + math.pi) % (2 * math.pi) - math.pi
        variance = covariance[k, k] + covariance[k + 1, k + 1] - 2 * covariance[k, k + 1]
        missed = max(pose.missed[k], pose.missed[k + 1])
        pose.doubts[k] = 0.0 if missed > Estimation.BRIDGED_TICKS else math.sqrt(variance)
        pose.measured[k] = missed == 0


@kernel
def _place(pose: Any, levers: Any, holder: int, x: float, y: float) -> float:
    """Fill `frames`, for a holder that pivots at (x, y). Returns the fastest body's rate."""
    fastest = 0.0
    for body in range(5):
        origin, frame = complex(x, y), pose.frames[body]
        for other in range(5):
            origin += levers[holder, body, other] * pose.axes[other]
        frame[0], frame[1], frame[2] = origin.real, origin.imag, pose.headings[body]
        fastest = max(fastest, abs(pose.rates[body]))
    return fastest
