"""What the planner answers: swings, the moves made of them, and whole plans."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from planning.grip import GripLoad
from planning.problem import Angles, Stance

Array = NDArray[np.float64]
TICK_S = 0.02  # between the rows of a path that is played
ROW_PERIOD_S = 0.0199  # under 20 ms even after rounding


@dataclass(frozen=True, eq=False)
class Swing:
    """Joint angles against time, from rest to rest, while one gripper holds.

    It is a piecewise cubic in the share of `duration` that has passed. Speed and acceleration
    are continuous, and zero at both ends.
    """

    holder: int  # 0 is g1 and 1 is g2
    holder_at: float
    duration: float
    breaks: Array  # (pieces + 1,), from 0 to 1
    coefficients: Array  # (pieces, power, joint), about each piece's first break

    def at(self, seconds: ArrayLike) -> tuple[Array, Array, Array]:
        """Angles, speeds and accelerations, each (..., 4), `seconds` after lift-off.

        Before lift-off and after landing the robot rests at that end.
        """
        share = np.clip(np.asarray(seconds, float) / self.duration, 0.0, 1.0)
        _, angles, first, second = cubic(self.breaks, self.coefficients, share)
        return angles, first / self.duration, second / self.duration**2


@dataclass(frozen=True)
class Phase:
    name: str  # wait (only if needed), then loosen, curl, stride and clamp
    start: float
    duration: float

    @property
    def end(self) -> float:
        return self.start + self.duration


@dataclass(frozen=True, eq=False)
class Rest:
    """The robot standing still. A gripper that is `aloft` is where it hovers, in `stance`."""

    stance: Stance
    angles: Array
    time: float
    holder: int = 0
    aloft: bool = False
    proof: GripLoad | None = None  # what the holder has been seen to bear


@dataclass(frozen=True)
class Move:
    """One gripper lets go, swings and takes hold again. Times are on the problem's clock."""

    gripper: int  # the one that moves: 0 is g1 and 1 is g2
    origin: float
    target: float
    phases: tuple[Phase, ...]
    swing: Swing  # lasts for the curl and the stride
    clearance: float  # the least gap to any obstacle beyond its margin, up to 0.05

    @property
    def before(self) -> Stance:
        return self.after.moved(self.gripper, self.origin)

    @property
    def after(self) -> Stance:
        return Stance(self.swing.holder_at, self.swing.holder_at).moved(self.gripper, self.target)

    @property
    def rest(self) -> Rest:
        """How it leaves the robot."""
        angles = self.swing.at(self.swing.duration)[0]
        return Rest(self.after, angles, self.end, self.swing.holder)

    @property
    def is_flip(self) -> bool:
        """Whether the gripper passes over the holder; if not, it is only re-seated."""
        return self.before.upright != self.after.upright

    @property
    def start(self) -> float:
        return self.phases[0].start

    @property
    def end(self) -> float:
        return self.phases[-1].end

    def phase(self, name: str) -> Phase:
        return next(phase for phase in self.phases if phase.name == name)

    def rows(self) -> Array:
        """Rows of t, j0 to j3 and both jaws (1 is closed), from just after `start` to `end`."""
        parts = [phase.start + phase.duration * row_shares(phase.duration) for phase in self.phases]
        times = np.concatenate(parts)
        loosen, clamp = self.phase("loosen"), self.phase("clamp")
        jaws = np.ones((len(times), 2))
        changes = [loosen.start, loosen.end, clamp.start, clamp.end]
        jaws[:, self.gripper] = np.interp(times, changes, [1, 0, 0, 1])
        return np.column_stack([times, self.swing.at(times - loosen.end)[0], jaws])


@dataclass(frozen=True)
class Plan:
    """Moves that follow on from t = 0 without gaps. There are none if the goal is already met."""

    start: Stance
    start_angles: Angles
    moves: tuple[Move, ...]

    @property
    def end(self) -> Stance:
        return self.moves[-1].after if self.moves else self.start

    @property
    def duration(self) -> float:
        return self.moves[-1].end if self.moves else 0.0

    def rows(self) -> Array:
        """Rows of t, j0 to j3 and both jaws, at most 20 ms apart; at least two of them."""
        first = np.array([[0.0, *self.start_angles, 1.0, 1.0]])
        rest = [move.rows() for move in self.moves] or [first + np.eye(7)[0] * ROW_PERIOD_S]
        return np.concatenate([first, *rest])


@dataclass(frozen=True)
class NoPlan:
    """Why there is no plan: which obstacle, which condition, and by how much."""

    reason: str
    obstacle: int | None = None  # its index in the problem, if one is to blame


def cubic(breaks: Array, powers: Array, share: Array) -> tuple[np.ndarray, Array, Array, Array]:
    """Of a piecewise cubic at `share`: which piece that is in, the value, and two derivatives."""
    piece = np.searchsorted(breaks[1:-1], share, side="right")
    s = (share - breaks[piece])[..., None]
    c0, c1, c2, c3 = np.moveaxis(powers[piece], -2, 0)
    value = c0 + s * (c1 + s * (c2 + s * c3))
    return piece, value, c1 + s * (2 * c2 + 3 * s * c3), 2 * c2 + 6 * s * c3


def tick_count(seconds: float) -> int:
    return max(1, math.ceil(seconds / TICK_S - 1e-6))


def ease(share: Array) -> Array:
    """From 0 to 1, starting and ending at rest."""
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def interpolated(at: Array, known: np.ndarray, rows: Array) -> Array:
    """Rows in between, given one for each of `known`."""
    return np.stack([np.interp(at, known, column) for column in rows.T], axis=-1)


def as_angles(values: ArrayLike) -> Angles:
    j0, j1, j2, j3 = np.asarray(values, float).tolist()
    return j0, j1, j2, j3


def row_shares(duration: float) -> Array:
    """The shares of a phase at which rows fall: after its start, and up to its end."""
    return np.linspace(0.0, 1.0, max(1, math.ceil(duration / ROW_PERIOD_S)) + 1)[1:]
