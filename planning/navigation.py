"""What to do next: the few actions that lead on toward the goal, from two grips or from one.

A route is found by tables alone, well ahead, and only its first moves are worked out. Where the
robot is too unsure of its place to pass an obstacle, it goes and feels for one. Where that is no
help, caution is lowered a step. It commits to no stance from which there is no way down.
"""

import math
from dataclasses import replace

from config.tuning.control import Caution, Landing, Proving, Routing
from planning import reasons, recipe
from planning.belief import Action, Belief
from planning.feasibility import Feasibility, cautions, with_enough_torque
from planning.journey import Journey, grids
from planning.kinematics import Chain
from planning.motion import Move, NoPlan, Rest
from planning.moves import Miss, Mover
from planning.problem import Pace, Problem, Strategy
from planning.pull import Pull, Pulls
from planning.retime import demand
from planning.search import Router
from planning.stances import best_arch
from planning.surmount import gap_ahead
from planning.touch import feel, stroke_for

Leg = tuple[Action, ...]  # empty once the robot has arrived


def decide(belief: Belief) -> Leg | NoPlan:
    """The first action starts from the robot's pose, and the others from where each should end."""
    if has_arrived(belief):
        return ()
    for rules in cautions(_snapped(belief)):
        found = _leg(rules)
        if found and not isinstance(found, NoPlan):
            first = recheck(belief, found[0])
            found = (first, *found[1:]) if first else _leg(Feasibility(belief, rules.caution))
        if not isinstance(found, NoPlan):
            return found
    problem, rest = belief.problem, belief.rest
    below = tuple(each for each in problem.obstacles if each.bottom(rest.time) < rest.stance.upper)
    feet = (it.likeliest.bottom(rest.time) for it in problem.obstacles if it not in below)
    highest = min(problem.highest, min(feet, default=math.inf) - problem.strides[0])
    passed = replace(problem, obstacles=below, ceiling=math.inf, highest=highest)
    # What is above may have been imagined, so it bars no way down. But no gripper lands on it.
    if problem.direction < 0 and belief.odometry.own_map and passed != problem:
        return decide(replace(belief, problem=passed))
    return found


def set_off(belief: Belief) -> Leg | NoPlan:
    """The first decision. It starts on no way that the user's map bars."""
    is_open = belief.rest.aloft or belief.odometry.own_map or has_arrived(belief)
    return (not is_open and bars_the_way(belief)) or decide(belief)


def land(belief: Belief) -> Leg | NoPlan:
    """The quickest way onto the pole. While anything moves, only if there is no way on instead."""
    if any(each.speed for each in belief.problem.obstacles):
        found = decide(belief)
        if not isinstance(found, NoPlan) and found[0].lands:
            return found
    anywhere = replace(belief.problem, goal=belief.rest.stance.lower, within=math.inf, upward=False)
    anywhere = replace(anywhere, strategy=Strategy.OPTIMAL)
    rest, holder_at = belief.rest, belief.rest.stance[belief.rest.holder]
    out = Chain.of(anywhere.robot).free_grip(rest.angles, rest.holder, 0.0)[1]
    if belief.model.experience.strength < 1 and out > anywhere.strides[0]:
        # A joint that has lagged can lower the arm, but may not be able to lift it.
        belief = replace(belief, shunned=(*belief.shunned, (holder_at, anywhere.highest)))
    found = decide(replace(belief, problem=anywhere, pace=Pace.FAST))
    if isinstance(found, NoPlan):
        return NoPlan(f"the open gripper has no way onto the pole: {found.reason}")
    return found


def recheck(belief: Belief, action: Action) -> Action | None:
    """An action that was planned earlier, if it can be made from here with what is now known."""
    # For a move that is timed, there is no time to think again.
    caution, late_s = (0.0, 0.0) if action.is_timed else (action.caution, Caution.LATE_S)
    bent = Feasibility(belief, caution, late_s).bent(action)
    return bent if isinstance(bent, Action) else None


