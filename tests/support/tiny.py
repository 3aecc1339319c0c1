"""Seeded random instances that mix every feature of the model, and are small enough to enumerate."""

import random
from itertools import combinations
from math import prod

from nfvopt import Group, Instance, Link, Network, Node, Parallel, Prices, Request, Running, Vnf
from tests.support.enumeration import partitions, simple_paths

_COMBINATIONS = 8000  # of all requests' placements, valid or not
_WAYS = 400  # to place one request, valid or not


def tiny_instance(seed, *, objective=None, groups=None, timed=None, requests=None):
    """What is None is drawn from the seed. With `groups`, the first request has one; `requests` is a count.

    Up to 4 requests, `optimum` is quick. With more, each is richer, and only `placements` and `best_next` are.
    """
    draw = random.Random(seed)
    drawn = draw.choice(["cost", "cost", "profit", "latency"]), draw.random() < 0.4, draw.random() < 0.35
    objective, groups, timed, count = (
        default if given is None else given
        for given, default in zip(
            (objective, groups, timed, requests), (*drawn, draw.choice([2, 3, 3, 4])), strict=True
        )
    )
    vnfs = [_vnf(draw, name) for name in ("fw", "nat", "ids")[: draw.choice([1, 2, 2, 3, 3])]]
    network = _network(draw, vnfs)
    running = _running(draw, network, vnfs)
    routings = _routing_counter(network, running)
    made, left = [], _COMBINATIONS

    def ways(outline):
        """Roughly: the more functions of a type came before, the more replicas there are to choose from."""
        before = [vnf for request in made[-3:] for vnf in request.functions()]
        own = list(Request("r", *outline[:2], 1, outline[2]).functions())
        return routings(*outline) * prod(1 + 0.4 * (before + own[:at]).count(vnf) for at, vnf in enumerate(own))

    for index in range(count):
        share = _WAYS if count > 4 else min(left ** (1 / (count - index)) * draw.choice([1, 2, 3]), left, _WAYS)
        group_chance = (1 if index == 0 else 0.4) if groups else 0
        tries = [_outline(draw, network, vnfs, group_chance) for _ in range(16)]
        fitting = (outline for outline in tries if 0 < ways(outline) <= share)
        outline = next(fitting, None) or min(tries, key=lambda outline: ways(outline) or _WAYS)
        if index and draw.random() < 0.4 and not ways(tries[0]):
            outline = tries[0]
        left = max(left / (ways(outline) + 1), 1)
        made.append(_request(draw, f"r{index}", *outline, timed))
    return Instance(
        name=f"tiny-{seed}",
        objective=objective,
        network=network,
        vnfs=vnfs,
        running=running,
        requests=made,
        prices=Prices(
            energy=draw.choice([0, 0.05, 0.13]),
            idle_node_cpu=draw.choice([0, 0, 0.5, 4]),  # at 4, starting a replica can earn money
            idle_vnf_cpu=draw.choice([0, 0.25, 2]),
            revenue_per_vnf=draw.choice([0.3, 0.7, 1.5]),
            revenue_per_hop=draw.choice([0, 0.2, 0.6]),
        ),
        parallel=Parallel(
            copy_delay=draw.choice([0, 0.25, 1]),
            merge_delay=draw.choice([0, 0.5]),
            skew_weight=draw.choice([0, 0.5, 1, 3]),
            paths=draw.choice([1, 2, 3]),
        ),
        sharing=draw.random() > 0.12,
    )


def _vnf(draw, name):
    return Vnf(
        name,
        cpu=draw.choice([1, 2, 2, 3]),
        capacity=draw.choice([60, 80, 100, 100]),
        delay=draw.choice([0, 0.3, 1, 2]),
        deploy_cost=draw.choice([0, 3, 10, 17.5]),
        rate_factor=draw.choice([1, 1, 1, 0.5, 0.7, 1.5]),
        dedicated=draw.random() < 0.25,
    )


