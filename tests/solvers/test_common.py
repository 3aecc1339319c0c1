"""What holds for every registered solver."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pytest

import nfvopt
from nfvopt import Instance, Link, Network, Node, Prices, Request, Running, Solution, Vnf
from nfvopt.model.result import rank
from nfvopt.solvers import registry
from nfvopt.solvers.controller import Controller
from nfvopt.solvers.online import OnlineSolver
from tests.support import examples
from tests.support.tiny import tiny_instance

NAMES = nfvopt.solver_names()
ONLINE = [name for name in NAMES if issubclass(registry.solver_class(name), OnlineSolver)]
every_solver = pytest.mark.parametrize("name", NAMES)
every_online_solver = pytest.mark.parametrize("name", ONLINE)


@cache
def solver_of(name):
    return nfvopt.get_solver(name, **{"lns": {"iterations": 500}}.get(name, {}))


def solve(name, instance, **settings):
    """A result that the evaluator has passed, with a reason for each rejection."""
    result = solver_of(name).solve(instance, time_limit=60 if name in ONLINE else 5, **settings)
    evaluation = nfvopt.evaluate(instance, result.solution)
    assert evaluation.valid
    assert evaluation.metrics == result.metrics
    rejected = {rejection.request for rejection in result.rejected if rejection.reason}
    assert rejected == {r.id for r in instance.requests} - {p.request for p in result.solution.placements}
    return result


def tiny_for(name, seed, **wanted):
    """A tiny instance of a kind that the solver handles."""
    handles = solver_of(name).handles
    objective = handles.objectives[seed % len(handles.objectives)]
    settled = {"groups": None if handles.groups else False, "timed": None if handles.timed else False}
    return tiny_instance(seed, objective=objective, **settled | wanted)


def suited(name, instance):
    """The instance under `cost`, or else under an objective that the solver handles."""
    return replace(instance, objective=solver_of(name).handles.objectives[0])


def score(result):
    return rank(result.instance.objective, result.metrics.served, result.metrics.objective)


@every_solver
@pytest.mark.parametrize("example", examples.NAMES)
def test_an_example_is_refused_or_solved_no_better_than_its_optimum(name, example):
    instance, best = examples.instance(example), examples.metrics(example)
    if lacking := solver_of(name).handles.lacks(instance):
        with pytest.raises(nfvopt.UnsupportedError, match=lacking):
            solve(name, instance)
        return
    result = solve(name, instance)
    served, objective = rank(instance.objective, best["served"], best["objective"])
    assert score(result) >= (served, objective - 1e-6)
    if result.status == "optimal":
        assert score(result) == pytest.approx((served, objective))


@every_solver
@pytest.mark.parametrize("timed", [False, True])
def test_tiny_instances_pass_the_evaluator(name, timed):
    if timed and not solver_of(name).handles.timed:
        with pytest.raises(nfvopt.UnsupportedError, match="timed"):
            solve(name, tiny_for(name, 0, timed=True))
        return
    seeds = range(40 if name in ONLINE else 5)
    assert sum(solve(name, tiny_for(name, seed, timed=timed)).metrics.served for seed in seeds) > 0


@every_solver
def test_a_seed_replays_also_from_several_threads(name):
    instance = tiny_for(name, 3, timed=False)
    first = solve(name, instance, seed=7)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: solve(name, instance, seed=7), range(3)))
    assert [score(result) for result in results] == [pytest.approx(score(first))] * 3
    if not first.bound:  # the exact solvers' threads may race to equally good solutions
        assert [result.solution for result in results] == [first.solution] * 3


@every_solver
def test_bad_settings_are_refused(name):
    solver, instance = solver_of(name), tiny_for(name, 0)
    stray = Solution((nfvopt.Placement("nobody", ()),))
    for settings in ({"time_limit": 0}, {"seed": -1}, {"warm_start": stray}):
        with pytest.raises(nfvopt.InputError):
            solver.solve(instance, **settings)


@every_online_solver
@pytest.mark.parametrize("timed", [False, True])
def test_later_requests_change_nothing_before_them(name, timed):
    for seed in range(6):
        instance = tiny_for(name, seed, timed=timed and solver_of(name).handles.timed, requests=6)
        arrivals = sorted(instance.requests, key=lambda request: request.start)
        whole = solve(name, replace(instance, requests=arrivals)).solution.placements
        early = solve(name, replace(instance, requests=arrivals[:3])).solution.placements
        assert early == tuple(p for p in whole if p.request in {request.id for request in arrivals[:3]})


@every_online_solver
def test_a_controller_decides_as_a_solve_does_whatever_it_has_quoted(name):
    for seed in range(6):
        instance = tiny_for(name, seed, timed=False, requests=6)
        controller = Controller(instance, solver_of(name))
        decisions = [(controller.quote(request), controller.admit(request)) for request in instance.requests]
        assert all(quoted == admitted for quoted, admitted in decisions)
        costs = {served.request: served.admission_cost for served in solve(name, instance).metrics.requests}
        assert {d.request: d.cost for d, _ in decisions if d.accepted} == pytest.approx(costs)


@pytest.mark.parametrize("name", [name for name in ONLINE if "cost" in solver_of(name).handles.objectives])
def test_on_the_same_state_none_beats_myopic_and_brute_force_equals_it(name):
    for seed in range(120 if name == "brute-force" else 25):
        instance = tiny_instance(seed, objective="cost", groups=False, timed=False, requests=6)
        myopic = Controller(instance, solver_of("myopic"))
        for request in instance.requests:
            held, solution = myopic.snapshot()
            other = Controller(held, solver_of(name), solution=solution).quote(request)
            best = myopic.admit(request)
            if name == "brute-force":
                assert other.cost == pytest.approx(best.cost)
            elif other.accepted:
                assert other.cost >= best.cost - 1e-9


def line(requests, *, ids="abc", cpu=4, delay=1, price=1.0, capacity=100, linked=True, **fields):
    """Three nodes in a row, of which the middle one is a server."""
    a, b, c = ids
    nodes = [Node(a), Node(b, cpu, 10, 20, price), Node(c)]
    links = [Link(a, b, delay, capacity, price), Link(b, c, delay, capacity, price)][: 1 + linked]
    vnfs = [Vnf("f", 4, capacity, delay, price)]
    requests = [Request(f"{a}{i}", a, c, rate, chain, 9 * delay) for i, (rate, chain) in enumerate(requests)]
    return Instance(network=Network(nodes, links), vnfs=vnfs, requests=requests, prices=Prices(price), **fields)


ONE = [(10, ["f"])]
# Each with the requests served and the cost. At price 1, ONE pays 1 to deploy, 10 to process, 20 to forward, 20 W.
HARD = {
    "no requests": (line([]), 0, 0),
    "no requests, but a running replica": (line([], running=[Running("b", "f")]), 0, 20),
    "nothing at all": (Instance(network=Network([]), vnfs=[], requests=[]), 0, 0),
    "one node": (
        Instance(
            network=Network([Node("a", 1)]),
            vnfs=[Vnf("f", 1, 9, deploy_cost=3)],
            requests=[Request("r", "a", "a", 1, ["f", "f"])],
        ),
        1,
        3,
    ),
    "no servers": (line([*ONE, (10, [])], cpu=0), 1, 20),
    "disconnected": (line([*ONE, (10, [])], linked=False), 0, 0),
    "empty chains": (replace(line([(10, []), (20, [])]), vnfs=[]), 2, 60),
    "zero delays": (line(ONE, delay=0), 1, 51),
    "zero prices": (line(ONE, price=0), 1, 0),
    "prices of 1e-9": (line(ONE, price=1e-9), 1, 51e-9),
    "prices of 1e9": (line(ONE, price=1e9), 1, 51e9),
    "prices from 1e-9 to 1e9": (replace(line(ONE, price=1e-9), prices=Prices(1e9)), 1, 20e9),
    "exact fills": (line([(0.1, ["f"]), (0.2, ["f"])], capacity=0.3), 2, 21.9),
    "just over full": (line([(0.15, ["f"]), (0.15, ["f"])], capacity=0.299999), 1, 21.45),
    "non-ASCII ids": (line(ONE, ids=["Köln", "東京", "a b/🛰"]), 1, 51),
}


@every_solver
@pytest.mark.parametrize("case", HARD)
def test_hard_cases(name, case):
    instance, served, cost = HARD[case]
    metrics = solve(name, suited(name, instance)).metrics
    assert (metrics.served, metrics.cost.total) == (served, pytest.approx(cost, rel=1e-9, abs=1e-15))
