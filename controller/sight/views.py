"""The rule for climbing by sight: go only where the camera has shown the way to be free.

The route is hopeful about pole that has not been seen. Its first move is made only if it stays in
space that has been, and lands where a fitting is unlikely to have been missed. Otherwise the robot
buys the cheapest view that would be enough. Failing that, it lands slowly enough to feel, and
on another seat if the signs make a fitting likelier than not.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from config.camera import Camera
from config.tuning.sight import Looks, Sight
from native import work
from planning import reasons, sensing
from planning.belief import Action, Belief
from planning.feasibility import Feasibility, cautions
from planning.kinematics import Chain
from planning.motion import Array, NoPlan
from planning.navigation import Leg, barred_at, decide, has_arrived, recheck, set_off
from planning.outline import Outline
from planning.problem import Obstacle
from vision import belief as seen
from vision.coverage import CELL_M, COMPARED, middles
from vision.expected import Setup
from vision.foresight import Mask, Prospects
from vision.map import FARTHEST_M, Map

POSE_S = 1e-5  # the work of foreseeing one view


@dataclass(frozen=True, eq=False)
class Outlook:
    """`tried` has the camera's x and y at the latest looks."""

    setup: Setup
    map: Map
    tried: tuple[tuple[float, float], ...] = ()
    reached: float = 0.0  # the highest grip so far, so that to step back revives no hope


def decide_by_sight(belief: Belief, outlook: Outlook) -> Leg | NoPlan:
    """One action at a time, as each shows more. `belief` has the map's keep-outs and ceiling."""
    if has_arrived(belief):
        return ()
    views = Views(next(cautions(belief)), outlook)
    barred = barred_at(views.hopeful)
    action = None if barred is None else _size_up(views, barred)
    if action is None:
        # What slides will have moved on by the time that a way past it has been worked out.
        can_wait = views.rules.scene.is_moving and not belief.is_astride
        ready_s = belief.rest.time + Looks.THINKING_S * can_wait
        found = decide(replace(views.hopeful, rest=replace(belief.rest, time=ready_s)))
        if found == ():  # at its goal, with no way to make surer of that
            return found
        action = None if _prepares_in_vain(views, found) else _within_sight(views, found)
        if action and action.is_timed and action.lands and not isinstance(found, NoPlan):
            return (action, *found[1:])  # there is no time to work it all out again
        action = action or _size_up(views, belief.rest.stance.lower)
    if action is None and views.hopeful.problem != views.wary().problem:
        found = decide(views.wary())
        action = _within_sight(views, found)
    bolder = [] if belief.problem.bad_seats else list(cautions(belief))[1:]
    for rules in bolder:  # a look may need that, where no landing would do
        action = action or _size_up(Views(rules, outlook), belief.rest.stance.lower)
    if action is None and belief.model.experience.gave_at:  # a grip that has settled may bear more
        untried = belief.model.having_learnt(gave_at=None)
        return decide_by_sight(replace(belief, model=untried), outlook)
    if action is None:
        unseen = f"the pole is not seen well enough above {reasons.mm(belief.rest.stance.upper)}"
        return found if isinstance(found, NoPlan) else NoPlan(unseen)
    if not (action.lands and belief.doubts(action.target)):
        return (action,)
    risk = outlook.map.coverage.risk(*np.add(action.target, Sight.SWEPT_M))
    worth = {action.holder: Sight.MOST_RISK, action.gripper: Sight.MOST_FELT_RISK / 4}
    for holder, least in worth.items():
        if risk > least and (look := views.of_seat(action, holder, risk)):
            return (look,)
    if belief.problem.bad_seats or risk < Sight.MOST_FELT_RISK:
        return (action,)
    signs = outlook.map.coverage.doubted(*Sight.SWEPT_M, Sight.MOST_FELT_RISK)
    elsewhere = replace(belief, problem=replace(belief.problem, bad_seats=signs))
    found = decide_by_sight(elsewhere, outlook)
    return (action,) if isinstance(found, NoPlan) else found


def set_off_looking(belief: Belief, setup: Setup) -> Leg | NoPlan:
    """For an inspection by map. The first flip would pass the pole above g2 with that unseen."""
    found, rest = set_off(belief), belief.rest
    if isinstance(found, NoPlan) or not found or rest.aloft or not rest.stance.upright:
        return found
    views = Views(Feasibility(belief, 1.0), Outlook(setup, Map.start(0.0)))
    look = views.past(rest.stance.upper, holders=(0,))
    return (look,) if look and belief.problem.direction > 0 and not look.is_timed else found


