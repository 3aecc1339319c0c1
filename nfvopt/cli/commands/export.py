from pathlib import Path
from typing import Annotated

import typer

from nfvopt.cli.arguments import InstanceArgument
from nfvopt.instances.library import load
from nfvopt.model.output import require_writable


def command(
    source: InstanceArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A file whose name ends in .lp or .mps.")],
) -> None:
    """Write the exact model of an instance as an LP or MPS file."""
    from nfvopt.formulations import build_model
    from nfvopt.formulations.export import file_format, write_model

    file_format(output)
    require_writable(output)
    write_model(build_model(load(source)), output)
