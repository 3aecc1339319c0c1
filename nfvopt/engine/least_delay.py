"""The least delay that a request can have, whatever else competes for the nodes and links that it may use."""

import numpy as np

from nfvopt.engine.chain.estimates import chain_of
from nfvopt.engine.compiled import Flags, Floats, Ints, kernel
from nfvopt.engine.distances import Distances, distances_to, spread_from
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State


def least_delay(state: State, request: int, usable: Flags) -> float:
    """With each function on a node where `usable[its position in the chain, node]`; infinite if there is no way."""
    nodes = len(state.problem.cpu)
    scratch = np.empty(nodes, np.int32), np.empty(nodes), np.empty(nodes)
    return _least_chain_delay(state.problem, state.delays, request, usable, *scratch)


@kernel
def _least_chain_delay(
    problem: Problem, delays: Distances, request: int, usable: Flags, hosts: Ints, at_host: Floats, reached: Floats
) -> float:
    wanted = problem.requests[request]
    before = distances_to(problem, delays, wanted.source)
    for position, function in enumerate(chain_of(problem, request)):
        count = 0
        for node in range(len(problem.cpu)):
            if usable[position, node]:
                hosts[count], at_host[node] = node, before[node] + problem.vnfs[function.vnf].delay
                count += 1
        spread_from(problem, delays, 1.0, hosts[:count], at_host, reached)
        before = reached
    return float(before[wanted.target])
