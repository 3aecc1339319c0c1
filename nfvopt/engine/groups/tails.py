"""The delays and prices that each subset of a group can have as a branch, between given copy and merge nodes.

A slower branch can be the better one, since it has less skew. A tail is therefore dropped only for one that is
no slower and whose price, less the skew that it saves, is no higher.
"""

import numpy as np

from nfvopt.engine.compiled import Records, Row, inlined, pasted
from nfvopt.engine.distances import distances_to
from nfvopt.engine.groups.scratch import GroupSearch
from nfvopt.engine.groups.steps import passes
from nfvopt.engine.groups.trail import activation_due
from nfvopt.engine.groups.ways import find_ways, measure_to
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff

WIDE = 6  # functions in a group, above which the first passes try only some splits


@pasted
def list_tails(problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, step: Row) -> bool:
    """Fills the tables of the step's group with all that can pass. Returns False if nothing can."""
    task, stage, tables, estimates = search.outcome[0], search.stages[step.stage], search.tables, search.estimates
    subsets, delays, fares = tables.subsets[step.stage], search.ways.delays.rows, search.ways.fares.rows
    measure_to(problem, search.ways, stage.merge)
    others = (stage.fewest - 1) * (task.per_ms * task.branch_delay + stage.volume * fares[stage.merge, stage.copy])
    base = step.value + stage.after + stage.least_price + others  # all but one branch's links and the group's pace
    least_pace, least_bound = _list_near_hosts(problem, ledger, tariff, search, step, base)
    if least_pace == np.inf:
        return False
    threshold, task.threshold = task.threshold, min(task.threshold, least_bound + task.window)
    end = search.stages[stage.earlier_group].end_tail if stage.earlier_group != NONE else 0
    empty, root = subsets[0], tables.tails[end]
    root.delay, root.price, root.node = 0.0, 0.0, stage.merge
    empty.first, empty.first_whole, empty.size, empty.least_price = end, end + 1, 0, 0.0
    end += 1
    narrow = stage.most == 1 or (task.narrow and stage.size > WIDE)
    for member in range(stage.size - 1, -1, -1):
        position, tables.leading[member] = stage.first + member, NONE
        for later in range(0, 1 << stage.size, 2 << member):
            index = later | 1 << member
            subset, after = subsets[index], subsets[later]
            subset.size, subset.least_price = after.size + 1, after.least_price + estimates.least_price[position]
            subset.first = subset.first_whole = subset.end = end
            if subset.size > stage.size - stage.fewest + 1 or after.first == after.first_whole:
                continue
            if narrow and index & (index + (1 << member)):
                continue
            # Tails begin on each host of the first function; one more round leads those back to the copy node.
            for turn in range(tables.near_count[position] + 1):
                node, own_delay, own_price = stage.copy, 0.0, 0.0
                if turn < tables.near_count[position]:
                    node = tables.near[position, turn]
                    own_delay, own_price = estimates.processing[position], estimates.price[position, node]
                    lead_delay, lead_price = delays[node, stage.copy], stage.volume * fares[node, stage.copy]
                else:
                    after, subset.first_whole, lead_delay, lead_price = subset, end, 0.0, 0.0
                start, floor = end, base - subset.least_price + lead_price
                for tail in tables.tails[after.first : after.first_whole]:
                    slot = find_ways(problem, ledger, tariff.channel, search.paths, search.ways, task, node, tail.node)
                    task.work += 1
                    for rank in range(search.ways.slots[slot].ways):
                        way = search.ways.ways[slot, rank]
                        delay = task.timing * (own_delay + way.delay) + tail.delay
                        price = own_price + stage.volume * way.fare + tail.price
                        if lead_delay + delay > stage.allowance:
                            break
                        pace = max(least_pace, lead_delay + delay)
                        if way.room >= stage.rate and passes(task, floor + price + task.per_ms * pace):
                            end = _add_tail(tables.tails, task, start, end, node, index, delay, price)
                if task.work > task.budget:
                    task.threshold = threshold
                    return False
            subset.end = end
            if subset.first_whole < end:
                subset.next, tables.leading[member] = tables.leading[member], index
    stage.end_tail, task.threshold = end, threshold
    return True


@pasted
def _list_near_hosts(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, step: Row, base: float
) -> tuple[float, float]:
    """Returns bounds on the slowest branch's delay and on the value, both infinite if a function has no host."""
    task, stage, tables, estimates = search.outcome[0], search.stages[step.stage], search.tables, search.estimates
    delays, fares, least_pace = search.ways.delays.rows, search.ways.fares.rows, 0.0
    least_bound = -np.inf
    from_copy = distances_to(problem, search.delays, stage.copy)
    for position in range(stage.first, stage.first + stage.size):
        count, fastest, best = 0, np.inf, np.inf
        task.work += estimates.host_count[position] // 4
        for host in estimates.hosts[position, : estimates.host_count[position]]:
            onward = estimates.processing[position] + delays[stage.merge, host]
            bound = base + estimates.price[position, host] - estimates.least_price[position]
            bound += activation_due(ledger.replica_count, tariff.activation, search.trail.hops, task, step, host)
            bound += stage.volume * fares[stage.merge, host]
            # The first test spares measuring the ways to most hosts.
            delay = from_copy[host] + onward
            if delay <= stage.allowance and passes(task, bound + task.per_ms * delay):
                measure_to(problem, search.ways, host)
                delay = delays[host, stage.copy] + onward
                bound += task.per_ms * delay + stage.volume * fares[host, stage.copy]
                if delay <= stage.allowance and passes(task, bound):
                    tables.near[position, count] = host
                    count, fastest, best = count + 1, min(fastest, delay), min(best, bound)
        if count == 0:
            return np.inf, np.inf
        tables.near_count[position] = count
        least_pace, least_bound = max(least_pace, fastest), max(least_bound, best)
    return least_pace, least_bound


@inlined
def _add_tail(
    tails: Records, task: Row, start: int, end: int, node: int, subset: int, delay: float, price: float
) -> int:
    """Compares it with `tails[start:end]`, which begin where it does. Returns the new end."""
    worth, index = price - task.per_skew * delay, start
    noise = 1e-14 * delay  # one walk, summed in two orders
    task.work += (end - start) // 8
    while index < end:
        other = tails[index]
        other_worth = other.price - task.per_skew * other.delay
        if other.delay <= delay + noise and other_worth <= worth + task.per_skew * noise:
            return end
        if delay <= other.delay and worth <= other_worth:
            end -= 1
            tails[index] = tails[end]
        else:
            index += 1
    if end >= len(tails) - 64:  # later groups need a row each
        task.lossy = True
        return end
    tail = tails[end]
    tail.delay, tail.price, tail.node, tail.subset = delay, price, node, subset
    return end + 1


@inlined
def best_tail(tails: Records, task: Row, first: int, end: int, node: int, longest: float) -> float:
    """The least price, less the skew saved, of those that begin on `node` and take at most `longest` ms."""
    best = np.inf
    for index in range(first, end):
        tail = tails[index]
        if tail.node == node and tail.delay <= longest:
            best = min(best, tail.price - task.per_skew * tail.delay)
    return best
