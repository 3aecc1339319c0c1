"""Between plans and the placements of a solution file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise

import numpy as np

from nfvopt.engine.plan import CROSS, MERGE, MOVE, NONE, RUN, Plan
from nfvopt.engine.problem import Problem
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance, Request
from nfvopt.model.solution import GroupStep, Placement, Solution, Step

Move = tuple[int, int, int, int, float]
Aliases = dict[int, int]

_TOO_LARGE = 2**60


class Translator:
    """Methods take the request, and the row of its first function in `Problem.functions`."""

    def __init__(self, instance: Instance, problem: Problem) -> None:
        self._instance = instance
        self._arcs = problem.arcs
        self._node_ids = [node.id for node in instance.network.nodes]
        self._tail_ids = [self._node_ids[tail] for tail in problem.arcs["tail"].tolist()]
        self._head_ids = [self._node_ids[head] for head in problem.arcs["head"].tolist()]
        self._vnfs = {vnf.id: vnf for vnf in instance.vnfs}
        self.vnf_rows = {vnf: row for row, vnf in enumerate(self._vnfs)}
        self.nodes = {node: position for position, node in enumerate(self._node_ids)}

    @cached_property
    def arc_between(self) -> dict[tuple[str, str], int]:
        return {ends: arc for arc, ends in enumerate(zip(self._tail_ids, self._head_ids, strict=True))}

    def solution(self, plans: Iterable[tuple[Request, int, Plan]]) -> Solution:
        """Numbers the replicas of each VNF on each node from 0, without gaps."""
        counts: defaultdict[tuple[str, str], int] = defaultdict(int)
        stays: dict[tuple[int, str, int], Step] = {}

        def renumbered(node: int, vnf: str, replica: int) -> Step:
            step = stays.get((node, vnf, replica))
            if step is None:
                pool = self._node_ids[node], vnf
                step = stays[node, vnf, replica] = Step(pool[:1], vnf, counts[pool])
                counts[pool] += 1
            return step

        for running in self._instance.running:
            renumbered(self.nodes[running.node], running.vnf, counts[running.node, running.vnf])
        return Solution(tuple([self._placement(*entry, renumbered) for entry in plans]))

    def placement(self, request: Request, first_function: int, plan: Plan) -> Placement:
        """Keeps the ledger's replica numbers."""
        return self._placement(
            request, first_function, plan, lambda node, vnf, replica: Step((self._node_ids[node],), vnf, replica)
        )

    def _placement(
        self, request: Request, first_function: int, plan: Plan, stay: Callable[[int, str, int], Step]
    ) -> Placement:
        """`stay` gives the step that runs a function without moving."""
        names, tail_ids, head_ids = list(request.functions()), self._tail_ids, self._head_ids
        hops: list[Step] = []
        route: list[str] = []
        node, merges = request.source, False
        for kind, place, function, replica, _ in plan.tolist():
            if kind == CROSS:
                if not route:
                    route.append(tail_ids[place])
                route.append(head_ids[place])
                continue
            if kind == RUN:
                hop = stay(place, names[function - first_function], replica)
                if route:
                    hop = Step(tuple(route), hop.vnf, hop.replica)
            else:
                hop, merges = Step(tuple(route) or (node,)), True
            hops.append(hop)
            node, route = hop.route[-1], []
        hops.append(Step(tuple(route) or (node,)))
        return Placement(request.id, tuple(_in_stages(request, hops) if merges else hops))

    def plan(self, request: Request, first_function: int, placement: Placement, aliases: Aliases | None = None) -> Plan:
        """The plan of a placement that the evaluator has passed.

        A replica number too large for the ledger gets a stand-in from `aliases`, and is refused without them.
        """
        moves: list[Move] = []
        function, rate = first_function, request.rate
        for stage, step in zip((*request.chain, None), placement.steps, strict=True):
            if isinstance(step, Step):
                moves += self._moves(step, function, rate, aliases)
                names: tuple[str, ...] = () if step.vnf is None else (step.vnf,)
            else:
                assert stage is not None and not isinstance(stage, str)
                names = stage.parallel
                rows = {name: [function + i for i, other in enumerate(names) if other == name] for name in names}
                for branch in step.branches:
                    for hop in branch:
                        moves += self._moves(hop, rows[hop.vnf].pop(0) if hop.vnf else NONE, rate, aliases)
                    moves.append((MERGE, NONE, NONE, NONE, rate))
            for name in names:
                function += 1
                rate *= self._vnfs[name].rate_factor
        return np.array(moves, MOVE)

    def _moves(self, step: Step, function: int, rate: float, aliases: Aliases | None) -> Iterator[Move]:
        for ends in pairwise(step.route):
            yield CROSS, self.arc_between[ends], NONE, NONE, rate
        if step.vnf is not None and step.replica is not None:
            replica = step.replica
            if replica >= _TOO_LARGE:
                if aliases is None:
                    raise InputError(f"the replica number {replica} is too large; keep it below 2**60")
                replica = aliases.setdefault(replica, _TOO_LARGE + len(aliases))
            if self._vnfs[step.vnf].dedicated:
                replica = function
            yield RUN, self.nodes[step.route[-1]], function, replica, rate


def _in_stages(request: Request, hops: list[Step]) -> Iterator[Step | GroupStep]:
    """Gathers the hops of each group into its branches. A faulty plan is left for the evaluator to describe."""
    rest = iter(hops)
    for stage in request.chain:
        if isinstance(stage, str):
            yield from islice(rest, 1)
            continue
        branches, branch, left = [], [], len(stage.parallel)
        for hop in rest:
            branch.append(hop)
            if hop.vnf is None:
                branches.append(tuple(branch))
                branch, left = [], left - max(len(branch) - 1, 1)
                if left <= 0:
                    break
        yield GroupStep(tuple(branches))
    yield from rest
