"""Arches: the ways to stand on two grips, and how clear of obstacles the best of them is."""

import math

import numpy as np
from numpy.typing import NDArray

from native.work import remembered
from planning import self_clearance
from planning.kernels.layout import GAP_FAR, GAP_UNIT, MAX_STRIDES, OBSTACLE, OWN, POLE
from planning.mechanism import Mechanism
from planning.motion import Array
from planning.optimisation import COMFORT, SPARE_ANGLE, SPARE_JOINT_MARGIN, SPARE_LOAD
from planning.problem import Stance
from planning.scene import SOLID, Scene
from planning.self_clearance import JOINT_MARGIN, PREFERRED_JOINT_MARGIN

UNCRAMPED_MARGIN = JOINT_MARGIN + SPARE_JOINT_MARGIN  # an arch with a smaller margin is cramped
PULL_ROOM = math.radians(9)
FAR = GAP_FAR * GAP_UNIT
GRIPPER_BITS, LINK_BITS = (0b00001, 0b10000), 0b01110
BLOCK = 400  # grid rows measured at a time


def arches(mechanism: Mechanism, spans: Array, count: int) -> tuple[Array, Array]:
    """Arches (spans, n, 4) with g2 `spans` above g1, the most even first, and their joint margins.

    Each is clear of itself, and either gripper can hold it alone. Cramped arches are listed only
    for a span that has no others. NaN pads the lists.
    """
    chain = mechanism.chain
    even = np.array([chain.seated(Stance(0.0, span)) for span in spans])[:, None]
    angles = np.concatenate([even, chain.arches(spans, count)], axis=1)
    lowest, highest = self_clearance.joint_ranges(mechanism)
    in_range = ((angles > lowest + SPARE_ANGLE) & (angles < highest - SPARE_ANGLE)).all(axis=-1)
    margin = np.zeros(in_range.shape)
    margin[in_range] = _joint_margins(mechanism, angles[in_range])
    roomy = margin >= UNCRAMPED_MARGIN
    usable = np.where(roomy.any(axis=1, keepdims=True), roomy, margin > 0)
    # A test pull rocks the joints, so it needs more room at the ends of their ranges.
    at_an_end = ((angles < lowest + PULL_ROOM) | (angles > highest - PULL_ROOM)).any(axis=-1)
    np.minimum(margin, JOINT_MARGIN, out=margin, where=at_an_end)
    angles[~usable] = np.nan
    unevenness = np.square(angles - np.nan_to_num(even)).sum(axis=-1)
    longest_list = max(1, usable.sum(axis=1).max())
    order = np.argsort(unevenness, axis=1, kind="stable")[:, :longest_list]
    return np.take_along_axis(angles, order[..., None], 1), np.take_along_axis(margin, order, 1)


def _joint_margins(mechanism: Mechanism, angles: Array) -> Array:
    """Each arch's joint margin, up to the preferred one; 0 if the robot cannot stand in it."""
    bare = Scene(mechanism)
    sight = 0.0, SOLID, self_clearance.self_gap_range(mechanism)
    by_g1 = bare.survey(angles, 0, 0.0, apart=(2, 3, 4), sight=sight)
    by_g2 = bare.survey(angles, 1, 0.0, apart=(), sight=(0.0, SOLID, 0.0))
    holding = np.maximum(by_g1["holding"], by_g2["holding"])
    can_be_held = holding < mechanism.load_limit - 2 * SPARE_LOAD
    off_pole = np.minimum(by_g1["gap"][:, POLE], by_g2["gap"][:, POLE]) > -SOLID
    off_itself = by_g1["gap"][:, OWN] > 5 * SOLID
    margins = np.minimum(by_g1["play"], PREFERRED_JOINT_MARGIN)
    return np.where(can_be_held & off_pole & off_itself, margins, 0.0)


@remembered
def _arches_of(mechanism: Mechanism, span: float) -> tuple[Array, Array]:
    (angles,), (margin,) = arches(mechanism, np.array([span]), 181)
    usable = np.isfinite(angles[:, 0])
    return angles[usable], margin[usable]


def best_arch(scene: Scene, stance: Stance, times: tuple[float, ...]) -> Array | None:
    """The most even arch that has room at all these times, or else the clearest."""
    angles, margin = _arches_of(scene.mechanism, round(stance.g2 - stance.g1, 9))
    if not len(angles):
        return None
    scene = scene.near(stance.lower, stance.upper, min(times), max(times))
    when = np.array(times)[:, None]
    links = scene.survey(angles, 0, stance.g1, when, apart=(), bodies=LINK_BITS)["gap"]
    gaps = links[..., OBSTACLE].min(axis=0)
    room = np.minimum(gaps, COMFORT + 0.003) + 0.03 * margin
    return np.asarray(angles[np.argmax(room > room.max() - 3e-4)])


