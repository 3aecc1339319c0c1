"""What one request could use if it had the network to itself. The rest gets no variable."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from nfvopt.formulations.graph import SLACK, Delays, Graph, Move
from nfvopt.model.instance import Group, Request, Vnf
from nfvopt.model.limits import DECIMALS

_NO_DEADLINE = 1e300  # finite, so that an infinite delay still misses it


@dataclass(frozen=True, eq=False)
class Function:
    """`number` is its place in `request.functions()`."""

    request: Request
    number: int
    vnf: Vnf
    rate: float
    nodes: list[str]

    @property
    def key(self) -> tuple[str, int]:
        return self.request.id, self.number


@dataclass(frozen=True, eq=False)
class Leg:
    """A hop that the request may make. `before` is the least delay on leaving each node, `after` that still to come
    on arriving at it. The hop that follows a merge `stays` where it is."""

    graph: Graph
    request: Request
    name: str
    rate: float
    before: Delays
    after: Delays
    stays: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.request.id, self.name

    @property
    def by_path(self) -> bool:
        return self.graph.instance.objective == "latency" and not self.stays

    @cached_property
    def moves(self) -> list[Move]:
        """Those that can be part of a placement that keeps the deadline."""
        if not self.by_path:
            return [self.graph.arcs[arc] for arc in self._arcs()]
        budget = _budget(self.request)
        return [
            path
            for start in _finite(self.before)
            for end in _finite(self.after)
            for path in self.graph.paths(start, end)
            if self.before[start] + path.delay + self.after[end] <= budget and path.bandwidth * SLACK >= self.rate
        ]

    def most_moves(self) -> int:
        """At least `len(moves)`, without ranking any path."""
        if not self.by_path:
            return len(self._arcs())
        return len(_finite(self.before)) * len(_finite(self.after)) * self.graph.instance.parallel.paths

    def _arcs(self) -> list[int]:
        if self.stays:
            return []
        graph = self.graph
        reached, left = graph.spread(self.before, self.rate), graph.spread(self.after, self.rate)
        useful = reached[graph.tails] + graph.arc_delays(self.rate) + left[graph.heads] <= _budget(self.request)
        # A simple path neither returns to its start nor goes on from its end.
        for ends, side in ((_finite(self.before), graph.heads), (_finite(self.after), graph.tails)):
            if len(ends) == 1:
                useful &= side != ends[0]
        return list(np.flatnonzero(useful).tolist())


@dataclass(frozen=True, eq=False)
class Hop:
    """A leg, and the function at its end; None at the target or a merge."""

    leg: Leg
    function: Function | None


@dataclass(frozen=True, eq=False)
class Fork:
    """A group. Each of `branches` lists the hops that it may make, the last to the merge. The first `required`
    branches are always used. Branches are ordered by their first functions, so branch b has none before the b-th."""

    key: tuple[str, int]  # request, stage
    functions: list[Function]
    branches: list[list[Hop]]
    required: int
    copy_nodes: list[str]
    merge_nodes: list[str]


@dataclass(frozen=True, eq=False)
class Itinerary:
    """One entry of `stages` for each step of a placement."""

    request: Request
    stages: list[Hop | Fork]

    @property
    def forks(self) -> list[Fork]:
        return [stage for stage in self.stages if isinstance(stage, Fork)]

    def functions(self) -> Iterator[Function]:
        for stage in self.stages:
            if isinstance(stage, Fork):
                yield from stage.functions
            elif stage.function:
                yield stage.function

    def legs(self) -> Iterator[Leg]:
        for stage in self.stages:
            if isinstance(stage, Fork):
                yield from (hop.leg for branch in stage.branches for hop in branch)
            else:
                yield stage.leg


def plan_itinerary(graph: Graph, request: Request) -> Itinerary | None:
    """None if the request cannot be served even alone."""
    return _Planner(graph, request).plan()


class _Planner:
    """Sweeps the chain in both directions for least delays; a choice is kept if the two sum to within the deadline."""

    def __init__(self, graph: Graph, request: Request) -> None:
        self.graph, self.request, self.chain = graph, request, request.chain
        self.vnfs = [[graph.vnfs[vnf] for vnf in ([s] if isinstance(s, str) else s.parallel)] for s in self.chain]
        self.rates = [request.rate]
        for vnfs in self.vnfs:
            self.rates.append(self.rates[-1] * prod(vnf.rate_factor for vnf in vnfs))
        self.work = [[graph.processing(vnf, self.rates[at]) for vnf in vnfs] for at, vnfs in enumerate(self.vnfs)]
        # Entry s is about the node at which the request stands before stage s.
        self.past = [graph.only(request.source)]
        for at, stage in enumerate(self.chain):
            past = self.past[-1]
            self.past.append(
                self._move(at, past) + self.work[at][0] if isinstance(stage, str) else self._fork(at, past)
            )
        self.ahead = [self._move(len(self.chain), graph.only(request.target))]
        for at, stage in reversed(list(enumerate(self.chain))):
            ahead = self.ahead[0]
            ahead = self._move(at, ahead + self.work[at][0]) if isinstance(stage, str) else self._fork(at, ahead)
            self.ahead.insert(0, ahead)

    def plan(self) -> Itinerary | None:
        if not np.isfinite(self._timely(self.past[0], self.ahead[0])).any():
            return None
        stages: list[Hop | Fork] = []
        for at, stage in enumerate(self.chain):
            if isinstance(stage, Group):
                stages.append(self._plan_fork(at, stage))
            else:
                after = self._timely(self.ahead[at + 1], self.past[at + 1]) + self.work[at][0]
                function = self._function(at, 0, after)
                stages.append(Hop(self._leg(at, f"f{function.number}", self._standing(at), after), function))
        last = len(self.chain)
        stages.append(Hop(self._leg(last, "end", self._standing(last), self.graph.only(self.request.target)), None))
        return Itinerary(self.request, stages)

    def _plan_fork(self, at: int, group: Group) -> Fork:
        graph, rate, copy = self.graph, self.rates[at], self._standing(at)
        merge = self._timely(self.ahead[at + 1], self.past[at + 1]) + self._overhead(at)
        reached, left = graph.spread(copy, rate), graph.spread(merge, rate)
        afters = [self._timely(work + left, reached) for work in self.work[at]]
        functions = [self._function(at, member, after) for member, after in enumerate(afters)]
        branches = []
        for branch in range(group.branches or len(functions)):
            hops, before, done = [], copy, np.full_like(copy, np.inf)
            for function, after in zip(functions[branch:], afters[branch:], strict=True):
                leg = Leg(graph, self.request, f"f{function.number}b{branch}", rate, before, after)
                hops.append(Hop(leg, function))
                done = np.minimum(done, np.where(np.isfinite(after), reached + function.vnf.delay, np.inf))
                before = np.minimum(copy, done)
            branches.append([*hops, Hop(Leg(graph, self.request, f"m{at}b{branch}", rate, done, merge), None)])
        key = self.request.id, at
        return Fork(key, functions, branches, group.branches or 1, graph.named(copy), graph.named(merge))

    def _function(self, at: int, member: int, after: Delays) -> Function:
        number = sum(map(len, self.vnfs[:at])) + member
        return Function(self.request, number, self.vnfs[at][member], self.rates[at], self.graph.named(after))

    def _leg(self, at: int, name: str, before: Delays, after: Delays) -> Leg:
        return Leg(self.graph, self.request, name, self.rates[at], before, after, self._follows_merge(at))

    def _standing(self, at: int) -> Delays:
        return self._timely(self.past[at], self.ahead[at])

    def _timely(self, delays: Delays, others: Delays) -> Delays:
        return np.where(delays + others <= _budget(self.request), delays, np.inf)

    def _follows_merge(self, at: int) -> bool:
        return at > 0 and isinstance(self.chain[at - 1], Group)

    def _move(self, at: int, delays: Delays) -> Delays:
        return delays if self._follows_merge(at) else self.graph.spread(delays, self.rates[at])

    def _fork(self, at: int, delays: Delays) -> Delays:
        """A group takes at least as long as any one of its functions would alone."""
        near = self.graph.spread(delays, self.rates[at])
        slowest: Delays = np.max([self.graph.spread(near + work, self.rates[at]) for work in self.work[at]], axis=0)
        return slowest + self._overhead(at)

    def _overhead(self, at: int) -> float:
        group, parallel = self.chain[at], self.graph.instance.parallel
        extra = (group.branches or 1) - 1 if isinstance(group, Group) else 0
        return extra * (parallel.copy_delay + parallel.merge_delay)


def _budget(request: Request) -> float:
    return _NO_DEADLINE if request.max_delay is None else request.max_delay * SLACK + 10.0**-DECIMALS


def _finite(delays: Delays) -> list[int]:
    return list(np.flatnonzero(np.isfinite(delays)).tolist())
