"""The search tree, lowest floor first. Its `floor` is proven at every moment."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from math import inf

import numpy as np

from nfvopt.engine.compiled import Flags, Floats
from nfvopt.engine.plan import Plan
from nfvopt.engine.pricing import PRICING_WORK, TERM, Pricer
from nfvopt.solvers.columns.branching import (
    WHOLE,
    Ban,
    Branch,
    split_plans,
    split_variable,
    variables_that_matter,
)
from nfvopt.solvers.columns.layout import Layout
from nfvopt.solvers.columns.lp import NoOptimum
from nfvopt.solvers.columns.master import Master, Relaxation
from nfvopt.solvers.columns.rounding import round_off
from nfvopt.solvers.run import Run

_SETTLED = 0.5  # pricing may stop once the LP is this much nearer to the floor than to the cutoff
_PLUNGE = 0.3  # a child goes next while its floor is in this part of the gap: its LP is near, and may give a solution


class Tree:
    """Minimises the layout's objective. It looks only for solutions below `cutoff`, which its owner keeps current."""

    def __init__(self, layout: Layout, pricer: Pricer, unit: float, offer: Callable[[dict[int, Plan]], object]) -> None:
        self.master, self._pricer, self._offer, self._unit = Master(layout, unit), pricer, offer, unit
        self.cutoff = inf
        self.advice: Floats | None = None  # how active each node is, in the latest relaxation that was split
        self.branches = self.rounds = 0
        self._order = count(0, -1)
        self._excluded: dict[Ban, Flags] = {}
        self.restart(-inf)

    def restart(self, floor: float) -> None:
        layout = self.master.layout
        self._current: Branch | None = Branch(floor, layout.lower.copy(), layout.upper.copy())
        self._entered = False
        self._open: list[tuple[float, int, Branch]] = []
        self._undecided = inf  # the least floor of a branch that could be neither closed nor split

    @property
    def floor(self) -> float:
        current = self._current.floor if self._current else inf
        return min(current, self._open[0][0] if self._open else inf, self._undecided, self.cutoff)

    @property
    def exhausted(self) -> bool:
        return self._current is None and not (self._open and self._open[0][0] < self.cutoff)

    def add_plans(self, plans: dict[int, Plan]) -> None:
        self.master.add_plans(plans)
        self._entered = False  # some may be banned here

    def step(self, run: Run) -> None:
        """One LP, and then one of: more rows, a round of pricing, a split."""
        if self._current is None:
            self._current, self._entered = heappop(self._open)[2], False
        branch, master = self._current, self.master
        if not self._entered:
            master.restrict(branch.lower, branch.upper, self._banned(branch))
            self._entered = True
        relaxation = master.solve(min(run.remaining, 0.25))
        if isinstance(relaxation, NoOptimum):
            if relaxation is not NoOptimum.UNFINISHED:
                self._leave(inf if relaxation is NoOptimum.INFEASIBLE else branch.floor)
            return
        added = self._price(branch, relaxation, run)
        settled = relaxation.value - branch.floor < _SETTLED * (self.cutoff - relaxation.value)
        if branch.floor >= self.cutoff:
            self._leave(inf)
        elif run.over:
            return
        elif relaxation.shortfall > WHOLE:
            if not added and not master.raise_penalty():
                self._leave(branch.floor)
        elif (settled or not added) and not self._tighten(relaxation):
            self._split(branch, relaxation, converged=not added)

    def choose_among_plans(self, seconds: float) -> None:
        if (choice := self.master.solve_whole(self.cutoff, seconds)) and (plans := round_off(self.master, choice)):
            self._offer(plans)

    def _tighten(self, relaxation: Relaxation) -> bool:
        """Adds only the rows that bear on the next split: all at once would make the LP many times slower."""
        master, layout, values = self.master, self.master.layout, relaxation.variables
        matters = variables_that_matter(layout, relaxation)
        fractional = matters & (np.abs(values - np.rint(values)) > WHOLE)
        if fractional[layout.nodes_active].any():
            return False
        if fractional[layout.active].any():
            matters[layout.replicas] = False
        return master.add_ties(relaxation, matters) > 0

    def _price(self, branch: Branch, relaxation: Relaxation, run: Run) -> int:
        """Raises the branch's floor to the Lagrangian bound of the duals, and returns how many columns it added."""
        master, layout, duals = self.master, self.master.layout, relaxation.duals
        problem, requests = layout.problem, layout.servable
        tariff = layout.tariff(duals, branch.upper)
        bans = [(*ban[:3], place, 0.0, 0.0) for ban in branch.bans for place in ban.places]
        terms = np.concatenate([master.charges(duals), np.array(bans, TERM)], dtype=TERM)
        worth = duals[layout.rows.request[requests]]
        worth = worth + problem.requests["revenue"][requests] if problem.profit and not layout.counting else worth
        asked = branch.lower[layout.rejected] == 0
        cutoffs = worth[asked] - 1e-9 * self._unit
        terms = terms[np.argsort(terms["request"], kind="stable")]
        quotes = self._pricer.quote(
            tariff, requests[asked], cutoffs, PRICING_WORK, lambda: run.over, terms, with_latency=not layout.counting
        )
        self.rounds += 1

        variables, rows, values = master.entries
        reduced = layout.costs - np.bincount(variables, values * duals[rows], len(layout.costs))
        floor = duals @ master.row_upper + np.minimum(reduced * branch.lower, reduced * branch.upper).sum()
        floor += (quotes.rows["floor"] - worth[asked]).sum()
        branch.floor = max(branch.floor, floor)
        if -inf < floor < self.cutoff:
            # A variable that would lift this bound past the cutoff need not move that far.
            reach = np.floor((self.cutoff - floor) / np.maximum(np.abs(reduced), 1e-200) + 1e-9)
            upper = np.where(reduced > 0, np.minimum(branch.upper, branch.lower + reach), branch.upper)
            branch.lower = np.where(reduced < 0, np.maximum(branch.lower, branch.upper - reach), branch.lower)
            branch.upper = upper
        return master.add_quotes(quotes)

    def _split(self, branch: Branch, relaxation: Relaxation, converged: bool) -> None:
        layout, values = self.master.layout, relaxation.variables
        if (values < branch.lower - WHOLE).any() or (values > branch.upper + WHOLE).any():
            self._entered = False
            return
        self.advice = np.clip(values[layout.active], 0, 1)
        children = split_variable(layout, branch, relaxation)
        if not children:
            children = split_plans(self.master, branch, relaxation)
            if (not children or self.branches % 8 == 0) and (plans := round_off(self.master, relaxation)):
                self._offer(plans)
                if self._current is not branch:  # it serves more, and the owner has restarted the tree
                    return
        if not children:
            if converged:
                self._leave(branch.floor)
            return
        self.branches += 1
        self._current, self._entered = None, False
        least = self._open[0][0] if self._open else branch.floor
        if branch.floor <= least + _PLUNGE * (self.cutoff - least):
            self._current = children.pop()
        for child in children:
            heappush(self._open, (child.floor, next(self._order), child))

    def _leave(self, floor: float) -> None:
        self._current, self._undecided = None, min(self._undecided, floor)

    def _banned(self, branch: Branch) -> Flags:
        master = self.master
        banned = np.zeros(len(master.plans), bool)
        for ban in branch.bans:
            excluded = self._excluded.get(ban, banned[:0])
            if len(excluded) < len(banned):
                own = len(excluded) + np.flatnonzero(master.owners[len(excluded) :] == ban.request)
                excluded = self._excluded[ban] = np.append(excluded, np.zeros(len(banned) - len(excluded), bool))
                excluded[own] = [ban.excludes(master.plans[column]) for column in own]
            banned |= excluded
        return banned
