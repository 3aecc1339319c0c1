from dataclasses import fields, replace

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from nfvopt import InputError, load
from nfvopt.instances.generators import generate
from nfvopt.instances.parameters import FAMILIES, MEANINGS
from nfvopt.instances.topologies import load_topology


def graph_of(instance):
    graph = nx.Graph((link.source, link.target) for link in instance.network.links)
    graph.add_nodes_from(node.id for node in instance.network.nodes)
    return graph


def spans(values, low, high):
    """Within the span, and reaching its outer fifths."""
    values, margin = list(values), (high - low) / 5
    return low <= min(values) < low + margin and high - margin < max(values) <= high


def test_sharing_follows_the_papers_table():
    instance = generate("sharing", "topozoo/Bics", 300)
    nodes, links, requests = instance.network.nodes, instance.network.links, instance.requests
    assert spans((node.cpu for node in nodes), 60_000, 80_000)
    assert spans((node.processing_cost for node in nodes), 0.15, 0.22)
    assert {(node.idle_power, node.peak_power) for node in nodes} == {(80.5, 2735)}
    assert spans((link.bandwidth for link in links), 400, 800)
    assert spans((link.delay for link in links), 2, 5)
    assert spans((link.cost for link in links), 0.05, 0.12)
    assert spans((request.rate for request in requests), 4.8, 48)
    assert spans((request.max_delay for request in requests), 10, 30)
    assert {len(request.chain) for request in requests} == set(range(2, 11))
    assert all(request.source != request.target for request in requests)
    assert not instance.timed


@pytest.mark.parametrize(
    ("name", "nodes", "links"),
    [("abilene", 11, 14), ("Bics", 33, 48), ("nsfnet", 14, 21), ("usnet", 24, 43), ("fat-tree-4", 36, 48)],
)
def test_named_networks(name, nodes, links):
    graph = graph_of(generate("sharing", name, 1))
    assert (len(graph), graph.size(), nx.is_connected(graph)) == (nodes, links, True)


def test_a_fat_trees_switches_neither_host_nor_send():
    instance = generate("sharing", "fat-tree-4", 100)
    servers = {node.id for node in instance.network.nodes if node.cpu}
    assert len(servers) == 16
    assert {end for request in instance.requests for end in (request.source, request.target)} == servers
    assert {degree for node, degree in graph_of(instance).degree if node not in servers} == {4}


def test_random_graphs_are_connected_and_as_dense_as_asked():
    assert all(nx.is_connected(graph_of(generate("sharing", "random-10", 0, seed))) for seed in range(20))
    assert nx.density(graph_of(generate("sharing", "random-60", 0))) == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("family", ["sharing", "parallel", "services"])
def test_a_seed_fixes_the_instance_and_more_requests_extend_fewer(family):
    few, many = (generate(family, "random-12", count, seed=3, arrival_rate=5) for count in (5, 9))
    assert replace(many, name=few.name, requests=many.requests[:5]) == few
    assert generate(family, "random-12", 5, seed=4, arrival_rate=5).requests != few.requests


def test_arrivals_are_poisson_and_lifetimes_exponential():
    requests = generate("sharing", "abilene", 5000, arrival_rate=20, lifetime=3).requests
    arrivals, lifetimes = np.array([(request.arrival, request.lifetime) for request in requests]).T
    gaps = np.diff(arrivals, prepend=0)
    assert stats.kstest(gaps, stats.expon(scale=1 / 20).cdf).pvalue > 0.01
    assert stats.kstest(lifetimes, stats.expon(scale=3).cdf).pvalue > 0.01
    assert stats.pearsonr(gaps[:-1], gaps[1:]).pvalue > 0.01
    assert stats.pearsonr(gaps, lifetimes).pvalue > 0.01
    counts = np.bincount(arrivals.astype(int))[:-1]
    assert counts.var() / counts.mean() == pytest.approx(1, abs=0.25)


