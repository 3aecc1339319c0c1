"""One pass of the label search. Every label that it makes is feasible, its own use counted."""

import numpy as np

from nfvopt.engine.chain.dominance import is_dominated, is_plainly_dominated
from nfvopt.engine.chain.labels import CONTESTED, SEEN, ChainSearch, own_cpu, own_load, own_traffic, run_before, runs_on
from nfvopt.engine.compiled import Ints, inlined, routine
from nfvopt.engine.heap import drop_first, push
from nfvopt.engine.ledger import Ledger, can_start, free_bandwidth, free_capacity, free_cpu, unused_number
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import SLACK, Problem, Tariff, chain_of, hop_rate, start_price

GAVE_UP = -2


@routine
def sweep(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    request: int,
    cutoff: float,
    exact: bool,
    work_limit: int,
) -> tuple[int, float]:
    """Returns the label of a whole plan that costs at most `cutoff`, NONE or GAVE_UP; and a floor under all such plans.

    If `exact`, the plan is the cheapest. Otherwise the pass is quick, finds some plan, and its floor means nothing.
    Neither holds if the outcome says `hampered`; then another pass will know more.
    """
    wanted, labels, outcome = problem.requests[request], search.labels, search.outcome[0]
    floor = -np.inf
    outcome.labels, outcome.queued, outcome.hampered, outcome.cut = 1, 0, False, False
    search.settled[: wanted.functions + 1] = NONE
    search.cheapest[: wanted.functions + 1] = NONE
    root = labels[0]
    root.cost, root.delay, root.node, root.done, root.crossed, root.burdened = 0.0, 0.0, wanted.source, 0, 0, False
    root.parent = root.arc = root.last_run = NONE
    outcome.queued = push(search.queue, 0, search.estimates.cost[0, wanted.source], 0.0, 0)
    while outcome.queued:
        label = search.queue[0].subject
        if not outcome.hampered:
            floor = search.queue[0].key
        outcome.queued = drop_first(search.queue, outcome.queued)
        current = labels[label]
        if current.done == wanted.functions and current.node == wanted.target:
            return label, floor
        if is_dominated(problem, tariff, search, request, label, exact):
            continue
        current.next_settled = search.settled[current.done, current.node]
        search.settled[current.done, current.node] = label
        _cross_links(problem, ledger, tariff, search, request, label, cutoff, exact)
        if current.done < wanted.functions and search.estimates.price[current.done, current.node] < np.inf:
            _run_function(problem, ledger, tariff, search, request, label, cutoff, exact)
        if outcome.labels == len(labels) or outcome.work > work_limit:
            return GAVE_UP, floor
    return NONE, floor if outcome.hampered else cutoff


@inlined
def _cross_links(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    request: int,
    label: int,
    cutoff: float,
    exact: bool,
) -> None:
    wanted, labels, current = problem.requests[request], search.labels, search.labels[label]
    done = current.done
    rate = hop_rate(problem, request, done)
    came_from = problem.arcs[current.arc].tail if current.arc != NONE else NONE
    for index in range(problem.first_arc[current.node], problem.first_arc[current.node + 1]):
        arc = problem.arcs[index]
        cost, delay = current.cost + rate * wanted.lifetime * tariff.channel[arc.channel], current.delay + arc.delay
        room = free_bandwidth(problem, ledger, arc.channel) - rate
        if room < 0 or arc.head == came_from or search.banned_arcs[done, index]:
            continue
        if not _is_promising(search, wanted.max_delay, cutoff, done, arc.head, cost, delay):
            continue
        rival = search.cheapest[done, arc.head]
        if rival != NONE and is_plainly_dominated(labels, rival, label, cost, delay, exact):
            continue
        if room < np.inf and own_traffic(labels, problem.arcs, label, arc.channel) > room:
            _contest(search, search.contested_channels, arc.channel)
            continue
        new = _extend(search, label, done, arc.head, cost, delay, rate)
        if rival == NONE or cost < labels[rival].cost:
            search.cheapest[done, arc.head] = new
        child = labels[new]
        child.arc = index
        child.crossed |= 1 << (arc.channel & 63)
        child.burdened |= search.contested_channels[arc.channel] == CONTESTED


