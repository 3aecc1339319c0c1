"""Putting the pending requests back, one by one, under a tariff that differs from one iteration to the next."""

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch
from nfvopt.engine.chance import below, uniform
from nfvopt.engine.compiled import inlined, routine
from nfvopt.engine.finder import find_plan
from nfvopt.engine.groups.scratch import GroupSearch
from nfvopt.engine.ledger import Ledger, has_room
from nfvopt.engine.lns.walk import Walk, energy, put, take
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem


@routine
def draw_tariff(problem: Problem, ledger: Ledger, walk: Walk, may_activate: bool) -> None:
    """Prices the active nodes. The others get their true prices if `may_activate`, and are closed otherwise."""
    # A greedy choice pays a whole replica for one function. Spreading that over its capacity looks ahead.
    spread = 0.0 if uniform(walk.dice) < 0.5 else min(1.3 * uniform(walk.dice), 1.0)
    noise = 0.0 if uniform(walk.dice) < 0.5 else 0.2 * uniform(walk.dice)
    for node in range(len(problem.cpu)):
        if ledger.replica_count[node] or may_activate or walk.base.activation[node] == 0:
            price_node(problem, walk, node, spread, noise)
        else:
            walk.tariff.activation[node] = np.inf


@inlined
def price_node(problem: Problem, walk: Walk, node: int, spread: float, noise: float) -> None:
    base, tariff, settings = walk.base, walk.tariff, walk.settings[0]
    tariff.activation[node] = base.activation[node]
    for vnf in range(len(problem.vnfs)):
        kind, deploy, upkeep = problem.vnfs[vnf], base.deploy[vnf, node], base.upkeep[vnf, node]
        scarcity = settings.steering * walk.scarcity.cpu[node] * kind.cpu
        share = spread if problem.sharing and not kind.dedicated and deploy + upkeep > 0 else 0.0
        usage = base.usage[vnf, node] + (share * (deploy + upkeep) + scarcity) / kind.capacity
        tariff.usage[vnf, node] = usage + (noise * abs(usage) * uniform(walk.dice) if noise else 0.0)
        # A little is always left on the start, or nothing would speak for sharing.
        tariff.deploy[vnf, node] = (1 - 0.98 * share) * deploy + 1e-6 * settings.unit
        tariff.upkeep[vnf, node] = (1 - 0.98 * share) * upkeep


@routine
def recreate(
    problem: Problem,
    ledger: Ledger,
    walk: Walk,
    search: ChainSearch,
    groups: GroupSearch | None,
    count: int,
    reward: float,
    threshold: float,
) -> bool:
    """Takes the pending requests out and inserts them. Returns whether the energy ends at or below `threshold`."""
    pending, settings = walk.pending[:count], walk.settings[0]
    _order(problem, ledger, walk, count)
    hope = 0.0  # the most that the rest can lower the energy
    for request in pending:
        walk.is_pending[request] = False
        hope += _most_gain(problem, walk, request, reward)
        if ledger.bookings[request].served:
            take(problem, ledger, walk, request)
    for request in pending:
        if energy(walk, reward) - hope > threshold:
            return False
        hope -= _most_gain(problem, walk, request, reward)
        settings.work += 1
        length = find_plan(problem, ledger, walk.tariff, search, groups, request, np.inf, settings.search_work)
        if length == NONE:
            continue
        if not has_room(ledger, length):
            settings.cramped = length
            return False
        before = energy(walk, reward)
        put(problem, ledger, walk, request, search.plan[:length])
        # A loss may be worth it where the tariff expects others to share what this request starts.
        if (
            problem.profit
            and energy(walk, reward) > before
            and search.outcome[0].cost > problem.requests[request].revenue
        ):
            take(problem, ledger, walk, request)
    return energy(walk, reward) <= threshold


@inlined
def _most_gain(problem: Problem, walk: Walk, request: int, reward: float) -> float:
    revenue = problem.requests[request].revenue if problem.profit else 0.0
    return float(max(reward + revenue - walk.floors[request], 0.0))


@routine
def _order(problem: Problem, ledger: Ledger, walk: Walk, count: int) -> None:
    """At random, or roughly by size, by deadline, by handicap or with the rejected first."""
    pending, keys, rule = walk.pending, walk.keys, below(walk.dice, 6)
    for request in pending[:count]:
        wanted, key = problem.requests[request], 1 + uniform(walk.dice)
        if rule == 0:
            key *= -wanted.rate * (1 + wanted.functions)
        elif rule == 1:
            key *= wanted.max_delay
        elif rule == 2:
            key = walk.scarcity.handicaps[request] + 0.3 * key * abs(walk.scarcity.handicaps[request])
        elif rule == 3:
            key += ledger.bookings[request].served
        keys[request] = key
    gap = count
    while gap > 1:  # Shell sort, which needs no memory
        gap = max(gap * 4 // 11, 1)
        for end in range(gap, count):
            request, position = pending[end], end
            while position >= gap and keys[pending[position - gap]] > keys[request]:
                pending[position] = pending[position - gap]
                position -= gap
            pending[position] = request
