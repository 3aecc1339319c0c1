"""A part of the search space, and how to split it where its relaxation is fractional."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats
from nfvopt.engine.plan import CROSS, RUN, Plan
from nfvopt.engine.pricing import ARC_BAN, HOST_BAN
from nfvopt.solvers.columns.layout import Layout
from nfvopt.solvers.columns.master import Master, Relaxation

WHOLE = 1e-6  # this near to an integer counts as one


class Ban(NamedTuple):
    """The request may not run its function at `position` on these nodes, or take these arcs in the hop to it."""

    request: int
    kind: int
    position: int
    places: frozenset[int]

    def excludes(self, plan: Plan) -> bool:
        return not self.places.isdisjoint(_places(plan, self.kind)[self.position])


@dataclass
class Branch:
    floor: float  # proven, under every solution in it
    lower: Floats
    upper: Floats
    bans: tuple[Ban, ...] = ()

    def with_bounds(self, variable: int, lower: float, upper: float) -> "Branch":
        child = replace(self, lower=self.lower.copy(), upper=self.upper.copy())
        child.lower[variable], child.upper[variable] = lower, upper
        return child

    def with_ban(self, ban: Ban) -> "Branch":
        return replace(self, bans=(*self.bans, ban))


def variables_that_matter(layout: Layout, relaxation: Relaxation) -> Flags:
    """A free replica count may just be rounded up, unless that overfills its node."""
    matters: Flags = layout.costs != 0
    counts = relaxation.variables[layout.replicas]
    rounded_up = (np.ceil(counts - WHOLE) * layout.footprint).sum(axis=0) + layout.taken
    crowded = (rounded_up > 1) | (not layout.shared.all())
    matters[layout.replicas] |= crowded & (counts > 0)
    matters[layout.nodes_active] = matters[layout.active].any()
    matters[layout.vnf_total] = (layout.costs[layout.replicas] != 0).any(axis=1)
    matters[layout.rejected] = True
    return matters


def split_variable(layout: Layout, branch: Branch, relaxation: Relaxation) -> list[Branch]:
    """Active nodes first, then replica counts, then rejections; totals before their parts."""
    values = relaxation.variables
    distance = np.abs(values - np.rint(values)) * variables_that_matter(layout, relaxation)
    weights = np.abs(layout.costs)
    weights[layout.vnf_total] = weights[layout.replicas].max(axis=1, initial=0)
    for group in (layout.nodes_active, layout.active, layout.vnf_total, layout.replicas.ravel(), layout.rejected):
        candidates = group[distance[group] > WHOLE]
        if len(candidates):
            urge = np.minimum(values[candidates], 0.9) if group is layout.active else distance[candidates]
            variable = candidates[np.argmax(urge * (weights[candidates] + 1e-9 * weights.max() + 1e-300))]
            down = branch.with_bounds(variable, branch.lower[variable], np.floor(values[variable]))
            up = branch.with_bounds(variable, np.ceil(values[variable]), branch.upper[variable])
            return [down, up] if values[variable] % 1 > 0.5 else [up, down]
    return []


def split_plans(master: Master, branch: Branch, relaxation: Relaxation) -> list[Branch]:
    """Where two plans of a request put a function on different nodes, or else part ways within a hop."""
    problem, mixed = master.layout.problem, defaultdict(list)
    for column in np.flatnonzero((relaxation.weights > WHOLE) & (relaxation.weights < 1 - WHOLE)):
        request = int(master.owners[column])
        if not problem.requests["needs_group_search"][request]:  # that search takes no bans
            mixed[request].append((relaxation.weights[column], master.plans[column]))
    for kind in (HOST_BAN, ARC_BAN):
        best, choice = 0.0, None
        for request, options in mixed.items():
            (_, first), *others = sorted(options, key=lambda option: -option[0])
            for weight, other in others:
                score = weight * problem.requests[request]["rate"]
                if score > best and (difference := _first_difference(first, other, kind)):
                    best, choice = score, (request, *difference)
        if choice:
            request, index, place = choice
            if kind == HOST_BAN:
                rivals = range(len(problem.cpu))
            else:
                tail = problem.arcs[place]["tail"]
                rivals = range(problem.first_arc[tail], problem.first_arc[tail + 1])
            sides = frozenset([place]), frozenset(rivals) - {place}
            return [branch.with_ban(Ban(request, kind, index, side)) for side in sides]
    return []


def _first_difference(plan: Plan, other: Plan, kind: int) -> tuple[int, int] | None:
    for index, pair in enumerate(zip(_places(plan, kind), _places(other, kind), strict=True)):
        for place, other_place in zip(*pair, strict=False):
            if place != other_place:
                return index, place
    return None


def _places(plan: Plan, kind: int) -> list[list[int]]:
    """The host of each function, or the arcs of each hop."""
    hosts: list[list[int]] = []
    hops: list[list[int]] = [[]]
    for move, place, *_ in plan.tolist():
        if move == RUN:
            hosts.append([place])
            hops.append([])
        elif move == CROSS:
            hops[-1].append(place)
    return hosts if kind == HOST_BAN else hops
