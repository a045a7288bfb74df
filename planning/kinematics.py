"""Forward and inverse kinematics of the chain g1-a1-a2-a3-g2, in either posture.

The chain is planar, so each Denavit-Hartenberg row (the paper's Table 2) is a turn θ and a
length a, and a frame is (x, y, heading). Angles may have any leading dimensions.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from config.robot import Robot
from config.tuning.control import Landing
from planning.motion import Array
from planning.problem import Stance

GRIPPER_BODIES = (0, 4)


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
        q = np.asarray(angles, float)
        frames = np.empty((*q.shape[:-1], 5, 3))
        headings = frames[..., 2]
        headings[..., 0] = math.pi  # g1 points away from the chain
        headings[..., 1:] = np.cumsum(q, axis=-1)
        body = GRIPPER_BODIES[holder]
        headings += self.seated_heading - headings[..., body, None]
        frames[..., :2, :2] = 0.0
        for axis, along in enumerate((np.cos, np.sin)):
            frames[..., 2:, axis] = np.cumsum(self.links * along(headings[..., 1:4]), axis=-1)
        joint = holder_at - self.reach * math.sin(self.tilt), self.reach * math.cos(self.tilt)
        frames[..., :2] += joint - frames[..., body, None, :2]
        return frames

    def free_grip(self, angles: ArrayLike, holder: int, holder_at: float) -> Array:
        """The free gripper's grip point and tilt error, (..., 3). Seated, it is (x, 0, 0)."""
        frame = self.frames(angles, holder, holder_at)[..., GRIPPER_BODIES[1 - holder], :]
        grip = dh_step(frame, 0.0, self.reach)
        grip[..., 2] = wrapped(grip[..., 2] - self.seated_heading)
        return grip

    def jacobian(self, angles: ArrayLike, holder: int) -> Array:
        """The derivative of `free_grip` by the joint angles, (..., 3, 4)."""
        joints = self.frames(angles, holder, 0.0)[..., 1:, :2]
        arm = self.free_grip(angles, holder, 0.0)[..., None, :2] - joints
        columns = np.stack([-arm[..., 1], arm[..., 0], np.ones(arm.shape[:-1])], axis=-2)
        return -columns if holder else columns

    def seated(self, stance: Stance, lean: ArrayLike = 0.0) -> Array:
        """Joint angles, (..., 4), that seat both grippers; NaN where the links cannot reach.

        Four joints meet three conditions, which leaves `lean` free: the angle of the middle
        link to the pole, positive with its upper end farther out. The arch bows outward.
        Joint limits are not applied.
        """
        side = 1.0 if stance.upright else -1.0
        a1, a2, a3 = self.links
        middle = np.asarray(lean, float) + (0.0 if stance.upright else math.pi)
        span = side * stance.stride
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
        """The angles nearest to `angles` that seat both grippers at `stance`, if it is in reach."""
        q = np.array(angles, float)
        for _ in range(20):
            error = self.free_grip(q, 0, stance.g1) - (stance.g2, 0.0, 0.0)
            if abs(error).max() < 1e-10:
                break
            q -= np.linalg.lstsq(self.jacobian(q, 0), error, rcond=None)[0]
        return q if abs(error).max() < 1e-6 else np.array(angles, float)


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
