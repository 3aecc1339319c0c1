"""Shortest distances on the empty network, under any weights of the arcs: computed on demand, and kept."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Ints, Records, inlined, kernel, pasted
from nfvopt.engine.heap import ENTRY, drop_first, push
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Problem


class Distances(NamedTuple):
    weights: Floats  # [arc]; an infinite one is never taken
    rows: Floats  # [target, node]; memory is touched only for the rows in use
    known: Flags  # [target]
    draft: Floats
    heap: Records

    def for_thread(self) -> "Distances":
        """Shares the rows: a row is published whole, and two threads would publish the same one."""
        return self._replace(draft=self.draft.copy(), heap=self.heap.copy())


def new_distances(problem: Problem, weights: Floats) -> Distances:
    nodes = len(problem.cpu)
    heap = np.empty(len(weights) + nodes, ENTRY)
    return Distances(weights.copy(), np.zeros((nodes, nodes)), np.zeros(nodes, bool), np.empty(nodes), heap)


@pasted
def distances_to(problem: Problem, distances: Distances, target: int) -> Floats:
    if not distances.known[target]:
        fill_row(problem, distances, target)
    return distances.rows[target, :]


@kernel
def fill_row(problem: Problem, distances: Distances, target: int) -> None:
    draft = distances.draft
    draft[:] = np.inf
    draft[target] = 0.0
    spread(problem.first_arc, problem.arcs, distances.weights, 1.0, draft, distances.heap)
    for node in range(len(draft)):
        distances.rows[target, node] = draft[node]
    distances.known[target] = True


@kernel
def spread(first_arc: Ints, arcs: Records, weights: Floats, scale: float, values: Floats, heap: Records) -> None:
    """Dijkstra: lowers each node's value to the least of `scale` × the way to a node, plus that node's value."""
    size = 0
    for node in range(len(values)):
        if values[node] < np.inf:
            size = push(heap, size, values[node], 0.0, node)
    while size:
        value, node = heap[0].key, heap[0].subject
        size = drop_first(heap, size)
        if value == values[node]:
            for arc in arcs[first_arc[node] : first_arc[node + 1]]:
                through = value + scale * weights[arc.reverse]
                if through < values[arc.head]:
                    values[arc.head] = through
                    size = push(heap, size, through, 0.0, arc.head)


@inlined
def spread_from(
    problem: Problem, distances: Distances, scale: float, hosts: Ints, prices: Floats, values: Floats
) -> None:
    """Sets `values` as `spread` would from `prices[host]` at each of `hosts`, but from kept rows.

    A host that is reached more cheaply through another adds nothing, so few rows are read.
    """
    values[:] = np.inf
    while True:
        best, least = NONE, np.inf
        for host in hosts:
            # With a margin, since a tie may round either way.
            if prices[host] < least and prices[host] + 1e-14 * abs(prices[host]) < values[host]:
                best, least = host, prices[host]
        if best == NONE:
            return
        row = distances_to(problem, distances, best)
        for node in range(len(values)):
            values[node] = min(values[node], least + scale * row[node])
