"""A plan as a column: its cost and its coefficients, each under the number of a row or the key of a tie."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Floats, Records, inlined, kernel, record
from nfvopt.engine.latency import plan_latency
from nfvopt.engine.plan import CROSS, NONE, RUN
from nfvopt.engine.pricing import Quotes
from nfvopt.engine.problem import SLACK, Problem, Tariff
from nfvopt.solvers.columns.layout import Layout, RowMap

COEFFICIENT = record(column="i8", key="i8", value="f8")


class Columns(NamedTuple):
    costs: Floats
    entries: Records  # by column


def columns_of(layout: Layout, quotes: Quotes) -> Columns:
    """Every row of `quotes` must have a plan."""
    costs = np.empty(len(quotes.rows))
    entries = np.empty(len(costs) + 4 * int(quotes.rows["length"].sum()), COEFFICIENT)
    count = _describe(layout.problem, layout.prices, layout.rows, quotes, not layout.counting, costs, entries)
    return Columns(costs, entries[:count])


@kernel
def _describe(
    problem: Problem, prices: Tariff, rows: RowMap, quotes: Quotes, valued: bool, costs: Floats, entries: Records
) -> int:
    count, (kinds, nodes) = 0, problem.hostable.shape
    for column, quote in enumerate(quotes.rows):
        plan, request = quotes.moves[quote.start : quote.start + quote.length], quote.request
        cost = plan_latency(problem, request, plan) if valued and problem.latency else 0.0
        cost -= problem.requests[request].revenue if valued and problem.profit else 0.0
        count = _add(entries, count, column, rows.request[request], 1.0)
        for position, move in enumerate(plan):
            if move.kind == CROSS:
                channel = problem.arcs[move.place].channel
                cost += move.rate * prices.channel[channel]
                share = move.rate / (problem.bandwidth[channel] * SLACK)
                count = _add(entries, count, column, rows.channel[channel], share)
            elif move.kind == RUN:
                node, function = move.place, problem.functions[move.function]
                vnf, first_on_node, first_in_replica = function.vnf, True, True
                for other in plan[:position]:
                    if other.kind == RUN and other.place == node:
                        first_on_node = False
                        first_in_replica &= (
                            problem.functions[other.function].vnf != vnf or other.replica != move.replica
                        )
                cost += move.rate * prices.usage[vnf, node]
                tie = rows.first_key + request * (kinds + 1) * nodes + node
                if first_on_node and not rows.awake[node]:
                    count = _add(entries, count, column, tie, 1.0)
                if problem.vnfs[vnf].dedicated:
                    cost += prices.deploy[vnf, node]
                    count = _add(entries, count, column, rows.cpu[node], function.cpu / (problem.cpu[node] * SLACK))
                    continue
                starts = first_in_replica and move.replica >= rows.running[vnf, node]
                if starts:
                    count = _add(entries, count, column, tie + (vnf + 1) * nodes, 1.0)
                    count = _add(entries, count, column, rows.needed[vnf, node], -1.0)
                if starts or problem.sharing:
                    share = move.rate / (problem.vnfs[vnf].capacity * SLACK) if problem.sharing else 1.0
                    count = _add(entries, count, column, rows.load[vnf, node], share)
        costs[column] = cost
    return count


@inlined
def _add(entries: Records, count: int, column: int, key: int, value: float) -> int:
    if key == NONE:
        return count
    for index in range(count - 1, -1, -1):
        if entries[index].column != column:
            break
        if entries[index].key == key:
            entries[index].value += value
            return count
    entries[count].column, entries[count].key, entries[count].value = column, key, value
    return count + 1
