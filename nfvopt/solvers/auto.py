"""The portfolio: the best answer and bound that the other solvers can give in the time."""

import time
from collections import deque
from dataclasses import dataclass

from pydantic import PositiveInt

from nfvopt.model.instance import Instance
from nfvopt.solvers.annealer import Annealer
from nfvopt.solvers.base import Answer, Solver
from nfvopt.solvers.batch import Batch
from nfvopt.solvers.colgen import Colgen
from nfvopt.solvers.columns.prover import Prover
from nfvopt.solvers.finish import can_finish, finish
from nfvopt.solvers.run import Run, available_cores, leaving_time_to_report
from nfvopt.solvers.timed import prepare_timed, search_timed

_PATIENCE = 4.0  # seconds without progress that end a run with no time limit of its own


@dataclass(frozen=True)
class Auto(Solver):
    """The default: heuristics, a proven bound and an exact finish, as they apply."""

    name = "auto"
    default_time_limit = 10.0

    workers: PositiveInt | None = None

    def prepare(self, instance: Instance) -> None:
        if instance.timed:
            prepare_timed(instance)
        else:
            Colgen().prepare(instance)

    def search(self, instance: Instance, run: Run) -> Answer:
        run = leaving_time_to_report(instance, run)
        if instance.timed:
            return search_timed(instance, run)
        return _Portfolio(instance, run, self.workers or available_cores()).solve()


class _Portfolio:
    """Annealing and branch and price, side by side on one best solution."""

    def __init__(self, instance: Instance, run: Run, workers: int) -> None:
        self._instance, self._run, self._workers = instance, run, workers
        self._batch = Batch(instance, run)
        self._annealer, self._prover = Annealer(self._batch, run.seed, workers), Prover(self._batch)
        self._history: deque[tuple[float, tuple[int, int], float, float]] = deque()

    def solve(self) -> Answer:
        run, prover = self._run, self._prover
        if not prover.settled:
            self._annealer.warm_up(run)
        # Column generation gains nothing on the simple bound before it has had a dozen or so rounds.
        can_prove = run.remaining > 12 * self._batch.seconds_per_pass
        while can_prove and self._goes_on() and not prover.exhausted:
            if self._workers > 1:
                self._annealer.round(run, meanwhile=self._prove)
            else:
                began = time.perf_counter()
                self._annealer.round(run.part(run.remaining / 2))
                until = time.perf_counter() + 2 * (time.perf_counter() - began)
                while self._prove() and time.perf_counter() < until:
                    pass
        # The MILP takes over only from a tree that has no more to give. Otherwise the time goes to annealing.
        if self._goes_on() and not (prover.exhausted and can_finish(self._instance, run)):
            while self._goes_on():
                self._annealer.round(run)
        details = prover.details | {"iterations": self._annealer.iterations}
        answer = Answer(self._batch.solution(), prover.bound, details=details)
        return finish(self._instance, run, answer) if prover.exhausted and not prover.settled else answer

    def _prove(self) -> bool:
        self._prover.step(self._run)
        return self._goes_on() and not self._prover.exhausted

    def _goes_on(self) -> bool:
        return not (self._run.over or self._prover.settled or self._has_stalled())

    def _has_stalled(self) -> bool:
        """No more served, hardly cheaper and hardly tighter than a while ago."""
        if self._run.limit_given:
            return False
        batch, history, now = self._batch, self._history, self._run.elapsed
        counts, gap = (batch.best.served, batch.most_served), abs(batch.objective - self._prover.bound.objective)
        history.append((now, counts, batch.objective, gap))
        while len(history) > 1 and history[1][0] <= now - _PATIENCE:
            history.popleft()
        then, old_counts, old_objective, old_gap = history[0]
        gained = abs(batch.objective - old_objective) > 1e-5 * abs(old_objective) or gap < 0.95 * old_gap
        return then <= now - _PATIENCE and counts == old_counts and not gained
