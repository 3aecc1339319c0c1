"""From a relaxation to a solution: each request's heaviest plan, packed into single replicas."""

from collections import defaultdict

import numpy as np

from nfvopt.engine.packing import pack
from nfvopt.engine.plan import CROSS, RUN, Plan
from nfvopt.engine.problem import SLACK
from nfvopt.solvers.columns.master import Master, Relaxation


def round_off(master: Master, relaxation: Relaxation) -> dict[int, Plan] | None:
    """None if the result breaks a limit."""
    layout, problem = master.layout, master.layout.problem
    served = set(layout.servable[relaxation.variables[layout.rejected] < 0.5].tolist())
    by_weight = sorted(np.flatnonzero(relaxation.weights > 0), key=relaxation.weights.__getitem__)
    plans = {int(master.owners[column]): master.plans[column].copy() for column in by_weight}
    plans = {request: plan for request, plan in plans.items() if request in served}
    traffic, cpu = np.zeros(len(problem.bandwidth)), layout.taken * problem.cpu * SLACK
    pools = defaultdict(list)
    for plan in plans.values():
        for move in plan:
            if move.kind == CROSS:
                traffic[problem.arcs[move.place].channel] += move.rate
            elif move.kind == RUN and problem.vnfs[(function := problem.functions[move.function]).vnf].dedicated:
                cpu[move.place] += function.cpu
            elif move.kind == RUN:
                pools[int(function.vnf), int(move.place)].append(move)
    for pool, moves in pools.items():
        vnf, variable, running = problem.vnfs[pool[0]], layout.replicas[pool], layout.running_loads.get(pool, [])
        limit, rates = vnf.capacity * SLACK, [move.rate for move in moves]
        if not problem.sharing:
            rates, running = [limit] * len(moves), [limit * (load > 0) for load in running]
        counted = int(np.ceil(relaxation.variables[variable] - 1e-6))
        replicas = pack(rates, limit, counted, fewer=layout.costs[variable] >= 0, running=running)
        started = len({replica for replica in replicas if replica >= len(running)})
        if started and not problem.hostable[pool]:
            return None
        cpu[pool[1]] += started * vnf.cpu
        for move, replica in zip(moves, replicas, strict=True):
            move.replica = replica
    fits = (traffic <= problem.bandwidth * SLACK).all() and (cpu <= problem.cpu * SLACK).all()
    return plans if fits else None
