"""`lns`, `colgen` and `auto`."""

from dataclasses import replace

import highspy
import pytest

import nfvopt
from nfvopt.engine.packing import pack
from nfvopt.solvers import finish
from nfvopt.solvers.batch import Batch
from nfvopt.solvers.colgen import Colgen
from nfvopt.solvers.columns.layout import Layout
from nfvopt.solvers.columns.prover import Prover
from nfvopt.solvers.columns.tree import Tree
from nfvopt.solvers.run import Run
from tests.support import examples
from tests.support.enumeration import optimum
from tests.support.tiny import tiny_instance

SEEDS = range(5, 45)


def assert_proves(result, served, objective):
    assert result.status == "optimal"
    assert result.metrics.objective == pytest.approx(objective, rel=1e-6, abs=1e-9)
    assert result.metrics.served == served or result.instance.objective == "profit"


@pytest.mark.parametrize("name", examples.NAMES)
def test_auto_proves_each_example(name):
    stated = examples.metrics(name)
    result = nfvopt.get_solver("auto").solve(examples.instance(name), time_limit=120)
    assert_proves(result, stated["served"], stated["objective"])


@pytest.mark.parametrize("seed", SEEDS)
def test_auto_proves_what_enumeration_finds(seed):
    instance = tiny_instance(seed)
    result = nfvopt.get_solver("auto", workers=1 + seed % 2).solve(instance, time_limit=120)
    assert_proves(result, *optimum(instance))


@pytest.mark.parametrize("seed", range(300, 380))
def test_no_step_of_the_tree_passes_the_optimum(seed):
    """From an empty start, so that no good solution hides a bound that is too high."""
    instance = tiny_instance(seed, timed=False)
    served, objective = optimum(instance)
    Colgen().prepare(instance)
    batch = Batch(instance, Run(deadline=0))
    assert batch.best.served == 0
    prover = Prover(batch)
    while True:
        bound = prover.bound
        assert bound.served >= served
        sign = -1 if instance.objective == "profit" else 1
        assert sign * bound.objective <= sign * objective + 1e-7
        if prover.exhausted:
            break
        prover.step(Run())


@pytest.mark.parametrize("seed", range(400, 420))
def test_the_bound_on_a_timed_instance_holds_without_the_milp(seed, monkeypatch):
    monkeypatch.setattr(finish, "can_finish", lambda *_: False)
    instance = tiny_instance(seed, timed=True)
    served, objective = optimum(instance)
    bound, sign = nfvopt.get_solver("auto").solve(instance).bound, -1 if instance.objective == "profit" else 1
    assert bound.served >= served
    assert sign * bound.objective <= sign * objective + 1e-7


def test_a_restart_on_finding_a_solution_keeps_the_new_root():
    batch = Batch(examples.instance("sharing-beats-shortest"), Run())
    layout = Layout(batch.state, batch.pricer.base, batch.survey.servable, counting=False)
    restarts = []
    tree = Tree(layout, batch.pricer, 10.0, lambda _: restarts.append(tree.restart(-1.0)))
    tree.master.require_served(2)
    while not restarts:
        tree.step(Run())
    assert tree.floor == -1.0


def test_the_count_is_bounded_under_latency():
    # A plan's delay is no part of what serving it costs the count: pricing it in proved too few.
    instance = nfvopt.generate("parallel", "nsfnet", 12, seed=1, cpu=4, chain_length=4)
    known = nfvopt.get_solver("lns", workers=1, iterations=1000).solve(instance).metrics.served
    assert Colgen().bound(instance, nfvopt.Solution(()), time_limit=2).served >= known


def test_branch_and_price_alone_proves_a_reference_instance(monkeypatch):
    monkeypatch.setattr(finish, "can_finish", lambda *_: False)
    assert_proves(Colgen().solve(nfvopt.load("bics-30")), 28, 2830.903436)


