from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.arguments import SeedOption, parse_options
from nfvopt.cli.library_entries import NamesArgument, best_in_words, chosen_entries
from nfvopt.instances.catalogue import Entry, catalogue, catalogue_file
from nfvopt.instances.files import load_solution
from nfvopt.model.errors import InputError, NfvoptError, UnsupportedError
from nfvopt.model.output import require_writable
from nfvopt.solvers.run import require_time_limit


def command(
    names: NamesArgument = None,
    time_limit: Annotated[float | None, typer.Option(metavar="S", help="Also solve each for this long.")] = None,
    solver: Annotated[str, typer.Option(metavar="NAME", help="See `nfvopt solvers`.")] = "auto",
    option: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="An option of the solver.")] = None,
    seed: SeedOption = 0,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="Instances at a time, sharing the cores.")] = 1,
    resume: Annotated[bool, typer.Option("--resume", help="Start from the best known solution.")] = False,
    proven: Annotated[bool, typer.Option("--proven", help="Solve those proven optimal again too.")] = False,
    solution: Annotated[Path | None, typer.Option(help="A solution file to record for the one NAME.")] = None,
) -> None:
    """Verify the library, and record better solutions and bounds. Exits with 1 on a fault."""
    from nfvopt.cli.library_runs import solve_entries
    from nfvopt.instances.records import record, verify

    entries = chosen_entries(names)
    if solution and len(entries) != 1:
        raise InputError("a solution belongs to one instance; name it")
    require_time_limit(time_limit)
    if solution or time_limit:
        require_writable(catalogue_file())
    faults = {entry.name: fault for entry in entries if (fault := verify(entry))}
    for name, fault in faults.items():
        print(f"{name}: {fault}")
    if solution and not faults:
        _report(entries[0], record(entries[0].name, load_solution(solution), "submitted"))
    if time_limit and not faults:
        wanted = [entry for entry in entries if proven or entry.status != "optimal"]
        for entry, outcome in solve_entries(wanted, solver, parse_options(option), time_limit, seed, resume, jobs):
            try:
                _report(entry, record(entry.name, *outcome()))
            except UnsupportedError as error:
                print(f"{entry.name}: skipped: {error}", flush=True)
            except (NfvoptError, MemoryError, RuntimeError) as error:  # one failure must not lose the others' work
                faults[entry.name] = str(error)
                print(f"{entry.name}: failed: {error}", flush=True)
    current = catalogue()
    optimal = sum(current[entry.name].status == "optimal" for entry in entries)
    print(f"{len(entries) - len(faults)} of {len(entries)} verified, {optimal} proven optimal.")
    if faults:
        raise typer.Exit(1)


def _report(before: Entry, after: Entry) -> None:
    change = "unchanged" if after == before else f"before: {best_in_words(before)}"
    print(f"{after.name}: {best_in_words(after)} ({change})", flush=True)
