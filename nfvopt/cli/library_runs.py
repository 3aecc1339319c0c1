"""Solving library instances for the record, several at a time."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from multiprocessing import get_context

from nfvopt.instances.catalogue import Entry
from nfvopt.instances.library import best_solution, stored_instance
from nfvopt.model.result import Bound
from nfvopt.model.solution import Solution
from nfvopt.solvers.registry import get_solver, solver_class
from nfvopt.solvers.run import available_cores

Outcome = tuple[Solution, str, Bound | None]


def solve_entries(
    entries: Sequence[Entry],
    solver: str,
    options: Mapping[str, object],
    time_limit: float,
    seed: int,
    resume: bool,
    jobs: int,
) -> Iterator[tuple[Entry, Callable[[], Outcome]]]:
    """Yields each entry with a function that returns its outcome, or raises what its run raised."""
    if jobs > 1 and "workers" in inspect.signature(solver_class(solver)).parameters:
        options = {"workers": max(1, available_cores() // jobs), **options}
    get_solver(solver, **options)  # a wrong name or option fails once, here
    run = partial(_solve, solver, dict(options), time_limit, seed, resume)
    if jobs == 1:
        yield from ((entry, partial(run, entry)) for entry in entries)
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        largest_first = sorted(entries, key=lambda entry: -entry.nodes * entry.requests)
        futures = {pool.submit(run, entry): entry for entry in largest_first}
        yield from ((futures[future], future.result) for future in as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def _solve(
    name: str, options: Mapping[str, object], time_limit: float, seed: int, resume: bool, entry: Entry
) -> Outcome:
    start = best_solution(entry.name) if resume and entry.best else None
    result = get_solver(name, **options).solve(
        stored_instance(entry), time_limit=time_limit, seed=seed, warm_start=start
    )
    if result.interrupted:
        raise KeyboardInterrupt
    return result.solution, result.solver, result.bound
