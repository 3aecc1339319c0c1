"""GML and GraphML, through networkx. Both are read as directed multigraphs, so that every link stays as listed."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import Element

import networkx as nx

from nfvopt.instances.topologies.attributes import build_topology
from nfvopt.instances.topologies.topology import Topology
from nfvopt.model.errors import InputError
from nfvopt.model.limits import MAX_NESTING

_GML_GRAPH = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)')
# networkx would read 1e3 as 1, followed by a key e3.
_GML_EXPONENT = re.compile(r'"[^"]*"|#.*|(?<![\w.])(\d+)(?=[eE][+-]?\d)')
_GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"


def from_gml(name: str, text: str) -> Topology:
    opening = next((match for match in _GML_GRAPH.finditer(text) if match[1]), None)
    if opening is None:
        raise InputError("has no `graph [`; check that it is a GML file")
    text = f"{text[: opening.end()]} directed 1 multigraph 1 {text[opening.end() :]}"
    text = _GML_EXPONENT.sub(lambda match: match[0] + "." * bool(match[1]), text)
    with _reworded("GML"):
        graph = nx.parse_gml(text, label="id")
    return _topology(name, graph)


def from_graphml(name: str, root: Element) -> Topology:
    for element in root.iter():
        if not element.tag.startswith("{"):
            element.tag = _GRAPHML + element.tag
    graphs = list(root.iter(f"{_GRAPHML}graph"))
    if len(graphs) != 1:
        raise InputError(f"holds {len(graphs)} graphs; save it with one, and without groups of nodes")
    graphs[0].set("edgedefault", "directed")
    nodes = [node.get("id") for node in root.iter(f"{_GRAPHML}node")]
    declared = set(nodes)
    if None in declared or len(declared) < len(nodes):
        raise InputError("a node has no id, or the id of another; give each its own")
    for position, edge in enumerate(root.iter(f"{_GRAPHML}edge")):
        edge.attrib.update(id=f"e{position}", directed="true")
        for end in edge.get("source"), edge.get("target"):
            if end not in declared:  # networkx would make it up
                raise InputError(f"edge {position + 1} ends at {end!r}, which is no node; correct it")
    for key in root.iter(f"{_GRAPHML}key"):
        key.set("attr.type", "string")  # files declare int and then write 2.5
    reader = nx.readwrite.graphml.GraphMLReader(force_multigraph=True)
    with _reworded("GraphML"), warnings.catch_warnings(action="ignore"):
        graph = reader.make_graph(graphs[0], *reader.find_graphml_keys(root))
    return _topology(name, graph)


def _topology(name: str, graph: Any) -> Topology:
    defaults = graph.graph.get("node_default"), graph.graph.get("edge_default")
    node_default, edge_default = (default if isinstance(default, dict) else {} for default in defaults)
    nodes = [(key, node_default | attributes) for key, attributes in graph.nodes(data=True)]
    links = [(source, target, edge_default | attributes) for source, target, attributes in graph.edges(data=True)]
    return build_topology(name, nodes, links)


@contextmanager
def _reworded(language: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"is nested more than {MAX_NESTING} levels deep; no such file is valid") from None
    except (nx.NetworkXError, AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        complaint = re.sub(r"\((\d+), (\d+)\)$", r"line \1", str(error).partition("\n")[0])[:200]
        raise InputError(f"is not valid {language} ({complaint}); fix it there, or export it again") from None
