import gc
import json
import sys
import tracemalloc
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nfvopt
from nfvopt import InputError, Instance, Link, Network, Node, Prices, Request, UnsupportedError, Vnf
from nfvopt.solvers.controller import Controller
from nfvopt.solvers.policy import Policy
from tests.support.tiny import tiny_instance

PAIR = Instance(
    network=Network([Node("a", cpu=2), Node("b")], [Link("a", "b", delay=2, bandwidth=100, cost=0.5)]),
    vnfs=[Vnf("f", cpu=1, capacity=50, delay=1, deploy_cost=7), Vnf("own", cpu=1, capacity=100, dedicated=True)],
    requests=[],
    prices=Prices(revenue_per_vnf=2),
)


def request(name, rate=10, chain=("f",), **fields):
    return Request(name, "a", "b", rate, chain, **fields)


class Gambler(Policy):
    """Draws its hosts, and rejects every third request that it has seen."""

    def memory(self, state):
        return state.kept(new_memory)

    def place(self, state, row):
        (seen,) = self.memory(state)
        seen += 1
        return super().place(state, row) if seen[0] % 3 else None

    def decide(self, request, ledger):
        hosts = []
        while len(hosts) < len(request.chain):
            if not (offers := ledger.offers(hosts)):
                return None
            hosts.append(offers[ledger.random.integers(len(offers), dtype="i4")].node)
        return ledger.through(hosts)


def new_memory(state):
    return [np.zeros(1, int)]


def test_admits_shares_rejects_and_releases():
    controller = Controller(PAIR)
    first = controller.admit(request("x", 30, lifetime=2))
    assert (first.cost, first.revenue, first.delay) == (7 + 2 * 30 * 0.5, 2 * 30 * 2, 3)
    assert controller.admit({"id": 5, "source": "a", "target": "b", "rate": 20, "chain": ["f"]}).cost == 10
    assert controller.admit(request("y", 50)).cost == 7 + 25
    refused = controller.admit(request("z", 1, []))
    assert not refused.accepted
    assert not refused
    assert refused.reason == "needs 1 Mb/s, and links are full: 'a' to 'b' (0 free)"
    controller.release("y")
    controller.release(5)
    assert list(controller.placements) == ["x"]
    assert controller.resources.replicas("a", "f") == {0: 20}
    assert (controller.resources.free_cpu("a"), controller.resources.free_bandwidth("b", "a")) == (1, 70)


@pytest.mark.parametrize("seed", range(40))
def test_decides_as_a_solve_does_and_as_it_quoted_even_if_restored_at_each_step(seed, tmp_path):
    instance = tiny_instance(seed, requests=6)
    result = nfvopt.get_solver("myopic").solve(instance)
    controller, costs = Controller(instance), {}
    for arriving in sorted(instance.requests, key=lambda request: request.start):
        for other in instance.requests:
            if other.id in controller.placements and other.end <= arriving.start:
                controller.release(other.id)
        quoted, held = controller.quote(arriving), controller.placements
        controller.save(tmp_path / "state.json")
        controller = Controller.load(tmp_path / "state.json")
        assert controller.placements == held
        assert controller.admit(arriving) == quoted
        assert nfvopt.evaluate(*controller.snapshot()).valid
        costs |= {arriving.id: quoted.cost} if quoted.accepted else {}
    assert costs == pytest.approx({served.request: served.admission_cost for served in result.metrics.requests})


def test_a_policys_draws_and_memory_survive_quotes_and_saving(tmp_path):
    instance = nfvopt.load("abilene-20")
    plain, disturbed = Controller(instance, Gambler(), seed=3), Controller(instance, Gambler(), seed=3)
    for arriving in instance.requests:
        disturbed.quote(arriving)
        disturbed.save(tmp_path / "state.json")
        disturbed = Controller.load(tmp_path / "state.json", Gambler())
        assert disturbed.admit(arriving) == plain.admit(arriving)
    assert plain.placements
    with pytest.raises(InputError, match=r"state.json: its solver '.*:Gambler' is not a registered one"):
        Controller.load(tmp_path / "state.json")


