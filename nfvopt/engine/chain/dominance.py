"""When one label makes another needless: whatever completes the other, it can follow at no greater cost."""

import numpy as np

from nfvopt.engine.chain.labels import CONTESTED, ChainSearch, own_cpu, own_load, own_traffic, run_before, runs_on
from nfvopt.engine.compiled import Records, inlined
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff, chain_of, start_price


@inlined
def is_dominated(problem: Problem, tariff: Tariff, search: ChainSearch, request: int, label: int, exact: bool) -> bool:
    """Compares `label` with those settled where it stands, which cost no more.

    Unless `exact`, a rival need only be able to follow, at whatever cost: that keeps some plan if there is one.
    """
    labels, candidate = search.labels, search.labels[label]
    timeless = problem.requests[request].max_delay == np.inf
    rival = search.settled[candidate.done, candidate.node]
    while rival != NONE:
        if timeless or labels[rival].delay <= candidate.delay:
            if not (exact or candidate.burdened or labels[rival].burdened):
                return True
            lead = max(candidate.cost - labels[rival].cost, 0.0) if exact else np.inf
            search.outcome[0].work += 1
            if _covers_savings(problem, tariff, search, request, rival, label, lead) and (
                not labels[rival].burdened or _uses_no_more(problem, search, request, rival, label)
            ):
                return True
        rival = labels[rival].next_settled
    return False


@inlined
def is_plainly_dominated(labels: Records, rival: int, parent: int, cost: float, delay: float, exact: bool) -> bool:
    """A cheap test of a label about to be made by crossing a link, which spares making most of them."""
    theirs = labels[rival]
    if theirs.cost > cost or theirs.delay > delay or theirs.burdened:
        return False
    return bool(theirs.last_run == labels[parent].last_run or not (exact or labels[parent].burdened))


@inlined
def _covers_savings(
    problem: Problem, tariff: Tariff, search: ChainSearch, request: int, rival: int, label: int, lead: float
) -> bool:
    """Whether the rival's `lead` pays for the nodes and replicas that `label` has started and may use again."""
    labels, chain, lifetime = search.labels, chain_of(problem, request), problem.requests[request].lifetime
    done = labels[label].done
    if done == len(chain):
        return True
    run, rival_run = labels[label].last_run, labels[rival].last_run
    while run != NONE and lead >= 0:
        mine, theirs = labels[run], labels[rival_run]
        function, node = chain[mine.done - 1], mine.node
        if mine.opened and not runs_on(labels, rival, node):
            lead -= lifetime * tariff.activation[node]
        if mine.started and function.last_use >= done and problem.sharing and not problem.vnfs[function.vnf].dedicated:
            load = own_load(labels, chain, label, function.vnf, node, mine.replica)
            twin = theirs.started and theirs.node == node
            if not twin or own_load(labels, chain, rival, function.vnf, node, theirs.replica) > load:
                if search.contested_nodes[node] == CONTESTED:
                    return False
                lead -= max(start_price(tariff, function.vnf, node, lifetime), 0.0)
        run, rival_run = run_before(labels, run), run_before(labels, rival_run)
    return bool(lead >= 0)


@inlined
def _uses_no_more(problem: Problem, search: ChainSearch, request: int, rival: int, label: int) -> bool:
    """Whether the rival has taken no more than `label` of each contested channel, node and replica."""
    labels, arcs, chain = search.labels, problem.arcs, chain_of(problem, request)
    done, step = labels[label].done, rival
    while labels[step].burdened:
        move = labels[step]
        if move.arc != NONE:
            channel = arcs[move.arc].channel
            if search.contested_channels[channel] == CONTESTED and (
                own_traffic(labels, arcs, rival, channel) > own_traffic(labels, arcs, label, channel)
            ):
                return False
        elif search.contested_nodes[move.node] == CONTESTED and done < len(chain):
            function, node = chain[move.done - 1], move.node
            if own_cpu(labels, chain, rival, node) > own_cpu(labels, chain, label, node):
                return False
            if function.last_use >= done and (
                own_load(labels, chain, rival, function.vnf, node, move.replica)
                > own_load(labels, chain, label, function.vnf, node, move.replica)
            ):
                return False
        step = move.parent
    return True
