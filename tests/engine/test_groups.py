from dataclasses import replace
from math import inf
from random import Random

import numpy as np
import pytest

import nfvopt
from nfvopt import Group, Instance, Link, Network, Node, Parallel, Prices, Request, Running, Solution, Vnf
from nfvopt.engine.groups.scratch import new_group_search
from nfvopt.engine.groups.search import best_grouped
from nfvopt.engine.latency import plan_latency
from nfvopt.engine.placer import best_plan
from nfvopt.engine.plan import NONE
from nfvopt.engine.problem import Tariff
from nfvopt.engine.state import State
from nfvopt.instances.generators import generate
from tests.support import examples
from tests.support.enumeration import best_next, placements
from tests.support.tiny import tiny_instance

OBJECTIVES = "latency", "cost", "profit"


def assert_each_request_gets_its_best_plan(instance):
    state, plans = State(instance), {}
    for request in state.arrivals():
        placed = state.solution(plans).placements
        best = best_next(instance, instance.requests[request], placed)
        found, quick = best_plan(state, request, 10**6), best_plan(state, request, 0)
        assert found.proven
        assert (found.plan is None) == (quick.plan is None) == (best is None)
        if best is not None:
            assert found.value == pytest.approx(best, abs=1e-9)
            assert nfvopt.evaluate(instance, state.solution(plans | {request: quick.plan})).valid
            plans[request], cost = found.plan, state.reserve(request, found.plan)
            value = plan_latency(state.problem, request, found.plan) if state.problem.latency else cost
            assert value == pytest.approx(best, abs=1e-9)
    assert nfvopt.evaluate(instance, state.solution(plans)).valid


def crowded_instance(seed):
    """Groups of two VNFs on three nodes, so that branches compete for nodes, replicas and links."""
    draw = Random(seed)
    nodes = [Node(n, draw.choice([1, 2, 3, 4]), draw.choice([0, 5, 20]), 30, draw.choice([0, 0.1, 0.5])) for n in "abc"]
    pairs = [("a", "b"), ("b", "c"), ("a", "c")][: draw.choice([2, 2, 3])]
    links = [Link(*p, draw.choice([0, 1, 2.5]), draw.choice([10, 20, 30, 50]), draw.choice([0, 0.1])) for p in pairs]
    vnfs = [
        Vnf(name, 1, draw.choice([15, 20, 30]), draw.choice([0, 1, 4]), draw.choice([0, 4]), draw.choice([1, 0.7]))
        for name in "fg"
    ]

    def stage(size):
        return Group(draw.choices("fg", k=size), draw.choice([None, size, 2])) if size > 1 else draw.choice("fg")

    shapes = [[2], [1, 2], [2, 1]] if len(pairs) == 3 else [[3], [4], [1, 3], [2, 2], [1, 1, 2], [1, 2, 1], [2, 1, 1]]
    requests = [
        Request(name, *draw.choices("abc", k=2), 10, [*map(stage, shape)], draw.choice([None, None, 7, 12]))
        for name, shape in [("r1", [2]), ("r2", draw.choice(shapes))]
    ]
    return Instance(
        objective=OBJECTIVES[seed % 2],
        network=Network(nodes, links, duplex=seed % 3 == 0),
        vnfs=vnfs,
        running=[Running(draw.choice("abc"), "f", draw.choice([0, 5]))][: draw.randrange(2)],
        requests=requests,
        prices=Prices(draw.choice([0, 1]), draw.choice([0, 0, 6]), draw.choice([0, 1])),
        parallel=Parallel(draw.choice([0, 0.5]), 0, draw.choice([0, 1, 3]), draw.choice([1, 2])),
        sharing=draw.random() < 0.85,
    )


@pytest.mark.parametrize("seed", range(63))
def test_equals_enumeration(seed):
    assert_each_request_gets_its_best_plan(tiny_instance(seed, objective=OBJECTIVES[seed % 3], groups=seed % 9 > 0))


@pytest.mark.parametrize("seed", range(1, 18))
def test_equals_enumeration_when_branches_compete(seed):
    assert_each_request_gets_its_best_plan(crowded_instance(seed))


