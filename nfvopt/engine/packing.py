"""Deals rates out to the replicas of one VNF on one node."""

from collections.abc import Sequence
from itertools import count

_PATIENCE = 3000  # dead ends of the exhaustive search


def pack(
    rates: Sequence[float], limit: float, counted: int, *, fewer: bool, running: Sequence[float] = ()
) -> list[int]:
    """The replica of each rate: the `running` ones, given by their loads, and then new ones.

    There are `counted` new ones, or `fewer` if that is allowed and possible; more if no other way is found.
    """
    order = sorted(range(len(rates)), key=lambda index: -rates[index])
    ordered, goal = [rates[index] for index in order], len(running) + counted
    chosen = _fullest_first(ordered, limit, list(running))
    if max(chosen, default=-1) >= goal and sum(ordered) + sum(running) <= goal * limit:
        chosen = _search(ordered, limit, (*running, *[0.0] * counted)) or chosen
    for position in range(0 if fewer else len(chosen)):
        used = max(*chosen, len(running) - 1) + 1
        if used < goal and (chosen[position] < len(running) or chosen.count(chosen[position]) > 1):
            chosen[position] = used
    return [replica for _, replica in sorted(zip(order, chosen, strict=True))]


def _fullest_first(ordered: Sequence[float], limit: float, loads: list[float]) -> list[int]:
    chosen = []
    for rate in ordered:
        roomy = (replica for replica, load in enumerate(loads) if load + rate <= limit)
        chosen.append(max(roomy, key=loads.__getitem__, default=len(loads)))
        if chosen[-1] == len(loads):
            loads.append(0.0)
        loads[chosen[-1]] += rate
    return chosen


def _search(ordered: Sequence[float], limit: float, start: tuple[float, ...]) -> list[int] | None:
    """Depth first, giving up on a branch once the room too small for any rate exceeds the room to spare."""
    spare = len(start) * limit - sum(start) - sum(ordered)
    stack: list[tuple[tuple[float, ...], tuple[int, ...]]] = [(start, ())]
    dead_ends = count()
    while stack:
        loads, chosen = stack.pop()
        if len(chosen) == len(ordered):
            return list(chosen)
        rate = ordered[len(chosen)]
        roomy = {load: replica for replica, load in reversed([*enumerate(loads)]) if load + rate <= limit}
        if roomy and sum(limit - load for load in loads if load + ordered[-1] > limit) <= spare:
            for load, replica in sorted(roomy.items()):
                stack.append(((*loads[:replica], load + rate, *loads[replica + 1 :]), (*chosen, replica)))
        elif next(dead_ends) > _PATIENCE:
            break
    return None
