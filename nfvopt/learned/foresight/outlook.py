"""What each node could do for the probes. It changes slowly, so it is worked out only now and then."""

import numpy as np

from nfvopt.engine.compiled import Floats, inlined, routine
from nfvopt.engine.ledger import Ledger, free_cpu
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem
from nfvopt.learned.foresight.history import PROBES, History, deadline_range
from nfvopt.learned.foresight.siting import SURE, Siting, cover, improve, total, total_with

_LEAST_ROOM = 4  # requests of the mean rate, on a node's links
_SURELY_COMING = 20  # requests, beside as many as there have been at once
_SHARE = 0.1  # of the requests, that one node is expected to process


@routine
def update_outlook(
    problem: Problem, ledger: Ledger, history: History, siting: Siting, rooms: Floats, at_once: float, timed: bool
) -> None:
    """`rooms` has the room on each node's links."""
    sums, outlook, changed = history.sums[0], history.outlook, False
    for node in range(len(problem.cpu)):
        usable = rooms[node] >= _LEAST_ROOM and free_cpu(problem, ledger, node) >= sums.cpu / sums.requests
        serving = usable and ledger.replica_count[node] > 0
        changed |= serving != outlook.serving[node]
        outlook.serving[node], siting.prices[node] = serving, 1.0 if usable and problem.cpu[node] else np.inf
    if not changed and sums.requests < sums.next_outlook:
        return
    sums.next_outlook = sums.requests + min(1 + sums.requests // 3, PROBES // 4)
    _weigh_probes(history, siting)
    cover(siting, outlook.serving, NONE)
    reached = total(siting.covered)
    sums.unreached = 1 - reached / (SURE * PROBES)
    for node in range(len(problem.cpu)):
        outlook.gain[node] = (total_with(siting, node) - reached) / (SURE * PROBES)
    coming = min(_SURELY_COMING + at_once, PROBES / 2)  # a node for the sake of one probe would fit noise
    _price_nodes(problem, history, siting, coming, timed)
    improve(siting, outlook.chosen, coming, outlook.regret)


@inlined
def _weigh_probes(history: History, siting: Siting) -> None:
    top, width = deadline_range(history)
    for node in range(len(history.detours)):
        detours, chances, length = history.detours[node], siting.chances[node], 0.0
        for probe in range(PROBES):
            chances[probe] = np.int32(min(max((top - detours[probe]) * (SURE / width), 0.0), SURE))
        for probe in range(PROBES):
            length += min(detours[probe], 1e300 / PROBES)
        history.outlook.reach[node], history.outlook.nearness[node] = total(chances), 1 / (length + 1e-9)


@inlined
def _price_nodes(problem: Problem, history: History, siting: Siting, requests: float, timed: bool) -> None:
    """What it costs to keep each node active, with a replica of each type, and to process its share there."""
    tariff, sums, prices = problem.tariff, history.sums[0], siting.prices
    lifetime = sums.lifetime / sums.requests
    volume = _SHARE * requests * lifetime * sums.load / sums.requests / max(len(problem.vnfs), 1)
    least_work, usual, count = np.inf, 0.0, 0
    for node in range(len(problem.cpu)):
        own, work = lifetime * tariff.activation[node], 0.0
        for vnf in range(len(problem.vnfs)):
            own += tariff.deploy[vnf, node]
            work += volume * tariff.usage[vnf, node]
        if prices[node] < np.inf:
            prices[node] = own + work
            least_work, usual, count = min(least_work, work), usual + own + work, count + 1
    usual = usual / max(count, 1) - least_work
    for node in range(len(problem.cpu)):
        if history.outlook.serving[node] and (not timed or history.busy_until[node] == np.inf):
            prices[node] = 0.0
        elif prices[node] < np.inf:
            prices[node] = max((prices[node] - least_work) / usual, 0.1) if usual > 0 else 1.0
