"""The restricted master problem: the layout's rows, the plans found so far, and the ties that it needs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Records
from nfvopt.engine.plan import MOVE, NONE, Plan
from nfvopt.engine.pricing import QUOTE, Quotes
from nfvopt.solvers.columns.entries import columns_of
from nfvopt.solvers.columns.layout import Keys, Layout
from nfvopt.solvers.columns.lp import LinearProgram, NoOptimum

_VIOLATION = 1e-3


class Relaxation(NamedTuple):
    value: float
    variables: Floats
    weights: Floats  # [plan], of those that there were
    duals: Floats
    shortfall: float  # what the artificial variables supply


class Entries(NamedTuple):
    """Coefficients, each with its column and its row or key."""

    columns: Keys
    keys: Keys
    values: Floats

    def where(self, chosen: Flags | Keys) -> "Entries":
        return Entries(self.columns[chosen], self.keys[chosen], self.values[chosen])

    def joined(self, other: "Entries") -> "Entries":
        return Entries._make(np.append(mine, theirs) for mine, theirs in zip(self, other, strict=True))


_NO_ENTRIES = Entries(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


class Master:
    """The LP's columns are the layout's variables, then the artificial ones, then the plans."""

    def __init__(self, layout: Layout, unit: float) -> None:
        self.layout, self._unit, self._penalty = layout, unit, 2 * unit + 2 * np.abs(layout.costs).max()
        rows, variables, values = layout.entries
        self.row_upper, self.entries = layout.row_upper.copy(), Entries(variables, rows, values)
        self.plans: list[Plan] = []
        self.owners: Keys = np.zeros(0, np.int64)
        self._known: set[tuple[int, bytes]] = set()
        self._tie_keys = self._tie_rows = self.owners  # of the ties that are rows, by key
        self._ties = _NO_ENTRIES  # of the plans, kept for the rows to come
        self._lower, self._upper, self._banned = layout.lower.copy(), layout.upper.copy(), np.zeros(0, bool)

        self._lp = LinearProgram(100 / unit)
        self._lp.add_rows(layout.row_lower, layout.row_upper, *_NO_ENTRIES)
        self._lp.add_columns(layout.costs, layout.lower, layout.upper, *self.entries)
        # Artificial variables keep the LP feasible until pricing has found the plans that do.
        needed = layout.rows.needed[layout.rows.needed != NONE]
        rows = np.concatenate([layout.rows.request[layout.servable], needed, [layout.count_row]])
        values, zeros = np.where(layout.row_lower[rows] == 1, 1.0, -1.0), np.zeros(len(rows))
        self._lp.add_columns(
            zeros + self._penalty, zeros, np.where(values > 0, 0, np.inf), np.arange(len(rows)), rows, values
        )
        self._artificial = len(layout.costs) + np.arange(len(rows))
        self._first_plan = len(layout.costs) + len(rows)

    def require_served(self, served: int) -> None:
        row = int(self.layout.count_row)
        self.row_upper[row] = len(self.layout.servable) - served
        self._lp.set_row_limit(row, self.row_upper[row])

    def raise_penalty(self) -> bool:
        """Returns False where it can go no higher."""
        if self._penalty > 1e7 * self._unit:
            return False
        self._penalty *= 8
        self._lp.set_costs(self._artificial, self._penalty)
        return True

    def restrict(self, lower: Floats, upper: Floats, banned: Flags) -> None:
        """Sets the variables' bounds, and which plans are held at 0."""
        changed = np.flatnonzero((lower != self._lower) | (upper != self._upper))
        self._lp.set_bounds(changed, lower[changed], upper[changed])
        # A request that may not be rejected gets an artificial variable in its rejection's place.
        rejected = self.layout.rejected
        toggled = np.flatnonzero(upper[rejected] != self._upper[rejected])
        self._lp.set_bounds(self._artificial[toggled], 0.0, np.where(upper[rejected][toggled], 0, np.inf))
        toggled = np.flatnonzero(banned != self._banned)
        self._lp.set_bounds(self._first_plan + toggled, 0.0, np.where(banned[toggled], 0, np.inf))
        self._lower, self._upper, self._banned = lower.copy(), upper.copy(), banned

    def solve(self, seconds: float) -> Relaxation | NoOptimum:
        optimum = self._lp.solve(seconds)
        if isinstance(optimum, NoOptimum):
            return optimum
        value, values, duals = optimum
        equal = np.flatnonzero(self.layout.row_lower > -np.inf)
        signed = np.minimum(duals, 0.0)  # a bound holds only for duals of the right sign
        signed[equal] = duals[equal]
        variables, weights = values[: len(self._lower)], values[self._first_plan :]
        return Relaxation(value, variables, weights, signed, values[self._artificial].sum())

    def solve_whole(self, cutoff: float, seconds: float) -> Relaxation | None:
        """The reduced MILP: a choice among the plans found so far, whatever the branch. It has no duals."""
        layout, artificial, plans = self.layout, np.zeros(len(self._artificial)), np.ones(len(self.plans))
        lower, upper = (
            np.concatenate([layout.lower, artificial, 0 * plans]),
            np.concatenate([layout.upper, artificial, plans]),
        )
        values = self._lp.solve_whole(lower, upper, cutoff, seconds)
        if values is None:
            return None
        return Relaxation(np.nan, values[: len(layout.lower)], values[self._first_plan :], np.zeros(0), 0.0)

    def charges(self, duals: Floats) -> Records:
        """The pricing terms of the ties."""
        return self.layout.charges(self._tie_keys, duals[self._tie_rows])

    def add_plans(self, plans: Mapping[int, Plan]) -> int:
        rows, lengths = np.zeros(len(plans), QUOTE), [len(plan) for plan in plans.values()]
        rows["request"], rows["length"], rows["start"] = list(plans), lengths, np.cumsum(lengths) - lengths
        moves = np.frombuffer(b"".join(plan.tobytes() for plan in plans.values()), MOVE).copy()
        return self.add_quotes(Quotes(rows, moves))

    def add_quotes(self, quotes: Quotes) -> int:
        """Adds the plans that are new, and returns how many."""
        fresh = []
        for row, (request, length, start, *_) in enumerate(quotes.rows.tolist()):
            if length != NONE:
                plan = quotes.moves[start : start + length]
                signature = request, plan["place"].tobytes() + plan["function"].tobytes() + plan["replica"].tobytes()
                if signature not in self._known:
                    self._known.add(signature)
                    self.plans.append(plan.copy())
                    fresh.append(row)
        if not fresh:
            return 0
        costs, records = columns_of(self.layout, Quotes(quotes.rows[fresh], quotes.moves))
        first, first_key = len(self.owners), self.layout.rows.first_key
        self.owners = np.append(self.owners, quotes.rows["request"][fresh])
        self._banned = np.append(self._banned, np.zeros(len(fresh), bool))
        entries = Entries(first + records["column"], records["key"], records["value"])
        ties = entries.where(entries.keys >= first_key)
        self._ties = self._ties.joined(ties)
        columns, rows, values = entries.where(entries.keys < first_key).joined(
            _keyed(ties, self._tie_keys, self._tie_rows)
        )
        self._lp.add_columns(costs, np.zeros(len(costs)), np.full(len(costs), np.inf), columns - first, rows, values)
        return len(fresh)

    def add_ties(self, relaxation: Relaxation, matters: Flags) -> int:
        """Lists the ties that the relaxation breaks, among those of the variables that `matters` marks."""
        used = _weighted(self._ties, relaxation)
        keys, which = np.unique(used.keys, return_inverse=True)
        variables = self.layout.tied_variables(keys)
        broken = np.bincount(which, used.values, len(keys)) > relaxation.variables[variables] + _VIOLATION
        broken &= matters[variables]
        if not broken.any():
            return 0
        keys, rows = keys[broken], len(self.row_upper) + np.arange(broken.sum())
        zeros, of_plans = np.zeros(len(rows)), _keyed(self._ties, keys, rows)
        of_variables = Entries(variables[broken], rows, zeros - 1)
        new = of_variables.joined(of_plans._replace(columns=self._first_plan + of_plans.columns))
        self._lp.add_rows(zeros - np.inf, zeros, new.keys - rows[0], new.columns, new.values)
        self.entries, self.row_upper = self.entries.joined(of_variables), np.append(self.row_upper, zeros)
        order = np.argsort(all_keys := np.append(self._tie_keys, keys))
        self._tie_keys, self._tie_rows = all_keys[order], np.append(self._tie_rows, rows)[order]
        return len(keys)


def _weighted(entries: Entries, relaxation: Relaxation) -> Entries:
    """The entries of the plans in use, times their weights."""
    weights = np.append(relaxation.weights, 0.0)[np.minimum(entries.columns, len(relaxation.weights))]
    return entries._replace(values=entries.values * weights).where(weights > 1e-9)


def _keyed(entries: Entries, keys: Keys, rows: Keys) -> Entries:
    """The entries under one of the sorted `keys`, with its row in the key's place."""
    positions = np.searchsorted(keys, entries.keys)
    found = np.append(keys, NONE)[positions] == entries.keys
    return entries.where(found)._replace(keys=rows[positions[found]])
