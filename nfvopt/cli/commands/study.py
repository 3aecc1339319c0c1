import sys
from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.progress import live_line


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="INSTANCE", help="Files, library names and patterns, or one study file.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study's folder; its finished runs are not redone.")],
    solvers: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Each is a name or label=name[option=value,...].")
    ] = None,
    time_limit: Annotated[float | None, typer.Option(metavar="S", help="Seconds for each run.  [default: 10]")] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Repeat each run with N seeds, from 0.")] = None,
    deadline: Annotated[float | None, typer.Option(metavar="S", help="Kill a run after this many seconds.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Run the study file's quick size.")] = False,
    cores: Annotated[int | None, typer.Option(metavar="N", help="Cores to use.  [default: all]")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no tables, figures or report.")] = False,
) -> None:
    """Compare solvers: writes results.csv and report.html."""
    from nfvopt.cli.terminal import console, plain, table
    from nfvopt.studies import run_study

    try:
        with live_line("loading", _runs_in_words) as show:
            results = run_study(
                sources,
                ",".join(solvers) if solvers else None,
                out=out,
                seeds=seeds,
                time_limit=time_limit,
                deadline=deadline,
                quick=quick,
                cores=cores,
                cluster=cluster,
                report=not no_report,
                progress=show,
            )
    except KeyboardInterrupt:
        print("Stopped. The finished runs are kept, and the same command carries on.", file=sys.stderr)
        raise typer.Exit(130) from None

    from nfvopt.studies.tables import cells

    output = console()
    ranking = cells(results.ranking().filter(regex="^(place|as_many|acceptance|gap_to_best|seconds)"))
    output.print(table(ranking.headings, ranking.rows, numeric=range(1, len(ranking.headings))))
    output.print()
    for (solver, status), runs in results.failures.groupby(["solver", "status"], observed=True):
        first = runs.iloc[0]
        output.print(plain(f"{solver}: {len(runs)} {status}, first on {first['instance']}: {first['message']}"))
    output.print(plain(f"Wrote {out / 'results.csv'}" + ("." if no_report else f" and {out / 'report.html'}.")))


def _runs_in_words(done: int, runs: int) -> str:
    return f"{done} of {runs} runs done" + ", writing the results" * (done == runs)
