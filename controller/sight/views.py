"""The side views of an obstacle, in the order that they are tried, and the steps to each."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from controller.navigator import Look
from controller.sight import poses, steps
from controller.sight.approach import Berth, approach, hoped_for
from controller.sight.situation import Decision, Situation
from planning.kinematics import Chain
from planning.motion import Move
from planning.problem import Pace
from vision.lens import Viewpoint, viewpoints
from vision.tracker import Belief

# Where the camera goes for side views: (along, out) from the obstacle's foot. A view with NaN
# along, or one above the foot, is from wherever sees farthest down behind the obstacle's top.
STEEP_VIEW, SLANT_VIEW = (-0.015, 0.3), (-0.165, 0.26)
SPARE_VIEWS = ((-0.14, 0.345), (-0.23, 0.20), (-0.10, 0.27))
CAMERA_AHEAD_M = (-0.02, 0.19)  # how far above g2 the camera can be put
SHORT_OF_TOP_M = 0.015  # from any farther up, the camera cannot be turned to see behind the top
LEAST_SHIFT_M = 0.025  # a view nearer than this to the last adds nothing
WORTH_SEEING_M = 0.015  # of the pole behind an obstacle, for one more look
TOLERATED_M = 0.06, 0.03  # a view this far below or above the one wanted is not worth a move
SHORTEST_BERTH_M = 0.03
AIM_BELOW, LOWEST_BEARING = math.radians(6), np.radians([-96, -72])  # of the picture's lower end
QUEUED_MARGIN_M = 0.025  # for a look that follows a move, and is checked again before it is made
STANDOFF_M = (0.075, 0.05)  # how far below an obstacle each gripper keeps while approaching
MOVE_S = {Pace.FAST: 2.2, Pace.PAPER: 8.0}
LOOK_S = {Pace.FAST: 1.3, Pace.PAPER: 4.7}


def look_at(now: Situation, subject: Belief, most: int | None = None) -> Decision | None:
    """Steps toward the next side view of `subject` that has not been tried."""
    if now.blind:
        return None
    done = now.looks_at(subject)
    for index, places in islice(enumerate(_views(subject)), done, most):
        berth = _berth(now, subject, places)
        if moves := _approach(now, subject, berth):
            there = replace(now, at=now.at.after(moves[-1]))
            arrived = berth and not subject.track.speed and berth.holds(there.at.stance.g2)
            look = _side_look(there, subject, *places[0], QUEUED_MARGIN_M) if arrived else None
            return Decision((*moves, look) if look else moves, index, subject)
        if look := _side_look(now, subject, *places[0]):
            return Decision((look,), index, subject)
    return None


def _views(subject: Belief) -> Iterator[tuple[tuple[float, float], ...]]:
    """Each view in turn, followed by any that should be had from the same grip."""
    shape = subject.shape
    out = min(max(shape.width + 0.16, 0.25), 0.32) if shape else STEEP_VIEW[1]
    yield STEEP_VIEW, SLANT_VIEW
    yield ((math.nan, out),)  # over its top, from where g2 is now
    yield (SLANT_VIEW,)
    if shape:
        # Over its top from closer in; then along its face.
        yield ((shape.height + 0.05, out),)
        if subject.track.speed:
            yield from [((math.nan, out),)] * 6
        yield ((-0.2, max(shape.width + 0.06, 0.18)),)
    yield from ((view,) for view in SPARE_VIEWS)


def _berth(
    now: Situation, subject: Belief, places: tuple[tuple[float, float], ...]
) -> Berth | None:
    """Where g2 must hold for these views; None if they can be had from anywhere."""
    alongs = [along for along, _ in places if not math.isnan(along)]
    if not alongs:
        return None
    # g2 may have to move, and g1 has to flip over, before the looks.
    moves_left = {0: 0, None: 1 if now.at.stance.upright else 2, 1: 2}[now.at.aloft]
    lead_s = LOOK_S[now.pace] * 2 + MOVE_S[now.pace] * moves_left
    foot = subject.track.at(now.at.time_s + lead_s)
    high = foot + min(min(alongs) - CAMERA_AHEAD_M[0] + TOLERATED_M[1], -STANDOFF_M[1])
    low = min(foot + max(alongs) - CAMERA_AHEAD_M[1] - TOLERATED_M[0], high - SHORTEST_BERTH_M)
    return Berth(low, high, foot - STANDOFF_M[0])


def _approach(now: Situation, subject: Belief, berth: Berth | None) -> tuple[Move, ...]:
    """Moves that bring g2 toward its berth; none if it is there, or stuck."""
    at, moving = now.at, bool(subject.track.speed)
    slack = 0.06 if at.aloft == 0 and moving else 0.02
    astray = berth and (at.aloft == 1 or not berth.holds(at.stance.g2, slack))
    if berth and astray and (moves := approach(now.problem, now.pace, at, berth)):
        return moves[:1] if moving else moves
    landing = steps.land(now.problem, now.pace, at) if at.aloft == 1 else None
    return (landing,) if landing else ()


def _side_look(
    now: Situation, subject: Belief, along: float, out: float, margin: float = math.inf
) -> Look | None:
    at, problem, camera = now.at, hoped_for(now.problem, margin), now.climb.robot.camera
    if at.aloft == 1:
        return None
    flipping = at.aloft is None and at.stance.upright
    arrival = at.time_s + (MOVE_S if flipping else LOOK_S)[now.pace]
    foot = subject.track.at(arrival)
    x, unseen, top = foot + along, None, subject.likeliest.top(arrival)
    if not along < 0:
        x = min(top - SHORT_OF_TOP_M, at.stance.g2 + CAMERA_AHEAD_M[1])
        if subject.shape:
            unseen = partial(poses.unseen_behind, (top, subject.shape.width), now.half_field)
    below = foot - min(subject.margin, margin) - min(x, at.stance.g2 + CAMERA_AHEAD_M[1])
    lowest = np.clip(math.atan2(-out, below) - AIM_BELOW, *LOWEST_BEARING)
    wanted = Viewpoint(x, out, lowest + now.half_field)
    times = arrival - 0.5, arrival + LOOK_S[now.pace]
    views = poses.side_views(problem, wanted, at.stance.g2, at.angles, times, unseen)
    look = steps.look(problem, now.pace, at, 0, views, 0.0)
    if look is None or subject.track.speed:
        return look
    ends = np.array([at.angles, look.swing.end_angles])
    frames = Chain.of(problem.robot).frames(ends, 1, at.stance.g2)
    here, there = viewpoints(camera, frames[:, 0])
    if unseen:
        gain = subject.keep_out.top(arrival) - top - unseen(there)
        return look if gain > WORTH_SEEING_M else None
    to_corner = math.atan2(subject.likeliest.width - there[1], top - there[0])
    if subject.shape and to_corner < there[2] - now.half_field:
        return None
    return look if math.dist(here[:2], there[:2]) > LEAST_SHIFT_M else None
