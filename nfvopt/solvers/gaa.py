"""The sharing paper's Algorithm 2."""

from dataclasses import dataclass

import numpy as np

from nfvopt.engine.compiled import kernel
from nfvopt.engine.hops.draft import Draft, begin, best_replica, drafted_plan, new_draft
from nfvopt.engine.hops.routes import advance, finish, is_candidate, ways_from
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE, Plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.solvers.online import SEQUENTIAL, OnlineSolver


@dataclass(frozen=True)
class Gaa(OnlineSolver):
    """Greedy activation: each function goes to the nearest replica with room, or else to the nearest node.

    With `look_ahead`, which the paper lacks, it passes over nodes that have no route within the deadline.
    """

    name = "gaa"
    handles = SEQUENTIAL

    look_ahead: bool = False

    def place(self, state: State, request: int) -> Plan | None:
        draft = state.kept(new_draft)
        return drafted_plan(draft, _gaa(state.problem, state.ledger, draft, request, self.look_ahead))


@kernel
def _gaa(problem: Problem, ledger: Ledger, draft: Draft, request: int, look_ahead: bool) -> int:
    begin(problem, draft, request)
    for _ in range(problem.requests[request].functions):
        ways = ways_from(problem, ledger, draft, draft.tip[0].node)
        host, host_is_active, distance = NONE, False, np.inf
        for node in range(len(problem.cpu)):
            if is_candidate(problem, ledger, draft, node, look_ahead):
                active = best_replica(problem, ledger, draft, node) != NONE
                if active > host_is_active or (active == host_is_active and ways[node].delay < distance):
                    host, host_is_active, distance = node, active, ways[node].delay
        if host == NONE or not advance(problem, ledger, draft, host):
            return NONE
    return finish(problem, ledger, draft)
