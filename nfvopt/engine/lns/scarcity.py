"""Prices for bandwidth and CPU at which demand about meets supply, by stochastic descent on the Lagrangian dual."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nfvopt.engine.chain.search import QUICK
from nfvopt.engine.compiled import Floats, Ints
from nfvopt.engine.plan import CROSS, RUN
from nfvopt.engine.pricing import Pricer
from nfvopt.engine.problem import Tariff

_STEPS = 150


class Scarcity(NamedTuple):
    """What taking a resource costs other requests."""

    channel: Floats  # per Mb/s
    cpu: Floats  # [node]
    handicaps: Floats  # [request]: its price alone on the network, scarcity included, less any revenue


def find_scarcity(pricer: Pricer, servable: Ints, worth: float, over: Callable[[], bool]) -> Scarcity:
    """Samples of requests choose on the empty network, each paying up to `worth`, or under `profit` its revenue."""
    problem, empty, base = pricer.problem, pricer.ledger, pricer.base
    requests, vnfs, channels = problem.requests, problem.vnfs, len(problem.bandwidth)
    cpu_per_rate = vnfs["cpu"] / vnfs["capacity"]
    busy_cpu = problem.functions["rate"] * cpu_per_rate[problem.functions["vnf"]]
    cutoffs = requests["revenue"] if problem.profit else np.full(len(requests), worth)
    # Channels and nodes are one vector of resources, each counted in what a typical request takes of it.
    typical = np.repeat([requests["rate"].mean(), busy_cpu.sum() / len(requests) or 1.0], [channels, len(problem.cpu)])
    supply = np.minimum(np.concatenate([problem.bandwidth, problem.cpu - empty.cpu_used]) / typical / len(servable), 9)
    starts = np.where(vnfs["dedicated"][:, None], 0.0, np.maximum(base.deploy + base.upkeep, 0.0))
    spread = Tariff(base.channel, 0 * base.activation, base.deploy - starts, base.upkeep, base.usage)

    def tariff_at(prices: Floats) -> Tariff:
        usage = base.usage + (starts + vnfs["cpu"][:, None] * prices[channels:]) / vnfs["capacity"][:, None]
        return spread._replace(channel=base.channel + prices[:channels], usage=usage)

    random, size = np.random.default_rng(0), int(np.clip(len(servable) // 5, 8, 48))
    prices, mean = np.zeros(len(supply)), np.zeros(len(supply))
    for step in range(_STEPS):
        if over():
            break
        sample = random.choice(servable, size)
        tariff = tariff_at(prices)
        moves = pricer.quote(tariff, sample, cutoffs[sample], QUICK, over).moves
        crossings, runs = moves[moves["kind"] == CROSS], moves[moves["kind"] == RUN]
        resources = np.concatenate([problem.arcs["channel"][crossings["place"]], channels + runs["place"]])
        demand = np.bincount(resources, np.concatenate([crossings["rate"], busy_cpu[runs["function"]]]), len(supply))
        excess = demand / typical / size - supply
        prices = np.maximum(prices + worth * excess / typical / (1 + step / 10), 0.0)
        mean += (prices - mean) * 3 / (step + 3)

    tariff, handicaps = tariff_at(mean), np.zeros(len(requests))
    costs = pricer.quote(tariff, servable, np.inf, QUICK, over).rows["cost"]
    handicaps[servable] = np.where(costs < np.inf, costs, worth) - problem.profit * requests["revenue"][servable]
    return Scarcity(mean[:channels], mean[channels:], handicaps)
