"""Every run of a study: which instance, solver and seed, and the job that stands for it."""

import json
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nfvopt.solvers.base import Solver, settings
from nfvopt.studies.cases import Case, slug
from nfvopt.studies.entrants import Entered, Entrant, file_options
from nfvopt.studies.fingerprint import digest, fingerprint, pack
from nfvopt.studies.jobs import Job, Outcome
from nfvopt.studies.study_file import Settings

_SECONDS_TO_CHECK_A_REQUEST = 0.001  # generous: evaluating and writing a solution come after the time limit


@dataclass(frozen=True, slots=True)
class Planned:
    case: Case
    entrant: Entrant
    options: str
    job: Job

    @property
    def name(self) -> str:
        return f"{slug(self.case.name)}.{slug(self.entrant.label)}.{self.job.seed}"

    def row(self, outcome: Outcome) -> dict[str, Any]:
        instance = self.case.instance
        row = {
            "instance": self.case.name,
            "solver": self.entrant.label,
            "seed": self.job.seed,
            "status": outcome.status,
            "requests": len(instance.requests),
            **outcome.figures,
            **{f"sweep_{name}": value for name, value in self.case.sweep.items()},
            "goal": instance.objective,
            "nodes": len(instance.network.nodes),
            "instance_hash": self.case.hash,
            "options": self.options,
            "time_limit": self.job.time_limit,
            "solution": outcome.solution,
            "message": outcome.message,
        }
        return row | {"seconds": None} if self.entrant.pattern else row  # another program's time is unknown


def plan(cases: Sequence[Case], entrants: Sequence[Entrant], study: Settings, *, remote: bool) -> Iterator[Planned]:
    """Instance by instance, so that a worker mostly has the next run's instance loaded already."""

    def packed(solver: Solver) -> tuple[bytes, dict[str, bytes], str]:
        files = {} if isinstance(solver, Entered) else file_options(solver)
        return pack(solver, with_code=remote), files, fingerprint(solver, files)

    solvers = {entrant.label: packed(entrant.solver) for entrant in entrants if entrant.solver is not None}
    options = {entrant.label: _options(entrant) for entrant in entrants}
    for case in cases:
        instance = pickle.dumps(case.instance)
        for entrant in entrants:
            limit = entrant.time_limit or study.time_limit
            deadline = study.deadline or 1.5 * limit + 5 + _SECONDS_TO_CHECK_A_REQUEST * len(case.instance.requests)
            for seed in dict.fromkeys(study.seeds):
                path = entrant.pattern.replace("{seed}", str(seed)).replace("{instance}", case.stem)
                solver, files, identity = solvers.get(entrant.label) or packed(Entered.read(Path(path)))
                job = Job(digest([case.hash, identity, seed, limit]), instance, solver, files, seed, limit, deadline)
                yield Planned(case, entrant, options[entrant.label], job)


def _options(entrant: Entrant) -> str:
    values = {"path": entrant.pattern} if entrant.solver is None else settings(entrant.solver)
    return json.dumps(values, ensure_ascii=False, default=lambda v: str(v) if isinstance(v, Path) else type(v).__name__)
