"""Between plans and the placements of a solution file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from nfvopt.engine.plan import CROSS, MERGE, MOVE, NONE, RUN, Plan
from nfvopt.engine.problem import Problem
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance, Request
from nfvopt.model.solution import GroupStep, Placement, Solution, Step

Move = tuple[int, int, int, int, float]


class Translator:
    """Methods take the request, and the row of its first function in `Problem.functions`."""

    def __init__(self, instance: Instance, problem: Problem) -> None:
        self._instance = instance
        self._arcs = problem.arcs
        self._node_ids = [node.id for node in instance.network.nodes]
        self._head_ids = [self._node_ids[head] for head in problem.arcs["head"].tolist()]
        self._vnfs = {vnf.id: vnf for vnf in instance.vnfs}
        self.nodes = {node: position for position, node in enumerate(self._node_ids)}

    @cached_property
    def arc_between(self) -> dict[tuple[str, str], int]:
        tails = (self._node_ids[tail] for tail in self._arcs["tail"].tolist())
        return {ends: arc for arc, ends in enumerate(zip(tails, self._head_ids, strict=True))}

    def solution(self, plans: Iterable[tuple[Request, int, Plan]]) -> Solution:
        """Numbers the replicas of each VNF on each node from 0, without gaps."""
        numbers: dict[tuple[str, str, int], int] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for replica in self._instance.running:
            pool = replica.node, replica.vnf
            numbers[(*pool, counts[pool])] = counts[pool]
            counts[pool] += 1
        return Solution(tuple(self._placement(*entry, numbers, counts) for entry in plans))

    def placement(self, request: Request, first_function: int, plan: Plan) -> Placement:
        """Keeps the ledger's replica numbers."""
        return self._placement(request, first_function, plan, None, Counter())

    def _placement(
        self,
        request: Request,
        first_function: int,
        plan: Plan,
        numbers: dict[tuple[str, str, int], int] | None,
        counts: Counter[tuple[str, str]],
    ) -> Placement:
        names, moves, head_ids = list(request.functions()), iter(plan.tolist()), self._head_ids

        def hop(start: str) -> Step:
            route = [start]
            for kind, place, function, replica, _ in moves:
                if kind == CROSS:
                    route.append(head_ids[place])
                elif kind == RUN:
                    vnf = names[function - first_function]
                    if numbers is not None:
                        key = route[-1], vnf, replica
                        if key not in numbers:
                            numbers[key] = counts[key[:2]]
                            counts[key[:2]] += 1
                        replica = numbers[key]
                    return Step(tuple(route), vnf, replica)
                else:
                    break
            return Step(tuple(route))

        node = request.source
        steps: list[Step | GroupStep] = []
        for stage in (*request.chain, ""):
            if isinstance(stage, str):
                steps.append(last := hop(node))
            else:
                branches, left = [], len(stage.parallel)
                while left > 0:
                    branch = [last := hop(node)]
                    while last.vnf is not None:
                        branch.append(last := hop(last.route[-1]))
                    branches.append(tuple(branch))
                    left -= max(len(branch) - 1, 1)
                steps.append(GroupStep(tuple(branches)))
            node = last.route[-1]
        return Placement(request.id, tuple(steps))

    def plan(self, request: Request, first_function: int, placement: Placement) -> Plan:
        """The plan of a placement that the evaluator has passed."""
        moves: list[Move] = []
        function, rate = first_function, request.rate
        for stage, step in zip((*request.chain, None), placement.steps, strict=True):
            if isinstance(step, Step):
                moves += self._moves(step, function, rate)
                names: tuple[str, ...] = () if step.vnf is None else (step.vnf,)
            else:
                assert stage is not None and not isinstance(stage, str)
                names = stage.parallel
                rows = {name: [function + i for i, other in enumerate(names) if other == name] for name in names}
                for branch in step.branches:
                    for hop in branch:
                        moves += self._moves(hop, rows[hop.vnf].pop(0) if hop.vnf else NONE, rate)
                    moves.append((MERGE, NONE, NONE, NONE, rate))
            for name in names:
                function += 1
                rate *= self._vnfs[name].rate_factor
        return np.array(moves, MOVE)

    def _moves(self, step: Step, function: int, rate: float) -> Iterator[Move]:
        for ends in pairwise(step.route):
            yield CROSS, self.arc_between[ends], NONE, NONE, rate
        if step.vnf is not None and step.replica is not None:
            replica = function if self._vnfs[step.vnf].dedicated else step.replica
            if step.replica >= 2**60:
                raise InputError(f"the replica number {step.replica} is too large; keep it below 2**60")
            yield RUN, self.nodes[step.route[-1]], function, replica, rate
