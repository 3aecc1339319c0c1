import sys
from typing import Annotated

import typer

from nfvopt.cli.arguments import InstanceArgument, SolutionArgument
from nfvopt.instances.files import load_solution
from nfvopt.instances.library import load
from nfvopt.model.evaluate import evaluate
from nfvopt.model.metrics import Metrics
from nfvopt.model.output import json_text
from nfvopt.model.validation import adapter


def command(
    source: InstanceArgument,
    solution: SolutionArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print the metrics as JSON.")] = False,
) -> None:
    """Judge a solution. Exits with 1 if it breaks a rule."""
    instance = load(source)
    evaluation = evaluate(instance, load_solution(solution))
    if as_json:
        verdict = {"valid": evaluation.valid, "violations": evaluation.violations}
        sys.stdout.buffer.write(json_text(verdict | adapter(Metrics).dump_python(evaluation.metrics)).encode())
    elif evaluation.valid:
        from nfvopt.cli.summary import print_metrics

        print("The solution is valid.")
        print_metrics(instance, evaluation.metrics)
    else:
        print("The solution is not valid:", *evaluation.violations, sep="\n  ")
    if not evaluation.valid:
        raise typer.Exit(1)
