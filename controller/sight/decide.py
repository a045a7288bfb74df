"""What to do next, given the map: climb on, go and look, or give up. Pure, and run as a job."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from controller.navigator import Blocked, Look
from controller.route import overshoot
from controller.sight import poses, steps
from controller.sight.approach import Berth, approach, hoped_for
from controller.sight.steps import Posture
from planning.kinematics import Chain
from planning.motion import Move, NoPlan
from planning.planner import plan
from planning.problem import Pace, Problem
from vision.lens import Viewpoint, viewpoints
from vision.sightings import Track
from vision.tracker import SAME_OBSTACLE_M, Belief, Map

HORIZON_M = 1.5  # how far past the known stretch a route is planned
FIRST_DWELL_S = 0.6  # long enough to tell whether what is seen is moving
# Where the camera goes for side views: (along, out) from the obstacle's foot.
FIRST_VIEWS = ((-0.165, 0.26), (-0.015, 0.3))
SPARE_VIEWS = ((-0.14, 0.345), (-0.23, 0.20), (-0.10, 0.27))
CAMERA_AHEAD_M = (-0.02, 0.19)  # how far above g2 the camera can be put
LOOKOUT_M = 0.14  # how far below an obstacle g2 holds, at the least, for the first of them
SHORT_OF_TOP_M = 0.015  # from any farther up, the camera cannot be turned to see behind the top
LEAST_SHIFT_M = 0.025  # a view nearer than this to the last adds nothing
TOLERATED_M = 0.06, 0.03  # a view this far below or above the one wanted is not worth a move
SHORTEST_BERTH_M = 0.03
AIM_BELOW, LOWEST_BEARING = math.radians(6), np.radians([-96, -72])  # of the picture's lower end
QUEUED_MARGIN_M = 0.025  # for a look that follows a move, and is checked again before it is made
STANDOFF_M = (0.075, 0.05)  # how far below an obstacle each gripper keeps while approaching
# Swings among moving obstacles are played as planned, so none may be harsh enough to pry a grip.
TIMED_LOAD = 0.7
MOVE_S = {Pace.FAST: 2.2, Pace.PAPER: 8.0}
LOOK_S = {Pace.FAST: 1.3, Pace.PAPER: 4.7}


@dataclass(frozen=True)
class Decision:
    steps: tuple[Move | Look, ...]
    view: int = 0  # the number of the view of `subject` that these steps lead to
    subject: Belief | None = None


@dataclass(frozen=True)
class Situation:
    climb: Problem  # the goal and the limits
    pace: Pace
    map: Map
    at: Posture
    half_field: float
    viewed: bool  # the camera has had a clear view from where g1 holds
    subject: Belief | None  # the obstacle that was last looked at
    looks: int  # how many of its views have been tried
    blind: bool = False  # no frames are coming, so there is no use in looking

    @property
    def problem(self) -> Problem:
        """The climb among all that the obstacles may take up, under what has not been seen."""
        spaces = tuple(belief.keep_out for belief in self.map.beliefs)
        problem = replace(self.climb, obstacles=spaces, ceiling=self.map.known_to)
        if not any(space.speed for space in spaces):
            return problem
        return replace(problem, load_limit=min(problem.load_limit, TIMED_LOAD))

    def looks_at(self, subject: Belief) -> int:
        return self.looks if self.subject and self.subject.is_at(subject.track) else 0


def decide(now: Situation) -> Decision | Blocked:
    at, goal = now.at, now.climb.goal + overshoot(now.climb)
    ahead = [
        belief
        for belief in now.map.ahead
        if belief.keep_out.top(at.time_s) > at.stance.lower
        and belief.track.at(at.time_s) < goal + now.climb.strides[1]
    ]
    if not ahead:
        found = _route(now, goal)
        if isinstance(found, NoPlan):
            return stop_short(now, found.reason)
        return Decision(found) if found else _see_farther(now)

    subject, foot = ahead[0], ahead[0].track.at(at.time_s)
    astride = at.stance.upper > foot
    # A stretch below the obstacle that could not be made out would keep the robot from it.
    gap_ahead = now.map.known_to < foot - subject.margin - SAME_OBSTACLE_M
    gap_near = gap_ahead and now.map.known_to < min(goal, at.stance.upper + now.climb.strides[1])
    if gap_near and now.viewed and (decision := _look_at(now, _edge(now))):
        return decision
    wanted = 0 if astride or foot > goal else _looks_wanted(subject)
    if decision := _look_at(now, subject, wanted):
        return decision
    for nearer, highest in _stages(now, ahead, goal):
        found = _route(replace(now, climb=replace(now.climb, highest=highest)), nearer)
        if not isinstance(found, NoPlan):
            return Decision(found) if found else _see_farther(now)
    if gap_near:
        return _see_farther(now)
    if subject.shape and not subject.track.speed and (hopeless := _hopeless(now, subject, goal)):
        return stop_short(now, f"{_describe(subject, foot)}, cannot be passed; {hopeless.reason}")
    decision = None if astride else _look_at(now, subject)
    why = "there is no sure way past it" if subject.shape else "the pole beyond it is hidden"
    return decision or stop_short(now, f"{_describe(subject, foot)}, bars the way: {why}")


def _stages(now: Situation, ahead: list[Belief], goal: float) -> Iterator[tuple[float, float]]:
    """Goals to try, each with its highest grip. One obstacle is crossed at a time, if it can be."""
    time_s, highest = now.at.time_s, now.climb.highest
    for belief, following in zip(ahead, [*ahead[1:], None], strict=True):
        if belief.shape is None:
            if goal < belief.track.at(time_s):
                yield goal, highest
            return
        if following is None or following.track.at(time_s) > goal:
            yield goal, highest
            return
        over, lookout = belief.likeliest.top(time_s), following.track.at(time_s) - LOOKOUT_M
        if now.at.stance.upper < lookout < highest:
            yield over, lookout
        yield over, highest


def _route(now: Situation, goal: float) -> tuple[Move, ...] | NoPlan:
    """Moves toward `goal`, of which at least the first stays in space that is known to be free.

    The later ones may count on what will be seen meanwhile. There are none if too little is known.
    """
    problem = replace(now.problem, goal=min(goal, now.map.known_to + HORIZON_M))
    found = steps.route(replace(problem, ceiling=math.inf), now.pace, now.at)
    if isinstance(found, NoPlan) or not found:
        return found
    if steps.least_gap(replace(problem, obstacles=()), found[0].swing, 0.0) >= problem.clearance:
        return found
    if not now.viewed:
        return ()
    found = steps.route(replace(problem, partial=True), now.pace, now.at)
    if isinstance(found, NoPlan) or not found:
        return ()
    gain = found[-1].after.lower - now.at.stance.lower
    return found if gain > problem.strides[0] or problem.is_done(found[-1].after) else ()


def _hopeless(now: Situation, subject: Belief, goal: float) -> NoPlan | None:
    """Why there is no way past even if the obstacle is a little smaller than it seems."""
    assert subject.shape
    box = replace(subject.likeliest, margin=-min(subject.shape.error, now.climb.clearance))
    past = min(goal, box.top(now.at.time_s))
    standing = replace(now.climb, start=now.at.stance, start_time=now.at.time_s)
    found = plan(replace(standing, obstacles=(box,), goal=past), now.pace)
    return found if isinstance(found, NoPlan) else None


def _looks_wanted(subject: Belief) -> int:
    """How many views to take before trying to plan a way over."""
    unsure = subject.shape and (not subject.is_sure or subject.track.speed)
    return len(FIRST_VIEWS) + bool(unsure)


def _see_farther(now: Situation) -> Decision | Blocked:
    """Extend the known stretch: clear the camera's view, or treat its end as an obstacle."""
    at = now.at
    if not (now.viewed or now.blind) and at.aloft is None and at.stance.upright:
        times = at.time_s, at.time_s + LOOK_S[now.pace]
        views = poses.clear_views(now.problem, at.stance.g1, at.angles, times)
        if look := steps.look(now.problem, now.pace, at, 1, views, FIRST_DWELL_S):
            return Decision((look,))
    unseen = f"the pole cannot be made out above {now.map.known_to * 1e3:.0f} mm"
    advice = "check the light and the pole's size"
    return _look_at(now, _edge(now)) or stop_short(now, f"{unseen}; {advice}")


