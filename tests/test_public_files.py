"""Other people's topology files, from the folder that NFVOPT_PUBLIC_FILES names."""

import json
import os
from pathlib import Path

import networkx as nx
import pytest

import nfvopt
from nfvopt.instances.generators import generate
from nfvopt.instances.importer import import_instance

FOLDER = Path(os.environ.get("NFVOPT_PUBLIC_FILES", "absent"))
if not (FOLDER / "counts.json").exists():
    pytest.skip("NFVOPT_PUBLIC_FILES names no folder of topology files", allow_module_level=True)
COUNTS = json.loads((FOLDER / "counts.json").read_text())


@pytest.mark.parametrize("name", COUNTS)
def test_imports_with_its_counts_and_solves(name, tmp_path):
    (tmp_path / "vnfs.csv").write_text("id,cpu,capacity\nnat,1,1e6\n")
    instance = import_instance(FOLDER / name, vnfs=tmp_path / "vnfs.csv", chain="nat").instance
    graph = nx.Graph((link.source, link.target) for link in instance.network.links)
    graph.add_nodes_from(node.id for node in instance.network.nodes)
    counts = len(graph), graph.size(), nx.number_connected_components(graph), len(instance.requests)
    assert dict(zip(("nodes", "links", "components", "demands"), counts, strict=True)) == COUNTS[name]

    generated = generate("services", FOLDER / name, 30, vnf_cpu_factor=0.1)
    for problem in instance, generated:
        result = nfvopt.get_solver("myopic").solve(problem)
        assert nfvopt.evaluate(problem, result.solution).valid
        assert result.metrics.served or not problem.requests
    apart = {request.id for request in generated.requests if not nx.has_path(graph, request.source, request.target)}
    assert apart == {each.request for each in result.rejected if "different components" in each.reason}


@pytest.mark.parametrize(
    "name", [name for name in COUNTS if name.startswith(("zoo", "sndlib")) and name.endswith(("graphml", ".xml"))]
)
def test_both_formats_of_a_network_agree(name):
    twin = name.replace(".graphml", ".gml").replace(".xml", ".txt")
    first, second = (import_instance(FOLDER / file).instance for file in (name, twin))
    assert (first.network.nodes, first.requests) == (second.network.nodes, second.requests)
    assert set(first.network.links) == set(second.network.links)
