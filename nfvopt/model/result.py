"""What `Solver.solve` returns: a checked solution, its metrics, and what is proven about it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Literal

from pydantic_core import to_json

from nfvopt.model.instance import Instance, Objective
from nfvopt.model.limits import OPTIMAL_GAP
from nfvopt.model.metrics import Metrics
from nfvopt.model.output import PathLike, json_text, write_json
from nfvopt.model.solution import AnyStep, Solution, Step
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

    def to_json(self) -> str:
        """The text of the solution file."""
        return json_text(self._document())

    def save(self, path: PathLike) -> None:
        write_json(path, self._document())

    def _document(self) -> dict[str, object]:
        metrics = {figure.name: getattr(self.metrics, figure.name) for figure in fields(Metrics)}
        metrics |= {name: _each_as_json(value) for name, value in metrics.items() if isinstance(value, tuple)}
        return {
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
            "metrics": metrics | {"cost": asdict(self.metrics.cost)},
            "placements": _placements_as_json(self.solution, self.instance.has_groups),
            "rejected": _each_as_json(self.rejected),
        }


def _each_as_json(entries: Sequence[object]) -> Iterable[bytes]:
    return map(adapter(type(entries[0])).serializer.to_json, entries) if entries else ()


def _placements_as_json(solution: Solution, has_groups: bool) -> Iterator[bytes]:
    # Telling a step from a group takes longer than writing it.
    steps_as_json = adapter(tuple[AnyStep, ...] if has_groups else tuple[Step, ...]).serializer.to_json
    for placement in solution.placements:
        steps = steps_as_json(placement.steps, exclude_none=True)
        yield b'{"request":%b,"steps":%b}' % (to_json(placement.request), steps)
