"""Changing the set of active nodes, which dominates the cost and which small moves cannot change.

The new set is chosen on a sketch of the problem, in which each request runs whole on one node and nothing fills up.
"""

import numpy as np

from nfvopt.engine.chain.estimates import chain_of
from nfvopt.engine.chain.labels import ChainSearch
from nfvopt.engine.chance import below, exponential, uniform
from nfvopt.engine.compiled import Floats, inlined, routine, view
from nfvopt.engine.distances import distances_to
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.lns.recreate import price_node
from nfvopt.engine.lns.ruin import ANY, add, add_users
from nfvopt.engine.lns.walk import Walk
from nfvopt.engine.plan import NONE, RUN
from nfvopt.engine.problem import Problem


@view
def choose_node_change(problem: Problem, ledger: Ledger, walk: Walk, search: ChainSearch) -> int:
    """Closes some nodes in the tariff and offers others for free. Returns how many requests are pending."""
    sketch, dice, draw = walk.sketch, walk.dice, uniform(walk.dice)
    closing = 0 if draw < 0.1 else 1 if draw < 0.65 else 2 if draw < 0.93 else 3
    opening = 1 if closing == 0 else closing + (0, 0, 0, -1, -1, 1)[below(dice, 6)]
    for node in range(len(problem.cpu)):
        sketch.is_open[node] = ledger.replica_count[node] > 0
    first = _close_some(problem, ledger, walk, search, closing)
    rows = _draw_sketch(problem, ledger, walk, search, first if first != NONE else below(dice, len(problem.cpu)))
    for _ in range(opening):
        _open_best(problem, walk, rows, first, NONE)
    # Moving on with requests out of every open node's reach pays only where others can take their place.
    covered = _cover(problem, walk, rows, int(walk.settings[0].cover * uniform(dice) ** 2))
    if not covered and not problem.profit and uniform(dice) < 0.8:
        return 0

    count, spread, margin = 0, min(0.5 + uniform(dice), 1.0), 0.1 * walk.settings[0].unit * uniform(dice)
    for node in range(len(problem.cpu)):
        if sketch.is_open[node]:
            price_node(problem, walk, node, spread, 0.0)
            walk.tariff.activation[node] = 0.0
            for row in range(0 if ledger.replica_count[node] else rows):
                if sketch.costs[row, node] < sketch.rows[row].least + margin:
                    count = add(walk, count, sketch.rows[row].request)
        elif ledger.replica_count[node]:
            walk.tariff.activation[node] = np.inf
            count = add_users(problem, ledger, walk, count, len(walk.servable), RUN, node, ANY, ANY)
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


@routine
def _draw_sketch(problem: Problem, ledger: Ledger, walk: Walk, search: ChainSearch, centre: int) -> int:
    """Gives a row to each served request; in a large batch, to some that can reach `centre`. Returns how many."""
    sketch, total, rows = walk.sketch, len(walk.servable), 0
    delays, start = distances_to(problem, search.delays, centre), below(walk.dice, total)
    for index in range(total):
        request = walk.servable[(start + index) % total]
        wanted = problem.requests[request]
        near = total <= len(sketch.rows) or delays[wanted.source] + delays[wanted.target] <= wanted.max_delay
        if near and wanted.functions and ledger.bookings[request].served and rows < len(sketch.rows):
            sketch.rows[rows].request = request
            sketch.rows[rows].penalty = _fill_costs(problem, walk, search, request, sketch.costs[rows])
            rows += 1
    return rows


