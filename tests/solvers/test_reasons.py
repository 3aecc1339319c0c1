from math import inf

from nfvopt import Instance, Link, Network, Node, Placement, Request, Solution, Step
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
