"""The delay of each request, its deadline, and the skew between the branches of its groups."""

import pyomo.core as pyo

from nfvopt.formulations.algebra import Family, Model, Rows, Term, total
from nfvopt.formulations.chains import branch_used, runs_on
from nfvopt.formulations.itinerary import Fork, Hop, Itinerary, Leg
from nfvopt.formulations.routing import moves


def declare(model: Model) -> None:
    layout = model.layout
    limits = {fork.key: _longest(fork) for fork in layout.forks}
    model.slowest = pyo.Var(list(limits), bounds=lambda _, *key: (0, limits[key]))
    skewed = [(*fork.key, branch) for fork in _balanced(model) for branch in range(len(fork.branches))]
    model.skew = pyo.Var(skewed, bounds=lambda _, *key: (0, limits[key[:2]]))
    delays = {itinerary.request.id: _delay(model, itinerary) for itinerary in layout.itineraries}
    model.delay = pyo.Expression(list(model.served), initialize=lambda _, request: delays.get(request, 0))


def slowest_branch(model: Model) -> Rows:
    for fork in model.layout.forks:
        for branch in range(len(fork.branches)):
            yield (*fork.key, branch), model.slowest[fork.key] >= _branch_delay(model, fork, branch)


def branch_skew(model: Model) -> Rows:
    """A branch in use waits for the slowest."""
    for fork in _balanced(model):
        slowest = model.slowest[fork.key]
        for branch in range(len(fork.branches)):
            unused = model.served[fork.key[0]] - branch_used(model, fork, branch) if branch >= fork.required else 0
            waiting = slowest - _branch_delay(model, fork, branch) - slowest.ub * unused
            yield (*fork.key, branch), model.skew[*fork.key, branch] >= waiting


def deadline(model: Model) -> Rows:
    for request in model.layout.servable:
        if request.max_delay is not None:
            yield request.id, model.delay[request.id] <= request.max_delay * model.served[request.id]


def _delay(model: Model, itinerary: Itinerary) -> Term:
    parallel, served = model.layout.instance.parallel, model.served[itinerary.request.id]
    parts = []
    for stage in itinerary.stages:
        if isinstance(stage, Hop):
            parts += [_travel(model, stage.leg), stage.function.vnf.delay * served if stage.function else 0]
        else:
            extra = total(branch_used(model, stage, branch) for branch in range(1, len(stage.branches)))
            parts += [model.slowest[stage.key], (parallel.copy_delay + parallel.merge_delay) * extra]
    return total(parts)


def _branch_delay(model: Model, fork: Fork, branch: int) -> Term:
    travel = total(_travel(model, hop.leg) for hop in fork.branches[branch])
    return travel + total(member.vnf.delay * runs_on(model, member, branch) for member in fork.functions[branch:])


def _travel(model: Model, leg: Leg) -> Term:
    return total(move.delay * taken for move, taken in moves(model, leg) if move.delay)


def _balanced(model: Model) -> list[Fork]:
    """The groups whose skew counts."""
    layout = model.layout
    return [fork for fork in layout.forks if len(fork.branches) > 1] if layout.instance.objective == "latency" else []


def _longest(fork: Fork) -> float:
    """No branch takes longer."""

    def travel(leg: Leg) -> float:
        delays = [move.delay for move in leg.moves]
        return max(delays, default=0.0) if leg.by_path else sum(delays)

    longest = max(sum(travel(hop.leg) for hop in hops) for hops in fork.branches)
    longest += sum(function.vnf.delay for function in fork.functions)
    max_delay = fork.functions[0].request.max_delay
    return longest if max_delay is None else min(longest, max_delay)


FAMILIES: tuple[Family, ...] = (slowest_branch, branch_skew, deadline)
