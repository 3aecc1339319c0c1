"""One entry to both searches, for compiled callers; `placer` is that for Python."""

from nfvopt.engine.chain.labels import ChainSearch, new_chain_search
from nfvopt.engine.chain.search import cheapest_chain
from nfvopt.engine.compiled import inlined
from nfvopt.engine.groups.scratch import GroupSearch, new_group_search
from nfvopt.engine.groups.search import best_grouped
from nfvopt.engine.indirect import address_of, call
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import copy_plan
from nfvopt.engine.problem import Problem, Tariff, objective_tariff
from nfvopt.engine.state import State

_CHAINS, _GROUPS = 0, 1  # in `ChainSearch.addresses`


def new_searches(state: State, work_limit: int) -> tuple[ChainSearch, GroupSearch | None]:
    """Scratch for one thread. Where no request needs the search for groups, None keeps it from being compiled."""
    problem, delays = state.problem, state.delays.for_thread()
    search = new_chain_search(problem, delays, objective_tariff(problem), work_limit)
    groups = None
    if problem.requests["needs_group_search"].any():
        groups = new_group_search(problem, delays)
        search = search._replace(plan=groups.plan.copy())
        search.addresses[_GROUPS] = address_of(best_grouped, problem, state.ledger, problem.tariff, groups, 0, 0.0, 0)
    if not problem.latency:
        search.addresses[_CHAINS] = address_of(cheapest_chain, problem, state.ledger, problem.tariff, search, 0, 0.0, 0)
    return search, groups


@inlined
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
    """As `cheapest_chain`, whichever search runs: the plan and the outcome are left in `search`."""
    arguments = problem, ledger, tariff, search, request, cutoff, work_limit
    if groups is None:  # a test of its own, so that numba drops the rest
        return call(search.addresses[_CHAINS], arguments)
    if not problem.requests[request].needs_group_search:
        return call(search.addresses[_CHAINS], arguments)
    length = call(search.addresses[_GROUPS], (problem, ledger, tariff, groups, request, cutoff, work_limit))
    copy_plan(groups.plan[: max(length, 0)], search.plan, 0)
    found, outcome = groups.outcome[0], search.outcome[0]
    outcome.cost, outcome.floor, outcome.work = found.cost, found.floor, found.work
    return length
