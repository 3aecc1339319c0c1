"""networkx's node-link JSON, with `links` (old) or `edges` (new), and topohub's demands."""

from typing import Any

from nfvopt.instances.topologies.attributes import build_topology
from nfvopt.instances.topologies.topology import Topology
from nfvopt.model.errors import InputError


def from_node_link(name: str, data: Any) -> Topology:
    """Reads the lists itself: networkx would overwrite a parallel link, and make up a node for a misspelt end."""
    if not isinstance(data, dict) or "nodes" not in data or ("edges" in data) == ("links" in data):
        raise InputError("is not node-link JSON; it needs a list 'nodes', and a list 'edges' or 'links'")
    nodes = _entries(data, "nodes", "id")
    links = _entries(data, "edges" if "edges" in data else "links", "source", "target")
    matrix = data["graph"].get("demands", {}) if isinstance(data.get("graph"), dict) else {}
    if not (isinstance(matrix, dict) and all(isinstance(row, dict) for row in matrix.values())):
        raise InputError('graph.demands: must be written as {"source": {"target": rate}}')
    return build_topology(
        name,
        [(node["id"], node) for node in nodes],
        [(link["source"], link["target"], link) for link in links],
        [(source, target, rate) for source, row in matrix.items() for target, rate in row.items()],
    )


def _entries(data: dict[str, Any], name: str, *required: str) -> list[dict[str, Any]]:
    entries = data[name]
    if not isinstance(entries, list):
        raise InputError(f"{name}: must be a list")
    for position, entry in enumerate(entries):
        for field in required:
            if not isinstance(entry, dict) or entry.get(field) is None:
                raise InputError(f"{name}[{position}]: the field {field!r} is missing; add it")
    return entries
