"""The network's inputs. Each is a ratio near [-1, 1], so neither the units nor the size of an instance matter."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Floats, inlined, routine
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.problem import Problem
from nfvopt.learned.foresight.history import PROBES, History, Outlook, contenders, crossing_share
from nfvopt.learned.foresight.network import CONTEXT, ROWS
from nfvopt.learned.foresight.outlook import update_outlook
from nfvopt.learned.foresight.siting import Siting, new_siting

# A channel's rows, a node's and the request's, after the context.
_USED, _NEARLY_FULL, _SCARCE, _DEMANDED, _DEMANDED_OF_FREE, _ACTIVE_ENDS = range(CONTEXT, CONTEXT + 6)
_ACTIVE, _GAIN, _BEST_GAIN, _REACH, _NEAR, _ROOM, _LINKS_USED, _TRANSIT, _CPU_USED, _CPU_DEMANDED = range(
    CONTEXT, CONTEXT + 10
)
_CHOSEN, _REGRET = CONTEXT + 10, CONTEXT + 11
_RATE, _LIFETIME, _UNREACHED = range(CONTEXT, CONTEXT + 3)

_AMPLE = 50  # requests of the mean rate; a channel with more room counts as having this


class Tables(NamedTuple):
    """[row, item], as `network.apply` takes them."""

    channels: Floats
    nodes: Floats
    request: Floats
    siting: Siting


def new_tables(problem: Problem) -> Tables:
    channels, nodes, request = (np.zeros((ROWS, items)) for items in (len(problem.bandwidth), len(problem.cpu), 1))
    return Tables(channels, nodes, request, new_siting(len(problem.cpu), PROBES))


@routine
def describe(problem: Problem, ledger: Ledger, history: History, request: int, tables: Tables) -> None:
    wanted, sums = problem.requests[request], history.sums[0]
    rate, at_once = sums.rate / sums.requests, contenders(history, wanted.start)
    used, demanded = _describe_channels(problem, ledger, history, rate, at_once, tables.channels)
    _describe_nodes(problem, ledger, history, rate, at_once, tables)
    timed = wanted.start > sums.first_arrival
    update_outlook(problem, ledger, history, tables.siting, tables.nodes[_ROOM], at_once, timed)
    _describe_outlook(problem, history.outlook, tables.nodes)
    tables.request[_UNREACHED] = _balance(sums.unreached, 0.1)
    tables.request[_RATE] = _balance(wanted.rate, rate)
    tables.request[_LIFETIME] = _balance(wanted.lifetime, sums.lifetime / sums.requests)
    context = 1.0, 1.0 * timed, _balance(at_once, 40.0), used, demanded, 2 * sums.refusals
    for table in (tables.channels, tables.nodes, tables.request):
        for row in range(CONTEXT):
            table[row] = context[row]


@inlined
def _balance(amount: float, other: float) -> float:
    """From -1 where `amount` is nothing beside `other`, to 1 where it is everything."""
    return 2 / (1 + other / amount) - 1 if amount > 0 else -1.0


@inlined
def _describe_channels(
    problem: Problem, ledger: Ledger, history: History, rate: float, at_once: float, table: Floats
) -> tuple[float, float]:
    """Returns the use of, and the demand for, the channel of a typical crossing."""
    used, demanded, shares = 0.0, 0.0, 1e-9
    for channel in range(len(problem.bandwidth)):
        bandwidth, free = problem.bandwidth[channel], max(free_bandwidth(problem, ledger, channel), 0.0)
        share = crossing_share(history, channel)
        load = ledger.traffic[channel] / bandwidth if bandwidth else 1.0
        table[_USED, channel] = 2 * load - 1
        table[_NEARLY_FULL, channel] = load**4
        table[_SCARCE, channel] = _balance(8 * rate, free)
        table[_DEMANDED, channel] = _balance(2 * share * at_once * rate, bandwidth)
        table[_DEMANDED_OF_FREE, channel] = _balance(share * at_once * rate, free)
        table[_ACTIVE_ENDS, channel] = 0.0
        used += share * table[_USED, channel]
        demanded += share * table[_DEMANDED, channel]
        shares += share
    for arc in problem.arcs:
        table[_ACTIVE_ENDS, arc.channel] = max(table[_ACTIVE_ENDS, arc.channel], ledger.replica_count[arc.tail] > 0)
        table[_ACTIVE_ENDS, arc.channel] = max(table[_ACTIVE_ENDS, arc.channel], ledger.replica_count[arc.head] > 0)
    return used / shares, demanded / shares


@inlined
def _describe_nodes(
    problem: Problem, ledger: Ledger, history: History, rate: float, at_once: float, tables: Tables
) -> None:
    table, sums, all_cpu = tables.nodes, history.sums[0], 0.0
    for node in range(len(problem.cpu)):
        room, used, transit = 0.0, 0.0, 0.0
        arcs = problem.arcs[problem.first_arc[node] : problem.first_arc[node + 1]]
        for arc in arcs:
            room += min(max(free_bandwidth(problem, ledger, arc.channel), 0.0) / rate, _AMPLE)
            used += tables.channels[_USED, arc.channel] / len(arcs)
            transit += crossing_share(history, arc.channel)
        table[_ACTIVE, node] = ledger.replica_count[node] > 0
        table[_ROOM, node], table[_LINKS_USED, node], table[_TRANSIT, node] = room, used, transit
        table[_CPU_USED, node] = ledger.cpu_used[node] / problem.cpu[node] if problem.cpu[node] else 0.0
        all_cpu += problem.cpu[node]
    table[_CPU_DEMANDED] = _balance(2 * at_once * sums.cpu / sums.requests, all_cpu)


@inlined
def _describe_outlook(problem: Problem, outlook: Outlook, table: Floats) -> None:
    for node in range(len(problem.cpu)):
        table[_GAIN, node], table[_BEST_GAIN, node] = _balance(outlook.gain[node], 0.05), outlook.gain[node]
        table[_REACH, node], table[_NEAR, node] = outlook.reach[node], outlook.nearness[node]
        table[_CHOSEN, node], table[_REGRET, node] = outlook.chosen[node], 1 + _balance(outlook.regret[node], 0.5)
    for row in (_BEST_GAIN, _REACH, _NEAR, _ROOM, _TRANSIT):
        _against_best(problem, table[row])


@inlined
def _against_best(problem: Problem, values: Floats) -> None:
    """0 for the best server, down to -2."""
    best = 1e-300
    for node in range(len(values)):
        if problem.cpu[node] > 0:
            best = max(best, values[node])
    for node in range(len(values)):
        values[node] = 2 * min(values[node] / best, 1.0) - 2
