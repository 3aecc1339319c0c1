"""Drafts for Python callers, who name the hosts."""

from collections.abc import Sequence

import numpy as np

from nfvopt.engine.compiled import Ints, Records, kernel, record, routine
from nfvopt.engine.hops.draft import Draft, begin, new_draft, rewind
from nfvopt.engine.hops.routes import advance, travel
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State

OFFER = record(node="i4", cost="f8", delay="f8", shared="?")


def offers_after(state: State, request: int, hosts: Sequence[int]) -> list[tuple[int, float, float, bool]]:
    """An OFFER for each node that the draft through `hosts` can advance to."""
    offers, draft = np.empty(len(state.problem.cpu), OFFER), state.kept(new_draft)
    count = _list_offers(state.problem, state.ledger, draft, request, np.array(hosts, np.int32), offers)
    return list(offers[:count].tolist())


def draft_through(state: State, request: int, hosts: Sequence[int]) -> int:
    """Drafts the whole plan with its functions on `hosts`, whether or not it pays. Returns its length, or NONE."""
    return _complete(state.problem, state.ledger, state.kept(new_draft), request, np.array(hosts, np.int32))


@kernel
def _list_offers(problem: Problem, ledger: Ledger, draft: Draft, request: int, hosts: Ints, offers: Records) -> int:
    if not _visit(problem, ledger, draft, request, hosts):
        return 0
    tip, count = draft.tip[0], 0
    length, cost, delay = tip.length, tip.cost, tip.delay
    for node in range(len(problem.cpu)):
        if advance(problem, ledger, draft, node):
            offer = offers[count]
            offer.node, offer.shared = node, not tip.started
            offer.cost, offer.delay = tip.cost - cost, tip.delay - delay
            count += 1
            rewind(problem, draft, length)
    return count


@kernel
def _complete(problem: Problem, ledger: Ledger, draft: Draft, request: int, hosts: Ints) -> int:
    target = problem.requests[request].target
    fits = _visit(problem, ledger, draft, request, hosts) and travel(problem, ledger, draft, target)
    return int(draft.tip[0].length) if fits else NONE


@routine
def _visit(problem: Problem, ledger: Ledger, draft: Draft, request: int, hosts: Ints) -> bool:
    begin(problem, draft, request)
    done = 0
    while done < len(hosts) and advance(problem, ledger, draft, hosts[done]):
        done += 1
    return done == len(hosts)
