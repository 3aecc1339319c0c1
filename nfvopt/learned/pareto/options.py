"""The actions open at the cursor, and what each would lead to.

An action is allowed if its node has room, its path has bandwidth, and the deadline could still be met by going
straight to the target afterwards. Whether the remaining functions fit in that time is for the policy to judge.
"""

import numpy as np

from nfvopt.engine.compiled import Flags, inlined, routine
from nfvopt.engine.distances import distances_to
from nfvopt.engine.hops.draft import can_cross, run_price
from nfvopt.engine.paths import paths_between
from nfvopt.learned.pareto.estimates import branch_delay, sketch_group
from nfvopt.learned.pareto.seat import (
    CLOSE,
    FIRST_BRANCH,
    FIRST_PATH,
    HOST,
    LAST,
    MEETING,
    MEMBER,
    PARTITION,
    Seat,
    count_bits,
    function_at,
    is_single,
    link_toll,
    node_toll,
    processing_at,
    request_of,
)
from nfvopt.learned.stepping.process import GIVE_UP, Singles

OPTION_FEATURES = 12
# SLACK, FITS and REGRET judge the estimate of the whole delay: against the deadline, and against the best option.
SLACK, FITS, REGRET, LEAD, MISS, OVERSHOOT, IMBALANCE, HOP, LINKS, TOLL, FREE_CPU, SIZE = range(OPTION_FEATURES)


@routine
def list_options(seat: Seat, options: Singles, mask: Flags, ranks: int) -> int:
    """Returns how many actions are allowed beside GIVE_UP."""
    cursor, estimates, position = seat.cursor[0], seat.estimates, seat.draft.tip[0].done
    options[:], mask[:] = 0.0, False
    if cursor.phase == MEETING:
        _list_merges(seat, options, mask, ranks)
    elif cursor.phase == PARTITION:
        _list_branches(seat, options, mask)
    elif cursor.phase in (CLOSE, LAST):
        _list_paths(seat, options, mask, ranks, cursor.merge if cursor.phase == CLOSE else request_of(seat).target)
    else:
        for node in estimates.hosts[position, : estimates.host_count[position]]:
            if run_price(seat.problem, seat.ledger, seat.draft, node) < np.inf:
                _list_paths(seat, options, mask, ranks, node)
    count, best = 0, np.inf
    for action in range(len(mask)):
        if mask[action]:
            count, best = count + 1, min(best, options[action, REGRET])
    for action in range(len(mask)):
        if mask[action]:
            options[action, REGRET] = squash(10 * (options[action, REGRET] - best))
    mask[GIVE_UP] = True
    return count


@inlined
def squash(value: float) -> float:
    """Into [-1, 1], finely around 0. What is undefined, such as one infinite delay less another, is 0."""
    return np.sign(value) * (1 - 1 / (1 + abs(value))) if value == value else 0.0


@inlined
def _allow(seat: Seat, options: Singles, mask: Flags, action: int, estimate: float) -> None:
    slack, scale = request_of(seat).max_delay - estimate, seat.cursor[0].scale
    mask[action] = True
    options[action, SLACK], options[action, FITS] = squash(20 * slack / scale), slack >= 0
    options[action, REGRET] = min(estimate / scale, 1e6)


@inlined
def _after_group(seat: Seat) -> int:
    position = seat.cursor[0].position
    return int(position + function_at(seat, position).group_size)


@inlined
def _free_cpu(seat: Seat, node: int) -> float:
    cpu = seat.problem.cpu[node]
    return float(max(1 - (seat.ledger.cpu_used[node] + seat.draft.cpu[node]) / cpu, 0.0)) if cpu else 0.0


@routine
def _list_merges(seat: Seat, options: Singles, mask: Flags, ranks: int) -> None:
    problem, cursor, wanted, estimates = seat.problem, seat.cursor[0], request_of(seat), seat.estimates
    after = _after_group(seat)
    direct = distances_to(problem, seat.delays, cursor.copy)
    to_target = distances_to(problem, seat.delays, wanted.target)
    fixed = is_single(seat, after)
    for index in range(estimates.host_count[after] if fixed else len(problem.cpu)):
        node = estimates.hosts[after, index] if fixed else index
        least = cursor.clock + direct[node] + to_target[node]
        if least <= wanted.max_delay and least < np.inf and (after < wanted.functions or node == wanted.target):
            action = FIRST_PATH + node * ranks
            delay, skew = sketch_group(seat, cursor.position, cursor.copy, node, 0, 0)
            _allow(seat, options, mask, action, cursor.clock + delay + estimates.landing[after, node])
            own = options[action]
            own[IMBALANCE], own[HOP] = squash(3 * skew / cursor.scale), squash(3 * direct[node] / cursor.scale)
            own[FREE_CPU], own[TOLL] = _free_cpu(seat, node), squash(20 * node_toll(seat, after, node)) if fixed else 0


