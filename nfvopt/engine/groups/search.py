"""The search for one request: passes under a rising threshold, so that the tables of a group stay small."""

import numpy as np

from nfvopt.engine.compiled import kernel, pasted
from nfvopt.engine.groups.descent import descend
from nfvopt.engine.groups.estimates import estimate, list_stages, price_hosts
from nfvopt.engine.groups.scratch import GroupSearch
from nfvopt.engine.groups.tails import WIDE
from nfvopt.engine.groups.ways import weigh_arcs
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem, Tariff, chain_of

_FIRST_REACH = 0.05  # of the first bound
_GROWTH = 2.0
_PATIENCE = 30_000  # the work that a pass may do for a first plan, whatever the limit
_ROUGH_FAILURES = 2
_SHORT, _ROUGH, _LONG = range(3)


@kernel
def best_grouped(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, request: int, cutoff: float, work_limit: int
) -> int:
    """Writes to `search.plan` the plan of the least value up to `cutoff`, with or without groups.

    Returns its length, or NONE. `search.outcome` has its value as `cost`, a `floor`, and whether `work_limit` allowed
    a proof. A limit of 0 stops at the first plan.
    """
    task, wanted = search.outcome[0], problem.requests[request]
    root, wide = _prepare(problem, ledger, tariff, search, request)
    cutoff, patience = min(cutoff, 1e300), _PATIENCE + 200 * len(problem.cpu)
    task.floor, task.proven = root, root > cutoff
    # A short search settles most requests. The others get a rough one, for a plan to fall back on, and a long one.
    for phase in (_SHORT, _ROUGH, _LONG):
        task.rough, task.narrow, found = phase == _ROUGH, wide and phase != _LONG, task.length != NONE
        spent = task.work > (work_limit if found or not wide else work_limit + 4 * patience)
        if task.proven or (task.rough and found) or (phase == _LONG and spent):
            continue
        task.budget = patience if phase == _SHORT else max(work_limit, 0 if found else task.work + patience)
        task.window, failures = _FIRST_REACH * abs(root) / task.stages if task.rough and task.stages else np.inf, 0
        reach = max(_FIRST_REACH * abs(root), task.floor - root)
        while True:
            last = task.rough or root + reach * _GROWTH >= cutoff
            threshold = task.threshold = cutoff if last else root + reach
            enough = work_limit
            if task.rough:
                enough = task.work + max(patience // 4, work_limit // 16)
                task.budget = enough + patience
            finished = descend(problem, ledger, tariff, search, wanted.source, enough)
            improved, failures = task.threshold < threshold, failures + (not finished)
            settled = improved or (finished and task.cut > cutoff)
            cutoff = task.threshold if improved else cutoff
            if task.rough:
                if settled or failures == _ROUGH_FAILURES:
                    break
                task.window = max(task.window, _FIRST_REACH * abs(task.cut - root) + 1e-300) * _GROWTH**2
            elif finished and not task.lossy:
                if not task.narrow:
                    task.floor, task.proven = task.cost if improved else task.cut, settled
                if settled:
                    break
                reach = max(reach, task.cut - root) * _GROWTH
            else:
                break
    task.floor = min(task.floor, task.cost)
    return int(task.length)


@pasted
def _prepare(problem: Problem, ledger: Ledger, tariff: Tariff, search: GroupSearch, request: int) -> tuple[float, bool]:
    """Returns a bound on the value of any plan, and whether a group is wide."""
    task, stages, estimates, ways = search.outcome[0], search.stages, search.estimates, search.ways
    wanted = problem.requests[request]
    task.call, task.length, task.cost, task.work = task.call + 1, NONE, np.inf, 0
    task.first_function, task.lifetime, task.max_delay = wanted.first_function, wanted.lifetime, wanted.max_delay
    task.per_ms = task.latency_weight * problem.latency
    task.per_skew = task.per_ms * problem.skew_weight
    task.branch_delay, task.timing = problem.branch_delay, 1.0 * (task.per_ms > 0 or wanted.max_delay < np.inf)
    list_stages(problem.functions, wanted, stages, task)
    task.repeats = False
    for function in chain_of(problem, request):
        task.repeats |= function.first_use < function.last_use and not problem.vnfs[function.vnf].dedicated
    least_rate, wide = np.inf, False
    for stage in stages[: task.stages + 1]:
        least_rate, wide = min(least_rate, stage.rate), wide or stage.size > WIDE
    weigh_arcs(problem, ledger, tariff.channel, ways, least_rate)
    price_hosts(problem, ledger, tariff, search.delays, estimates, wanted)
    return estimate(problem, ways, estimates, stages, task, wanted), wide