@inlined
def _run_function(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    request: int,
    label: int,
    cutoff: float,
    exact: bool,
) -> None:
    """Tries a replica of the ledger, then one that this plan started, then a new one, as far as that can help."""
    wanted, chain, labels = problem.requests[request], chain_of(problem, request), search.labels
    position, node = labels[label].done, labels[label].node
    function = chain[position]
    vnf, rate = function.vnf, function.rate
    cost = labels[label].cost + rate * wanted.lifetime * tariff.usage[vnf, node]
    delay = labels[label].delay + problem.vnfs[vnf].delay
    # Which replica it takes matters only to a later function of the same VNF.
    packs = function.last_use > position and (exact or search.contested_nodes[node] == CONTESTED)

    tightest, least_room, blocked, shared = NONE, np.inf, False, False
    row = ledger.first_replica[vnf, node]
    while row != NONE:
        room, number = free_capacity(problem, ledger, vnf, row) - rate, ledger.replicas[row].number
        row = ledger.replicas[row].next
        if room < 0:
            continue
        own = own_load(labels, chain, label, vnf, node, number) if function.first_use < position else 0.0
        if own > room or (own > 0 and not problem.sharing):
            blocked = True
        elif packs and search.contested_nodes[node] == CONTESTED:
            _add_run(search, wanted.max_delay, cutoff, label, cost, delay, rate, number, False, False)
        elif room - own < least_room:
            tightest, least_room = number, room - own
    if tightest != NONE:
        _add_run(search, wanted.max_delay, cutoff, label, cost, delay, rate, tightest, False, False)
        shared = True
    elif blocked:
        _contest(search, search.contested_nodes, node)

    lowest_number, run = 0, labels[label].last_run if function.first_use < position else NONE
    while run != NONE and not problem.vnfs[vnf].dedicated:
        earlier = labels[run]
        if earlier.started and earlier.node == node and chain[earlier.done - 1].vnf == vnf:
            lowest_number = max(lowest_number, earlier.replica + 1)
            load = own_load(labels, chain, label, vnf, node, earlier.replica)
            if problem.sharing and not shared and load + rate <= problem.vnfs[vnf].capacity * SLACK:
                _add_run(search, wanted.max_delay, cutoff, label, cost, delay, rate, earlier.replica, False, False)
                shared = not packs
        run = run_before(labels, run)

    start = start_price(tariff, vnf, node, wanted.lifetime)
    if (start < 0 or not shared) and can_start(problem, ledger, wanted.first_function + position, node):
        if own_cpu(labels, chain, label, node) + function.cpu > free_cpu(problem, ledger, node):
            _contest(search, search.contested_nodes, node)
            return
        opens = ledger.replica_count[node] == 0 and not runs_on(labels, label, node)
        cost += start + (wanted.lifetime * tariff.activation[node] if opens else 0.0)
        dedicated = problem.vnfs[vnf].dedicated
        number = wanted.first_function + position if dedicated else unused_number(ledger, vnf, node, lowest_number)
        _add_run(search, wanted.max_delay, cutoff, label, cost, delay, rate, number, True, opens)


@inlined
def _add_run(
    search: ChainSearch,
    max_delay: float,
    cutoff: float,
    parent: int,
    cost: float,
    delay: float,
    rate: float,
    replica: int,
    started: bool,
    opened: bool,
) -> None:
    done, node = search.labels[parent].done + 1, search.labels[parent].node
    if _is_promising(search, max_delay, cutoff, done, node, cost, delay):
        label = _extend(search, parent, done, node, cost, delay, rate)
        child = search.labels[label]
        child.arc, child.last_run, child.replica, child.started, child.opened = NONE, label, replica, started, opened
        child.burdened |= search.contested_nodes[node] == CONTESTED


@inlined
def _is_promising(
    search: ChainSearch, max_delay: float, cutoff: float, done: int, node: int, cost: float, delay: float
) -> bool:
    total = cost + search.estimates.cost[done, node]
    if delay + search.estimates.delay[done, node] > max_delay or total == np.inf:
        return False
    search.outcome[0].cut |= total > cutoff
    return bool(total <= cutoff and search.outcome[0].labels < len(search.labels))


@inlined
def _extend(search: ChainSearch, parent: int, done: int, node: int, cost: float, delay: float, rate: float) -> int:
    """Queues a child of `parent`. Among plans of equal cost the faster comes first."""
    outcome, estimates = search.outcome[0], search.estimates
    label = outcome.labels
    outcome.labels += 1
    outcome.work += 1
    child, before = search.labels[label], search.labels[parent]
    child.cost, child.delay, child.rate, child.node, child.done, child.parent = cost, delay, rate, node, done, parent
    child.crossed, child.last_run, child.burdened = before.crossed, before.last_run, before.burdened
    total, total_delay = cost + estimates.cost[done, node], delay + estimates.delay[done, node]
    outcome.queued = push(search.queue, outcome.queued, total, total_delay, label)
    return int(label)


@inlined
def _contest(search: ChainSearch, contested: Ints, index: int) -> None:
    if contested[index] != CONTESTED:
        contested[index], search.outcome[0].hampered = SEEN, True
