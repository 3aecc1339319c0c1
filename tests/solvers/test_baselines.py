"""The sharing paper's baselines: the choice that sets each apart, on networks small enough to check by hand."""

import pytest

import nfvopt
from nfvopt import Instance, Link, Network, Node, Prices, Request, Running, Vnf

BASELINES = ["viterbi", "bwga", "gaa", "lba", "brute-force"]


def solve(name, instance, **options):
    return nfvopt.get_solver(name, **options).solve(instance)


def routes(name, instance, **options):
    """The last placement's routes, with one letter for each node; None if nothing is served."""
    placements = solve(name, instance, **options).solution.placements
    return ["".join(step.route) for step in placements[-1].steps] if placements else None


def instance_of(nodes, links, chain="f", max_delay=None, **fields):
    """One request of 10 Mb/s from s to t. Links are (ends, delay, bandwidth, cost); other nodes are switches."""
    switches = {"s", "t", *"".join(link[0] for link in links)} - {node.id for node in nodes}
    return Instance(
        network=Network([*nodes, *map(Node, sorted(switches))], [Link(*ends, *rest) for ends, *rest in links]),
        vnfs=[Vnf(name, 1, 100, deploy_cost=5) for name in "fgh"],
        requests=[Request("r", "s", "t", 10, list(chain), max_delay)],
        **fields,
    )


@pytest.mark.parametrize(
    ("name", "host", "cost"),
    [("bwga", "p", 35), ("gaa", "r", 40), ("lba", "b", 55), ("viterbi", "c", 25), ("brute-force", "u", 15)],
)
def test_each_takes_another_of_five_hosts(name, host, cost):
    # Each host joins s and t. p is on the shortest path, r has a replica, b is the biggest, and c is cheap.
    # u is cheaper still, but its first hop takes 7 ms, more than half of the 9.5 allowed.
    prices = {"p": 3, "r": 4, "b": 5, "c": 2, "u": 1}
    delays = {"p": (1, 1), "r": (2, 2), "b": (3, 3), "c": (4, 4), "u": (7, 2)}
    nodes = [Node(node, 9 if node == "b" else 2, processing_cost=price) for node, price in prices.items()]
    links = [(node + end, delay) for node in delays for end, delay in zip("st", delays[node], strict=True)]
    links[-1] = ("ut", 2.5, 10)  # room for one crossing, and so no way round the 7 ms
    instance = instance_of(nodes, links, max_delay=9.5, running=[Running("r", "f")])
    result = solve(name, instance)
    assert result.solution.placements[0].steps[0].route[-1] == host
    assert result.metrics.objective == pytest.approx(cost)


def test_viterbi_splits_the_deadline_unless_told_not_to():
    instance = instance_of([Node("a", 1)], [("sa", 6), ("at", 1)], max_delay=10)
    assert routes("viterbi", instance) is None
    assert routes("viterbi", instance, split_delay=False) == ["sa", "at"]


def test_viterbi_keeps_one_predecessor_for_each_state():
    # Only b runs g, and only a runs h. f is 1 cheaper on c than on a, so the state (g, b) keeps c, and h must then
    # activate a as well. Each replica costs 5, and activating a or c 20.
    nodes = [Node("a", 2, 20, None, {"f": 0.1}, ["f", "h"]), Node("b", 1, hosts=["g"]), Node("c", 1, 20, hosts=["f"])]
    links = [("sa", 1), ("sc", 1), ("ab", 1), ("cb", 1), ("bt", 1)]
    instance = instance_of(nodes, links, "fgh", prices=Prices(energy=1))
    assert solve("viterbi", instance).metrics.objective == pytest.approx(15 + 20 + 20)
    assert solve("brute-force", instance).metrics.objective == pytest.approx(15 + 20 + 1)


def test_viterbi_takes_the_fastest_of_equally_cheap_hosts():
    instance = instance_of([Node("a", 1), Node("b", 1)], [("sa", 1), ("at", 5), ("sb", 2), ("bt", 2)])
    assert routes("viterbi", instance) == ["sb", "bt"]


