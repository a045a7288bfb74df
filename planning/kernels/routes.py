"""Every move that can follow a grip, priced from tables of how clear each stance is.

A node is a gripper that has just taken hold at a grid place, with the other above or below it.
Among moving obstacles, being earlier is not always better, so nodes are also told apart by how
many of those are below.
"""

import math
from typing import Any

from native.kernel import kernel
from planning.kernels.layout import GAP_FAR, GAP_UNIT

LINGER = 0.08  # the share of a swing for which the gripper is still about its seat
WAITS, LONGEST_PAUSE_S = 60, 2.0
WAIT_COST = 0.9  # a second of waiting, beside one of moving: so that it does not fidget instead
TIGHT_COST, NEAR_COST = 1.2, 0.12  # in moves: for the least clearance, and for any lack of room
SHORT_COST = 0.02  # settles ties in favour of long strides
CLEAR_FINISH, CLOSE_FINISH_COST = 0.015, 0.5  # a real grip lands a little off, so pass the goal
# A stop at a height is worth a move to make it a wide one, from which a grip is better tested.
WIDE_STOP, NARROW_STOP_COST = 0.7, 8.0  # of the longest stride; moves for each share that it lacks


@kernel
def expand(search: Any, gaps: Any, nodes: Any, frontier: Any) -> None:
    """Offer every move from the frontier's nodes to the node it leads to, or as the last one."""
    for index in frontier:
        node = nodes[index]
        movers, pause = _find_movers(search, node)
        bans = _find_bans(search, node)
        for waits in range(WAITS if pause else 1):
            wait = _wait(pause, waits)
            lift_off = node.time + wait + search.loosen
            held = _moving_gap(search, gaps, movers, node, node.other, node.time, lift_off)
            if held < search.clearance and (waits > 0 or node.parent >= 0):
                break
            if node.cost + WAIT_COST * wait > search.best_cost:
                break
            _try_targets(search, gaps, nodes, index, wait, movers, bans)


@kernel
def _try_targets(
    search: Any, gaps: Any, nodes: Any, index: int, wait: float, movers: int, bans: int
) -> None:
    node = nodes[index]
    lift_off = node.time + wait + search.loosen
    place = math.floor((node.at - search.origin) / search.step + 0.5)
    shortest, longest = search.shortest * search.step, search.longest * search.step
    leaving = lift_off + LINGER * search.swing[node.holder, 0]
    held = _moving_gap(search, gaps, movers, node, node.other, leaving, leaving)
    for target in range(
        max(0, place - search.longest), min(search.size, place + search.longest + 1)
    ):
        to = search.origin + target * search.step
        stride = abs(to - node.at)
        if stride < shortest - 1e-9 or stride > longest + 1e-9 or abs(to - node.other) < 0.004:
            continue
        gap = GAP_UNIT * gaps[_cell(search, node, to, min(place, target))]
        flips = (to > node.at) != (node.other > node.at)
        swing = search.swing[node.holder, 1 if flips else 0]
        if gap < search.clearance or swing == math.inf:
            continue
        slack = 2 - (stride + abs(node.other - node.at)) / longest
        time = lift_off + swing * (1 + search.stretch * slack) + search.clamp
        cost = node.cost + time - node.time - (1 - WAIT_COST) * wait
        cost += SHORT_COST * search.move_cost * slack
        if cost >= search.best_cost or _is_banned(search, bans, to, lift_off):
            continue
        if movers:
            arriving = time - search.clamp - LINGER * swing
            until = time + search.loosen + LINGER * swing
            gap = min(gap, _moving_gap(search, gaps, movers, node, to, arriving, until))
            if gap < search.clearance or _is_run_over(search, movers, node, time):
                continue
            cost += _price(search, held)
        cost += _price(search, gap)
        beyond = min(
            search.direction * (to - search.goal), search.direction * (node.at - search.goal)
        )
        if search.within > 0:
            beyond = search.within - abs(min(to, node.at) - search.goal)
        final = cost + CLOSE_FINISH_COST * search.move_cost * max(0.0, 1 - beyond / CLEAR_FINISH)
        if search.within > 0:
            final += NARROW_STOP_COST * search.move_cost * max(0.0, WIDE_STOP - stride / longest)
        if beyond > -1e-9 and final < search.best_cost:
            search.best_cost, search.best_node = final, index
            search.best_target, search.best_wait = target, wait
        below = 0
        for mover in range(search.mover_count):
            below += search.movers[mover, 1] + search.movers[mover, 2] * time < to
        kind = 4 * (below % search.layers) + 2 * node.holder + (to > node.at)
        after = nodes[2 + 4 * search.layers * target + kind]
        if cost < after.cost - 1e-9:
            after.cost, after.time, after.wait, after.parent = cost, time, wait, index
            after.at, after.other, after.holder, after.open = to, node.at, 1 - node.holder, 1


