"""Where a hop may take any path, routes are chosen last, link by link, for hosts that bounds could not rule out."""

import numpy as np

from nfvopt.engine.compiled import Floats, Records, Row, inlined, routine
from nfvopt.engine.groups.scratch import Trail, Ways
from nfvopt.engine.groups.steps import ON_ROUTE, add_step, passes
from nfvopt.engine.groups.trail import blame, cross
from nfvopt.engine.ledger import Ledger, free_bandwidth
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem

_ROUGH_WORK = 2000  # on the routes of one choice of hosts


@routine
def add_links(
    problem: Problem,
    ledger: Ledger,
    prices: Floats,
    ways: Ways,
    trail: Trail,
    stages: Records,
    steps: Records,
    task: Row,
) -> bool:
    """Crosses the step's arc and pushes those that can follow. Returns whether all hops are routed."""
    step, hops, arcs = steps[-1], trail.hops, problem.arcs
    if step.kind != ON_ROUTE:
        blame(trail, task, NONE)  # routes can fall short of their bounds, and so speak for no other plan
        task.route_budget = task.work + _ROUGH_WORK if task.rough else task.budget
        for hop in hops[: step.hops]:
            hop.least = ways.delays.rows[hop.end, hop.origin]
        step.routed = 0
        _begin_hop(hops, task, step)
    elif task.work > task.route_budget:
        return False
    else:
        cross(arcs, trail, task, step.way, step.routed, stages[hops[step.routed].stage].rate)
    while step.node == hops[step.routed].end:
        hops[step.routed].taken = step.length
        step.routed += 1
        if step.routed == step.hops:
            return True
        _begin_hop(hops, task, step)
    hop = hops[step.routed]
    stage, delays, fares = stages[hop.stage], ways.delays.rows[hop.end], ways.fares.rows[hop.end]
    for index in range(problem.first_arc[step.node], problem.first_arc[step.node + 1]):
        arc = arcs[index]
        delay = step.length + arc.delay + delays[arc.head]
        room = free_bandwidth(problem, ledger, arc.channel) - trail.traffic[arc.channel]
        if delay > hop.allowance or delay == np.inf or room < stage.rate or _was_at(arcs, trail, task, step, arc.head):
            continue
        value = step.value + stage.volume * (prices[arc.channel] + fares[arc.head] - fares[step.node])
        if passes(task, value):
            child = add_step(steps, task, ON_ROUTE, value)
            child.value, child.tie, child.length = value, delay, step.length + arc.delay
            child.node, child.way, child.crossings = arc.head, index, task.crossings
    return False


@routine
def _begin_hop(hops: Records, task: Row, step: Row) -> None:
    """The hop may take what the deadline leaves, with the earlier hops as routed and the later at their fastest."""
    own, total = hops[step.routed], 0.0
    branch, slowest, own_branch = 0.0, 0.0, np.inf
    for index in range(step.hops):
        hop = hops[index]
        branch += hop.processing + (hop.taken if index < step.routed else hop.least)
        ends_stage = index + 1 == step.hops or hops[index + 1].stage != hop.stage
        if ends_stage or hop.position == NONE:
            if index >= step.routed and own_branch == np.inf:
                own_branch = branch
            slowest, branch = max(slowest, branch), 0.0
            if ends_stage:
                total, slowest = total + (own_branch if hop.stage == own.stage else slowest), 0.0
            else:
                total += task.branch_delay
    own.allowance = task.max_delay - total + own.least
    step.node, step.length = own.origin, 0.0


@inlined
def _was_at(arcs: Records, trail: Trail, task: Row, step: Row, node: int) -> bool:
    index = task.crossings - 1
    while index >= 0 and trail.crossings[index].hop == step.routed:
        if arcs[trail.crossings[index].arc].tail == node:
            return True
        index -= 1
    return False
