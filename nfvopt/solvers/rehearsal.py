"""Compiles what a solver needs by running it on a sample, so that no time limit pays for that."""

from collections.abc import Callable

from nfvopt.model.instance import Group, Instance, Link, Network, Node, Prices, Request, Running, Vnf

_rehearsed: set[tuple[object, ...]] = set()


def rehearse(who: object, instance: Instance, perform: Callable[[Instance], object]) -> None:
    """Calls `perform` on a tiny instance of the same kind, once in a process for each `who` and kind."""
    kind = instance.objective, instance.has_groups, instance.timed
    if (who, *kind) not in _rehearsed:
        perform(_sample(instance))
        _rehearsed.add((who, *kind))


def _sample(like: Instance) -> Instance:
    """Two requests that fit, one that the full link turns away, and one that is too far."""
    chains = [("f", "f"), ("f", Group(("f", "f")), "f") if like.has_groups else ("f",), ("f",), ("f",)]
    arrivals = [0.0, 0.1, 0.2, 2.0] if like.timed else [None] * 4
    deadlines = [9.0, 9.0, 9.0, 0.0]
    return Instance(
        objective=like.objective,
        network=Network((Node("a", 4), Node("b", 4)), (Link("a", "b", 1, 2, 1),)),
        vnfs=(Vnf("f", 1, 2, deploy_cost=1),),
        running=(Running("a", "f"),),
        requests=tuple(Request(f"r{i}", "a", "b", 1, chains[i], deadlines[i], arrivals[i]) for i in range(4)),
        prices=Prices(revenue_per_vnf=9),
    )
