"""One run of a study: what a worker is sent, what it does, and what comes back."""

import pickle
import platform
import tempfile
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from nfvopt.model.errors import InvalidSolutionError, NfvoptError, UnsupportedError
from nfvopt.model.instance import Instance
from nfvopt.model.result import Result
from nfvopt.solvers.base import Solver
from nfvopt.solvers.run import Progress

SOLVED = ("optimal", "feasible")

Report = tuple[float, int, float | None]  # of progress: seconds, served, objective

_PACKAGES = ("nfvopt", "numpy", "numba", "highspy", "ortools", "pyomo", "torch")
_DELAY_POINTS = 200


@dataclass(frozen=True, slots=True)
class Job:
    """All that a run needs, so that no disk is shared. `files` has the content of options that name a file."""

    key: str
    instance: bytes
    solver: bytes
    files: Mapping[str, bytes]
    seed: int
    time_limit: float
    deadline: float


@dataclass(frozen=True)
class Outcome:
    """`figures` become columns of the run's row. `solution` is the file's text, and once stored its path."""

    status: str
    message: str = ""
    figures: dict[str, Any] = field(default_factory=dict)
    trace: list[Report] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)
    solution: str = ""


Ended = Generator[tuple[Job, Outcome], None, None]  # each job as it ends; closing it stops the others


def perform(job: Job, prepared: Callable[[], None]) -> Outcome:
    """Runs `job` in this process, and calls `prepared` once nothing is left to compile."""
    from nfvopt.solvers.reasons import prepare_reasons  # loads numba, which only the workers need

    trace: list[Report] = []

    def note(progress: Progress) -> None:
        if progress.served is not None:
            objective = None if progress.objective is None else float(progress.objective)
            point = float(progress.seconds), int(progress.served), objective
            if not trace or trace[-1][1:] != point[1:]:
                trace.append(point)

    begun = time.perf_counter()
    try:
        instance = _instance(job.instance)
        with _fresh_solver(job) as solver:
            if not solver.handles.lacks(instance):
                solver.prepare(instance)
                prepare_reasons(instance)
            loaded = time.perf_counter()
            prepared()
            result = solver.solve(instance, time_limit=job.time_limit, seed=job.seed, progress=note)
            _ = result.rejected  # explaining is part of solving, and is done on first use
        timings = {"load_seconds": loaded - begun, "solve_seconds": time.perf_counter() - loaded}
        if result.interrupted:
            return Outcome("interrupted", "stopped by Ctrl-C")
        figures = _figures(result) | timings | {"versions": _versions()}
        return Outcome(result.status, "; ".join(result.notes), figures, trace, _delays(result), result.to_json())
    except UnsupportedError as error:
        return Outcome("unsupported", str(error))
    except InvalidSolutionError as error:
        return Outcome("invalid", str(error))
    except NfvoptError as error:
        return Outcome("error", str(error))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Outcome("error", f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})")


@lru_cache(maxsize=1)
def _instance(packed: bytes) -> Instance:
    instance: Instance = pickle.loads(packed)
    return instance


@contextmanager
def _fresh_solver(job: Job) -> Iterator[Solver]:
    """A new object for every run, so that no result depends on the runs before it."""
    solver = pickle.loads(job.solver)
    with ExitStack() as stack:
        for option, content in job.files.items():
            value = getattr(solver, option)
            if not (Path(value).is_file() and Path(value).read_bytes() == content):  # another machine
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / Path(value).name
                copy.write_bytes(content)
                object.__setattr__(solver, option, type(value)(copy))
        yield solver


def _figures(result: Result) -> dict[str, Any]:
    metrics, bound = result.metrics, result.bound

    def per_served(total: float) -> float | None:
        return total / metrics.served if metrics.served else None

    return {
        "served": metrics.served,
        "objective": metrics.objective,
        "bound_served": bound and int(bound.served),
        "bound_objective": bound and float(bound.objective),
        "gap": result.gap,
        "seconds": result.seconds,
        "acceptance": metrics.acceptance,
        "mean_admission_cost": metrics.mean_admission_cost,
        "mean_cost": per_served(metrics.cost.total),
        "mean_delay": per_served(metrics.delay),
        "mean_buffer": per_served(metrics.buffer),
        "bandwidth_utilisation": metrics.bandwidth_utilisation,
        "revenue": metrics.revenue,
        **{f"cost_{part}": amount for part, amount in asdict(metrics.cost).items()},
        **{f"detail_{name}": float(value) for name, value in result.details.items()},
    }


def _delays(result: Result) -> list[float]:
    """The delay of each served request or, where they are many, evenly spaced quantiles."""
    delays = sorted(request.delay for request in result.metrics.requests)
    points = min(len(delays), _DELAY_POINTS)
    return [round(delays[(index + 1) * len(delays) // points - 1], 6) for index in range(points)]


@cache
def _versions() -> str:
    versions = [f"python {platform.python_version()}"]
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return ", ".join(versions)
