"""From a solution to the values of a model's variables, for a solver to start from."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nfvopt.formulations.algebra import Model, Term
from nfvopt.formulations.itinerary import Fork, Function, Hop
from nfvopt.formulations.layout import Pool
from nfvopt.formulations.replicas import joins
from nfvopt.formulations.routing import moves
from nfvopt.model.solution import GroupStep, Solution, Step


def decisions(model: Model) -> Iterator[Term]:
    """The variables from which all the others follow."""
    for component in (model.served, model.host, model.joins, model.runs, model.flow, model.path):
        yield from component.values()


def decisions_taken(model: Model, solution: Solution) -> Iterator[Term]:
    """Those of `decisions` that are 1 in a valid solution. Some are missing if the model offers too few replicas."""
    placements = {placement.request: placement for placement in solution.placements}
    steps: dict[Function, Step] = {}
    for itinerary in model.layout.itineraries:
        if placement := placements.get(itinerary.request.id):
            yield model.served[itinerary.request.id]
            for stage, step in zip(itinerary.stages, placement.steps, strict=True):
                for branch, hop, made in _hops(stage, step):
                    routes = {made.route} if hop.leg.by_path else set(pairwise(made.route))
                    yield from (taken for move, taken in moves(model, hop.leg) if move.route in routes)
                    if hop.function and made.route[-1] in hop.function.nodes:
                        steps[hop.function] = made
                        yield model.host[*hop.function.key, made.route[-1]]
                        if branch is not None:
                            yield model.runs[*hop.function.key, branch, made.route[-1]]
    for site, pools in model.layout.sites.items():
        if len(pools) > 1:
            for function, pool in _pooled(pools, len(model.layout.graph.running.get(site, ())), steps):
                if function in pool.functions:
                    yield joins(model, function, pool)


def _hops(stage: Hop | Fork, step: Step | GroupStep) -> Iterator[tuple[int | None, Hop, Step]]:
    if isinstance(stage, Hop) and isinstance(step, Step):
        yield None, stage, step
    elif isinstance(stage, Fork) and isinstance(step, GroupStep):
        dealt = next(_deals([function.vnf.id for function in stage.functions], step.branches, ()))
        for branch, listed in enumerate(dict.fromkeys(dealt)):  # in the model's order: by first function
            hops = [stage.branches[branch][member - branch] for member, to in enumerate(dealt) if to == listed]
            for hop, made in zip([*hops, stage.branches[branch][-1]], step.branches[listed], strict=True):
                yield branch, hop, made


def _deals(vnfs: list[str], branches: Sequence[Sequence[Step]], dealt: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Ways to tell which branch runs each function of a group, where a VNF may be repeated."""
    if len(dealt) == len(vnfs):
        yield dealt
        return
    for index, branch in enumerate(branches):
        if branch[dealt.count(index)].vnf == vnfs[len(dealt)]:
            yield from _deals(vnfs, branches, (*dealt, index))


def _pooled(pools: list[Pool], running: int, steps: dict[Function, Step]) -> Iterator[tuple[Function, Pool]]:
    """Renumbers the new replicas as the model does: each, as it starts, takes the lowest number that is free."""
    by_number = {pool.number: pool for pool in pools}
    new = [pool for pool in pools if pool.kind != "running"]
    busy_until = dict.fromkeys(new, -1.0)
    holders: dict[Pool, int | None] = {}
    for function in dict.fromkeys(function for pool in new[:1] + pools for function in pool.functions):
        step, request = steps.get(function), function.request
        if step is None or step.replica is None or step.route[-1] != pools[0].node.id:
            continue
        if step.replica < running or len(new) == 1:
            yield function, by_number[min(step.replica, running)]
            continue
        joined = (pool for pool in new if holders.get(pool) == step.replica and busy_until[pool] > request.start)
        free = (pool for pool in new if busy_until[pool] <= request.start)
        if pool := next(joined, None) or next(free, None):
            holders[pool], busy_until[pool] = step.replica, max(busy_until[pool], request.end)
            yield function, pool
