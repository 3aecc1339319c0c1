"""From an instance to its `Problem`."""

from collections.abc import Mapping, Sequence
from math import inf, prod
from typing import Any

import numpy as np

from nfvopt.engine.compiled import Records
from nfvopt.engine.problem import ARC, FUNCTION, REQUEST, SLACK, VNF, Problem, Tariff
from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.instance import Instance, Network, Request


@building_in_bulk()
def build_problem(instance: Instance) -> Problem:
    network, parallel = instance.network, instance.parallel
    nodes = {node.id: position for position, node in enumerate(network.nodes)}
    arcs = _arcs(network, nodes)
    directions = 2 if network.duplex else 1
    bandwidth = np.array([inf if link.bandwidth is None else link.bandwidth for link in network.links], float)
    vnfs = [(v.cpu, v.capacity, v.delay, v.deploy_cost, v.rate_factor, v.dedicated) for v in instance.vnfs]
    hostable = [[node.cpu > 0 and node.may_host(vnf.id) for node in network.nodes] for vnf in instance.vnfs]
    requests, functions = request_arrays(instance, instance.requests, nodes)
    return Problem(
        cpu=np.array([node.cpu for node in network.nodes], float),
        first_arc=np.searchsorted(arcs["tail"], np.arange(len(nodes) + 1)).astype(np.int32),
        arcs=arcs,
        bandwidth=bandwidth.repeat(directions),
        vnfs=np.array(vnfs, VNF),
        hostable=np.array(hostable, bool).reshape(len(vnfs), len(nodes)),
        requests=requests,
        functions=functions,
        tariff=_true_tariff(instance),
        sharing=instance.sharing,
        latency=instance.objective == "latency",
        profit=instance.objective == "profit",
        branch_delay=parallel.copy_delay + parallel.merge_delay,
        skew_weight=parallel.skew_weight,
        paths=parallel.paths,
    )


def request_arrays(
    instance: Instance, requests: Sequence[Request], nodes: Mapping[str, int]
) -> tuple[Records, Records]:
    """The REQUEST and FUNCTION rows of `requests`, on the network and prices of `instance`."""
    vnfs = {vnf.id: (position, vnf) for position, vnf in enumerate(instance.vnfs)}
    per_vnf, per_hop = instance.prices.revenue_per_vnf, instance.prices.revenue_per_hop
    rows: list[tuple[Any, ...]] = []
    functions: list[tuple[Any, ...]] = []
    for request in requests:
        names = list(request.functions())
        last_use = {name: position for position, name in enumerate(names)}
        first_function, rate, has_groups = len(functions), request.rate, False
        for position, stage in enumerate(request.chain):
            if isinstance(stage, str):
                members, size, branches, factor = (stage,), 0, 0, vnfs[stage][1].rate_factor
            else:
                members, size, branches = stage.parallel, len(stage.parallel), stage.branches or 0  # type: ignore[assignment]
                factor, has_groups = prod(vnfs[name][1].rate_factor for name in members), True
            for name in members:
                index, vnf = vnfs[name]
                cpu = vnf.cpu * rate / vnf.capacity if vnf.dedicated else vnf.cpu
                functions.append((index, position, size, branches, names.index(name), last_use[name], rate, cpu))
            rate *= factor
        max_delay = inf if request.max_delay is None else request.max_delay * SLACK
        revenue = request.rate * (per_vnf * len(names) + per_hop * (len(names) + 1)) * request.duration
        ends = nodes[request.source], nodes[request.target]
        times = request.start, request.end, request.duration
        groups = has_groups, has_groups or instance.objective == "latency"
        rows.append((*ends, first_function, len(names), request.rate, rate, max_delay, *times, revenue, *groups))
    return np.array(rows, REQUEST), np.array(functions, FUNCTION)


def _arcs(network: Network, nodes: Mapping[str, int]) -> Records:
    ends = np.array([(nodes[link.source], nodes[link.target]) for link in network.links], int).reshape(-1, 2)
    order = np.lexsort((ends[:, ::-1].ravel(), ends.ravel()))  # link i gives the unsorted arcs 2i and 2i + 1
    arcs = np.zeros(len(order), ARC)
    arcs["tail"], arcs["head"] = ends.ravel()[order], ends.ravel()[order ^ 1]
    arcs["channel"] = order if network.duplex else order // 2
    arcs["reverse"] = np.argsort(order)[order ^ 1]
    arcs["delay"] = np.array([link.delay for link in network.links], float)[order // 2]
    return arcs


def _true_tariff(instance: Instance) -> Tariff:
    nodes, vnfs, prices = instance.network.nodes, instance.vnfs, instance.prices
    shape = len(vnfs), len(nodes)
    # CPU that is taken draws power, and stops counting as idle on its node.
    per_cpu = np.array([prices.energy * n.power_range / (n.cpu or 1) - prices.idle_node_cpu for n in nodes], float)
    deploy, upkeep = np.zeros(shape), np.zeros(shape)
    usage = np.array([[node.processing_price(vnf.id) for node in nodes] for vnf in vnfs], float).reshape(shape)
    for row, vnf in enumerate(vnfs):
        deploy[row] = vnf.deploy_cost
        if vnf.dedicated:
            usage[row] += per_cpu * vnf.cpu / vnf.capacity
        else:
            upkeep[row] = (per_cpu + prices.idle_vnf_cpu) * vnf.cpu
            usage[row] -= prices.idle_vnf_cpu * vnf.cpu / vnf.capacity
    channel = np.array([link.cost for link in instance.network.links], float).repeat(1 + instance.network.duplex)
    activation = np.array([prices.energy * n.idle_power + prices.idle_node_cpu * n.cpu for n in nodes], float)
    return Tariff(channel, activation, deploy, upkeep, usage)