@inlined
def _fill_costs(problem: Problem, walk: Walk, search: ChainSearch, request: int, costs: Floats) -> float:
    """What the request costs on each node, infinite out of its reach. Returns the least with an activation."""
    wanted, budget = problem.requests[request], problem.requests[request].max_delay
    fares_in = distances_to(problem, search.fares, wanted.source)
    fares_out = distances_to(problem, search.fares, wanted.target)
    for node in range(len(costs)):
        costs[node] = wanted.rate * fares_in[node] + wanted.final_rate * fares_out[node]
    for function in chain_of(problem, request):
        budget -= 0.0 if function.group_size else problem.vnfs[function.vnf].delay
        usage, rate = walk.base.usage[function.vnf], function.rate
        for node in range(len(costs)):
            costs[node] += rate * usage[node]
    delays_in = distances_to(problem, search.delays, wanted.source)
    delays_out = distances_to(problem, search.delays, wanted.target)
    alone = np.inf
    for node in range(len(costs)):
        if delays_in[node] + delays_out[node] > budget or problem.cpu[node] == 0:
            costs[node] = np.inf
        alone = min(alone, costs[node] + walk.base.activation[node])
    return alone


@routine
def _assign(walk: Walk, rows: int) -> int:
    """Finds each row's best and second best open node. Returns a random row that can reach none, or NONE."""
    sketch = walk.sketch
    for row in sketch.rows[:rows]:
        row.node, row.least, row.second = NONE, np.inf, np.inf
    for node in range(len(sketch.is_open)):
        for index in range(rows if sketch.is_open[node] else 0):
            row, cost = sketch.rows[index], sketch.costs[index, node]
            row.second = min(row.second, max(row.least, cost))
            if cost < row.least:
                row.node, row.least = node, cost
    stranded, seen = NONE, 0
    for index in range(rows):
        if sketch.rows[index].node == NONE:
            seen += 1
            stranded = index if uniform(walk.dice) * seen < 1 else stranded
    return stranded


@routine
def _open_best(problem: Problem, walk: Walk, rows: int, barred: int, needy_row: int) -> int:
    """Opens the node that saves most, give or take some noise; one within reach of `needy_row`, if that is given."""
    sketch, dice, gains = walk.sketch, walk.dice, walk.sketch.gains
    if needy_row == NONE:
        _assign(walk, rows)
    gains[:] = 0.0
    for row in range(rows):
        present, costs = min(sketch.rows[row].least, sketch.rows[row].penalty), sketch.costs[row]
        for node in range(len(gains)):
            gains[node] += max(present - costs[node], 0.0)
    noise, trust = walk.settings[0].unit * 20 * uniform(dice) ** 3, uniform(dice) < 0.5
    best, most = NONE, -np.inf
    for node in range(len(gains)):
        helps = needy_row == NONE or sketch.costs[needy_row, node] < np.inf
        if problem.cpu[node] > 0 and not sketch.is_open[node] and node != barred and helps:
            worth = gains[node] - walk.base.activation[node] * (1 - trust * np.sqrt(walk.favour[node]))
            worth -= noise * np.log(exponential(dice))
            if worth > most:
                best, most = node, worth
    if best != NONE:
        sketch.is_open[best] = True
    return best


@inlined
def _cover(problem: Problem, walk: Walk, rows: int, swaps: int) -> bool:
    """Swaps nodes until every row can reach one. A row weighs more each time it is stranded, which ends cycling."""
    sketch, closed = walk.sketch, NONE
    for _ in range(swaps):
        stranded = _assign(walk, rows)
        if stranded == NONE:
            return True
        opened = _open_best(problem, walk, rows, closed, stranded)
        sketch.rows[stranded].penalty += abs(sketch.rows[stranded].penalty) / 2
        if opened == NONE:
            continue
        _assign(walk, rows)
        losses = sketch.gains
        losses[:] = 0.0
        for row in sketch.rows[:rows]:
            if row.node != NONE:
                losses[row.node] += min(row.second, row.penalty) - min(row.least, row.penalty)
        closed, least = opened, np.inf
        for node in range(len(losses)):
            loss = losses[node] - walk.base.activation[node]
            if sketch.is_open[node] and node != opened and losses[node] > 0 and loss < least:
                closed, least = node, loss
        sketch.is_open[closed] = False
    return _assign(walk, rows) == NONE