@remembered
def _arch_table(mechanism: Mechanism, step: float, strides: range) -> tuple[Array, Array, Array]:
    """By posture and stride: the arches, their best joint margin, and the first one's headroom."""
    lengths = step * np.array(strides)
    angles, margin = arches(mechanism, np.concatenate([lengths, -lengths]), 31)
    corners = mechanism.outline.corners(mechanism.chain.frames(angles[:, 0], 0, 0.0))
    links = [0 < part.body < 4 for part in mechanism.outline.parts]
    return angles, margin.max(axis=1), corners[..., 1][:, links].min(axis=(1, 2))


def stride_steps(strides: tuple[float, float], step: float) -> tuple[float, range]:
    """A grid step near `step` that divides the longest stride, and the strides in such steps."""
    shortest, longest = strides
    count = min(max(round(longest / step), 1), MAX_STRIDES)
    return longest / count, range(math.ceil(shortest / longest * count - 1e-6), count + 1)


def can_stand(mechanism: Mechanism) -> bool:
    """Whether the robot has an arch in each posture, at any stride."""
    strides = np.linspace(*mechanism.strides, 16)
    return all(arches(mechanism, spans, 31)[1].any() for spans in (strides, -strides))


@remembered
def roomy_stride(mechanism: Mechanism) -> float:
    """The shortest stride at which neither posture is cramped, or else the shortest of all."""
    strides = np.linspace(*mechanism.strides, 61)
    margins = [arches(mechanism, spans, 31)[1].max(axis=1) for spans in (strides, -strides)]
    return float(strides[np.argmax(np.min(margins, axis=0) >= UNCRAMPED_MARGIN)])


def gap_table(
    scene: Scene, origin: float, step: float, size: int, strides: range, cramped: bool = True
) -> NDArray[np.uint8]:
    """The gap to obstacles at t = 0 of every stance on a grid, in `GAP_UNIT`s; 0 if it is unusable.

    The table is indexed by the lower grip's row, by posture (upright first) and by stride in steps.
    A `cramped` stance, if allowed at all, counts as having only just the least clearance.
    """
    angles, margin, headroom = _arch_table(scene.mechanism, step, strides)
    reach = np.array(strides)
    g1_rows = np.r_[0 * reach, reach]  # above the lower grip: upright, then inverted
    g2_rows = np.r_[reach, 0 * reach]
    cramped_gap = scene.clearance + GAP_UNIT if cramped else 0.0
    open_gap = np.where(margin >= UNCRAMPED_MARGIN, FAR, cramped_gap)
    open_gap[np.isnan(headroom)] = 0.0
    table = np.empty((size, len(angles)), np.uint8)
    for first in range(0, size, BLOCK):
        rows = np.arange(min(BLOCK, size - first))[:, None]
        places = origin + step * (first + np.arange(len(rows) + reach[-1]))
        near = scene.near(places[0], places[-1], 0.0, 0.0)
        g1, g2 = (gripper_gaps(near, gripper, places) for gripper in (0, 1))
        gaps = np.minimum(g1[rows + g1_rows], g2[rows + g2_rows]).clip(max=open_gap)
        doubtful = _links_may_touch(near, places[rows], places[rows + g1_rows + g2_rows], headroom)
        row, column = np.nonzero(doubtful & (gaps >= scene.clearance))
        at = places[row + g1_rows[column]]
        gaps[row, column] = _with_links(near, angles, column, at, gaps[row, column])
        table[first : first + len(rows)] = np.clip(gaps / GAP_UNIT + 1e-6, 0, GAP_FAR)
    return table.reshape(size, 2, -1)


def _links_may_touch(scene: Scene, lower: Array, upper: Array, headroom: Array) -> np.ndarray:
    """Which stances have an obstacle under the arch that stands out as far as the links do."""
    may_touch = np.zeros(upper.shape, bool)
    for piece in scene.pieces:
        tall = piece["width"] + piece["margin"] + COMFORT > headroom
        sway = sum(scene.mechanism.chain.links) / 2 + piece["margin"]
        may_touch |= tall & (lower < piece["top"] + sway) & (upper > piece["bottom"] - sway)
    return may_touch


def gripper_gaps(scene: Scene, gripper: int, places: Array) -> Array:
    """The gap to obstacles at t = 0 of one gripper seated at each place."""
    bits = GRIPPER_BITS[gripper]
    return scene.survey(np.zeros(4), gripper, places, apart=(), bodies=bits)["gap"][:, OBSTACLE]


def _with_links(
    scene: Scene, angles: Array, column: np.ndarray, g1_at: Array, gaps: Array
) -> Array:
    """Lower `gaps` to what the links can keep, trying less even arches only while it helps."""
    enough = np.minimum(gaps, COMFORT)
    best, trying = np.zeros(len(gaps)), np.arange(len(gaps))
    for choice in range(angles.shape[1]):
        trying = trying[np.isfinite(angles[column[trying], choice, 0])]
        if not len(trying):
            break
        arch = angles[column[trying], choice]
        poses = scene.survey(arch, 0, g1_at[trying], apart=(), bodies=LINK_BITS, sight=(FAR, 0, 0))
        best[trying] = np.maximum(best[trying], poses["gap"][:, OBSTACLE])
        trying = trying[best[trying] < enough[trying]]
    return np.minimum(gaps, best)
