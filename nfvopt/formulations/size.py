"""How large a model would be, judged from a sample of the requests without building it."""

import os
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nfvopt.formulations.graph import Graph
from nfvopt.formulations.itinerary import plan_itinerary
from nfvopt.model.errors import UnsupportedError
from nfvopt.model.instance import Instance

_SAMPLE = 50
_BYTES_PER_NONZERO = 1500  # Pyomo's objects, the arrays, and the solver's copies of them
_ASSUMED_MEMORY = 8 * 2**30  # where the system does not say
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True, slots=True)
class Size:
    variables: int
    nonzeros: int

    @property
    def bytes(self) -> int:
        return self.nonzeros * _BYTES_PER_NONZERO

    @property
    def fits(self) -> bool:
        """Whether it can be built and solved in this machine's memory."""
        return self.bytes <= _memory()


def estimate_size(instance: Instance, *, indexed: bool = False) -> Size:
    """Of the model that the solvers begin with or, if `indexed`, of `build_model`'s."""
    graph, requests = Graph(instance), instance.requests
    sample = requests[:: len(requests) // _SAMPLE + 1]
    scale = len(requests) / max(len(sample), 1)
    times = sorted({time for request in requests for time in (request.start, request.end)})
    per_move = 8 if instance.objective == "latency" else 3
    variables = nonzeros = 0.0
    hosts: Counter[tuple[str, str]] = Counter()  # by site: functions that may run there, and the periods they stay
    stays: Counter[tuple[str, str]] = Counter()
    for itinerary in filter(None, (plan_itinerary(graph, request) for request in sample)):
        periods = bisect_left(times, itinerary.request.end) - bisect_left(times, itinerary.request.start)
        moves = sum(leg.most_moves() for leg in itinerary.legs())
        variables += moves
        nonzeros += moves * (per_move + 1 + periods // 4)  # about one period in four has bandwidth rows
        for function in itinerary.functions():
            for node in function.nodes:
                hosts[node, function.vnf.id] += 1
                stays[node, function.vnf.id] += periods
    for (node, name), functions in hosts.items():
        vnf, pools = graph.vnfs[name], 1 + len(graph.running.get((node, name), ()))
        if indexed and instance.sharing and not vnf.dedicated:
            pools += int(min(graph.startable_cpu(node, vnf) / vnf.cpu, functions * scale / 4))
        variables += pools * (functions + 3 * min(stays[node, name], len(times) / scale))
        nonzeros += pools * (3 * functions + 5 * stays[node, name])
    return Size(round(variables * scale) + len(requests), round(nonzeros * scale) + len(requests))


def require_memory(instance: Instance, *, indexed: bool = False) -> Size:
    size = estimate_size(instance, indexed=indexed)
    if not size.fits:
        other = "myopic" if instance.timed else "lns"
        raise UnsupportedError(
            f"the exact model would have about {size.variables:,} variables and need {size.bytes / 2**30:,.0f} GB, "
            f"but this machine has {_memory() / 2**30:.0f} GB; the solver {other!r} or 'auto' fits"
        )
    return size


def _memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else _ASSUMED_MEMORY
    with suppress(OSError, ValueError):  # no container, or one whose limit is "max"
        return min(memory, int(_CONTAINER_LIMIT.read_text()))
    return memory
