"""A sketch of the problem in which each request runs whole on one node and no link fills up.

It is a facility-location problem, where a set of nodes is judged a thousand times faster than by placing requests.
"""

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch
from nfvopt.engine.chance import below, exponential, uniform
from nfvopt.engine.compiled import Floats, inlined, routine
from nfvopt.engine.distances import distances_to
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.lns.walk import Walk
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, chain_of


@inlined
def price_nodes(problem: Problem, ledger: Ledger, walk: Walk) -> float:
    """Opens the active nodes in the sketch, and prices all. Returns about the least CPU that would do."""
    sketch, used, owned, paid = walk.sketch, 0.0, 1e-300, 0.0
    for node in range(len(problem.cpu)):
        sketch.is_open[node] = ledger.replica_count[node] > 0
        if sketch.is_open[node]:
            used, owned = used + ledger.cpu_used[node], owned + problem.cpu[node]
            paid += walk.base.activation[node]
    # The fuller the nodes, the more a large one is worth.
    per_cpu, trust = 2.5 * uniform(walk.dice) * (used / owned) ** 2 * paid / owned, 0.5 * (uniform(walk.dice) < 0.5)
    for node in range(len(problem.cpu)):
        advised = walk.base.activation[node] * (1 - trust * np.sqrt(walk.favour[node]))
        sketch.prices[node] = advised - per_cpu * problem.cpu[node]
    return 0.95 * used


@routine
def draw_sketch(problem: Problem, ledger: Ledger, walk: Walk, search: ChainSearch, centre: int) -> int:
    """Gives a row to each served request, or under `profit` to each; in a large batch, to some that can reach `centre`.

    A row's penalty is what it costs if no open node takes it. Returns how many rows there are.
    """
    sketch, total, rows = walk.sketch, len(walk.servable), 0
    delays, start = distances_to(problem, search.delays, centre), below(walk.dice, total)
    for index in range(total):
        request = walk.servable[(start + index) % total]
        wanted = problem.requests[request]
        near = total <= len(sketch.rows) or delays[wanted.source] + delays[wanted.target] <= wanted.max_delay
        counts = wanted.functions > 0 and (problem.profit or ledger.bookings[request].served)
        if near and counts and rows < len(sketch.rows):
            sketch.rows[rows].request = request
            alone = _fill_costs(problem, walk, search, request, sketch.costs[rows])
            sketch.rows[rows].penalty = min(alone, wanted.revenue) if problem.profit else alone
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
        usage, deploy, rate = walk.base.usage[function.vnf], walk.base.deploy[function.vnf], function.rate
        share = rate / problem.vnfs[function.vnf].capacity
        for node in range(len(costs)):
            costs[node] += rate * usage[node] + share * deploy[node]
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
    walk.settings[0].work += 1 + rows // 200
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
def open_best(problem: Problem, walk: Walk, rows: int, barred: int, needy_row: int) -> int:
    """Opens the node that saves most, give or take some noise; one within reach of `needy_row`, if that is given."""
    sketch, dice, gains = walk.sketch, walk.dice, walk.sketch.gains
    if needy_row == NONE:
        _assign(walk, rows)
    gains[:] = 0.0
    for row in range(rows):
        present, costs = min(sketch.rows[row].least, sketch.rows[row].penalty), sketch.costs[row]
        for node in range(len(gains)):
            gains[node] += max(present - costs[node], 0.0)
    noise = walk.settings[0].unit * 20 * uniform(dice) ** 3
    best, most = NONE, -np.inf
    for node in range(len(gains)):
        helps = needy_row == NONE or sketch.costs[needy_row, node] < np.inf
        if problem.cpu[node] > 0 and not sketch.is_open[node] and node != barred and helps:
            worth = gains[node] - sketch.prices[node] - noise * np.log(exponential(dice))
            if worth > most:
                best, most = node, worth
    if best != NONE:
        sketch.is_open[best] = True
    return best


@inlined
def cover(problem: Problem, walk: Walk, rows: int, needed: float, swaps: int) -> bool:
    """Swaps nodes until they have the `needed` CPU and every row can reach one. Returns whether that came about."""
    sketch, closed = walk.sketch, NONE
    for swap in range(swaps + 1):
        stranded, cpu = _assign(walk, rows), 0.0
        for node in range(len(problem.cpu)):
            cpu += problem.cpu[node] * sketch.is_open[node]
        if problem.profit or (stranded == NONE and cpu >= needed):
            return True
        if swap == swaps:
            break
        opened = open_best(problem, walk, rows, closed, stranded)
        if stranded != NONE:  # it weighs more each time, which ends cycling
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
            loss = losses[node] - sketch.prices[node]
            if sketch.is_open[node] and node != opened and losses[node] > 0 and loss < least:
                closed, least = node, loss
        sketch.is_open[closed] = False
    return False


@inlined
def sketched_change(problem: Problem, ledger: Ledger, walk: Walk, rows: int) -> float:
    """What the open nodes cost in the sketch, less what the active ones do."""
    sketch, change = walk.sketch, 0.0
    for row in sketch.rows[:rows]:
        change, row.second = change + min(row.least, row.penalty), row.penalty
    for node in range(len(problem.cpu)):
        active = ledger.replica_count[node] > 0
        change += walk.base.activation[node] * (1.0 * sketch.is_open[node] - active)
        for row in range(rows if active else 0):
            sketch.rows[row].second = min(sketch.rows[row].second, sketch.costs[row, node])
    for row in sketch.rows[:rows]:
        change -= row.second
    return change
