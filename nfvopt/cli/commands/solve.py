import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.arguments import InstanceArgument, SeedOption, parse_options, require_output
from nfvopt.cli.progress import live_line, progress_in_words
from nfvopt.instances.files import load_solution
from nfvopt.instances.library import known_best, load
from nfvopt.instances.plan_tables import prepare_plan_tables, save_plan_tables
from nfvopt.solvers.registry import get_solver


def command(
    source: InstanceArgument,
    solver: Annotated[str, typer.Option(metavar="NAME", help="See `nfvopt solvers`, or give module:Class.")] = "auto",
    time_limit: Annotated[float | None, typer.Option(metavar="S", help="Seconds.  [default for auto: 10]")] = None,
    seed: SeedOption = 0,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the solution file here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the solution file, not the summary.")] = False,
    warm_start: Annotated[Path | None, typer.Option(help="A solution file to improve on.")] = None,
    option: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="An option of the solver.")] = None,
    weights: Annotated[Path | None, typer.Option(help="Your own weights, for a learned solver.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write placements.csv and replicas.csv.")] = None,
    no_sharing: Annotated[bool, typer.Option("--no-sharing", help="Give each function its own replica.")] = False,
) -> None:
    """Place the requests of an instance. Ctrl-C keeps the best so far."""
    instance = load(source)
    if no_sharing:
        instance = replace(instance, sharing=False)
    start = load_solution(warm_start) if warm_start else None
    if output:
        require_output(output, (source, weights))  # a warm start may be improved in place
    if csv:
        prepare_plan_tables(csv)
    chosen = get_solver(solver, **parse_options(option), **({"weights": weights} if weights else {}))
    with live_line("starting", progress_in_words) as progress:
        result = chosen.solve(instance, time_limit=time_limit, seed=seed, warm_start=start, progress=progress)
    if output:
        result.save(output)
    if csv:
        save_plan_tables(result, csv)
    if as_json:
        sys.stdout.buffer.write(result.to_json().encode())
    else:
        from nfvopt.cli.library_entries import best_in_words
        from nfvopt.cli.summary import print_result

        known = known_best(instance)
        print_result(result, [f"The library's best: {best_in_words(known)}."] if known else [])
