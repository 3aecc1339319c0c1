"""Arguments that several commands take."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from nfvopt.model.errors import InputError
from nfvopt.model.output import require_writable

InstanceArgument = Annotated[str, typer.Argument(metavar="INSTANCE", help="An instance file or a library name.")]
SolutionArgument = Annotated[Path, typer.Argument(metavar="SOLUTION", help="A solution file, from any program.")]
SeedOption = Annotated[int, typer.Option(metavar="N", help="Seed of the random choices.")]


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    """`["work-limit=10"]` as `{"work_limit": "10"}`."""
    options = {}
    for pair in pairs or ():
        name, separator, value = pair.partition("=")
        if not separator:
            raise InputError(f"the option {pair!r} has no value; write it as NAME=VALUE")
        options[name.strip().replace("-", "_")] = value
    return options


def require_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Fails before the work begins if `output` cannot be written, or would take the place of one of `inputs`."""
    require_writable(output)
    if output.exists() and any(path and Path(path).exists() and output.samefile(path) for path in inputs):
        raise InputError(f"cannot write {output}: it is one of the inputs; choose another path")
