from dataclasses import replace
from random import Random

import pytest

import nfvopt
from nfvopt import Instance, Link, Network, Node, Prices, Request, Running, Vnf
from tests.support import examples
from tests.support.enumeration import best_next
from tests.support.tiny import tiny_instance


def assert_each_request_is_placed_best(instance):
    result = nfvopt.get_solver("myopic").solve(instance)
    assert not result.notes
    placements = {placement.request: placement for placement in result.solution.placements}
    costs = {served.request: served.admission_cost for served in result.metrics.requests}
    placed = []
    for request in sorted(instance.requests, key=lambda request: request.start):
        best = best_next(instance, request, placed)
        if request.id in placements:
            assert costs[request.id] == pytest.approx(best, abs=1e-9)
            placed.append(placements[request.id])
        elif best is not None:
            functions, prices = len(request.chain), instance.prices
            price = prices.revenue_per_vnf * functions + prices.revenue_per_hop * (functions + 1)
            assert instance.objective == "profit"
            assert best >= request.rate * price * request.duration - 1e-9


@pytest.mark.parametrize("seed", range(150))
def test_equals_enumeration(seed):
    assert_each_request_is_placed_best(tiny_instance(seed, objective=("cost", "profit")[seed % 2], groups=False))


def crowded_instance(seed):
    """Long chains of two VNFs on three nodes, so that a request competes with itself for everything."""
    draw = Random(seed)
    nodes = [
        Node(name, draw.choice([2, 3, 4, 6]), draw.choice([0, 5, 20]), 30, draw.choice([0, 0.1, 0.5])) for name in "abc"
    ]
    pairs = [("a", "b"), ("b", "c"), ("a", "c")][: draw.choice([2, 2, 3])]
    links = [
        Link(*pair, draw.choice([0, 1, 2]), draw.choice([10, 15, 25, 40]), draw.choice([0, 0.1])) for pair in pairs
    ]
    vnfs = [
        Vnf(name, draw.choice([1, 2]), draw.choice([15, 20, 30]), 0, draw.choice([0, 4, 9]), draw.choice([1, 0.7, 1.3]))
        for name in "fg"
    ]
    requests = [
        Request(f"r{i}", *draw.choices("abc", k=2), 10, draw.choices("fg", k=length), draw.choice([None, 3, 5]))
        for i, length in enumerate([2, 3 if len(pairs) == 3 else 4])
    ]
    return Instance(
        network=Network(nodes, links, duplex=seed % 3 == 0),
        vnfs=vnfs,
        running=[Running(draw.choice("abc"), "f", draw.choice([0, 5]))][: seed % 2],
        requests=requests,
        prices=Prices(
            energy=draw.choice([0, 1]), idle_node_cpu=draw.choice([0, 0, 6]), idle_vnf_cpu=draw.choice([0, 1])
        ),
    )


@pytest.mark.parametrize("seed", range(60))
def test_equals_enumeration_when_a_request_competes_with_itself(seed):
    assert_each_request_is_placed_best(crowded_instance(seed))


def test_revisits_a_node_to_share_its_own_replica():
    result = nfvopt.get_solver("myopic").solve(examples.instance("revisit"))
    assert result.metrics.objective == pytest.approx(62)


def test_packs_its_own_functions_into_the_fewest_replicas():
    # The rates are 3, 3, 7, 7 and a replica takes 10: sharing as soon as possible would need three, not two.
    instance = Instance(
        network=Network([Node("a", cpu=3)]),
        vnfs=[Vnf("f", 1, 10), Vnf("grow", 1, 10, rate_factor=7 / 3)],
        requests=[Request("r", "a", "a", 3, ["f", "f", "grow", "f", "f"])],
    )
    assert nfvopt.get_solver("myopic").solve(instance).metrics.served == 1


def test_rates_may_exactly_fill_a_replica():
    requests = [Request("x", "a", "a", 0.1, ["f"]), Request("y", "a", "a", 0.2, ["f"])]
    instance = Instance(network=Network([Node("a", cpu=1)]), vnfs=[Vnf("f", 1, 0.3)], requests=requests)
    assert nfvopt.get_solver("myopic").solve(instance).metrics.served == 2


def test_takes_the_fastest_of_equally_cheap_routes():
    links = [Link("a", "b", 9), Link("a", "c", 1), Link("c", "b", 1)]
    network = Network([Node("a"), Node("b"), Node("c")], links)
    instance = Instance(network=network, vnfs=[], requests=[Request("r", "a", "b", 1, [])])
    assert nfvopt.get_solver("myopic").solve(instance).metrics.delay == 2


def test_says_when_the_work_limit_cut_it_short():
    result = nfvopt.get_solver("myopic", work_limit=1).solve(nfvopt.load("abilene-30"))
    assert result.metrics.served == 27
    assert result.details["unproven"] > 0
    assert "work limit" in result.notes[0]


def test_keeps_a_warm_start_and_places_the_rest():
    instance = examples.instance("running-replicas")
    kept = examples.solution("running-replicas").placements[2]
    result = nfvopt.get_solver("myopic").solve(instance, warm_start=nfvopt.Solution((kept,)))
    assert result.metrics.served == 3
    assert kept in result.solution.placements


def test_without_sharing_each_function_has_its_own_replica():
    metrics = nfvopt.get_solver("myopic").solve(replace(nfvopt.load("abilene-20"), sharing=False)).metrics
    assert metrics.served > 10
    assert {replica.functions for replica in metrics.replicas} == {1}
