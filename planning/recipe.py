"""The paper's strategy (its Figure 23): flips only, with one fixed way past each obstacle.

If the next flip can cross the obstacle, it does. If not, the robot flips m times back and n
times forward, to end no nearer than the critical distance, and then crosses. A moving obstacle
is waited for. Obstacles count as their convex hulls, and a descent mirrors a climb.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from planning import reasons, surmount
from planning.motion import Move, NoPlan
from planning.moves import Miss, Rest, make_move, shortest_swing
from planning.problem import Obstacle, Pace, Problem, Stance
from planning.scene import Scene
from planning.stances import COMFORT

GRID = 0.005
SIGHTED = 4  # in longest strides: the approach to an obstacle is worked out from this far
MOST_BACK, MOST_FORWARD = 2, 7
TRIES = 8  # of sequences that meet both conditions, before the swings are given up on

Flips = list[tuple[float, float]]  # each one's signed stride from the holder, and the wait before


def climb(problem: Problem, pace: Pace, start: Rest) -> tuple[tuple[Move, ...], NoPlan | None]:
    """The moves made, and why they stop short of the goal if they do."""
    hulls = surmount.hulled(problem)
    recipe = _Recipe(hulls, Scene.of(hulls), pace)
    moves: list[Move] = []
    while not problem.is_done((rest := Rest.after(moves[-1]) if moves else start).stance):
        made = recipe.advance(rest)
        if isinstance(made, NoPlan):
            return tuple(moves), made
        moves += made
    return tuple(moves), None


@dataclass(frozen=True)
class _Recipe:
    problem: Problem
    scene: Scene
    pace: Pace

    def advance(self, rest: Rest) -> list[Move] | NoPlan:
        problem, lead = self.problem, self._lead(rest.stance)
        gap, index = min(
            (
                (gap, index)
                for index, obstacle in enumerate(problem.obstacles)
                if (gap := surmount.gap_ahead(obstacle, lead, problem.direction, rest.time)) > 0
            ),
            default=(np.inf, -1),
        )
        to_go = max(0.0, problem.direction * (problem.goal - lead))
        longest, miss = problem.strides[1], None
        options: Iterator[Flips] = self._plain(rest.stance)
        in_the_way = gap < min(SIGHTED * longest, to_go + longest)
        if in_the_way and problem.obstacles[index].speed:
            options = self._timed(rest, problem.obstacles[index], gap)
        elif in_the_way:
            options = self._fixed(rest, problem.obstacles[index], gap, to_go)
        for flips, _ in zip(options, range(TRIES), strict=False):
            made = self._perform(rest, flips)
            if not isinstance(made, Miss):
                return made
            miss = made if miss is None or made.excess < miss.excess else miss
        if miss is None and in_the_way:
            return self._refusal(rest, index, gap)
        return reasons.explain(problem, self.pace, lead, miss)

    def _plain(self, stance: Stance, most: float = np.inf) -> Iterator[Flips]:
        """One flip forward, as long as there is room for."""
        problem, lead = self.problem, self._lead(stance)
        shortest, longest = problem.strides
        end = problem.highest if problem.direction > 0 else problem.lowest
        room = min(most, abs(end - lead))
        if problem.direction * (lead - problem.goal) < 0:  # leave room for the other gripper
            room -= shortest if room < longest + shortest else 0.0
        if min(room, longest) >= shortest - 1e-9:
            for stride in np.linspace(min(room, longest), shortest, TRIES):
                yield [(float(stride), 0.0)]

    def _fixed(self, rest: Rest, obstacle: Obstacle, gap: float, to_go: float) -> Iterator[Flips]:
        """Single-step crossings, then multistep ones with the fewest flips (equations 68-75)."""
        chain, (shortest, longest) = self.scene.mechanism.chain, self.problem.strides
        if gap > to_go + 2 * shortest + longest / 4:  # the goal comes first
            yield from self._plain(rest.stance, gap - longest / 4)
        for stride in self._strides(rest.stance, obstacle, gap, (rest.time,))[:2]:
            yield [(stride, 0.0)]
        critical = surmount.critical_distance(chain, obstacle.width)
        farthest = longest - surmount.stride_to_cross(chain, obstacle, 0.0)
        back = (shortest + longest) / 2
        counts = sorted(product(range(MOST_BACK + 1), range(1, MOST_FORWARD + 1)), key=sum)
        astride = any(
            surmount.between_grips(other, rest.stance, rest.time) > 0
            for other in self.problem.obstacles
        )
        for m, n in counts:
            # The first flip back leaves the old trailing grip in the lead.
            backed = gap + (rest.stance.stride + (m - 1) * back if m else 0.0)
            for last_gap in np.arange(critical, farthest, GRID):
                forward = float(backed - last_gap) / n
                if shortest <= forward <= longest and not (m and astride):
                    flips = [(-back, 0.0)] * m + [(forward, 0.0)] * n
                    stance = self._after(rest.stance, flips)
                    if strides := self._strides(stance, obstacle, last_gap, (rest.time,)):
                        yield [*flips, (strides[0], 0.0)]
                        break
        if astride:
            yield from self._plain(rest.stance, gap - critical)

    def _timed(self, rest: Rest, obstacle: Obstacle, gap: float) -> Iterator[Flips]:
        """Cross in the middle of the time for which it fits, or else get nearer first."""
        problem = self.problem
        loosen, clamp = problem.jaw_times(self.pace)
        swing = max(shortest_swing(self.pace), 1.2)
        period, closing = loosen + swing + clamp, -problem.direction * obstacle.speed
        critical = surmount.critical_distance(self.scene.mechanism.chain, obstacle.width)
        approach = gap - closing * (period + loosen + swing) - max(critical, closing * period)
        if approach >= problem.strides[1]:
            yield from self._plain(rest.stance)
        latest = gap / closing if closing > 0 else period
        waits = np.linspace(0.0, latest, 100)
        for stride in dict.fromkeys((rest.stance.stride, problem.strides[1])):
            stance = self._after(rest.stance, [(stride, 0.0)])
            landings = rest.time + waits + loosen + swing
            fitting = [
                surmount.conditions(self.scene, obstacle, stance, (time, time + clamp + loosen)).met
                for time in landings
            ]
            if any(fitting):
                # The trailing gripper has to be out before the obstacle reaches it.
                yield [(stride, float(waits[fitting].mean())), (problem.strides[1], 0.0)]
        if approach >= problem.strides[0]:
            yield from self._plain(rest.stance, approach)

    def _strides(
        self, stance: Stance, obstacle: Obstacle, gap: float, times: tuple[float, ...]
    ) -> list[float]:
        """Strides that meet equation 68 and both conditions: the clearest, then the most alike."""
        shortest, longest = self.problem.strides
        least = max(shortest, surmount.stride_to_cross(self.scene.mechanism.chain, obstacle, gap))
        ranked = []
        for stride in np.arange(longest, least - 1e-9, -GRID).tolist():
            across = self._after(stance, [(stride, 0.0)])
            found = surmount.conditions(self.scene, obstacle, across, times)
            if found.met:
                room = round(min(found.outlines_apart, COMFORT / 2), 3)
                ranked.append((-room, abs(stride - stance.stride), stride))
        return [stride for *_, stride in sorted(ranked)]

    def _perform(self, rest: Rest, flips: Flips) -> list[Move] | Miss:
        moves = []
        for stride, wait in flips:
            gripper, target = self._flip(rest.stance, stride)
            if not self.problem.lowest - 1e-9 <= target <= self.problem.highest + 1e-9:
                return Miss("end", max(self.problem.lowest - target, target - self.problem.highest))
            made = make_move(self.problem, self.scene, self.pace, rest, gripper, target, wait)
            if isinstance(made, Miss):
                return made
            moves.append(made)
            rest = Rest.after(made)
            if self.problem.is_done(rest.stance):
                break
        return moves

    def _flip(self, stance: Stance, stride: float) -> tuple[int, float]:
        """Which gripper moves, and to where, in a flip forward (or back, if `stride` is negative)."""
        step = self.problem.direction * stride
        gripper = 0 if stance.upright == (step > 0) else 1
        return gripper, stance[1 - gripper] + step

    def _after(self, stance: Stance, flips: Flips) -> Stance:
        for stride, _ in flips:
            stance = stance.moved(*self._flip(stance, stride))
        return stance

    def _lead(self, stance: Stance) -> float:
        return stance.upper if self.problem.direction > 0 else stance.lower

    def _refusal(self, rest: Rest, index: int, gap: float) -> NoPlan:
        problem, chain, mm = self.problem, self.scene.mechanism.chain, reasons.mm
        obstacle, (shortest, longest) = problem.obstacles[index], problem.strides
        critical = surmount.critical_distance(chain, obstacle.width)
        needed = surmount.stride_to_cross(chain, obstacle, critical)
        if obstacle.speed:
            low, high = surmount.speed_window(gap + obstacle.height, longest, shortest)
            cause = (
                f"it nears at {mm(-problem.direction * obstacle.speed)}/s, the window is "
                f"{mm(low)}/s to {mm(high)}/s (equation 79), and no wait keeps it between the grips"
            )
        elif needed > longest:
            cause = (
                f"from the critical distance, {mm(critical)}, it takes a stride of {mm(needed)} "
                f"(equation 68), which is {mm(needed - longest)} more than the longest"
            )
        else:
            cause = (
                f"from the critical distance, {mm(critical)}, or farther, every stride up to "
                f"{mm(longest)} leaves it less than {mm(problem.clearance)} from the robot's "
                "outline (condition 1)"
            )
        return NoPlan(
            f"the paper's strategy cannot cross {reasons.name(problem, index)}: {cause}", index
        )
