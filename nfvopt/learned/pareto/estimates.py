"""How long the rest of a request should take, bandwidth aside. These are the policy's inputs; they forbid nothing."""

import numpy as np

from nfvopt.engine.compiled import inlined, routine
from nfvopt.engine.distances import distances_to, spread_from
from nfvopt.engine.hops.draft import run_price
from nfvopt.engine.plan import NONE
from nfvopt.learned.pareto.seat import Seat, aim_at, function_at, is_single, processing_at, request_of


@routine
def list_hosts(seat: Seat, first: int) -> None:
    estimates = seat.estimates
    for position in range(first, request_of(seat).functions):
        aim_at(seat, position)
        count = 0
        for node in range(len(seat.problem.cpu)):
            estimates.hosts[position, count] = node
            count += run_price(seat.problem, seat.ledger, seat.draft, node) < np.inf
        estimates.host_count[position] = count


@routine
def estimate_stages(seat: Seat) -> None:
    """Fills `landing` and `onwards`, backwards from the target."""
    problem, wanted, estimates = seat.problem, request_of(seat), seat.estimates
    landing, onwards, position = estimates.landing, estimates.onwards, wanted.functions
    landing[position] = np.inf
    landing[position, wanted.target] = 0.0
    for node, delay in enumerate(distances_to(problem, seat.delays, wanted.target)):
        onwards[position, node] = delay
    while position:
        after, position = position, position - max(function_at(seat, position - 1).group_size, 1)
        landing[position] = np.inf
        if is_single(seat, position):
            hosts = estimates.hosts[position, : estimates.host_count[position]]
            for node in hosts:
                landing[position, node] = processing_at(seat, position) + onwards[after, node]
            spread_from(problem, seat.delays, 1.0, hosts, landing[position], onwards[position])
        else:
            _estimate_group(seat, position, after)


@inlined
def _estimate_group(seat: Seat, position: int, after: int) -> None:
    estimates, nodes = seat.estimates, len(seat.problem.cpu)
    if position == 0:
        estimates.landing[0, request_of(seat).source] = _best_merge(seat, 0, after, request_of(seat).source)
    elif is_single(seat, position - 1):
        for copy in estimates.hosts[position - 1, : estimates.host_count[position - 1]]:
            estimates.landing[position, copy] = _best_merge(seat, position, after, copy)
    else:
        for copy in range(nodes):
            estimates.landing[position, copy] = _best_merge(seat, position, after, copy)
    for node in range(nodes):
        estimates.onwards[position, node] = estimates.landing[position, node]


@routine
def _best_merge(seat: Seat, position: int, after: int, copy: int) -> float:
    """Tries the merge nodes in the order of a lower bound, and no more than a few."""
    landing, direct = seat.estimates.landing[after], distances_to(seat.problem, seat.delays, copy)
    overhead = max(function_at(seat, position).branches - 1, 0) * seat.problem.branch_delay
    best, tried = np.inf, -np.inf
    for _ in range(8):
        merge, bound = NONE, best - overhead
        for node in range(len(landing)):
            if tried < direct[node] + landing[node] < bound:
                merge, bound = node, direct[node] + landing[node]
        if merge == NONE:
            break
        best, tried = min(best, sketch_group(seat, position, copy, merge, 0, 0)[0] + landing[merge]), bound
    return best


@routine
def branch_delay(seat: Seat, first: int, mask: int, start: int, end: int) -> float:
    """The least delay from `start` to `end` through the members in `mask` of the group at `first`."""
    estimates = seat.estimates
    before, layer, processing = NONE, 0, 0.0
    for member in range(function_at(seat, first).group_size):
        if mask >> member & 1:
            position, layer = first + member, 1 - layer
            for index in range(estimates.host_count[position]):
                host = estimates.hosts[position, index]
                estimates.layers[layer, index] = _reach(seat, before, 1 - layer, start, host)
            before, processing = position, processing + processing_at(seat, position)
    return _reach(seat, before, layer, start, end) + processing


@inlined
def _reach(seat: Seat, before: int, layer: int, start: int, node: int) -> float:
    """From `start` to `node`, by way of the best host of the function at `before`."""
    estimates, row = seat.estimates, distances_to(seat.problem, seat.delays, node)
    if before == NONE:
        return float(row[start])
    least = np.inf
    for index in range(estimates.host_count[before]):
        least = min(least, estimates.layers[layer, index] + row[estimates.hosts[before, index]])
    return least


@routine
def sketch_group(seat: Seat, first: int, copy: int, merge: int, assigned: int, opened: int) -> tuple[float, float]:
    """Completes the partition of the first `assigned` members that `estimates.masks[:opened]` holds: the slowest
    function first, each to the branch that it leaves fastest.

    Returns the group's delay, and its skew if every branch took its least delay.
    """
    masks, delays, alone = seat.estimates.masks, seat.estimates.delays, seat.estimates.alone
    size, wanted = function_at(seat, first).group_size, function_at(seat, first).branches
    slowest = 0.0
    for branch in range(opened):
        delays[branch] = branch_delay(seat, first, masks[branch], copy, merge)
        slowest = max(slowest, delays[branch])
    for member in range(assigned, size):
        alone[member] = branch_delay(seat, first, 1 << member, copy, merge)
    waiting = (1 << size) - (1 << assigned)
    while waiting:
        member = NONE
        for other in range(assigned, size):
            if waiting >> other & 1 and (member == NONE or alone[other] > alone[member]):
                member = other
        waiting ^= 1 << member
        best, least = opened, np.inf
        for branch in range(opened if opened >= wanted else 0):
            delay = branch_delay(seat, first, masks[branch] | 1 << member, copy, merge)
            if delay < least or branch == 0:
                best, least = branch, delay
        if best == opened or (not wanted and max(alone[member], slowest) + seat.problem.branch_delay < least):
            best, least, masks[opened] = opened, alone[member], 0
            opened += 1
        masks[best] |= 1 << member
        delays[best], slowest = least, max(slowest, least)
    skew = 0.0
    for branch in range(opened):
        skew += slowest - delays[branch] if slowest < np.inf else 0.0
    return slowest + (opened - 1) * seat.problem.branch_delay, skew
