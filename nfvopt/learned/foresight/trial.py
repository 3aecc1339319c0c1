"""Whole runs of `foresight` over one instance, each in one compiled call, so that threads can share the cores."""

from typing import NamedTuple

import numpy as np

from nfvopt.engine.compiled import Floats, Ints, kernel
from nfvopt.engine.ledger import Ledger, release, reserve
from nfvopt.engine.problem import Problem
from nfvopt.engine.state import State
from nfvopt.learned.foresight.history import History, new_history
from nfvopt.learned.foresight.pricing import Desk, decide, new_desk
from nfvopt.model.instance import Instance


class Score(NamedTuple):
    served: int
    cost: float
    revenue: float


class Trial:
    """The total cost is found by charging each request up to the horizon, and refunding the rest when it leaves."""

    def __init__(self, instance: Instance) -> None:
        self._state = state = State(instance)
        self.problem = problem = state.problem
        self.objective = instance.objective
        self._history = new_history(state)
        self._standing_cost = state.standing_cost()
        requests, horizon = problem.requests, instance.horizon
        self._arrivals = np.array(list(state.arrivals()), np.int32)
        self._departures = np.argsort(requests["end"], kind="stable").astype(np.int32)
        self._charges = problem._replace(requests=requests.copy())
        self._charges.requests["lifetime"] = horizon - requests["start"]
        no_deployment = problem.tariff._replace(deploy=np.zeros_like(problem.tariff.deploy))
        self._refunds = problem._replace(requests=requests.copy(), tariff=no_deployment)
        self._refunds.requests["lifetime"] = horizon - requests["end"]

    def scores(self, candidates: Floats) -> list[Score]:
        """The outcome under each row of weights. Threads may call this at once."""
        problem = self.problem
        longest_plans = (len(problem.functions) + len(problem.requests)) * len(problem.cpu)
        ledger = self._state.ledger.copy().with_room(longest_plans)
        desk = new_desk(problem, self._state.delays.for_thread())
        # On nearly full nodes a rare search takes seconds to fail. With fewer labels it gives up instead.
        labels = 3 * (problem.requests["functions"].max() + 1) * (len(problem.arcs) + len(problem.cpu))
        desk = desk._replace(search=desk.search._replace(labels=desk.search.labels[:labels]))
        schedule = self._charges, self._refunds, self._arrivals, self._departures
        outcomes = (_play(problem, ledger, self._history.copy(), desk, weights, *schedule) for weights in candidates)
        return [Score(served, cost + self._standing_cost, revenue) for served, cost, revenue in outcomes]


@kernel
def _play(
    problem: Problem,
    ledger: Ledger,
    history: History,
    desk: Desk,
    weights: Floats,
    charges: Problem,
    refunds: Problem,
    arrivals: Ints,
    departures: Ints,
) -> tuple[int, float, float]:
    """Leaves the ledger as empty as it came."""
    served, cost, revenue, arrived = 0, 0.0, 0.0, 0
    for leaving in departures:
        while arrived < len(arrivals) and problem.requests[arrivals[arrived]].start < problem.requests[leaving].end:
            request = arrivals[arrived]
            arrived += 1
            length = decide(problem, ledger, history, desk, weights, request)
            if length >= 0:
                served += 1
                cost += reserve(charges, ledger, request, desk.search.plan[:length])
                revenue += problem.requests[request].revenue
        if ledger.bookings[leaving].served:
            cost -= release(refunds, ledger, leaving)
    ledger.totals[0].moves = 0
    for booking in ledger.bookings:
        booking.room = 0
    return served, cost, revenue
