"""The best plans of many requests, each alone on the same ledger."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nfvopt.engine.chain.labels import ChainSearch, set_fares
from nfvopt.engine.compiled import Floats, Ints, Records, Row, inlined, kernel, record
from nfvopt.engine.finder import find_plan, new_searches
from nfvopt.engine.groups.scratch import GroupSearch
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.pace import Pace
from nfvopt.engine.plan import MOVE, NONE, copy_plan
from nfvopt.engine.problem import Problem, Tariff, objective_tariff
from nfvopt.engine.state import State

# A term changes the search for one request: a charge for using a node or starting a replica, or a ban.
NODE_CHARGE, START_CHARGE, HOST_BAN, ARC_BAN = range(4)
# Its `index` is a VNF, a position in the chain, or a hop.
TERM = record(request="i4", kind="i4", index="i4", place="i4", amount="f8", saved="f8")
QUOTE = record(request="i4", length="i4", start="i8", cutoff="f8", cost="f8", floor="f8")
NO_TERMS = np.zeros(0, TERM)

PRICING_WORK = 200_000  # the most that one request's search may be given
_WORK_BETWEEN_LOOKS = 300_000  # at the clock; for the slice in which the searches turn hard


class Quotes(NamedTuple):
    """A row for each request asked. `floor` is proven, and -inf if time ran out; `length` is NONE without a plan."""

    rows: Records
    moves: Records


class Pricer:
    """Quotes on the ledger that the state has when this is made. One thread uses it at a time."""

    def __init__(self, state: State) -> None:
        self.problem, self.ledger, self.base = state.problem, state.ledger.copy(), objective_tariff(state.problem)
        self._search, self._groups = new_searches(state, PRICING_WORK)
        self._pace = Pace()

    def quote(
        self,
        tariff: Tariff,
        requests: Ints,
        cutoffs: Floats | float,
        work_limit: int,
        over: Callable[[], bool],
        terms: Records = NO_TERMS,
        *,
        with_latency: bool = True,
    ) -> Quotes:
        """Plans above a request's cutoff are not looked for. `terms` are sorted by request.

        Under `latency` a plan's value is its price and its latency, or without `with_latency` its price alone.
        """
        set_fares(self.problem, self._search, tariff.channel)
        if self._groups:
            self._groups.outcome["latency_weight"] = with_latency
        rows, longest = np.zeros(len(requests), QUOTE), len(self._search.plan)
        rows["request"], rows["cutoff"], rows["length"] = requests, cutoffs, NONE
        rows["cost"], rows["floor"] = np.inf, -np.inf
        moves, done, used = np.empty(32 * len(requests) + longest, MOVE), 0, 0
        context = self.problem, self.ledger, tariff, self._search, self._groups
        while done < len(rows) and not over():
            if used + longest > len(moves):
                moves = np.resize(moves, 2 * len(moves))
            with self._pace.slice() as count:
                done, used = _quote_some(*context, rows[: done + count], terms, work_limit, moves, done, used)
        return Quotes(rows, moves[:used])


@kernel
def _quote_some(
    problem: Problem,
    ledger: Ledger,
    tariff: Tariff,
    search: ChainSearch,
    groups: GroupSearch | None,
    rows: Records,
    terms: Records,
    work_limit: int,
    moves: Records,
    done: int,
    used: int,
) -> tuple[int, int]:
    work, outcome = 0, search.outcome[0]
    while done < len(rows) and work < _WORK_BETWEEN_LOOKS and used + len(search.plan) <= len(moves):
        row = rows[done]
        own_terms = terms[_first_term(terms, row.request) : _first_term(terms, row.request + 1)]
        for term in own_terms:
            _toggle(tariff, search, term, True)
        row.length = find_plan(problem, ledger, tariff, search, groups, row.request, row.cutoff, work_limit)
        for term in own_terms[::-1]:
            _toggle(tariff, search, term, False)
        row.start, row.cost, row.floor = used, outcome.cost, min(outcome.floor, row.cutoff)
        copy_plan(search.plan[: max(row.length, 0)], moves, used)
        done, used, work = done + 1, used + max(row.length, 0), work + outcome.work + 4 * len(problem.cpu)
    return done, used


@inlined
def _first_term(terms: Records, request: int) -> int:
    low, high = 0, len(terms)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if terms[middle].request < request else (low, middle)
    return low


@inlined
def _toggle(tariff: Tariff, search: ChainSearch, term: Row, applying: bool) -> None:
    """Applies a term or takes it back. A price is put back from `saved`, since subtracting would round."""
    if term.kind == HOST_BAN:
        search.banned_hosts[term.index, term.place] = applying
    elif term.kind == ARC_BAN:
        search.banned_arcs[term.index, term.place] = applying
    else:
        prices = tariff.activation if term.kind == NODE_CHARGE else tariff.upkeep[term.index]
        old = prices[term.place]
        prices[term.place] = old + term.amount if applying else term.saved
        term.saved = old