@pytest.mark.parametrize("name", ["viterbi", "gaa", "lba", "brute-force"])
def test_a_route_goes_round_a_link_that_the_request_itself_has_filled(name):
    instance = instance_of([Node("a", 1)], [("sa", 1, 15), ("st", 1), ("at", 5, None, 1)])
    assert routes(name, instance) in (["sa", "at"], ["sta", "ast"])


def test_bwga_takes_the_fewest_nodes_and_then_the_fullest():
    line = [("sa", 1), ("ab", 1), ("bc", 1), ("cd", 1), ("dt", 1)]
    nodes = [Node("a", 1), Node("b", 9), Node("c", 1), Node("d", 3)]
    assert routes("bwga", instance_of(nodes, line, "fg")) == ["sabcd", "d", "dt"]
    nodes = [Node("a", 1.5), Node("b", 1.2), Node("c", 1.9), Node("d", 1)]
    assert routes("bwga", instance_of(nodes, line, "fg")) == ["sab", "bcd", "dt"]


def test_bwga_tries_k_paths_in_order():
    # The shortest path has no server, and the second no bandwidth.
    links = [("st", 1), ("sa", 1, 5), ("at", 1), ("sb", 2), ("bt", 2)]
    instance = instance_of([Node("a", 1), Node("b", 1)], links)
    assert routes("bwga", instance, paths=2) is None
    assert routes("bwga", instance) == ["sb", "bt"]


def test_gaa_takes_the_nearest_replica_with_room_and_else_the_nearest_node():
    nodes, line = [Node(name, 2) for name in "abcd"], [("sa", 1), ("ab", 2), ("bc", 1), ("cd", 1), ("dt", 1)]
    running = [Running("b", "f", 95), Running("c", "f"), Running("d", "f")]
    assert routes("gaa", instance_of(nodes, line, "fg", running=running)) == ["sabc", "c", "cdt"]


def test_lba_multiplies_free_cpu_by_inbound_bandwidth():
    # a scores 4 × 100, and b 3 × 150. After f, b scores 2 × 150.
    links = [("sa", 1, 50), ("at", 1, 50), ("sb", 1, 75), ("bt", 2, 75)]
    assert routes("lba", instance_of([Node("a", 4), Node("b", 3)], links, "fg")) == ["sb", "bsa", "at"]


@pytest.mark.parametrize("name", ["gaa", "lba"])
def test_the_greedy_ones_heed_the_deadline_only_if_told_to(name):
    links = [("sa", 1), ("at", 1), ("sb", 9)]
    instance = instance_of([Node("a", 1), Node("b", 9)], links, max_delay=5, running=[Running("b", "f")])
    assert routes(name, instance) is None
    assert routes(name, instance, look_ahead=True) == ["sa", "at"]


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize(("price", "served"), [(0.49, 0), (0.51, 1)])
def test_under_profit_a_request_must_earn_its_cost(name, price, served):
    instance = instance_of([Node("s", 1)], [("st", 1)], objective="profit", prices=Prices(revenue_per_vnf=price))
    assert solve(name, instance).metrics.served == served  # it earns 10 × price, and its replica costs 5


@pytest.mark.parametrize("name", BASELINES)
def test_a_request_shares_its_own_replica(name):
    assert solve(name, instance_of([Node("s", 2)], [("st", 1)], "fgf")).metrics.objective == 10


def test_brute_force_refuses_what_it_cannot_finish():
    with pytest.raises(nfvopt.UnsupportedError, match=r"request 'r\d+' has more than 1,000 .*'myopic'"):
        solve("brute-force", nfvopt.load("abilene-30"), work_limit=1000)


def test_brute_force_stops_within_a_request_when_time_is_up():
    result = nfvopt.get_solver("brute-force", work_limit=10**15).solve(nfvopt.load("random60-200"), time_limit=0.05)
    assert "The run ended with" in result.notes[0]
