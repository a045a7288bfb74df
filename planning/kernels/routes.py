"""Every move that can follow a grip, priced from tables of how clear each stance is.

A node is a gripper that holds at a grid place, while the other is to swing above or below it.
Among moving obstacles, being earlier is not always better, so nodes are also told apart by how
many of those are below.
"""

import math
from typing import Any

from native.kernel import kernel
from planning.kernels.layout import GAP_FAR, GAP_UNIT

LINGER = 0.08  # the share of a swing for which the gripper is still about its seat
SAME_SEAT = 0.004
WAITS, LONGEST_PAUSE_S = 60, 2.0
WAIT_COST = 0.9  # a second of waiting, beside one of moving: so that it does not fidget instead
TIGHT_COST, NEAR_COST = 1.2, 0.12  # in moves: for the least clearance, and for any lack of room
SHORT_COST = 0.06  # in moves: a swing between the shortest strides takes a little longer
CLOSE_FINISH_COST = 0.5  # a real grip lands a little off, so pass the goal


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
    leaving = lift_off + LINGER * node.swing
    held = _moving_gap(search, gaps, movers, node, node.other, leaving, leaving)
    first = place + search.shortest - 1 if node.above else place - search.longest
    for target in range(first, first + search.longest - search.shortest + 2):
        to = search.origin + target * search.step
        stride = abs(to - node.at)
        if target < 0 or target >= search.size or abs(to - node.other) < SAME_SEAT:
            continue
        if stride < shortest - 1e-9 or stride > longest + 1e-9:
            continue
        gap = GAP_UNIT * gaps[_cell(search, node, to, min(place, target))]
        slack = 2 - (stride + abs(node.other - node.at)) / longest
        time = lift_off + node.swing + search.clamp
        cost = node.cost + time - node.time - node.swing - (1 - WAIT_COST) * wait
        cost += SHORT_COST * search.move_cost * slack
        if gap < search.clearance or cost >= search.best_cost:
            continue
        if _is_banned(search, bans, to, lift_off):
            continue
        if movers:
            arriving = time - search.clamp - LINGER * node.swing
            until = time + search.loosen + LINGER * node.swing
            gap = min(gap, _moving_gap(search, gaps, movers, node, to, arriving, until))
            if gap < search.clearance or _is_run_over(search, movers, node, time):
                continue
            cost += _price(search, held)
        cost += _price(search, gap)
        final = cost + _finishing_cost(search, node, to)
        if final < search.best_cost:
            search.best_cost, search.best_node = final, index
            search.best_target, search.best_wait = target, wait
        below = 0
        for mover in range(search.mover_count):
            below += search.movers[mover, 1] + search.movers[mover, 2] * time < to
        for choice in range(4):
            holder, above = choice // 2, choice % 2
            stays = holder == node.holder
            at, other = (node.at, to) if stays else (to, node.at)
            swing = _swing_time(search, holder, at, other, above)
            row = min(max(place, 0), search.size - 1) if stays else target
            after = nodes[4 + 4 * (search.layers * row + below % search.layers) + choice]
            if cost + swing < after.cost - 1e-9:
                after.cost, after.time, after.wait, after.swing = cost + swing, time, wait, swing
                after.at, after.other, after.holder, after.above = at, other, holder, above
                after.parent, after.open = index, 1


@kernel
def _swing_time(search: Any, holder: int, at: float, other: float, above: int) -> float:
    side = 1 if other > at else 0
    stride = min(int(abs(other - at) / search.step + 0.5), search.longest)
    return search.swing[holder, side, stride, 0 if side == above else 1]


@kernel
def _finishing_cost(search: Any, node: Any, to: float) -> float:
    """For stopping on these grips, which must be left again one day. Infinite short of the goal."""
    beyond = min(search.direction * (to - search.goal), search.direction * (node.at - search.goal))
    leaving = math.inf
    if search.last >= 0:
        at, other = (node.at, to) if search.last == node.holder else (to, node.at)
        beyond = search.within - abs(at - search.goal)
        leaving = _swing_time(search, search.last, at, other, search.last_side)
    else:
        if search.within > 0:
            beyond = search.within - abs(min(to, node.at) - search.goal)
        for above in range(2 if beyond >= -1e-9 else 0):
            leaving = min(leaving, _swing_time(search, node.holder, node.at, to, above))
            leaving = min(leaving, _swing_time(search, 1 - node.holder, to, node.at, above))
    if beyond < -1e-9:
        return math.inf
    return leaving + CLOSE_FINISH_COST * search.move_cost * max(0.0, 1 - beyond / search.comfort)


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
    stride = int(abs(other - node.at) / search.step + 0.5) - search.shortest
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
