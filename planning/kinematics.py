"""Forward and inverse kinematics of the chain g1-a1-a2-a3-g2, in either posture.

The chain is planar, so each Denavit-Hartenberg row (the paper's Table 2) is a turn θ and a
length a, and a frame is (x, y, heading). Angles may have any leading dimensions.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from config.robot import Robot
from config.tuning.control import Caution, Landing
from planning.motion import Array
from planning.problem import Stance

GRIPPER_BODIES = (0, 4)
# For each holder, how each joint turns each body, and the headings when every joint is straight.
_TURNS = np.triu(np.ones((4, 5)), 1), -np.tril(np.ones((4, 5)))
_STRAIGHT = np.array([0, -1, -1, -1, -1]) * math.pi, np.array([1, 0, 0, 0, 0]) * math.pi


def dh_step(frame: Array, theta: Array | float, length: Array | float) -> Array:
    """The frame reached by one D-H row: turn by θ, then go `length` along the new heading."""
    heading = frame[..., 2] + theta
    x, y = frame[..., 0] + length * np.cos(heading), frame[..., 1] + length * np.sin(heading)
    return np.stack([x, y, heading], axis=-1)


@dataclass(frozen=True)
class Chain:
    """The lengths and angles that fix the robot's kinematics."""

    links: tuple[float, float, float]  # a1, a2, a3
    reach: float  # l: from a gripper's joint to its grip point
    tilt: float  # γ
    joint_limit: float

    @classmethod
    def of(cls, robot: Robot) -> Self:
        a1, a2, a3 = ((body.length_mm or 0.0) / 1e3 for body in robot.bodies[1:4])
        gait = robot.gait
        tilt, limit = math.radians(gait.tilt_deg), math.radians(gait.joint_limit_deg)
        return cls((a1, a2, a3), gait.reach_mm / 1e3, tilt, limit)

    @property
    def seated_heading(self) -> float:
        return self.tilt - math.pi / 2

    def frames(self, angles: ArrayLike, holder: int, holder_at: float) -> Array:
        """The five bodies' frames, (..., 5, 3), with gripper `holder` seated at `holder_at`.

        Headings are not wrapped, so they change smoothly through a flip.
        """
        headings, points = self._posed(angles, holder)
        points = points[..., :5]
        return np.stack([points.real + holder_at, points.imag, headings], axis=-1)

    def free_grip(self, angles: ArrayLike, holder: int, holder_at: float) -> Array:
        """The free gripper's grip point and tilt error, (..., 3). Seated, it is (x, 0, 0)."""
        headings, points = self._posed(angles, holder)
        grip = points[..., 5]
        tilt = headings[..., GRIPPER_BODIES[1 - holder]] - self.seated_heading
        return np.stack([grip.real + holder_at, grip.imag, wrapped(tilt)], axis=-1)

    def jacobian(self, angles: ArrayLike, holder: int) -> Array:
        """The derivative of `free_grip` by the joint angles, (..., 3, 4)."""
        points = self._posed(angles, holder)[1]
        arm = points[..., 5:] - points[..., 1:5]
        columns = np.stack([-arm.imag, arm.real, np.ones(arm.shape)], axis=-2)
        return -columns if holder else columns

    def _posed(self, angles: ArrayLike, holder: int) -> tuple[Array, np.ndarray]:
        headings = np.dot(angles, _TURNS[holder]) + (_STRAIGHT[holder] + self.seated_heading)
        return headings, np.exp(1j * headings).dot(origins(self, holder, self.reach).T)

    def seated(self, stance: Stance) -> Array:
        """The outward arch whose middle link is along the pole, limits aside. NaN if too long."""
        a1, a2, a3 = self.links
        span, middle = stance.g2 - stance.g1, np.array(0.0 if stance.upright else math.pi)
        # Under a stride shorter than a2, the arm of a1 and a3 points back along the pole.
        bow = np.where(span >= a2 * np.cos(middle), 1.0, -1.0)
        first, last = _close_loop(span, a2, middle, a1, a3, bow)
        out = self.seated_heading + math.pi
        turns = first - out, middle - first, last - middle, self.seated_heading - last
        return wrapped(np.stack(turns, axis=-1))

    def arches(self, span: ArrayLike, count: int) -> Array:
        """Ways to seat g2 `span` above g1, (..., n, 4); NaN where one breaks a joint limit.

        Each outer link in turn takes `count` headings, and the other two close the loop.
        """
        span = np.asarray(span, float)[..., None]
        swept = np.linspace(0.0, math.pi, count) + np.zeros_like(span)
        a1, a2, a3 = self.links
        found = []
        for bow in (1.0, -1.0):
            middle, last = _close_loop(span, a1, swept, a2, a3, bow)
            found.append(np.stack([swept, middle, last], axis=-1))
            first, middle = _close_loop(span, a3, -swept, a1, a2, bow)
            found.append(np.stack([first, middle, -swept], axis=-1))
        headings, seated = np.concatenate(found, axis=-2), self.seated_heading
        angles = wrapped(np.diff(headings, prepend=seated + math.pi, append=seated))
        arching = abs(angles.sum(axis=-1) + np.copysign(math.pi, span)) < 1e-6
        angles[~arching | (abs(angles).max(axis=-1) > self.joint_limit)] = np.nan
        return angles

    def reseat(self, angles: ArrayLike, stance: Stance) -> Array:
        """The angles nearest to `angles` that seat both grippers at `stance`, if there are any."""
        q = given = np.array(angles, float)
        for _ in range(20):
            error = self.free_grip(q, 0, stance.g1) - (stance.g2, 0.0, 0.0)
            if abs(error).max() < 1e-10:
                break
            q = q - np.linalg.lstsq(self.jacobian(q, 0), error, rcond=None)[0]
        # An arch may bend to suit a tipped holder, but not stretch flat.
        straightened = max(abs(given[1:3]) - abs(q[1:3]))
        return q if max(abs(error)) < 1e-6 and straightened < Caution.BENDING_RAD else given


