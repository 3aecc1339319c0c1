from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.arguments import InstanceArgument, SolutionArgument
from nfvopt.instances.files import load_solution
from nfvopt.instances.library import load


def command(
    source: InstanceArgument,
    solution: SolutionArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .png, .pdf or .svg file.  [default: SOLUTION as .png]")
    ] = None,
    request: Annotated[str | None, typer.Option(metavar="ID", help="Draw this request's route and branches.")] = None,
) -> None:
    """Draw a solution on its network."""
    instance, placements = load(source), load_solution(solution)

    from matplotlib.figure import Figure

    from nfvopt.studies.network_plot import SIZE, plot_solution
    from nfvopt.studies.style import save_figure

    figure = Figure(SIZE, layout="constrained")
    plot_solution(instance, placements, request=request, ax=figure.add_subplot())
    output = output or solution.with_suffix(".png")
    save_figure(figure, output)
    print(f"Wrote {output}.")