@pytest.mark.parametrize("seed", range(40))
def test_minimises_any_tariff_with_a_valid_floor(seed):
    instance = tiny_instance(seed, objective=OBJECTIVES[seed % 2], groups=True, timed=False, requests=2)
    state, draw = State(instance), np.random.default_rng(seed)
    plans = [state.plans_of(Solution((placement,)))[0] for placement in placements(instance, instance.requests[0])]
    search = new_group_search(state.problem, state.delays)
    outcome, true = search.outcome[0], state.problem
    for weight in (1, 0, 1):  # one scratch serves changing prices
        outcome["latency_weight"] = weight
        scales = Tariff(channel=0.05, activation=3, deploy=2, upkeep=2, usage=0.1)
        choices = [0, 0, 0, 0.3, 0.5, 1, 1, 2, 2, 5, inf]
        tariff = Tariff._make(s * draw.choice(choices, p.shape) for s, p in zip(scales, true.tariff, strict=True))
        state.problem = true._replace(tariff=tariff)

        def value(plan, weight=weight):
            price = state.reserve(0, plan)
            state.release(0)
            return price + weight * true.latency * plan_latency(true, 0, plan)

        best = min(map(value, plans), default=inf)
        for work_limit in (0, 10**6):
            length = best_grouped(true, state.ledger, tariff, search, 0, inf, work_limit)
            assert outcome["cost"] == pytest.approx(inf if length == NONE else value(search.plan[:length]))
            assert outcome["floor"] - 1e-9 <= best <= outcome["cost"] + 1e-9
        assert outcome["proven"]
        assert outcome["cost"] == pytest.approx(best) == outcome["floor"]
        if best < inf:
            assert best_grouped(true, state.ledger, tariff, search, 0, best - 0.01, 10**6) == NONE
            assert outcome["proven"]
            assert best - 0.01 <= outcome["floor"] <= best + 1e-9


@pytest.mark.parametrize("name", ["adjacent-groups", "balanced-branches", "parallel-at-least-cost"])
def test_examples(name):
    metrics = nfvopt.get_solver("myopic").solve(examples.instance(name)).metrics
    assert metrics.objective == pytest.approx(examples.metrics(name)["objective"])


@pytest.mark.parametrize("seed", range(12))
def test_equals_the_milp_on_a_request_that_fills_the_network(seed):
    tight = {"cpu": "1-2", "bandwidth": "10000-20000", "host_share": 0.6, "alpha": 2, "branches": "2-3"}
    priced = {"objective": "cost", "link_cost": "0.001-0.003", "energy": 1, "idle_power": 9, "peak_power": 20}
    instance = generate("parallel", "random-6", 1, seed, chain_length=5, **tight, **(priced if seed % 3 == 0 else {}))
    ours, theirs = nfvopt.get_solver("myopic").solve(instance), nfvopt.get_solver("milp", heuristic_start=False)
    proof = theirs.solve(instance)
    assert (proof.status, ours.notes, ours.metrics.served) == ("optimal", (), proof.metrics.served)
    assert ours.metrics.objective == pytest.approx(proof.metrics.objective)


def test_reaches_the_known_optimum_where_no_capacity_binds():
    result = nfvopt.get_solver("myopic").solve(nfvopt.load("nsfnet-parallel-roomy"))
    assert (result.metrics.served, result.metrics.objective, result.notes) == (50, pytest.approx(1853.19), ())


def test_past_the_work_limit_it_keeps_its_best_and_says_so():
    instance = generate("parallel", "usnet", 3, 0, chain_length=14, vnf_types=14, branches="3-6")
    rough, exact = (nfvopt.get_solver("myopic", work_limit=limit).solve(instance) for limit in (1, 10**8))
    assert rough.metrics.served == exact.metrics.served == rough.details["unproven"] == 3
    assert exact.metrics.objective <= rough.metrics.objective <= 1.25 * exact.metrics.objective
    assert "work limit" in rough.notes[0]
    assert not exact.notes


def test_a_chain_of_the_greatest_length():
    instance = generate("parallel", "nsfnet", 1, 0, cpu=99, bandwidth="unlimited")
    chain = [Group([f"f{(stage + member) % 10}" for member in range(4)], 2) for stage in range(16)]
    instance = replace(instance, requests=[replace(instance.requests[0], chain=chain, max_delay=None)])
    assert nfvopt.get_solver("myopic").solve(instance).metrics.served == 1
