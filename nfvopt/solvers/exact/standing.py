"""Where an exact search stands: its best solution, and what is proven."""

import math
from dataclasses import dataclass, field, replace

from nfvopt.model.evaluate import evaluate
from nfvopt.model.instance import Instance, Objective
from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.result import Bound, rank
from nfvopt.model.solution import Solution


@dataclass(frozen=True)
class Standing:
    """`floor` limits the objective, negated under `profit`, of the solutions that serve at least `served`.

    It stays true when a later solution serves more. `noise` is the rounding error that it may have.
    """

    kind: Objective
    activity: str = "building the model"
    solution: Solution | None = None
    served: int = -1
    objective: float = math.nan
    most_served: int | None = None
    floor: float = -math.inf
    noise: float = 0.0
    details: dict[str, float] = field(default_factory=dict)

    def offered(self, instance: Instance, solution: Solution) -> "Standing":
        """With `solution` if it is valid and better; otherwise this very object."""
        evaluation = evaluate(instance, solution)
        served, objective = evaluation.metrics.served, evaluation.metrics.objective
        better = not self.solution or rank(self.kind, served, objective) < rank(self.kind, self.served, self.objective)
        return (
            replace(self, solution=solution, served=served, objective=objective)
            if evaluation.valid and better
            else self
        )

    @property
    def contradicted(self) -> bool:
        """Whether the solution passes a bound, which only a solver's numerical failure can bring about."""
        too_many = self.most_served is not None and self.served > self.most_served
        return too_many or self._shortfall < -self.noise - OPTIMAL_GAP * abs(self.objective)

    @property
    def bound(self) -> Bound | None:
        if self.most_served is None or self.contradicted or not math.isfinite(self._shortfall):
            return None
        shortfall = self._shortfall if self._shortfall > self.noise else 0.0
        return Bound(self.most_served, self.objective + (shortfall if self.kind == "profit" else -shortfall))

    @property
    def count_settled(self) -> bool:
        return self.kind == "profit" or self.served == self.most_served

    @property
    def objective_settled(self) -> bool:
        return self._shortfall <= max(self.noise, OPTIMAL_GAP / 2 * abs(self.objective))

    @property
    def _shortfall(self) -> float:
        """Cost and latency are never below 0."""
        return -self.objective - self.floor if self.kind == "profit" else self.objective - max(self.floor, 0.0)