@routine
def _list_branches(seat: Seat, options: Singles, mask: Flags) -> None:
    """Branches are numbered in the order in which they open, so that each partition is reached in one way."""
    cursor, masks, group = seat.cursor[0], seat.estimates.masks, function_at(seat, seat.cursor[0].position)
    must_open = group.branches - cursor.branches == group.group_size - cursor.member
    may_open = not group.branches or cursor.branches < group.branches
    for branch in range(cursor.branches if must_open else 0, cursor.branches + may_open):
        for other in range(cursor.branches + may_open):
            masks[other] = seat.members[other] if other < cursor.branches else 0
        masks[branch] |= 1 << cursor.member
        own, opened = options[FIRST_BRANCH + branch], max(cursor.branches, branch + 1)
        own[SIZE] = squash(count_bits(masks[branch]) - 1.0)
        delay, skew = sketch_group(seat, cursor.position, cursor.copy, cursor.merge, cursor.member + 1, opened)
        rest = seat.estimates.landing[_after_group(seat), cursor.merge]
        _allow(seat, options, mask, FIRST_BRANCH + branch, cursor.clock + delay + rest)
        own[IMBALANCE] = squash(3 * skew / cursor.scale)
        own[HOP] = squash(3 * seat.estimates.delays[branch] / cursor.scale)


@routine
def _list_paths(seat: Seat, options: Singles, mask: Flags, ranks: int, node: int) -> None:
    problem, cursor, tip, wanted = seat.problem, seat.cursor[0], seat.draft.tip[0], request_of(seat)
    in_branch, runs = cursor.phase in (MEMBER, CLOSE), cursor.phase in (HOST, MEMBER)
    spent = cursor.branch_clock + (processing_at(seat, tip.done) if runs else 0.0)
    from_node, to_target = distances_to(problem, seat.delays, node), distances_to(problem, seat.delays, wanted.target)
    straight = from_node[cursor.merge] + to_target[cursor.merge] if in_branch else to_target[node]
    budget = min(wanted.max_delay, 1e300) - cursor.clock - spent - straight
    if from_node[tip.node] > budget:
        return
    if in_branch:
        waiting, rest = seat.members[cursor.branch], seat.estimates.landing[_after_group(seat), cursor.merge]
        ahead = branch_delay(seat, cursor.position, waiting, node, cursor.merge)
    else:
        waiting, rest, ahead = 0, 0.0, seat.estimates.onwards[cursor.position + runs, node]
    for rank in range(len(paths_between(problem, seat.paths, tip.node, node))):
        delay, links, toll = _measure(seat, tip.node, node, rank)
        if delay > budget:
            continue
        action, least = FIRST_PATH + node * ranks + rank, spent + delay + ahead
        own = options[action]
        _allow(
            seat, options, mask, action, cursor.clock + (max(least, cursor.reference) if in_branch else least) + rest
        )
        own[HOP], own[LINKS] = squash(3 * delay / cursor.scale), squash(links / 3)
        own[TOLL] = squash(20 * (toll + (node_toll(seat, tip.done, node) if runs else 0.0)))
        own[FREE_CPU] = _free_cpu(seat, node) if runs else 0.0
        if in_branch:
            miss = least - cursor.reference
            own[LEAD], own[SIZE] = squash(10 * miss / cursor.scale), squash(1.0 * count_bits(waiting))
            if runs and not waiting:
                miss = _nearest_close(seat, node, spent + delay, wanted.max_delay - cursor.clock - rest)
            own[MISS] = squash(10 * abs(miss) / cursor.scale) if miss > 0 or not waiting else 0.0
            own[OVERSHOOT] = squash(10 * max(miss, 0.0) / cursor.scale)


@routine
def _measure(seat: Seat, source: int, target: int, rank: int) -> tuple[float, int, float]:
    """A path's delay, which is infinite if it lacks bandwidth; its links; and its toll."""
    problem, path = seat.problem, paths_between(seat.problem, seat.paths, source, target)[rank]
    delay, toll = 0.0, 0.0
    for arc in seat.paths.arcs[path.start : path.start + path.length]:
        if not can_cross(problem, seat.ledger, seat.draft, arc):
            return np.inf, 0, 0.0
        delay += problem.arcs[arc].delay
        toll += link_toll(seat, arc)
    return delay, int(path.length), toll


@inlined
def _nearest_close(seat: Seat, node: int, spent: float, limit: float) -> float:
    """By how much the branch passes the reference, if it ends from `node` by the path that comes nearest."""
    cursor, nearest = seat.cursor[0], np.inf
    for rank in range(len(paths_between(seat.problem, seat.paths, node, cursor.merge))):
        total = spent + _measure(seat, node, cursor.merge, rank)[0]
        if total <= limit and abs(total - cursor.reference) < abs(nearest):
            nearest = total - cursor.reference
    return nearest
