"""One pass of the search: depth first through all that passes the threshold, the best bound first."""

import numpy as np

from nfvopt.engine.compiled import Floats, Records, inlined, routine
from nfvopt.engine.groups.hops import add_hops, add_merges
from nfvopt.engine.groups.routes import add_links
from nfvopt.engine.groups.scratch import (
    AT_BRANCH,
    AT_MERGE,
    AT_PACE,
    AT_STAGE,
    DELAY,
    LEAVING,
    ON_ROUTE,
    VALUE,
    GroupSearch,
    Row,
    add_step,
    passes,
)
from nfvopt.engine.groups.splits import add_branches, add_paces, list_splits, set_pace
from nfvopt.engine.groups.tails import list_tails
from nfvopt.engine.groups.trail import back_up, cross, keep_plan
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.paths import paths_between
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff


@routine
def descend(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, source: int, work_limit: int
) -> bool:
    """Keeps each better plan that it finds, and from then on stops at `work_limit`. Returns whether it finished."""
    task, steps, step, tables = search.outcome[0], search.steps, search.steps[-1], search.tables
    for index in range(task.stages + 1):
        for visit in search.visits[index]:
            visit.value = visit.delay = np.inf
    step.value = step.delay = step.credit = step.tie = 0.0
    step.stage = step.hops = step.crossings = step.siblings = task.steps = 0
    step.node, step.prepaid, task.cut, task.lossy = source, NONE, np.inf, False
    add_step(steps, task, AT_STAGE, -np.inf)
    while task.steps and task.work <= task.budget:
        if not _take_best(steps, task):
            continue
        if step.kind == LEAVING:
            visit = search.visits[step.stage, step.node]
            if (task.rough or task.conflicts == step.replica) and step.value < visit.value:
                visit.value, visit.delay = step.value, step.delay
            continue
        back_up(problem.arcs, search.trail, task, step.crossings)
        if step.origin != NONE and not _make_hop(problem, ledger, search, step):
            continue
        step.siblings = task.steps
        if step.kind == ON_ROUTE or step.stage > task.stages:
            if problem.latency or add_links(
                problem, ledger, tariff.channel, search.ways, search.trail, search.stages, steps, task
            ):
                keep_plan(search.trail, search.stages, search.plan, task, step)
                task.budget = min(task.budget, work_limit)
            continue
        stage = search.stages[step.stage]
        if step.kind == AT_STAGE:
            activation = 0.0 if ledger.replica_count[step.node] else task.lifetime * tariff.activation[step.node]
            if _is_dominated(search.visits, search.stages, task, step, activation):
                continue
            add_step(steps, task, LEAVING, -np.inf).replica = task.conflicts
            step.siblings = task.steps
        if step.kind == AT_STAGE and stage.size:
            add_merges(problem, ledger, tariff, search)
        elif step.kind == AT_MERGE:
            _enter_group(search.estimates.rest, stage, task, step)
            if list_tails(problem, ledger, tariff, search, step) and list_splits(
                tables, search.stages, task, step.stage
            ):
                add_paces(tables, stage, steps, task)
        elif step.kind == AT_PACE or step.kind == AT_BRANCH:
            if step.kind == AT_PACE:
                set_pace(tables, stage, task, step)
            add_branches(tables, stage, steps, task)
        else:
            add_hops(problem, ledger, tariff, search)
    back_up(problem.arcs, search.trail, task, 0)
    return bool(task.work <= task.budget)


@inlined
def _take_best(steps: Records, task: Row) -> bool:
    """Makes the best of the topmost siblings the current step, or drops them all if it does not pass."""
    first = best = steps[task.steps - 1].siblings
    for index in range(first + 1, task.steps):
        if (steps[index].bound, steps[index].tie) < (steps[best].bound, steps[best].tie):
            best = index
    task.work += 1 + (task.steps - first) // 16
    if not passes(task, steps[best].bound):
        task.steps = first
        return False
    task.steps -= 1
    steps[len(steps) - 1] = steps[best]
    steps[best] = steps[task.steps]
    return True


@inlined
def _make_hop(problem: Problem, ledger: Ledger, search: GroupSearch, step: Row) -> bool:
    """Returns False if the request's own traffic leaves the hop's path no room."""
    task, trail, rate = search.outcome[0], search.trail, search.stages[step.hop_stage].rate
    hop = trail.hops[step.hops]
    hop.origin, hop.end, hop.stage, hop.position = step.origin, step.end, step.hop_stage, step.position
    hop.replica, hop.started = step.replica, step.started
    hop.processing = search.estimates.processing[step.position] if step.position != NONE else 0.0
    if problem.latency and step.origin != step.end:
        path = paths_between(problem, search.paths, step.origin, step.end)[step.way]
        for arc in search.paths.arcs[path.start : path.start + path.length]:
            channel = problem.arcs[arc].channel
            if trail.traffic[channel] + rate > free_bandwidth(problem, ledger, channel):
                task.conflicts += 1
                return False
            cross(problem.arcs, trail, task, arc, step.hops, rate)
    step.hops, step.crossings = step.hops + 1, task.crossings
    return True


@inlined
def _is_dominated(visits: Records, stages: Records, task: Row, step: Row, activation: float) -> bool:
    """Whether a better partial plan was here before, and its own use stood in the way of nothing that followed."""
    visit, credit = visits[step.stage, step.node], 0.0
    if step.stage and step.stage < task.stages and not task.rough:
        both_host_here = stages[step.stage - 1].size == 0 or stages[step.stage].size == 0
        credit = step.credit - (activation if both_host_here else 0.0)
    in_time = visit.delay <= step.delay * (1 + 1e-14) or task.max_delay == np.inf
    return bool(in_time and visit.value + credit <= step.value + 1e-14 * abs(step.value))


@inlined
def _enter_group(rest: Floats, stage: Row, task: Row, step: Row) -> None:
    stage.copy, stage.merge, stage.after = step.node, step.end, rest[VALUE, step.stage + 1, step.end]
    overhead = (stage.fewest - 1) * task.branch_delay
    stage.allowance = task.max_delay - step.delay - overhead - rest[DELAY, step.stage + 1, step.end]
