"""What `milp` and `cpsat` both promise."""

import os
import random
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from functools import cache

import pytest

import nfvopt
from benchmarks.agreement import disagreement
from nfvopt import Instance, Link, Network, Node, Prices, Request, Run, Vnf
from nfvopt.solvers.exact import solver as exact
from tests.support import examples
from tests.support.enumeration import optimum
from tests.support.tiny import tiny_instance

pytestmark = pytest.mark.parametrize("name", ["milp", "cpsat"])
QUICK_SEEDS = range(5, 35)
ABILENE_30 = 27, 2411.25685  # its proven optimum
best = cache(lambda seed: optimum(tiny_instance(seed)))


def one_node(rates, *, cpu, capacity=100.0, deploy_cost=10.0, **others):
    requests = [Request(f"r{index}", "A", "A", rate, ("f",)) for index, rate in enumerate(rates)]
    vnfs = [Vnf("f", 1, capacity, deploy_cost=deploy_cost)]
    return Instance(network=Network([Node("A", cpu)]), vnfs=vnfs, requests=requests, **others)


@pytest.fixture
def no_process_left(monkeypatch):
    """Sends every model to a process of its own, and checks that it and its thread are gone afterwards."""
    monkeypatch.setattr(exact, "_SMALL", 0)
    processes, threads, start = [], threading.active_count(), subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: processes.append(start(*a, **k)) or processes[-1])
    yield processes
    assert processes and all(process.returncode is not None for process in processes)
    assert threading.active_count() == threads


@pytest.mark.parametrize("example", examples.NAMES)
def test_proves_each_example(name, example):
    expected = examples.metrics(example)
    result = nfvopt.get_solver(name).solve(examples.instance(example))
    assert disagreement(result, expected["served"], expected["objective"]) is None


@pytest.mark.parametrize("seed", QUICK_SEEDS)
def test_proves_what_enumeration_finds(name, seed):
    result = nfvopt.get_solver(name, heuristic_start=seed % 3 == 0).solve(tiny_instance(seed))
    assert disagreement(result, *best(seed)) is None


@pytest.mark.parametrize("seed", range(10, 22))
def test_numbers_need_not_be_short_decimals_or_near_one(name, seed):
    draw, instance = random.Random(seed), tiny_instance(seed)
    money = draw.choice([1e-8, 1 / 3, 1e7])
    links = [
        replace(link, delay=link.delay * draw.uniform(0.8, 1.2), cost=link.cost * money)
        for link in instance.network.links
    ]
    instance = replace(
        instance,
        network=replace(
            instance.network, links=links, nodes=[replace(n, processing_cost=0.0) for n in instance.network.nodes]
        ),
        vnfs=[replace(vnf, deploy_cost=vnf.deploy_cost * money) for vnf in instance.vnfs],
        requests=[replace(request, rate=request.rate * draw.uniform(0.8, 1.2)) for request in instance.requests],
        prices=Prices(energy=0.05 * money, idle_node_cpu=money / 7, revenue_per_vnf=money),
    )
    served, objective = optimum(instance)
    result = nfvopt.get_solver(name, heuristic_start=False).solve(instance)
    assert result.status == "optimal"
    assert result.metrics.objective == pytest.approx(objective, rel=1e-6, abs=0)
    assert result.metrics.served == served or instance.objective == "profit"


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_delays_and_the_weight_of_skew_need_not_be_short_decimals(name, unit):
    draw, instance = random.Random(1), examples.instance("adjacent-groups")
    links = [replace(link, delay=link.delay * unit * draw.uniform(0.8, 1.2)) for link in instance.network.links]
    instance = replace(
        instance,
        network=replace(instance.network, links=links),
        vnfs=[replace(vnf, delay=vnf.delay * unit) for vnf in instance.vnfs],
        parallel=nfvopt.Parallel(copy_delay=unit / 7, skew_weight=draw.random(), paths=1),
    )
    assert disagreement(nfvopt.get_solver(name).solve(instance), *optimum(instance)) is None


@pytest.mark.parametrize("seed", range(8))
def test_counted_replicas_give_the_optimum_over_time(name, seed):
    draw = random.Random(seed)
    prices = Prices(idle_node_cpu=draw.choice([0, 8]), idle_vnf_cpu=2)
    instance = one_node(draw.choices([35, 40, 45, 60], k=5), cpu=3, prices=prices)
    timed = [replace(request, arrival=draw.randrange(3), lifetime=draw.randint(1, 3)) for request in instance.requests]
    instance = replace(instance, requests=timed)
    assert disagreement(nfvopt.get_solver(name).solve(instance), *optimum(instance)) is None


def test_replicas_are_told_apart_where_counting_them_misleads(name):
    # 200 Mb/s would fill two replicas, but no three of these rates fit in one.
    result = nfvopt.get_solver(name).solve(one_node([40] * 5, cpu=4))
    assert (result.status, result.metrics.objective, result.details["refined_sites"]) == ("optimal", 30, 1)
    result = nfvopt.get_solver(name).solve(one_node([40] * 5, cpu=2))
    assert (result.status, result.metrics.served) == ("optimal", 4)


