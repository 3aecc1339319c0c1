"""Which nodes would serve the probes most cheaply: a small facility location problem, kept near its optimum.

The node that reaches the most pairs is often a poor partner for a second one, so nodes are judged as a set. A set
costs its nodes' prices, plus one more node for each coming request that none of them reaches in time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nfvopt.engine.compiled import Flags, Floats, inlined, routine
from nfvopt.engine.plan import NONE

Chances = NDArray[np.uint8]
SURE = 255  # as a chance; bytes let one instruction compare many probes

_INERTIA = 0.03  # of a node's price; a smaller gain is not worth moving the traffic


class Siting(NamedTuple):
    chances: Chances  # [node, probe]: that the node could serve the probe in time
    prices: Floats  # [node]: about 1; 0 for one that stays active anyway, infinite for one without room
    covered: Chances  # [probe]: scratch


def new_siting(nodes: int, probes: int) -> Siting:
    return Siting(np.zeros((nodes, probes), np.uint8), np.zeros(nodes), np.zeros(probes, np.uint8))


@routine
def improve(siting: Siting, chosen: Flags, requests: float, regrets: Floats) -> None:
    """Adds, drops and swaps nodes of `chosen` while that makes it cheaper for so many `requests`.

    A node's regret is then the least that taking it in would add to the cost.
    """
    per_miss = requests / (SURE * len(siting.covered))
    for node, price in enumerate(siting.prices):
        chosen[node] = price == 0 or (chosen[node] and price < np.inf)
    while True:
        regrets[:] = np.inf
        cover(siting, chosen, NONE)
        reached, best, leaves, enters = total(siting.covered), -_INERTIA, NONE, NONE
        for out in range(NONE, len(chosen)):
            if out != NONE and not (chosen[out] and siting.prices[out]):
                continue
            cover(siting, chosen, out)
            saved = siting.prices[out] if out != NONE else 0.0
            for into in range(NONE, len(chosen)):
                if into == NONE:
                    change = per_miss * (reached - total(siting.covered)) - saved
                elif chosen[into]:
                    regrets[into] = 0.0
                    continue
                else:
                    change = per_miss * (reached - total_with(siting, into)) + siting.prices[into] - saved
                    regrets[into] = min(regrets[into], change)
                if change < best:
                    best, leaves, enters = change, out, into
        if leaves == enters:
            return
        if leaves != NONE:
            chosen[leaves] = False
        if enters != NONE:
            chosen[enters] = True


@inlined
def cover(siting: Siting, members: Flags, without: int) -> None:
    covered = siting.covered
    covered[:] = 0
    for node in range(len(members)):
        if members[node] and node != without:
            chances = siting.chances[node]
            for probe in range(len(covered)):
                covered[probe] = max(covered[probe], chances[probe])


@inlined
def total(chances: Chances) -> int:
    reached = 0
    for probe in range(len(chances)):
        reached += chances[probe]
    return reached


@inlined
def total_with(siting: Siting, node: int) -> int:
    """Of `covered`, if `node` joined."""
    covered, chances, reached = siting.covered, siting.chances[node], 0
    for probe in range(len(covered)):
        reached += max(covered[probe], chances[probe])
    return reached
