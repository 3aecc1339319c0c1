from random import Random

import numpy as np
import pytest

import nfvopt
from nfvopt.engine.plan import NONE
from nfvopt.engine.state import State
from tests.support import examples
from tests.support.enumeration import placements
from tests.support.tiny import tiny_instance


def holdings(ledger):
    """All that a ledger says is taken, as exact values."""
    replicas = []
    for pool, row in np.ndenumerate(ledger.first_replica):
        while row != NONE:
            replica = ledger.replicas[row]
            replicas.append((pool, replica.number, replica.load, replica.users))
            row = replica.next
    return ledger.cpu_used.tolist(), ledger.replica_count.tolist(), ledger.traffic.tolist(), replicas


def random_solution(instance, draw):
    placed = []
    for request in sorted(instance.requests, key=lambda request: request.start):
        if choices := placements(instance, request, placed):
            placed.append(draw.choice(choices))
    return nfvopt.Solution(tuple(placed))


@pytest.mark.parametrize("seed", range(60))
def test_costs_equal_the_evaluators(seed):
    instance = tiny_instance(seed)
    solution = random_solution(instance, Random(seed))
    metrics = nfvopt.evaluate(instance, solution).metrics
    state = State(instance)
    plans = state.plans_of(solution)
    costs = [state.reserve(request, plans[request]) for request in state.arrivals() if request in plans]
    assert costs == pytest.approx([served.admission_cost for served in metrics.requests], abs=1e-9)
    if not instance.timed:
        assert state.standing_cost() + sum(costs) == pytest.approx(metrics.cost.total, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_release_in_any_order_restores_the_ledger_exactly(seed):
    instance = nfvopt.load("bics-100")
    state = State(instance)
    plans = list(state.plans_of(nfvopt.get_solver("myopic").solve(instance).solution).items())
    Random(seed).shuffle(plans)
    for request, plan in plans[:20]:
        state.reserve(request, plan)
    before = holdings(state.ledger)
    for request, plan in plans[20:]:
        state.reserve(request, plan)
    assert holdings(state.ledger) != before
    for request, _ in Random(seed).sample(plans[20:], len(plans) - 20):
        state.release(request)
    assert holdings(state.ledger) == before


@pytest.mark.parametrize("seed", range(40))
def test_release_leaves_the_running_replicas_as_they_were(seed):
    instance = tiny_instance(seed, timed=False)
    state = State(instance)
    before, plans = holdings(state.ledger), state.plans_of(random_solution(instance, Random(seed)))
    for request, plan in plans.items():
        state.reserve(request, plan)
    for request in plans:
        state.release(request)
    assert holdings(state.ledger) == before


@pytest.mark.parametrize("name", examples.NAMES)
def test_a_solution_survives_translation_to_plans(name):
    state = State(examples.instance(name))
    assert state.solution(state.plans_of(examples.solution(name))) == examples.solution(name)