def _prepares_in_vain(views: "Views", route: Leg | NoPlan) -> bool:
    """Whether its first move only gets ready for one that hope alone allows."""
    if isinstance(route, NoPlan) or len(route) < 2 or route[0].is_timed:
        return False
    is_step = route[0].after.upright == views.rules.start.stance.upright
    return is_step and not sensing.safely(views.wary().after(route[0]), route[1])


def _within_sight(views: "Views", route: Leg | NoPlan) -> Action | None:
    """Its first move, if that keeps to what has been seen. If not, one to raise the ceiling."""
    if isinstance(route, NoPlan) or not route:
        return None
    belief = views.rules.belief
    if action := sensing.safely(belief, route[0]):
        return action
    if not recheck(views.wary(), route[0]):
        return None
    ceiling = belief.problem.ceiling
    if look := views.past(views.outlook.map.known_to):
        return look
    return next(iter(sensing.approach(belief, *np.subtract(ceiling, Looks.BY_WALL_M))), None)


def _size_up(views: "Views", above: float) -> Action | None:
    """Go and look at the obstacles above this place, whose keep-outs may be mostly empty."""
    ahead = (each for each in views.outlook.map.beliefs if not each.is_passed)
    subjects = [each for each in ahead if each.keep_out.top(views.time_s) > above]
    small = views.rules.problem.strides[0]  # what is no taller than this can be stepped over
    subjects.sort(key=lambda each: (each.track.speed >= 0, each.keep_out.height < small))
    actions = (_see_more_of(views, each) for each in subjects[:3])
    if (action := next(filter(None, actions), None)) or not subjects:
        return action
    step = _within_sight(views, sensing.widen(views.wary()))
    then = step and Views(next(cautions(views.rules.belief.after(step))), views.outlook)
    return step if then and any(map(then.over, subjects[:3])) else None


def _see_more_of(views: "Views", subject: seen.Belief) -> Action | None:
    if subject.track.speed < 0 and not subject.is_measured:  # it comes, and cannot wait
        hurried = Views(Feasibility(views.rules.belief, 0.0), views.outlook)
        if action := sensing.invert(hurried.rules) or hurried.over(subject):
            return action
    # A first look from the side at something small may save the moves to get nearer.
    is_small = subject.hoped != subject.keep_out and not subject.is_seen_aside
    stance, longest = views.rules.start.stance, views.rules.problem.strides[1]
    ahead = subject.track.place - stance.g2
    has_seat_below = stance.upright and longest < ahead < Sight.LOOKING_OVER_M
    if is_small and has_seat_below and (look := views.over(subject)):
        return look
    route = sensing.approach(views.wary(subject), *views.vantage(subject))
    return _within_sight(views, route) or views.over(subject)


