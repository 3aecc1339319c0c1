"""For Python callers: the best plan of one request against a state's ledger, by whichever search it needs."""

from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch, new_chain_search
from nfvopt.engine.chain.search import cheapest_chain
from nfvopt.engine.compiled import call_unchecked
from nfvopt.engine.plan import MOVE, NONE, Plan
from nfvopt.engine.problem import Tariff, objective_tariff
from nfvopt.engine.state import State

if TYPE_CHECKING:
    from nfvopt.engine.groups.scratch import GroupSearch


class Found(NamedTuple):
    plan: Plan | None
    value: float  # its admission cost, or under `latency` its delay and weighted skew
    proven: bool  # the work limit allowed a proof that nothing is better


def best_plan(state: State, request: int, work_limit: int, cutoff: float = inf) -> Found:
    """The best plan of a value up to `cutoff`. A `work_limit` of QUICK asks for a good one quickly, and no proof."""
    problem, terms = state.problem, (int(request), float(cutoff), int(work_limit))
    search: ChainSearch | GroupSearch
    if problem.requests["needs_group_search"][request]:
        from nfvopt.engine.groups.search import best_grouped  # many modules, which plain chains do without

        groups, tariff = state.kept(_group_search)
        search, length = groups, call_unchecked(best_grouped, problem, state.ledger, tariff, groups, *terms)
    else:
        chains = state.kept(_chain_search, work_limit)
        search, length = chains, call_unchecked(cheapest_chain, problem, state.ledger, problem.tariff, chains, *terms)
    # Numpy copies records field by field, and bytes at once.
    plan = None if length == NONE else np.frombuffer(bytearray(search.plan[:length].tobytes()), MOVE)
    outcome = search.outcome
    return Found(plan, outcome["cost"].item(), outcome["proven"].item())


def _chain_search(state: State, work_limit: int) -> ChainSearch:
    return new_chain_search(state.problem, state.delays, state.problem.tariff, work_limit)


def _group_search(state: State) -> tuple["GroupSearch", Tariff]:
    from nfvopt.engine.groups.scratch import new_group_search

    return new_group_search(state.problem, state.delays), objective_tariff(state.problem)
