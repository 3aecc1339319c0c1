"""An instance in a few lines, with what would keep a solver from serving its requests."""

import networkx as nx

from nfvopt.model.instance import Instance
from nfvopt.model.wording import counted


def overview(instance: Instance) -> list[str]:
    network = instance.network
    parts = {"node": network.nodes, "link": network.links, "VNF": instance.vnfs, "request": instance.requests}
    lines = [", ".join(counted(len(entries), noun) for noun, entries in parts.items())]
    graph = nx.Graph((link.source, link.target) for link in network.links)
    graph.add_nodes_from(node.id for node in network.nodes)
    components = list(nx.connected_components(graph))
    if len(components) > 1:
        component = {node: number for number, nodes in enumerate(components) for node in nodes}
        apart = sum(component[request.source] != component[request.target] for request in instance.requests)
        between = f"; {counted(apart, 'request')} between them will be rejected" * bool(apart)
        lines.append(f"the network has {len(components)} unconnected parts{between}")
    most = max((node.cpu for node in network.nodes), default=0.0)
    if too_large := [vnf.id for vnf in instance.vnfs if vnf.cpu > most and not vnf.dedicated]:
        lines.append(f"no node has the CPU for {', '.join(too_large)}; the largest has {most:g}")
    return lines
