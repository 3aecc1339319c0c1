"""Which nodes a request may use, and lower bounds on what the rest of its chain costs and takes."""

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch
from nfvopt.engine.compiled import inlined, routine
from nfvopt.engine.distances import distances_to, spread, spread_from
from nfvopt.engine.ledger import Ledger, can_start, free_bandwidth, tightest_replica
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff, chain_of, delay_for_links, start_price


@inlined
def cost_floor(problem: Problem, tariff: Tariff, search: ChainSearch, request: int) -> float:
    """No plan costs less, before what it pays to activate nodes."""
    wanted = problem.requests[request]
    floor, least_rate = 0.0, wanted.final_rate
    for function in chain_of(problem, request):
        least, vnf, volume = np.inf, function.vnf, function.rate * wanted.lifetime
        for node in range(len(problem.cpu)):
            start = min(start_price(tariff, vnf, node, wanted.lifetime), 0.0)
            least = min(least, volume * tariff.usage[vnf, node] + start)
        floor += least
        least_rate = min(least_rate, function.rate)
    fare = distances_to(problem, search.fares, wanted.target)[wanted.source]
    return float(floor + least_rate * wanted.lifetime * fare)


@inlined
def choose_hosts(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: ChainSearch, request: int, allowance: float
) -> tuple[int, float]:
    """Lists the servers within the deadline that cost at most `allowance` to activate.

    Returns how many, and the least activation among those left out.
    """
    wanted, budget = problem.requests[request], delay_for_links(problem, request)
    from_source = distances_to(problem, search.delays, wanted.source)
    to_target = distances_to(problem, search.delays, wanted.target)
    count, next_activation = 0, np.inf
    for node in range(len(problem.cpu)):
        if problem.cpu[node] > 0 and from_source[node] + to_target[node] <= budget:
            activation = 0.0 if ledger.replica_count[node] else wanted.lifetime * tariff.activation[node]
            if activation <= allowance and activation < np.inf:
                search.estimates.hosts[count] = node
                count += 1
            else:
                next_activation = min(next_activation, activation)
    return count, next_activation


@routine
def estimate(problem: Problem, ledger: Ledger, tariff: Tariff, search: ChainSearch, request: int, count: int) -> None:
    """Fills the estimates backwards from the target, for the first `count` hosts."""
    wanted, chain, estimates = problem.requests[request], chain_of(problem, request), search.estimates
    for done in range(len(chain), -1, -1):
        if done == len(chain):
            ends, rate = estimates.hosts[count : count + 1], wanted.final_rate
            ends[0] = wanted.target
        else:
            ends, rate = estimates.hosts[:count], chain[done].rate
            estimates.price[done] = np.inf
            for host in ends:
                if not search.banned_hosts[done, host]:
                    estimates.price[done, host] = _least_price(problem, ledger, tariff, request, done, host)
        for timing in (False, True):
            table = estimates.delay if timing else estimates.cost
            for end in ends:
                if done == len(chain):
                    estimates.values[end] = 0.0
                else:
                    price = estimates.price[done, end]
                    step = problem.vnfs[chain[done].vnf].delay if timing and price < np.inf else price
                    estimates.values[end] = step + table[done + 1, end]
            scale = 1.0 if timing else rate * wanted.lifetime
            if search.outcome[0].sharp:
                _weigh_arcs(problem, ledger, tariff, search, done, rate, timing)
                table[done] = np.inf
                for end in ends:
                    table[done, end] = estimates.values[end]
                spread(problem.first_arc, problem.arcs, estimates.weights, scale, table[done], search.fares.heap)
            else:
                spread_from(
                    problem, search.delays if timing else search.fares, scale, ends, estimates.values, table[done]
                )


@inlined
def _weigh_arcs(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: ChainSearch, done: int, rate: float, timing: bool
) -> None:
    for index, arc in enumerate(problem.arcs):
        closed = rate > free_bandwidth(problem, ledger, arc.channel) or search.banned_arcs[done, index]
        search.estimates.weights[index] = np.inf if closed else arc.delay if timing else tariff.channel[arc.channel]


@inlined
def _least_price(problem: Problem, ledger: Ledger, tariff: Tariff, request: int, position: int, node: int) -> float:
    """Whatever the history: that may have activated the node, and started a replica to share."""
    wanted = problem.requests[request]
    function = problem.functions[wanted.first_function + position]
    vnf, extra = function.vnf, np.inf
    if can_start(problem, ledger, wanted.first_function + position, node):
        extra = start_price(tariff, vnf, node, wanted.lifetime)
        if function.first_use < position and problem.sharing and not problem.vnfs[vnf].dedicated and extra < np.inf:
            extra = min(extra, 0.0)
    if extra > 0 and tightest_replica(problem, ledger, vnf, node, function.rate) != NONE:
        extra = 0.0
    return float(extra + function.rate * wanted.lifetime * tariff.usage[vnf, node])
