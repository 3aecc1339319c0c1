"""The first move of a trip: what small moves cannot change, the active nodes and their replicas."""

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch
from nfvopt.engine.chance import below, exponential, uniform
from nfvopt.engine.compiled import inlined, routine
from nfvopt.engine.distances import distances_to
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.lns.recreate import price_node
from nfvopt.engine.lns.ruin import ANY, add_pending, add_users
from nfvopt.engine.lns.sketch import cover, draw_sketch, open_best, price_nodes, sketched_change
from nfvopt.engine.lns.walk import Walk
from nfvopt.engine.plan import NONE, RUN
from nfvopt.engine.problem import Problem

_MOST_SWAPS = 60


@routine
def choose_node_change(problem: Problem, ledger: Ledger, walk: Walk, search: ChainSearch) -> int:
    """Closes some nodes in the tariff and offers others for free. Returns how many requests are pending."""
    sketch, dice, draw = walk.sketch, walk.dice, uniform(walk.dice)
    closing = 0 if draw < 0.1 else 1 if draw < 0.65 else 2 if draw < 0.93 else 3
    opening = 1 if closing == 0 else closing + (0, 0, 0, -1, -1, 1)[below(dice, 6)]
    needed = price_nodes(problem, ledger, walk)
    first = _close_some(problem, ledger, walk, search, closing)
    rows = draw_sketch(problem, ledger, walk, search, first if first != NONE else below(dice, len(problem.cpu)))
    for _ in range(opening):
        open_best(problem, walk, rows, first, NONE)
    # Moving on with too little CPU, or requests out of reach, pays only where others can take their place.
    covered = cover(problem, walk, rows, needed, int(_MOST_SWAPS * uniform(dice) ** 2))
    unit = walk.settings[0].unit
    promising = covered and sketched_change(problem, ledger, walk, rows) < 0.3 * unit * exponential(dice)
    if not promising and uniform(dice) > 0.05:
        return 0

    count, spread, margin = 0, min(0.5 + uniform(dice), 1.0), 0.1 * unit * uniform(dice)
    for node in range(len(problem.cpu)):
        if sketch.is_open[node]:
            price_node(problem, walk, node, spread, 0.0)
            walk.tariff.activation[node] = 0.0
            for row in range(0 if ledger.replica_count[node] else rows):
                if sketch.costs[row, node] < min(sketch.rows[row].least, sketch.rows[row].penalty) + margin:
                    count = add_pending(walk, count, sketch.rows[row].request)
        elif ledger.replica_count[node]:
            walk.tariff.activation[node] = np.inf
            count = add_users(problem, ledger, walk, count, len(walk.servable), RUN, node, ANY, ANY)
    return count


@routine
def choose_tilt(problem: Problem, ledger: Ledger, walk: Walk) -> int:
    """Makes an active node dearer, for all VNFs or some, so that its load and then its replicas move elsewhere."""
    dice, tilted, seen = walk.dice, NONE, 0.0
    for node in range(len(problem.cpu)):
        if ledger.replica_count[node]:
            price_node(problem, walk, node, 1.0, 0.0)
            seen += ledger.replica_count[node]
            tilted = node if uniform(dice) * seen < ledger.replica_count[node] else tilted
    if tilted == NONE:
        return 0
    count = add_users(problem, ledger, walk, 0, 60, RUN, tilted, ANY, ANY)
    volume, share = 1e-300, min(0.3 + 1.4 * uniform(dice), 1.0)
    for request in walk.pending[:count]:
        volume += problem.requests[request].rate * problem.requests[request].functions / count
    surcharge = 0.25 * uniform(dice) * walk.settings[0].unit / volume
    for vnf in range(len(problem.vnfs)):
        walk.tariff.usage[vnf, tilted] += surcharge if uniform(dice) < share else 0.0
    return count


@inlined
def _close_some(problem: Problem, ledger: Ledger, walk: Walk, search: ChainSearch, closing: int) -> int:
    """Leans to the emptier ones, those that the LP advises against, and those near the first, which it returns."""
    first = NONE
    for _ in range(closing):
        best, least = NONE, np.inf
        for node in range(len(problem.cpu)):
            if walk.sketch.is_open[node] and walk.base.activation[node] > 0:
                key = exponential(walk.dice) * np.sqrt(ledger.cpu_used[node]) * (0.3 + walk.favour[node])
                key *= 1.0 if first == NONE else distances_to(problem, search.delays, first)[node] ** 2
                if key < least:
                    best, least = node, key
        if best != NONE:
            walk.sketch.is_open[best] = False
            first = best if first == NONE else first
    return first
