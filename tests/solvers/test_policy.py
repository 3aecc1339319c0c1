from dataclasses import replace

import pytest

import nfvopt
from nfvopt import Instance, InvalidSolutionError, Link, Network, Node, Placement, Request, Running, Step, Vnf
from nfvopt.solvers.controller import Controller
from nfvopt.solvers.policy import Policy
from tests.support import enumeration
from tests.support.tiny import tiny_instance

LINE = Instance(
    network=Network(
        [Node("a", 2, processing_cost=0.1), Node("b", 4, hosts=["g"]), Node("c", 1)],
        [Link("a", "b", 1, 25, cost=0.2), Link("b", "c", 2)],
    ),
    vnfs=[Vnf("f", 2, 30, delay=0.5, deploy_cost=7), Vnf("g", 1, 30)],
    running=[Running("a", "f", 15)],
    requests=[Request("r", "a", "b", 10, ["f", "g"], max_delay=6)],
)


class Asking(Policy):
    def __init__(self, answer):
        self.answer = answer

    def decide(self, request, ledger):
        return self.answer(request, ledger)


def placed(*steps, request="r"):
    return Placement(request, [Step(list(route), *rest) for route, *rest in steps])


def test_the_view_speaks_of_ids():
    def answer(request, ledger):
        assert ledger.offers() == [("a", 1, 0.5, True)]  # c lacks the CPU, and b may not host f
        assert ledger.offers(["a"]) == [("b", 2, 1, False), ("c", 2, 3, False)]
        assert ledger.offers(["c"]) == []
        assert ledger.through(["a", "a"]) is None
        assert ledger.cost(ledger.through(["a", "c"])) == 3
        assert (ledger.free_cpu("a"), ledger.is_active("a"), ledger.replicas("a", "f")) == (0, True, {0: 15})
        assert (ledger.free_bandwidth("b", "c"), ledger.delay("a", "c")) == (float("inf"), 3)
        with pytest.raises(nfvopt.InputError, match="unknown node 'B'; did you mean 'b'"):
            ledger.through(["a", "B"])
        with pytest.raises(nfvopt.InputError, match="one host for each"):
            ledger.through(["a"])
        return ledger.through(["a", "b"])

    assert Asking(answer).solve(LINE).metrics.objective == 3


@pytest.mark.parametrize(
    ("placement", "message"),
    [
        (placed(("a", "f", 0), ("ab", "g", 0)), "chain: "),
        (placed(("a", "f", 0), ("ac", "g", 0), ("cb",)), "route: .* which no link joins"),
        (placed(("a", "f", 1), ("ab", "g", 0), ("b",)), "cpu: node 'a' needs 2 CPU, and has 0 free"),
        (placed(("ab", "f", 0), ("b", "g", 0), ("b",)), "hosts: replica 0 of 'f' on 'b'"),
        (placed(("abc", "f", 0), ("cba", "g", 0), ("ab",)), "delay: "),
        (placed(("a", "f", 0), ("ab", "g", 0), ("b",), request="q"), "request: it names the request 'q'"),
        (placed(("a", "f", 0), ("ab", "g", 0.5), ("b",)), "replica: must be a whole number"),
        (placed(("a", "f", 0), ("ab", "g", 10**30), ("b",)), "too large"),
        (["a", "b"], "it is of type list; return a Placement"),
    ],
)
def test_an_invalid_placement_names_its_rule_and_books_nothing(placement, message):
    policy = Asking(lambda request, ledger: placement)
    controller = Controller(LINE, policy)
    with pytest.raises(InvalidSolutionError, match=f"'Asking' gave an invalid placement of 'r'.*{message}"):
        controller.admit(LINE.requests[0])
    assert controller.resources.replicas("a", "f") == {0: 15}
    policy.answer = lambda request, ledger: ledger.through(["a", "b"])
    assert controller.admit(LINE.requests[0]).cost == 3


@pytest.mark.parametrize(
    ("rate", "chain", "message"), [(16, "f", "capacity: .* gets 16 Mb/s, and has 15 free"), (26, "", "bandwidth: ")]
)
def test_a_placement_may_not_take_more_than_is_free(rate, chain, message):
    instance = replace(LINE, requests=[Request("r", "a", "b", rate, list(chain))])
    with pytest.raises(InvalidSolutionError, match=message):
        Asking(lambda *_: placed(*[("a", "f", 0)] * len(chain), ("ab",))).solve(instance)


@pytest.mark.parametrize("seed", range(40))
def test_passes_exactly_the_placements_that_the_evaluator_passes(seed):
    instance = tiny_instance(seed, timed=False)
    policy = Asking(None)
    policy.handles = nfvopt.Handles()
    controller = Controller(instance, policy)
    for request in instance.requests:
        held, valid = tuple(controller.placements.values()), None
        for routing in enumeration._routings(instance, request)[:40]:
            # A dedicated replica's number is only a name, which the controller replaces.
            dedicated = [vnf.id for vnf in instance.vnfs if vnf.dedicated]
            numbers = [900 + i if step.vnf in dedicated else 0 for i, step in enumerate(routing.hops()) if step.vnf]
            placement = enumeration._numbered(routing, iter(numbers))
            policy.answer = lambda *_, placement=placement: placement
            if nfvopt.evaluate(instance, nfvopt.Solution((*held, placement))).valid:
                valid = controller.quote(request).placement
            else:
                with pytest.raises(InvalidSolutionError):
                    controller.quote(request)
        policy.answer = lambda *_, valid=valid: valid
        assert controller.admit(request).placement == valid


def test_what_is_free_may_be_filled_exactly():
    def answer(request, ledger):
        return ledger.through(["a"]) if request.rate <= ledger.replicas("a", "f")[0] else None

    instance = replace(
        LINE,
        vnfs=[Vnf("f", 2, 0.3), Vnf("g", 1, 1)],
        running=[Running("a", "f", 0.1)],
        requests=[Request("r", "a", "a", 0.2, ["f"])],
    )
    assert Asking(answer).solve(instance).metrics.served == 1
