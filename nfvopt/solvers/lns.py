"""Large-neighbourhood search over the whole batch."""

from dataclasses import dataclass, replace
from math import inf

from pydantic import PositiveInt

from nfvopt.model.instance import Instance
from nfvopt.solvers.annealer import Annealer
from nfvopt.solvers.base import Answer, Handles, Solver
from nfvopt.solvers.batch import Batch
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run, available_cores, leaving_time_to_report


@dataclass(frozen=True)
class Lns(Solver):
    """Ruin and recreate over the whole batch, on all cores.

    With `iterations`, for each worker, the answer depends only on that, the seed and `workers`.
    """

    name = "lns"
    handles = Handles(timed=False)

    workers: PositiveInt | None = None
    iterations: PositiveInt | None = None

    @property
    def default_time_limit(self) -> float:  # type: ignore[override]
        return inf if self.iterations else 10.0

    def prepare(self, instance: Instance) -> None:
        rehearse(Lns, instance, lambda sample: replace(self, workers=1, iterations=2000).search(sample, Run()))

    def search(self, instance: Instance, run: Run) -> Answer:
        workers = self.workers or available_cores()
        run = leaving_time_to_report(instance, run)
        batch = Batch(instance, run)
        annealer = Annealer(batch, run.seed, workers)
        while len(batch.survey.servable) and not run.over:
            left = self.iterations - annealer.iterations // workers if self.iterations else inf
            if left <= 0:
                break
            annealer.round(run, left)
        return Answer(batch.solution(), details={"iterations": annealer.iterations})
