from itertools import combinations, pairwise, product
from random import Random

import numpy as np
import pytest

from nfvopt import Instance, Link, Network, Node
from nfvopt.engine.compiled import kernel
from nfvopt.engine.paths import least_delay_paths, new_paths, paths_between
from nfvopt.engine.state import State
from nfvopt.model.paths import PathRanking
from tests.support.enumeration import simple_paths


def state_of(nodes, delays):
    links = [Link(str(u), str(v), delay) for (u, v), delay in delays.items()]
    return State(Instance(network=Network([Node(str(n)) for n in range(nodes)], links), vnfs=[], requests=[]))


def routes(state, source, target, count):
    heads = state.problem.arcs["head"]
    return [(source, *heads[arcs].tolist()) for _, arcs in least_delay_paths(state, source, target, count)]


@pytest.mark.parametrize("seed", range(40))
def test_equals_enumeration(seed):
    draw = Random(seed)
    choices = draw.choice([[1], [0, 1], [0.1, 0.2, 0.3], [1 / 3, 2 / 3, 1], [0, 1.7, 2.9, 4.1, 8]])
    delays = {pair: draw.choice(choices) for pair in draw.sample([*combinations(range(7), 2)], draw.randint(4, 13))}
    state = state_of(7, delays)

    def rank(path):
        return round(sum(delays[min(ends), max(ends)] for ends in pairwise(path)), 9), len(path), path

    for source, target in product(range(7), repeat=2):
        ranked = sorted(simple_paths(tuple(delays), source, target), key=rank)
        for count in (1, 3, 20):
            assert routes(state, source, target, count) == ranked[:count]
        found = [delay for delay, _ in least_delay_paths(state, source, target, 3)]
        assert found == pytest.approx([rank(path)[0] for path in ranked[:3]])


def test_the_evaluator_allows_them_on_a_grid_full_of_ties():
    delays = {
        (n, n + step): 0.1 for n in range(144) for step in (1, 12) if n + step < 144 and (step > 1 or n % 12 < 11)
    }
    state, draw = state_of(144, delays), Random(0)
    ranking = PathRanking(state.instance.network, 5)
    for _ in range(30):
        found = routes(state, *draw.sample(range(144), 2), 5)
        assert len(set(found)) == 5
        assert all(ranking.allows([str(node) for node in route]) for route in found)


@kernel
def second_delays(problem, paths, delays):
    for source in range(len(delays)):
        for target in range(len(delays)):
            delays[source, target] = paths_between(problem, paths, source, target)[-1].delay


def test_a_full_table_starts_afresh():
    problem = state_of(3, {(0, 1): 1, (1, 2): 2, (0, 2): 4}).problem
    paths, delays = new_paths(problem, 2), np.zeros((3, 3))
    paths = paths._replace(pairs=paths.pairs[:2])
    for _ in range(2):
        second_delays(problem, paths, delays)
        assert delays.tolist() == [[0, 6, 4], [6, 0, 5], [4, 5, 0]]