def _network(draw, vnfs):
    names = [vnf.id for vnf in vnfs]
    ids = draw.sample("ABCDE", draw.choice([2, 3, 3, 3, 4, 4, 5]))
    servers = draw.sample(ids, min(draw.choice([1, 2, 2, 2, 3]), len(ids)))
    nodes = []
    for node in ids:
        if node not in servers:
            nodes.append(Node(node))
            continue
        idle = draw.choice([0, 40, 100])
        nodes.append(
            Node(
                node,
                cpu=draw.choice([3, 4, 6, 8]),
                idle_power=idle,
                peak_power=draw.choice([None, idle + 50, idle + 200]),
                processing_cost=draw.choice([0, 0.1, 0.23, {name: draw.choice([0.05, 0.3]) for name in names[1:]}]),
                hosts=draw.sample(names, draw.randint(0, len(names)))
                if node != servers[0] and draw.random() < 0.5
                else None,
            )
        )
    pairs = [(draw.choice(ids[:index]), ids[index]) for index in range(1, len(ids))]
    spare = [pair for pair in combinations(ids, 2) if pair not in pairs]
    pairs += draw.sample(spare, min(draw.choice([0, 1, 1, 1, 2]), len(spare)))
    if draw.random() < 0.08:
        pairs = [pair for pair in pairs if ids[-1] not in pair]
    links = [
        Link(
            *draw.sample(pair, 2),
            delay=draw.choice([0, 0.1, 0.2, 1, 1, 2, 3.3]),
            bandwidth=draw.choice([None, None, 60, 100, 150, 220]),
            cost=draw.choice([0, 0.05, 0.1, 0.31]),
        )
        for pair in pairs
    ]
    return Network(nodes, links, duplex=draw.random() < 0.4)


def _running(draw, network, vnfs):
    running, free = [], {node.id: node.cpu for node in network.nodes if node.cpu}
    for _ in range(draw.choice([0, 0, 0, 1, 2])):
        node, vnf = draw.choice(list(free)), draw.choice(vnfs)
        if not vnf.dedicated and vnf.cpu <= free[node]:
            free[node] -= vnf.cpu
            running.append(Running(node, vnf.id, draw.choice([0, 20, 50])))
    return running


def _outline(draw, network, vnfs, group_chance):
    """Source, target and chain."""

    def functions(count):
        return [draw.choice(vnfs).id for _ in range(count)]

    chain = functions(draw.choice([0, 1, 1, 1, 2, 2, 2, 3]))
    if draw.random() < group_chance:
        chain = chain[: draw.choice([0, 0, 1, 2])]
        for size in draw.choice([[2], [2], [2], [3], [3], [1], [2, 1], [2, 2]]):
            group = Group(functions(size), draw.choice([None, None, min(2, size), draw.randint(1, size)]))
            chain.insert(draw.randint(0, len(chain)), group)
    return draw.choice(network.nodes).id, draw.choice(network.nodes).id, tuple(chain)


def _request(draw, name, source, target, chain, timed):
    functions = sum(1 if isinstance(stage, str) else len(stage.parallel) for stage in chain)
    return Request(
        name,
        source,
        target,
        rate=draw.choice([10, 20, 25, 30, 40, 40, 50, 60]),
        chain=chain,
        max_delay=draw.choice([None, None, 2 + functions, 4.5 + functions, 7 + 2 * functions]),
        arrival=draw.choice([0, 0.5, 1, 2, 3]) if timed else None,
        lifetime=draw.choice([0.5, 1.5, 2, 2, 4]) if timed else None,
    )


def _routing_counter(network, running):
    """A function that counts a request's choices of branches, hosts and routes, whatever the limits."""
    links = tuple((link.source, link.target) for link in network.links)
    ids = [node.id for node in network.nodes]
    paths = {(start, end): len(simple_paths(links, start, end)) for start in ids for end in ids}
    sites = {(replica.node, replica.vnf) for replica in running}

    def count(start, end, stages, merged=False):
        def hop(node):
            return int(node == start) if merged else paths[start, node]

        if not stages:
            return hop(end)
        stage, rest = stages[0], stages[1:]
        if isinstance(stage, str):
            hosts = [n.id for n in network.nodes if (n.cpu and n.may_host(stage)) or (n.id, stage) in sites]
            return sum(hop(node) * count(node, end, rest) for node in hosts)
        return sum(
            after * sum(prod(count(start, merge, branch) for branch in branches) for branches in partitions(stage))
            for merge in ids
            if (after := count(merge, end, rest, merged=True))
        )

    return count
