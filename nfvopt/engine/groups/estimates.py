"""The request's stages, where its functions can run, and lower bounds on the rest of its chain."""

import numpy as np

from nfvopt.engine.compiled import Floats, Records, Row, routine
from nfvopt.engine.distances import Distances, distances_to
from nfvopt.engine.groups.scratch import DELAY, VALUE, Estimates, Ways
from nfvopt.engine.groups.ways import measure_to
from nfvopt.engine.ledger import Ledger, can_start, tightest_replica
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff, start_price


@routine
def list_stages(functions: Records, wanted: Row, stages: Records, task: Row) -> None:
    position, count, earlier_group = 0, 0, NONE
    while True:
        stage = stages[count]
        stage.first, stage.size, stage.rate, stage.earlier_group = position, 0, wanted.final_rate, earlier_group
        if position < wanted.functions:
            function = functions[wanted.first_function + position]
            stage.size, stage.rate = function.group_size, function.rate
            stage.fewest, stage.most = max(function.branches, 1), function.branches or function.group_size
        stage.volume = stage.rate * wanted.lifetime
        if position == wanted.functions:
            break
        earlier_group = count if stage.size else earlier_group
        position += max(stage.size, 1)
        count += 1
    task.stages = count


@routine
def price_hosts(
    problem: Problem, ledger: Ledger, tariff: Tariff, delays: Distances, estimates: Estimates, wanted: Row
) -> None:
    """Prices hold whatever the request has done before: that may have started a replica to share."""
    from_source = distances_to(problem, delays, wanted.source)
    to_target = distances_to(problem, delays, wanted.target)
    for position in range(wanted.functions):
        function = problem.functions[wanted.first_function + position]
        vnf, count, least = function.vnf, 0, np.inf
        follows = function.first_use < (function.last_use if function.group_size else position)
        shares = follows and problem.sharing and not problem.vnfs[vnf].dedicated
        for node in range(len(problem.cpu)):
            price = np.inf
            if from_source[node] + to_target[node] <= wanted.max_delay:
                if can_start(problem, ledger, wanted.first_function + position, node) and (
                    ledger.replica_count[node] or tariff.activation[node] < np.inf
                ):
                    price = start_price(tariff, vnf, node, wanted.lifetime)
                if price > 0 and (
                    (shares and price < np.inf) or tightest_replica(problem, ledger, vnf, node, function.rate) != NONE
                ):
                    price = 0.0
                price += function.rate * wanted.lifetime * tariff.usage[vnf, node]
            estimates.price[position, node] = price
            if price < np.inf:
                estimates.hosts[position, count] = node
                count, least = count + 1, min(least, price)
        estimates.host_count[position], estimates.least_price[position] = count, least
        estimates.processing[position] = problem.vnfs[vnf].delay
    estimates.hosts[wanted.functions, 0], estimates.host_count[wanted.functions] = wanted.target, 1


@routine
def estimate(problem: Problem, ways: Ways, estimates: Estimates, stages: Records, task: Row, wanted: Row) -> float:
    """Fills `estimates.rest` backwards, and returns a bound on any plan's value.

    A group needs what each of its functions needs, and what its branches need together.
    """
    bound = np.inf
    nodes, price = len(problem.cpu), estimates.price
    onward, at_host, through = estimates.drafts[0], estimates.drafts[1], estimates.drafts[2]
    for kind in (VALUE, DELAY):
        rest, per_ms, priced = estimates.rest[kind], task.per_ms if kind == VALUE else 1.0, 1.0 * (kind == VALUE)
        for node in range(nodes):
            rest[task.stages, node] = 0.0 if node == wanted.target else np.inf
        for index in range(task.stages - 1, -1, -1):
            stage, row = stages[index], rest[index]
            volume = priced * (stage if stage.size else stages[index + 1]).volume
            if stage.size or not stages[index + 1].size:
                _spread(problem, ways, per_ms, volume, rest[index + 1], onward)
            else:
                for node in range(nodes):
                    onward[node] = rest[index + 1, node]
            if not stage.size:
                for node in range(nodes):
                    own = per_ms * estimates.processing[stage.first] + priced * price[stage.first, node]
                    row[node] = own + onward[node] if own < np.inf else np.inf
                continue
            _spread(problem, ways, per_ms, volume * stage.fewest, rest[index + 1], row)
            stage.least_price, processing, busiest = 0.0, 0.0, np.inf
            for position in range(stage.first, stage.first + stage.size):
                stage.least_price += estimates.least_price[position]
                processing += estimates.processing[position]
            for branches in range(stage.fewest, stage.most + 1):
                busiest = min(busiest, processing / branches + (branches - stage.fewest) * task.branch_delay)
            for node in range(nodes):
                row[node] += per_ms * busiest
            for position in range(stage.first, stage.first + stage.size):
                for node in range(nodes):
                    extra = priced * (price[position, node] - estimates.least_price[position])
                    own = per_ms * estimates.processing[position] + extra
                    at_host[node] = own + onward[node] if own < np.inf else np.inf
                _spread(problem, ways, per_ms, volume, at_host, through)
                for node in range(nodes):
                    row[node] = max(row[node], through[node])
            for node in range(nodes):
                if row[node] < np.inf:
                    row[node] += priced * stage.least_price + per_ms * (stage.fewest - 1) * task.branch_delay
        _spread(problem, ways, per_ms, priced * stages[0].volume, rest[0], onward)
        if kind == VALUE:
            bound = rest[0, wanted.source] if stages[0].size else onward[wanted.source]
    return float(bound) if onward[wanted.source] <= wanted.max_delay else np.inf


@routine
def _spread(problem: Problem, ways: Ways, per_ms: float, volume: float, at_ends: Floats, values: Floats) -> None:
    """Each node's least value of a hop plus `at_ends` there. An end that is best left at once needs no distances."""
    for node in range(len(values)):
        values[node] = np.inf
    while True:
        end, least = NONE, np.inf
        for node in range(len(values)):
            if at_ends[node] < least and at_ends[node] < values[node]:
                end, least = node, at_ends[node]
        if end == NONE:
            return
        measure_to(problem, ways, end)
        for node in range(len(values)):
            value = least + per_ms * ways.delays.rows[end, node] + volume * ways.fares.rows[end, node]
            if value < values[node]:
                values[node] = value
