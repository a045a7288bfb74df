"""The quickest sequence of grips, by Dijkstra's search over a grid along the pole.

It knows how clear each stance is and what can be done from it, but only guesses at the swings
between them. Those are optimised afterwards, and the ones that cannot be done are banned.
"""

import math

import numpy as np

from planning.kernels.layout import MAX_BANS, NODE, SEARCH
from planning.kernels.library import call
from planning.motion import Rest
from planning.moves import Mover, Step, shortest_swing
from planning.optimisation import COMFORT
from planning.problem import Problem, Stance
from planning.scene import Scene
from planning.stances import gap_table, stride_steps

BACKING = 3  # how many strides the grid extends behind the start and beyond the goal

Range = tuple[float, float]


def _grid(problem: Problem, start: Stance, step: float, moving: bool) -> tuple[float, int]:
    """The first row's place and the number of rows. One row lies on the leading grip."""
    margin = BACKING * problem.strides[1] * (3 if moving else 1)  # it may give a lot of ground
    low = max(problem.lowest, min(start.lower, problem.goal) - margin)
    high = min(problem.highest, max(start.upper, problem.goal) + margin)
    high = min(high, max(start.upper, problem.ceiling))
    anchor = start.upper if problem.direction > 0 else start.lower
    origin = anchor - step * math.floor((anchor - low) / step + 1e-6)
    return origin, max(1, math.floor((high - origin) / step + 1e-6) + 1)


def _is_bad(problem: Problem, start: Stance, places: np.ndarray, step: float) -> np.ndarray:
    """Which places must not be gripped. Those that the robot holds by already are let pass."""
    bad = np.zeros(places.shape, bool)
    for low, high in problem.bad_seats:
        bad |= (places > low) & (places < high)
    return bad & (np.minimum(abs(places - start.g1), abs(places - start.g2)) > step / 2)


