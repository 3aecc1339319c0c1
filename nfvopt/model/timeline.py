"""Plays traced requests forward in time, summing the costs and checking the limits that they share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

from nfvopt.model.instance import Instance, Node, Vnf
from nfvopt.model.limits import TOLERANCE
from nfvopt.model.metrics import Costs, LinkUse, NodeUse, ReplicaUse, Violation
from nfvopt.model.trace import Channel, ReplicaKey, Trace


@dataclass(slots=True)
class _Server:
    node: Node
    taken: float = 0.0
    peak: float = 0.0
    replicas: int = 0
    peak_replicas: int = 0
    since: float = 0.0
    active_time: float = 0.0
    cpu_time: float = 0.0


@dataclass(slots=True)
class _Replica:
    server: _Server
    vnf: Vnf
    price: float  # of processing
    running: bool = False
    cpu: float = 0.0
    load: float = 0.0
    peak: float = 0.0
    users: int = 0
    peak_users: int = 0
    functions: int = 0
    since: float = 0.0
    up_time: float = 0.0
    load_time: float = 0.0


@dataclass(slots=True)
class _Wire:
    bandwidth: float | None
    cost: float
    used: float = 0.0
    peak: float = 0.0


class Timeline:
    """Call `admit` in order of arrival, then `finish`; after that the reports are ready."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._prices = instance.prices
        self._horizon = instance.horizon
        self._vnfs = {vnf.id: vnf for vnf in instance.vnfs}
        self._servers = {node.id: _Server(node) for node in instance.network.nodes}
        self._wires: dict[Channel, _Wire] = {}
        for link in instance.network.links:
            self._wires[link.source, link.target] = _Wire(link.bandwidth, link.cost)
            if instance.network.duplex:
                self._wires[link.target, link.source] = _Wire(link.bandwidth, link.cost)
        self.limited_links = sum(wire.bandwidth is not None for wire in self._wires.values())
        self._replicas: dict[ReplicaKey, _Replica] = {}
        self._departures: list[tuple[float, int, Trace]] = []
        self._admitted = 0
        self._processing = self._forwarding = self._deployment = 0.0
        numbers: Counter[tuple[str, str]] = Counter()
        for running in instance.running:
            replica = self._new_replica((running.node, running.vnf, numbers[running.node, running.vnf]))
            numbers[running.node, running.vnf] += 1
            replica.running = True
            replica.load = replica.peak = running.load
            replica.users = replica.peak_users = int(running.load > 0)
            replica.load_time = running.load * self._horizon
            self._start(replica, replica.vnf.cpu, 0.0)

    def admit(self, trace: Trace) -> tuple[float, float]:
        """Returns the request's admission cost and its share of the limited links' bandwidth."""
        now, end, lifetime = trace.request.start, trace.request.end, trace.request.duration
        self._depart_until(now)
        self._admitted += 1
        heappush(self._departures, (end, self._admitted, trace))
        deployment = processing = forwarding = upkeep = share = 0.0
        for key, rate in trace.functions:
            replica = self._replicas.get(key) or self._new_replica(key)
            vnf = replica.vnf
            if not replica.users and not replica.running:
                deployment += vnf.deploy_cost
                upkeep += self._start(replica, vnf.cpu * rate / vnf.capacity if vnf.dedicated else vnf.cpu, now)
            if not vnf.dedicated:
                upkeep -= self._prices.idle_vnf_cpu * vnf.cpu * rate / vnf.capacity
            processing += rate * replica.price
            replica.functions += 1
            replica.load_time += rate * (end - now)
            replica.load += rate
            replica.users += 1
            if replica.load > replica.peak:
                replica.peak = replica.load
            if replica.users > replica.peak_users:
                replica.peak_users = replica.users
        for channel, rate in trace.crossings:
            wire = self._wires[channel]
            forwarding += rate * wire.cost
            share += rate / wire.bandwidth if wire.bandwidth else 0.0
            wire.used += rate
            if wire.used > wire.peak:
                wire.peak = wire.used
        self._deployment += deployment
        self._processing += processing * lifetime
        self._forwarding += forwarding * lifetime
        return deployment + lifetime * (processing + forwarding + upkeep), share / (self.limited_links or 1)

    def finish(self) -> None:
        # Nothing follows the last departures, so they need not be played one by one.
        while self._departures and self._departures[0][0] < self._horizon:
            self._depart_until(self._departures[0][0])
        for replica in self._replicas.values():
            if replica.users or replica.running:
                self._stop(replica, self._horizon)

    def costs(self) -> Costs:
        watts = idle_node_cpu = idle_vnf_cpu = 0.0
        for server in self._servers.values():
            node = server.node
            watts += node.idle_power * server.active_time
            watts += node.power_range * server.cpu_time / node.cpu if node.cpu else 0.0
            idle_node_cpu += _unused(node.cpu * server.active_time, server.cpu_time)
        for replica in self._replicas.values():
            if not replica.vnf.dedicated:
                idle_vnf_cpu += replica.vnf.cpu * _unused(replica.up_time, replica.load_time / replica.vnf.capacity)
        fragmentation = self._prices.idle_node_cpu * idle_node_cpu + self._prices.idle_vnf_cpu * idle_vnf_cpu
        return Costs(self._processing, self._forwarding, self._deployment, self._prices.energy * watts, fragmentation)

    def node_use(self) -> tuple[NodeUse, ...]:
        servers = (server for server in self._servers.values() if server.peak_replicas)
        return tuple(NodeUse(s.node.id, s.peak, s.node.cpu, s.peak_replicas) for s in servers)

    def replica_use(self) -> tuple[ReplicaUse, ...]:
        replicas = sorted(self._replicas.items())
        return tuple(
            ReplicaUse(*key, replica.peak, replica.vnf.capacity, replica.functions) for key, replica in replicas
        )

    def link_use(self) -> tuple[LinkUse, ...]:
        return tuple(LinkUse(*ends, wire.peak, wire.bandwidth) for ends, wire in self._wires.items() if wire.peak)

    def violations(self) -> Iterator[Violation]:
        for (node, vnf, number), replica in self._replicas.items():
            name = f"replica {number} of {vnf!r} on {node!r}"
            if not replica.running and not replica.server.node.may_host(vnf):
                yield Violation("hosts", f"{name} is started on a node that may not host it")
            if replica.peak_users > 1 and (replica.vnf.dedicated or not self._instance.sharing):
                yield Violation("replica", f"{name} may not be shared, but serves {replica.peak_users} functions")
            if _exceeds(replica.peak, replica.vnf.capacity):
                yield Violation("capacity", f"{name} carries {replica.peak:.10g} Mb/s of {replica.vnf.capacity:.10g}")
        for node, server in self._servers.items():
            if _exceeds(server.peak, server.node.cpu):
                yield Violation("cpu", f"node {node!r} needs {server.peak:.10g} CPU, and has {server.node.cpu:.10g}")
        for (source, target), wire in self._wires.items():
            if wire.bandwidth is not None and _exceeds(wire.peak, wire.bandwidth):
                load = f"{wire.peak:.10g} Mb/s of {wire.bandwidth:.10g}"
                yield Violation("bandwidth", f"the link from {source!r} to {target!r} carries {load}")

    def _new_replica(self, key: ReplicaKey) -> _Replica:
        server = self._servers[key[0]]
        replica = self._replicas[key] = _Replica(server, self._vnfs[key[1]], server.node.processing_price(key[1]))
        return replica

    def _start(self, replica: _Replica, cpu: float, now: float) -> float:
        """Returns the rise in the rates of energy and fragmentation, with the replica still empty."""
        server, node, prices = replica.server, replica.server.node, self._prices
        watts = node.power_range * cpu / node.cpu if node.cpu else 0.0
        idle_node_cpu = -cpu
        if not server.replicas:
            server.since = now
            watts += node.idle_power
            idle_node_cpu += node.cpu
        replica.cpu, replica.since = cpu, now
        server.taken += cpu
        server.replicas += 1
        if server.taken > server.peak:
            server.peak = server.taken
        if server.replicas > server.peak_replicas:
            server.peak_replicas = server.replicas
        idle_vnf_cpu = 0.0 if replica.vnf.dedicated else cpu
        return prices.energy * watts + prices.idle_node_cpu * idle_node_cpu + prices.idle_vnf_cpu * idle_vnf_cpu

    def _stop(self, replica: _Replica, now: float) -> None:
        server = replica.server
        replica.load = 0.0
        replica.up_time += now - replica.since
        server.cpu_time += replica.cpu * (now - replica.since)
        server.taken -= replica.cpu
        server.replicas -= 1
        if not server.replicas:
            server.taken = 0.0
            server.active_time += now - server.since

    def _depart_until(self, now: float) -> None:
        while self._departures and self._departures[0][0] <= now:
            end, _, trace = heappop(self._departures)
            for channel, rate in trace.crossings:
                self._wires[channel].used -= rate
            for key, rate in trace.functions:
                replica = self._replicas[key]
                replica.load -= rate
                replica.users -= 1
                if not replica.users and not replica.running:
                    self._stop(replica, end)


def _exceeds(used: float, limit: float) -> bool:
    return used > limit * (1 + TOLERANCE)


def _unused(available: float, used: float) -> float:
    """Exactly 0 where full, so that rounding never makes a zero cost positive or negative."""
    return available - used if available - used > 1e-12 * available else 0.0
