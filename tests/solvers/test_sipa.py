from dataclasses import replace
from itertools import pairwise, product

import pytest

import nfvopt
from nfvopt import Group, Instance, Link, Network, Node, Parallel, Request, Running, Vnf
from nfvopt.engine.paths import least_delay_paths
from nfvopt.engine.state import State
from nfvopt.instances.generators import generate
from nfvopt.solvers.sipa import form_branches
from tests.support.tiny import tiny_instance

# S -1- U -6- T      The branches are (ids) and (log, monitor): ids takes 4 ms, the other two 1 + 2.
# S -2- V -2- T      ids can run on U and X, log and monitor on V; nat runs on S, and balancer on T.
# V -1- W -3- T
# S -2- X -1- T
DELAYS = {"SU": 1, "UT": 6, "SV": 2, "VT": 2, "VW": 1, "WT": 3, "SX": 2, "XT": 1}
HOSTS = {"S": ["nat"], "U": ["ids"], "X": ["ids"], "V": ["log", "monitor"], "T": ["balancer"], "W": []}
PROCESSING = {"nat": 1, "log": 1, "ids": 4, "monitor": 2, "balancer": 1}


def worked_example(max_delay=None, full="", requests=1, pool=False):
    chain = ["nat", Group(["log", "ids", "monitor"], 2), "balancer"]
    nodes = [Node(node, 9, hosts=[] if pool else hosts) for node, hosts in HOSTS.items()]
    links = [Link(*ends, delay, bandwidth=5 if ends in full.split() else 99) for ends, delay in DELAYS.items()]
    return Instance(
        objective="latency",
        network=Network(nodes, links),
        vnfs=[Vnf(name, 1, 10, delay, dedicated=not pool) for name, delay in PROCESSING.items()],
        running=[Running(node, vnf) for node, hosts in HOSTS.items() for vnf in hosts if pool],
        requests=[Request(f"r{n}", "S", "T", 10, chain, max_delay) for n in range(requests)],
        parallel=Parallel(copy_delay=1, merge_delay=1, paths=2),
    )


def solve(instance):
    return nfvopt.get_solver("sipa").solve(instance)


def routes(result):
    return ["".join(step.route) for step in result.solution.placements[0].hops()]


@pytest.mark.parametrize("pool", [False, True])
def test_follows_the_three_phases(pool):
    # I: ids goes to U, the nearer host, though X is the better. U's best way on is USXT: 1 + 4 + 4 = 9 ms.
    # II: the other branch takes 2 + 3 ms up to the end of V, then 2 (VT) or 4 (VWT). The longer way matches 9 exactly.
    # III: nat 1, the group 9, copy and merge 2, balancer 1.
    result = solve(worked_example(max_delay=13, pool=pool))
    assert routes(result) == ["S", "SU", "USXT", "SV", "V", "VWT", "T", "T"]
    assert (result.metrics.delay, result.metrics.buffer) == (13, 0)


@pytest.mark.parametrize(
    ("max_delay", "first_hop", "delay", "buffer"), [(None, "SXTV", 14, 0.01), (13, "SV", 13, 0.02)]
)
def test_settles_for_the_closest_match_that_is_in_time(max_delay, first_hop, delay, buffer):
    # Without VW the other branch takes 7 or 10 ms against the critical 9. Each ms between them holds 0.01 Mb.
    result = solve(worked_example(max_delay, full="VW"))
    assert routes(result)[3:6] == [first_hop, "V", "VT"]
    assert (result.metrics.delay, result.metrics.buffer) == (delay, pytest.approx(buffer))


@pytest.mark.parametrize(
    ("phase", "changes", "served"),
    [
        (1, {"full": "UT SX VT"}, 0),  # both of U's two paths to T are full, and the greedy choice of U stands
        (1, {"requests": 2, "pool": True}, 1),  # the first request has taken the only nat
        (2, {"full": "VT VW"}, 0),  # both of V's paths to T are full
        (3, {"max_delay": 12.9}, 0),
    ],
)
def test_rejects_in_each_phase(phase, changes, served):
    result = solve(worked_example(**changes))
    assert result.metrics.served == served
    assert result.details == {f"rejected_in_phase_{phase}": 1}


def test_myopic_serves_what_the_greedy_choice_loses():
    # Through X the critical branch takes 7 ms, and so does the other by VT.
    assert nfvopt.get_solver("myopic").solve(worked_example(max_delay=12.9)).metrics.objective == 11


def test_forms_branches_longest_first():
    assert form_branches([1, 3, 2, 2, 1], 2, 0) == [[0, 1, 4], [2, 3]]
    assert form_branches([0, 0, 0], 3, 0) == [[0], [1], [2]]
    # Two branches take 5 + 1, three 3 + 2, four 3 + 3.
    assert form_branches([1, 3, 2, 2, 1], 0, 1) == [[1], [0, 2], [3, 4]]


@pytest.mark.parametrize("seed", range(3))
def test_matches_as_closely_as_listing_every_sequence(seed):
    instance = generate("parallel", "nsfnet", 3, seed, chain_length=8, branches=2, cpu=999, host_share=0.25)
    instance = replace(instance, requests=[replace(request, max_delay=None) for request in instance.requests])
    state, result = State(instance), solve(instance)
    nodes, processing = state.translator.nodes, {vnf.id: vnf.delay for vnf in instance.vnfs}
    links = {frozenset((link.source, link.target)): link.delay for link in instance.network.links}
    assert result.metrics.served == 3
    for placement, served in zip(result.solution.placements, result.metrics.requests, strict=True):
        critical, other = placement.steps[1].branches
        wanted = sum(processing.get(s.vnf, 0) + sum(links[frozenset(e)] for e in pairwise(s.route)) for s in critical)
        wanted -= sum(processing[step.vnf] for step in other[:-1])
        hosts = [[node.id for node in instance.network.nodes if node.may_host(step.vnf)] for step in other[:-1]]
        gaps = [
            abs(sum(delay for delay, _ in paths) - wanted)
            for stops in product([other[0].route[0]], *hosts, [other[-1].route[-1]])
            for paths in product(*(least_delay_paths(state, nodes[u], nodes[v], 3) for u, v in pairwise(stops)))
        ]
        assert served.skew == pytest.approx(min(gaps), abs=1e-9)


def test_its_plans_are_valid_whatever_the_instance():
    # `solve` raises on a plan that the evaluator refuses.
    served = [solve(tiny_instance(seed, groups=seed % 4 > 0, requests=6)).metrics.served for seed in range(150)]
    assert sum(served) > 200
