import json
from dataclasses import asdict
from typing import Annotated

import typer

from nfvopt.cli.arguments import InstanceArgument, SolutionArgument
from nfvopt.instances.files import load_solution
from nfvopt.instances.library import load
from nfvopt.model.evaluate import evaluate


def command(
    source: InstanceArgument,
    solution: SolutionArgument,
    time_limit: Annotated[float, typer.Option(metavar="S", help="Seconds to spend on the proof.")] = 10.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the bound and the gap as JSON.")] = False,
) -> None:
    """Prove how far a solution can be from the optimum."""
    from nfvopt.cli.summary import headline, quality
    from nfvopt.solvers.colgen import Colgen

    instance, plan = load(source), load_solution(solution)
    bound = Colgen().bound(instance, plan, time_limit=time_limit)
    metrics = evaluate(instance, plan).metrics
    if as_json:
        print(json.dumps({"bound": asdict(bound), "gap": bound.gap(metrics.objective)}))
    else:
        print(headline(instance, metrics), quality(instance, metrics, bound), sep="\n")
