"""What the partial plan has taken that the ledger does not show yet, and the replicas that are left to it."""

import numpy as np

from nfvopt.engine.compiled import Floats, Ints, Records, Row, inlined, routine
from nfvopt.engine.groups.scratch import Trail
from nfvopt.engine.ledger import Ledger, can_start, free_capacity, free_cpu, unused_number
from nfvopt.engine.plan import CROSS, MERGE, NONE, RUN, Plan, write_move
from nfvopt.engine.problem import SLACK, Problem, Tariff, start_price


@inlined
def cross(arcs: Records, trail: Trail, task: Row, arc: int, hop: int, rate: float) -> None:
    crossing = trail.crossings[task.crossings]
    crossing.arc, crossing.hop, crossing.before = arc, hop, trail.traffic[arcs[arc].channel]
    trail.traffic[arcs[arc].channel] += rate
    task.crossings += 1


@inlined
def back_up(arcs: Records, trail: Trail, task: Row, crossings: int) -> None:
    while task.crossings > crossings:
        task.crossings -= 1
        crossing = trail.crossings[task.crossings]
        trail.traffic[arcs[crossing.arc].channel] = crossing.before


@inlined
def blame(trail: Trail, task: Row, resource: int) -> None:
    """Notes that the request's own use of that resource, or for NONE something else of its own, ruled a move out."""
    task.conflicts += 1
    if resource == NONE:
        task.unexplained = task.conflicts
    else:
        trail.blamed[resource] = task.conflicts


@inlined
def own_cpu(hops: Records, step: Row, node: int) -> float:
    cpu = 0.0
    for index in range(step.hops):
        cpu += hops[index].cpu if hops[index].end == node else 0.0
    return cpu


@inlined
def activation_due(replica_count: Ints, prices: Floats, hops: Records, task: Row, step: Row, node: int) -> float:
    """What `step` would yet pay to have a replica on `node`."""
    if replica_count[node] or prices[node] == 0 or node == step.prepaid:
        return 0.0
    for index in range(step.hops):
        if hops[index].end == node and hops[index].position != NONE:
            return 0.0
    return float(task.lifetime * prices[node])


@inlined
def list_replicas(
    problem: Problem, ledger: Ledger, tariff: Tariff, trail: Trail, task: Row, step: Row, position: int, node: int
) -> int:
    """Writes to `trail.options` the replicas worth trying for that function on `node`, and returns how many."""
    row, hops = task.first_function + position, trail.hops
    function, count, ample = problem.functions[row], 0, False
    vnf = function.vnf
    if not problem.vnfs[vnf].dedicated:
        count, ample = _list_shared(problem, ledger, trail, task, step, position, node)
    start = start_price(tariff, vnf, node, task.lifetime)
    if (start < 0 or not ample) and can_start(problem, ledger, row, node):
        if own_cpu(hops, step, node) + function.cpu > free_cpu(problem, ledger, node):
            blame(trail, task, NONE if task.repeats else node)
            return count
        option = trail.options[count]
        option.credit = activation_due(ledger.replica_count, tariff.activation, hops, task, step, node)
        option.replica, option.extra, option.started = row, start + option.credit, True
        if not problem.vnfs[vnf].dedicated:
            number = 0
            for hop in hops[: step.hops]:
                if hop.started and hop.end == node and problem.functions[task.first_function + hop.position].vnf == vnf:
                    number = max(number, hop.replica + 1)
            option.replica = unused_number(ledger, vnf, node, number)
            option.credit += max(start, 0.0) if function.first_use < function.last_use else 0.0
        count += 1
    return count


@routine
def _list_shared(
    problem: Problem, ledger: Ledger, trail: Trail, task: Row, step: Row, position: int, node: int
) -> tuple[int, bool]:
    """All that have room; or the tightest that is ample, having room for all that the request may yet bring."""
    functions, hops = problem.functions[task.first_function :], trail.hops
    function, demand = functions[position], 0.0
    for other in range(function.first_use, function.last_use + 1):
        demand += functions[other].rate if functions[other].vnf == function.vnf else 0.0
    count, ample, least_room = 0, NONE, np.inf
    row, own = ledger.first_replica[function.vnf, node], 0 if function.first_use < function.last_use else step.hops
    while row != NONE or own < step.hops:
        in_ledger = row != NONE
        if in_ledger:
            number, room = ledger.replicas[row].number, free_capacity(problem, ledger, function.vnf, row)
            row = ledger.replicas[row].next
        else:
            hop, own = hops[own], own + 1
            if not (hop.started and hop.end == node and functions[hop.position].vnf == function.vnf):
                continue
            number, room = hop.replica, problem.vnfs[function.vnf].capacity * SLACK
        if room < function.rate:
            continue
        to_come = demand
        for hop in hops[: step.hops]:
            if hop.position != NONE and functions[hop.position].vnf == function.vnf:
                to_come -= functions[hop.position].rate
                if hop.end == node and hop.replica == number:
                    room = room - functions[hop.position].rate if problem.sharing else 0.0
        if room < function.rate:
            if in_ledger:
                blame(trail, task, NONE)
        elif room >= to_come or not problem.sharing:
            if room < least_room:
                ample, least_room = number, room
        elif count < len(trail.options) - 1:
            _share(trail.options[count], number)
            count += 1
        else:
            task.lossy = True
    if ample == NONE:
        return count, False
    _share(trail.options[0], ample)
    return 1, True


@inlined
def _share(option: Row, replica: int) -> None:
    option.replica, option.extra, option.credit, option.started = replica, 0.0, 0.0, False


@routine
def keep_plan(trail: Trail, stages: Records, plan: Plan, task: Row, step: Row) -> None:
    """Writes the finished plan, and lowers the threshold to pass only those that are better by more than rounding."""
    length = crossing = 0
    for index in range(step.hops):
        hop = trail.hops[index]
        rate = stages[hop.stage].rate
        while crossing < task.crossings and trail.crossings[crossing].hop == index:
            write_move(plan, length, CROSS, trail.crossings[crossing].arc, NONE, NONE, rate)
            length, crossing = length + 1, crossing + 1
        if hop.position != NONE:
            write_move(plan, length, RUN, hop.end, task.first_function + hop.position, hop.replica, rate)
            length += 1
        elif stages[hop.stage].size:
            write_move(plan, length, MERGE, NONE, NONE, NONE, rate)
            length += 1
    task.cost, task.length, task.threshold = step.value, length, step.value - 1e-11 * abs(step.value) - 1e-300
