"""The `parallel` family: a group between two functions, with deadlines relative to each request's least delay."""

import math
from dataclasses import replace
from itertools import islice

from nfvopt.instances.generators.draws import Draws, uniform, whole
from nfvopt.instances.parameters import ParallelParameters
from nfvopt.instances.topologies.topology import Fields
from nfvopt.model.instance import Instance
from nfvopt.model.limits import DECIMALS


def parallel_instance(draws: Draws, count: int, parameters: ParallelParameters) -> Instance:
    delays, rates, chains, splits = map(draws.stream, ("vnfs", "rates", "chains", "branches"))
    names = [f"f{number}" for number in range(parameters.vnf_types)]
    sizes = {"cpu": 1, "capacity": parameters.vnf_capacity, "dedicated": not parameters.pool}
    vnfs: list[Fields] = [{"id": name, "delay": whole(delays, parameters.vnf_delay)} | sizes for name in names]
    requests = []
    for source, target in islice(draws.ends(), count):
        first, *group, last = chains.sample(names, chains.randint(*parameters.chain_length))
        branches = min(int(whole(splits, parameters.branches)), len(group))
        chain = [first, {"parallel": group, "branches": branches or None}, last]
        requests.append({"source": source, "target": target, "rate": uniform(rates, parameters.rate), "chain": chain})
    nodes = _with_hosts(draws, names, parameters.host_share)
    running = _pool(nodes, parameters.pool)
    if parameters.pool:
        nodes = [node | {"hosts": []} for node in nodes]
    settings = {name: getattr(parameters, name) for name in ("copy_delay", "merge_delay", "skew_weight", "paths")}
    return _with_deadlines(draws.instance(nodes, vnfs, requests, running=running, parallel=settings), parameters.alpha)


def _with_hosts(draws: Draws, names: list[str], share: float) -> list[Fields]:
    random, nodes = draws.stream("hosts"), draws.nodes()
    servers = [node["id"] for node in nodes if node["cpu"]]
    hosts: dict[str, list[str]] = {node["id"]: [] for node in nodes}
    for name in names:
        for server in random.sample(servers, min(max(round(share * len(servers)), 1), len(servers))):
            hosts[server].append(name)
    return [{"hosts": hosts[node["id"]]} | node for node in nodes]


def _pool(nodes: list[Fields], replicas: int) -> list[Fields]:
    """One of each type in turn, as far as a node's CPU goes."""
    return [
        {"node": node["id"], "vnf": node["hosts"][turn % len(node["hosts"])]}
        for node in nodes
        for turn in range(min(replicas * len(node["hosts"]), int(node["cpu"])))
    ]


def _with_deadlines(instance: Instance, alpha: float) -> Instance:
    """A request that cannot be placed at all gets none."""
    from nfvopt.engine.least_delay import least_delays

    fastest = least_delays(instance).tolist()
    deadlines = (round(alpha * least, DECIMALS) if math.isfinite(least) else None for least in fastest)
    requests = (replace(request, max_delay=limit) for request, limit in zip(instance.requests, deadlines, strict=True))
    return replace(instance, requests=tuple(requests))
