"""The five parts of the cost, the revenue, and the objective."""

from collections.abc import Iterator

import pyomo.core as pyo

from nfvopt.formulations.algebra import Family, Model, Rows, Term, total
from nfvopt.formulations.graph import cpu_taken
from nfvopt.formulations.replicas import joins, started
from nfvopt.formulations.routing import moves
from nfvopt.model.instance import Node, Request, Vnf

Terms = Iterator[tuple[float, Term]]  # coefficient, variable


def declare(model: Model) -> None:
    parts = (processing, forwarding, deployment, energy, fragmentation)
    for part in (*parts, revenue):
        model.add_component(part.__name__, pyo.Expression(expr=total(price * x for price, x in part(model) if price)))
    model.cost = pyo.Expression(expr=total(model.component(part.__name__) for part in parts))
    model.least_served = pyo.Param(initialize=0, mutable=True)
    model.penalty = pyo.Param(initialize=0.0, mutable=True)
    instance = model.layout.instance
    if instance.objective == "profit":
        model.objective = pyo.Objective(expr=model.revenue - model.cost, sense=pyo.maximize)
        return
    latency = total(model.delay.values()) + instance.parallel.skew_weight * total(model.skew.values())
    rejected = total(1 - model.served[request.id] for request in model.layout.servable)
    goal = model.cost if instance.objective == "cost" else latency
    model.objective = pyo.Objective(expr=goal + model.penalty * rejected)


def enough_served(model: Model) -> Rows:
    if model.served:
        yield 0, total(model.served.values()) >= model.least_served


def processing(model: Model) -> Terms:
    for function in model.layout.functions:
        volume = function.rate * function.request.duration
        for node in function.nodes:
            price = model.layout.graph.nodes[node].processing_price(function.vnf.id)
            yield volume * price, model.host[*function.key, node]


def forwarding(model: Model) -> Terms:
    for leg in model.layout.legs:
        volume = leg.rate * leg.request.duration
        yield from ((volume * move.cost, taken) for move, taken in moves(model, leg))


def deployment(model: Model) -> Terms:
    for pool, periods in model.layout.present.items():
        if pool.kind == "shared":
            yield from ((pool.vnf.deploy_cost, started(model, pool, period)) for period in periods)
        elif pool.kind == "own":
            yield from ((pool.vnf.deploy_cost, joins(model, function, pool)) for function in pool.functions)


def energy(model: Model) -> Terms:
    price = model.layout.instance.prices.energy
    for node, time, active in _active_time(model):
        yield price * node.idle_power * time, active
    for node, _, cpu_time, there in _cpu_time(model):
        yield price * node.power_range * cpu_time / node.cpu, there


def fragmentation(model: Model) -> Terms:
    """All CPU of an active node is idle but that of its replicas; all of a shared replica's, but its load's share."""
    layout, prices = model.layout, model.layout.instance.prices
    for node, time, active in _active_time(model):
        yield prices.idle_node_cpu * node.cpu * time, active
    for _, vnf, cpu_time, there in _cpu_time(model):
        yield ((0 if vnf.dedicated else prices.idle_vnf_cpu) - prices.idle_node_cpu) * cpu_time, there
    for function in layout.functions:
        vnf, request = function.vnf, function.request
        if not vnf.dedicated:
            filled = vnf.cpu * function.rate / vnf.capacity * _stay(request)
            yield -prices.idle_vnf_cpu * filled, model.served[request.id]
    for replica in layout.instance.running:
        vnf = layout.graph.vnfs[replica.vnf]
        yield -prices.idle_vnf_cpu * vnf.cpu * replica.load / vnf.capacity * layout.times[-1], 1


def revenue(model: Model) -> Terms:
    prices = model.layout.instance.prices
    for request in model.layout.servable:
        functions = len(list(request.functions()))
        price = prices.revenue_per_vnf * functions + prices.revenue_per_hop * (functions + 1)
        yield request.rate * price * request.duration, model.served[request.id]


def _active_time(model: Model) -> Iterator[tuple[Node, float, Term]]:
    for (node, period), active in model.powered.items():
        yield model.layout.graph.nodes[node], model.layout.lengths[period], active


def _cpu_time(model: Model) -> Iterator[tuple[Node, Vnf, float, Term]]:
    """CPU × time of every replica that may exist, with the variable that says how many do."""
    layout = model.layout
    for replica in layout.instance.running:
        vnf = layout.graph.vnfs[replica.vnf]
        yield layout.graph.nodes[replica.node], vnf, vnf.cpu * layout.times[-1], 1
    for pool, periods in layout.present.items():
        node, vnf = pool.node, pool.vnf
        if pool.kind == "shared":
            for period in periods:
                yield node, vnf, vnf.cpu * layout.lengths[period], model.replicas[*pool.key, period]
        elif pool.kind == "own":
            for function in pool.functions:
                yield node, vnf, cpu_taken(vnf, function.rate) * _stay(function.request), joins(model, function, pool)


def _stay(request: Request) -> float:
    """Its lifetime on the rounded clock, by which the periods are measured."""
    return request.end - request.start


FAMILIES: tuple[Family, ...] = (enough_served,)