@kernel
def _price(search: Any, gap: float) -> float:
    """What a small gap is worth avoiding, in seconds."""
    tight = max(0.0, search.comfort - gap) / (search.comfort - search.clearance)
    near = 1 - gap / (GAP_UNIT * GAP_FAR)
    return search.move_cost * (TIGHT_COST * tight * tight + NEAR_COST * near * near)


@kernel
def _cell(search: Any, node: Any, other: float, row: int) -> int:
    """Where a stance is in the gap table, given its lower grip's row."""
    strides = search.longest - search.shortest + 1
    stride = math.floor(abs(other - node.at) / search.step + 0.5) - search.shortest
    inverted = (other > node.at) == (node.holder == 1)
    return (2 * row + inverted) * strides + min(max(stride, 0), strides - 1)


@kernel
def _find_movers(search: Any, node: Any) -> tuple[int, float]:
    """List the moving obstacles that could come near. Returns how many, and the step between
    waits: zero if none is near enough to be worth waiting for."""
    count, pause = 0, math.inf
    for mover in range(search.mover_count):
        if _comes_near(search, node, mover, 3 * search.move_cost):
            pause = min(pause, search.step / abs(search.movers[mover, 2]))
    pause = 0.0 if pause == math.inf else min(max(pause, search.move_cost / 20), LONGEST_PAUSE_S)
    for mover in range(search.mover_count):
        if _comes_near(search, node, mover, 3 * search.move_cost + _wait(pause, WAITS)):
            search.near[count] = mover
            count += 1
    return count, pause


@kernel
def _comes_near(search: Any, node: Any, mover: int, within: float) -> bool:
    speed, reach = search.movers[mover, 2], search.longest * search.step
    bottom = search.movers[mover, 0] + speed * node.time + min(speed * within, 0.0)
    top = bottom + search.mover_table[mover, 1] * search.step + abs(speed) * within
    return bottom - reach < node.at and node.at < top + reach


@kernel
def _wait(pause: float, count: int) -> float:
    """Waits lengthen by ever larger steps."""
    return pause * count * (1 + count * count / 1000)


@kernel
def _moving_gap(
    search: Any, gaps: Any, movers: int, node: Any, other: float, begin: float, end: float
) -> float:
    """The least gap to moving obstacles while a stance is held from `begin` to `end`."""
    least = GAP_FAR
    for near in range(movers):
        mover = search.near[near]
        start, speed = search.movers[mover, 0], search.movers[mover, 2]
        one = (min(node.at, other) - start - speed * begin) / search.step
        two = (min(node.at, other) - start - speed * end) / search.step
        row = max(0, math.floor(min(one, two) + 0.5))
        last = min(search.mover_table[mover, 1] - 1, math.floor(max(one, two) + 0.5))
        while row <= last and least > 0:
            cell = _cell(search, node, other, search.mover_table[mover, 0] + row)
            least = min(least, int(gaps[cell]))
            row = row + 1 if row == last else min(row + 4, last)
    return least * GAP_UNIT


@kernel
def _is_run_over(search: Any, movers: int, node: Any, until: float) -> bool:
    """Whether an obstacle passes the holder, which cannot get out of its way."""
    for near in range(movers):
        middle, speed = search.movers[search.near[near], 1], search.movers[search.near[near], 2]
        if (middle + speed * node.time < node.at) != (middle + speed * until < node.at):
            return True
    return False


@kernel
def _find_bans(search: Any, node: Any) -> int:
    count = 0
    for ban in range(search.ban_count):
        mine = search.ban_holder[ban] == node.holder
        if mine and _covers(search, ban, 0, node.at) and _covers(search, ban, 1, node.other):
            search.near_bans[count] = ban
            count += 1
    return count


@kernel
def _is_banned(search: Any, bans: int, to: float, lift_off: float) -> bool:
    for near in range(bans):
        ban = search.near_bans[near]
        if _covers(search, ban, 2, to) and _covers(search, ban, 3, lift_off):
            return True
    return False


@kernel
def _covers(search: Any, ban: int, which: int, value: float) -> bool:
    return search.bans[ban, which, 0] <= value and value <= search.bans[ban, which, 1]
