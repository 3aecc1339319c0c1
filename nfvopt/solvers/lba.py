"""The sharing paper's Algorithm 3."""

from dataclasses import dataclass

import numpy as np

from nfvopt.engine.compiled import inlined, kernel
from nfvopt.engine.hops.draft import Draft, begin, drafted_plan, new_draft
from nfvopt.engine.hops.routes import advance, finish, is_candidate, ways_from
from nfvopt.engine.ledger import Ledger
from nfvopt.engine.plan import NONE, Plan
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.solvers.online import SEQUENTIAL, OnlineSolver

_UNLIMITED = 1e12  # Mb/s; an infinite score would hide the difference in CPU


@dataclass(frozen=True)
class Lba(OnlineSolver):
    """Load balancing: each function goes to the node with the most free CPU × free inbound bandwidth.

    With `look_ahead`, which the paper lacks, it passes over nodes that have no route within the deadline.
    """

    name = "lba"
    handles = SEQUENTIAL

    look_ahead: bool = False

    def place(self, state: State, request: int) -> Plan | None:
        draft = state.kept(new_draft)
        return drafted_plan(draft, _lba(state.problem, state.ledger, draft, request, self.look_ahead))


@kernel
def _lba(problem: Problem, ledger: Ledger, draft: Draft, request: int, look_ahead: bool) -> int:
    begin(problem, draft, request)
    for _ in range(problem.requests[request].functions):
        ways = ways_from(problem, ledger, draft, draft.tip[0].node)
        host, highest = NONE, -np.inf
        for node in range(len(problem.cpu)):
            score = _score(problem, ledger, draft, node)
            better = score > highest or (score == highest and ways[node].delay < ways[host].delay)
            if better and is_candidate(problem, ledger, draft, node, look_ahead):
                host, highest = node, score
        if host == NONE or not advance(problem, ledger, draft, host):
            return NONE
    return finish(problem, ledger, draft)


@inlined
def _score(problem: Problem, ledger: Ledger, draft: Draft, node: int) -> float:
    """Eq. 29. The paper maps a request's links after all its nodes, so its own traffic does not count."""
    inbound = 0.0
    for arc in problem.arcs[problem.first_arc[node] : problem.first_arc[node + 1]]:
        channel = problem.arcs[arc.reverse].channel
        inbound += min(problem.bandwidth[channel] - ledger.traffic[channel], _UNLIMITED)
    return float((problem.cpu[node] - ledger.cpu_used[node] - draft.cpu[node]) * inbound)
