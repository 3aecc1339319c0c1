"""Puts the variables and the families of constraints together."""

from math import ceil, log10

import pyomo.core as pyo
from pyomo.common.gc_manager import PauseGC
from pyomo.repn import generate_standard_repn

from nfvopt.formulations import chains, delays, objectives, replicas, routing
from nfvopt.formulations.algebra import Model, add_family
from nfvopt.formulations.layout import Layout
from nfvopt.formulations.size import require_memory
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance


def build_model(instance: Instance, *, replicas: int | None = None) -> Model:
    """The exact Pyomo model of `instance`, with every replica told apart.

    A node is offered as many new replicas of a type as some best solution needs. If your own constraints keep
    functions from sharing, set that number with `replicas`.
    """
    if replicas is not None and replicas < 1:
        raise InputError(f"replicas must be at least 1, not {replicas}")
    require_memory(instance, indexed=True)
    model = formulate(Layout(instance, replicas=replicas))
    # Cost and latency are never negative, so a penalty above their largest value puts the served count first.
    goal = generate_standard_repn(model.objective.expr, quadratic=False)
    terms = zip(goal.linear_coefs, goal.linear_vars, strict=True)
    largest = goal.constant + sum(max(price, 0) * variable.ub for price, variable in terms)
    model.penalty = 10 ** ceil(log10(2 * largest)) if largest > 0 else 1
    return model


def formulate(layout: Layout) -> Model:
    """The model over these index sets, with no penalty for a rejection."""
    model = pyo.ConcreteModel("nfvopt")
    model.layout = layout
    with PauseGC():
        for part in (chains, routing, delays, replicas, objectives):
            part.declare(model)
            for family in part.FAMILIES:
                add_family(model, family)
    return model