def first_pull(belief: Belief, gripper: int, to_step: bool) -> Pull:
    """For a gripper that has just been put on the pole: to hang from, or for the least step."""
    rules, angles = Feasibility(belief, 1.0), belief.rest.angles
    wanted = demand(rules.scene, gripper, angles[None]).times(rules.proof_factor)
    wanted = wanted.times([Landing.PRESSING, Caution.PROOF_FACTORS[1]] if to_step else 1.0)
    pulls = Pulls(rules.scene, rules.model, gripper, angles)
    easy = pulls.utmost.times(1 / Proving.AIMS[1]).at_least(wanted.times(0.5))
    return pulls.to_prove(wanted.at_most(easy), gently=True)


def has_arrived(belief: Belief) -> bool:
    return not belief.rest.aloft and _aimed(belief, 0.5).is_done(belief.rest.stance)


def bars_the_way(belief: Belief) -> NoPlan | None:
    """Why the goal is out of reach, however sure of its place the robot may have become."""
    problem = belief.problem
    if no_room := reasons.past_the_end(problem):
        return no_room
    posed = with_enough_torque(belief.model.posed(problem), belief.rest)
    geometry = Mover(posed, belief.pace, belief.rest)
    if not problem.obstacles or geometry.scene.is_moving:
        return None
    whole = _journey(geometry, _as_far_as(geometry.problem, belief.rest, Routing.FORESEEN_M))
    return whole.why_not() if whole.router.route(belief.rest) is None else None


def barred_at(belief: Belief) -> float | None:
    """The farthest grip that the tables allow, if obstacles would make it lower its caution."""
    bare = replace(belief, problem=replace(belief.problem, obstacles=()))
    for rules, without in zip(cautions(belief), cautions(bare), strict=True):
        goal = _as_far_as(rules.problem, belief.rest, Routing.HORIZON_M)
        router = _journey(rules, goal).router
        if router.route(belief.rest) is not None:
            break
        if _journey(without, goal).router.route(belief.rest) is not None:
            return router.farthest()
    return None


def has_way_down(mover: Mover, rest: Rest) -> bool:
    """As far as where the robot is now, from which there was one. What moves is left out."""
    problem = mover.given
    goal = max(mover.start.stance.upper, problem.start.upper + Routing.HOME_M)
    if rest.aloft or problem.direction < 0 or rest.stance.upper <= goal:
        return True
    still = tuple(each for each in problem.obstacles if not each.speed)
    down = replace(problem, goal=goal, within=None, last=None, upward=False, obstacles=still)
    *_, back = mover.again(down, rest)
    return _journey(back, back.problem).router.route(rest) is not None


def has_way_on(mover: Mover, rest: Rest) -> bool:
    *_, onward = mover.again(mover.given, rest)
    return _journey(onward, onward.problem).run()


def travel(rules: Feasibility, goal: Problem) -> Journey | None:
    """The first moves toward a goal, if there is a way there and back."""
    journey = _journey(rules, goal)
    is_open = journey.run(Routing.MOVES) and has_way_down(rules, journey.rest)
    return journey if is_open else None


def actions(moves: list[Move] | tuple[Move, ...]) -> Leg:
    return tuple(move for move in moves if isinstance(move, Action))


def _leg(rules: Feasibility) -> Leg | NoPlan:
    belief, start = rules.belief, rules.start
    aim = replace(rules.problem, goal=_aimed(belief, max(rules.caution, 0.0)).goal)
    horizon = Routing.FORESEEN_M if rules.scene.is_moving else Routing.HORIZON_M
    journey = _journey(rules, _as_far_as(aim, start, horizon))
    if aim.strategy == Strategy.PAPER and not start.aloft and journey.router.route(start):
        rules.problem = journey.router.problem
        moves, failure = recipe.climb(rules, start)
        return failure or actions(moves)
    if journey.run(Routing.MOVES):
        if has_way_down(rules, journey.rest):
            return actions(journey.moves)
        return NoPlan(f"from {reasons.mm(journey.rest.stance.upper)} there would be no way back")
    return _toward_blockage(rules, journey.farthest) or _why_not(rules, journey)


