"""One entry to both searches, for compiled callers. The plan and outcome are left in the chain search's scratch."""

from nfvopt.engine.chain.labels import ChainSearch, new_chain_search
from nfvopt.engine.chain.search import cheapest_chain
from nfvopt.engine.compiled import inlined, view
from nfvopt.engine.groups.scratch import GroupSearch, new_group_search
from nfvopt.engine.groups.search import best_grouped
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.placer import objective_tariff
from nfvopt.engine.plan import NONE, copy_plan
from nfvopt.engine.problem import Problem, Tariff
from nfvopt.engine.state import State


def new_searches(state: State, work_limit: int) -> tuple[ChainSearch, GroupSearch | None]:
    """Scratch for one thread. Where no request needs the search for groups, None keeps it from being compiled."""
    problem, delays = state.problem, state.delays.for_thread()
    search = new_chain_search(problem, delays, objective_tariff(problem), work_limit)
    if not (problem.latency or problem.requests["has_groups"].any()):
        return search, None
    groups = new_group_search(problem, delays)
    return search._replace(plan=groups.plan.copy()), groups


@view
def find_plan(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    groups: GroupSearch | None,
    request: int,
    cutoff: float,
    work_limit: int,
) -> int:
    if problem.latency or problem.requests[request].has_groups:
        return _find_grouped(problem, ledger, tariff, search, groups, request, cutoff, work_limit)
    return cheapest_chain(problem, ledger, tariff, search, request, cutoff, work_limit)


@inlined
def _find_grouped(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    groups: GroupSearch | None,
    request: int,
    cutoff: float,
    work_limit: int,
) -> int:
    if groups is None:
        return NONE
    length = best_grouped(problem, ledger, tariff, groups, request, cutoff, work_limit)
    copy_plan(groups.plan[: max(length, 0)], search.plan, 0)
    found, outcome = groups.outcome[0], search.outcome[0]
    outcome.cost, outcome.floor, outcome.work = found.cost, found.floor, found.work
    return length
