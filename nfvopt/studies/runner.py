"""`run_study`: from instances and solvers to a folder of results."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nfvopt.instances.files import save
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance
from nfvopt.model.output import PathLike
from nfvopt.model.validation import validate
from nfvopt.solvers.run import available_cores
from nfvopt.studies.cases import Case, case_of, distinct
from nfvopt.studies.cluster import run_on_cluster
from nfvopt.studies.entrants import Solvers, entrants
from nfvopt.studies.jobs import SOLVED, Outcome
from nfvopt.studies.plan import Planned, plan
from nfvopt.studies.pool import Pool, run_locally
from nfvopt.studies.store import Store
from nfvopt.studies.study_file import Settings, cases_matching, read_study

if TYPE_CHECKING:
    from nfvopt.studies.results import Results


def run_study(
    instances: PathLike | Instance | Iterable[PathLike | Instance],
    solvers: Solvers | None = None,
    *,
    out: PathLike,
    seeds: int | Iterable[int] | None = None,
    time_limit: float | None = None,
    deadline: float | None = None,
    quick: bool = False,
    cores: int | None = None,
    cluster: str | None = None,
    report: bool = True,
    progress: Callable[[int, int], None] | None = None,
) -> "Results":
    """Runs every solver on every instance with every seed, and writes the results under `out`.

    `instances` are files, library names or objects, or one TOML study file, which the other arguments override. Runs
    that `out` holds already are not done again. `progress` is told the number of runs done, and of all runs.
    """
    if cores is not None and cores < 1:
        raise InputError(f"a study needs at least 1 core, not {cores}")
    listed = tuple(seeds) if isinstance(seeds, Iterable) else seeds
    overrides = {"seeds": listed, "time_limit": time_limit, "deadline": deadline}
    overrides = {name: value for name, value in overrides.items() if value is not None}
    checked = validate(Settings, overrides)
    study, cases, folder = _read(instances, quick)
    study = replace(study, **{name: getattr(checked, name) for name in overrides})
    if solvers is None and str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))  # for a `module:Class` that stands beside the study file

    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool()))
        if not cluster:
            pool.start_one()
        chosen = entrants(study.solvers, folder) if solvers is None else entrants(solvers, Path())
        store = stack.enter_context(closing(Store(Path(out))))
        for case in cases:
            if not case.source:  # so that its solutions can be checked, and other programs can solve it
                save(case.instance, store.subfolder("generated") / f"{case.stem}.json")
        runs = list(plan(cases, chosen, study, remote=cluster is not None))
        with ThreadPoolExecutor(1) as loader:
            if not cluster:  # pandas and matplotlib take as long to load as the workers take to start
                loader.submit(import_module, "nfvopt.studies.report" if report else "nfvopt.studies.results")
            outcomes = _complete(runs, store, cores or available_cores(), pool, cluster, progress or (lambda *_: None))
        pool.close()  # the report needs no workers

        from nfvopt.studies.results import collect

        results = collect(study.title, runs, outcomes)
        store.start_outputs(results.to_csv())
        if report:
            from nfvopt.studies.report import write_report

            write_report(results, store)
    return results


def _read(
    instances: PathLike | Instance | Iterable[PathLike | Instance], quick: bool
) -> tuple[Settings, list[Case], Path]:
    sources = [instances] if isinstance(instances, str | os.PathLike | Instance) else list(instances)
    files = [Path(s) for s in sources if not isinstance(s, Instance) and Path(s).suffix.lower() == ".toml"]
    if files and len(sources) > 1:
        raise InputError(f"{files[0]} is a whole study; give it alone, and list any other instances in it")
    if files:
        study, cases = read_study(files[0], quick=quick)
        return study, distinct(cases), files[0].parent
    if quick:
        raise InputError("only a study file has a quick size; give one, or leave out --quick")
    found = (cases_matching(source, Path()) if isinstance(source, str) else [case_of(source)] for source in sources)
    return Settings(), distinct(chain.from_iterable(found)), Path()


def _complete(
    runs: Sequence[Planned],
    store: Store,
    cores: int,
    pool: Pool,
    cluster: str | None,
    progress: Callable[[int, int], None],
) -> dict[str, Outcome]:
    """Does the runs that have no solution yet; those that failed before come last, so that they hold up no others."""
    unique = {run.job.key: run for run in runs}
    outcomes = {key: outcome for key in unique if (outcome := store.recall(key))}
    waiting = [run for key, run in unique.items() if key not in outcomes]
    waiting += [unique[key] for key, outcome in outcomes.items() if outcome.status not in SOLVED]
    done = len(unique) - len(waiting)
    progress(done, len(unique))
    for width, batch in _by_width(waiting):
        jobs = [run.job for run in batch]
        ended = run_on_cluster(jobs, cluster) if cluster else run_locally(jobs, max(cores // width, 1), pool)
        with closing(ended):
            for job, outcome in ended:
                outcomes[job.key] = store.record(job.key, unique[job.key].name, outcome)
                done += 1
                progress(done, len(unique))
    return outcomes


def _by_width(runs: Sequence[Planned]) -> Iterator[tuple[int, list[Planned]]]:
    """Runs that take the same number of cores go together, so that none has to share one."""
    for width in sorted({run.entrant.cores for run in runs}):
        yield width, [run for run in runs if run.entrant.cores == width]
