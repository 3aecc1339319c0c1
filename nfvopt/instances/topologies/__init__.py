"""Networks from other tools' files, and by name."""

from dataclasses import asdict
from pathlib import Path

from nfvopt.instances.documents import decode, parse_json, read_bytes
from nfvopt.instances.files import is_yaml, read_instance
from nfvopt.instances.tables import find_tables, holds_tables
from nfvopt.instances.topologies import sndlib
from nfvopt.instances.topologies.from_tables import with_tables
from nfvopt.instances.topologies.named import named_topology
from nfvopt.instances.topologies.node_link import from_node_link
from nfvopt.instances.topologies.rocketfuel import from_latencies
from nfvopt.instances.topologies.topology import Fields, Topology
from nfvopt.instances.xml_text import parse_xml
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Link, Node
from nfvopt.model.output import PathLike
from nfvopt.model.validation import located


def load_topology(source: PathLike, *, seed: int = 0, link_probability: float | None = None) -> Topology:
    """Reads a network file, or else gives the network of that name. The keywords are for random graphs."""
    path = Path(source)
    if holds_tables(path):
        tables = find_tables(path, only=("nodes", "links"))
        return with_tables(Topology(path.stem, (), ()), tables.get("nodes"), tables.get("links"))
    if is_yaml(path):
        return _of_instance(path)
    with located(source):
        if not path.suffix and not path.is_file():
            return named_topology(str(source), seed, link_probability)
        content = read_bytes(path)
        if path.suffix.lower() != ".json":
            return _of_graph_file(path, content)
        if not (isinstance(data := parse_json(content), dict) and "network" in data):
            return from_node_link(path.stem, data)
    return _of_instance(path)


def _of_graph_file(path: Path, content: bytes) -> Topology:
    suffix = path.suffix.lower()
    if suffix in (".graphml", ".xml"):
        root = parse_xml(content)
        if root.tag.rpartition("}")[2] != "graphml":
            return sndlib.from_xml(path.stem, root)
        from nfvopt.instances.topologies.graph_files import from_graphml

        return from_graphml(path.stem, root)
    if suffix == ".gml":
        from nfvopt.instances.topologies.graph_files import from_gml

        return from_gml(path.stem, decode(content))
    if suffix not in (".txt", ".native", ".intra", ""):
        raise InputError("is of no known kind; use .graphml, .gml, .xml, .json, .txt, .intra, .csv or .xlsx")
    if path.name.endswith("weights.intra"):
        raise InputError("holds routing weights, not delays; use the network's latencies.intra")
    text = decode(content)
    return sndlib.from_native(path.stem, text) if sndlib.is_native(text) else from_latencies(path.stem, text)


def _of_instance(path: Path) -> Topology:
    def stated(part: Node | Link) -> Fields:
        """A 0 says nothing, except of a switch's CPU and a link's limits."""
        kept = ("cpu", "delay", "bandwidth", "hosts", "lon", "lat")
        return {field: value for field, value in asdict(part).items() if value or (value is not None and field in kept)}

    network = read_instance(path).network
    nodes, links = tuple(map(stated, network.nodes)), tuple(map(stated, network.links))
    return Topology(path.stem, nodes, links, duplex=network.duplex)
