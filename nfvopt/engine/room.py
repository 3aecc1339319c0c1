"""Where each function of a request has room, taken alone."""

import numpy as np

from nfvopt.engine.compiled import Flags, call_unchecked, kernel
from nfvopt.engine.ledger import Ledger, can_start, tightest_replica
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem


def usable_nodes(problem: Problem, ledger: Ledger, request: int) -> Flags:
    """[position in the chain, node]: a replica there has room for the function, or one can start."""
    usable = np.empty((problem.requests["functions"][request], len(problem.cpu)), bool)
    call_unchecked(_mark_usable, problem, ledger, int(request), usable)
    return usable


@kernel
def _mark_usable(problem: Problem, ledger: Ledger, request: int, usable: Flags) -> None:
    for position in range(len(usable)):
        row = problem.requests[request].first_function + position
        function = problem.functions[row]
        for node in range(len(problem.cpu)):
            usable[position, node] = (
                can_start(problem, ledger, row, node)
                or tightest_replica(problem, ledger, function.vnf, node, function.rate) != NONE
            )