@pytest.mark.parametrize("seconds", [0.001, 0.02, 0.3])
@pytest.mark.parametrize("name", ["auto", "colgen"])
def test_a_bound_holds_at_any_time_limit(name, seconds):
    reports = []
    result = nfvopt.get_solver(name).solve(nfvopt.load("abilene-30"), time_limit=seconds, progress=reports.append)
    for bound in filter(None, [result.bound, *(report.bound for report in reports)]):
        assert bound.served >= 27
        assert bound.objective <= 2411.256851


@pytest.mark.parametrize("name", ["colgen", "milp"])
def test_the_programs_own_use_of_highs_does_no_harm(name):
    highspy.Highs.resetGlobalScheduler(True)
    theirs = highspy.Highs()
    theirs.silent()
    theirs.setOptionValue("threads", 3)
    theirs.minimize(theirs.addVariable())
    assert_proves(nfvopt.get_solver(name).solve(examples.instance("sharing-beats-shortest")), 2, 42.25)


def test_auto_anneals_to_its_limit_where_pricing_is_too_slow_to_prove(monkeypatch):
    class SlowPricing(Batch):
        def __init__(self, instance, run):
            super().__init__(instance, run)
            self.seconds_per_pass = 3600

    monkeypatch.setattr("nfvopt.solvers.auto.Batch", SlowPricing)
    instance = nfvopt.load("abilene-10")
    assert finish.can_finish(instance, Run())  # so it is not left to annealing for its size
    result = nfvopt.get_solver("auto", workers=1).solve(instance, time_limit=1.5)
    assert result.details["pricing_rounds"] == 0
    assert result.seconds > 1.4


def test_a_solution_is_bounded_at_its_own_count():
    instance = examples.instance("packing")
    two = nfvopt.Solution(examples.solution("packing").placements[:2])
    bound = Colgen().bound(instance, two)
    assert bound.served == 3
    assert 10 < bound.objective <= 20  # two replicas, where three requests need 30


@pytest.mark.parametrize(("name", "objective"), [("abilene-30", 2411.25685), ("bics-30", 2830.903436)])
def test_lns_finds_the_optimum_of_a_reference_instance(name, objective):
    result = nfvopt.get_solver("lns", workers=2, iterations=20_000).solve(nfvopt.load(name))
    assert result.metrics.objective == pytest.approx(objective, rel=1e-3)


def test_lns_makes_room_on_an_overloaded_network():
    result = nfvopt.get_solver("lns", workers=1, iterations=4000).solve(nfvopt.load("abilene-300"))
    assert result.metrics.served >= 178  # `myopic` serves 110


def test_lns_starts_what_only_several_requests_pay_for():
    instance = replace(nfvopt.load("abilene-30"), objective="profit")
    instance = replace(instance, prices=replace(instance.prices, revenue_per_vnf=0.6))
    assert nfvopt.get_solver("myopic").solve(instance).metrics.objective == 0
    assert nfvopt.get_solver("lns", workers=1, iterations=5000).solve(instance).metrics.objective > 500


def test_lns_replays_for_a_seed_a_worker_count_and_an_iteration_limit():
    instance, solver = nfvopt.load("abilene-300"), nfvopt.get_solver("lns", workers=3, iterations=1000)
    first, again, other = (solver.solve(instance, seed=seed) for seed in (1, 1, 2))
    assert first.solution == again.solution != other.solution
    assert first.details["iterations"] == 3000


@pytest.mark.parametrize(
    ("rates", "counted", "fewer", "running", "loads"),
    [
        ([5, 4, 4, 3, 2, 2], 2, True, [], [10, 10]),  # fullest first would need three
        ([6, 6, 6], 2, True, [], [6, 6, 6]),
        ([2, 3], 2, False, [], [2, 3]),
        ([4, 7], 1, True, [6], [7, 10]),
    ],
)
def test_packing(rates, counted, fewer, running, loads):
    replicas = pack(rates, 10, counted, fewer=fewer, running=running)
    found = dict(enumerate(running))
    for rate, replica in zip(rates, replicas, strict=True):
        found[replica] = found.get(replica, 0) + rate
    assert sorted(found.values()) == loads
