from math import inf

from nfvopt import Instance, Link, Network, Node, Placement, Request, Solution, Step, Vnf
from nfvopt.solvers.reasons import explain_rejections


def test_a_full_direction_of_a_duplex_link_turns_away_only_what_goes_that_way():
    instance = Instance(
        network=Network([Node("a"), Node("b")], [Link("a", "b", 1, 5)], duplex=True),
        vnfs=[],
        requests=[
            Request("first", "a", "b", 5, []),
            Request("same", "a", "b", 1, []),
            Request("back", "b", "a", 1, []),
        ],
    )
    same, back = explain_rejections(instance, Solution((Placement("first", (Step(("a", "b")),)),)), inf)
    assert same.reason == "needs 1 Mb/s, and links are full: 'a' to 'b' (0 free)"
    assert back.reason.startswith("there is room for it")


def test_a_full_link_that_the_request_has_no_use_for_is_not_blamed():
    """Node a has room for one replica, and the chain needs two."""
    instance = Instance(
        network=Network([Node("a", 1), Node("b"), Node("leaf")], [Link("a", "b", 1), Link("a", "leaf", 1, 1)]),
        vnfs=[Vnf("f", 1, 5)],
        requests=[Request("r", "a", "b", 5, ["f", "f"])],
    )
    (rejection,) = explain_rejections(instance, Solution(()), inf)
    assert rejection.reason.startswith("its functions together need more CPU")


def test_a_link_crossed_there_and_back_needs_twice_the_rate():
    instance = Instance(
        network=Network([Node("a"), Node("server", 1)], [Link("a", "server", 1, 8)]),
        vnfs=[Vnf("f", 1, 5)],
        requests=[Request("r", "a", "a", 5, ["f"])],
    )
    (rejection,) = explain_rejections(instance, Solution(()), inf)
    assert rejection.reason == "needs 10 Mb/s, and links are full: 'a' to 'server' (8 free)"