def test_a_packing_that_greed_misses_needs_no_second_model(name):
    # 50 + 30 + 20 and 40 + 35 + 25, where largest first would pair 50 with 40.
    result = nfvopt.get_solver(name).solve(one_node([50, 40, 35, 30, 25, 20], cpu=2))
    assert (result.status, result.metrics.served, result.details["refined_sites"]) == ("optimal", 6, 0)


@pytest.mark.parametrize(("rates", "served"), [([100 / 3] * 3, 3), ([50, 50.0000005], 1), ([0.1, 0.2, 99.7], 3)])
def test_a_capacity_holds_to_the_model_s_tolerance_not_the_solver_s(name, rates, served):
    result = nfvopt.get_solver(name, heuristic_start=False).solve(one_node(rates, cpu=1))
    assert (result.status, result.metrics.served) == ("optimal", served)


@pytest.mark.parametrize("objective", ["cost", "profit", "latency"])
def test_nothing_to_serve_is_optimal(name, objective):
    for rates in ([], [101]):
        result = nfvopt.get_solver(name).solve(one_node(rates, cpu=1, objective=objective))
        assert (result.status, result.metrics.served) == ("optimal", 0)


@pytest.mark.parametrize("time_limit", [1e-6, 0.3, 1.2])
def test_no_bound_passes_the_optimum_and_the_start_is_never_lost(name, time_limit):
    instance, reports = nfvopt.load("abilene-30"), []
    start = nfvopt.get_solver("myopic").solve(instance)
    solver = nfvopt.get_solver(name)
    answer = solver.solve(instance, time_limit=time_limit, warm_start=start.solution, progress=reports.append)
    assert answer.metrics.objective <= start.metrics.objective
    for bound in filter(None, [answer.bound, *(report.bound for report in reports)]):
        assert bound.served >= ABILENE_30[0]
        assert bound.objective <= ABILENE_30[1] + 1e-4
    assert answer.status == "feasible" or answer.metrics.objective == pytest.approx(ABILENE_30[1])


def test_a_process_of_its_own_proves_the_same(name, no_process_left):
    result = nfvopt.get_solver(name).solve(examples.instance("parallel-at-least-cost"))
    assert disagreement(result, 1, examples.metrics("parallel-at-least-cost")["objective"]) is None


def test_a_model_too_large_for_the_time_gives_the_start(name, no_process_left):
    instance = nfvopt.load("random60-200")
    start = nfvopt.get_solver("myopic").solve(instance).solution
    run = Run(warm_start=start)
    answer = nfvopt.get_solver(name).search(instance, run.part(1.0))
    assert answer.solution == start


def test_a_process_that_dies_loses_nothing_and_is_noted(name, no_process_left):
    def kill(_):
        for process in no_process_left:
            process.kill()

    result = nfvopt.get_solver(name).solve(nfvopt.load("abilene-30"), progress=kill)
    assert (result.metrics.served, result.status) == (27, "feasible")
    assert "stopped early" in result.notes[0]


@pytest.mark.parametrize("apart", [False, True])
def test_ctrl_c_returns_the_best_so_far(name, apart, request, monkeypatch):
    request.getfixturevalue("no_process_left") if apart else monkeypatch.setattr(exact, "_SMALL", 10**9)
    pressed = []

    def press(progress):
        if progress.bound and progress.bound.objective > 0 and not pressed:
            pressed.append(progress)
            os.kill(os.getpid(), signal.SIGINT)

    result = nfvopt.get_solver(name).solve(nfvopt.load("abilene-30"), progress=press)
    assert (result.interrupted, result.status, result.metrics.served) == (True, "feasible", 27)
    assert pressed[0].bound.objective <= result.bound.objective <= ABILENE_30[1]


def test_a_model_too_large_for_memory_is_refused_unbuilt(name):
    nodes = [Node(str(index), 100) for index in range(150)]
    links = [Link(a.id, b.id, 1) for index, a in enumerate(nodes) for b in nodes[:index]]
    requests = [Request(str(index), "0", "1", 1, ("f",) * 4) for index in range(20_000)]
    instance = Instance(network=Network(nodes, links), vnfs=[Vnf("f", 1, 10)], requests=requests)
    with pytest.raises(nfvopt.UnsupportedError, match=r"GB; the solver 'lns' or 'auto' fits"):
        nfvopt.get_solver(name).solve(instance)


def test_a_containers_memory_counts_and_not_its_hosts(name, tmp_path, monkeypatch):
    monkeypatch.setattr("nfvopt.formulations.size._CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    limit.write_text("1000000\n")
    with pytest.raises(nfvopt.UnsupportedError, match="the exact model would have"):
        nfvopt.get_solver(name).solve(nfvopt.load("abilene-20"))
    limit.write_text("max\n")
    assert nfvopt.get_solver(name).solve(nfvopt.load("abilene-5")).status == "optimal"


def test_both_libraries_work_in_one_process_whichever_comes_first(name):
    first, order = (
        ("highspy", ["milp", "cpsat"]) if name == "milp" else ("ortools.sat.python.cp_model_helper", ["cpsat", "milp"])
    )
    code = f"""
import {first}, nfvopt
instance = nfvopt.load({str(examples.FOLDER / "packing.json")!r})
for name in {order}:
    print(nfvopt.get_solver(name, heuristic_start=False).search(instance, nfvopt.Run()).bound.objective)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == ["30.0"] * 2
