"""One request: the network's outputs become a tariff, the engine searches under it, and a threshold decides.

Scarcity is counted in requests: taking this much bandwidth or CPU shuts out so many later ones. `worth` turns that
into money, so that the search weighs it against the true costs.
"""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch, new_chain_search
from nfvopt.engine.chain.search import QUICK, cheapest_chain
from nfvopt.engine.compiled import Floats, inlined, kernel
from nfvopt.engine.distances import Distances
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import CROSS, NONE, Plan
from nfvopt.engine.problem import Problem, Tariff, chain_of
from nfvopt.learned.foresight.features import Tables, describe, new_tables
from nfvopt.learned.foresight.history import History, contenders, note_arrival, note_outcome
from nfvopt.learned.foresight.network import (
    CHANNEL_INPUTS,
    CHANNEL_OUTPUTS,
    CHANNEL_START,
    HIDDEN,
    NODE_INPUTS,
    NODE_OUTPUTS,
    NODE_START,
    REQUEST_INPUTS,
    REQUEST_OUTPUTS,
    REQUEST_START,
    apply,
)

DECLINED = -2

_BANDWIDTH = CHANNEL_INPUTS + HIDDEN
_ACTIVATION, _START, _CPU, _STAY = (NODE_INPUTS + HIDDEN + output for output in range(NODE_OUTPUTS))
_WORTH, _THRESHOLD = (REQUEST_INPUTS + HIDDEN + output for output in range(REQUEST_OUTPUTS))
_NEVER_DECLINED = 10  # so few requests are no evidence that more will come
_SHORTAGE = 0.025  # of recent rejections; with fewer, declining would only save money, and serving comes first
_KEEPING = 0.5  # of an active node's price while a request outstays its other users, where the output is 1
_SCARCITY = 0.03  # of a typical crossing, or a typical request's CPU, where the network's output is 1


class Desk(NamedTuple):
    """The scratch space of one thread."""

    tables: Tables
    tariff: Tariff
    search: ChainSearch


def new_desk(problem: Problem, delays: Distances) -> Desk:
    return Desk(new_tables(problem), problem.tariff.copy(), new_chain_search(problem, delays, problem.tariff, QUICK))


@kernel
def decide(problem: Problem, ledger: Ledger, history: History, desk: Desk, weights: Floats, request: int) -> int:
    """Writes a plan to `desk.search.plan`. Returns its length, NONE if there is none, or DECLINED."""
    tables = desk.tables
    note_arrival(problem, desk.search.delays, history, request)
    describe(problem, ledger, history, request, tables)
    apply(weights, CHANNEL_START, CHANNEL_INPUTS, CHANNEL_OUTPUTS, tables.channels)
    apply(weights, NODE_START, NODE_INPUTS, NODE_OUTPUTS, tables.nodes)
    apply(weights, REQUEST_START, REQUEST_INPUTS, REQUEST_OUTPUTS, tables.request)
    _set_tariff(problem, ledger, history, desk, request)
    wanted, threshold = problem.requests[request], tables.request[_THRESHOLD, 0]
    cutoff = wanted.revenue * threshold if problem.profit else np.inf
    length = cheapest_chain(problem, ledger, desk.tariff, desk.search, request, cutoff, QUICK)
    sums = history.sums[0]
    if length != NONE and not problem.profit and sums.requests > _NEVER_DECLINED and sums.refusals > _SHORTAGE:
        shut_out = wanted.lifetime * _scarcity(problem, tables, desk.search.plan[:length])
        length = DECLINED if shut_out > threshold else length
    note_outcome(history, length >= 0, desk.search.plan[: max(length, 0)], wanted.end)
    return length


@inlined
def _set_tariff(problem: Problem, ledger: Ledger, history: History, desk: Desk, request: int) -> None:
    """Also turns the outputs for bandwidth and CPU into scarcity per unit of them and of time."""
    true, tariff, tables, sums = problem.tariff, desk.tariff, desk.tables, history.sums[0]
    rate, lifetime = sums.rate / sums.requests, sums.lifetime / sums.requests
    worth = _usual_money(problem, history) * tables.request[_WORTH, 0]
    for channel in range(len(problem.bandwidth)):
        limited = problem.bandwidth[channel] < np.inf
        tables.channels[_BANDWIDTH, channel] *= limited * _SCARCITY / (rate * lifetime)
        tariff.channel[channel] = true.channel[channel] + worth * tables.channels[_BANDWIDTH, channel]
    # No request could pay for a node alone, so under `profit` it pays a share of what others will use too.
    wanted, load = problem.requests[request], 1e-300
    share = 1 / contenders(history, wanted.start) if problem.profit else 1.0
    for function in chain_of(problem, request):
        load += function.rate
    for node in range(len(problem.cpu)):
        tables.nodes[_CPU, node] *= _SCARCITY * sums.requests / (sums.cpu * lifetime) if sums.cpu else 0.0
        tariff.activation[node] = true.activation[node] * share * tables.nodes[_ACTIVATION, node]
        per_cpu = worth * tables.nodes[_CPU, node]
        # Outstaying a node's other users keeps it active, though later ones may do that anyway.
        outstay = min(max(wanted.end - history.busy_until[node], 0.0) / wanted.lifetime, 1.0)
        keeping = (ledger.replica_count[node] > 0) * outstay * share * true.activation[node] * _KEEPING / load
        for row, vnf in enumerate(problem.vnfs):
            tariff.usage[row, node] = (
                true.usage[row, node] + keeping * tables.nodes[_STAY, node] + per_cpu * vnf.cpu / vnf.capacity
            )
            if not vnf.dedicated:
                factor, upkeep = share * tables.nodes[_START, node], true.upkeep[row, node]
                # A new replica stands half empty for a while.
                tariff.deploy[row, node] = factor * (true.deploy[row, node] + per_cpu * vnf.cpu * lifetime / 2)
                tariff.upkeep[row, node] = factor * upkeep if upkeep > 0 else upkeep


@inlined
def _usual_money(problem: Problem, history: History) -> float:
    """The scale of a request's worth: its revenue, or else what it costs to give it a node of its own."""
    true, sums = problem.tariff, history.sums[0]
    if problem.profit:
        return float(sums.revenue / sums.requests)
    rate, lifetime = sums.rate / sums.requests, sums.lifetime / sums.requests
    per_node = 0.0
    for node in range(len(problem.cpu)):
        per_node += lifetime * true.activation[node]
        for vnf in range(len(problem.vnfs)):
            per_node += true.deploy[vnf, node] + lifetime * rate * abs(true.usage[vnf, node])
    per_channel = 0.0
    for price in true.channel:
        per_channel += lifetime * rate * price / len(true.channel)
    money = per_node / len(problem.cpu) + per_channel
    return money if money > 0 else 1.0


@inlined
def _scarcity(problem: Problem, tables: Tables, plan: Plan) -> float:
    total = 0.0
    for move in plan:
        if move.kind == CROSS:
            total += move.rate * tables.channels[_BANDWIDTH, problem.arcs[move.place].channel]
        else:
            vnf = problem.vnfs[problem.functions[move.function].vnf]
            total += move.rate * vnf.cpu / vnf.capacity * tables.nodes[_CPU, move.place]
    return total
