"""The few Pyomo idioms that the families of constraints share."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeAlias

import pyomo.core as pyo

Model: TypeAlias = Any  # a Pyomo ConcreteModel, with its index sets in `model.layout`
Term: TypeAlias = Any  # a variable, an expression or a number
Rows: TypeAlias = Iterator[tuple[Hashable, Term]]  # a family of constraints, each with its index
Family: TypeAlias = Callable[[Model], Rows]


def total(terms: Iterable[Term]) -> Term:
    return pyo.quicksum(terms)


def binaries(keys: Iterable[Hashable]) -> Term:
    return pyo.Var(list(keys), domain=pyo.Binary)


def add_family(model: Model, family: Family) -> None:
    """Adds the constraints as one component, named like the function that states them."""
    rows = pyo.Constraint(pyo.Any)
    model.add_component(family.__name__, rows)
    for key, relation in family(model):
        if relation is not True:  # it had no variable
            rows[key] = relation


def chosen(variable: Term) -> bool:
    """Solvers leave a variable that is in no constraint without a value."""
    return bool((variable.value or 0) > 0.5)
