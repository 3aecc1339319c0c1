"""One pass of the search: depth first through all that passes the threshold, the best bound first."""

import numpy as np

from nfvopt.engine.compiled import Floats, Records, Row, inlined, pasted
from nfvopt.engine.groups.hops import add_hops, add_merges
from nfvopt.engine.groups.routes import add_links
from nfvopt.engine.groups.scratch import DELAY, VALUE, GroupSearch
from nfvopt.engine.groups.splits import add_branches, add_paces, list_splits, set_pace
from nfvopt.engine.groups.steps import AT_BRANCH, AT_MERGE, AT_PACE, AT_STAGE, LEAVING, ON_ROUTE, add_step, passes
from nfvopt.engine.groups.tails import list_tails
from nfvopt.engine.groups.trail import back_up, blame, cross, keep_plan
from nfvopt.engine.groups.visits import arrive, leave
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.paths import paths_between
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff


@pasted
def descend(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, source: int, work_limit: int
) -> bool:
    """Keeps each better plan that it finds, and from then on stops at `work_limit`. Returns whether it finished."""
    task, steps, step, tables = search.outcome[0], search.steps, search.steps[-1], search.tables
    search.visits.latest[:] = NONE
    task.points, task.visits, task.uses = (task.stages + 1) * len(problem.cpu), 0, 0
    step.value = step.delay = step.credit = step.tie = 0.0
    step.stage = step.hops = step.crossings = step.siblings = task.steps = 0
    step.node, step.prepaid, task.cut, task.lossy = source, NONE, np.inf, False
    add_step(steps, task, AT_STAGE, -np.inf)
    while task.steps and task.work <= task.budget:
        if not _take_best(steps, task):
            continue
        back_up(problem.arcs, search.trail, task, step.crossings)
        if step.kind == LEAVING:
            leave(problem.arcs, search.visits, search.trail, task, step)
            continue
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
        if step.kind == AT_STAGE or step.kind == AT_BRANCH:
            activation = 0.0 if ledger.replica_count[step.node] else task.lifetime * tariff.activation[step.node]
            if not arrive(search.visits, search.trail, search.stages, steps, task, activation):
                continue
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


@pasted
def _make_hop(problem: Problem, ledger: Ledger, search: GroupSearch, step: Row) -> bool:
    """Returns False if the request's own traffic leaves the hop's path no room."""
    task, trail, rate = search.outcome[0], search.trail, search.stages[step.hop_stage].rate
    hop = trail.hops[step.hops]
    hop.origin, hop.end, hop.stage, hop.position = step.origin, step.end, step.hop_stage, step.position
    hop.replica, hop.started = step.replica, step.started
    hop.cpu = problem.functions[task.first_function + step.position].cpu if step.started else 0.0
    hop.processing = search.estimates.processing[step.position] if step.position != NONE else 0.0
    if problem.latency and step.origin != step.end:
        path = paths_between(problem, search.paths, step.origin, step.end)[step.way]
        for arc in search.paths.arcs[path.start : path.start + path.length]:
            channel = problem.arcs[arc].channel
            if trail.traffic[channel] + rate > free_bandwidth(problem, ledger, channel):
                blame(trail, task, len(problem.cpu) + channel)
                return False
            cross(problem.arcs, trail, task, arc, step.hops, rate)
    step.hops, step.crossings = step.hops + 1, task.crossings
    return True


@inlined
def _enter_group(rest: Floats, stage: Row, task: Row, step: Row) -> None:
    stage.copy, stage.merge, stage.after = step.node, step.end, rest[VALUE, step.stage + 1, step.end]
    overhead = (stage.fewest - 1) * task.branch_delay
    stage.allowance = task.max_delay - step.delay - overhead - rest[DELAY, step.stage + 1, step.end]
