"""The network as the formulations see it: where a function fits, how far nodes are, and the moves of a hop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nfvopt.model.instance import Instance, Vnf
from nfvopt.model.limits import TOLERANCE

if TYPE_CHECKING:
    from nfvopt.engine.state import State

Delays = NDArray[np.float64]  # one for each node; infinite where the node is out of the question
Channel = tuple[str, str]  # what has a bandwidth: a link's ends as listed, or if duplex one direction
SLACK = 1 + TOLERANCE


@dataclass(frozen=True, slots=True)
class Move:
    """One direction of a link or, under `latency`, a whole path. `channels` are the limited ones that it crosses."""

    key: tuple[str, str] | tuple[str, str, int]
    route: tuple[str, ...]
    delay: float
    cost: float
    bandwidth: float
    channels: tuple[Channel, ...]


class Graph:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.nodes = {node.id: node for node in instance.network.nodes}
        self.vnfs = {vnf.id: vnf for vnf in instance.vnfs}
        self.ids = list(self.nodes)
        self.position = {node: position for position, node in enumerate(self.ids)}
        self.bandwidths: dict[Channel, float] = {}
        self._arcs: dict[tuple[str, str], Move] = {}
        for link in instance.network.links:
            listed = link.source, link.target
            for ends in (listed, (link.target, link.source)):
                channel = ends if instance.network.duplex else listed
                if link.bandwidth is None:
                    self._arcs[ends] = Move(ends, ends, link.delay, link.cost, np.inf, ())
                else:
                    self._arcs[ends] = Move(ends, ends, link.delay, link.cost, link.bandwidth, (channel,))
                    self.bandwidths[channel] = link.bandwidth
        self.arcs = list(self._arcs.values())
        self.tails = np.array([self.position[arc.route[0]] for arc in self.arcs], dtype=np.intp)
        self.heads = np.array([self.position[arc.route[1]] for arc in self.arcs], dtype=np.intp)
        self._delays = np.array([arc.delay for arc in self.arcs])
        self._widths = np.array([arc.bandwidth for arc in self.arcs]) * SLACK
        self.running: dict[tuple[str, str], list[float]] = {}  # by node and VNF, each replica's load
        self.free_cpu = {node.id: node.cpu for node in instance.network.nodes}
        for replica in instance.running:
            self.running.setdefault((replica.node, replica.vnf), []).append(replica.load)
            self.free_cpu[replica.node] -= self.vnfs[replica.vnf].cpu
        self._room: dict[str, tuple[Delays, Delays]] = {}
        self._paths: dict[tuple[int, int], list[Move]] = {}

    def only(self, node: str) -> Delays:
        delays = np.full(len(self.ids), np.inf)
        delays[self.position[node]] = 0.0
        return delays

    def named(self, delays: Delays) -> list[str]:
        return [self.ids[position] for position in np.flatnonzero(np.isfinite(delays)).tolist()]

    def arc_delays(self, rate: float) -> Delays:
        return np.where(self._widths >= rate, self._delays, np.inf)

    def spread(self, delays: Delays, rate: float) -> Delays:
        """For each node, the least of another node's delay plus the way between the two."""
        steps = self.arc_delays(rate)
        while True:
            nearer = delays.copy()
            np.minimum.at(nearer, self.heads, delays[self.tails] + steps)
            if np.array_equal(nearer, delays):
                return nearer
            delays = nearer

    def processing(self, vnf: Vnf, rate: float) -> Delays:
        """The function's delay on each node that could run it."""
        if vnf.id not in self._room:
            startable = [self.startable_cpu(node, vnf) for node in self.ids]
            loads = [self.running.get((node, vnf.id), ()) for node in self.ids]
            spare = [max((self.spare(vnf, load) for load in each), default=0.0) for each in loads]
            self._room[vnf.id] = np.array(startable), np.array(spare)
        cpu, capacity = self._room[vnf.id]
        fits = (capacity >= rate) | ((cpu >= cpu_taken(vnf, rate)) & (rate <= vnf.capacity * SLACK))
        return np.where(fits, vnf.delay, np.inf)

    def startable_cpu(self, node: str, vnf: Vnf) -> float:
        """The CPU that new replicas of this type may take on the node."""
        return self.free_cpu[node] + self.nodes[node].cpu * TOLERANCE if self.nodes[node].may_host(vnf.id) else 0.0

    def spare(self, vnf: Vnf, load: float) -> float:
        """The rate that a running replica with this load can take on."""
        return vnf.capacity * SLACK - load if self.instance.sharing or not load else 0.0

    def paths(self, start: int, end: int) -> list[Move]:
        """The paths that a hop may take under `latency`, best first."""
        if (start, end) not in self._paths:
            from nfvopt.engine.paths import least_delay_paths  # loads numba, which other objectives do without

            ranked = least_delay_paths(self._engine, start, end, self.instance.parallel.paths)
            routes = ([start, *self._engine.problem.arcs["head"][arcs].tolist()] for _, arcs in ranked)
            self._paths[start, end] = [self._path(route, rank) for rank, route in enumerate(routes)]
        return self._paths[start, end]

    @cached_property
    def _engine(self) -> "State":
        from nfvopt.engine.state import State

        return State(self.instance)

    def _path(self, positions: Sequence[int], rank: int) -> Move:
        route = tuple(self.ids[position] for position in positions)
        arcs = [self._arcs[ends] for ends in pairwise(route)]
        return Move(
            key=(route[0], route[-1], rank),
            route=route,
            delay=sum(arc.delay for arc in arcs),
            cost=sum(arc.cost for arc in arcs),
            bandwidth=min((arc.bandwidth for arc in arcs), default=np.inf),
            channels=tuple(channel for arc in arcs for channel in arc.channels),
        )


def cpu_taken(vnf: Vnf, rate: float) -> float:
    """By a replica that is started for a function of this rate."""
    return vnf.cpu * rate / vnf.capacity if vnf.dedicated else vnf.cpu
