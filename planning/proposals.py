"""A move that someone else's planner asks for, made and checked as our own moves are."""

import math
from dataclasses import dataclass

import numpy as np

from config.parts import GRIPPERS
from planning import reasons
from planning.kernels.layout import OBSTACLE
from planning.motion import Move, Swing
from planning.moves import Miss, Mover, Step
from planning.navigation import has_way_down, has_way_on
from planning.problem import Problem, Stance
from planning.swings import find_swing
from planning.validation import Attempt, Task, validate

LEAST_TURN = 1e-3  # rad between poses, so that one given twice is still a step along the path
# The names that a user sees, for those of `validation.Attempt` and `Miss` that differ.
CHECKS = {"itself": "self-collision", "holding": "holding torque", "seat": "stance"}


@dataclass(frozen=True)
class Grip:
    """Move `gripper`, "g1" or "g2", to `to_mm` from the pole's foot, after waiting `wait_s`.

    `via_deg` has poses of j0 to j3 for the swing to pass through, between the arch that it starts
    from and the one that it lands in. Left out, the swing is found for you.
    """

    gripper: str
    to_mm: float
    wait_s: float = 0.0
    via_deg: tuple[tuple[float, ...], ...] | None = None


@dataclass(frozen=True)
class Refusal:
    """`check` names the check that failed. `reason` says where, and by how much."""

    check: str
    reason: str

    def __str__(self) -> str:
        return f"fails the {self.check} check: {self.reason}"


def judge(usual: Mover, grip: Grip) -> Move | Refusal:
    """The move is made as ours would be, and must not lead to a dead end."""
    for mover in usual.again(usual.given, usual.start):
        if isinstance(move := _checked_move(mover, grip), Move):
            break
    if isinstance(move, Refusal):
        return move
    if mover.scene.is_moving and not has_way_on(mover, move.rest):
        return Refusal("escape", "with an obstacle on the move, there is no way on after it")
    if not has_way_down(mover, move.rest):
        return Refusal("way back", "there is no way back from where it ends")
    return move


def _checked_move(mover: Mover, grip: Grip) -> Move | Refusal:
    """The move from the mover's start, if it keeps every limit."""
    problem = mover.problem
    if refusal := _out_of_range(problem, mover.start.stance, grip):
        return refusal
    tasks, attempts = [], []

    def find(task: Task) -> Attempt:
        tasks.append(task)
        via = grip.via_deg
        attempts.append(find_swing(task) if via is None else validate(task, _through(task, via)))
        return attempts[-1]

    step = Step(GRIPPERS.index(grip.gripper), grip.to_mm / 1e3, grip.wait_s)
    made = mover.make(mover.start, step, find)
    if isinstance(made, Move):
        return made
    # If there is no room to land, that is the cause, whichever limit the swing then broke most.
    if attempts and (cramped := _cramped_landing(tasks[-1], attempts[-1].swing)):
        return _refusal(problem, cramped, "where it would land")
    if attempts and attempts[-1].fault:
        subject = "the best swing found" if grip.via_deg is None else "the swing"
        return _refusal(problem, made, _worst_instant(attempts[-1]), subject)
    landed = attempts or made.fault == "seat"
    return _refusal(problem, made, "where it would land" if landed else "before it lifts off")


def _out_of_range(problem: Problem, stance: Stance, grip: Grip) -> Refusal | None:
    holder, target = 1 - GRIPPERS.index(grip.gripper), grip.to_mm / 1e3
    if not problem.lowest - 1e-9 <= target <= problem.highest + 1e-9:
        allowed = f"{problem.lowest * 1e3:.0f} to {problem.highest * 1e3:.0f} mm"
        return Refusal("pole's end", f"grips may be from {allowed}")
    if not problem.may_grip(target):
        return Refusal("bad seat", "a grip has already failed on that stretch of the pole")
    stride, (shortest, longest) = abs(target - stance[holder]), problem.strides
    if not shortest - 1e-9 <= stride <= longest + 1e-9:
        return Refusal(
            "stride",
            f"that is {stride * 1e3:.1f} mm from {GRIPPERS[holder]}, and strides are from "
            f"{shortest * 1e3:g} to {longest * 1e3:g} mm",
        )
    if grip.via_deg and (most := np.abs(grip.via_deg).max()) > problem.robot.gait.joint_limit_deg:
        pose, joint = np.argwhere(np.abs(grip.via_deg) == most)[0]
        limit = f"the limit is {problem.robot.gait.joint_limit_deg:g}°"
        return Refusal("joint limit", f"pose {pose + 1} turns j{joint} by {most:g}°, and {limit}")
    return None


def _cramped_landing(task: Task, swing: Swing) -> Miss | None:
    landing_s = task.start_time + swing.duration
    pose = task.scene.survey(task.end, task.holder, task.holder_at, landing_s)
    lack = task.scene.clearance - float(pose["gap"][OBSTACLE])
    return Miss("obstacle", lack, int(pose["owner"])) if lack > 0 else None


def _worst_instant(attempt: Attempt) -> str:
    swing, share = attempt.swing, attempt.worst_share
    angles = ", ".join(f"{each:.0f}°" for each in np.degrees(swing.at(share * swing.duration)[0]))
    return f"{share:.0%} of the way through, with the joints at {angles}"


def _refusal(problem: Problem, miss: Miss, where: str, subject: str = "the robot") -> Refusal:
    what = reasons.describe(problem, miss, subject).reason
    return Refusal(CHECKS.get(miss.fault, miss.fault), f"{where}, {what}")


def _through(task: Task, via_deg: tuple[tuple[float, ...], ...]) -> Swing:
    """A spline through the poses, as quick as the servos turn. `validate` slows it."""
    from scipy.interpolate import make_interp_spline

    poses = np.vstack([task.start, np.radians(via_deg), task.end])
    turned = np.cumsum(np.maximum(abs(np.diff(poses, axis=0)).max(axis=1), LEAST_TURN))
    along = np.concatenate([[0.0], turned / turned[-1]])
    shares = 0.5 - np.sin(np.arcsin(1 - 2 * along) / 3)  # when a smooth step gets that far
    shares[[0, -1]] = 0.0, 1.0
    # Two more breaks let both the speed and the acceleration be zero at each end.
    breaks = np.sort([*shares, shares[1] / 2, (shares[-2] + 1) / 2])
    at_rest = [(1, np.zeros(4)), (2, np.zeros(4))]
    knots = np.pad(breaks, 3, mode="edge")
    curve = make_interp_spline(shares, poses, t=knots, bc_type=(at_rest, at_rest))
    terms = [curve(breaks[:-1], power) / math.factorial(power) for power in range(4)]
    mechanism = task.scene.mechanism
    fastest = abs(curve(np.linspace(0, 1, 500), 1)).max()
    least_s = fastest / (mechanism.load_limit * mechanism.no_load_speed)
    duration = float(max(least_s, task.shortest, 0.2))
    return Swing(task.holder, task.holder_at, duration, breaks, np.stack(terms, axis=1))