def _toward_blockage(rules: Feasibility, farthest: float) -> Leg:
    """Go and feel for the obstacle that bars the way, or for the one before it. Or come nearer."""
    problem, start, way = rules.problem, rules.start, rules.problem.direction
    mapped = rules.belief.problem.obstacles
    order = sorted(range(len(mapped)), key=lambda index: way * mapped[index].bottom())
    to_go = [gap_ahead(each, farthest, way, 0.0) + each.height for each in problem.obstacles]
    beyond = [k for k in order if to_go[k] > -problem.strides[1]]
    if not beyond or rules.scene.is_moving:
        return ()
    earlier = order[: order.index(beyond[0])][-1:] if way < 0 else []
    for index, feeling in ((beyond[0], way), *((k, 1) for k in earlier)):
        stroke = stroke_for(rules, index, feeling)
        # To go back over an obstacle, so as to feel it, is no safer than to go on over it.
        lead, back = max(way * start.stance.g1, way * start.stance.g2), feeling != way
        if not stroke or lead - way * stroke.touch > 1.5 * problem.strides[1] * back:
            continue
        if journey := travel(rules, stroke.approach(problem)):
            touch = feel(rules, journey.rest, stroke) if journey.has_arrived else None
            if not isinstance(touch, Miss):
                return actions([*journey.moves, *filter(None, [touch])])
    short = replace(problem, goal=farthest - way * 3 * problem.strides[1], within=None)
    journey = travel(rules, short) if way * (short.goal - start.stance.middle) > 0 else None
    return actions(journey.moves) if journey else ()


def _why_not(rules: Feasibility, journey: Journey) -> NoPlan:
    belief, stuck = rules.belief, f"no way past {reasons.mm(journey.farthest)}"
    if geometric := bars_the_way(belief):
        return geometric
    times, is_moving = journey.router.search["swing"], rules.scene.is_moving
    if not (is_moving or (times[..., 1].min(axis=(1, 2)) < math.inf).all()):
        move = "flip" if times.min() < math.inf else "move"
        cure = reasons.cure(belief.problem)
        return NoPlan(f"{stuck}, as no test pull can prove the grip for a {move}; {cure}")
    if journey.miss or is_moving:
        return journey.why_not()
    if seats := belief.model.experience.bad_seats:
        return NoPlan(f"no way on, as the pole gives no grip at {reasons.mm(sum(seats[-1]) / 2)}")
    doubt = reasons.mm(rules.sigmas * belief.odometry.sigma_at(journey.farthest))
    return NoPlan(f"{stuck}: it is too tight for a robot that may be {doubt} from where it counts")


def _journey(mover: Mover, goal: Problem) -> Journey:
    """A coarse grid will do where no obstacle is within reach of the way."""
    ends, reach = (mover.start.stance.middle, goal.goal), 2 * goal.strides[1]
    low, high = min(ends) - reach, max(ends) + reach
    is_bare = not any(each.top() > low and each.bottom() < high for each in goal.obstacles)
    return Journey(mover, Router(mover, goal, Routing.GRIDS_M[0] if is_bare else grids(mover)[0]))


def _as_far_as(problem: Problem, rest: Rest, distance: float) -> Problem:
    way, here = problem.direction, rest.stance.middle
    if way * (problem.goal - here) < distance:
        return problem
    return replace(problem, goal=here + way * distance, within=None)


def _aimed(belief: Belief, share: float) -> Problem:
    """It aims past its goal by this share of its doubt, as far as the pole allows."""
    problem = belief.problem
    if problem.within is not None:
        return problem
    room = max(0.0, abs(problem.end - problem.goal) - 2 * problem.strides[0])
    beyond = min(2 * belief.odometry.doubt_at(problem.goal), room) * share
    return replace(problem, goal=problem.goal + problem.direction * beyond)


def _snapped(belief: Belief) -> Belief:
    """In the nearest of the search's own stances, whose swings in the open are remembered."""
    rest = belief.rest
    if rest.aloft:
        return belief
    rules = Feasibility(belief, 1.0)
    shortest, longest = rules.problem.strides
    grid = grids(rules)[0]
    stride = min(max(round(rest.stance.stride / grid) * grid, shortest), longest)
    lead = int(rest.stance.upright == (belief.problem.direction > 0))
    trailing = rest.stance[lead] - belief.problem.direction * stride
    stance = rest.stance.moved(1 - lead, trailing)
    arch = best_arch(rules.scene, stance, (rest.time,))
    if arch is None or abs(arch - rest.angles).max() > Caution.BENDING_RAD:
        return belief
    return replace(belief, rest=replace(rest, stance=stance, angles=arch))