def test_services_follow_the_networks_demands():
    demands = {(source, target): rate for source, target, rate in load_topology("sndlib/polska").demands}
    mean = np.mean(list(demands.values()))
    requests = generate("services", "sndlib/polska", 66, services="video", users=20).requests
    assert {(r.source, r.target): r.rate for r in requests} == {
        pair: 4 * round(20 * rate / mean) for pair, rate in demands.items()
    }


def test_services_take_delay_from_distance_and_fit_one_replica():
    instance = generate("services", "usnet", 200, users=1000)
    assert instance.network.links[0].delay == 800 / 200
    assert max(request.rate for request in instance.requests) == 600


@pytest.mark.parametrize("span", ["3-5", "3..5", " 3 - 5 ", ["3", "5"], (3, 5)])
def test_parameters_may_be_text(span):
    instance = generate("sharing", "abilene", "40", seed="1", chain_length=span, rate="1e-1", duplex="true")
    assert instance == generate("sharing", "abilene", 40, seed=1, chain_length=(3, 5), rate=0.1, duplex=True)
    assert {len(request.chain) for request in instance.requests} == {3, 4, 5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"family": "shared"}, "did you mean 'sharing'"),
        ({"topology": "topozoo/Abilen"}, "did you mean 'topozoo/Abilene'"),
        ({"topology": "random-99999"}, "at most 10,000"),
        ({"topology": "fat-tree-3"}, "even number"),
        ({"requests": -1}, "requests: must be at least 0"),
        ({"requests": 10**9}, "requests: must be at most"),
        ({"chain_lenght": 3}, "did you mean 'chain_length'"),
        ({"rate": "9-3"}, "rate: .*smaller number first"),
        ({"rate": "fast"}, "rate.*must be a number"),
        ({"cpu": "nan"}, "cpu.*finite"),
        ({"lifetime": 5}, "give arrival_rate"),
    ],
)
def test_bad_parameters(change, message):
    with pytest.raises(InputError, match=message):
        generate(**{"family": "sharing", "topology": "abilene", "requests": 3} | change)


def test_the_command_gives_the_same_file_from_the_same_seed(cli, tmp_path):
    for name in "a.json", "b.json":
        options = ["--topology", "random-9", "--requests", "4", "--seed", "2", "--chain-length", "3", "--duplex"]
        assert "9 nodes" in cli("generate", "sharing", *options, "-o", tmp_path / name).out
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    assert load(tmp_path / "a.json") == generate("sharing", "random-9", 4, 2, chain_length=3, duplex=True)


def test_every_parameter_is_an_option():
    assert {parameter.name for kind in FAMILIES.values() for parameter in fields(kind)} == set(MEANINGS)


def test_parallel_follows_the_papers_table():
    instance = generate("parallel", "nsfnet", 50)
    assert spans((link.delay for link in instance.network.links), 4, 8)
    assert {(vnf.delay, vnf.capacity, vnf.dedicated) for vnf in instance.vnfs} == {(1, 5000, True), (2, 5000, True)}
    assert {sum(node.may_host(vnf.id) for node in instance.network.nodes) for vnf in instance.vnfs} == {6}
    assert {len(set(request.functions())) for request in instance.requests} == {4, 5, 6, 7, 8}
    assert {request.chain[1].branches for request in instance.requests} == {2, 3, 4}


def test_parallel_deadlines_are_alpha_times_the_least_delay(tmp_path):
    (tmp_path / "pair.csv").write_text("source,target,delay\na,b,5\n")
    settings = {"chain_length": 4, "branches": 2, "vnf_delay": 1, "host_share": 1, "alpha": 1.2}
    (request,) = generate("parallel", tmp_path / "pair.csv", 1, **settings).requests
    assert request.max_delay == pytest.approx(1.2 * (5 + 3 + 4))  # the link, three functions in a row, copy and merge


def test_a_pool_is_all_that_runs():
    instance = generate("parallel", "nsfnet", 5, pool=2)
    assert len(instance.running) == 10 * 6 * 2
    assert not any(node.hosts for node in instance.network.nodes)
    assert not any(vnf.dedicated for vnf in instance.vnfs)
    assert all(request.max_delay for request in instance.requests)
