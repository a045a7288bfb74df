"""The paper's strategy (its Figure 23): flips only, with one fixed way past each obstacle.

If the next flip can cross the obstacle, it does. If not, the robot flips m times back and n
times forward, to end no nearer than the critical distance, and then crosses. A moving obstacle
is waited for. Obstacles count as their convex hulls, and a descent mirrors a climb.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from config.tuning.control import Routing
from planning import fit, reasons, surmount
from planning.motion import Array, Move, NoPlan, Rest
from planning.moves import Miss, Mover, Step, shortest_swing
from planning.problem import Obstacle, Problem, Stance
from planning.reasons import mm
from planning.scene import Scene
from planning.stances import roomy_stride

GRID, *_ = Routing.GRIDS_M
ENOUGH_ROOM = 0.008  # beyond the clearance
SIGHTED = 4  # in longest strides: the approach to an obstacle is worked out from this far
MOST_BACK, MOST_FORWARD = 2, 7
TRIES = 8  # of sequences that meet both conditions, before the swings are given up on

Flips = list[tuple[float, float]]  # each one's signed stride from the holder, and the wait before


def climb(mover: Mover, start: Rest) -> tuple[tuple[Move, ...], NoPlan | None]:
    """The moves made among convex obstacles, and why they stop short of the goal if they do."""
    shortest, longest = mover.problem.strides
    for least in (roomy_stride(mover.scene.mechanism), shortest):  # cramped stances come last
        moves, failure = _Recipe(mover, mover.problem, mover.scene, (least, longest)).run(start)
        if not failure:
            break
    return moves, failure


@dataclass(frozen=True)
class _Recipe:
    mover: Mover
    problem: Problem
    scene: Scene
    strides: tuple[float, float]  # the range that it chooses from

    def run(self, rest: Rest) -> tuple[tuple[Move, ...], NoPlan | None]:
        moves: list[Move] = []
        while not self.problem.is_done(rest.stance):
            made = self.advance(rest)
            if isinstance(made, NoPlan):
                return tuple(moves), made
            moves += made
            rest = moves[-1].rest
        return tuple(moves), None

    def advance(self, rest: Rest) -> list[Move] | NoPlan:
        problem = self.problem
        lead = self._lead(rest.stance)
        gap, index = self._next_obstacle(lead, rest.time)
        to_go = max(0.0, problem.direction * (problem.goal - lead))
        longest = problem.strides[1]
        miss = None
        options: Iterator[Flips] = self._plain(rest.stance)
        in_the_way = gap < min(SIGHTED * longest, to_go + longest)
        if in_the_way and problem.obstacles[index].speed:
            options = self._timed(rest, problem.obstacles[index], gap)
        elif in_the_way:
            options = self._fixed(rest, problem.obstacles[index], gap, to_go)
        for flips in islice(options, TRIES):
            made = self._perform(rest, flips)
            if not isinstance(made, Miss):
                return made
            miss = made if miss is None or made.excess < miss.excess else miss
        if miss is None and in_the_way:
            return self._refusal(index, gap)
        failure = reasons.explain(problem, self.mover.pace, lead, miss)
        return replace(failure, reason=f"by the paper's strategy, {failure.reason}")

    def _next_obstacle(self, lead: float, time: float) -> tuple[float, int]:
        """The gap to the nearest obstacle ahead of the leading grip, and that obstacle's index."""
        obstacles, direction = self.problem.obstacles, self.problem.direction
        gaps = (surmount.gap_ahead(obstacle, lead, direction, time) for obstacle in obstacles)
        ahead = [(gap, index) for index, gap in enumerate(gaps) if gap > 0]
        return min(ahead, default=(np.inf, -1))

    def _plain(self, stance: Stance, most: float = np.inf) -> Iterator[Flips]:
        """One flip forward, as long as there is room for."""
        problem, lead = self.problem, self._lead(stance)
        shortest, longest = self.strides
        room = min(most, abs(problem.end - lead))
        if problem.direction * (lead - problem.goal) < 0:  # leave room for the other gripper
            room -= shortest if room < longest + shortest else 0.0
        if min(room, longest) >= shortest - 1e-9:
            for stride in np.linspace(min(room, longest), shortest, TRIES):
                yield [(float(stride), 0.0)]

    def _fixed(self, rest: Rest, obstacle: Obstacle, gap: float, to_go: float) -> Iterator[Flips]:
        """Single-step crossings, then multistep ones with the fewest flips (equations 68-75)."""
        chain = self.scene.mechanism.chain
        shortest, longest = self.problem.strides
        if gap > to_go + 2 * shortest + longest / 4:  # the goal comes first
            yield from self._plain(rest.stance, gap - longest / 4)
        for stride in self._strides(rest.stance, obstacle, gap)[:2]:
            yield [(stride, 0.0)]
        critical = surmount.critical_distance(chain, obstacle.width)
        farthest = longest - surmount.stride_to_cross(chain, obstacle, 0.0)
        others = self.problem.obstacles
        astride = any(surmount.between_grips(other, rest.stance, rest.time) > 0 for other in others)
        most_back = 0 if astride else MOST_BACK
        last_gaps = np.arange(critical, farthest, GRID)
        yield from self._approaches(rest.stance, obstacle, gap, last_gaps, most_back)
        # Equation 74 is cautious: it would refuse boxes that the paper's robot crossed. A nearer
        # approach is safe if its swing is clear. The recipe does not choose its posture.
        if all(fit.best_fit(self.problem, obstacle, up, fit.ROUGH_STEP) for up in (True, False)):
            last_gaps = np.arange(min(critical, farthest), 0.0, -GRID)
            yield from self._approaches(rest.stance, obstacle, gap, last_gaps, most_back)
        if astride:
            yield from self._plain(rest.stance, gap - critical)

    def _approaches(
        self, stance: Stance, obstacle: Obstacle, gap: float, last_gaps: Array, most_back: int
    ) -> Iterator[Flips]:
        """m flips back, n equal flips forward to one of `last_gaps`, and one across."""
        shortest, longest = self.strides
        back = (shortest + longest) / 2
        counts = product(range(most_back + 1), range(1, MOST_FORWARD + 1))
        for m, n in sorted(counts, key=sum):
            # The first flip back leaves the old trailing grip in the lead.
            backed = gap + (stance.stride + (m - 1) * back if m else 0.0)
            options = []
            for last_gap in last_gaps.tolist():
                forward = (backed - last_gap) / n
                if shortest <= forward <= longest:
                    flips = [(-back, 0.0)] * m + [(forward, 0.0)] * n
                    before = self._after(stance, flips)
                    for stride in self._strides(before, obstacle, last_gap)[:1]:
                        room = self._room(before, obstacle, stride)
                        options.append((room, [*flips, (stride, 0.0)]))
                if options and options[-1][0] >= ENOUGH_ROOM:
                    break
            if options:
                yield max(options, key=lambda option: option[0])[1]

    def _timed(self, rest: Rest, obstacle: Obstacle, gap: float) -> Iterator[Flips]:
        """Cross in the middle of the time for which it fits, or else get nearer first."""
        problem = self.problem
        loosen, clamp = problem.jaw_times(self.mover.pace)
        swing = max(shortest_swing(self.mover.pace), 1.2)
        period = loosen + swing + clamp
        closing = -problem.direction * obstacle.speed
        critical = surmount.critical_distance(self.scene.mechanism.chain, obstacle.width)
        gap_on_landing = gap - closing * (period + loosen + swing)
        approach = gap_on_landing - max(critical, closing * period)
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
        if approach >= self.strides[0]:
            yield from self._plain(rest.stance, approach)

    def _strides(self, stance: Stance, obstacle: Obstacle, gap: float) -> list[float]:
        """Strides that meet equation 68 and both conditions: the clearest, then the most alike."""
        shortest, longest = self.strides
        to_cross = surmount.stride_to_cross(self.scene.mechanism.chain, obstacle, gap)
        least = max(shortest, to_cross)
        ranked = []
        for stride in np.arange(longest, least - 1e-9, -GRID).tolist():
            room = self._room(stance, obstacle, stride)
            if room >= 0:
                ranked.append((-room, abs(stride - stance.stride), stride))
        return [stride for *_, stride in sorted(ranked)]

    def _room(self, stance: Stance, obstacle: Obstacle, stride: float) -> float:
        """By how much a flip across meets condition 1, up to enough; negative if either fails."""
        found = surmount.conditions(self.scene, obstacle, self._after(stance, [(stride, 0.0)]))
        return round(min(found.outlines_apart, ENOUGH_ROOM), 3) if found.met else -1.0

    def _perform(self, rest: Rest, flips: Flips) -> list[Move] | Miss:
        moves = []
        for stride, wait in flips:
            gripper, target = self._flip(rest.stance, stride)
            if not self.problem.lowest - 1e-9 <= target <= self.problem.highest + 1e-9:
                return Miss("end", max(self.problem.lowest - target, target - self.problem.highest))
            made = self.mover.make(rest, Step(gripper, target, wait))
            if isinstance(made, Miss):
                return made
            moves.append(made)
            rest = made.rest
            if self.problem.is_done(rest.stance):
                break
        return moves

    def _flip(self, stance: Stance, stride: float) -> tuple[int, float]:
        """Which gripper moves, and to where, in a flip; a negative stride goes back."""
        step = self.problem.direction * stride
        gripper = 0 if stance.upright == (step > 0) else 1
        return gripper, stance[1 - gripper] + step

    def _after(self, stance: Stance, flips: Flips) -> Stance:
        for stride, _ in flips:
            stance = stance.moved(*self._flip(stance, stride))
        return stance

    def _lead(self, stance: Stance) -> float:
        return stance.upper if self.problem.direction > 0 else stance.lower

    def _refusal(self, index: int, gap: float) -> NoPlan:
        obstacle = self.problem.obstacles[index]
        cause = self._too_quick(obstacle, gap) if obstacle.speed else self._too_big(obstacle)
        name = reasons.name(self.problem, index)
        return NoPlan(f"the paper's strategy cannot cross {name}: {cause}", index)

    def _too_quick(self, obstacle: Obstacle, gap: float) -> str:
        shortest, longest = self.problem.strides
        low, high = surmount.speed_window(gap + obstacle.height, longest, shortest)
        closing = -self.problem.direction * obstacle.speed
        return (
            f"it nears at {mm(closing)}/s, the window is {mm(low)}/s to {mm(high)}/s "
            "(equation 79), and no wait keeps it between the grips"
        )

    def _too_big(self, obstacle: Obstacle) -> str:
        problem = self.problem
        longest = problem.strides[1]
        needed = max(fit.stride_needed(problem, obstacle, up) for up in (True, False))
        if needed > longest:
            return (
                f"to lie between the grips in either posture (condition 2) it needs a stride of "
                f"{mm(needed)}, which is {mm(needed - longest)} more than the longest"
            )
        needed = surmount.stride_to_cross(self.scene.mechanism.chain, obstacle, 0.0)
        if needed > longest:
            return f"equation 68 asks for a stride {mm(needed - longest)} more than the longest"
        cause = "no approach by equal flips leaves it clear of the robot's outline (condition 1)"
        excess = obstacle.width - fit.widest_fit(problem, obstacle)
        if excess > fit.ROUGH_STEP:
            return f"{cause}; it is {mm(excess)} too wide for any arch"
        return cause
