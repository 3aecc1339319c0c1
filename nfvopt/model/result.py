"""What `Solver.solve` returns: a checked solution, its metrics, and what is proven about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from nfvopt.model.bulk import building_in_bulk
from nfvopt.model.instance import Instance, Objective
from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.metrics import Metrics
from nfvopt.model.output import PathLike, json_text, write_text
from nfvopt.model.solution import Placement, Solution
from nfvopt.model.validation import adapter


@dataclass(frozen=True, slots=True)
class Bound:
    """Proven limits: on requests served, and on the objective of every solution that serves at least as many
    as the one it comes with (under `profit`, of every solution)."""

    served: int
    objective: float

    def gap(self, objective: float) -> float | None:
        if objective == 0:
            return 0.0 if self.objective == 0 else None
        return abs(objective - self.objective) / abs(objective)

    def proves(self, kind: Objective, served: int, objective: float) -> bool:
        gap = self.gap(objective)
        return gap is not None and gap <= OPTIMAL_GAP and (kind == "profit" or served == self.served)


def rank(kind: Objective, served: int, objective: float) -> tuple[int, float]:
    """A key under which the better solution is the smaller."""
    return (0, -objective) if kind == "profit" else (-served, objective)


@dataclass(frozen=True, slots=True)
class Rejection:
    request: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """`notes` are a solver's remarks in words, such as a work limit reached; `details` are its own figures."""

    instance: Instance
    solution: Solution = field(repr=False)
    metrics: Metrics
    solver: str
    seed: int
    seconds: float
    bound: Bound | None
    interrupted: bool
    notes: tuple[str, ...]
    details: Mapping[str, float]
    _explain: Callable[[], tuple[Rejection, ...]] = field(repr=False, compare=False)

    @cached_property
    def rejected(self) -> tuple[Rejection, ...]:
        """Each with its reason, worked out on first use: that takes about as long as placing the requests."""
        return self._explain()

    @property
    def gap(self) -> float | None:
        return self.bound.gap(self.metrics.objective) if self.bound else None

    @property
    def status(self) -> Literal["optimal", "feasible"]:
        proven = self.bound and self.bound.proves(self.instance.objective, self.metrics.served, self.metrics.objective)
        return "optimal" if proven else "feasible"

    @property
    def seconds_per_request(self) -> float | None:
        return self.seconds / len(self.instance.requests) if self.instance.requests else None

    @building_in_bulk()
    def to_json(self) -> str:
        """The text of the solution file."""
        as_json = adapter(Placement).serializer.to_json  # one by one: all of them as dicts would flood the memory
        return json_text(
            {
                "format": self.solution.format,
                "instance": self.instance.name,
                "solver": self.solver,
                "seed": self.seed,
                "status": self.status,
                "seconds": self.seconds,
                "seconds_per_request": self.seconds_per_request,
                "bound": self.bound,
                "gap": self.gap,
                "interrupted": self.interrupted,
                "notes": self.notes,
                "details": dict(self.details),
                "metrics": adapter(Metrics).dump_python(self.metrics),
                "placements": [as_json(placement, exclude_none=True) for placement in self.solution.placements],
                "rejected": self.rejected,
            }
        )

    def save(self, path: PathLike) -> None:
        write_text(path, self.to_json())
