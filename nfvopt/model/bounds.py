"""Putting bounds together, and holding one against a solution."""

from collections.abc import Iterable

from nfvopt.model.instance import Objective
from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.result import Bound


def tightest(kind: Objective, bounds: Iterable[Bound | None]) -> Bound | None:
    """What all of them prove together, for a solution that serves at least as many as each one's own."""
    known = [bound for bound in bounds if bound]
    if not known:
        return None
    tighter = min if kind == "profit" else max
    return Bound(min(bound.served for bound in known), tighter(bound.objective for bound in known))


def excess(kind: Objective, bound: Bound, objective: float) -> float:
    """By how much `objective` is better than `bound` allows."""
    return (bound.objective - objective) * (-1 if kind == "profit" else 1)


def is_refuted(kind: Objective, bound: Bound, served: int, objective: float, scale: float) -> bool:
    """Whether that solution passes `bound` by more than the rounding of figures of the size `scale`."""
    return served > bound.served or not excess(kind, bound, objective) <= OPTIMAL_GAP * scale + 1e-12
