"""Find a swing, by optimising from each of the shapes that usually work."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from native.work import remembered
from planning.grip import GripLimits
from planning.mechanism import Mechanism
from planning.motion import Array, Swing, as_angles, ease
from planning.optimisation import SwingOptimiser
from planning.problem import Angles, Stance
from planning.scene import Scene
from planning.validation import Attempt, Task

SHARES = np.linspace(0.0, 1.0, 33)[:, None]
EASE = ease(SHARES)
# When each joint turns in a first guess at a flip, counted out from the holder: early or late.
ORDERS = ((-1, 0, 1, 1), (-1, 1, 1, 0), (0, 0, 0, 0), (1, 1, 0, -1), (-1, 1, -1, 1), (-1, -1, 1, 1))
GOOD_ENOUGH = 0.15  # in penalties: a swing with no more than this ends the search
GLANCE = 7  # steps spent on a guess before it is compared with the others


def find_swing(task: Task) -> Attempt:
    """The best swing found. If its `fault` is set, none was, and it is the nearest miss."""
    span = max(task.shortest, 2 * _guess_duration(task)) + 5.0
    scene = task.scene.near(task.holder_at, task.holder_at, task.start_time, task.start_time + span)
    if len(scene.pieces):
        return _search(replace(task, scene=scene))
    ends = as_angles(task.start.round(9)), as_angles(task.end.round(9))
    found = swing_in_the_open(scene.mechanism, scene.grip, task.holder, *ends, task.shortest)
    return replace(found, swing=replace(found.swing, holder_at=task.holder_at))


@remembered
def open_flip(mechanism: Mechanism, holder: int) -> Attempt | None:
    """A quick flip up a bare pole, or None if no stride can be seated. Others start from it."""
    for stride in np.linspace(*mechanism.strides[::-1], 8):
        stances = (Stance(0.0, 0.0).moved(1 - holder, side * stride) for side in (-1, 1))
        start, end = (mechanism.chain.seated(stance) for stance in stances)
        task = Task(Scene(mechanism), holder, 0.0, start, end)
        if abs(np.array([start, end])).max() <= mechanism.chain.joint_limit:
            poses = task.scene.survey([start, end], holder, 0.0)
            if poses["holding"].max() < mechanism.load_limit and poses["gap"].min() > 0:
                return _best_of(task, list(_ordered_turns(task)), None)
    return None


@remembered
def swing_in_the_open(
    mechanism: Mechanism, grip: GripLimits, holder: int, start: Angles, end: Angles, shortest: float
) -> Attempt:
    """A swing with no obstacle in reach, which is the same at any height."""
    scene = Scene(mechanism, grip=grip)
    return _search(Task(scene, holder, 0.0, np.array(start), np.array(end), 0, shortest))


def tucked_flip(task: Task, usual: Array) -> Swing:
    """The far end curls first. Where the battery is in the way, the `usual` path comes nearest."""
    tucked = SwingOptimiser(task, list(_ordered_turns(task))[3], task.shortest).finish()
    return (SwingOptimiser(task, usual, task.shortest).finish() if tucked.fault else tucked).swing


def _search(task: Task) -> Attempt:
    first, *others = _guesses(task)
    best = SwingOptimiser(task, first, _guess_duration(task)).finish()
    if best.fault is None and best.penalty < GOOD_ENOUGH:
        return best
    return _best_of(task, others, best)


def _best_of(task: Task, guesses: list[Array], best: Attempt | None) -> Attempt:
    duration = _guess_duration(task)
    optimisers = [SwingOptimiser(task, guess, duration) for guess in guesses]
    for optimiser in optimisers:
        optimiser.improve(GLANCE)
    attempts = [best] if best else []
    for optimiser in sorted(optimisers, key=lambda optimiser: optimiser.merit)[:3]:
        attempts.append(optimiser.finish())
        if any(attempt.fault is None for attempt in attempts):
            break
    sound = [attempt for attempt in attempts if attempt.fault is None]
    return min(sound or attempts, key=lambda each: each.penalty + math.log(each.swing.duration))


def _guesses(task: Task) -> Iterator[Array]:
    """Rough paths, the likeliest first."""
    turned = (task.end - task.start).sum()
    is_flip = abs(turned) > 1.5 * math.pi
    flip = open_flip(task.scene.mechanism, task.holder) if is_flip else None
    if flip is not None:
        yield _fitted_flip(task, flip.swing, turned)
    else:
        yield from _lifted_paths(task)
    yield from _ordered_turns(task)


def _fitted_flip(task: Task, flip: Swing, turned: float) -> Array:
    """The bare-pole flip, run the way that the task turns, and bent to meet the task's ends."""
    path = flip.at(SHARES[:, 0] * flip.duration)[0]
    same_way = turned * (path[-1] - path[0]).sum() > 0
    if not same_way:
        path = path[::-1]
    toward_start = (task.start - path[0]) * (1 - EASE) ** 2
    toward_end = (task.end - path[-1]) * EASE**2
    return path + toward_start + toward_end


def _lifted_paths(task: Task) -> Iterator[Array]:
    """Straight lines in joint space, bowed to lift the free gripper off the pole."""
    chain = task.scene.mechanism.chain
    straight = task.start + EASE * (task.end - task.start)
    middle = straight[len(straight) // 2]
    jacobian = chain.jacobian(middle, task.holder)[:2]
    damped = jacobian @ jacobian.T + 1e-4 * np.eye(2)
    outward = jacobian.T @ np.linalg.solve(damped, (0, 1))
    height = chain.free_grip(middle, task.holder, 0.0)[1]
    for lift in (0.03, 0.08, 0.15):
        yield straight + np.sin(math.pi * EASE) * outward * max(0.0, lift - height)


def _ordered_turns(task: Task) -> Iterator[Array]:
    for order in ORDERS:
        lag = np.array(order[::-1] if task.holder else order)
        share = ease((SHARES - 0.2 * (1 + lag)) / 0.6)
        yield task.start + share * (task.end - task.start)


def _guess_duration(task: Task) -> float:
    mechanism = task.scene.mechanism
    speed = mechanism.load_limit * mechanism.no_load_speed
    return 0.4 + 2 * abs(task.end - task.start).max() / speed
