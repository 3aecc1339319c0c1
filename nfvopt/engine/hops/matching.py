"""The two moves of `sipa`, both along the K least-delay paths: to the nearest host, and a branch of a given delay."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Ints, Records, inlined, kernel, record, routine
from nfvopt.engine.distances import Distances, distances_to
from nfvopt.engine.hops.draft import Draft, begin, can_cross, cross, rewind, run_here
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.paths import Paths, new_paths, paths_between
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.model.limits import MAX_GROUP

# A hop is numbered host × K + the rank of its path.
LEVEL = record(next_hop="i8", best_hop="i8", length="i8", conflicts="i8", rest="f8")
SEEN = record(ticks="i8", point="i8")
_MADE, _NO_WAY, _OWN_USE = range(3)  # what became of a hop
_TICK = 1e-9  # ms; delays that differ by less are equal
_WORK_LIMIT = 5_000_000  # hops tried for one branch


class Matching(NamedTuple):
    delays: Distances
    paths: Paths
    levels: Records  # [functions of the branch that have run]
    seen: Records  # a hash table of the (level, node, delay) whose continuations have all been compared


def new_matching(state: State) -> Matching:
    """For `state.kept`."""
    paths = new_paths(state.problem, state.problem.paths)
    return Matching(state.delays, paths, np.zeros(MAX_GROUP + 1, LEVEL), np.zeros(8191, SEEN))


@kernel
def begin_draft(problem: Problem, draft: Draft, request: int) -> None:
    begin(problem, draft, request)


@kernel
def nearest_hop(
    problem: Problem, ledger: Ledger, draft: Draft, matching: Matching, hosts: Flags, function: int, rate: float
) -> tuple[int, int, float]:
    """Goes at `rate` to whichever of `hosts` with room is reached soonest, and runs `function` unless it is NONE.

    Returns the draft's length, node and delay on arrival there. The node is NONE if there is no way.
    """
    tip, best, least = draft.tip[0], NONE, np.inf
    length, before, from_here = tip.length, tip.delay, distances_to(problem, matching.delays, tip.node)
    processing = problem.vnfs[problem.functions[function].vnf].delay if function != NONE else 0.0
    for hop in range(len(hosts) * problem.paths):
        if hosts[hop // problem.paths] and from_here[hop // problem.paths] < least:
            made = _make_hop(problem, ledger, draft, matching.paths, function, hop, rate) == _MADE
            if made and tip.delay - processing - before < least - _TICK:
                best, least = hop, tip.delay - processing - before
            rewind(problem, draft, length)
    if best == NONE:
        return 0, NONE, 0.0
    _make_hop(problem, ledger, draft, matching.paths, function, best, rate)
    return int(tip.length - (function != NONE)), int(tip.node), float(before + least)


@kernel
def match_branch(
    problem: Problem,
    ledger: Ledger,
    draft: Draft,
    matching: Matching,
    hosts: Flags,
    functions: Ints,
    copy: int,
    wanted: float,
    longest: float,
) -> tuple[float, bool]:
    """Adds the branch from `copy` whose delay is closest to `wanted` and at most `longest`; of two, the faster.

    `functions` ends with NONE, whose one host is the merge node. Returns the delay, which is infinite if there is no
    such branch, and whether the work limit allowed all to be compared.
    """
    tip, levels, last = draft.tip[0], matching.levels, len(functions) - 1
    rate, merge = problem.functions[functions[0]].rate, 0
    while not hosts[last, merge]:
        merge += 1
    to_merge, levels[last].rest = distances_to(problem, matching.delays, merge), 0.0
    for depth in range(last - 1, -1, -1):
        levels[depth].rest = levels[depth + 1].rest + problem.vnfs[problem.functions[functions[depth]].vnf].delay
    for seen in matching.seen[: len(matching.seen) * (last > 1)]:
        seen.point = NONE
    tip.node, tip.delay, levels[0].next_hop, levels[0].length = copy, 0.0, 0, tip.length
    best, depth, conflicts, work = np.inf, 0, 0, 0
    while depth >= 0 and abs(best - wanted) > _TICK and work < _WORK_LIMIT:
        level = levels[depth]
        rewind(problem, draft, level.length)
        hop, host = level.next_hop, level.next_hop // problem.paths
        level.next_hop, work = hop + 1, work + 1
        if host == len(to_merge):
            if depth > 1 and conflicts == level.conflicts:
                _look_up(matching.seen, depth * len(to_merge) + tip.node, tip.delay, True)
            depth -= 1
            continue
        limit = min(longest * (1 + 1e-13), wanted + abs(best - wanted) + _TICK)
        soonest = tip.delay + distances_to(problem, matching.delays, tip.node)[host] + level.rest + to_merge[host]
        if not hosts[depth, host] or soonest > limit:
            level.next_hop = (host + 1) * problem.paths
            continue
        outcome = _make_hop(problem, ledger, draft, matching.paths, functions[depth], hop, rate)
        conflicts += outcome == _OWN_USE
        if outcome != _MADE or tip.delay > limit:
            continue
        if depth < last:
            if depth == 0 or not _look_up(matching.seen, (depth + 1) * len(to_merge) + host, tip.delay, False):
                depth += 1
                levels[depth].next_hop, levels[depth].length, levels[depth].conflicts = 0, tip.length, conflicts
        elif abs(tip.delay - wanted) < abs(best - wanted) - _TICK or (
            abs(tip.delay - wanted) <= abs(best - wanted) + _TICK and tip.delay < best - _TICK
        ):
            best = tip.delay
            for level in levels[: last + 1]:
                level.best_hop = level.next_hop - 1
    rewind(problem, draft, levels[0].length)
    for depth in range(last + 1 if best < np.inf else 0):
        _make_hop(problem, ledger, draft, matching.paths, functions[depth], levels[depth].best_hop, rate)
    return best, work < _WORK_LIMIT


@routine
def _make_hop(
    problem: Problem, ledger: Ledger, draft: Draft, paths: Paths, function: int, hop: int, rate: float
) -> int:
    """To a host where the ledger has room. Unless the hop is made, the caller rewinds."""
    tip = draft.tip[0]
    found, tip.rate = paths_between(problem, paths, tip.node, hop // problem.paths), rate
    if hop % problem.paths >= len(found):
        return _NO_WAY
    path = found[hop % problem.paths]
    for arc in paths.arcs[path.start : path.start + path.length]:
        if not can_cross(problem, ledger, draft, arc):
            return _NO_WAY if free_bandwidth(problem, ledger, problem.arcs[arc].channel) < rate else _OWN_USE
        cross(problem, draft, arc)
    if function == NONE:
        return _MADE
    tip.function, tip.rate = function, problem.functions[function].rate
    tip.done = function - problem.requests[tip.request].first_function
    return _MADE if run_here(problem, ledger, draft) else _OWN_USE


@inlined
def _look_up(table: Records, point: int, delay: float, add: bool) -> bool:
    ticks = round(delay / _TICK)
    seen = table[(ticks + 7919 * point) % len(table)]
    if add:
        seen.point, seen.ticks = point, ticks
    return bool(seen.point == point and seen.ticks == ticks)
