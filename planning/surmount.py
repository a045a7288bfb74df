"""The paper's tests of whether, and how, an obstacle can be crossed."""

import math
from dataclasses import dataclass, replace

from planning import convex
from planning.kinematics import Chain
from planning.moves import held_gap
from planning.problem import PAPER_PHASE_S, Obstacle, Problem, Stance
from planning.scene import Scene
from planning.stances import best_arch

PERIOD_S = 4 * PAPER_PHASE_S  # t: loosen, curl, stride and clamp (equation 10)


@dataclass(frozen=True)
class Conditions:
    """How far each surmountable condition is met, in metres; negative if it is not."""

    outlines_apart: float  # 1: the gap from the robot's outline to K, less the clearance
    between_grips: float  # 2: from K to the nearer grip point (equations 13-15)

    @property
    def met(self) -> bool:
        return self.outlines_apart >= 0 and self.between_grips > 0


def hulled(problem: Problem) -> Problem:
    """The problem with each obstacle replaced by its convex hull, K."""
    hulls = (replace(one, outline=convex.hull(one.outline)) for one in problem.obstacles)
    return replace(problem, obstacles=tuple(hulls))


def conditions(
    scene: Scene, obstacle: Obstacle, stance: Stance, times: tuple[float, ...] = (0.0,)
) -> Conditions:
    """Both conditions at their worst over `times`, for the stance's best arch."""
    arch = best_arch(scene, stance, times)
    between = min(between_grips(obstacle, stance, time) for time in times)
    if arch is None:
        return Conditions(-math.inf, between)
    gap, _ = held_gap(scene, arch, 0, stance.g1, min(times), max(times))
    return Conditions(gap - scene.clearance, between)


def between_grips(obstacle: Obstacle, stance: Stance, time: float) -> float:
    """Condition 2, for the corner of the obstacle that is nearest the pole: the paper's K1."""
    foot = min(obstacle.outline, key=lambda corner: corner[1])[0] + obstacle.speed * time
    return min(foot - stance.lower, stance.upper - foot)


def gap_ahead(obstacle: Obstacle, grip: float, direction: int, time: float) -> float:
    """d_k: from a grip to the obstacle's near face, for a robot going in `direction`."""
    return obstacle.bottom(time) - grip if direction > 0 else grip - obstacle.top(time)


def stride_to_cross(chain: Chain, obstacle: Obstacle, gap: float) -> float:
    """The least d′ that crosses in one step from `gap` away (equation 68)."""
    return gap + obstacle.height + obstacle.width * math.tan(chain.tilt)


def critical_distance(chain: Chain, width: float) -> float:
    """d_kmin: the nearest that an approach may end to an obstacle (equation 74).

    There, a gripper turning about its joint just brushes the obstacle's outer corner. The print
    ignores obstacles that reach past the joint; their face is met first, at the joint's level.
    """
    joint_out, joint_back = chain.reach * math.cos(chain.tilt), chain.reach * math.sin(chain.tilt)
    drop = joint_out - min(max(width, 0.0), joint_out)
    return max(0.0, math.sqrt(chain.reach**2 - drop**2) - joint_back)


def speed_window(far_gap: float, stride: float, shortest: float) -> tuple[float, float]:
    """The speeds toward the robot at which one period crosses an obstacle (equation 79).

    `far_gap` is d_l, from the leading grip to the obstacle's far face.
    """
    return (far_gap - stride) / PERIOD_S, (far_gap - shortest) / PERIOD_S