def test_a_saved_solver_keeps_its_options(tmp_path):
    instance = nfvopt.load("abilene-20")
    solver = nfvopt.get_solver("viterbi", split_delay=False)
    Controller(instance, solver).save(tmp_path / "state.json")
    controller = Controller.load(tmp_path / "state.json")
    assert sum(controller.admit(r).accepted for r in instance.requests) == solver.solve(instance).metrics.served


def test_opens_a_file_of_the_first_format():
    controller = Controller.load(Path(__file__).with_name("controller-1.json"))
    assert controller.resources.replicas("a", "f") == {0: 40}
    assert controller.admit(request("z", chain=["own"])).placement.steps[0].replica == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "nfvopt/1"}, "is not a saved controller"),
        ({"format": "nfvopt-controller/2"}, "format: must be 'nfvopt-controller/1'"),
        ({"requests": []}, "the instance has no request 'x'"),
        ({"random": "12"}, "random"),
        ({"options": {"work": 1}}, "has no option 'work'"),
    ],
)
def test_a_damaged_file_is_refused(change, message, tmp_path):
    saved = json.loads(Path(__file__).with_name("controller-1.json").read_text())
    (tmp_path / "state.json").write_text(json.dumps(saved | change))
    with pytest.raises(InputError, match=f"state.json: .*{message}"):
        Controller.load(tmp_path / "state.json")


def test_a_batch_solve_continues_from_it_and_hands_back():
    instance = nfvopt.load("abilene-20")
    controller = Controller(instance, "bwga")
    for arriving in instance.requests[:10]:
        controller.admit(replace(arriving, lifetime=3))
    batch, current = controller.snapshot(instance.requests[10:])
    result = nfvopt.get_solver("myopic").solve(batch, warm_start=current)
    resumed = Controller(batch, solution=result.solution)
    assert len(resumed.placements) > 10
    assert controller.placements.items() <= resumed.placements.items()
    for name in resumed.placements:
        resumed.release(name)
    assert not any(resumed.resources.is_active(node.id) for node in instance.network.nodes)


def test_bad_calls_name_their_remedy_and_change_nothing():
    controller = Controller(PAIR, "gaa")
    controller.admit(request("x"))
    with pytest.raises(InputError, match="'x': one of that id is held already"):
        controller.admit(request("x"))
    with pytest.raises(InputError, match="unknown VNF 'ff'; did you mean 'f'"):
        controller.quote(request("y", chain=["ff"]))
    with pytest.raises(InputError, match="no request 'y' is held"):
        controller.release("y")
    with pytest.raises(UnsupportedError, match="parallel groups"):
        controller.admit(request("y", chain=[nfvopt.Group(["f", "f"])]))
    with pytest.raises(UnsupportedError, match="latency"):
        Controller(replace(PAIR, objective="latency"), "gaa")
    with pytest.raises(UnsupportedError, match="one request at a time"):
        Controller(PAIR, "milp")
    assert controller.resources.replicas("a", "f") == {0: 40}


def test_threads_never_overbook():
    controller = Controller(PAIR)
    with ThreadPoolExecutor(4) as pool:
        decisions = list(pool.map(controller.admit, [request(f"r{i}", 1) for i in range(300)]))
    assert sum(decision.accepted for decision in decisions) == 100


def test_departed_requests_leave_nothing_behind():
    instance = nfvopt.load("abilene-30")
    controller, staying = Controller(instance), deque()

    def churn(numbers):
        for number in numbers:
            arriving = replace(instance.requests[number % 30], id=f"r{number}")
            staying.extend([arriving.id] * controller.admit(arriving).accepted)
            if len(staying) > 12:
                controller.release(staying.popleft())
        gc.collect()
        sys._clear_type_cache()  # it holds up to 4,096 names that numba has looked up
        return tracemalloc.get_traced_memory()[0]

    churn(range(600))
    tracemalloc.start()
    try:
        before, after = churn(range(600, 700)), churn(range(700, 1200))
    finally:
        tracemalloc.stop()
    assert after - before < 10_000  # 20 bytes a request
    for name in staying:
        controller.release(name)
    ledger = controller._state.ledger
    assert not (ledger.cpu_used.any() or ledger.traffic.any() or (ledger.first_replica >= 0).any())
