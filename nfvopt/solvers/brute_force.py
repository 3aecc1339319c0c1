"""The sharing paper's Brut: every mapping of each request in turn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt

from nfvopt.engine.compiled import Records, inlined, kernel, record
from nfvopt.engine.hops.draft import (
    Draft,
    begin,
    can_cross,
    cross,
    may_start,
    new_draft,
    pays,
    rewind,
    run,
    shared_replica,
)
from nfvopt.engine.hops.routes import allowance
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE, Plan, copy_plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.model.errors import UnsupportedError
from nfvopt.solvers.online import SEQUENTIAL, OnlineSolver

# What has been tried after some moves: the replicas up to that much free, then a new one, then that many arcs.
TRIED = record(room="f8", arcs="i4", started="?")
BEST = record(cost="f8", delay="f8", length="i4")
_SLICE = 200_000  # partial mappings between looks at the clock


class Listing(NamedTuple):
    tried: Records  # [moves so far]
    plan: Plan  # the best so far
    best: Records  # one row


@dataclass(frozen=True)
class BruteForce(OnlineSolver):
    """Lists every host, replica and route for each request in turn, and takes the cheapest; for small cases only.

    It refuses a request that has more than `work_limit` partial mappings.
    """

    name = "brute-force"
    handles = SEQUENTIAL

    work_limit: PositiveInt = 100_000_000

    def place(self, state: State, request: int) -> Plan | None:
        draft, listing = state.kept(new_draft), state.kept(_new_listing)
        for listed in range(0, self.work_limit, _SLICE):
            steps = min(_SLICE, self.work_limit - listed)
            if _enumerate(state.problem, state.ledger, draft, listing, request, listed == 0, steps):
                length = listing.best[0]["length"]
                return None if length == NONE else listing.plan[:length].copy()
            if state.must_stop():
                return None
        raise UnsupportedError(
            f"the solver {self.name!r} cannot finish: request {state.requests[request].id!r} has more than "
            f"{self.work_limit:,} partial mappings; 'myopic' finds the same cost, or raise the option work_limit"
        )


def _new_listing(state: State) -> Listing:
    moves = state.kept(new_draft).moves
    return Listing(np.empty(len(moves) + 1, TRIED), np.empty_like(moves), np.empty(1, BEST))


@kernel
def _enumerate(
    problem: Problem, ledger: Ledger, draft: Draft, listing: Listing, request: int, afresh: bool, steps: int
) -> bool:
    """Goes on depth first, and says whether it finished. It drops what breaks a limit, never what costs too much."""
    wanted, tip, tried, best = problem.requests[request], draft.tip[0], listing.tried, listing.best[0]
    if afresh:
        best.length, best.cost, best.delay = NONE, np.inf, np.inf
        begin(problem, draft, request)
        if allowance(problem, ledger, draft, wanted.source) < 0:
            return True
    for _ in range(steps):
        fresh = tried[tip.length]
        fresh.room, fresh.started, fresh.arcs = 0.0, False, 0
        whole = tip.done == wanted.functions and tip.node == wanted.target
        better = tip.cost < best.cost or (tip.cost == best.cost and tip.delay < best.delay)
        if whole and better and pays(problem, draft):
            best.length, best.cost, best.delay = tip.length, tip.cost, tip.delay
            copy_plan(draft.moves[: tip.length], listing.plan, 0)
        while whole or not (_next_run(problem, ledger, draft, tried) or _next_arc(problem, ledger, draft, tried)):
            if tip.length == 0:
                return True
            rewind(problem, draft, tip.length - 1)
            whole = False
    return False


@inlined
def _next_run(problem: Problem, ledger: Ledger, draft: Draft, tried: Records) -> bool:
    """Runs the next function here in a replica not tried yet. Equally full ones are alike."""
    tip = draft.tip[0]
    mark = tried[tip.length]
    if mark.started or tip.done == problem.requests[tip.request].functions:
        return False
    replica, room = shared_replica(problem, ledger, draft, tip.node, mark.room)
    # All shared replicas cost the same: the choice among them matters only to a later function of this VNF.
    mark.room = room if problem.functions[tip.function].last_use > tip.done else np.inf
    mark.started = replica == NONE
    if mark.started and not may_start(problem, ledger, draft, tip.node):
        return False
    run(problem, ledger, draft, replica)
    return True


@inlined
def _next_arc(problem: Problem, ledger: Ledger, draft: Draft, tried: Records) -> bool:
    """Crosses an arc not tried yet."""
    tip = draft.tip[0]
    mark, first = tried[tip.length], problem.first_arc[tip.node]
    for arc in range(first + mark.arcs, problem.first_arc[tip.node + 1]):
        mark.arcs += 1
        head = problem.arcs[arc].head
        in_time = problem.arcs[arc].delay <= allowance(problem, ledger, draft, head)
        if in_time and can_cross(problem, ledger, draft, arc) and not _is_on_hop(draft, head):
            cross(problem, draft, arc)
            return True
    return False


@inlined
def _is_on_hop(draft: Draft, node: int) -> bool:
    tip = draft.tip[0]
    position = tip.length - 1
    while position > tip.last_run and draft.before[position].node != node:
        position -= 1
    return bool(position > tip.last_run)
