"""An instance in the course of being solved: its arrays and its ledger, for Python callers."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import Any, TypeVar

import numpy as np

from nfvopt.engine.compiled import Floats, Records, call_unchecked
from nfvopt.engine.conversion import build_problem
from nfvopt.engine.distances import Distances, fill_row, new_distances
from nfvopt.engine.ledger import new_ledger, release, try_reserve
from nfvopt.engine.plan import MOVE, Plan
from nfvopt.engine.translation import Aliases, Translator
from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.instance import Instance, Request
from nfvopt.model.solution import Placement, Solution

T = TypeVar("T")


class State:
    """Requests are named by their row in `problem.requests`. One thread uses a state at a time."""

    def __init__(self, instance: Instance, seed: int = 0) -> None:
        self.instance = instance
        self.requests: Sequence[Request] = instance.requests  # by row
        self.problem = build_problem(instance)
        self.translator = Translator(instance, self.problem)
        vnfs, nodes = self.translator.vnf_rows, self.translator.nodes
        self.running = [(vnfs[r.vnf], nodes[r.node], r.load) for r in instance.running]
        self.ledger = new_ledger(self.problem, self.running)
        self.counts: Counter[str] = Counter()  # what a solver tallies, for the result's details
        self.must_stop: Callable[[], bool] = lambda: False  # for a solver that can take long over one request
        self._seed = seed
        self._kept: dict[tuple[Any, ...], Any] = {}

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    @cached_property
    def delays(self) -> Distances:
        return new_distances(self.problem, self.problem.arcs["delay"])

    def delays_to(self, node: int) -> Floats:
        """Each node's least delay to `node`, which is also that from it."""
        if not self.delays.known[node]:
            call_unchecked(fill_row, self.problem, self.delays, int(node))
        return self.delays.rows[node, :]

    def kept(self, make: Callable[..., T], *arguments: object) -> T:
        """`make(self, *arguments)`, made once: for scratch space and tables that a solver needs for each request."""
        key = make, *arguments
        if key not in self._kept:
            self._kept[key] = make(self, *arguments)
        return self._kept[key]  # type: ignore[no-any-return]

    def reserve(self, request: int, plan: Plan) -> float:
        """Books a plan that fits, and returns its admission cost."""
        plan = np.ascontiguousarray(plan, MOVE)
        while True:
            booked, cost = call_unchecked(try_reserve, self.problem, self.ledger, int(request), plan)
            if booked:
                return cost
            self.ledger = self.ledger.with_room(len(plan))

    def release(self, request: int) -> None:
        call_unchecked(release, self.problem, self.ledger, int(request))

    def admission_cost(self, request: int, plan: Plan) -> float:
        """What `reserve` would return."""
        cost = self.reserve(request, plan)
        self.release(request)
        return cost

    def arrivals(self) -> Iterator[int]:
        """Yields the requests in order of arrival, having released those that have left by then."""
        starts, ends = self.problem.requests["start"].tolist(), self.problem.requests["end"].tolist()
        staying: list[tuple[float, int]] = []
        for request in sorted(range(len(starts)), key=starts.__getitem__):
            while staying and staying[0][0] <= starts[request]:
                _, leaving = heappop(staying)
                if self.ledger.bookings["served"][leaving]:
                    self.release(leaving)
            heappush(staying, (ends[request], request))
            yield request

    def standing_cost(self) -> float:
        """What the running replicas cost over the horizon. In a batch, admission costs make up the rest."""
        tariff, prices, vnfs = self.problem.tariff, self.instance.prices, self.instance.vnfs
        rate = sum(tariff.activation[node] for node in {node for _, node, _ in self.running})
        for vnf, node, load in self.running:
            rate += tariff.upkeep[vnf, node] - prices.idle_vnf_cpu * vnfs[vnf].cpu * load / vnfs[vnf].capacity
        return float(rate) * self.instance.horizon if self.running else 0.0

    def standing_value(self) -> float:
        """What the running replicas add to the objective."""
        return 0.0 if self.problem.latency else self.standing_cost()

    def functions(self, request: int) -> Records:
        """The request's rows of `problem.functions`."""
        first = self._first_function(request)
        return self.problem.functions[first : first + self.problem.requests["functions"][request]]

    def plan(self, request: int, placement: Placement) -> Plan:
        """The plan of a valid placement."""
        return self.translator.plan(self.requests[request], self._first_function(request), placement)

    def placement(self, request: int, plan: Plan) -> Placement:
        """With the ledger's replica numbers."""
        return self.translator.placement(self.requests[request], self._first_function(request), plan)

    def _first_function(self, request: int) -> int:
        return int(self.problem.requests["first_function"][request])

    @building_in_bulk()
    def plans_of(self, solution: Solution) -> dict[int, Plan]:
        """The plans of a valid solution."""
        placements = {placement.request: placement for placement in solution.placements}
        firsts = self.problem.requests["first_function"].tolist()
        aliases: Aliases = {}
        return {
            row: self.translator.plan(request, firsts[row], placements[request.id], aliases)
            for row, request in enumerate(self.instance.requests)
            if request.id in placements
        }

    @building_in_bulk()
    def solution(self, plans: Mapping[int, Plan]) -> Solution:
        requests, firsts = self.instance.requests, self.problem.requests["first_function"].tolist()
        return self.translator.solution((requests[row], firsts[row], plans[row]) for row in sorted(plans))
