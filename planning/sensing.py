"""The motions that a view costs: holding a gripper in the air, and climbing to where that helps."""

import math
from dataclasses import replace

import numpy as np

from config.tuning.control import Supervision
from config.tuning.sight import Looks
from planning.belief import Action, Belief
from planning.feasibility import Feasibility
from planning.kernels.layout import OBSTACLE, OWN, POLE
from planning.kinematics import Chain
from planning.motion import Array, NoPlan
from planning.moves import Step, shortest_swing
from planning.navigation import Leg, decide, recheck
from planning.problem import Stance


def raised_poses(chain: Chain, holder: int) -> Array:
    """Joint angles on a grid, with the free gripper well off the pole, turned as if it led."""
    limit = chain.joint_limit - Looks.SPARE_RAD
    turns = np.linspace(-limit, limit, Looks.GRID[holder])
    angles = np.stack(np.meshgrid(*[turns] * 4), axis=-1).reshape(-1, 4)
    above = chain.seated(Stance(0.0, 0.0).moved(1 - holder, sum(chain.links) * 0.8))
    angles = angles[abs(angles.sum(axis=1) - above.sum()) < math.pi * (0.25 if holder else 0.75)]
    return angles[chain.free_grip(angles, holder, 0.0)[:, 1] > Looks.OFF_POLE_M]


def arrival_s(rules: Feasibility) -> float:
    """About when a look that began now would be reached."""
    loosen_s = rules.problem.jaw_times(rules.pace)[0] * (not rules.start.aloft)
    return rules.start.time + loosen_s + max(shortest_swing(rules.pace), Looks.SWING_S)


def _unease(rules: Feasibility, holder: int, poses: Array) -> Array:
    """Infinite where a pose cannot be held while a look lasts. A folded or heavy one is slow."""
    scene, holder_at = rules.holding(rules.start, holder), rules.start.stance[holder]
    times = arrival_s(rules) + np.linspace(0, Looks.STAY_S, 3 if scene.is_moving else 1)[:, None]
    scene = scene.near(holder_at, holder_at, times.min(), times.max())
    found = scene.survey(poses, holder, holder_at, times, apart=(2, 3, 4))
    gaps = found["gap"].min(axis=0)
    folded = np.maximum(1 - gaps[:, OWN] / rules.problem.own_room, 0)
    is_clear = (gaps[:, OBSTACLE] > scene.clearance) & (gaps[:, POLE] > -1e-3) & (folded < 0.7)
    held = found["holding"][0] / scene.mechanism.load_limit
    torque = abs(found["torque"][0]).max(axis=1) / scene.mechanism.stall_torque
    is_light = (held < 0.98) & (torque < Looks.MOST_TORQUE)
    heavy = np.maximum(held - 0.85, found["moment"][0] / rules.safely_borne(holder).moment - 0.95)
    return np.where(is_clear & is_light, 3 * folded + 10 * heavy.clip(0), math.inf)


def travel_rad(poses: Array, *others: Array) -> Array:
    """How far the joints turn between each pose and the others, which stands for the time."""
    return np.asarray(sum(np.linalg.norm(poses - other, axis=1) for other in others))


def look(rules: Feasibility, holder: int, poses: Array, costs: Array) -> Action | None:
    """The swing to the cheapest of these that can be reached. Costs are in radians of travel."""
    poses, costs = poses[np.isfinite(costs)], costs[np.isfinite(costs)]
    costs = costs + _unease(rules, holder, poses)
    poses = poses[np.argsort(costs)[: np.isfinite(costs).sum()]]
    rest, chain = rules.start, rules.scene.mechanism.chain
    for _ in range(Supervision.ATTEMPTS):
        if not len(poses):
            break
        place = float(chain.free_grip(poses[0], holder, rest.stance[holder])[0])
        action = rules.make(rest, Step(1 - holder, place, pose=poses[0]))
        if isinstance(action, Action):
            return action
        poses = poses[travel_rad(poses, poses[0]) > 3 * Looks.SPARE_RAD]
    return None


def safely(belief: Belief, hoped: Action) -> Action | None:
    """A move that was planned among smaller obstacles, made or shaped again among these."""
    if action := recheck(belief, hoped):
        return action
    rules = Feasibility(belief, hoped.caution)
    seat = rules.scene.survey(hoped.path[-1], hoped.holder, hoped.swing.holder_at, apart=())
    if hoped.is_timed or not hoped.lands or seat["gap"][OBSTACLE] < rules.scene.clearance:
        return None
    again = rules.make(belief.rest, Step(hoped.gripper, hoped.target))
    return again if isinstance(again, Action) else None


def approach(belief: Belief, low: float, high: float, last: int = 1) -> Leg:
    """Toward where g2 holds between these places, for g1 to look; empty if it is there."""
    goal, within, rest, problem = (low + high) / 2, (high - low) / 2, belief.rest, belief.problem
    if abs(rest.stance[last] - goal) < 1.4 * within and (rest.holder == 1 or not rest.aloft):
        return ()
    # The search would look for a way past one that slides, which only the look can show.
    then_s = rest.time + 2 * Looks.SWING_S
    slid = (each.shifted(each.speed * then_s) for each in problem.obstacles)
    still = tuple(replace(each, speed=0.0) for each in slid)
    vantage = replace(problem, goal=goal, within=within, last=last, upward=True, obstacles=still)
    found = decide(replace(belief, problem=vantage))
    return () if isinstance(found, NoPlan) else found


def invert(rules: Feasibility) -> Action | None:
    """Put g2 just below g1, which has then only to be lifted for a look."""
    rest, problem = rules.start, rules.problem
    is_due = rest.holder == 0 if rest.aloft else rest.stance.upright
    seats = (rest.stance.g1 - k * problem.strides[1] for k in (0.6, 0.5, 0.4))
    steps = (rules.make(rest, Step(1, at)) for at in seats if is_due and problem.may_grip(at))
    return next((step for step in steps if isinstance(step, Action)), None)


def widen(belief: Belief) -> Leg:
    """Step g1 back, since g2's grip cannot be proved for a look from a narrow stance."""
    stance, longest = belief.rest.stance, belief.problem.strides[1]
    is_due = stance.upright and not belief.rest.aloft
    return approach(belief, stance.g2 - longest, stance.g2 - 0.9 * longest, 0) if is_due else ()
