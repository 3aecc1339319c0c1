"""The reference for every exact claim: try everything, and let `nfvopt.evaluate` judge. No solver's logic is used."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import nfvopt
from nfvopt import GroupStep, Placement, Solution, Step
from nfvopt.model.result import rank


def placements(instance, request, placed=()):
    """Every valid way to add `request` to the placements `placed`, but for the numbering of new replicas."""
    return [placement for placement, _ in _additions(instance, request, _routings(instance, request), tuple(placed))]


def best_next(instance, request, placed=()):
    """The least admission cost of `request` after `placed` (latency: delay + weight × skew); None if it cannot fit.

    `placed` must not hold a later arrival. Under `profit` too this is a cost: the revenue is not in it.
    """
    # Requests that arrive together are admitted in the file's order, so this one goes last.
    others = tuple(other for other in instance.requests if other.id != request.id)
    instance = replace(instance, requests=(*others, request))
    values = []
    for _, metrics in _additions(instance, request, _routings(instance, request), tuple(placed)):
        (own,) = (served for served in metrics.requests if served.request == request.id)
        latency = own.delay + instance.parallel.skew_weight * own.skew
        values.append(latency if instance.objective == "latency" else own.admission_cost)
    return min(values, default=None)


def optimum(instance):
    """(served, objective) of a best solution. Under `profit`, other best solutions may serve another number."""
    requests = sorted(instance.requests, key=lambda request: request.start)
    # What breaks a rule alone breaks it in company too.
    routings = [
        list(dict.fromkeys(_unnumbered(placement) for placement in placements(instance, request)))
        for request in requests
    ]
    empty = nfvopt.evaluate(instance, Solution(())).metrics
    best = empty.served, empty.objective

    def extend(first, placed):
        nonlocal best
        for index in range(first, len(requests)):
            if instance.objective != "profit" and len(placed) + sum(map(bool, routings[index:])) < best[0]:
                return
            for placement, metrics in _additions(instance, requests[index], routings[index], placed):
                best = min(best, (metrics.served, metrics.objective), key=lambda pair: rank(instance.objective, *pair))
                extend(index + 1, (*placed, placement))

    extend(0, ())
    return best


def simple_paths(links, start, end):
    """Every simple path from `start` to `end`; `links` is a tuple of pairs."""
    return [path for path in _paths_from(links, (start,)) if path[-1] == end]


def partitions(group):
    """Every way to deal a group's functions out to non-empty branches, in the listed order."""
    dealt = {()}
    for vnf in group.parallel:
        dealt = {
            tuple(sorted((*branches[:index], (*branch, vnf), *branches[index + 1 :])))
            for branches in dealt
            for index, branch in enumerate((*branches, ()))
        }
    return sorted(branches for branches in dealt if group.branches in (None, len(branches)))


@lru_cache(maxsize=256)
def _paths_from(links, path):
    found = [path]
    for ends in links:
        for here, there in (ends, ends[::-1]):
            if here == path[-1] and there not in path:
                found += _paths_from(links, (*path, there))
    return found


def _routings(instance, request):
    """Every choice of branches, hosts and routes, valid or not, without replica numbers."""
    links = tuple((link.source, link.target) for link in instance.network.links)
    running = {(replica.node, replica.vnf) for replica in instance.running}
    nodes = instance.network.nodes

    def ends(stage, last):
        if stage is None:
            return [last]
        return [node.id for node in nodes if (node.cpu and node.may_host(stage)) or (node.id, stage) in running]

    def walks(stages, start, last, merged=False):
        if not stages:
            yield ()
        elif isinstance(stages[0], nfvopt.Group):
            for merge, branches in product((node.id for node in nodes), partitions(stages[0])):
                if rests := list(walks(stages[1:], merge, last, merged=True)):
                    for steps in product(*(walks((*branch, None), start, merge) for branch in branches)):
                        yield from ((GroupStep(steps), *rest) for rest in rests)
        else:
            for end in ends(stages[0], last):
                if end == start or not merged:
                    for route, rest in product(simple_paths(links, start, end), walks(stages[1:], end, last)):
                        yield (Step(route, stages[0]), *rest)

    return [Placement(request.id, steps) for steps in walks((*request.chain, None), request.source, request.target)]


def _additions(instance, request, routings, placed):
    """Each valid numbering of each routing, with the metrics of the whole solution."""
    requests = {other.id: other for other in instance.requests}
    taken, present = {}, {}
    for replica in instance.running:
        site = replica.node, replica.vnf
        taken[site] = present[site] = taken.get(site, frozenset()) | {len(taken.get(site, ()))}
    for placement in placed:
        other = requests[placement.request]
        for step in placement.hops():
            site = step.route[-1], step.vnf
            taken[site] = taken.get(site, frozenset()) | {step.replica}
            if other.start < request.end and request.start < other.end:  # any other is as good as a new one
                present[site] = present.get(site, frozenset()) | {step.replica}
    for routing in routings:
        sites = [(step.route[-1], step.vnf) for step in routing.hops() if step.vnf is not None]
        for numbers in _numberings(sites, taken, present):
            placement = _numbered(routing, iter(numbers))
            evaluation = nfvopt.evaluate(instance, Solution((*placed, placement)))
            if evaluation.valid:
                yield placement, evaluation.metrics


def _numberings(sites, taken, present):
    if not sites:
        yield ()
        return
    site = sites[0]
    used, there = taken.get(site, frozenset()), present.get(site, frozenset())
    for number in (*sorted(there), max(used, default=-1) + 1):
        for rest in _numberings(sites[1:], taken | {site: used | {number}}, present | {site: there | {number}}):
            yield (number, *rest)


def _numbered(placement, numbers):
    def renumber(step):
        if isinstance(step, GroupStep):
            return GroupStep(tuple(tuple(map(renumber, branch)) for branch in step.branches))
        return step if step.vnf is None else Step(step.route, step.vnf, next(numbers, None))

    return Placement(placement.request, tuple(map(renumber, placement.steps)))


def _unnumbered(placement):
    return _numbered(placement, iter(()))
