"""The `services` family: web, VoIP, video and gaming traffic, by the network's demands or a gravity model."""

from collections.abc import Iterator
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from nfvopt.instances.generators.draws import Draws, scaled_vnf
from nfvopt.instances.parameters import ServicesParameters
from nfvopt.model.instance import Instance


class _Service(NamedTuple):
    chain: tuple[str, ...]
    user_rate: float
    max_delay: float


_SERVICES = {
    "web": _Service(("nat", "firewall", "monitor", "wan-optimizer", "ids"), 0.1, 100),
    "voip": _Service(("nat", "firewall", "monitor", "firewall", "nat"), 0.064, 100),
    "video": _Service(("nat", "firewall", "monitor", "video-optimizer", "ids"), 4, 100),
    "gaming": _Service(("nat", "firewall", "video-optimizer", "wan-optimizer", "ids"), 0.05, 60),
}
# Cores, Mb/s and ms.
_VNFS = {
    "firewall": (4, 600, 0.8),
    "ids": (8, 600, 0.01),
    "nat": (16, 3200, 0.1),
    "monitor": (10, 2000, 0.1),
    "video-optimizer": (8, 2320, 0.25),
    "wan-optimizer": (2, 300, 0.2),
}


def services_instance(draws: Draws, count: int, parameters: ServicesParameters) -> Instance:
    vnfs = {
        name: scaled_vnf(name, cores, capacity, deploy_cost=cores, parameters=parameters) | {"delay": delay}
        for name, (cores, capacity, delay) in _VNFS.items()
    }
    traffic = _demands if draws.topology.demands else _gravity
    requests = []
    for source, target, name, weight in islice(traffic(draws, parameters), count):
        service = _SERVICES[name]
        # A function's traffic is not split, so a request has no more users than one replica carries.
        most = min(vnfs[vnf]["capacity"] for vnf in service.chain) // service.user_rate
        users = max(1, round(min(parameters.users * weight, most)))
        flow = {"source": source, "target": target, "rate": round(users * service.user_rate, 3)}
        requests.append(flow | {"chain": service.chain, "max_delay": service.max_delay * parameters.max_delay_factor})
    return draws.instance(draws.nodes(), list(vnfs.values()), requests)


def _demands(draws: Draws, parameters: ServicesParameters) -> Iterator[tuple[str, str, str, float]]:
    """Every service of every demand in random order, before any comes again. The mean weight is 1."""
    random, demands = draws.stream("services"), draws.topology.demands
    mean = fmean(demand.rate for demand in demands)
    flows = [(source, target, name, rate / mean) for source, target, rate in demands for name in parameters.services]
    while True:
        random.shuffle(flows)
        yield from flows


def _gravity(draws: Draws, parameters: ServicesParameters) -> Iterator[tuple[str, str, str, float]]:
    """The weight of a pair is the product of its nodes' masses, which are exponential with mean 1."""
    random = draws.stream("services")
    masses = {node["id"]: random.expovariate(1) for node in draws.topology.nodes}
    for source, target in draws.ends():
        yield source, target, random.choice(parameters.services), masses[source] * masses[target]
