"""The least delay that a request can have, whatever else competes for the nodes and links that it may use."""

from itertools import groupby

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Ints, Records, call_unchecked, kernel
from nfvopt.engine.distances import Distances, distances_to, spread, spread_from
from nfvopt.engine.problem import Problem
from nfvopt.engine.room import usable_nodes
from nfvopt.engine.state import State
from nfvopt.model.instance import Instance


def least_delays(instance: Instance) -> Floats:
    """Each request's least delay in ms on the empty network, whatever its `max_delay`; infinite if it has no way."""
    state = State(instance)
    requests = range(len(instance.requests))
    return np.array([least_delay(state, r, usable_nodes(state.problem, state.ledger, r)) for r in requests], float)


def least_delay(state: State, request: int, usable: Flags) -> float:
    """With each function on a node where `usable[its position in the chain, node]`; infinite if there is no way."""
    if state.problem.requests["has_groups"][request]:
        return _Stages(state, request, usable).least_delay()
    nodes = len(state.problem.cpu)
    scratch = np.empty(nodes, np.int32), np.empty(nodes), np.empty(nodes)
    usable = np.ascontiguousarray(usable, bool)
    return call_unchecked(_least_chain_delay, state.problem, state.delays, int(request), usable, *scratch)


@kernel
def _least_chain_delay(
    problem: Problem, delays: Distances, request: int, usable: Flags, hosts: Ints, at_host: Floats, reached: Floats
) -> float:
    wanted = problem.requests[request]
    before = distances_to(problem, delays, wanted.source)
    for position in range(wanted.functions):
        count, processing = 0, problem.vnfs[problem.functions[wanted.first_function + position].vnf].delay
        for node in range(len(problem.cpu)):
            if usable[position, node]:
                hosts[count], at_host[node] = node, before[node] + processing
                count += 1
        spread_from(problem, delays, 1.0, hosts[:count], at_host, reached)
        before = reached
    return float(before[wanted.target])


class _Stages:
    """A chain with groups. A group is timed exactly only between the nodes that lower bounds leave in the race."""

    def __init__(self, state: State, request: int, usable: Flags) -> None:
        problem = self._problem = state.problem
        wanted, chain = problem.requests[request], state.functions(request)
        processing = np.where(usable, problem.vnfs["delay"][chain["vnf"]][:, None], np.inf)
        self._state, self._source = state, int(wanted["source"])
        self._network = problem.first_arc, problem.arcs, state.delays.weights
        # For each stage: its functions' delay on each node, and the branch counts allowed (none outside a group).
        self._stages: list[tuple[Floats, range]] = []
        for _, rows in groupby(range(len(chain)), chain["stage"].tolist().__getitem__):
            first = next(rows)
            size, branches = int(chain["group_size"][first]), int(chain["branches"][first])
            self._stages.append((processing[first : first + (size or 1)], range(branches or 1, (branches or size) + 1)))
        # For each stage and the end: a lower bound on the rest, from the node where that stage begins its work.
        self._rest = [self._only(wanted["target"])]
        for delays, counts in reversed(self._stages):
            after = self._spread(self._rest[0])
            if counts:
                slowest = np.max([self._spread(row + after) for row in delays], axis=0)
                self._rest.insert(0, slowest + (counts[0] - 1) * problem.branch_delay)
            else:
                self._rest.insert(0, delays[0] + after)

    def least_delay(self) -> float:
        greedy = self._forward(np.inf, copies=1)
        return min(greedy, self._forward(greedy * (1 - 1e-14), copies=None)) if greedy < np.inf else greedy

    def _forward(self, limit: float, copies: int | None) -> float:
        """The least delay below `limit`, trying that many of each group's most promising copy nodes."""
        reached = self._only(self._source)
        for stage, (delays, counts) in enumerate(self._stages):
            if not counts:
                reached = self._spread(reached) + delays[0]
                continue
            promise, merged = reached + self._rest[stage], np.full_like(reached, np.inf)
            overhead = (counts[0] - 1) * self._problem.branch_delay
            for copy in np.argsort(promise)[: np.count_nonzero(promise < limit)][:copies].tolist():
                earliest = reached[copy] + overhead + self._state.delays_to(copy)
                in_race = (earliest + self._rest[stage + 1] < limit) & (earliest < merged)
                merges = np.flatnonzero(in_race).astype(np.int32)
                through = reached[copy] + self._group_delays(delays, counts, copy, merges)
                merged[merges] = np.minimum(merged[merges], through)
            reached = merged
        return float(np.min(self._spread(reached) + self._rest[-1]))

    def _group_delays(self, delays: Floats, counts: range, copy: int, merges: Ints) -> Floats:
        branch = np.empty((2 ** len(delays), delays.shape[1]))
        branch[0] = self._state.delays_to(copy)
        _time_branches(*self._network, self._state.delays.heap, delays, len(delays) - counts[0] + 1, branch)
        slowest = np.full((counts[-1], len(branch), len(merges)), np.inf)
        slowest[0, 1:] = branch[1:, merges]
        _split(slowest)
        totals = [slowest[count - 1, -1] + (count - 1) * self._problem.branch_delay for count in counts]
        return np.asarray(np.min(totals, axis=0))

    def _spread(self, values: Floats) -> Floats:
        values = values.copy()
        spread(*self._network, 1.0, values, self._state.delays.heap)
        return values

    def _only(self, node: int) -> Floats:
        return np.where(np.arange(len(self._problem.cpu)) == node, 0.0, np.inf)


@kernel
def _time_branches(
    first_arc: Ints, arcs: Records, weights: Floats, heap: Records, delays: Floats, longest: int, branch: Floats
) -> None:
    """Fills `branch[subset, node]`, the least delay to there through that subset of functions, from `branch[0]`."""
    for last in range(len(delays)):
        for before in range(1 << last):
            size, row = 1, branch[before | 1 << last]
            for member in range(last):
                size += before >> member & 1
            for node in range(len(row)):
                row[node] = branch[before, node] + delays[last, node] if size <= longest else np.inf
            spread(first_arc, arcs, weights, 1.0, row, heap)


@kernel
def _split(slowest: Floats) -> None:
    """Fills `slowest[branches - 1, subset, merge node]`, the least delay of the slowest branch, from `slowest[0]`."""
    for more in range(1, len(slowest)):
        for subset in range(1, slowest.shape[1]):
            others = rest = subset & (subset - 1)
            while rest:
                for merge in range(slowest.shape[2]):
                    delay = max(slowest[0, subset ^ rest, merge], slowest[more - 1, rest, merge])
                    slowest[more, subset, merge] = min(slowest[more, subset, merge], delay)
                rest = (rest - 1) & others
