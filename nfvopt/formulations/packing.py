"""Deals the functions of a counted pool out to single replicas."""

from collections.abc import Sequence
from itertools import count
from math import ceil

from nfvopt.formulations.graph import SLACK
from nfvopt.formulations.itinerary import Function

_PATIENCE = 3000  # dead ends of the exhaustive search


def pack_batch(functions: Sequence[Function], capacity: float, counted: int, *, fewer: bool) -> list[list[Function]]:
    """Into `counted` replicas, or `fewer` if that is allowed and possible; into more if it finds no other way."""
    ordered = sorted(functions, key=lambda function: -function.rate)
    limit = capacity * SLACK
    replicas = _fullest_first(ordered, limit)
    if len(replicas) > counted >= ceil(sum(function.rate for function in ordered) / limit):
        replicas = _search(ordered, limit, counted) or replicas
    while not fewer and len(replicas) < min(counted, len(ordered)):
        replicas.append([max(replicas, key=len).pop()])
    return replicas


def pack_in_time(functions: Sequence[Function], capacity: float) -> list[list[Function]]:
    """In order of arrival, each to the replica with room whose life it lengthens least."""
    replicas: list[list[Function]] = []
    for function in sorted(functions, key=lambda function: (function.request.start, -function.rate)):
        request, options = function.request, []
        for index, replica in enumerate(replicas):
            staying = [other for other in replica if other.request.end > request.start]
            load = sum(other.rate for other in staying)
            if staying and load + function.rate <= capacity * SLACK:
                options.append((max(request.end - max(other.request.end for other in staying), 0.0), -load, index))
        if options:
            replicas[min(options)[2]].append(function)
        else:
            replicas.append([function])
    return replicas


def _fullest_first(ordered: Sequence[Function], limit: float) -> list[list[Function]]:
    replicas: list[list[Function]] = []
    loads: list[float] = []
    for function in ordered:
        roomy = (index for index, load in enumerate(loads) if load + function.rate <= limit)
        index = max(roomy, key=loads.__getitem__, default=len(loads))
        if index == len(loads):
            replicas.append([])
            loads.append(0.0)
        replicas[index].append(function)
        loads[index] += function.rate
    return replicas


def _search(ordered: Sequence[Function], limit: float, counted: int) -> list[list[Function]] | None:
    """Depth first, giving up on a branch once the room too small for any function exceeds the room to spare."""
    spare = counted * limit - sum(function.rate for function in ordered)
    stack: list[tuple[tuple[float, ...], tuple[int, ...]]] = [((0.0,) * counted, ())]
    dead_ends = count()
    while stack:
        loads, chosen = stack.pop()
        if len(chosen) == len(ordered):
            dealt = [[f for f, at in zip(ordered, chosen, strict=True) if at == index] for index in range(counted)]
            return [replica for replica in dealt if replica]
        rate = ordered[len(chosen)].rate
        roomy = {load: index for index, load in enumerate(loads) if load + rate <= limit}
        if roomy and sum(limit - load for load in loads if load + ordered[-1].rate > limit) <= spare:
            for load, index in sorted(roomy.items()):
                stack.append(((*loads[:index], load + rate, *loads[index + 1 :]), (*chosen, index)))
        elif next(dead_ends) > _PATIENCE:
            break
    return None
