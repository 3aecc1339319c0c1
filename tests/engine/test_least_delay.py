from dataclasses import replace
from math import inf

import pytest

from nfvopt import Group, Instance, Link, Network, Node, Parallel, Request, Solution, Vnf
from nfvopt.engine.least_delay import least_delays
from nfvopt.solvers.reasons import explain_rejections
from tests.support.enumeration import best_next
from tests.support.tiny import tiny_instance


@pytest.mark.parametrize("seed", range(60))
def test_equals_enumeration_where_nothing_competes(seed):
    tiny = tiny_instance(seed, objective="latency", groups=True, timed=False, requests=2)
    roomy = replace(
        tiny,
        network=Network(
            [replace(node, cpu=node.cpu * 100) for node in tiny.network.nodes],
            [replace(link, bandwidth=None) for link in tiny.network.links],
        ),
        running=(),
        requests=[replace(request, max_delay=None) for request in tiny.requests],
        parallel=replace(tiny.parallel, skew_weight=0),
    )
    best = [best_next(roomy, request) for request in roomy.requests]
    assert least_delays(roomy).tolist() == pytest.approx([inf if delay is None else delay for delay in best])


def test_a_rejection_names_the_delay_of_the_best_split():
    # In order the functions take 5 + 3 + 2 ms; as 5 beside 3 + 2 they take 5, and 1 for the copy. The link adds 1.
    instance = Instance(
        network=Network([Node("a", cpu=9), Node("b")], [Link("a", "b", 1)]),
        vnfs=[Vnf("f", 1, 10, 5), Vnf("g", 1, 10, 3), Vnf("h", 1, 10, 2)],
        requests=[Request("r", "a", "b", 1, [Group(["f", "g", "h"])], max_delay=6)],
        parallel=Parallel(copy_delay=1),
    )
    assert explain_rejections(instance, Solution(()), inf)[0].reason == "needs at least 7.0 ms, allows 6.0"