@lru_cache(maxsize=32)
def origins(chain: Chain, holder: int, pivot: complex) -> np.ndarray:
    """The matrix that turns the bodies' u axes into their origins, and last the free grip point.

    All are complex numbers, from a `pivot` that is given in the holder's own frame.
    """
    matrix = np.zeros((6, 5), complex)
    matrix[1:5, 1:4] = np.tril(np.tile(chain.links, (4, 1)), -1)
    body, free = GRIPPER_BODIES[holder], GRIPPER_BODIES[1 - holder]
    matrix[5] = matrix[free] + chain.reach * np.eye(5)[free]
    matrix -= matrix[body].copy()
    matrix[:, body] = -pivot
    return matrix


def joint_step(chain: Chain, angles: Array, holder: int, shift: Array, tolerance: Array) -> Array:
    """Joint turns that move the free gripper by nearly `shift`: along, out, and in tilt.

    They are damped, since a stretched arch needs large turns for a small gain along the pole.
    """
    scaled = chain.jacobian(angles, holder) / tolerance[:, None]
    damping = np.eye(4) / Landing.COSTLY_TURN_RAD**2
    turns = np.linalg.solve(scaled.T @ scaled + damping, scaled.T @ (shift / tolerance))
    return np.asarray(turns, float)


def lift(chain: Chain, angles: Array, holder: int) -> Array:
    """Joint turns that take it a little way straight out from the pole."""
    shift = np.array([0, Landing.LIFT_M, 0])
    return joint_step(chain, angles, holder, shift, np.array(Landing.REACH) / 8)


def wrapped(angle: Array) -> Array:
    return (angle + math.pi) % (2 * math.pi) - math.pi


def _close_loop(
    span: Array | float, length: float, heading: Array, near: float, far: float, bow: Array | float
) -> tuple[Array, Array]:
    """Headings of two links that, with a third of given `length` and `heading`, cover `span`.

    With the third taken out they are a two-link arm, which is NaN if it cannot reach.
    """
    x = span - length * np.cos(heading)
    y = -length * np.sin(heading)
    distance = np.hypot(x, y)
    with np.errstate(invalid="ignore", divide="ignore"):
        opens = np.arccos((distance**2 + near**2 - far**2) / (2 * distance * near))
        closes = np.arccos((distance**2 + far**2 - near**2) / (2 * distance * far))
    direction = np.arctan2(y, x)
    return direction + bow * opens, direction - bow * closes
