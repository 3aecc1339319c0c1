"""Checks one placement against the ledger before it is booked, so that a wrong one can never corrupt it."""

from collections import defaultdict
from collections.abc import Iterator

from nfvopt.engine.problem import SLACK
from nfvopt.engine.state import State
from nfvopt.model.errors import InvalidSolutionError
from nfvopt.model.instance import Request
from nfvopt.model.metrics import Violation
from nfvopt.model.solution import Placement
from nfvopt.model.trace import Channel, ReplicaKey, Trace, Tracer
from nfvopt.solvers.resources import Resources

_MARGIN = (SLACK - 1) * 1.005  # of a limit: above the engine's tolerance and the view's rounding, below the evaluator's


class Referee:
    def __init__(self, state: State) -> None:
        self._free = Resources(state)
        self._tracer = Tracer(state.instance)
        self._sharing = state.instance.sharing
        network = state.instance.network
        self._nodes = {node.id: node for node in network.nodes}
        self._bandwidth = {frozenset((link.source, link.target)): link.bandwidth or 0.0 for link in network.links}

    def check(self, solver: str, request: Request, placement: Placement) -> Trace:
        """Raises `InvalidSolutionError` with the first rule that is broken."""
        self._tracer.violations.clear()
        trace = self._tracer.follow(request, placement)
        broken = self._tracer.violations or [*self._on_nodes(trace), *self._on_links(trace)]
        if placement.request != request.id:
            broken = [Violation("request", f"it names the request {placement.request!r}")]
        if broken:
            raise InvalidSolutionError(
                f"the solver {solver!r} gave an invalid placement of {request.id!r}: {broken[0]}"
            )
        return trace

    def _on_nodes(self, trace: Trace) -> Iterator[Violation]:
        rates: dict[ReplicaKey, list[float]] = defaultdict(list)
        for key, rate in trace.functions:
            rates[key].append(rate)
        started: dict[str, float] = defaultdict(float)
        for (node, name, number), own in rates.items():
            vnf, load, replica = self._free.vnfs[name], sum(own), f"replica {number} of {name!r} on {node!r}"
            free = self._free.replicas(node, name).get(number)
            if (vnf.dedicated or not self._sharing) and (len(own) > 1 or free == 0):
                yield Violation("replica", f"{replica} may not be shared")
            if free is None:
                free = vnf.capacity
                started[node] += vnf.cpu * load / vnf.capacity if vnf.dedicated else vnf.cpu
                if not self._nodes[node].may_host(name):
                    yield Violation("hosts", f"{replica} is started on a node that may not host it")
            if load > free + _MARGIN * vnf.capacity:
                yield Violation("capacity", f"{replica} gets {load:.10g} Mb/s, and has {free:.10g} free")
        for node, cpu in started.items():
            if cpu > (free := self._free.free_cpu(node)) + _MARGIN * self._nodes[node].cpu:
                yield Violation("cpu", f"node {node!r} needs {cpu:.10g} CPU, and has {free:.10g} free")

    def _on_links(self, trace: Trace) -> Iterator[Violation]:
        traffic: dict[Channel, float] = defaultdict(float)
        for channel, rate in trace.crossings:
            traffic[channel] += rate
        for ends, rate in traffic.items():
            if rate > (free := self._free.free_bandwidth(*ends)) + _MARGIN * self._bandwidth[frozenset(ends)]:
                link = f"the link from {ends[0]!r} to {ends[1]!r}"
                yield Violation("bandwidth", f"{link} gets {rate:.10g} Mb/s, and has {free:.10g} free")