class Router:
    """For the moves of `mover`, toward the goal of `problem`."""

    def __init__(self, mover: Mover, problem: Problem, step: float, cramped: bool = False) -> None:
        self.problem, self._mover = problem, mover
        scene, start = mover.scene, mover.start.stance
        self.bans = 0
        step, strides = stride_steps(problem.strides, step)
        moving = scene.pieces["speed"] != 0
        origin, size = _grid(problem, start, step, bool(moving.any()))
        layers = 3 if moving.any() else 1
        self.search = search = np.zeros((), SEARCH)
        search["origin"], search["step"], search["size"] = origin, step, size
        search["shortest"], search["longest"] = strides[0], strides[-1]
        search["goal"], search["direction"] = problem.goal, problem.direction
        search["within"] = problem.within or 0.0
        search["last"] = -1 if problem.last is None else problem.last
        search["last_side"] = problem.direction > 0
        search["clearance"] = scene.clearance + 1e-5
        search["comfort"] = COMFORT
        search["layers"] = layers
        self._set_times(step, strides)

        still = gap_table(scene.only(~moving), origin, step, size, strides, cramped)
        lower = origin + step * np.arange(size)[:, None, None]
        upper = lower + step * np.array(strides)
        still *= ~(_is_bad(problem, start, lower, step) | _is_bad(problem, start, upper, step))
        tables = [still]
        for owner in sorted(set(scene.pieces["owner"][moving].tolist())):
            tables.append(self._add_mover(scene, owner, step, strides, sum(map(len, tables))))
        self.gaps = np.concatenate(tables).ravel()
        self.nodes = np.zeros(4 + 4 * size * layers, NODE)

    def _add_mover(
        self, scene: Scene, owner: int, step: float, strides: range, first_row: int
    ) -> np.ndarray:
        """List a moving obstacle in the search, and return the gap table that travels with it."""
        obstacle = self.problem.obstacles[owner]
        border = scene.mechanism.part_radius + obstacle.margin + scene.padding
        first = obstacle.bottom() - self.problem.strides[1] - border
        rows = math.ceil((obstacle.top() + border - first) / step)
        middle = (obstacle.bottom() + obstacle.top()) / 2
        index = int(self.search["mover_count"])
        self.search["movers"][index] = first, middle, obstacle.speed
        self.search["mover_table"][index] = first_row, rows
        self.search["mover_count"] += 1
        alone = scene.only(scene.pieces["owner"] == owner)
        return gap_table(alone, first, step, rows, strides)

    def _set_times(self, step: float, strides: range) -> None:
        search, mover = self.search, self._mover
        search["loosen"], search["clamp"] = self.problem.jaw_times(mover.pace)
        search["swing"] = math.inf
        for holder, side in np.ndindex(2, 2):
            spans = (2 * side - 1) * step * np.array(strides)
            search["swing"][holder, side, strides] = mover.swing_times(holder, spans)
        flips = search["swing"][..., 1]
        usual = flips.min() if np.isfinite(flips).any() else max(shortest_swing(mover.pace), 1.0)
        search["move_cost"] = search["loosen"] + usual + search["clamp"]

    def ban(self, holder: int, at: Range, origin: Range, target: Range, lift_off: Range) -> None:
        """Rule out every move within these ranges."""
        index = self.bans % MAX_BANS  # the oldest are far behind by now
        self.bans += 1
        self.search["ban_holder"][index] = holder
        self.search["bans"][index] = at, origin, target, lift_off
        self.search["ban_count"] = min(MAX_BANS, self.bans)

    def route(self, rest: Rest) -> list[Step] | None:
        """The cheapest steps to the goal, if there are any."""
        search, nodes = self.search, self.nodes
        nodes["cost"] = math.inf
        nodes["open"] = 0
        search["best_cost"] = math.inf
        time = rest.time - search["loosen"] * rest.aloft
        for holder in (0, 1):
            at, other = rest.stance[holder], rest.stance[1 - holder]
            for flips, swing in enumerate(self._mover.first_times(rest, holder).tolist()):
                above, is_open = (other > at) != flips, math.isfinite(swing)
                node = swing, time, 0.0, at, other, holder, above, swing, -1, is_open
                nodes[2 * holder + flips] = node
        # No move is cheaper than this, so all nodes within it of the cheapest are settled.
        cheapest_move = search["loosen"] + search["clamp"]
        quickest = search["swing"].min()
        per_row = 4 * int(search["layers"])
        low, high = 0, len(nodes)  # the nodes that can be open
        while len(unsettled := low + np.flatnonzero(nodes["open"][low:high])):
            costs = nodes["cost"][unsettled]
            if costs.min() + cheapest_move > search["best_cost"]:
                break
            frontier = unsettled[costs < costs.min() + cheapest_move + quickest]
            nodes["open"][frontier] = 0
            call("expand", search, self.gaps, nodes, frontier)
            if unsettled[0] > 3:
                reach = per_row * (int(search["longest"]) + 1)
                low, high = max(0, unsettled[0] - reach), unsettled[-1] + reach
        if math.isinf(search["best_cost"]):
            return None
        last = int(search["best_node"])
        target = float(search["origin"] + search["best_target"] * search["step"])
        gripper = 1 - int(nodes["holder"][last])
        return [*self._steps_to(last), Step(gripper, target, float(search["best_wait"]))]

    def farthest(self) -> float:
        """After a search that failed: the farthest grip toward the goal that it reached."""
        direction, reached = self.problem.direction, np.isfinite(self.nodes["cost"])
        places = direction * np.append(self.nodes["at"][reached], self.nodes["at"][0])
        return direction * float(places.max())

    def passed(self) -> list[int]:
        """After a search that failed: the moving obstacles that it could leave behind."""
        direction, nodes = self.problem.direction, self.nodes[np.isfinite(self.nodes["cost"])]
        trailing = np.minimum(direction * nodes["at"], direction * nodes["other"])
        return [
            index
            for index, obstacle in enumerate(self.problem.obstacles)
            if obstacle.speed
            and (trailing > direction * (obstacle.bottom() + obstacle.speed * nodes["time"])).any()
        ]

    def _steps_to(self, index: int) -> list[Step]:
        steps, node = [], self.nodes[index]
        while node["parent"] >= 0:
            parent = self.nodes[node["parent"]]
            duration = float(node["time"] - parent["time"])
            target = node["other"] if node["holder"] == parent["holder"] else node["at"]
            gripper = 1 - int(parent["holder"])
            steps.append(Step(gripper, float(target), float(node["wait"]), duration))
            node = parent
        return steps[::-1]
