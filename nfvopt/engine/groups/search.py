"""The search for one request: passes under a rising threshold, so that the tables of a group stay small."""

import numpy as np

from nfvopt.engine.compiled import kernel
from nfvopt.engine.groups.descent import descend
from nfvopt.engine.groups.estimates import estimate, list_stages, price_hosts
from nfvopt.engine.groups.scratch import GroupSearch, Row, pasted
from nfvopt.engine.groups.tails import WIDE
from nfvopt.engine.groups.ways import weigh_arcs
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff

_FIRST_REACH = 0.05  # of the first bound
_GROWTH = 2.0
_PATIENCE = 30_000  # the work that a pass may do for a first plan, whatever the limit
_ROUGH_FAILURES = 3


@kernel
def best_grouped(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, request: int, cutoff: float, work_limit: int
) -> int:
    """Writes to `search.plan` the plan of the least value up to `cutoff`, with or without groups.

    Returns its length, or NONE. `search.outcome` has its value as `cost`, a `floor`, and whether `work_limit` allowed
    a proof. A limit of 0 stops at the first plan.
    """
    task, wanted = search.outcome[0], problem.requests[request]
    root, wide = _prepare(problem, ledger, tariff, search, wanted)
    cutoff, patience = min(cutoff, 1e300), _PATIENCE + 200 * len(problem.cpu)
    task.floor, task.proven = root, root > cutoff
    # An exact search that ends without a plan is followed by a rough one. For a wide group that comes first.
    for phase in range(2):
        task.rough, found = (phase == 0) == wide, task.length != NONE
        if task.proven or (found and (task.rough or task.work > work_limit)):
            break
        reach, failures = _FIRST_REACH * abs(root), 0
        task.budget = work_limit if found else max(work_limit, task.work + patience)
        while True:
            reach = max(reach, task.floor - root)
            last = root + reach * _GROWTH >= cutoff or failures == _ROUGH_FAILURES - 1
            threshold = task.threshold = cutoff if last else max(root + reach, task.floor)
            if task.rough:
                task.budget = task.work + max(patience, work_limit // 8)
            finished = descend(problem, ledger, tariff, search, wanted.source, work_limit)
            improved, failures = task.threshold < threshold, failures + (not finished)
            settled = improved or last or (finished and task.cut > cutoff)
            if not task.rough:
                if not finished or task.lossy:
                    cutoff = task.threshold if improved else cutoff
                    break
                task.floor, task.proven = task.cost if improved else task.cut, settled
            if settled:
                cutoff = task.threshold if improved else cutoff
                break
            reach = max(reach, task.cut - root if task.cut < np.inf else 0.0) * (_GROWTH if finished else _GROWTH**3)
    task.floor = min(task.floor, task.cost)
    return int(task.length)


@pasted
def _prepare(problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, wanted: Row) -> tuple[float, bool]:
    """Returns a bound on the value of any plan, and whether a group is wide."""
    task, stages, estimates, ways = search.outcome[0], search.stages, search.estimates, search.ways
    task.call, task.length, task.cost, task.work = task.call + 1, NONE, np.inf, 0
    task.first_function, task.lifetime, task.max_delay = wanted.first_function, wanted.lifetime, wanted.max_delay
    task.per_ms, task.per_skew = 1.0 * problem.latency, problem.skew_weight * problem.latency
    task.branch_delay, task.timing = problem.branch_delay, 1.0 * (problem.latency or wanted.max_delay < np.inf)
    list_stages(problem.functions, wanted, stages, task)
    task.repeats = False
    for function in problem.functions[wanted.first_function : wanted.first_function + wanted.functions]:
        task.repeats |= function.first_use < function.last_use and not problem.vnfs[function.vnf].dedicated
    least_rate, wide = np.inf, False
    for stage in stages[: task.stages + 1]:
        least_rate, wide = min(least_rate, stage.rate), wide or stage.size > WIDE
    weigh_arcs(problem, ledger, tariff.channel, ways, least_rate)
    price_hosts(problem, ledger, tariff, search.delays, estimates, wanted)
    return estimate(problem, ways, estimates, stages, task, wanted), wide
