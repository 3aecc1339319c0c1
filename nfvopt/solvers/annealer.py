"""Rounds of annealing on several threads, which start each round from the batch's best solution."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import count
from math import inf

import numpy as np

from nfvopt.engine.chain.search import QUICK
from nfvopt.engine.chance import new_dice
from nfvopt.engine.lns.scarcity import find_scarcity
from nfvopt.engine.lns.walker import Cycle, Walker
from nfvopt.solvers.batch import Batch
from nfvopt.solvers.run import Run

_FIRST_ROUND = 300  # iterations
_GROUP_WORK = 2_000  # a quick search for groups misses the best plan by a few percent
_GROWTH = 1.6
_LONGEST_ROUND = 500  # iterations for each request; past that, more rounds gain more than longer ones
_WARM_UP = 60  # iterations for each request
_GUIDANCE = 0.6  # at 1 a marginal request would be worth nothing, and at 0 all would be worth the same
# Where a request is worth much, more get served; where it is worth little, as many get served on fewer nodes.
_WORTH_SHARES = (1.0, 1.0, 0.12, 0.3, 0.06)


class Annealer:
    def __init__(self, batch: Batch, seed: int, workers: int) -> None:
        self._batch, self._servable = batch, batch.survey.servable
        self._walkers = [Walker(batch.state, batch.survey, new_dice(seed, worker)) for worker in range(workers)]
        self._rounds, self._length, self._seconds_per_iteration = 0, _FIRST_ROUND, 0.0
        self._worth: float | None = None  # of serving one more request, once scarcity has been priced

    @property
    def iterations(self) -> int:
        return sum(int(walker.walk.settings[0]["iterations"]) for walker in self._walkers)

    def warm_up(self, run: Run) -> None:
        """Short rounds for a good first solution, in a small part of the time."""
        part, goal = run.part(run.remaining / 6), len(self._walkers) * _WARM_UP * len(self._servable)
        while self.iterations < goal and not part.over:
            self.round(part)

    def round(self, run: Run, most: float = inf, meanwhile: Callable[[], bool] | None = None) -> None:
        """One cooling on each worker, longer than the last, of at most `most` iterations.

        `meanwhile` takes one worker's place. It is called again and again, and ends the round by returning False.
        """
        batch, length = self._batch, min(self._length, most, _LONGEST_ROUND * len(self._servable))
        if most == inf and run.remaining < 2 * length * self._seconds_per_iteration:
            length = max(0.97 * run.remaining / self._seconds_per_iteration, 50)  # a cooling cut short is wasted
        cycle, ended, began = self._cycle(run, int(length)), threading.Event(), time.perf_counter()
        walkers = self._walkers[bool(meanwhile) :]
        with ThreadPoolExecutor(len(walkers)) as pool:
            try:
                coolings = [
                    pool.submit(walker.cool, batch.best, own, batch.favour, lambda: run.over or ended.is_set())
                    for walker, own in zip(walkers, self._varied(cycle), strict=False)
                ]
                while wait(coolings, 0 if meanwhile else 0.05).not_done:
                    if not meanwhile:
                        run.report("improving", batch.best.served, batch.objective)
                    elif not meanwhile():
                        break
            finally:
                ended.set()
        self._seconds_per_iteration = (time.perf_counter() - began) / cycle.iterations
        self._rounds += 1
        self._length = int(length * _GROWTH ** (0.5 if batch.best.served < len(self._servable) else 1))
        for cooling in coolings:
            batch.keep(cooling.result())

    def _varied(self, cycle: Cycle) -> Iterator[Cycle]:
        """Workers take turns at looking for other nodes, and at making the best of the present ones."""
        return (replace(cycle, tilt_share=(0.25, 0.8)[turn % 2]) for turn in count(self._rounds // 2))

    def _cycle(self, run: Run, iterations: int) -> Cycle:
        """While requests are rejected, every other round looks for room, with scarce resources priced."""
        batch, problem, unit = self._batch, self._batch.state.problem, self._unit()
        activation = batch.pricer.base.activation.max()
        # A short cooling of a large batch cannot repair what heat would break.
        heat = min(iterations / (30 * len(self._servable)), 1.0)
        cycle = Cycle(
            iterations,
            hot=0.12 * unit * heat,
            cold=0.008 * unit * heat,
            unit=unit,
            reward=0.0 if problem.profit else 100 * (unit + activation),
            trip_reward=0.0 if problem.profit else 1.5 * unit,
            trip_share=0.4 * heat if activation else 0.0,
            search_work=_GROUP_WORK if problem.requests["needs_group_search"].any() else QUICK,
        )
        if batch.best.served == len(self._servable) or self._rounds == 0:
            return cycle
        if self._worth is None:
            self._worth = problem.requests["revenue"].mean() if problem.profit else 3 * (5 * unit + activation)
            pricing = run.part(run.remaining / 4)
            scarcity = find_scarcity(batch.pricer, self._servable, self._worth, lambda: pricing.over)
            for walker in self._walkers:
                walker.walk = walker.walk._replace(scarcity=scarcity)
        if self._rounds % 2 == 0:
            return replace(cycle, steering=0.03 * (self._rounds % 4 == 0))
        if problem.profit:
            return replace(cycle, guidance=_GUIDANCE / 2, steering=_GUIDANCE)
        share = _WORTH_SHARES[self._rounds // 2 % len(_WORTH_SHARES)]
        worth, guidance = share * self._worth, share * _GUIDANCE
        return replace(
            cycle,
            hot=0.03 * worth * heat,
            cold=0.006 * worth * heat,
            reward=worth,
            trip_reward=worth,
            trip_share=cycle.trip_share * (1 - 0.75 * share),
            search_work=QUICK,
            guidance=guidance,
            steering=guidance,
        )

    def _unit(self) -> float:
        """What a typical request adds to the objective, activation aside: the scale of every temperature."""
        batch, problem, best = self._batch, self._batch.state.problem, self._batch.best
        activation = batch.pricer.base.activation
        revenue = problem.requests["revenue"][best.ledger.bookings["served"]].sum() if problem.profit else 0.0
        variable = best.value - batch.standing_value + revenue - activation[best.ledger.replica_count > 0].sum()
        margin = np.abs(batch.survey.margins[self._servable]).mean()
        return float(max(variable / max(best.served, 1), margin, 1e-3 * activation.max())) or 1.0
