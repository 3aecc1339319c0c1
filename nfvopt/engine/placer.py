"""The best plan of one request against a state's ledger, by whichever search the request needs."""

from math import inf
from typing import NamedTuple

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch, new_chain_search
from nfvopt.engine.chain.search import cheapest_chain
from nfvopt.engine.groups.scratch import GroupSearch, new_group_search
from nfvopt.engine.groups.search import best_grouped
from nfvopt.engine.plan import NONE, Plan
from nfvopt.engine.problem import Problem, Tariff
from nfvopt.engine.state import State


class Found(NamedTuple):
    plan: Plan | None
    value: float  # its admission cost, or under `latency` its delay and weighted skew
    proven: bool  # the work limit allowed a proof that nothing is better


def best_plan(state: State, request: int, work_limit: int, cutoff: float = inf) -> Found:
    """The best plan of a value up to `cutoff`. A `work_limit` of 0 asks for a good one quickly, and no proof."""
    problem = state.problem
    search: ChainSearch | GroupSearch
    if problem.latency or problem.requests[request]["has_groups"]:
        search, tariff = state.kept(_group_search)
        length = best_grouped(problem, state.ledger, tariff, search, request, cutoff, work_limit)
    else:
        search = state.kept(_chain_search, work_limit)
        length = cheapest_chain(problem, state.ledger, problem.tariff, search, request, cutoff, work_limit)
    outcome = search.outcome[0]
    return Found(None if length == NONE else search.plan[:length].copy(), outcome["cost"], outcome["proven"])


def _chain_search(state: State, work_limit: int) -> ChainSearch:
    return new_chain_search(state.problem, state.delays, state.problem.tariff, work_limit)


def objective_tariff(problem: Problem) -> Tariff:
    """The prices that the objective counts: the true costs, or none under `latency`."""
    return Tariff._make(np.zeros_like(prices) for prices in problem.tariff) if problem.latency else problem.tariff


def _group_search(state: State) -> tuple[GroupSearch, Tariff]:
    return new_group_search(state.problem, state.delays), objective_tariff(state.problem)
