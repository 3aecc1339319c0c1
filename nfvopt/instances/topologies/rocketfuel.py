"""Rocketfuel's latencies: two routers and a delay in ms on each line."""

from nfvopt.instances.topologies.attributes import build_topology, number
from nfvopt.instances.topologies.topology import Topology
from nfvopt.model.errors import InputError
from nfvopt.model.validation import located


def from_latencies(name: str, text: str) -> Topology:
    links = []
    for line_number, line in enumerate(text.splitlines(), 1):
        if (words := line.split()) and not words[0].startswith("#"):
            with located(f"line {line_number}"):
                if len(words) != 3:
                    raise InputError("is not `node node latency`; correct it, or name a table's file .csv")
                links.append((words[0], words[1], {"delay": number("the latency", words[2])}))
    nodes = dict.fromkeys(end for source, target, _ in links for end in (source, target))
    return build_topology(name, [(node, {}) for node in nodes], links)
