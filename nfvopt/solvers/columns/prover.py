"""Proves bounds on a batch's best solution, and hands it any better one that turns up."""

from math import floor, inf

from nfvopt.engine.plan import Plan
from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.result import Bound
from nfvopt.solvers.batch import Batch
from nfvopt.solvers.columns.layout import Layout
from nfvopt.solvers.columns.tree import Tree
from nfvopt.solvers.run import Run

_COUNT_SHARE = 0.35
_MILP_SECONDS = 0.7
_MILP_PLANS = 2_500  # on more, HiGHS overruns a short limit


class Prover:
    """One tree bounds the requests served, and another the objective at the best solution's count."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._state = batch, batch.state
        self._counter: Tree | None = None
        self._valuer: Tree | None = None
        self._seen, self._required, self._plain_floor = batch.best, batch.required, self._floor_alone()
        self._seconds = {True: 0.0, False: 0.0}  # spent counting, and not
        self._milp_due = dict.fromkeys(self._seconds, _MILP_SECONDS)

    @property
    def bound(self) -> Bound:
        self._catch_up()
        problem, best = self._state.problem, self._batch.best
        value = max(self._plain_floor, self._valuer.floor + self._batch.standing_value if self._valuer else -inf)
        value = best.value if value >= self._cutoff() else value if problem.profit else max(value, 0.0)
        return Bound(self._batch.most_served, float(-value if problem.profit else value))

    @property
    def settled(self) -> bool:
        """The best solution is proven optimal."""
        batch = self._batch
        return self.bound.proves(self._state.instance.objective, batch.best.served, batch.objective)

    @property
    def exhausted(self) -> bool:
        """More steps would prove nothing more."""
        self._catch_up()
        return not (self._can_count() or self._can_value())

    @property
    def details(self) -> dict[str, float]:
        trees = [tree for tree in (self._counter, self._valuer) if tree]
        return {
            "pricing_rounds": sum(tree.rounds for tree in trees),
            "columns": sum(len(tree.master.plans) for tree in trees),
            "branches": sum(tree.branches for tree in trees),
        }

    def step(self, run: Run) -> None:
        if self.exhausted:
            return
        batch, began = self._batch, run.elapsed
        counting = self._can_count() and (not self._can_value() or self._count_is_due())
        if counting:
            tree = self._counter = self._counter or self._plant(counting=True)
            tree.step(run)
            if tree.floor > -inf:
                rejected = len(batch.survey.servable) - batch.best.served if tree.floor >= tree.cutoff else tree.floor
                most = floor(len(batch.survey.servable) - rejected + 1e-6)
                batch.most_served = max(min(batch.most_served, most), batch.best.served)
        else:
            tree = self._valuer = self._valuer or self._plant(counting=False)
            tree.step(run)
            if tree.advice is not None:
                batch.favour = tree.advice
        self._seconds[counting] += run.elapsed - began
        self._try_reduced_milp(tree, run)
        run.report("proving", batch.best.served, batch.objective, self.bound)

    def work(self, run: Run) -> None:
        while not run.over and not self.exhausted:
            self.step(run)

    def _try_reduced_milp(self, tree: Tree, run: Run) -> None:
        """At growing intervals. With prices on nodes or replicas it is slow, and annealing does better."""
        layout = tree.master.layout
        spent, priced = self._seconds[layout.counting], layout.costs[: layout.rejected[0]].any()
        due = tree.exhausted or (tree.branches and spent >= self._milp_due[layout.counting])
        if due and not priced and tree.floor < tree.cutoff and len(tree.master.plans) <= _MILP_PLANS and not run.over:
            self._milp_due[layout.counting] = 3 * spent
            tree.choose_among_plans(min(max(spent, _MILP_SECONDS), 2 * _MILP_SECONDS, run.remaining / 2))

    def _count_is_due(self) -> bool:
        share = _COUNT_SHARE if self._counter and self._counter.branches else 0.8
        return self._seconds[True] <= share * sum(self._seconds.values())

    def _can_count(self) -> bool:
        lacking = not self._state.problem.profit and self._batch.best.served < self._batch.most_served
        return lacking and not (self._counter and self._counter.exhausted)

    def _can_value(self) -> bool:
        return self._plain_floor < self._cutoff() and not (self._valuer and self._valuer.exhausted)

    def _plant(self, counting: bool) -> Tree:
        batch = self._batch
        layout = Layout(self._state, batch.pricer.base, batch.survey.servable, counting)
        tree = Tree(layout, batch.pricer, 1.0 if counting else self._unit(), self._offer)
        self._update(tree, more_served=True)
        return tree

    def _offer(self, plans: dict[int, Plan]) -> None:
        self._batch.offer(plans)
        self._catch_up()

    def _catch_up(self) -> None:
        batch = self._batch
        if batch.best is not self._seen:
            more_served = batch.required > self._required
            self._seen, self._required, self._plain_floor = batch.best, batch.required, self._floor_alone()
            for tree in filter(None, (self._counter, self._valuer)):
                self._update(tree, more_served)

    def _update(self, tree: Tree, more_served: bool) -> None:
        batch = self._batch
        tree.add_plans(batch.plans())
        if tree.master.layout.counting:
            tree.cutoff = len(batch.survey.servable) - batch.best.served - 1 + 1e-4
            return
        if more_served:
            tree.master.require_served(batch.required)
            tree.restart(tree.floor if tree.rounds else -inf)
        tree.cutoff = self._cutoff() - self._batch.standing_value

    def _cutoff(self) -> float:
        """A floor this near to the best value proves it, as far as the LP's arithmetic can."""
        value = self._batch.best.value
        return value - 0.1 * OPTIMAL_GAP * abs(value) - 2e-9 * self._unit() * len(self._batch.survey.servable)

    def _unit(self) -> float:
        return abs(self._batch.best.value) / max(len(self._batch.survey.servable), 1) or 1e-3

    def _floor_alone(self) -> float:
        return self._batch.survey.floor(self._state.problem, self._batch.required) + self._batch.standing_value
