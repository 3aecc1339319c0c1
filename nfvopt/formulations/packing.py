"""Deals the functions of a counted pool out to single replicas."""

from collections import defaultdict
from collections.abc import Sequence

from nfvopt.engine.packing import pack
from nfvopt.formulations.graph import SLACK
from nfvopt.formulations.itinerary import Function


def pack_batch(functions: Sequence[Function], capacity: float, counted: int, *, fewer: bool) -> list[list[Function]]:
    """Into `counted` replicas, or `fewer` if that is allowed and possible; into more if it finds no other way."""
    replicas: defaultdict[int, list[Function]] = defaultdict(list)
    chosen = pack([function.rate for function in functions], capacity * SLACK, counted, fewer=fewer)
    for function, replica in zip(functions, chosen, strict=True):
        replicas[replica].append(function)
    return list(replicas.values())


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
