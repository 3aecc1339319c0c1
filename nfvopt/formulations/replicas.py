"""Which replica serves each function, when replicas start, and what they take of their nodes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import pyomo.core as pyo

from nfvopt.formulations.algebra import Family, Model, Rows, Term, binaries, total
from nfvopt.formulations.graph import cpu_taken
from nfvopt.formulations.itinerary import Function
from nfvopt.formulations.layout import Pool


def declare(model: Model) -> None:
    layout = model.layout
    choices = [pool for pool in layout.pools if len(layout.sites[pool.site]) > 1]
    model.joins = binaries((*f.key, pool.node.id, pool.number) for pool in choices for f in pool.functions)
    sizes = {(*pool.key, period): pool.size for pool, period, _ in _during(model, "shared")}
    count = {"domain": pyo.NonNegativeIntegers, "bounds": lambda _, *key: (0, sizes[key])}
    model.replicas = pyo.Var(list(sizes), **count)
    model.starts = pyo.Var([key for key in sizes if key[-1] > 0], **count)
    model.in_use = binaries(key for key, size in sizes.items() if size > 1)
    periods = range(len(layout.lengths))
    model.powered = binaries(
        (node.id, period) for node in layout.graph.nodes.values() if node.cpu for period in periods
    )
    for node, _ in layout.graph.running:
        for period in periods:
            model.powered[node, period].setlb(1)


def joins(model: Model, function: Function, pool: Pool) -> Term:
    """1 if the function is served by the pool. Where a site has one pool, that is to be hosted there."""
    if len(model.layout.sites[pool.site]) == 1:
        return model.host[*function.key, pool.node.id]
    return model.joins[*function.key, pool.node.id, pool.number]


def started(model: Model, pool: Pool, period: int) -> Term:
    """How many shared replicas start as the period begins."""
    return (model.starts if period else model.replicas)[*pool.key, period]


def one_replica(model: Model) -> Rows:
    """A function's traffic goes to one replica on its host, unsplit."""
    options: defaultdict[tuple[str, int, str], list[Term]] = defaultdict(list)
    for key, variable in model.joins.items():
        options[key[:3]].append(variable)
    for key, variables in options.items():
        yield key, total(variables) == model.host[key]


def replica_capacity(model: Model) -> Rows:
    for pool, period, functions in _during(model, "shared"):
        load = total(function.rate * joins(model, function, pool) for function in functions)
        yield (*pool.key, period), load <= pool.vnf.capacity * model.replicas[*pool.key, period]


def running_capacity(model: Model) -> Rows:
    """Without sharing, an idle running replica takes one function at a time."""
    for pool, period, functions in _during(model, "running"):
        if period in model.layout.peaks and model.layout.instance.sharing:
            load = total(function.rate * joins(model, function, pool) for function in functions)
            yield (*pool.key, period), pool.load + load <= pool.vnf.capacity
        elif period in model.layout.peaks:
            yield (*pool.key, period), _users(model, pool, functions) <= 1


def large_functions_apart(model: Model) -> Rows:
    """Tightens a count: two functions that each need over half a replica cannot share one."""
    for pool, period, functions in _during(model, "shared"):
        large = [function for function in functions if function.rate > 0.500001 * pool.vnf.capacity]
        if len(large) > 1:
            yield (*pool.key, period), _users(model, pool, large) <= model.replicas[*pool.key, period]


def replica_needed(model: Model) -> Rows:
    """Tightens the capacity: the smallest function still needs a whole replica."""
    for pool, period, functions in _during(model, "shared"):
        in_use = _in_use(model, pool, period)
        yield from (((*pool.key, period, *f.key), joins(model, f, pool) <= in_use) for f in functions)


def replica_counted(model: Model) -> Rows:
    for key, in_use in model.in_use.items():
        yield key, in_use <= model.replicas[key]


def replica_serves(model: Model) -> Rows:
    """A replica exists only while it serves something."""
    for pool, period, functions in _during(model, "shared"):
        yield (*pool.key, period), model.replicas[*pool.key, period] <= _users(model, pool, functions)


def replica_starts(model: Model) -> Rows:
    """A replica starts unless it was there before, with a function that stays on: departures go first."""
    layout = model.layout
    for pool, period, functions in _during(model, "shared"):
        if period:
            now, starts = model.replicas[*pool.key, period], model.starts[*pool.key, period]
            staying = [function for function in functions if function.request.start < layout.times[period]]
            yield (*pool.key, period, "unused"), starts >= now - _users(model, pool, staying)
            if staying:
                yield (*pool.key, period, "absent"), starts >= now - model.replicas[*pool.key, period - 1]


def replica_order(model: Model) -> Rows:
    """Breaks symmetry: in a batch, the lower numbers are used first."""
    if len(model.layout.lengths) == 1:
        for pools in model.layout.sites.values():
            for first, second in pairwise(pool for pool in pools if pool.kind == "shared"):
                yield second.key, model.replicas[*second.key, 0] <= model.replicas[*first.key, 0]


def node_active(model: Model) -> Rows:
    """Tightens the CPU limit: the smallest replica still makes its node wholly active."""
    for pool, period, _ in _during(model, "shared"):
        yield (*pool.key, period), _in_use(model, pool, period) <= model.powered[pool.node.id, period]
    for pool, period, functions in _during(model, "own"):
        active = model.powered[pool.node.id, period]
        yield from (((*pool.key, period, *f.key), joins(model, f, pool) <= active) for f in functions)


def node_cpu(model: Model) -> Rows:
    taken: defaultdict[tuple[str, int], list[Term]] = defaultdict(list)
    for pool, period, _ in _during(model, "shared"):
        taken[pool.node.id, period].append(pool.vnf.cpu * model.replicas[*pool.key, period])
    for pool, period, functions in _during(model, "own"):
        taken[pool.node.id, period] += [cpu_taken(pool.vnf, f.rate) * joins(model, f, pool) for f in functions]
    for (node, period), cpus in taken.items():
        yield (node, period), total(cpus) <= model.layout.graph.free_cpu[node] * model.powered[node, period]


def _during(model: Model, kind: str) -> Iterator[tuple[Pool, int, list[Function]]]:
    for pool, periods in model.layout.present.items():
        if pool.kind == kind:
            yield from ((pool, period, functions) for period, functions in periods.items())


def _users(model: Model, pool: Pool, functions: list[Function]) -> Term:
    return total(joins(model, function, pool) for function in functions)


def _in_use(model: Model, pool: Pool, period: int) -> Term:
    return (model.in_use if pool.size > 1 else model.replicas)[*pool.key, period]


FAMILIES: tuple[Family, ...] = (
    one_replica,
    replica_capacity,
    running_capacity,
    large_functions_apart,
    replica_needed,
    replica_counted,
    replica_serves,
    replica_starts,
    replica_order,
    node_active,
    node_cpu,
)
