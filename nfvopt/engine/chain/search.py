"""The search for one request: active nodes before idle ones, and a quick pass before the exact ones."""

import numpy as np

from nfvopt.engine.chain.estimates import choose_hosts, cost_floor, estimate
from nfvopt.engine.chain.labels import CONTESTED, SEEN, ChainSearch
from nfvopt.engine.chain.sweep import GAVE_UP, sweep
from nfvopt.engine.compiled import Ints, inlined, kernel, pasted
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import CROSS, NONE, RUN, write_move
from nfvopt.engine.problem import Problem, Tariff

QUICK = 0  # the work limit that asks for no proof


@kernel
def cheapest_chain(
    problem: Problem, ledger: Ledger, tariff: Tariff, search: ChainSearch, request: int, cutoff: float, work_limit: int
) -> int:
    """Writes to `search.plan` the cheapest plan under `tariff` that costs at most `cutoff`.

    Returns its length, or NONE. `search.outcome` has its cost, and says whether `work_limit` allowed a proof.
    """
    outcome = search.outcome[0]
    outcome.length, outcome.work, outcome.cost, outcome.sharp = NONE, 0, np.inf, False
    allowance, floor = 0.0, np.inf
    for _ in range(2):
        count, next_activation = choose_hosts(problem, ledger, tariff, search, request, allowance)
        floor, cutoff = _search_hosts(problem, ledger, tariff, search, request, count, cutoff, work_limit)
        if next_activation == np.inf or problem.requests[request].functions == 0:
            break
        allowance = cutoff - cost_floor(problem, tariff, search, request)
        if not next_activation <= allowance:
            break
    outcome.proven = floor > cutoff or floor == np.inf
    outcome.floor = min(floor, outcome.cost)
    return int(outcome.length)


@pasted
def _search_hosts(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    request: int,
    hosts: int,
    cutoff: float,
    work_limit: int,
) -> tuple[float, float]:
    """Returns a floor under the plans on the chosen hosts that pass the new cutoff, and that cutoff."""
    wanted, outcome, estimates = problem.requests[request], search.outcome[0], search.estimates
    floor, stale, exact = -np.inf, True, False
    limit = 2**62  # the first pass always runs to its end, so that there is a plan to fall back on
    search.contested_nodes[:] = NONE
    search.contested_channels[:] = NONE
    while True:
        if stale:
            estimate(problem, ledger, tariff, search, request, hosts)
            late = estimates.delay[0, wanted.source] > wanted.max_delay
            floor, stale = np.inf if late else max(floor, estimates.cost[0, wanted.source]), False
        if floor > cutoff or floor == np.inf:
            return floor, cutoff
        # Sharp estimates cost about this much work, and repay it where full links mislead the plain ones.
        patience = limit if outcome.sharp else (1 + wanted.functions) * (30 + len(problem.arcs) // 6)
        label, reached = sweep(problem, ledger, tariff, search, request, cutoff, exact, min(limit, patience))
        if label >= 0:
            _write_plan(problem, search, request, label)
            cutoff = _just_below(outcome.cost)
        # A quick pass that only the deadline and the ledger stopped proves that there is no plan.
        if label != GAVE_UP and not outcome.hampered and (exact or (label == NONE and not outcome.cut)):
            return np.inf, cutoff
        floor = max(floor, reached) if exact else floor
        if label == GAVE_UP and patience < limit:
            outcome.sharp = stale = True
        elif work_limit == QUICK or label == GAVE_UP:
            return floor, cutoff
        else:
            exact, limit = exact or label >= 0 or outcome.cut, work_limit
            _promote(search.contested_nodes)
            _promote(search.contested_channels)


@inlined
def _promote(marks: Ints) -> None:
    for index in range(len(marks)):
        marks[index] = CONTESTED if marks[index] == SEEN else marks[index]


@inlined
def _just_below(cost: float) -> float:
    """A cutoff that passes only plans that are cheaper by more than rounding."""
    return cost - 1e-12 * abs(cost) - 1e-300


@inlined
def _write_plan(problem: Problem, search: ChainSearch, request: int, last: int) -> None:
    labels, outcome = search.labels, search.outcome[0]
    outcome.cost, outcome.length = labels[last].cost, 0
    label = last
    while label:
        outcome.length += 1
        label = labels[label].parent
    label = last
    for position in range(outcome.length - 1, -1, -1):
        step = labels[label]
        if step.arc == NONE:
            function = problem.requests[request].first_function + step.done - 1
            write_move(search.plan, position, RUN, step.node, function, step.replica, step.rate)
        else:
            write_move(search.plan, position, CROSS, step.arc, NONE, NONE, step.rate)
        label = step.parent
