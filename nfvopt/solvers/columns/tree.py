"""The search tree, lowest floor first. Its `floor` is proven at every moment."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from math import inf

import numpy as np

from nfvopt.engine.chain.labels import set_fares
from nfvopt.engine.compiled import Flags, Floats
from nfvopt.engine.plan import Plan
from nfvopt.engine.pricing import TERM, Pricer
from nfvopt.solvers.batch import PRICING_WORK
from nfvopt.solvers.columns.branching import (
    WHOLE,
    Ban,
    Branch,
    split_plans,
    split_variable,
    variables_that_matter,
)
from nfvopt.solvers.columns.layout import Layout
from nfvopt.solvers.columns.master import Master, Relaxation
from nfvopt.solvers.columns.rounding import round_off
from nfvopt.solvers.run import Run

Q = {"early": 0.2}


class Tree:
    """Minimises the layout's objective. It looks only for solutions below `cutoff`, which its owner keeps current."""

    def __init__(self, layout: Layout, pricer: Pricer, unit: float, offer: Callable[[dict[int, Plan]], object]) -> None:
        penalty = 2 * unit + 2 * np.abs(layout.costs).max()
        self.master, self._pricer, self._offer, self._unit = Master(layout, unit, penalty), pricer, offer, unit
        self.cutoff = inf
        self.advice: Floats | None = None  # how active each node is, in the latest relaxation that was split
        self.branches = self.rounds = 0
        self._order = count(0, -1)
        self._excluded: dict[Ban, tuple[int, list[int]]] = {}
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
        if isinstance(relaxation, bool):
            if relaxation or not master.timed_out:
                self._leave(inf if relaxation else branch.floor)
            return
        if master.add_violated_ties(relaxation, variables_that_matter(master.layout, relaxation)):
            return
        added = self._price(branch, relaxation, run)
        if branch.floor >= self.cutoff:
            self._leave(inf)
        elif run.over:
            return
        elif relaxation.shortfall > WHOLE:
            if not added and not master.raise_penalty():
                self._leave(branch.floor)
        elif not added or relaxation.value - branch.floor < Q["early"] * (self.cutoff - relaxation.value):
            self._split(branch, relaxation, converged=not added)

    def _price(self, branch: Branch, relaxation: Relaxation, run: Run) -> int:
        """Raises the branch's floor to the Lagrangian bound of the duals, and returns how many columns it added."""
        master, layout, duals = self.master, self.master.layout, relaxation.duals
        problem, requests = layout.problem, layout.servable
        tariff = layout.tariff(duals, branch.upper)
        bans = [(*ban[:3], place, 0.0, 0.0) for ban in branch.bans for place in ban.places]
        terms = layout.charges(master.tie_keys, duals[layout.rows.first_key :])
        terms = np.append(terms, np.array(bans, TERM)) if bans else terms
        worth = duals[layout.rows.request[requests]]
        worth = worth + problem.requests["revenue"][requests] if problem.profit and not layout.counting else worth
        asked = branch.lower[layout.rejected] == 0
        set_fares(problem, self._pricer.search, tariff.channel)
        cutoffs = worth[asked] - 1e-9 * self._unit
        terms = terms[np.argsort(terms["request"], kind="stable")]
        quotes = self._pricer.quote(tariff, requests[asked], cutoffs, PRICING_WORK, lambda: run.over, terms)
        self.rounds += 1

        rows, variables, values = master.entries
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
        children = split_variable(layout, branch, relaxation) or split_plans(self.master, branch, relaxation)
        if not children:
            if plans := round_off(self.master, relaxation):
                self._offer(plans)
            if converged:
                self._leave(branch.floor)
            return
        self.branches += 1
        for child in children:
            heappush(self._open, (child.floor, next(self._order), child))
        self._current = None

    def _leave(self, floor: float) -> None:
        self._current, self._undecided = None, min(self._undecided, floor)

    def _banned(self, branch: Branch) -> Flags:
        master = self.master
        banned = np.zeros(len(master.plans), bool)
        for ban in branch.bans:
            checked, columns = self._excluded.get(ban, (0, []))
            own = checked + np.flatnonzero(master.owners[checked:] == ban.request)
            columns += [column for column in own.tolist() if ban.excludes(master.plans[column])]
            self._excluded[ban] = len(banned), columns
            banned[columns] = True
        return banned
