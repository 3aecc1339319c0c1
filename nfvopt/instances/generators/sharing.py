"""The `sharing` family: random chains of five shared VNF types."""

from itertools import islice

from nfvopt.instances.generators.draws import Draws, scaled_vnf, uniform
from nfvopt.instances.parameters import SharingParameters
from nfvopt.model.instance import Instance

# CPU, capacity and deploy cost, which the paper does not give.
_VNFS = {
    "firewall": (4000, 400, 20),
    "proxy": (4000, 400, 25),
    "nat": (2000, 400, 10),
    "dpi": (8000, 300, 40),
    "balancer": (2000, 500, 15),
}


def sharing_instance(draws: Draws, count: int, parameters: SharingParameters) -> Instance:
    delays, rates, chains, deadlines = map(draws.stream, ("vnfs", "rates", "chains", "deadlines"))
    vnfs = [
        scaled_vnf(name, *sizes, parameters) | {"delay": uniform(delays, parameters.vnf_delay)}
        for name, sizes in _VNFS.items()
    ]
    names = list(_VNFS)
    requests = [
        {
            "source": source,
            "target": target,
            "rate": uniform(rates, parameters.rate),
            "chain": chains.choices(names, k=chains.randint(*parameters.chain_length)),
            "max_delay": parameters.max_delay and uniform(deadlines, parameters.max_delay),
        }
        for source, target in islice(draws.ends(), count)
    ]
    return draws.instance(draws.nodes(), vnfs, requests)