class Views:
    """All that could be seen by holding one gripper in the air, without moving the other."""

    def __init__(self, rules: Feasibility, outlook: Outlook) -> None:
        self.rules, self.outlook = rules, outlook
        self.time_s, self._here = sensing.arrival_s(rules), rules.start.stance.upper

    @cached_property
    def hopeful(self) -> Belief:
        """With no ceiling, and with what is small and far off taken at its likeliest."""
        far, known = max(self._here, self.outlook.reached) + Sight.FAR_M, self.outlook.map.beliefs
        return self._among(tuple(it.hoped if it.track.place > far else it.keep_out for it in known))

    def wary(self, last: seen.Belief | None = None) -> Belief:
        """With no ceiling, but with the keep-outs as far as this one."""
        end = self.outlook.map.beliefs.index(last) + 1 if last else None
        return self._among(self.rules.belief.problem.obstacles[:end])

    def vantage(self, subject: seen.Belief) -> tuple[float, float]:
        """Where g2 should hold for g1 to look over an obstacle, after one move to get there."""
        space = self.rules.problem.obstacles[self.outlook.map.beliefs.index(subject)]
        slide = space.speed * (self.time_s + Looks.SWING_S + Looks.STAY_S)
        is_low = space.width + space.margin < self.rules.scene.mechanism.chain.reach
        is_low &= not subject.is_denied  # the pole below it is seen only from farther back
        nearest_x = min(x for x, y in space.outline if y < CELL_M / 2 or not is_low)
        face = nearest_x + slide - space.margin
        farthest, nearest = Looks.BY_FITTING_M if is_low else Looks.BY_WALL_M
        return face - farthest, face - nearest

    def _among(self, obstacles: tuple[Obstacle, ...]) -> Belief:
        belief = self.rules.belief
        problem = replace(belief.problem, obstacles=obstacles, ceiling=math.inf)
        return replace(belief, problem=problem)

    def of_seat(self, action: Action, holder: int, now: float) -> Action | None:
        """The cheapest look that could clear this landing's risk, or else take much off it."""
        places = middles(*np.add(action.target, Sight.SWEPT_M))
        poses, prospects = self._choice(holder)
        shown = self._shown(prospects, places)
        risk = self.outlook.map.coverage.risk_after(prospects.views, places, shown)
        travel = sensing.travel_rad(poses, self.rules.start.angles, action.path[-1])
        enough = max(Sight.MOST_RISK, min(2 * risk.min(initial=now), now / 4))
        cost = np.where(risk < enough, travel + risk / enough, math.inf)
        return sensing.look(self.rules, holder, poses, cost)

    def past(self, ceiling: float, holders: tuple[int, ...] = (1, 0)) -> Action | None:
        """The look that shows most of the pole that comes next."""
        places = middles(ceiling, ceiling + self.rules.problem.strides[1])
        for holder in holders:
            shown = self._shown(self._choice(holder)[1], places)
            if look := self._most(holder, np.logical_and.accumulate(shown, axis=1).sum(axis=1)):
                return look
        return None

    def over(self, subject: seen.Belief) -> Action | None:
        """The look that shows most of the pole in an obstacle's keep-out."""
        box, time_s, (_, prospects) = subject.least, self.time_s, self._choice(1)
        nearest = (box if box.speed else subject.keep_out).bottom(time_s)
        too_far = nearest - self.rules.start.stance.g2 - Sight.LOOKING_OVER_M
        if too_far > 0 and box.speed >= 0:
            return None
        time_s += max(too_far, 0.0) / -min(box.speed, -1e-3)
        end = min(subject.keep_out.top(time_s), box.top(time_s) + self.rules.problem.strides[1])
        cells = self._shown(prospects, middles(box.top(time_s), end)).sum(axis=1)
        # Until views of it have been compared, one more of the obstacle itself may refute it.
        if not (subject.is_sure and subject.votes[COMPARED] and box.margin < CELL_M):
            base, foot = subject.keep_out.bottom(time_s), box.bottom(time_s) - 2 * CELL_M
            cells += 3 * prospects.shown(np.array([base if subject.is_denied else foot]))[:, 0]
        return self._most(1, cells)

    def _most(self, holder: int, cells: Array) -> Action | None:
        poses, gain = self._choice(holder)[0], CELL_M * cells
        cost = sensing.travel_rad(poses, self.rules.start.angles) - gain / Sight.M_PER_RAD
        cost[gain < Sight.WORTH_SEEING_M] = math.inf
        return sensing.look(self.rules, holder, poses, cost)

    def _choice(self, holder: int) -> tuple[Array, Prospects]:
        """g1 is held out for a view from the side. g2 is only ever lifted out of the way."""
        rest, setup = self.rules.start, self.outlook.setup
        chain = Chain.of(setup.robot)
        poses, prospects = _views(chain, setup.outline, setup.camera, setup.lens.half_field, holder)
        tried = ((x - rest.stance[holder], y) for x, y in self.outlook.tried)
        is_new = prospects.distance_to(tried) > Sight.SAME_VIEW_M
        is_new &= holder == rest.holder if rest.aloft else holder == 1 or rest.stance.upright
        return poses[is_new], prospects.only(is_new, rest.stance[holder])

    def _shown(self, prospects: Prospects, places: Array) -> Mask:
        boxes = (each.least for each in self.outlook.map.beliefs)
        near = (box for box in boxes if abs(box.bottom(self.time_s) - self._here) < FARTHEST_M)
        return prospects.shown(places, near, self.time_s)


@work.remembered
def _views(
    chain: Chain, outline: Outline, camera: Camera, half_field: float, holder: int
) -> tuple[Array, Prospects]:
    """The raised poses in which the robot hides little of the pole, and what each shows."""
    poses = sensing.raised_poses(chain, holder)
    work.count(POSE_S * len(poses))
    prospects = Prospects.of(outline, camera, half_field, chain.frames(poses, holder, 0.0))
    (low, high), highest = Sight.FARTHEST_BEARING_RAD, prospects.highest[:, 0]
    is_open = highest - prospects.lowest[:, 0] > 1.5 * half_field
    is_open &= (highest > low) & (highest < high) | (holder == 0)
    return poses[is_open], prospects.only(is_open)
