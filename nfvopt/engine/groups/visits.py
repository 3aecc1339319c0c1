"""Partial plans that have been followed to their ends, which make worse ones at the same point needless.

A visit is kept with what it had taken of each node and channel that then stood in the way of something. A later plan
is needless if it has taken no less of those, and is no better even after all that its own replicas might save.
"""

import numpy as np

from nfvopt.engine.compiled import Records, Row, inlined, routine
from nfvopt.engine.groups.scratch import Trail, Visits
from nfvopt.engine.groups.splits import NOISE
from nfvopt.engine.groups.steps import AT_STAGE, LEAVING, add_step
from nfvopt.engine.groups.trail import blame, own_cpu
from nfvopt.engine.plan import NONE

_COMPARED = 64  # of the latest visits; comparing with all could cost more than it saves


@routine
def arrive(visits: Visits, trail: Trail, stages: Records, steps: Records, task: Row, activation: float) -> bool:
    """At the start of a stage or branch. Returns False if the step is needless, and else arranges to `leave` it."""
    step, nodes = steps[-1], len(trail.blamed) - len(trail.traffic)
    stage = stages[step.stage]
    if step.kind == AT_STAGE:
        point, delay = step.stage * nodes + step.node, step.delay if task.max_delay < np.inf else 0.0
        both_host_here = stage.size == 0 or stages[step.stage - 1].size == 0
        credit = step.credit - activation * both_host_here if 0 < step.stage < task.stages else 0.0
    else:
        point = stage.first_point + 2 * (step.split - stage.first_split) + (step.slowest >= stage.pace * (1 - NOISE))
        delay, credit = task.timing * max(step.slowest, stage.pace), step.credit - stage.credit
    value = step.value + 1e-14 * abs(step.value) - (0.0 if task.rough else credit)
    index = visits.latest[point & (len(visits.latest) - 1)]
    for _ in range(_COMPARED):
        if index == NONE:
            break
        visit = visits.rows[index]
        index, needless = visit.earlier, visit.point == point and visit.value <= value
        if needless and visit.delay <= delay * (1 + 1e-14):
            task.work += 1
            for use in visits.uses[visit.first_use : visit.end_use]:
                channel = use.resource - nodes
                if (trail.traffic[channel] if channel >= 0 else own_cpu(trail.hops, step, use.resource)) < use.amount:
                    needless = False
                    break
            if needless:
                for use in visits.uses[visit.first_use : visit.end_use]:
                    blame(trail, task, use.resource)
                return False
    marker = add_step(steps, task, LEAVING, -np.inf)
    marker.point, marker.delay, marker.replica = point, delay, task.conflicts
    step.siblings = task.steps
    return True


@routine
def leave(arcs: Records, visits: Visits, trail: Trail, task: Row, step: Row) -> None:
    """Keeps the visit that `step` marks, unless it met a conflict that no amount of a resource explains."""
    arrival, nodes = step.replica, len(trail.blamed) - len(trail.traffic)
    if task.unexplained > arrival and not task.rough:
        return
    if task.visits == len(visits.rows) or task.uses + step.hops + step.crossings > len(visits.uses):
        visits.latest[:] = NONE
        task.visits = task.uses = 0
    visit, slot = visits.rows[task.visits], step.point & (len(visits.latest) - 1)
    visit.point, visit.value, visit.delay, visit.first_use = step.point, step.value, step.delay, task.uses
    if task.conflicts > arrival:
        for hop in trail.hops[: step.hops]:
            if hop.started and trail.blamed[hop.end] > arrival:
                _add_use(visits.uses, task, hop.end, own_cpu(trail.hops, step, hop.end))
        for crossing in trail.crossings[: step.crossings]:
            channel = arcs[crossing.arc].channel
            if crossing.before == 0 and trail.blamed[nodes + channel] > arrival:
                _add_use(visits.uses, task, nodes + channel, trail.traffic[channel])
    visit.end_use, visit.earlier, visits.latest[slot] = task.uses, visits.latest[slot], task.visits
    task.visits += 1


@inlined
def _add_use(uses: Records, task: Row, resource: int, amount: float) -> None:
    uses[task.uses].resource, uses[task.uses].amount = resource, amount
    task.uses += 1
