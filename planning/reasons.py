"""Say why there is no plan: which obstacle, which condition, and by how much."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from config.robot import GRIPPERS
from planning import fit, surmount
from planning.motion import NoPlan
from planning.moves import Miss
from planning.problem import Pace, Problem
from planning.scene import CEILING, FLOOR, Scene
from planning.stances import can_stand
from planning.swings import open_flip


def mm(length: float) -> str:
    return f"{length * 1e3:.0f} mm" if abs(length) >= 0.00995 else f"{length * 1e3:.1f} mm"


def name(problem: Problem, index: int) -> str:
    obstacle = problem.obstacles[index]
    size = f"{mm(obstacle.height)} high, {mm(obstacle.width)} wide"
    return f"obstacle {index + 1} ({size}, at {mm(obstacle.bottom())})"


def cure(problem: Problem) -> str:
    """For a grip that is too weak."""
    is_bare = problem.robot.gripper.pads == "none"
    return f"{'rubber pads' if is_bare else 'a clean, dry pole'} or stronger servos would help"


def describe(problem: Problem, miss: Miss, best: str = "the best swing found") -> NoPlan:
    limit = problem.load_limit
    if miss.fault == "obstacle" and miss.obstacle >= 0:
        reason = (
            f"{best} comes {mm(miss.excess)} too near {name(problem, miss.obstacle)}, "
            f"which must be cleared by {mm(problem.clearance)} (condition 1)"
        )
        return NoPlan(reason, miss.obstacle)
    beyond = "too near the ground" if miss.obstacle == FLOOR else "above the ceiling"
    overload = f"{limit + miss.excess:.1%}"
    return NoPlan(
        {
            "obstacle": f"{best} goes {mm(miss.excess)} {beyond}",
            "pole": f"{best} cuts {mm(miss.excess)} into the pole",
            "itself": f"in {best} the robot overlaps itself by {mm(miss.excess)}",
            "joint margin": f"in {best} a joint comes {math.degrees(miss.excess):.1f}° too near "
            "to making the robot touch itself",
            "joint limit": f"{best} passes a joint's limit by {math.degrees(miss.excess):.1f}°",
            "holding": f"{best} needs {overload} of a servo's stall torque, over {limit:.0%}",
            "load": f"{best} loads a servo or the grip to {overload}, over {limit:.0%}",
            "proof": f"{best} asks {miss.excess:.0%} more of the grip than a test pull can prove",
            "end": f"a grip would be {mm(miss.excess)} off the end of the pole",
            "seat": f"the robot cannot stand on grips {mm(miss.excess)} apart within the limits "
            "of its joints and servos",
        }[miss.fault]
    )


def past_the_end(problem: Problem) -> NoPlan | None:
    """Why both grippers cannot be past the goal, whatever the obstacles, if that is so."""
    room, shortest = problem.direction * (problem.end - problem.goal), problem.strides[0]
    if room >= shortest - 1e-9 or problem.within is not None:
        return None
    return NoPlan(
        f"both grippers must pass the goal at {mm(problem.goal)}, but the last grip is at "
        f"{mm(problem.end)}: {mm(shortest - room)} too near for the shortest stride, {mm(shortest)}"
    )


def explain(
    problem: Problem, pace: Pace, farthest: float, miss: Miss | None, passed: Collection[int] = ()
) -> NoPlan:
    """Why a climb got no farther than `farthest`, though it could get by the obstacles `passed`."""
    scene = Scene.of(problem)
    if not can_stand(scene.mechanism):
        return _cannot_stand(problem, scene)
    near = scene.near(farthest, farthest, 0.0, 0.0).pieces["owner"].tolist()
    ahead = _within_a_stride(problem, farthest, near)
    still = replace(problem, obstacles=tuple(o for o in problem.obstacles if not o.speed))
    for gap, index in ahead:
        if gap > -problem.obstacles[index].height and (misfit := _misfit(problem, still, index)):
            return misfit
    if CEILING in near and not miss:
        return NoPlan(f"the ceiling at {mm(problem.ceiling)} allows no grip past {mm(farthest)}")
    for holder in (0, 1):
        flip = open_flip(scene.mechanism, holder)
        if flip and flip.fault:
            cause = describe(problem, Miss.of(flip)).reason
            return NoPlan(
                f"no way past {mm(farthest)}, as {GRIPPERS[1 - holder]} cannot flip even on a bare "
                f"pole: {cause}"
            )
    moving = [index for index, obstacle in enumerate(problem.obstacles) if obstacle.speed]
    moving = [index for index in moving if index not in passed] or moving
    if moving and not (miss and ahead):
        return _too_quick(problem, pace, farthest, moving)
    stuck = f"no way past {mm(farthest)}"
    if miss:
        failure = describe(problem, miss)
        return replace(failure, reason=f"{stuck}: {failure.reason}")
    if ahead:
        return _out_of_step(problem, still, farthest, ahead[-1][1])
    return NoPlan(f"{stuck}: no stance within the robot's limits leads on from there")


def _within_a_stride(problem: Problem, grip: float, near: list[int]) -> list[tuple[float, int]]:
    """The still obstacles among `near` that one stride could meet: their gaps and indices."""
    longest, found = problem.strides[1], []
    for index, obstacle in enumerate(problem.obstacles):
        gap = surmount.gap_ahead(obstacle, grip, problem.direction, 0.0)
        if -obstacle.height - longest < gap < longest and index in near and not obstacle.speed:
            found.append((gap, index))
    return sorted(found)


def _misfit(problem: Problem, still: Problem, index: int) -> NoPlan | None:
    """Why no stance has this obstacle between its grips, if none has."""
    obstacle, longest = problem.obstacles[index], problem.strides[1]
    still = replace(still, ceiling=math.inf, floor=-math.inf, lowest=-math.inf, highest=math.inf)
    if fit.has_fit(still, obstacle, (fit.ROUGH_STEP, fit.STEP)):
        return None
    alone = replace(still, obstacles=(obstacle,))
    for company, setting in (("", alone), (" and the obstacles beside it", still)):
        needed = min(fit.stride_needed(setting, obstacle, upright) for upright in (True, False))
        if needed > longest:
            return NoPlan(
                f"{name(problem, index)} does not fit between the grips (condition 2): clearing "
                f"it{company} takes a stride of {mm(needed)}, which is {mm(needed - longest)} more "
                f"than the longest, {mm(longest)}",
                index,
            )
    if len(still.obstacles) > 1 and fit.has_fit(alone, obstacle, (fit.ROUGH_STEP,)):
        cause = "every arch that clears it meets an obstacle beside it"
    else:
        excess = obstacle.width - fit.widest_fit(alone, obstacle)
        cause = f"it stands {mm(excess)} too far out from the pole for any arch that spans it"
    return NoPlan(f"{name(problem, index)} meets the robot's outline (condition 1): {cause}", index)


def _out_of_step(problem: Problem, still: Problem, farthest: float, index: int) -> NoPlan:
    obstacle = problem.obstacles[index]
    beyond = obstacle.top() if problem.direction > 0 else obstacle.bottom()
    others = [other for other in still.obstacles if other is not obstacle]
    gaps = [max(it.bottom() - obstacle.top(), obstacle.bottom() - it.top()) for it in others]
    room = min([abs(problem.end - beyond), *(gap for gap in gaps if gap > 0)])
    return NoPlan(
        f"{name(problem, index)} fits under the robot, but no sequence of grips gets past it "
        f"and the goal: the farthest is at {mm(farthest)}, there is only {mm(room)} of free pole "
        f"beside it, and the shortest stride is {mm(problem.strides[0])}",
        index,
    )


def _too_quick(problem: Problem, pace: Pace, farthest: float, moving: list[int]) -> NoPlan:
    """Blame the first moving obstacle that cannot be crossed in the time a handover takes."""
    moving.sort(key=lambda index: abs(problem.obstacles[index].bottom() - problem.start.lower))
    handover, longest = sum(problem.jaw_times(pace)), problem.strides[1]
    for index in moving:
        obstacle = problem.obstacles[index]
        alone = replace(problem, obstacles=(obstacle,), ceiling=math.inf)
        if misfit := _misfit(problem, alone, index):
            return misfit
        room = longest - min(fit.stride_needed(alone, obstacle, up) for up in (True, False))
        slide = abs(obstacle.speed) * handover
        if slide > room:
            return NoPlan(
                f"{name(problem, index)} moves too fast to stay between the grips (condition 2): "
                f"at {mm(abs(obstacle.speed))}/s it slides {mm(slide)} while one gripper clamps "
                f"and the other loosens, {mm(slide - room)} more than there is room for",
                index,
            )
    speed = problem.obstacles[moving[0]].speed
    way = "up" if speed > 0 else "down"
    return NoPlan(
        f"{name(problem, moving[0])}, moving {way} at {mm(abs(speed))}/s, "
        f"leaves no time to cross it or keep out of its way: the farthest grip is at "
        f"{mm(farthest)} and the goal at {mm(problem.goal)}",
        moving[0],
    )


def _cannot_stand(problem: Problem, scene: Scene) -> NoPlan:
    arch = scene.mechanism.chain.seated(problem.start)
    poses = np.array([scene.survey(arch, holder, 0.0) for holder in (0, 1)])
    held = poses["holding"].max()
    _, pole, own = poses["gap"].min(axis=0)
    if pole < 0:
        cause = f"a seated gripper cuts {mm(-pole)} into the pole"
    elif own < 0:
        cause = f"at the start it overlaps itself by {mm(-own)}"
    else:
        cause = (
            f"at the start it takes {held:.0%} of a servo's stall torque, of "
            f"{problem.load_limit:.0%} allowed, and a joint is at "
            f"{math.degrees(abs(arch).max()):.0f}°"
        )
    return NoPlan(f"the robot cannot stand on one gripper at any stride: {cause}")