def _edge(now: Situation) -> Belief:
    """The end of the known stretch, as something to look at."""
    return Belief(Track(now.at.time_s, now.map.known_to, 0.0, 0.0, 0.0), None, now.at.time_s)


def _look_at(now: Situation, subject: Belief, most: int | None = None) -> Decision | None:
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
    yield FIRST_VIEWS
    yield FIRST_VIEWS[1:]
    if shape := subject.shape:
        out = min(max(shape.width + 0.18, 0.27), 0.345)
        # Over its top from where g2 is now, then from closer in; then along its face.
        yield ((math.nan, out),)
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
    moves_left = {0: 0, None: 1, 1: 2}[now.at.aloft]
    lead_s = LOOK_S[now.pace] * (len(places) + 1) + MOVE_S[now.pace] * moves_left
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
    x, steep = foot + along, not along < 0
    if steep:
        x = min(subject.likeliest.top(arrival) - SHORT_OF_TOP_M, at.stance.g2 + CAMERA_AHEAD_M[1])
    below = foot - min(subject.margin, margin) - min(x, at.stance.g2 + CAMERA_AHEAD_M[1])
    lowest = np.clip(math.atan2(-out, below) - AIM_BELOW, *LOWEST_BEARING)
    wanted = Viewpoint(x, out, lowest + now.half_field)
    times = arrival - 0.5, arrival + LOOK_S[now.pace]
    views = poses.side_views(problem, wanted, at.stance.g2, at.angles, times, steep)
    look = steps.look(problem, now.pace, at, 0, views, 0.0)
    if look is None or subject.track.speed:
        return look
    ends = np.array([at.angles, look.swing.end_angles])
    frames = Chain.of(problem.robot).frames(ends, 1, at.stance.g2)
    here, there = viewpoints(camera, frames[:, 0])[:, :2]
    return look if math.dist(here, there) > LEAST_SHIFT_M else None


def stop_short(now: Situation, reason: str = "") -> Decision | Blocked:
    """Give up. An open gripper is landed first, and the question is then put again."""
    landing = None if now.at.aloft is None else steps.land(now.problem, now.pace, now.at)
    return Decision((landing,)) if landing else Blocked(reason)


def _describe(belief: Belief, foot: float) -> str:
    place = f"the obstacle seen at {foot * 1e3:.0f} mm"
    if belief.shape is None:
        return f"{place}, too big to measure"
    height, width = belief.shape.height * 1e3, belief.shape.width * 1e3
    return f"{place}, {height:.0f} mm high and {width:.0f} mm wide"
