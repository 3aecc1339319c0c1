"""The choices that move a plan on: a group's merge node, and each hop with its host, path and replica."""

import numpy as np

from nfvopt.engine.compiled import Floats, Row, inlined, pasted, routine
from nfvopt.engine.distances import distances_to
from nfvopt.engine.groups.scratch import DELAY, VALUE, GroupSearch, Tables
from nfvopt.engine.groups.splits import NOISE
from nfvopt.engine.groups.steps import AT_BRANCH, AT_MERGE, AT_STAGE, IN_BRANCH, add_step, passes
from nfvopt.engine.groups.tails import best_tail
from nfvopt.engine.groups.trail import activation_due, list_replicas
from nfvopt.engine.groups.ways import find_ways
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff


@routine
def add_merges(problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch) -> None:
    """A function that follows the group runs on the merge node, whose activation is therefore paid at once."""
    task, step, rest = search.outcome[0], search.steps[-1], search.estimates.rest
    stage, following = search.stages[step.stage], step.stage + 1
    hosts_next = following < task.stages and search.stages[following].size == 0
    from_copy = distances_to(problem, search.delays, step.node)
    task.work += len(from_copy) // 8
    can_leave = _fits_branches(problem, ledger, stage, step.node, False)
    for node in range(len(from_copy)):
        inside = (stage.fewest - 1) * task.branch_delay + from_copy[node]
        delay, due = step.delay + inside + rest[DELAY, following, node], 0.0
        if delay <= task.max_delay and delay < np.inf:
            if node != step.node and not (can_leave and _fits_branches(problem, ledger, stage, node, True)):
                continue
            if hosts_next:
                due = activation_due(ledger.replica_count, tariff.activation, search.trail.hops, task, step, node)
            bound = step.value + due + stage.least_price + task.per_ms * inside + rest[VALUE, following, node]
            if passes(task, bound):
                child = add_step(search.steps, task, AT_MERGE, bound)
                child.tie, child.end, child.value, child.credit = delay, node, step.value + due, step.credit + due
                child.prepaid = node if hosts_next else NONE


@inlined
def _fits_branches(problem: Problem, ledger: Ledger, stage: Row, node: int, inward: bool) -> bool:
    """Whether the node's links have room for every branch."""
    branches = 0.0
    for arc in problem.arcs[problem.first_arc[node] : problem.first_arc[node + 1]]:
        channel = problem.arcs[arc.reverse].channel if inward else arc.channel
        branches += np.floor(free_bandwidth(problem, ledger, channel) / stage.rate)
    return bool(branches >= stage.fewest)


@pasted
def add_hops(problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch) -> None:
    """Pushes the hops to the next function, or else to the merge node or the target."""
    task, step, estimates, tables = search.outcome[0], search.steps[-1], search.estimates, search.tables
    stage, in_branch, position = search.stages[step.stage], step.kind == IN_BRANCH, NONE
    from_here = distances_to(problem, search.delays, step.node)
    hosts, count, only = estimates.hosts[stage.first], estimates.host_count[stage.first], NONE
    if not in_branch:
        position = stage.first if step.stage < task.stages else NONE
        only = step.node if step.stage and search.stages[step.stage - 1].size else NONE
    elif step.subset:
        position = stage.first
        while not step.subset >> (position - stage.first) & 1:
            position += 1
        hosts, count = tables.near[position], tables.near_count[position]
    else:
        only = stage.merge
    for turn in range(count if only == NONE else 1):
        end = hosts[turn] if only == NONE else only
        task.work += 1
        if not in_branch and not passes(task, _stage_bound(estimates.rest, task, step, end, from_here[end])):
            continue
        slot = find_ways(problem, ledger, tariff.channel, search.paths, search.ways, task, step.node, end)
        options = NONE if position != NONE else 1
        for rank in range(search.ways.slots[slot].ways):
            way = search.ways.ways[slot, rank]
            if way.room < stage.rate:
                continue
            if in_branch:
                bound = _branch_bound(tables, stage, task, step, end, way.delay) + stage.volume * way.fare
            else:
                bound = _stage_bound(estimates.rest, task, step, end, way.delay) + stage.volume * way.fare
            if not passes(task, bound):
                continue
            if options == NONE:
                options = list_replicas(problem, ledger, tariff, search.trail, task, step, position, end)
            for option in search.trail.options[:options]:
                price, least, delay = 0.0, 0.0, way.delay
                if position != NONE:
                    vnf = problem.functions[task.first_function + position].vnf
                    price, least = option.extra + stage.volume * tariff.usage[vnf, end], estimates.price[position, end]
                    delay += estimates.processing[position]
                if not passes(task, bound + price - least):
                    continue
                child = add_step(search.steps, task, step.kind, bound + price - least)
                child.origin, child.end, child.node, child.way = step.node, end, end, rank
                child.position, child.hop_stage, child.started = position, step.stage, False
                child.value += stage.volume * way.fare + price
                if position != NONE:
                    child.replica, child.started = option.replica, option.started
                    child.credit += option.credit
                _advance(tables.splits[step.split if in_branch else 0], stage, task, child, delay)
                if not in_branch:
                    child.tie = step.delay + way.delay + estimates.rest[DELAY, step.stage, end]


@inlined
def _stage_bound(rest: Floats, task: Row, step: Row, end: int, delay: float) -> float:
    """After a hop of `delay` ms to `end` outside a group, its fare aside."""
    if step.delay + delay + rest[DELAY, step.stage, end] > task.max_delay:
        return np.inf
    return float(step.value + task.per_ms * delay + rest[VALUE, step.stage, end])


@inlined
def _branch_bound(tables: Tables, stage: Row, task: Row, step: Row, end: int, delay: float) -> float:
    """The same within a branch."""
    subset = tables.subsets[step.stage, step.subset]
    tail = best_tail(
        tables.tails, task, subset.first, subset.first_whole, end, stage.slowest_pace - step.length - delay
    )
    return float(step.value - task.per_skew * delay + tail + tables.splits[step.split].rest + stage.after)


@inlined
def _advance(split: Row, stage: Row, task: Row, child: Row, delay: float) -> None:
    """Adds a hop's delay, and ends the branch or the stage where the hop does."""
    if child.kind == AT_STAGE:
        child.value += task.per_ms * delay
        child.delay += delay
        child.stage += 1
        return
    child.value -= task.per_skew * delay
    child.length += delay
    child.tie = child.length
    if child.subset:
        child.subset &= child.subset - 1
        return
    child.kind, child.slowest = AT_BRANCH, max(child.slowest, child.length)
    if split.left == 0:
        overhead = (split.made - 1) * task.branch_delay
        child.value += (task.per_ms + task.per_skew * split.made) * (
            child.slowest - stage.pace
        ) + task.per_ms * overhead
        child.delay += child.slowest + overhead
        child.kind, child.stage, child.bound = AT_STAGE, child.stage + 1, child.value + stage.after
        # A faster group belongs to another pace.
        late = child.slowest + (split.made - stage.fewest) * task.branch_delay > stage.allowance
        if late or child.slowest < stage.pace * (1 - NOISE):
            task.steps -= 1
