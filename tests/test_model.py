import dataclasses

import networkx as nx
import pytest

import nfvopt
from nfvopt import Bound, Group, Instance, Network, Node, Request, Vnf


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Node("a", cpu=-1), "Node: cpu.*must be at least 0"),
        (lambda: Node("a", cpus=1), "unknown field 'cpus'; did you mean 'cpu'"),
        (lambda: Node("a", idle_power=2, peak_power=1), "peak_power 1 is below idle_power 2"),
        (lambda: Vnf(id="f", cpu=1, capacity=float("nan")), "capacity.*must be a finite number"),
        (lambda: Group(["f"], branches=2), "1 functions cannot fill 2 branches"),
        (lambda: Request("r", "a", "b", 1, "firewall"), "must be a list"),
        (
            lambda: Instance(network=Network([Node("a")]), vnfs=[], requests=[Request("r", "a", "A", 1, [])]),
            "unknown target node 'A'; did you mean 'a'",
        ),
    ],
)
def test_construction_in_python_is_validated(build, message):
    with pytest.raises(nfvopt.InputError, match=message):
        build()


def test_an_instance_is_frozen_and_a_changed_copy_is_validated():
    instance = nfvopt.load("abilene-20")
    with pytest.raises(dataclasses.FrozenInstanceError):
        instance.objective = "profit"
    with pytest.raises(nfvopt.InputError, match="unknown VNF"):
        dataclasses.replace(instance, vnfs=instance.vnfs[:1])


def test_a_network_comes_from_a_networkx_graph():
    graph = nx.path_graph(3)
    nx.set_edge_attributes(graph, 2, "delay")
    graph.nodes[1].update(cpu=8, colour="red")
    network = Network.from_networkx(graph)
    assert network.nodes == (Node("0"), Node("1", cpu=8), Node("2"))
    assert [(link.source, link.target, link.delay) for link in network.links] == [("0", "1", 2), ("1", "2", 2)]


@pytest.mark.parametrize(("objective", "limit", "gap"), [(200, 150, 0.25), (-200, -150, 0.25), (0, 0, 0), (0, 5, None)])
def test_the_gap(objective, limit, gap):
    assert Bound(1, limit).gap(objective) == gap


def test_only_profit_is_optimal_without_a_proven_count():
    assert not Bound(5, 10.0).proves("cost", 4, 10.0)
    assert Bound(5, 10.0).proves("profit", 4, 10.0)
