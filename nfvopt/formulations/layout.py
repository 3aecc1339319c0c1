"""The index sets of a model: each request's itinerary, the periods of time, and the pools of replicas."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Literal

from nfvopt.formulations.graph import Graph, cpu_taken
from nfvopt.formulations.itinerary import Function, Itinerary, plan_itinerary
from nfvopt.model.instance import Instance, Node, Request, Vnf

Site = tuple[str, str]  # node, VNF


@dataclass(frozen=True, eq=False)
class Pool:
    """Replicas of one type on one node that the model does not tell apart.

    `running` is one replica that is there already. `shared` is up to `size` new ones; above 1, the model only counts
    them, and is a relaxation. In `own`, each function starts a replica for itself.
    """

    node: Node
    vnf: Vnf
    number: int
    kind: Literal["running", "shared", "own"]
    functions: list[Function]
    size: int = 1
    load: float = 0.0

    @property
    def site(self) -> Site:
        return self.node.id, self.vnf.id

    @property
    def key(self) -> tuple[str, str, int]:
        return self.node.id, self.vnf.id, self.number


class Layout:
    """New replicas are told apart at the sites `indexed` (None: everywhere), and counted at the others."""

    def __init__(
        self, instance: Instance, indexed: Collection[Site] | None = None, replicas: int | None = None
    ) -> None:
        self.instance, self.graph = instance, Graph(instance)
        self._indexed, self._replicas = indexed, replicas
        planned = (plan_itinerary(self.graph, request) for request in instance.requests)
        self.itineraries: list[Itinerary] = [itinerary for itinerary in planned if itinerary]
        self.servable = [itinerary.request for itinerary in self.itineraries]
        self.functions = [function for itinerary in self.itineraries for function in itinerary.functions()]
        self.legs = [leg for itinerary in self.itineraries for leg in itinerary.legs()]
        self.forks = [fork for itinerary in self.itineraries for fork in itinerary.forks]

        starts, ends = {request.start for request in self.servable}, {request.end for request in self.servable}
        self.times = sorted({0.0, instance.horizon} | starts | ends)
        self.lengths = [end - start for start, end in pairwise(self.times)]
        self._period = {time: period for period, time in enumerate(self.times)}
        # In any other period, the requests present are among those of a neighbouring one.
        self.peaks = {self._period[start] for start, end in pairwise(self.times) if start in starts and end in ends}

        candidates: dict[Site, list[Function]] = {}
        for function in sorted(self.functions, key=lambda function: (function.request.start, -function.rate)):
            for node in function.nodes:
                candidates.setdefault((node, function.vnf.id), []).append(function)
        self.sites = {site: list(self._pools(site, functions)) for site, functions in candidates.items()}
        self.pools = [pool for pools in self.sites.values() for pool in pools]

    def periods(self, request: Request) -> range:
        return range(self._period[request.start], self._period[request.end])

    @cached_property
    def present(self) -> dict[Pool, dict[int, list[Function]]]:
        """For each pool and period, the functions that could be in it."""
        present: dict[Pool, dict[int, list[Function]]] = {pool: {} for pool in self.pools}
        for pool, periods in present.items():
            for function in pool.functions:
                for period in self.periods(function.request):
                    periods.setdefault(period, []).append(function)
        return present

    def rewards_replicas(self, node: Node, vnf: Vnf) -> bool:
        """Whether one more shared replica in a batch lowers the objective, by taking up idle CPU."""
        prices = self.instance.prices
        per_cpu = prices.energy * node.power_range / node.cpu - prices.idle_node_cpu + prices.idle_vnf_cpu
        return self.instance.objective != "latency" and vnf.deploy_cost + vnf.cpu * per_cpu < 0

    def _pools(self, site: Site, functions: list[Function]) -> Iterator[Pool]:
        graph = self.graph
        node, vnf, loads = graph.nodes[site[0]], graph.vnfs[site[1]], graph.running.get(site, [])
        for number, load in enumerate(loads):
            if fitting := [function for function in functions if function.rate <= graph.spare(vnf, load)]:
                yield Pool(node, vnf, number, "running", fitting, load=load)
        cpu = graph.startable_cpu(node.id, vnf)
        functions = [function for function in functions if cpu_taken(vnf, function.rate) <= cpu]
        if not functions:
            return
        if vnf.dedicated or not self.instance.sharing:
            yield Pool(node, vnf, len(loads), "own", functions)
            return
        size = int(min(cpu / vnf.cpu, len(functions), self._worthwhile(node, vnf, functions)))
        if self._indexed is None or site in self._indexed:
            # Replicas can be numbered by their first functions, so the k-th serves none before the k-th.
            yield from (Pool(node, vnf, len(loads) + k, "shared", functions[k:]) for k in range(size))
        else:
            yield Pool(node, vnf, len(loads), "shared", functions, size)

    def _worthwhile(self, node: Node, vnf: Vnf, functions: list[Function]) -> int:
        """In a batch, two replicas that fit in one can be merged at no loss, so the others average over half full."""
        if self._replicas is not None:
            return self._replicas
        if self.lengths != [1.0] or self.rewards_replicas(node, vnf):
            return len(functions)
        return max(ceil(2 * sum(function.rate for function in functions) / vnf.capacity) - 1, 1)
