"""The restricted master LP in HiGHS. Costs and duals are in the objective's own units on this side."""

from collections.abc import Mapping
from typing import NamedTuple

import highspy
import numpy as np

from nfvopt.engine.compiled import Flags, Floats, Ints
from nfvopt.engine.plan import MOVE, NONE, Plan
from nfvopt.engine.pricing import QUOTE, Quotes
from nfvopt.solvers.columns.entries import ENTRY, columns_of
from nfvopt.solvers.columns.layout import Keys, Layout

_DUAL, _PRIMAL = 1, 4  # HiGHS's simplex strategies
_VIOLATION = 1e-4


class Relaxation(NamedTuple):
    value: float
    variables: Floats
    weights: Floats  # [column]
    duals: Floats
    shortfall: float  # what the artificial variables supply


class Master:
    """Its HiGHS columns are the layout's variables, then the artificial ones, then the plans."""

    def __init__(self, layout: Layout, unit: float, penalty: float) -> None:
        self.layout, self._scale, self._penalty = layout, 100 / unit, penalty
        self.row_upper, self.entries = layout.row_upper.copy(), layout.entries
        self.tie_keys: Keys = np.zeros(0, np.int64)
        self.plans: list[Plan] = []
        self.owners: Ints = np.zeros(0, np.int32)
        self._tie_order: Keys = np.zeros(0, np.int64)
        self._ties = np.zeros(0, ENTRY)  # the plans' coefficients in tie rows, whether listed or not
        self._known: set[tuple[int, bytes]] = set()
        self._highs = highs = highspy.Highs()
        for option, value in {"output_flag": False, "threads": 1, "presolve": "off"}.items():
            highs.setOptionValue(option, value)
        no_entries = 0, np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0)
        highs.addRows(len(layout.row_lower), layout.row_lower, layout.row_upper, *no_entries)
        self._lower, self._upper, self._banned = layout.lower.copy(), layout.upper.copy(), np.zeros(0, bool)
        rows, variables, values = layout.entries
        order = np.argsort(variables, kind="stable")
        self._add_columns(layout.costs, layout.lower, layout.upper, variables[order], rows[order], values[order])
        # Artificial variables keep the LP feasible until pricing has found the columns that do.
        rows = np.concatenate([layout.rows.request[layout.servable], layout.rows.needed[layout.rows.needed != NONE]])
        rows = np.append(rows, layout.count_row)
        values = np.where(layout.row_lower[rows] == 1, 1.0, -1.0)
        self._artificial = len(layout.costs) + np.arange(len(rows), dtype=np.int32)
        self._first_plan = len(layout.costs) + len(rows)
        upper = np.where(values > 0, 0.0, np.inf)
        self._add_columns(np.full(len(rows), penalty), np.zeros(len(rows)), upper, np.arange(len(rows)), rows, values)
        self._strategy = _DUAL

    def require_served(self, served: int) -> None:
        self.row_upper[self.layout.count_row] = len(self.layout.servable) - served
        self._highs.changeRowBounds(int(self.layout.count_row), -np.inf, self.row_upper[self.layout.count_row])

    def raise_penalty(self) -> bool:
        """Returns False where it can go no higher."""
        if self._penalty * self._scale > 1e9:
            return False
        self._penalty *= 8
        costs = np.full(len(self._artificial), self._penalty * self._scale)
        self._highs.changeColsCost(len(costs), self._artificial, costs)
        return True

    def restrict(self, lower: Floats, upper: Floats, banned: Flags) -> None:
        """Sets the variables' bounds, and which plans are held at 0."""
        changed = np.flatnonzero((lower != self._lower) | (upper != self._upper))
        self._change_bounds(changed, lower[changed], upper[changed])
        # A request that may not be rejected gets an artificial variable in its rejection's place.
        rejected = self.layout.rejected
        toggled = np.flatnonzero(upper[rejected] != self._upper[rejected])
        self._change_bounds(self._artificial[toggled], np.zeros(len(toggled)), 1 - upper[rejected][toggled])
        toggled = np.flatnonzero(banned != self._banned)
        self._change_bounds(self._first_plan + toggled, np.zeros(len(toggled)), np.where(banned[toggled], 0, np.inf))
        self._lower, self._upper, self._banned, self._strategy = lower.copy(), upper.copy(), banned, _DUAL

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
        costs, entries = columns_of(self.layout, Quotes(quotes.rows[fresh], quotes.moves))
        rows = self._rows_of(entries["key"])
        listed, zeros = rows != NONE, np.zeros(len(fresh))
        self._add_columns(
            costs, zeros, zeros + np.inf, entries["column"][listed], rows[listed], entries["value"][listed]
        )
        entries["column"] += len(self.owners)
        self._ties = np.append(self._ties, entries[entries["key"] >= self.layout.rows.first_key])
        self.owners = np.append(self.owners, quotes.rows["request"][fresh])
        self._banned = np.append(self._banned, np.zeros(len(fresh), bool))
        self._strategy = _PRIMAL
        return len(fresh)

    def add_violated_ties(self, relaxation: Relaxation, matters: Flags) -> int:
        """Lists the tie rows that the relaxation breaks, among those of the variables that `matters` marks."""
        columns, keys, values = self._ties["column"], self._ties["key"], self._ties["value"]
        used = np.flatnonzero(relaxation.weights[columns] > 1e-9)
        candidates, which = np.unique(keys[used], return_inverse=True)
        variables = self.layout.tied_variables(candidates)
        use = np.bincount(which, values[used] * relaxation.weights[columns[used]], len(candidates))
        broken = (use > relaxation.variables[variables] + _VIOLATION) & matters[variables]
        broken &= self._rows_of(candidates) == NONE
        new, variables = candidates[broken], variables[broken]
        if not len(new):
            return 0
        rows = np.minimum(np.searchsorted(new, keys), len(new) - 1)
        hit = np.flatnonzero(new[rows] == keys)
        rows = np.concatenate([np.arange(len(new)), rows[hit]])
        order, zeros = np.argsort(rows, kind="stable"), np.zeros(len(new))
        indices = np.concatenate([variables, self._first_plan + columns[hit]])[order].astype(np.int32)
        starts = np.searchsorted(rows[order], np.arange(len(new))).astype(np.int32)
        coefficients = np.concatenate([zeros - 1, values[hit]])[order]
        self._highs.addRows(len(new), zeros - np.inf, zeros, len(indices), starts, indices, coefficients)
        old_rows, old_variables, old_values = self.entries
        rows = len(self.row_upper) + np.arange(len(new))
        self.entries = np.append(old_rows, rows), np.append(old_variables, variables), np.append(old_values, zeros - 1)
        self.row_upper, self.tie_keys = np.append(self.row_upper, zeros), np.append(self.tie_keys, new)
        self._tie_order, self._strategy = np.argsort(self.tie_keys), _DUAL
        return len(new)

    def solve(self, seconds: float) -> Relaxation | bool:
        """The optimum; or else whether the LP is proven infeasible, and did not just run out of time or precision."""
        highs = self._highs
        highs.setOptionValue("simplex_strategy", self._strategy)
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)  # its clock runs on across solves
        highs.run()
        status = highs.getModelStatus()
        if status != highspy.HighsModelStatus.kOptimal:
            return bool(status == highspy.HighsModelStatus.kInfeasible)
        solution = highs.getSolution()
        values, duals = np.array(solution.col_value), np.array(solution.row_dual) / self._scale
        inequality = np.append(self.layout.row_lower == -np.inf, np.ones(len(self.tie_keys), bool))
        duals[inequality] = np.minimum(duals[inequality], 0.0)
        value, variables = highs.getObjectiveValue() / self._scale, values[: len(self._lower)]
        return Relaxation(value, variables, values[self._first_plan :], duals, values[self._artificial].sum())

    @property
    def timed_out(self) -> bool:
        return bool(self._highs.getModelStatus() == highspy.HighsModelStatus.kTimeLimit)

    def _rows_of(self, keys: Keys) -> Keys:
        first = self.layout.rows.first_key
        if not len(self.tie_keys):
            return np.where(keys < first, keys, NONE)
        ties = self._tie_order[
            np.minimum(np.searchsorted(self.tie_keys, keys, sorter=self._tie_order), len(self.tie_keys) - 1)
        ]
        return np.where(keys < first, keys, np.where(self.tie_keys[ties] == keys, first + ties, NONE))

    def _add_columns(
        self, costs: Floats, lower: Floats, upper: Floats, columns: Keys, rows: Keys, values: Floats
    ) -> None:
        starts = np.searchsorted(columns, np.arange(len(costs))).astype(np.int32)
        self._highs.addCols(
            len(costs), costs * self._scale, lower, upper, len(rows), starts, rows.astype(np.int32), values
        )

    def _change_bounds(self, columns: Keys | Ints, lower: Floats, upper: Floats) -> None:
        if len(columns):
            self._highs.changeColsBounds(len(columns), columns.astype(np.int32), lower, upper)
