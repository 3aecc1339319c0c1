"""A batch in the course of being solved: the best solution so far, which all that work on it share."""

from collections.abc import Mapping

import numpy as np

from nfvopt.engine.latency import plan_latency
from nfvopt.engine.lns.walk import LEAST_GAIN
from nfvopt.engine.lns.walker import Incumbent
from nfvopt.engine.plan import Plan
from nfvopt.engine.pricing import Pricer
from nfvopt.engine.state import State
from nfvopt.engine.survey import first_pass_work, survey
from nfvopt.model.instance import Instance
from nfvopt.model.solution import Solution
from nfvopt.solvers.myopic import Myopic
from nfvopt.solvers.run import Run


class Batch:
    """Starts from the run's warm start, completed by `myopic`.

    With `pinned`, the warm start is left as it is, and the best is the cheapest that serves at least as many.
    """

    def __init__(self, instance: Instance, run: Run, *, pinned: bool = False) -> None:
        self.state = state = State(instance)
        self.pricer = Pricer(state)
        if pinned and run.warm_start:
            plans = state.plans_of(run.warm_start)
        else:
            plans, _ = Myopic(first_pass_work(state.problem)).place_all(state, run)
        self.standing_value = state.standing_value()
        self.best = self._incumbent(plans)
        self._pinned = len(plans) if pinned else None
        began, surveying = run.elapsed, run.part(run.remaining / 3)
        self.survey = survey(self.pricer, True, lambda: surveying.over)
        self.seconds_per_pass = run.elapsed - began
        self.most_served = len(self.survey.servable)
        self.favour = np.zeros(len(state.problem.cpu))  # the LP's advice on activating each node, from 0 to 1

    @property
    def objective(self) -> float:
        return -self.best.value if self.state.problem.profit else self.best.value

    @property
    def required(self) -> int:
        """How many a solution must serve to compete."""
        return 0 if self.state.problem.profit else self.best.served if self._pinned is None else self._pinned

    def plans(self) -> dict[int, Plan]:
        ledger = self.best.ledger
        bookings = enumerate(ledger.bookings.tolist())
        return {row: ledger.moves[start : start + length] for row, (start, length, _, served) in bookings if served}

    def solution(self) -> Solution:
        return self.state.solution(self.plans())

    def offer(self, plans: Mapping[int, Plan]) -> None:
        """Takes plans that fit together, if they are better."""
        self.keep(self._incumbent(plans))

    def keep(self, candidate: Incumbent) -> None:
        more = self._pinned is None and not self.state.problem.profit and candidate.served > self.best.served
        cheaper = candidate.value < self.best.value - LEAST_GAIN * abs(self.best.value)
        if more or (cheaper and candidate.served >= self.required):
            self.best = candidate

    def _incumbent(self, plans: Mapping[int, Plan]) -> Incumbent:
        state, problem = self.state, self.state.problem
        state.ledger = self.pricer.ledger.copy()
        value = self.standing_value + sum(state.reserve(request, plan) for request, plan in plans.items())
        if problem.latency:
            value = sum(plan_latency(problem, request, plan) for request, plan in plans.items())
        elif problem.profit:
            value -= problem.requests["revenue"][list(plans)].sum()
        return Incumbent(state.ledger, len(plans), float(value))
